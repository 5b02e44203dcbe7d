// Works out what taking changes back would do to the files as they are now. It changes none of them.
import { realpathSync } from "node:fs";
import path from "node:path";
import { writePrivate } from "../../workspace/records.ts";
import { type Change, isOfFolder, isRecorded, partsOf, reversed } from "../changes.ts";
import { blobIn, folderEntry, foldersAbove, isFolder, look, modeOf } from "../entries.ts";
import { readStaged } from "./staged.ts";
import { readContent, type Snapshots } from "./store.ts";
import { withoutParts } from "./untangle.ts";

export interface TakeBack {
	/** From what is there now, which has been stored, to what is to be there. */
	moves: Change[];
	/** The files that have been edited since, on the same lines or on others. The latter keep those edits. */
	overlapping: string[];
	merged: string[];
	/** What was not recorded, and so stays as it is. */
	unrecorded: string[];
}

/** What is at `file`, with its content stored. Behind a link, or under another case, there is nothing of this name. */
export async function storeEntry(snapshots: Snapshots, file: string): Promise<string | undefined> {
	const stat = look(file);
	const real = stat?.isSymbolicLink() ? path.dirname(file) : file;
	if (!stat || realpathSync.native(real) !== real) return undefined;
	return stat.isDirectory()
		? folderEntry(stat)
		: `${modeOf(stat)} ${await snapshots.put(await readContent(file, stat))}`;
}

/** The moves that make the missing folders above `name`. Undefined if something else is in their place. */
function foldersFor(top: string, name: string, moves: Map<string, Change>): Change[] | undefined {
	const needed: Change[] = [];
	for (const folder of foldersAbove(name).reverse()) {
		const move = moves.get(folder);
		if (move && !move.to && isFolder(move.from)) moves.delete(folder);
		else if (move && !isFolder(move.to)) return undefined;
		else if (move) continue;

		const stat = look(path.join(top, folder));
		const isBelowNew = foldersAbove(folder).some((above) => moves.has(above) && !isFolder(moves.get(above)?.from));
		if (!stat || isBelowNew) needed.push({ path: folder, to: "040755 folder" });
		else if (!stat.isDirectory()) return undefined;
	}
	return needed;
}

/** With `overwrites`, an overlapping file goes back to what it was before the changes. */
export async function planTakeBack(snapshots: Snapshots, changes: Change[], overwrites = false): Promise<TakeBack> {
	const { top } = snapshots;
	const plan: TakeBack = { moves: [], overlapping: [], merged: [], unrecorded: [] };
	const moves = new Map<string, Change>();

	for (const change of changes.filter(({ staged }) => !staged)) {
		const { path: name, from } = change;
		if (!isRecorded(change)) {
			plan.unrecorded.push(isOfFolder(change) ? `${name}/` : name);
			continue;
		}

		const now = await storeEntry(snapshots, path.join(top, name));
		if (now === from) continue;
		const parts = partsOf(change);
		const left = parts && (await withoutParts(snapshots, now, parts));
		if (!left && isOfFolder(change)) continue;
		if (!left) plan.overlapping.push(name);
		else if (blobIn(left.entry) !== blobIn(from)) plan.merged.push(name);

		const target = left ? left.entry : overwrites ? from : now;
		if (target !== now) moves.set(name, { path: name, from: now, to: target });
	}

	for (const { path: name, to } of [...moves.values()]) {
		const folders = to ? foldersFor(top, name, moves) : [];
		for (const folder of folders ?? []) moves.set(folder.path, folder);
		if (folders) continue;
		moves.delete(name);
		plan.unrecorded.push(name);
	}

	const ofIndex = changes.filter((change) => change.staged && moves.has(change.path));
	const staged = ofIndex.length ? await readStaged(top) : undefined;
	const stillStaged = ofIndex.filter(({ path: name, to }) => staged?.get(name) === to);
	return { ...plan, moves: [...moves.values(), ...stillStaged.map(reversed)] };
}

/** Writes what the files held before `changes` into `folder`, for a person to look at. Gives the names of those. */
export async function exportEarlier(snapshots: Snapshots, changes: Change[], folder: string): Promise<string[]> {
	const written: string[] = [];
	for (const { path: name, from, staged } of changes) {
		const id = staged ? undefined : blobIn(from);
		const content = id && (await snapshots.read(id));
		if (!content) continue;
		writePrivate(path.join(folder, name), content);
		written.push(name);
	}
	return written;
}
