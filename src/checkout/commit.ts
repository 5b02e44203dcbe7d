// A commit of one step's changes and nothing else, even where the user has uncommitted work in the same files. It is put
// together apart from their index, and their hooks run in a copy that has only what is committed.
import { rmSync } from "node:fs";
import path from "node:path";
import { GroundworkError } from "../workspace/errors.ts";
import { askGit, git, NO_HOOKS } from "../workspace/git.ts";
import { writeAtomic } from "../workspace/records.ts";
import { type Change, isWork, readChanges } from "./changes.ts";
import type { Place } from "./check.ts";
import { commitWithHooks, hasHooks, lastCommit } from "./copy/hooks.ts";
import { inScratchCopy } from "./copy/scratch-copy.ts";
import { blobIn, FROM_ELSEWHERE, isLink, isUnrecorded } from "./entries.ts";
import { asGitSees } from "./git-view.ts";
import { entriesIn, indexInfo, readIndex, SET_ENTRIES } from "./repository.ts";
import type { Snapshots } from "./snapshots/store.ts";
import { storeEntry } from "./snapshots/take-back.ts";
import { mergeOnto, untangle } from "./snapshots/untangle.ts";
import { isNewSecret } from "./uncommitted.ts";
import { moveRef, type NewCommit, writeCommit } from "./write-commit.ts";

const refused = (why: string): GroundworkError => new GroundworkError("conflict", `Nothing was committed: ${why}`);

function tangledIn({ path: name }: Change): GroundworkError {
	return refused(`the step's changes are tangled with other uncommitted work in ${name}. Commit by hand.`);
}

/** What merging `changes` into `entries` alters. One that overlaps is given to `onOverlap`. */
async function mergeInto(
	snapshots: Snapshots,
	entries: Map<string, string>,
	changes: Change[],
	onOverlap: (change: Change) => void,
): Promise<Change[]> {
	const merged: Change[] = [];
	for (const change of changes) {
		const from = entries.get(change.path);
		const result = await mergeOnto(snapshots, from, change);
		if (!result) onOverlap(change);
		else if (result.entry !== from) merged.push({ path: change.path, from, to: result.entry });
	}
	return merged;
}

function refuseTangle(change: Change): never {
	throw tangledIn(change);
}

/** Sets entries in the file `index`, or else in the user's own. */
async function setEntries(snapshots: Snapshots, changes: Change[], index?: string): Promise<void> {
	await snapshots.share(changes.flatMap(({ to }) => blobIn(to) ?? []));
	const entries = changes.map(({ path: name, to }): [string, string?] => [name, to]);
	const options = { env: index ? { GIT_INDEX_FILE: index } : {}, config: [NO_HOOKS] };
	await git(snapshots.top, SET_ENTRIES, { ...options, input: indexInfo(snapshots.repository, entries) });
}

function treeWith(snapshots: Snapshots, parent: string | undefined, changes: Change[]): Promise<string> {
	return snapshots.withScratch(async (index) => {
		const options = { env: { GIT_INDEX_FILE: index }, config: [NO_HOOKS] };
		await git(snapshots.top, ["read-tree", parent ?? "--empty"], options);
		await setEntries(snapshots, changes, index);
		return (await git(snapshots.top, ["write-tree"], options)).trim();
	});
}

interface Hooked {
	commit: NewCommit;
	/** What the hooks changed in the commit: as git sees it, and in the bytes of the files. */
	inGit: Change[];
	onDisk: Change[];
}

async function throughHooks(snapshots: Snapshots, place: Place, commit: NewCommit, paths: string[]): Promise<Hooked> {
	if (!(await hasHooks(snapshots.top))) return { commit, inGit: [], onDisk: [] };

	const original = { project: snapshots.repository, place };
	return inScratchCopy(
		original,
		(copy) => copy.checkOut(commit.tree),
		async (inCopy, copy) => {
			const refusal = await commitWithHooks(copy, inCopy, { paths, messages: [commit.message] });
			if (refusal) throw refused(`your git hook said:\n${refusal.output}`);

			const made = await lastCommit(copy);
			await copy.send(made.tree);
			const all = readChanges(await copy.git(["diff-tree", "-r", "-z", commit.tree, made.tree]));
			const inGit = all.filter((change) => !isNewSecret(change));
			const tree = await treeWith(snapshots, commit.tree, inGit);

			// Checking both versions out gives them the project's line ends.
			const onDisk = inGit.map(({ path: name }): Change => ({ path: name }));
			for (const [side, version] of [["to", tree] as const, ["from", commit.tree] as const]) {
				if (inGit.length) await copy.git(["read-tree", "-u", "--reset", version]);
				for (const change of onDisk) change[side] = await storeEntry(snapshots, path.join(copy.top, change.path));
			}
			return { commit: { ...commit, tree, message: made.message }, inGit, onDisk };
		},
	);
}

/** A file gets what the hooks did to it, unless that overlaps with the user's own edits. */
async function applyToFiles(snapshots: Snapshots, changes: Change[]): Promise<Change[]> {
	const applied: Change[] = [];
	for (const change of changes.filter(({ from, to }) => !isLink(from) && !isLink(to))) {
		const file = path.join(snapshots.top, change.path);
		const now = await storeEntry(snapshots, file);
		const merged = await mergeOnto(snapshots, now, change);
		if (!merged || merged.entry === now) continue;

		const content = merged.entry && (await snapshots.read(blobIn(merged.entry) ?? ""));
		if (content) writeAtomic(file, content);
		else if (!merged.entry) rmSync(file);
		applied.push({ path: change.path, from: now, to: await storeEntry(snapshots, file) });
	}
	return applied;
}

async function changesToCommit(
	snapshots: Snapshots,
	work: Change[],
	committed: Map<string, string>,
): Promise<Change[]> {
	const changes = await untangle(snapshots, work.filter(isWork));
	const mixed = changes.find((change) => change.mixed);
	if (mixed) throw tangledIn(mixed);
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
}

/** Commits on the current branch, with the user's hooks and identity. */
export async function commitChanges(
	snapshots: Snapshots,
	place: Place,
	work: Change[],
	message: string,
): Promise<Committed> {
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
	await mergeInto(snapshots, await readStage(), changes, refuseTangle);
	const merged = await mergeInto(snapshots, committed, changes, refuseTangle);
	if (!merged.length) throw new GroundworkError("invalid", "Nothing was committed: no change is left to commit.");

	const wanted = { tree: await treeWith(snapshots, parent, merged), parent, message };
	const paths = merged.map((change) => change.path);
	const { commit, inGit, onDisk } = await throughHooks(snapshots, place, wanted, paths);
	const id = await writeCommit(top, commit);

	// The user's index gets the changes too, or it would show the new commit as staged in reverse. It gets them first, so
	// that a crash in between leaves them staged.
	const index = await readStage();
	const staged = await mergeInto(snapshots, index, changes, refuseTangle);
	for (const { path: name, to } of staged) to ? index.set(name, to) : index.delete(name);
	const all = [...staged, ...(await mergeInto(snapshots, index, inGit, () => {}))];
	await setEntries(snapshots, all);
	await moveRef(top, "HEAD", id, commit).catch(async (error: unknown) => {
		const back = all.toReversed().map(({ path: name, from }) => ({ path: name, to: from }));
		await setEntries(snapshots, back);
		throw error;
	});

	// The commit stands, whatever becomes of this.
	const reformatted = await applyToFiles(snapshots, onDisk).catch(() => []);
	return { hash: (await git(top, ["rev-parse", "--short", id])).trim(), reformatted, secrets };
}
