// The panel's read-only tools. They open only files on the project's visible list, so nothing outside it, ignored or
// secret can be reached, whatever the path.
import path from "node:path";
import { runInNewContext } from "node:vm";
import type { Tool, ToolCall } from "@earendil-works/pi-ai";
import { projectPath, readText } from "../project/files.ts";
import { describeError } from "../workspace/errors.ts";
import { redactKeys } from "../workspace/redact.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Repo {
	workspace: Workspace;
	/** The visible files, sorted. */
	files: string[];
}

const MAX_RESULT_CHARACTERS = 24_000;
const MAX_MATCHES = 80;
const SEARCH_MS = 3000;

const text = { type: "string" };
const tool = (name: string, description: string, properties: object, required: string[]): Tool => ({
	name,
	description,
	parameters: { type: "object", properties, required },
});

export const TOOLS: Tool[] = [
	tool("read", "Read a project file, from line `offset` on.", { path: text, offset: { type: "integer" } }, ["path"]),
	tool("grep", "Search project files for a regular expression.", { pattern: text, path: text }, ["pattern"]),
	tool("ls", "List a project folder.", { path: text }, []),
];

function filesAt({ workspace, files }: Repo, given: unknown): { place: string; found: string[] } {
	const place = projectPath(workspace, String(given || "."));
	if (place === undefined) throw new Error(`${given} is outside the project`);
	const found = files.filter((file) => place === "" || file === place || file.startsWith(`${place}/`));
	if (found.length === 0) throw new Error(`${given || "."} does not exist, or is ignored or secret`);
	return { place, found };
}

function read(repo: Repo, { path: given, offset }: ToolCall["arguments"]): string {
	const { place, found } = filesAt(repo, given);
	if (found[0] !== place) return list(repo, { path: place });
	const first = Math.max(Math.trunc(Number(offset)) || 1, 1);
	const rest = readText(repo.workspace, place)
		.split("\n")
		.slice(first - 1)
		.join("\n");
	if (rest.length <= MAX_RESULT_CHARACTERS) return rest || "(empty or binary)";
	const shown = rest.slice(0, MAX_RESULT_CHARACTERS);
	return `${shown}\n(cut; go on with offset ${first + Math.max(shown.split("\n").length - 1, 1)})`;
}

function list(repo: Repo, { path: given }: ToolCall["arguments"]): string {
	const { place, found } = filesAt(repo, given);
	const names = found.map((file) => (path.posix.relative(place, file) || file).replace(/\/.*/s, "/"));
	return [...new Set(names)].join("\n").slice(0, MAX_RESULT_CHARACTERS);
}

function grep(repo: Repo, { pattern, path: given }: ToolCall["arguments"]): string {
	if (!pattern) throw new Error("give a pattern");
	const { found } = filesAt(repo, given);
	const expression = new RegExp(String(pattern));
	const matches: string[] = [];
	const search = (): void => {
		for (const file of found) {
			if (matches.length > MAX_MATCHES) return;
			for (const [index, line] of readText(repo.workspace, file).split("\n").entries())
				if (expression.test(line)) matches.push(`${file}:${index + 1}: ${line.trim().slice(0, 200)}`);
		}
	};
	let note = "";
	try {
		// Only a time limit from outside can end a pattern that backtracks for ever.
		runInNewContext("search()", { search }, { timeout: SEARCH_MS });
	} catch {
		note = "\n(the search took too long; narrow it)";
	}
	if (matches.length > MAX_MATCHES) note = "\n(there are more; narrow the search)";
	return (matches.slice(0, MAX_MATCHES).join("\n") || "No matches.") + note;
}

const RUN = new Map(Object.entries({ read, grep, ls: list, read_file: read, list_dir: list }));

export function runTool(repo: Repo, { name, arguments: args }: ToolCall): { text: string; isError: boolean } {
	try {
		const run = RUN.get(name);
		if (!run) throw new Error(`there is no tool "${name}"; there are read, grep and ls`);
		return { text: redactKeys(run(repo, args)), isError: false };
	} catch (error) {
		return { text: `Error: ${describeError(error)}.`, isError: true };
	}
}
