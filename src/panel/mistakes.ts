// The paths that a plan names wrongly. No model is asked: the project says.
import { parsePlan } from "../plan/parse.ts";
import { type Finding, findMistakenPaths } from "../project/grounding.ts";
import { nameOf, withoutExtension } from "../project/kinds.ts";
import type { Repo } from "./tools.ts";

/** A step that says it creates something is not sent back merely for leaving out `(new)`, unless it looks like a slip. */
const CREATES = /\b(create|scaffold)\b|\bnew (\w+ )?(file|module)\b/i;

export async function mistakenPaths({ workspace }: Repo, text: string): Promise<string[]> {
	const plan = parsePlan(text);
	const findings = await findMistakenPaths(workspace, plan);
	const isNew = ({ step = 0, path = "", nearest }: Finding): boolean => {
		const title = plan.steps[step - 1]?.title.toLowerCase() ?? "";
		return CREATES.test(title) && (!nearest || title.includes(withoutExtension(nameOf(path)).toLowerCase()));
	};
	return findings.filter((finding) => !isNew(finding)).map(({ message }) => message);
}
