import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { groundwork } from "../../harness/cli.ts";
import { createProject, scratchFolder, snapshot } from "../../harness/project.ts";

const FILES = {
	"src/login.ts": "export function login() {}",
	"src/app.ts": 'import "./login.ts";',
	"test/login.test.ts": "",
	"docs/AUTH.md": "# Auth\nSee `src/login.ts`.",
};

it("prints impact as text, JSON and YAML, from any folder, and writes nothing into the project", async () => {
	const project = createProject(FILES);
	const before = snapshot(project.root);
	const { related } = JSON.parse(
		(await groundwork(project, ["impact", "login.ts", "--json"], { cwd: project.path("src") })).stdout,
	);
	expect(related[0]).toMatchObject({ path: "test/login.test.ts", score: expect.any(Number), reasons: ["tests it"] });
	expect(snapshot(project.root)).toEqual(before);

	project.write({ "src/login.ts": "" });
	expect(parse((await groundwork(project, ["impact", "--yml"])).stdout)).toEqual({
		changed: ["src/login.ts"],
		docs: [{ "docs/AUTH.md": "mentions it" }],
		tests: [{ "test/login.test.ts": "tests it" }],
		files: [{ "src/app.ts": "imports it" }],
	});
	expect(await groundwork(project, ["impact", "src/logn.ts"])).toMatchObject({
		code: 1,
		stderr: "groundwork: src/logn.ts: no such file; the nearest is src/login.ts\n",
	});
});

it("rebuilds a broken cache, and works where none can be written", async () => {
	const project = createProject(FILES);
	const impact = () => groundwork(project, ["impact", "src/login.ts"]);
	const first = await impact();
	expect(first.stdout).toMatch(/^0\.\d\d {2}src\/app.ts +imports it$/m);
	const { store } = await project.workspace();
	const cache = path.join(store, "index.cache");
	const good = fs.readFileSync(cache, "utf8");
	for (const broken of [good.slice(0, 60), good.replace("/src/login.ts", "/src/other.ts")]) {
		fs.writeFileSync(cache, broken);
		expect(await impact()).toEqual(first);
		expect(fs.readFileSync(cache, "utf8")).toBe(good);
	}
	fs.rmSync(store, { recursive: true });
	fs.writeFileSync(store, "");
	expect(await impact()).toEqual(first);
});

it("expands references, and natural hints with --fuzzy", async () => {
	const project = createProject(FILES);
	const expand = async (...args: string[]) => (await groundwork(project, ["expand", ...args])).stdout;
	expect(await expand("Read [[AUTH]] and src/app.ts")).toBe("- [[AUTH]]:\n  - docs/AUTH.md\n");
	expect(await expand("--fuzzy", "Read", "src/app.ts")).toBe("- src/app.ts:\n  - src/app.ts\n");
});

it("scaffolds without overwriting, and then validates", async () => {
	const project = createProject({ "AGENTS.md": "Mine." });
	const before = snapshot(project.root);
	expect((await groundwork(project, ["init", "--dry-run"])).stdout).toMatch(
		/^kept AGENTS.md\nwould create docs\/README.md/,
	);
	expect(snapshot(project.root)).toEqual(before);
	await groundwork(project, ["init"]);
	expect(project.read("AGENTS.md")).toBe("Mine.");
	expect(fs.readdirSync(project.path("docs"))).toEqual(["README.md", "arch", "archive", "plan", "spec", "test"]);
	expect(await groundwork(project, ["validate"])).toMatchObject({ code: 0, stdout: "No problems found.\n" });
	project.write({ "docs/spec/LOGIN.md": "\n[x](NO.md)" });
	expect(await groundwork(project, ["validate"])).toMatchObject({
		code: 1,
		stdout: "docs/spec/LOGIN.md:2: broken link: NO.md does not exist\n",
	});
});

it("creates nothing when docs is a file or a link out of the project", async () => {
	const [blocked, linked, outside] = [createProject({ docs: "" }), createProject(), scratchFolder()];
	fs.symlinkSync(outside, linked.path("docs"));
	for (const project of [blocked, linked]) {
		expect(await groundwork(project, ["init"])).toMatchObject({
			code: 1,
			stderr: expect.stringContaining("Cannot create"),
		});
		expect(project.has("AGENTS.md")).toBe(false);
	}
	expect(fs.readdirSync(outside)).toEqual([]);
});
