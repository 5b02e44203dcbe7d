// The markers of a conflict between a copy's work and what has landed. No file lands with them.
import { readFileSync } from "node:fs";
import path from "node:path";
import { splitNul } from "../../workspace/git.ts";
import { look } from "../entries.ts";
import { LIST_DIRTY, readDirty } from "../repository.ts";
import type { ProjectCopy } from "./project-copy.ts";
import type { Worktree } from "./worktree.ts";

/** The names of the two sides, which git writes into its markers. */
export const [YOURS, LANDED] = ["yours", "landed"];

const MAX_TEXT_BYTES = 1 << 26;

function countMarkers({ top }: ProjectCopy, name: string): { starts: number; ends: number; rules: number } {
	const stat = look(path.join(top, name));
	const text = stat?.isFile() && stat.size <= MAX_TEXT_BYTES ? readFileSync(path.join(top, name), "latin1") : "";
	const count = (pattern: string): number => text.match(new RegExp(pattern, "gm"))?.length ?? 0;
	return { starts: count(`^<{7,} ${YOURS}\\b`), ends: count(`^>{7,} ${LANDED}\\b`), rules: count("^={7}\\r?$") };
}

/** For each file that a merge has just marked: how many lines of `=======` are its own, as under a heading. */
export function countOwnRules(copy: ProjectCopy, conflicts: string[]): Record<string, number> {
	const counts = conflicts.map((name) => ({ name, ...countMarkers(copy, name) }));
	return Object.fromEntries(counts.map(({ name, rules, starts }) => [name, rules - starts]));
}

/** Since the last landing. The agent may have moved a marked file, so all that it has changed is looked at. */
export async function findMarkers({ copy, record }: Worktree): Promise<string[]> {
	const ownRules = new Map(Object.entries(record.state.conflicts ?? {}));
	if (!ownRules.size) return [];

	const [dirty, committed] = await Promise.all([
		copy.git(LIST_DIRTY).then(readDirty),
		copy.git(["diff-index", "--cached", "--name-only", "-z", record.state.tip]).then(splitNul),
	]);
	return [...new Set([...dirty, ...committed])].filter((name) => {
		const { starts, ends, rules } = countMarkers(copy, name);
		return starts + ends > 0 || rules > (ownRules.get(name) ?? Infinity);
	});
}
