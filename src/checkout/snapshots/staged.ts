// What the user's index has staged: for each path that differs from the last commit, its entry or `REMOVED`.
import { git } from "../../workspace/git.ts";
import { type Change, readChanges } from "../changes.ts";
import { entriesIn, indexInfo, SET_ENTRIES } from "../repository.ts";
import type { Snapshots } from "./store.ts";

const REMOVED = "000000 ?removed";

export async function readStaged(top: string): Promise<Map<string, string>> {
	const flags = ["--cached", "--raw", "-z", "--no-abbrev", "--no-renames", "--no-relative", "--ignore-submodules"];
	return new Map(readChanges(await git(top, ["diff", ...flags])).map(({ path, to = REMOVED }) => [path, to]));
}

/** Makes those of `changes` that start from what is staged now. Whatever has been staged or committed since stays. */
export async function restage(snapshots: Snapshots, changes: Change[]): Promise<void> {
	if (!changes.length) return;
	const { top, repository } = snapshots;
	const [staged, committed] = await Promise.all([readStaged(top), entriesIn(top, "HEAD")]);
	const due = changes.filter(({ path, from }) => staged.get(path) === from);
	if (!due.length) return;

	const entries = due.map(({ path, to }): [string, string?] => [
		path,
		to === REMOVED ? undefined : (to ?? committed.get(path)),
	]);
	await snapshots.share(due.flatMap(({ to }) => (to && to !== REMOVED ? to.slice(7) : [])));
	await git(top, SET_ENTRIES, { input: indexInfo(repository, entries) });
}
