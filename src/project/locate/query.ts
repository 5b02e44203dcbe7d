// A request as weighted terms. Its first line counts most, as a title does.
import { idOf, type TermId } from "../bags.ts";
import type { Query } from "../search.ts";
import { compoundsOf, partsOf, termOf, wordsOf } from "../terms.ts";

const LATER_LINE = 0.5;
/** Two words in a row may be one name in the code: "rate limit" and `rateLimit`. */
const NEIGHBOURS = 0.6;

export function queryOf(request: string): Query {
	const weights = new Map<TermId, { most: number; sum: number }>();
	const add = (term: string, weight: number): void => {
		const { most = 0, sum = 0 } = weights.get(idOf(term)) ?? {};
		weights.set(idOf(term), { most: Math.max(most, weight), sum: sum + weight });
	};

	for (const [at, line] of request.trim().split("\n").entries()) {
		const weight = at === 0 ? 1 : LATER_LINE;
		let previous: string | undefined;
		for (const parts of wordsOf(line).map(partsOf)) {
			for (const term of [...parts.map((part) => termOf(part)), ...compoundsOf(parts)]) add(term, weight);
			if (previous && parts[0]) add(termOf(previous, parts[0]), weight * NEIGHBOURS);
			previous = parts.at(-1);
		}
	}
	// A term that is said four times counts twice.
	return new Map([...weights].map(([id, { most, sum }]) => [id, Math.sqrt(most * sum)]));
}

/** The words of a request that can only be names from the code, such as `parseQuery` and `max_size`. */
export function namesIn(request: string): Set<string> {
	return new Set(request.match(/[\w$]+/g)?.filter((word) => partsOf(word).length > 1));
}
