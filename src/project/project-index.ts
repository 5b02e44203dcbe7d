// What is known about each visible file, and the history. Every use compares it with the disk and reads only what has
// changed. An index is never altered: a part that has not changed keeps its identity, so what derives from it can be kept.
import type { Workspace } from "../workspace/workspace.ts";
import { readText, type Stamps, stampFiles } from "./files.ts";
import { readHead, updateHistory } from "./history.ts";
import { type ProjectIndex, readCache, writeCache } from "./index-cache.ts";
import { type IndexedFile, type IndexedFiles, indexFile } from "./indexed-file.ts";
import { forEachPaced } from "./pace.ts";
import { relink } from "./relink.ts";

/** About what writing the cache costs. An update that took less is quicker done again than saved. */
const SAVING_MS_PER_FILE = 0.01;

/** The index of the project that was last asked about, or the promise of it. Updates queue behind each other. */
let latest: { store: string; askedAt: number; index: Promise<ProjectIndex> } | undefined;

async function updateFiles(workspace: Workspace, known: IndexedFiles, stamps: Stamps): Promise<IndexedFiles> {
	const stale: [string, string][] = [];
	stamps.forEach((stamp, file) => {
		if (known.get(file)?.stamp !== stamp) stale.push([file, stamp]);
	});
	const changes = new Map<string, IndexedFile | undefined>();
	if (stale.length || stamps.size !== known.size)
		for (const file of known.keys()) if (!stamps.has(file)) changes.set(file, undefined);
	await forEachPaced(stale, ([file, stamp]) =>
		changes.set(
			file,
			indexFile(file, stamp, (bytes) => readText(workspace, file, bytes)),
		),
	);
	return relink(workspace, known, changes);
}

/** With `maxAgeMs`, an index that was compared with the disk so lately is given as it is. */
export function openIndex(workspace: Workspace, maxAgeMs = 0): Promise<ProjectIndex> {
	const askedAt = performance.now();
	if (latest?.store === workspace.store && askedAt - latest.askedAt < maxAgeMs) return latest.index;

	// Git works while the cache is read.
	const looks = Promise.all([stampFiles(workspace), readHead(workspace.root)]);
	const before = latest?.store === workspace.store ? latest.index : readCache(workspace);
	const updated = Promise.all([before, looks]).then(async ([known, [stamps, head]]) => {
		const started = performance.now();
		const [files, history] = await Promise.all([
			updateFiles(workspace, known.files, stamps),
			updateHistory(workspace.root, known.history, head),
		]);
		const hasMoved = files !== known.files || history !== known.history;
		const isWorthSaving = !known.files.size || performance.now() - started > files.size * SAVING_MS_PER_FILE;
		if (hasMoved && isWorthSaving) await writeCache(workspace, { files, history });
		return { files, history };
	});
	latest = { store: workspace.store, askedAt, index: updated.catch(() => before) };
	return updated;
}
