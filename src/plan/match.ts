// Which steps of two texts are the same, and whether the texts are of one plan. Only ids and exact titles count:
// "Add the cache" and "Remove the cache" are much alike, and opposite work.
import type { Plan, Step } from "./parse.ts";

interface Titled {
	title: string;
}

/** A title as it is compared: "Add the cache." and "add the cache" are one title. */
export function titleKey({ title }: Titled): string {
	return title
		.trim()
		.replace(/[.。]$/, "")
		.toLowerCase();
}

export function haveSameTitle(a: Titled, b: Titled): boolean {
	return a.title !== "" && titleKey(a) === titleKey(b);
}

/** False if either plan has no title. */
export function haveDifferentTitles(a: Plan, b: Plan): boolean {
	return a.title !== "" && b.title !== "" && !haveSameTitle(a, b);
}

/** For each step of `next`, the step of `previous` that it is: by id, else by title. Repeated titles pair in order. */
export function matchSteps(previous: Plan, next: Plan): Map<Step, Step> {
	const matches = new Map<Step, Step>();
	const unmatched = new Set(previous.steps);

	for (const keyOf of [({ id }: Step) => id, titleKey]) {
		const candidates = Map.groupBy([...unmatched].reverse(), keyOf);
		for (const step of next.steps) {
			const key = keyOf(step);
			if (!key || matches.has(step)) continue;

			const old = candidates.get(key)?.pop();
			if (!old) continue;
			matches.set(step, old);
			unmatched.delete(old);
		}
	}
	return matches;
}

/** Whether the steps of `next` show it to be `previous` again, and not another plan. */
export function isRevision(previous: Plan, next: Plan): boolean {
	const matches = [...matchSteps(previous, next)];
	const sharesAnId = matches.some(([step, old]) => old.id !== undefined && old.id === step.id);
	if (sharesAnId) return true;
	if (!haveDifferentTitles(previous, next)) return matches.length > 0;

	// Any two plans may share "Add tests". Under another title, only having all of several steps is telling.
	return matches.length > 1 && matches.length === previous.steps.length;
}
