// What reading the shortlisted files says about each of their passages, and so about the files.
import { type Bag, bagOf, idIn, idOf, type TermId } from "../bags.ts";
import { forEachPaced } from "../pace.ts";
import {
	byRarity,
	highest,
	type Match,
	matchBags,
	type Query,
	SHORT_TEXT,
	scoreMatches,
	shareOfBest,
} from "../search.ts";
import type { Signals } from "../signals.ts";
import { partsOf, termOf, wordsOf } from "../terms.ts";
import type { Candidate, Shortlist } from "./candidates.ts";
import type { Definition } from "./outline.ts";
import type { Passage } from "./passages.ts";
import { namesIn } from "./query.ts";
import type { FILE_WEIGHTS, PASSAGE_WEIGHTS } from "./weights.ts";

export interface Read {
	file: string;
	signals: Signals<typeof FILE_WEIGHTS>;
	passages: { passage: Passage; signals: Signals<typeof PASSAGE_WEIGHTS> }[];
}

/** A passage of any file, with its scores. */
interface Row {
	candidate: Candidate;
	passage: Passage;
	match: Match;
	text: number;
	echo: number;
}

const ECHO_SOURCES = 12;
const LONG_WORD = 8;

/**
 * How much each passage shares the rare terms of the best few, other than the request's own. That finds the callers
 * and the callees of what the request describes, which need not have any of its words.
 */
async function echoes(rows: Omit<Row, "echo">[], request: Query): Promise<number[]> {
	const bestText = highest(rows.map(({ text }) => text)) || 1;
	const sources = rows
		.map(({ passage, text, candidate }) => ({ passage, score: (2.5 * text) / bestText + candidate.firstScore / 4 }))
		.sort((a, b) => b.score - a.score)
		.slice(0, ECHO_SOURCES);

	const query = new Map<TermId, number>();
	for (const { passage, score } of sources)
		for (const id of [...passage.bag, ...bagOf(passage.definition?.name ?? "")].map(idIn))
			if (!request.has(id)) query.set(id, (query.get(id) ?? 0) + Math.exp(score));

	const matches = await matchBags(
		query,
		rows.map(({ passage }) => passage.bag),
	);
	const weighted = byRarity(query, matches, (rarity) => rarity ** 2);
	const scores = scoreMatches(weighted, matches, { repeats: 0.5, length: 0.7 });

	// The sources echo themselves best, so the scale ends at the best of the others.
	const ceiling =
		Float64Array.from(scores)
			.sort()
			.at(-ECHO_SOURCES - 1) ||
		highest(scores) ||
		1;
	return scores.map((score) => Math.min(1, score / ceiling));
}

/** How well the name of each definition matches, from 0 to 1. */
async function scoreNames(rows: Row[], query: Query): Promise<Map<Definition | undefined, number>> {
	const all = new Set(
		rows.flatMap(({ passage: { definition } }) => [definition ?? [], definition?.parent ?? []].flat()),
	);
	const bags: Bag[] = [];
	await forEachPaced(all, ({ name }) => bags.push(bagOf(name)));

	const scores = shareOfBest(scoreMatches(query, await matchBags(query, bags), { repeats: 1, length: 0.6 }));
	return new Map([...all].map((definition, at) => [definition, scores[at] ?? 0]));
}

interface Context {
	query: Query;
	/** The request's words that are surely code. */
	names: Set<string>;
	coverage(match: Match): number;
	nameScores: Map<Definition | undefined, number>;
	bestText: number;
}

function readFile(candidate: Candidate, rows: Row[], context: Context): Read {
	const { query, names, coverage, nameScores, bestText } = context;
	// A term that is all over this file says nothing about where in it to look.
	const matches = rows.map(({ match }) => match);
	const inFile = shareOfBest(scoreMatches(byRarity(query, matches), matches, SHORT_TEXT));
	const nameScore = (definition?: Definition): number => nameScores.get(definition) ?? 0;
	const bestDefinition = highest(rows.map(({ passage }) => nameScore(passage.definition)));

	const groups = Map.groupBy(rows.entries(), ([, { passage }]) => passage.definition ?? passage);
	const passages = [...groups.values()].flatMap((group) => {
		const definitionText = highest(group.map(([at]) => inFile[at] ?? 0));
		const definitionEcho = highest(group.map(([, { echo }]) => echo));
		return group.map(([at, { passage, match, text, echo }], inGroup) => {
			const { definition, first, last, comments, imports, branches } = passage;
			const signals = {
				text: Math.sqrt(text),
				coverage: coverage(match),
				textInFile: inFile[at] ?? 0,
				neighbour: Math.max(inFile[at - 1] ?? 0, inFile[at + 1] ?? 0),
				definitionText,
				definitionName: nameScore(definition) / (bestDefinition || 1),
				parentName: nameScore(definition?.parent),
				isNamed: Number(names.has(definition?.name ?? "")),
				echo,
				definitionEcho,
				size: Math.log(last - first + 1),
				definitionSize: Math.log(group.length),
				position: at / rows.length,
				isLast: Number(at === rows.length - 1),
				startsDefinition: Number(definition !== undefined && inGroup === 0),
				isOutside: Number(!definition),
				// As in Rust's `mod tests`.
				isInTests: Number(/^tests?$/.test((definition?.parent ?? definition)?.name ?? "")),
				comments,
				imports,
				branches,
			};
			return { passage, signals };
		});
	});

	const signals = {
		...candidate.signals,
		bestPassage: highest(rows.map(({ text }) => text)) / bestText,
		bestDefinition,
		bestEcho: highest(rows.map(({ echo }) => echo)),
		definesName: highest(passages.map((each) => each.signals.isNamed)),
	};
	return { file: candidate.file, signals, passages: passages.sort((a, b) => a.passage.first - b.passage.first) };
}

/**
 * The share of the request's own words that a passage has. A rare word, or one that no file has, counts far more. In a
 * small project every word is rare, so length counts too: in any language the commonest words are short.
 */
function coverageOf(request: string, query: Query): (match: Match) => number {
	const weights = new Map<TermId, number>();
	for (const part of wordsOf(request).flatMap(partsOf)) {
		const id = idOf(termOf(part));
		weights.set(id, ((query.get(id) ?? 0) * Math.min(part.length, LONG_WORD)) ** 2);
	}
	const total = [...weights.values()].reduce((a, b) => a + b, 0) || 1;
	return ({ entries }) => entries.reduce((sum, entry) => sum + (weights.get(idIn(entry)) ?? 0), 0) / total;
}

export async function readShortlist(
	{ candidates, query, queryByFiles }: Shortlist,
	request: string,
	passagesIn: (file: string) => Passage[],
): Promise<Read[]> {
	const all: Pick<Row, "candidate" | "passage">[] = [];
	await forEachPaced(candidates, (candidate) => {
		for (const passage of passagesIn(candidate.file)) all.push({ candidate, passage });
	});

	const matches = await matchBags(
		query,
		all.map(({ passage }) => passage.bag),
	);
	const texts = scoreMatches(queryByFiles, matches, SHORT_TEXT);
	const scored = all.map((row, at) => ({ ...row, match: matches[at] as Match, text: texts[at] ?? 0 }));
	const echo = await echoes(scored, query);
	const rows = scored.map((row, at) => ({ ...row, echo: echo[at] ?? 0 }));

	const nameScores = await scoreNames(rows, byRarity(query, matches));
	const coverage = coverageOf(request, queryByFiles);
	const context = { query: queryByFiles, names: namesIn(request), coverage, nameScores, bestText: highest(texts) || 1 };
	const byFile = Map.groupBy(rows, ({ candidate }) => candidate);
	const read: Read[] = [];
	await forEachPaced(candidates, (each) => read.push(readFile(each, byFile.get(each) ?? [], context)));
	return read;
}
