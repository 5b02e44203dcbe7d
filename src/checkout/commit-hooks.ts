// Has the user's hooks pass a step's commit, in a copy that has only what is committed.
import path from "node:path";
import { writeAtomic } from "../workspace/records.ts";
import { type Change, readChanges } from "./changes.ts";
import type { Place } from "./check.ts";
import { refused, treeWith } from "./commit-trees.ts";
import { commitWithHooks, hasHooks, lastCommit } from "./copy/hooks.ts";
import { inScratchCopy } from "./copy/scratch-copy.ts";
import { blobIn, isLink } from "./entries.ts";
import { entriesIn } from "./repository.ts";
import type { Snapshots } from "./snapshots/store.ts";
import { storeEntry } from "./snapshots/take-back.ts";
import { mergeOnto } from "./snapshots/untangle.ts";
import { isNewSecret } from "./uncommitted.ts";
import type { NewCommit } from "./write-commit.ts";

interface Hooked {
	commit: NewCommit;
	/** What the hooks changed in the commit: as git sees it, and in the bytes of the files. */
	inGit: Change[];
	onDisk: Change[];
}

export async function throughHooks(
	snapshots: Snapshots,
	place: Place,
	commit: NewCommit,
	paths: string[],
): Promise<Hooked> {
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

			// What a hook has merely taken out of the commit stays in the user's files.
			const committed = await entriesIn(snapshots.top, commit.parent ?? "HEAD");
			const edited = inGit.filter(({ path: name, to }) => to && to !== committed.get(name));
			const onDisk = edited.map(({ path: name }): Change => ({ path: name }));
			// Checking both versions out gives them the project's line ends.
			for (const [side, version] of [["to", tree] as const, ["from", commit.tree] as const]) {
				if (edited.length) await copy.git(["read-tree", "-u", "--reset", version]);
				for (const change of onDisk) change[side] = await storeEntry(snapshots, path.join(copy.top, change.path));
			}
			return { commit: { ...commit, tree, message: made.message }, inGit, onDisk };
		},
	);
}

/** A file gets what the hooks did to it, unless that overlaps with the user's own edits. */
export async function applyToFiles(snapshots: Snapshots, changes: Change[]): Promise<Change[]> {
	const applied: Change[] = [];
	for (const change of changes.filter(({ from, to }) => !isLink(from) && !isLink(to))) {
		const file = path.join(snapshots.top, change.path);
		const now = await storeEntry(snapshots, file);
		const merged = await mergeOnto(snapshots, now, change);
		if (!merged || merged.entry === now) continue;

		const content = merged.entry && (await snapshots.read(blobIn(merged.entry) ?? ""));
		if (!content) continue;
		writeAtomic(file, content);
		applied.push({ path: change.path, from: now, to: await storeEntry(snapshots, file) });
	}
	return applied;
}
