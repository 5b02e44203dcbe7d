// A large repo, made up but shaped like a real one: modules that import each other, tests, docs and a long history.
import { execFileSync } from "node:child_process";
import { createProject, type Project } from "../harness/project.ts";

const COMMITS = 3000;
const PER_FOLDER = 25;

export const modulePath = (n: number): string =>
	`packages/p${Math.floor(n / 1000)}/src/area${Math.floor(n / PER_FOLDER)}/module${n}.ts`;

/** Of every ten files, seven are modules of about 3 kB, two are tests and one is a doc. */
export function generateRepo(fileCount: number): Project {
	const modules = fileCount * 0.7;
	let seed = 1;
	const random = (below: number): number => {
		seed = (seed * 48_271) % 2_147_483_647;
		return seed % below;
	};
	const near = (n: number): number => (n + random(60)) % modules;
	const source = (n: number): string => {
		const imports = [0, near(n), near(n), near(n), random(modules)].map(
			(other) => `import { run${other}Step0 } from "../../../../${modulePath(other)}";`,
		);
		const body = "\tconst total = items.filter((item) => item.ready).length + options.offset;\n".repeat(7);
		const functions = [0, 1, 2, 3, 4].map((step) => `export function run${n}Step${step}(items, options) {\n${body}}`);
		return `${[...imports, ...functions].join("\n")}\n// ${random(1e9)}\n`;
	};
	const files: [string, string][] = Array.from({ length: modules }, (_, n) => [modulePath(n), source(n)]);
	for (let n = 0; n < fileCount * 0.2; n++)
		files.push([
			modulePath(n * 3).replace(".ts", ".test.ts"),
			`import "./module${n * 3}.ts";\n`.padEnd(2000, "// test\n"),
		]);
	for (let n = 0; n < fileCount * 0.1; n++) {
		const links = `See [the code](../../${modulePath(n * 7)}) and [below](#details).\n\n## Details\n\n`;
		files.push([
			`docs/part${Math.floor(n / 50)}/TOPIC_${n}.md`,
			`# Topic ${n}\n\n${links}${"Some prose about it.\n".repeat(100)}`,
		]);
	}
	const commit = (changed: [string, string][], n: number): string =>
		`commit refs/heads/main\ncommitter Test <test@example.invalid> ${1_700_000_000 + n} +0000\ndata 0\n` +
		changed.map(([file, text]) => `M 100644 inline ${file}\ndata ${text.length}\n${text}\n`).join("");
	const history = Array.from({ length: COMMITS }, () => random(modules)).map((first) =>
		Array.from({ length: 2 + random(4) }, () => near(first)).map((n): [string, string] => [modulePath(n), source(n)]),
	);
	const project = createProject({}, { git: false });
	project.git("init", "-q", "-b", "main");
	const input = Buffer.concat([files, ...history].map((changed, n) => Buffer.from(commit(changed, n))));
	execFileSync("git", ["fast-import", "--quiet"], { cwd: project.root, env: project.env, input });
	project.git("reset", "-q", "--hard");
	// Git reads a file again for as long as it is no older than the index.
	execFileSync("sleep", ["1"]);
	project.git("status", "--short");
	return project;
}
