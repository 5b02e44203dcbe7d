// The paths that a plan names wrongly. No model is asked: the project says.
import { parsePlan } from "../../plan/parse.ts";
import { findMistakenPaths } from "../../project/grounding.ts";
import type { Repo } from "./tools.ts";

/** A step that says it creates something is not sent back merely for leaving out `(new)`. */
const CREATES = /\b(create|scaffold)\b|\bnew (\w+ )?(file|module)\b/i;

export async function mistakenPaths({ workspace }: Repo, text: string): Promise<string[]> {
	const plan = parsePlan(text);
	const findings = await findMistakenPaths(workspace, plan);
	return findings
		.filter(({ step = 0 }) => !CREATES.test(plan.steps[step - 1]?.title ?? ""))
		.map(({ message }) => message);
}
