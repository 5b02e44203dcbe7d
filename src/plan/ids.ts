// Step ids. Groundwork mints them and the model never does; they outlive a rewrite that forgets them.
import { randomBytes } from "node:crypto";
import { applySplices, type Splice, setStepState } from "./edit.ts";
import { idOf } from "./outline.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";
import { stepTerms } from "./terms.ts";

const MINTED_COMMENT = / ?<!-- id: [\w.-]+ -->/g;
const MAX_COMPARISONS = 250_000;

function setId({ lines: [line] }: Step, id: string = `p_${randomBytes(4).toString("hex")}`): Splice {
	const written = idOf(line);
	if (written) return { from: written.at, to: written.at + written.id.length, insert: id };
	return { from: line.to, to: line.to, insert: ` <!-- id: ${id} -->` };
}

/** Gives an id to each of `steps` that has none, or that repeats another's. */
export function mintIds(plan: Plan, steps: Step[] = plan.steps): Splice[] {
	return steps.filter(({ id }) => !id).map((step) => setId(step));
}

export function mendRepeatedIds(plan: Plan): Splice[] {
	return mintIds(
		plan,
		plan.steps.filter(({ lines: [line] }) => idOf(line)),
	);
}

export function words(title: string): Set<string> {
	return new Set(
		title
			.toLowerCase()
			.replace(/\b(?:the|an?|and|to|of|for|in)\b/g, "")
			.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+/gu),
	);
}

export function likeness(a: Set<string>, b: Set<string>): number {
	let shared = 0;
	for (const word of a) if (b.has(word)) shared++;
	return (2 * shared) / (a.size + b.size || 1);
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
		const own = words(step.title);
		// A like title may be new work, which must not pass for a finished step.
		const isInPlace = (old: Step): boolean => old.number === step.number && previous.steps.length === next.steps.length;
		return olds
			.filter(({ old }) => old.state !== "done" || step.state === "done" || isInPlace(old))
			.map((each) => ({ step, old: each.old, score: likeness(own, each.words) }));
	});
	for (const { step, old } of scored.filter(({ score }) => score >= 0.6).sort((a, b) => b.score - a.score))
		pair(step, old);
	return matches;
}

/**
 * A model's text of a plan, with the ids that `previous` had and new ones for the rest. With `keepProgress`, the
 * model can neither tick a step nor lose the tick of a step that it left as it was.
 */
export function carryOver(previous: Plan | undefined, text: string, keepProgress: boolean): string {
	const next = parsePlan(text);
	const matches = previous ? matchSteps(previous, next) : new Map<Step, Step>();
	const splices = next.steps.flatMap((step) => {
		const old = matches.get(step);
		const id = old?.id && old.id === step.id ? [] : [setId(step, old?.id)];
		if (!keepProgress) return id;
		if (old?.state !== "done") return [...id, ...(step.state === "done" ? setStepState(next, step, "open") : [])];
		const sameChecks = old.checks.join("\n") === step.checks.join("\n");
		const stillDone = stepTerms(old) === stepTerms(step) || (step.state === "done" && sameChecks);
		return [...id, ...setStepState(next, step, stillDone ? "done" : "open")];
	});
	return applySplices(text, splices);
}

/** The part of `text` that a model means by `quote`, when it quotes the plan as it was before ids were minted. */
export function quoteWithIds(text: string, quote: string): string {
	const bare = text.replace(MINTED_COMMENT, "");
	let from = bare.indexOf(quote);
	if (text.includes(quote) || from < 0 || from !== bare.lastIndexOf(quote)) return quote;
	let to = from + quote.length;
	for (const { 0: comment, index } of text.matchAll(MINTED_COMMENT)) {
		if (index < from) from += comment.length;
		if (index < to) to += comment.length;
	}
	return text.slice(from, to);
}
