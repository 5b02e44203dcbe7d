// How well bags of terms match a query: BM25, in which a term counts for more the fewer of the bags have it.
import { type Bag, countIn, idIn, type TermId } from "./bags.ts";
import { forEachPaced } from "./pace.ts";

/** What each term counts for. */
export type Query = ReadonlyMap<TermId, number>;

/** What one bag has of a query. */
export interface Match {
	/** How many terms it has in all. */
	length: number;
	/** The entries of the bag that are in the query. */
	entries: number[];
}

/** BM25's `k1` and `b`: how long repeating a term goes on helping, and how much a long text is marked down. */
export interface Shape {
	repeats: number;
	length: number;
}

export const LONG_TEXT: Shape = { repeats: 1.2, length: 0.5 };
export const SHORT_TEXT: Shape = { repeats: 0.7, length: 0.4 };

const SIEVE_MASK = 0xffff;

export const asQuery = (bag: Bag): Query => new Map(Array.from(bag, (entry) => [idIn(entry), 1]));

export async function matchBags(query: Query, bags: readonly Bag[]): Promise<Match[]> {
	// Nearly all terms are not in the query, and a look into this array says so far sooner than the map does.
	const sieve = new Uint8Array(SIEVE_MASK + 1);
	for (const id of query.keys()) sieve[id & SIEVE_MASK] = 1;

	const matches: Match[] = [];
	await forEachPaced(bags, (bag) => {
		const match: Match = { length: 0, entries: [] };
		for (let at = 0; at < bag.length; at++) {
			const entry = bag[at] as number;
			match.length += countIn(entry);
			if (sieve[idIn(entry) & SIEVE_MASK] && query.has(idIn(entry))) match.entries.push(entry);
		}
		matches.push(match);
	});
	return matches;
}

/** The query with each term's weight multiplied by its rarity among the matches, or by what `effect` makes of that. */
export function byRarity(query: Query, matches: Match[], effect = (rarity: number): number => rarity): Query {
	const holders = new Map<TermId, number>();
	for (const { entries } of matches)
		for (const entry of entries) holders.set(idIn(entry), (holders.get(idIn(entry)) ?? 0) + 1);

	const weighted = new Map<TermId, number>();
	for (const [id, weight] of query) {
		const having = holders.get(id) ?? 0;
		weighted.set(id, weight * effect(Math.log(1 + (matches.length - having + 0.5) / (having + 0.5))));
	}
	return weighted;
}

/** The score of each match. Give it a query from `byRarity`. */
export function scoreMatches(query: Query, matches: Match[], { repeats, length }: Shape): number[] {
	const filled = matches.filter((match) => match.length > 0);
	const usualLength = filled.reduce((sum, match) => sum + match.length, 0) / filled.length;
	return matches.map((match) => {
		const damping = repeats * (1 - length + (length * match.length) / usualLength);
		let score = 0;
		for (const entry of match.entries)
			score += ((query.get(idIn(entry)) ?? 0) * countIn(entry) * (repeats + 1)) / (countIn(entry) + damping);
		return score;
	});
}

export async function search(query: Query, bags: readonly Bag[], shape: Shape): Promise<number[]> {
	const matches = await matchBags(query, bags);
	return scoreMatches(byRarity(query, matches), matches, shape);
}

/** How like `bag` each of the others is, from 0 to about 1. Rare terms count most. */
export async function likenessTo(bag: Bag, others: readonly Bag[]): Promise<number[]> {
	const query = new Map(Array.from(bag, (entry) => [idIn(entry), Math.log1p(countIn(entry))]));
	const matches = await matchBags(query, [bag, ...others]);
	const weighted = byRarity(query, matches, (rarity) => rarity ** 2);
	const [own, ...scores] = scoreMatches(weighted, matches, { repeats: 1, length: 0.75 });
	return scores.map((score) => score / (own || 1));
}

export const highest = (scores: readonly number[]): number => scores.reduce((a, b) => Math.max(a, b), 0);

/** From 0 to 1. */
export function shareOfBest(scores: number[]): number[] {
	const best = highest(scores) || 1;
	return scores.map((score) => score / best);
}
