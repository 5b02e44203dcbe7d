// How alike two things are: as sets of words, and as spellings.

type Words = ReadonlySet<string>;

/** From 0 for no word in common to 1 for the same words. */
export function likeness(a: Words, b: Words): number {
	const shared = [...a].filter((word) => b.has(word)).length;
	return shared && shared / Math.sqrt(a.size * b.size);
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
