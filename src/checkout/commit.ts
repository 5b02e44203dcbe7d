// A commit of one step's changes and nothing else, even where the user has uncommitted work in the same files. It is put
// together apart from their index, and their hooks run in a copy that has only what is committed.
import { askGit, git } from "../workspace/git.ts";
import { listSome } from "../workspace/text.ts";
import { findBorrowed } from "./borrowed.ts";
import { type Change, isWork } from "./changes.ts";
import type { Place } from "./check.ts";
import { applyToFiles, throughHooks } from "./commit-hooks.ts";
import { refused, setEntries, treeWith } from "./commit-trees.ts";
import { FROM_ELSEWHERE, isUnrecorded } from "./entries.ts";
import { asGitSees } from "./git-view.ts";
import { entriesIn, readIndex } from "./repository.ts";
import type { Snapshots } from "./snapshots/store.ts";
import { mergeOnto, untangle } from "./snapshots/untangle.ts";
import { isNewSecret } from "./uncommitted.ts";
import { moveRef, writeCommit } from "./write-commit.ts";

function requireUntangled(names: string[]): void {
	if (!names.length) return;
	throw refused(
		`the step's changes are tangled with other uncommitted work in ${listSome(names, 20)}. Commit by hand.`,
	);
}

/** What merging `changes` into `entries` alters, and the paths where they overlap. */
async function mergeInto(
	snapshots: Snapshots,
	entries: Map<string, string>,
	changes: Change[],
): Promise<[Change[], string[]]> {
	const [merged, overlapping]: [Change[], string[]] = [[], []];
	for (const change of changes) {
		const from = entries.get(change.path);
		const result = await mergeOnto(snapshots, from, change);
		if (!result) overlapping.push(change.path);
		else if (result.entry !== from) merged.push({ path: change.path, from, to: result.entry });
	}
	return [merged, overlapping];
}

async function changesToCommit(
	snapshots: Snapshots,
	work: Change[],
	committed: Map<string, string>,
): Promise<Change[]> {
	const changes = await untangle(snapshots, work.filter(isWork));
	requireUntangled(changes.flatMap((change) => (change.mixed ? change.path : [])));
	const borrowed = await findBorrowed(snapshots, changes, committed);
	if (borrowed)
		throw refused(`${borrowed.path} is made from your uncommitted work in ${borrowed.source}. Commit that first.`);
	const unrecorded = changes.find(
		({ from, to }) => (isUnrecorded(from) && from !== FROM_ELSEWHERE) || isUnrecorded(to),
	);
	if (unrecorded) throw refused(`${unrecorded.path} was not recorded, as a very large file is not. Commit by hand.`);

	return (await asGitSees(snapshots, changes, committed)).filter(({ from, to }) => from !== to);
}

export interface Committed {
	/** The short one. */
	hash: string;
	/** What the hooks have done to the user's files. */
	reformatted: Change[];
	/** The secret files, which it leaves out. */
	secrets: string[];
	/** The files that the hooks took out of it. */
	dropped: string[];
}

/** Commits on the current branch, with the user's hooks and identity. Undefined if that has it all already. */
export async function commitChanges(
	snapshots: Snapshots,
	place: Place,
	work: Change[],
	message: string,
): Promise<Committed | undefined> {
	const { top } = snapshots;
	const resolve = (ref: string) => askGit(top, ["rev-parse", "-q", "--verify", ref]);
	const readStage = async () => readIndex(await git(top, ["ls-files", "-z", "--stage"]));
	if (await resolve("MERGE_HEAD")) throw refused("a merge is in progress.");

	const parent = await resolve("HEAD");
	const committed = await entriesIn(top, parent ?? "HEAD");
	const isHeldBack = (change: Change): boolean => isNewSecret({ ...change, from: committed.get(change.path) });
	const secrets = work
		.filter((change) => isWork(change) && change.to && isHeldBack(change))
		.map((change) => change.path);
	const changes = await changesToCommit(
		snapshots,
		work.filter((change) => !isHeldBack(change)),
		committed,
	);
	const [, overlapInIndex] = await mergeInto(snapshots, await readStage(), changes);
	const [merged, overlap] = await mergeInto(snapshots, committed, changes);
	requireUntangled([...new Set([...overlap, ...overlapInIndex])]);
	if (!merged.length) return undefined;

	const wanted = { tree: await treeWith(snapshots, parent, merged), parent, message };
	const paths = merged.map((change) => change.path);
	const { commit, inGit, onDisk } = await throughHooks(snapshots, place, wanted, paths);
	const id = await writeCommit(top, commit);
	if ((await resolve("HEAD")) !== parent) throw refused("another commit was made meanwhile. Try again.");

	// The user's index gets the changes too, or it would show the new commit as staged in reverse. It gets them first, so
	// that a crash in between leaves them staged.
	const index = await readStage();
	const [staged, stagedMeanwhile] = await mergeInto(snapshots, index, changes);
	requireUntangled(stagedMeanwhile);
	for (const { path: name, to } of staged) {
		if (to) index.set(name, to);
		else index.delete(name);
	}
	const [byHooks] = await mergeInto(snapshots, index, inGit);
	const all = [...staged, ...byHooks];
	await setEntries(snapshots, all);
	await moveRef(top, "HEAD", id, commit).catch(async (error: unknown) => {
		const back = all.toReversed().map(({ path: name, from }) => ({ path: name, to: from }));
		await setEntries(snapshots, back);
		throw error;
	});

	const dropped = inGit.flatMap(({ path, to }) => (to === committed.get(path) ? path : []));

	// The commit stands, whatever becomes of this.
	const reformatted = await applyToFiles(snapshots, onDisk).catch(() => []);
	return { hash: (await git(top, ["rev-parse", "--short", id])).trim(), reformatted, secrets, dropped };
}
