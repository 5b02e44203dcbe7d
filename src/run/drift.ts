// Which changed files the plan does not name.
import type { Plan } from "../plan/parse.ts";
import { names } from "../plan/step-files.ts";

/** A plan that names no files leaves nothing to drift from. */
export function findDrift({ steps, text }: Plan, changed: string[]): string[] {
	if (!steps.some(({ files }) => files.length)) return [];
	return changed.filter((file) => !text.includes(`\`${file}\``) && !steps.some((step) => names(step, file)));
}
