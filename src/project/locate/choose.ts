// Spends a budget of characters on the passages that are most likely to be needed for what they cost.
import { kindOf } from "../kinds.ts";
import { labelOf } from "./outline.ts";
import type { Passage } from "./passages.ts";

export interface Ranked {
	path: string;
	score: number;
	/** By the request. */
	isNamed: boolean;
	/** In the order of the file. Their chances add up to 1. */
	passages: { passage: Passage; chance: number }[];
}

export interface Range {
	/** Lines, counted from 1. */
	first: number;
	last: number;
	/** The definition that it starts in the middle of. */
	within?: string;
	/** The definitions or headings that it is about, the likeliest first. */
	names: string[];
	/** The chance that a change is needed here. */
	score: number;
}

export interface Located {
	path: string;
	/** The chance that this is the file to change. Those of all files add up to 1. */
	score: number;
	/** In the order of the file. There are none for a file that was not worth its room. */
	ranges: Range[];
}

/** What a quotation adds for each file, besides its path, and for each range. */
const [FILE_COST, RANGE_COST] = [32, 20];
/** Seeing any of a file is worth this much of seeing all the right places in it. */
const GLIMPSE = 0.1;
/** Tests and docs mostly follow from the code, so their names may be enough. */
const NOT_SOURCE = 0.35;
/** Room is left empty rather than spent on less than this chance for a thousand characters. */
const LEAST_WORTH = 0.0003;

function offersOf(file: Ranked) {
	const { path, score, passages } = file;
	const likeliest = passages.reduce((best, { chance }, at) => (chance > (passages[best]?.chance ?? 0) ? at : best), 0);
	const worth = score * (file.isNamed || kindOf(path) === "source" ? 1 : NOT_SOURCE);
	return passages.map(({ passage, chance }, at) => {
		const glimpse = [GLIMPSE, GLIMPSE / 4][Math.abs(at - likeliest)] ?? 0;
		return { file, at, passage, worth: (1000 * worth * (chance + glimpse)) / (passage.size + RANGE_COST) };
	});
}

/** The line above a range that starts with this passage: `[lines 10-24, starting in Cart.total]`. */
const headingCost = (passage?: Passage): number => RANGE_COST + (passage?.within ? passage.within.length + 14 : 0);

const nameOf = ({ definition }: Passage): string[] => (definition ? [labelOf(definition)] : []);

function rangesOf({ passages, score }: Ranked, chosen: Set<number>): Range[] {
	const runs: Ranked["passages"][] = [];
	for (const each of passages.filter((_, at) => chosen.has(at))) {
		const run = runs.at(-1);
		if (run?.at(-1)?.passage.last === each.passage.first - 1) run.push(each);
		else runs.push([each]);
	}
	return runs.map((run) => ({
		first: run[0]?.passage.first ?? 0,
		last: run.at(-1)?.passage.last ?? 0,
		within: run[0]?.passage.within,
		names: [...new Set(run.toSorted((a, b) => b.chance - a.chance).flatMap(({ passage }) => nameOf(passage)))],
		score: score * run.reduce((sum, { chance }) => sum + chance, 0),
	}));
}

/** Quoting the ranges takes at most `budget` characters. */
export function choosePassages(ranking: Ranked[], budget: number): Located[] {
	const offers = ranking.flatMap(offersOf).filter(({ worth }) => worth >= LEAST_WORTH);
	const chosen = new Map(ranking.map((file) => [file, new Set<number>()]));
	let room = budget;
	for (const { file, at, passage } of offers.sort((a, b) => b.worth - a.worth)) {
		const own = chosen.get(file) as Set<number>;
		const addedHeading = own.has(at - 1) ? 0 : headingCost(passage);
		const savedHeading = own.has(at + 1) ? headingCost(file.passages[at + 1]?.passage) : 0;
		const cost = passage.size + addedHeading - savedHeading + (own.size ? 0 : FILE_COST + file.path.length);
		if (cost > room) continue;

		room -= cost;
		own.add(at);
	}
	return [...chosen].map(([file, own]) => ({ path: file.path, score: file.score, ranges: rangesOf(file, own) }));
}
