// A text as a bag of terms: a 32-bit number for each term that it has, of which the last bits say how often. Ten thousand
// of these load with no parsing, and are all searched in a few milliseconds.
import { crc32 } from "node:zlib";
import { termsOfWord, wordsOf } from "./terms.ts";

export type Bag = Uint32Array;
/** A term's hash. Two terms in a few hundred thousand share one, which costs a little noise in a ranking. */
export type TermId = number;

const COUNT_BITS = 6;
const MAX_COUNT = 2 ** COUNT_BITS - 1;
const MAX_REMEMBERED = 60_000;

export const EMPTY_BAG: Bag = new Uint32Array();

export const idOf = (term: string): TermId => crc32(term) >>> COUNT_BITS;
export const idIn = (entry: number): TermId => entry >>> COUNT_BITS;
export const countIn = (entry: number): number => entry & MAX_COUNT;

const remembered = new Map<string, TermId[]>();

function idsOf(word: string): TermId[] {
	const known = remembered.get(word);
	if (known) return known;

	if (remembered.size >= MAX_REMEMBERED) remembered.clear();
	const ids = termsOfWord(word).map(idOf);
	// A copy, since a piece cut from a file's text would keep all of that text in memory.
	remembered.set(Buffer.from(word).toString(), ids);
	return ids;
}

export function bagOf(text: string): Bag {
	const counts = new Map<TermId, number>();
	for (const word of wordsOf(text)) for (const id of idsOf(word)) counts.set(id, (counts.get(id) ?? 0) + 1);

	const bag = new Uint32Array(counts.size);
	let at = 0;
	counts.forEach((count, id) => {
		bag[at++] = (id << COUNT_BITS) | Math.min(count, MAX_COUNT);
	});
	return bag;
}
