import { git, gitTop, splitNul } from "../workspace/git.ts";
import type { Change } from "./changes.ts";

/** The files whose change the last commit may lack: they are dirty, or committed as they were before it. */
export async function findUncommitted(root: string, changes: Change[]): Promise<string[]> {
	if (!changes.length) return [];
	const top = (await gitTop(root)) ?? root;
	const [status, tree] = await Promise.all([
		git(top, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]),
		git(top, ["ls-tree", "-r", "-z", "HEAD"]),
	]);

	const dirty = new Set(splitNul(status).map((line) => line.slice(3)));
	const entries = tree.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
	const committed = new Map([...entries].map(([, mode, blob, name]) => [name, `${mode} ${blob}`]));
	return changes.filter(({ path, from }) => dirty.has(path) || committed.get(path) === from).map(({ path }) => path);
}
