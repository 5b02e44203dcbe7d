// The files that are worth reading for a request, judged from the index alone: first by what they hold and by their
// history, and then by their ties to the best of them.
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
import { chances, kindSignals, weigh } from "../signals.ts";
import { partsOf, termOf } from "../terms.ts";
import { FIRST_WEIGHTS } from "./weights.ts";

/** This many of the best lend their score to the files that are tied to them. */
const SEEDS = 10;
/** The best are read whatever they are. As many again are read if they are source files. */
const SHORTLIST = 30;
/** A term this rare in commit messages counts in full. Commoner ones, such as "fix" and "the", count for less. */
const TELLING_RARITY = 4;

/** `firstScore` is its sum under `FIRST_WEIGHTS`. */
export type Candidate = Scored & { signals: ReturnType<ReturnType<typeof tiesToBest>> };
type Scored = Awaited<ReturnType<typeof scoreFiles>>["scored"][number];

export interface Shortlist {
	candidates: Candidate[];
	/** The request's terms, weighted by how much they say; and by how few of the project's files have them, too. */
	query: Query;
	queryByFiles: Query;
}

function addTo(sums: Map<string, number>, key: string, amount: number): void {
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

async function scoreFiles(graph: Graph, entries: [string, IndexedFile][], request: Query) {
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
	const scoreAt = (at: number, file: string) => {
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

	const scored: ReturnType<typeof scoreAt>[] = [];
	const isFound = bestText > 0 || highest(path) > 0;
	await forEachPaced(isFound ? entries : [], ([file]) => scored.push(scoreAt(scored.length, file)));
	return { scored: scored.sort((a, b) => b.firstScore - a.firstScore), query, queryByFiles };
}

function tiesToBest({ files, coChange, namesakes }: Graph, best: Scored[]) {
	const seeds = best.filter(({ signals }) => signals.text || signals.path || signals.similarCommits).slice(0, SEEDS);
	const seedChances = chances(seeds.map(({ firstScore }) => firstScore));
	const [changesWith, used] = [new Map<string, number>(), new Map<string, number>()];
	for (const [at, { file: seed }] of seeds.entries()) {
		const chance = seedChances[at] ?? 0;
		const { shares, weight } = coChange.withFile(seed);
		for (const [file, share] of shares) if (file !== seed) addTo(changesWith, file, (chance * share.weight) / weight);
		for (const file of files.get(seed)?.links ?? []) addTo(used, file, chance);
	}

	// A test or a doc often has the request's words where the code has not.
	const textOf = new Map(best.map(({ file, signals }) => [file, kindOf(file) === "source" ? 0 : signals.textShare]));
	return (file: string) => ({
		changesWithBest: Math.sqrt(changesWith.get(file) ?? 0),
		usedByBest: Math.sqrt(used.get(file) ?? 0),
		namesake: highest(namesakes(file).map((other) => textOf.get(other) ?? 0)),
	});
}

/** Best first, and the `named` files before all. There are none if no file has a word of the request. */
export async function shortlist(
	graph: Graph,
	request: Query,
	among: (file: string) => boolean,
	named: ReadonlySet<string>,
): Promise<Shortlist> {
	const entries = [...graph.files].filter(([file]) => among(file));
	const { scored, ...queries } = await scoreFiles(graph, entries, request);
	const ordered = [...scored.filter(({ file }) => named.has(file)), ...scored.filter(({ file }) => !named.has(file))];
	const best = ordered.slice(0, 2 * SHORTLIST);
	const tiesOf = tiesToBest(graph, best);

	const candidates: Candidate[] = [];
	await forEachPaced(best.entries(), ([at, each]) => {
		if (at >= SHORTLIST && kindOf(each.file) !== "source") return;

		const ties = tiesOf(each.file);
		const { text, path, similarCommits } = each.signals;
		const hasReason = named.has(each.file) || [text, path, similarCommits, ...Object.values(ties)].some(Boolean);
		if (hasReason) candidates.push({ ...each, signals: { ...each.signals, ...ties } });
	});
	return { candidates, ...queries };
}
