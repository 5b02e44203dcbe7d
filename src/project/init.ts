// Scaffolds a project's instructions and docs. Nothing that exists is touched.
import { linkSync, lstatSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { projectPath, readText } from "./files.ts";

/** In each README that `init` writes. While one of them has it, the naming rules hold for all of `docs/`. */
const MARK = "<!-- groundwork: docs layout 1 -->";

const FOLDERS = [
	{ key: "spec", title: "Specs", holds: "what the product does, one behaviour to a file" },
	{ key: "arch", title: "Architecture", holds: "how it is built, and the decisions behind that" },
	{ key: "test", title: "Testing", holds: "how it is tested, and checks done by hand" },
	{ key: "plan", title: "Plans", holds: "work under way, one folder with a `README.md` for each plan" },
	{ key: "archive", title: "Archive", holds: "finished plans, which are history and may be out of date" },
];

const NAMING =
	"Under `docs/`, folders are kebab-case and Markdown files are UPPER_SNAKE, as in `rate-limits/LOGIN.md`.";

function scaffold({ root, planFolder, archiveFolder }: Workspace): Map<string, string> {
	const places: Record<string, string> = { plan: planFolder, archive: archiveFolder };
	const folders = FOLDERS.map((each) => ({
		...each,
		folder: displayPath(root, places[each.key] ?? `docs/${each.key}`),
	}));
	const inside = folders.filter(({ folder }) => !path.isAbsolute(folder));
	const map = inside.map(
		({ title, folder, holds }) =>
			`- [${title}](${encodeURI(path.posix.relative("docs", folder))}/README.md): ${holds}.`,
	);
	const agents = [
		"# Working on this project",
		"<!-- Add what an agent cannot tell from the code: the commands that build and test it, and your conventions. -->",
		"- Start from the [docs map](docs/README.md), and read only the docs that the task touches.\n" +
			"- When behaviour changes, change its spec with it.\n" +
			`- ${NAMING}`,
	];
	const page = (...paragraphs: string[]): string => `${paragraphs.join("\n\n")}\n`;
	return new Map([
		["AGENTS.md", page(...agents)],
		["docs/README.md", page("# Docs", map.join("\n"), NAMING, MARK)],
		...inside.map(({ title, folder, holds }): [string, string] => [
			`${folder}/README.md`,
			page(`# ${title}`, `This folder holds ${holds}.`, MARK),
		]),
	]);
}

export function isInitialized(workspace: Workspace, files: Set<string>): boolean {
	return [...scaffold(workspace).keys()].some((file) => files.has(file) && readText(workspace, file).includes(MARK));
}

/** A link cannot replace a file, and appears whole or not at all. */
function create(file: string, text: string): void {
	const temporary = `${file}.${process.pid}.tmp`;
	mkdirSync(path.dirname(file), { recursive: true });
	try {
		writeFileSync(temporary, text, { flag: "wx" });
		linkSync(temporary, file);
	} finally {
		rmSync(temporary, { force: true });
	}
}

/** Gives each file of the scaffold, and whether it was, or with `dryRun` would be, created. */
export function initProject(workspace: Workspace, dryRun = false): { file: string; created: boolean }[] {
	const files = [...scaffold(workspace)].map(([file, text]) => {
		if (projectPath(workspace, `${path.dirname(file)}/_`) === undefined)
			throw new GroundworkError("invalid", `Cannot create ${file}: its folder is a file or leads out of the project.`);
		return { file, text, created: !lstatSync(path.join(workspace.root, file), { throwIfNoEntry: false }) };
	});
	for (const { file, text, created } of files) if (created && !dryRun) create(path.join(workspace.root, file), text);
	return files.map(({ file, created }) => ({ file, created }));
}
