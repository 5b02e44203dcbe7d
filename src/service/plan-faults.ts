// What is wrong with a plan that the agent can mend before a person reviews it. Each kind of fault is one finder.
import type { Plan } from "../plan/parse.ts";
import { findMistakenPaths } from "../project/grounding.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Each sentence stands alone: it names the step, says what is wrong, and says what to do about it. */
type FaultFinder = (workspace: Workspace, plan: Plan) => string[] | Promise<string[]>;

async function mistakenPaths(workspace: Workspace, plan: Plan): Promise<string[]> {
	const findings = await findMistakenPaths(workspace, plan);
	return findings.map(({ message }) => `${message} Correct the path, or mark it "(new)" if the step creates it.`);
}

function ambiguousChecks(_workspace: Workspace, { unclearChecks, steps }: Plan): string[] {
	const advice =
		"Restate it as commands in backticks that exit 0 only when the step is done, with no other words, or make it a Note.";
	return unclearChecks
		.filter(({ step }) => steps[step - 1]?.state !== "done")
		.map(({ step, text }) => `The Check of step ${step} is ambiguous, and would not run: "${text}". ${advice}`);
}

const FINDERS: FaultFinder[] = [mistakenPaths, ambiguousChecks, (_workspace, { order }) => order.problems];

export async function planFaults(workspace: Workspace, plan: Plan): Promise<string[]> {
	const found = await Promise.all(FINDERS.map((find) => find(workspace, plan)));
	return found.flat();
}
