// Puts the entries of a step's commit into an index or a tree of the user's repository.
import { GroundworkError } from "../workspace/errors.ts";
import { git, NO_HOOKS } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import { blobIn } from "./entries.ts";
import { indexInfo, SET_ENTRIES } from "./repository.ts";
import type { Snapshots } from "./snapshots/store.ts";

export const refused = (why: string): GroundworkError =>
	new GroundworkError("conflict", `Nothing was committed: ${why}`);

/** Sets entries in the file `index`, or else in the user's own. */
export async function setEntries(snapshots: Snapshots, changes: Change[], index?: string): Promise<void> {
	await snapshots.share(changes.flatMap(({ to }) => blobIn(to) ?? []));
	const entries = changes.map(({ path: name, to }): [string, string?] => [name, to]);
	const options = { env: index ? { GIT_INDEX_FILE: index } : {}, config: [NO_HOOKS] };
	await git(snapshots.top, SET_ENTRIES, { ...options, input: indexInfo(snapshots.repository, entries) });
}

export function treeWith(snapshots: Snapshots, parent: string | undefined, changes: Change[]): Promise<string> {
	return snapshots.withScratch(async (index) => {
		const options = { env: { GIT_INDEX_FILE: index }, config: [NO_HOOKS] };
		await git(snapshots.top, ["read-tree", parent ?? "--empty"], options);
		await setEntries(snapshots, changes, index);
		return (await git(snapshots.top, ["write-tree"], options)).trim();
	});
}
