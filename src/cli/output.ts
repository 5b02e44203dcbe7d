import { formatProblem } from "../workspace/settings.ts";
import { printable } from "../workspace/text.ts";
import { findRoot, openWorkspace, type Workspace } from "../workspace/workspace.ts";

export function print(text: string): void {
	console.log(printable(text));
}

export function warn(text: string): void {
	console.error(printable(text));
}

export function printJson(value: unknown): void {
	console.log(JSON.stringify(value, null, 2));
}

/** The text that follows a command's `--help`. */
export function examples(...lines: string[]): string {
	return `\nExample:\n${lines.map((line) => `  $ groundwork ${line}`).join("\n")}`;
}

/** The project that the command runs in. Faults in its settings are shown, and the command goes on without them. */
export async function currentWorkspace(): Promise<Workspace> {
	const workspace = await openWorkspace(findRoot(process.cwd()));
	for (const problem of workspace.problems) warn(formatProblem(problem));
	return workspace;
}
