import type { Project } from "../../../harness/project.ts";
import { decide, type Situation } from "../../../src/guard/shell/decide.ts";

/** Gives a function that says how a command would run in the project. */
export async function decider(project: Project, more: Partial<Situation> = {}) {
	const situation = { workspace: await project.workspace(), cwd: project.root, housekeeping: true, ...more };
	return (command: string, sandboxed = false) => decide(command, { ...situation, sandboxed });
}
