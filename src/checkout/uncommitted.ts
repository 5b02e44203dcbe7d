// Which of a run's changes the last commit lacks.
import { git, gitTop, splitNul } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { mergeOnto } from "./untangle.ts";

/** The files that differ from the last commit, and that commit's entries by path. */
async function readState(root: string): Promise<{ dirty: Set<string>; committed: Map<string | undefined, string> }> {
	const top = (await gitTop(root)) ?? root;
	const [status, tree] = await Promise.all([
		git(top, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]),
		// There may be no commit yet.
		git(top, ["ls-tree", "-r", "-z", "HEAD"]).catch(() => ""),
	]);

	const entries = tree.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
	return {
		dirty: new Set(splitNul(status).map((line) => line.slice(3))),
		committed: new Map([...entries].map(([, mode, blob, name]) => [name, `${mode} ${blob}`])),
	};
}

/** The files whose change the last commit may lack: they are dirty, or committed as they were before it. */
export async function findUncommitted(root: string, changes: Change[]): Promise<string[]> {
	if (!changes.length) return [];
	const { dirty, committed } = await readState(root);
	return changes.filter(({ path, from }) => dirty.has(path) || committed.get(path) === from).map(({ path }) => path);
}

/** Those of one file's `changes` that follow the last which the entry `committed` has. */
async function afterCommitted(checkpoints: Checkpoints, changes: Change[], committed?: string): Promise<Change[]> {
	const pending: Change[] = [];
	for (const change of changes.toReversed()) {
		// A commit leaves out the user's own edits of the file, and so may have the change in another blob.
		if (committed === change.to || (committed && committed === (await mergeOnto(checkpoints, committed, change))))
			break;
		pending.unshift(change);
	}
	return pending;
}

/** What is left to commit of `history`, which has the changes in the order in which they were made. */
export async function pendingChanges(checkpoints: Checkpoints, history: Change[]): Promise<Change[]> {
	const { dirty, committed } = await readState(checkpoints.top);
	const pending: Change[] = [];
	for (const [path, changes] of Map.groupBy(history, (change) => change.path)) {
		const isUntouched = changes[0]?.from === committed.get(path);
		if (dirty.has(path))
			pending.push(...(isUntouched ? changes : await afterCommitted(checkpoints, changes, committed.get(path))));
	}
	return pending;
}
