// Turns evidence into an order. The weights are those of a softmax regression on which files changed together in the
// later commits of real repos, rounded, and raised for links and namesakes, which matter even when they need no edit.
import { type Kind, kindOf } from "../kinds.ts";
import { likeness, likenessAmong } from "../likeness.ts";
import type { Evidence } from "./evidence.ts";
import { pathWords } from "./names.ts";

/** Only this many for each changed file have their paths compared with its own. */
const LONGLIST = 500;
/** Only this many of the best are read, to compare their words with the changed file's. */
const SHORTLIST = 30;

/** Files that change along with everything, and so say little about any one change. */
const ROUTINE = /(^|\/)((change(s|log)|history|news)(\.(md|rst|txt))?|package\.json|jsr\.json)$/i;
const IDENTIFIER = /[A-Za-z_]\w{3,}/g;

const KIND_WEIGHTS: Record<Kind, number> = { test: 0.35, source: -0.8, doc: -0.2, config: 0, other: 0 };

/** A link says less the more files have one to the same place. */
const among = (users: number): number => users && 0.25 + 0.75 / Math.sqrt(users);

function weigh(evidence: Evidence): number {
	return (
		1.8 * Math.sqrt(evidence.follows) +
		1.2 * Math.sqrt(evidence.leads) +
		1.3 * Math.sqrt(evidence.followsFolder) +
		0.3 * Math.log(evidence.activity) +
		1.0 * among(evidence.users) +
		0.6 * among(evidence.usedBy) +
		(evidence.namesake ? 0.9 : 0) +
		(evidence.listedWith ? 1 : 0) +
		(evidence.traced ? 3 : 0) +
		(ROUTINE.test(evidence.file) ? -2 : 0) +
		KIND_WEIGHTS[kindOf(evidence.file)]
	);
}

const PATH_WEIGHT = 1.6;
const WORDS_WEIGHT = 2.7;
/** The sum at which a file's score is one half. */
const MIDPOINT = 4;

/** A file, with its evidence from each changed file, the best first. */
export interface Ranked {
	file: string;
	evidence: [Evidence, ...Evidence[]];
	score: number;
}

/** Adds up the odds that each changed file gives to each other file. */
export class Ranking {
	readonly #seen = new Set<string>();
	readonly #files = new Map<string, { odds: number; best: number; evidence: Ranked["evidence"] }>();

	add(found: Evidence[]): void {
		const words = pathWords(found[0]?.changed ?? "");
		const summed = found.map((evidence) => {
			this.#seen.add(evidence.file);
			return { evidence, sum: weigh(evidence) };
		});
		for (const { evidence, sum } of summed.sort((a, b) => b.sum - a.sum).slice(0, LONGLIST)) {
			const odds = Math.exp(sum + PATH_WEIGHT * likeness(words, pathWords(evidence.file)));
			const entry = this.#files.get(evidence.file);
			if (!entry) this.#files.set(evidence.file, { odds, best: odds, evidence: [evidence] });
			else {
				entry.evidence.splice(odds > entry.best ? 0 : entry.evidence.length, 0, evidence);
				entry.best = Math.max(entry.best, odds);
				entry.odds += odds;
			}
		}
	}

	get size(): number {
		return this.#seen.size;
	}

	/** The shortlist, best first, with scores from 0 to 1. */
	finish(read: (file: string) => string): Ranked[] {
		const byName = (a: string, b: string): number => (a < b ? -1 : 1);
		const shortlist = [...this.#files].sort((a, b) => b[1].odds - a[1].odds || byName(a[0], b[0])).slice(0, SHORTLIST);
		const files = [...new Set(shortlist.flatMap(([file, { evidence }]) => [file, evidence[0].changed]))];
		const paths = likenessAmong(files, pathWords);
		const contents = likenessAmong(files, (file) => new Set(read(file).match(IDENTIFIER)));
		return shortlist
			.map(([file, { odds, evidence }]) => {
				const { changed } = evidence[0];
				// Now that the rivals are known, rare words of the path take the place of just any.
				const path = paths(changed, file) - likeness(pathWords(changed), pathWords(file));
				const sum = Math.log(odds) + PATH_WEIGHT * path + WORDS_WEIGHT * Math.sqrt(contents(changed, file));
				return { file, evidence, score: 1 / (1 + Math.exp(MIDPOINT - sum)) };
			})
			.sort((a, b) => b.score - a.score);
	}
}
