// The paths that a plan names wrongly. No model is asked: the project says.
import { parsePlan } from "../plan/parse.ts";
import { findMistakenPaths } from "../project/grounding.ts";
import type { Repo } from "./tools.ts";

export async function mistakenPaths({ workspace }: Repo, text: string): Promise<string[]> {
	const findings = await findMistakenPaths(workspace, parsePlan(text));
	return findings.map(({ message }) => message);
}
