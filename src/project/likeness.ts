// How alike two things are: as sets of words, and as spellings.

type Words = ReadonlySet<string>;

/** From 0 for no word in common to 1 for the same words. */
export function likeness(a: Words, b: Words, weightOf: (word: string) => number = () => 1): number {
	let [shared, ofA, ofB] = [0, 0, 0];
	for (const word of a) {
		const weight = weightOf(word);
		ofA += weight;
		if (b.has(word)) shared += weight;
	}
	for (const word of b) ofB += weightOf(word);
	return shared && shared / Math.sqrt(ofA * ofB);
}

/** `likeness` between the given things, in which a word counts for more the fewer of them have it. */
export function likenessAmong(things: string[], wordsOf: (thing: string) => Words): (a: string, b: string) => number {
	const words = new Map(things.map((thing) => [thing, wordsOf(thing)]));
	const holders = new Map<string, number>();
	for (const each of words.values()) for (const word of each) holders.set(word, (holders.get(word) ?? 0) + 1);
	const rarity = Array.from({ length: words.size + 1 }, (_, count) => Math.log((words.size + 1) / count) ** 2);
	const weightOf = (word: string): number => rarity[holders.get(word) ?? 1] ?? 0;
	return (a, b) => likeness(words.get(a) ?? new Set(), words.get(b) ?? new Set(), weightOf);
}

/** How many letters must be added, dropped, changed or swapped to turn `a` into `b`; Infinity if more than `limit`. */
export function typoDistance(a: string, b: string, limit: number): number {
	let same = 0;
	while (same < a.length && a[same] === b[same]) same++;
	if (same === a.length && same === b.length) return 0;
	if (limit < 1 || Math.abs(a.length - b.length) > limit) return Infinity;
	const after = (inA: number, inB: number): number => typoDistance(a.slice(same + inA), b.slice(same + inB), limit - 1);
	const swapped = a[same] === b[same + 1] && a[same + 1] === b[same];
	return 1 + Math.min(after(1, 1), after(1, 0), after(0, 1), swapped ? after(2, 2) : Infinity);
}

/** How many typos a name of this length may have and still be recognised. */
export function typoLimit({ length }: string): number {
	return length < 5 ? 0 : length < 9 ? 1 : 2;
}

/** All the items with the lowest finite cost. */
export function cheapest<T>(items: Iterable<T>, costOf: (item: T) => number): T[] {
	let best: T[] = [];
	let lowest = Number.MAX_VALUE;
	for (const item of items) {
		const cost = costOf(item);
		if (cost < lowest) [best, lowest] = [[], cost];
		if (cost === lowest) best.push(item);
	}
	return best;
}
