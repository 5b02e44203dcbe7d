// Which steps of two texts are the same, and whether the texts are of one plan.
import { wording } from "./lines.ts";
import type { Plan, Step } from "./parse.ts";

const LIKE = 0.6;
const MAX_COMPARISONS = 250_000;

/** Words that models exchange freely when they say a title again. */
const FILLER =
	/^(?:add|write|create|implement|use|wire|update|make|build|document)\b|\b(?:the|an?|and|to|of|for|in|into)\b/g;

/** A title without the remark that may follow it. */
const headline = ({ title }: Step): string => title.toLowerCase().replace(/(?: [—–-] | \().*/, "");

function words(title: string): Set<string> {
	return new Set(
		title
			.toLowerCase()
			.replace(FILLER, "")
			.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu),
	);
}

function likeness(a: Set<string>, b: Set<string>): number {
	let shared = 0;
	for (const word of a) if (b.has(word)) shared++;
	return (2 * shared) / (a.size + b.size || 1);
}

const isWithin = (a: Set<string>, b: Set<string>): boolean => [...a].every((word) => b.has(word));
const areNested = (a: Set<string>, b: Set<string>): boolean =>
	a.size > 0 && b.size > 0 && (isWithin(a, b) || isWithin(b, a));

/** Whether the title of `step` says nothing that the title of `old` does not. */
export function saysNoMore(old: Step, step: Step): boolean {
	return isWithin(words(step.title.replace(/\b(?:unchanged|as before|same)\b/gi, "")), words(old.title));
}

/** Whether a model writes of a step as of one that is finished, with a tick or without. */
export function looksDone({ state, title, lines }: Step): boolean {
	const says = (text: string): boolean =>
		/(?:^|[(—–:-] ?)(?:already )?(?:done|finished|completed?)\W*$|^(?:~~|[✅✓])|[✅✓]$/i.test(text);
	return state === "done" || says(title) || lines.slice(1, 2).map(wording).some(says);
}

/** For each step of `next`, the step of `previous` that it is: by id, else by title, else by a like title. */
export function matchSteps(previous: Plan, next: Plan): Map<Step, Step> {
	const matches = new Map<Step, Step>();
	const free = new Set(previous.steps);
	const pair = (step: Step, old: Step | undefined): void => {
		if (old && !matches.has(step) && free.delete(old)) matches.set(step, old);
	};
	const unmatched = (): Step[] => next.steps.filter((step) => !matches.has(step));
	for (const key of [({ id }: Step) => id, ({ title }: Step) => title.toLowerCase()]) {
		const byKey = Map.groupBy([...free].reverse(), key);
		for (const step of unmatched()) if (key(step)) pair(step, byKey.get(key(step))?.pop());
	}
	if (free.size * unmatched().length > MAX_COMPARISONS) return matches;
	const olds = [...free].map((old) => ({ old, words: words(old.title) }));
	const scored = unmatched().flatMap((step) => {
		const [own, isDone] = [words(step.title), looksDone(step)];
		// A like title may be new work, which must not pass for a finished step.
		const isInPlace = (old: Step): boolean =>
			old.number === step.number && previous.steps.length === next.steps.length && isSameWork(old, step);
		return olds
			.filter(({ old }) => old.state !== "done" || isDone || isInPlace(old))
			.map(({ old, words: other }) => {
				const isClose = areNested(own, other) || headline(old) === headline(step);
				return {
					step,
					old,
					score: likeness(own, other) + (isClose ? LIKE : 0) - Math.abs(old.number - step.number) / 1e6,
				};
			});
	});
	for (const { step, old } of scored.filter(({ score }) => score >= LIKE - 0.01).sort((a, b) => b.score - a.score))
		pair(step, old);
	return matches;
}

/** A step of only these words could be in any plan. */
const ROUTINE = words(
	"add write update run verify check review fix test tests testing unit integration doc docs document documentation " +
		"readme changelog lint build commit it all everything new change changes suite",
);

/** Of two matched steps, whether they are the same work: words were added or left out, but none was exchanged. */
export function isSameWork(old: Step, step: Step): boolean {
	const isNamedAlike = headline(old) === headline(step) || areNested(words(old.title), words(step.title));
	return (old.id !== undefined && old.id === step.id) || isNamedAlike;
}

/** Whether the steps of `next` are recognisably those of `previous` again, and not another plan's. */
export function isRevision(previous: Plan, next: Plan): boolean {
	const isTelling = ({ title }: Step): boolean => !isWithin(words(title), ROUTINE);
	const telling = previous.steps.filter(isTelling);
	const counted = telling.length ? telling : previous.steps;
	const kept = new Set(
		[...matchSteps(previous, next)].flatMap(([step, old]) =>
			isSameWork(old, step) && isTelling(old) === isTelling(step) ? [old] : [],
		),
	);
	return counted.filter((step) => kept.has(step)).length * 2 >= Math.max(counted.length, 1);
}

/** Undefined unless both have a title. */
export function titlesAgree(a: Plan, b: Plan): boolean | undefined {
	return a.title && b.title ? a.title === b.title || areNested(words(a.title), words(b.title)) : undefined;
}
