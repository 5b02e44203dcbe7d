// What is known about each visible file, and the history. Every use compares it with the disk and reads only what has
// changed. An index is never altered: a part that has not changed keeps its identity, so what derives from it can be kept.
import type { Workspace } from "../workspace/workspace.ts";
import { readText, type Stamps, stampFiles } from "./files.ts";
import { type History, NO_HISTORY, updateHistory } from "./history.ts";
import { readCache, writeCache } from "./index-cache.ts";
import type { Facts } from "./languages/language.ts";
import { languageOf } from "./languages/languages.ts";
import { forEachPaced } from "./pace.ts";

export type IndexedFiles = ReadonlyMap<string, Facts & { stamp: string }>;

export interface ProjectIndex {
	files: IndexedFiles;
	history: History;
}

/** Catching up on fewer files and commits than this is quicker than writing the cache. */
const WORTH_SAVING = 30;
const EMPTY: ProjectIndex = { files: new Map(), history: NO_HISTORY };

/** The index of the project that was last asked about, or the promise of it. Updates queue behind each other. */
let latest: { store: string; index: Promise<ProjectIndex>; unsaved: number } | undefined;

function scan(workspace: Workspace, file: string): Facts {
	const { mentions = [], names = [] } = languageOf(file)?.scan(readText(workspace, file), file) ?? {};
	// A copy, since a string cut from a file's text would keep all of that text in memory.
	return JSON.parse(JSON.stringify({ mentions: [...new Set(mentions)], names: [...new Set(names)] }));
}

async function updateFiles(workspace: Workspace, known: IndexedFiles, stamps: Stamps): Promise<[IndexedFiles, number]> {
	const stale: [string, string][] = [];
	stamps.forEach((stamp, file) => {
		if (known.get(file)?.stamp !== stamp) stale.push([file, stamp]);
	});
	if (!stale.length && stamps.size === known.size) return [known, 0];
	const files = new Map(known);
	for (const file of known.keys()) if (!stamps.has(file)) files.delete(file);
	await forEachPaced(stale, ([file, stamp]) => files.set(file, { stamp, ...scan(workspace, file) }));
	return [files, stale.length];
}

export function openIndex(workspace: Workspace): Promise<ProjectIndex> {
	const stamps = stampFiles(workspace);
	if (latest?.store !== workspace.store)
		latest = { store: workspace.store, index: readCache(workspace).then((cached) => cached ?? EMPTY), unsaved: 0 };
	const state = latest;
	const before = state.index;
	const updated = Promise.all([
		Promise.all([before, stamps]).then(([known, now]) => updateFiles(workspace, known.files, now)),
		before.then((known) => updateHistory(workspace.root, known.history)),
		before,
	]).then(async ([[files, scanned], history, known]) => {
		const newCommits = history.commits.findIndex(({ id }) => id === known.history.commits[0]?.id);
		state.unsaved += scanned + (newCommits < 0 ? history.commits.length : newCommits);
		if (known === EMPTY || state.unsaved >= WORTH_SAVING) {
			state.unsaved = 0;
			await writeCache(workspace, { files, history });
		}
		return { files, history };
	});
	state.index = updated.catch(() => before);
	return updated;
}
