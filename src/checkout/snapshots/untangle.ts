// Merges a change into another version of its file, and so tells the agent's lines from someone else's.
import { mkdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { gitBytes } from "../../workspace/git.ts";
import { type Change, reversed } from "../changes.ts";
import { blobIn, idIn, isLink, modeIn } from "../entries.ts";
import type { Snapshots } from "./store.ts";

/** Gives the id of the merged content. Undefined if the edits overlap, or it is not text. */
function mergeTexts(snapshots: Snapshots, ids: string[]): Promise<string | undefined> {
	return snapshots.withScratch(async (folder) => {
		await mkdir(folder, { mode: 0o700 });
		const files = ids.map((_id, index) => path.join(folder, String(index)));
		for (const [index, id] of ids.entries()) {
			const content = await snapshots.read(id);
			if (!content) return undefined;
			await writeFile(files[index] ?? "", content);
		}
		const merged = await gitBytes(snapshots.top, ["merge-file", "--stdout", ...files]).catch(() => undefined);
		return merged && snapshots.put(merged);
	});
}

/** What the entry `onto` becomes with `change`. Undefined if they overlap. */
export async function mergeOnto(
	snapshots: Snapshots,
	onto: string | undefined,
	{ from, to }: Change,
): Promise<{ entry?: string } | undefined> {
	if (onto === from || onto === to) return { entry: to };
	if (!onto || !from || isLink(onto) !== isLink(from)) return undefined;

	const isSameContent = idIn(onto) === idIn(from);
	if (!to) return isSameContent ? {} : undefined;
	const mode = modeIn(from) === modeIn(to) ? modeIn(onto) : modeIn(to);
	if (isSameContent) return { entry: `${mode} ${idIn(to)}` };

	const sides = [onto, from, to];
	if (sides.some((entry) => !blobIn(entry) || isLink(entry))) return undefined;
	const id = idIn(from) === idIn(to) ? idIn(onto) : await mergeTexts(snapshots, sides.map(idIn));
	return id ? { entry: `${mode} ${id}` } : undefined;
}

/** What is left of `entry` once `parts` are taken back, the last first. Undefined if other edits overlap them. */
export async function withoutParts(
	snapshots: Snapshots,
	entry: string | undefined,
	parts: Change[],
): Promise<{ entry?: string } | undefined> {
	let left: { entry?: string } | undefined = { entry };
	for (const part of parts.toReversed()) left &&= await mergeOnto(snapshots, left.entry, reversed(part));
	return left;
}

/** The same changes with only the agent's lines. One stays mixed where the edits overlap. */
export async function untangle(snapshots: Snapshots, changes: Change[]): Promise<Change[]> {
	const untangled: Change[] = [];
	for (const change of changes) {
		const left = change.mixed && change.parts && (await withoutParts(snapshots, change.to, change.parts));
		untangled.push(left ? { ...change, from: left.entry, mixed: undefined, parts: undefined } : change);
	}
	return untangled.filter(({ from, to }) => from !== to);
}
