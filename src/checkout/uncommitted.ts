// Which of a run's changes the last commit lacks.
import { git, gitTop, splitNul } from "../workspace/git.ts";
import { type Change, joinChanges } from "./changes.ts";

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

/** What is left to commit of `history`, which has the changes in the order in which they were made. */
export async function pendingChanges(root: string, history: Change[]): Promise<Change[]> {
	const { dirty, committed } = await readState(root);
	return [...Map.groupBy(history, ({ path }) => path)].flatMap(([path, changes]) => {
		const lastCommitted = changes.findLastIndex(({ to }) => to === committed.get(path));
		return dirty.has(path) ? joinChanges([], changes.slice(lastCommitted + 1)) : [];
	});
}
