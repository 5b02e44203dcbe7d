// What the index says of each file by itself: how well its path, names and text match a request, and what history adds.
import { idIn, idOf } from "../bags.ts";
import { folderOf, isStampOfDisk } from "../files.ts";
import type { Graph } from "../graph.ts";
import type { IndexedFile } from "../indexed-file.ts";
import { kindOf, subjectOf } from "../kinds.ts";
import { forEachPaced } from "../pace.ts";
import {
	byRarity,
	highest,
	LONG_TEXT,
	matchBags,
	type Query,
	SHORT_TEXT,
	scoreMatches,
	search,
	shareOfBest,
} from "../search.ts";
import { kindSignals, type Signals, weigh } from "../signals.ts";
import { partsOf, termOf } from "../terms.ts";
import { type FILE_WEIGHTS, FIRST_WEIGHTS } from "./weights.ts";

/** A term this rare in commit messages counts in full. Commoner ones, such as "fix" and "the", count for less. */
const TELLING_RARITY = 4;

/** The signals that come later: from a file's ties to the best ones, and from reading it. */
export type TieSignal = "changesWithBest" | "usedByBest" | "namesake";
type ReadingSignal = "bestPassage" | "bestDefinition" | "bestEcho" | "definesName";

export interface Scored {
	file: string;
	signals: Omit<Signals<typeof FIRST_WEIGHTS & typeof FILE_WEIGHTS>, TieSignal | ReadingSignal>;
	/** Its sum under `FIRST_WEIGHTS`. */
	firstScore: number;
}

export interface Queries {
	/** The request's terms, weighted by how much they say. */
	query: Query;
	/** The same, weighted too by how few of the project's files have them. */
	queryByFiles: Query;
}

export function addTo(sums: Map<string, number>, key: string, amount: number): void {
	sums.set(key, (sums.get(key) ?? 0) + amount);
}

function withBestAsOne(sums: Map<string, number>): (key: string) => number {
	const best = highest([...sums.values()]) || 1;
	return (key) => Math.sqrt((sums.get(key) ?? 0) / best);
}

/** What the commits whose messages are like the request have changed. */
async function askHistory({ history, coChange }: Graph, request: Query) {
	const messages = history.commits.map(({ message }) => message);
	const matches = await matchBags(request, messages);
	const likeness = shareOfBest(scoreMatches(byRarity(request, matches), matches, LONG_TEXT));

	const [files, folders] = [new Map<string, number>(), new Map<string, number>()];
	for (const [age, change] of coChange.changes.entries()) {
		const amount = (likeness[age] ?? 0) ** 3 / Math.sqrt(change.files.length) / (1 + age / 1000);
		for (const file of amount ? change.files : []) addTo(files, file, amount);
	}
	const kinds = new Map<string, number>();
	for (const [file, amount] of files) {
		addTo(folders, folderOf(file), amount);
		addTo(kinds, kindOf(file), amount);
	}

	// In a short history no term can be rare, so none is marked down far.
	const ceiling = Math.min(TELLING_RARITY, Math.log(2 * messages.length + 2) / 2);
	const query = byRarity(request, matches, (rarity) => Math.min(1, rarity / ceiling));
	return { query, ofFile: withBestAsOne(files), ofFolder: withBestAsOne(folders), ofKind: withBestAsOne(kinds) };
}

/** How lately each file and folder was worked on. What is not yet committed is the latest work of all. */
function recentWork({ coChange, history }: Graph, entries: [string, IndexedFile][]) {
	const files = new Map([...coChange.recent].map(([file, { latest }]) => [file, latest]));
	if (history.commits.length) for (const [file, { stamp }] of entries) if (isStampOfDisk(stamp)) files.set(file, 1);

	const folders = new Map<string, number>();
	for (const [file, latest] of files) folders.set(folderOf(file), Math.max(latest, folders.get(folderOf(file)) ?? 0));
	return { files, folders };
}

/** Best first. There are none if no file has a word of the request. */
export async function scoreFiles(
	graph: Graph,
	entries: [string, IndexedFile][],
	request: Query,
): Promise<Queries & { scored: Scored[] }> {
	const similar = await askHistory(graph, request);
	const { query } = similar;
	const recent = recentWork(graph, entries);
	const bags = (which: 0 | 1 | 2) => entries.map(([, entry]) => entry.bags[which]);

	const [inPath, inText] = [await matchBags(query, bags(0)), await matchBags(query, bags(2))];
	const queryByFiles = byRarity(query, inText);
	const text = scoreMatches(queryByFiles, inText, LONG_TEXT);
	const path = scoreMatches(byRarity(query, inPath), inPath, SHORT_TEXT);
	const termsInPath = inPath.map((match) =>
		match.entries.reduce((sum, entry) => sum + Math.min(1, query.get(idIn(entry)) ?? 0), 0),
	);
	const [textShare, pathShare, pathTerms] = [shareOfBest(text), shareOfBest(path), shareOfBest(termsInPath)];
	const names = shareOfBest(await search(query, bags(1), SHORT_TEXT));

	// The less a request's words find, the more it is likely to be about the work of the last few days.
	const bestText = highest(text);
	const vagueness = 1 / (1 + bestText / 10);
	const scoreAt = (at: number, file: string): Scored => {
		const [ofFile, ofFolder] = [recent.files.get(file) ?? 0, recent.folders.get(folderOf(file)) ?? 0];
		const isNameSaid = Number((path[at] ?? 0) > 0 && query.has(idOf(termOf(...partsOf(subjectOf(file))))));
		const kind = kindSignals(file);
		const signals = {
			textShare: textShare[at] ?? 0,
			text: (textShare[at] ?? 0) * Math.log1p(bestText),
			pathShare: pathShare[at] ?? 0,
			path: Math.sqrt(path[at] ?? 0),
			pathTerms: pathTerms[at] ?? 0,
			names: names[at] ?? 0,
			similarCommits: similar.ofFile(file),
			similarFolder: similar.ofFolder(folderOf(file)),
			similarKind: similar.ofKind(kindOf(file)),
			isNameSaid,
			isDocSaid: isNameSaid * (kind.isDoc + kind.isData),
			activity: Math.log(graph.coChange.activity(file)),
			recent: ofFile,
			recentFolder: ofFolder,
			recentOften: Math.log1p(graph.coChange.recent.get(file)?.often ?? 0),
			recentIfVague: ofFile * vagueness,
			recentFolderIfVague: ofFolder * vagueness,
			...kind,
		};
		return { file, signals, firstScore: weigh(FIRST_WEIGHTS, signals) };
	};

	const scored: Scored[] = [];
	const isFound = bestText > 0 || highest(path) > 0;
	await forEachPaced(isFound ? entries : [], ([file]) => scored.push(scoreAt(scored.length, file)));
	return { scored: scored.sort((a, b) => b.firstScore - a.firstScore), query, queryByFiles };
}
