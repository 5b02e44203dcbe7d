// Step ids. Groundwork mints them and the model never does; they outlive a rewrite that forgets them.
import { randomBytes } from "node:crypto";
import { isAfterLine } from "./after.ts";
import { applySplices, type Splice, setStepState } from "./edit.ts";
import { wording } from "./lines.ts";
import { haveSameTitle, matchSteps, titleKey } from "./match.ts";
import { idOf } from "./outline.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";

const MINTED_COMMENT = / ?<!-- id: [\w.-]+ -->/g;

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

/** What a step asks for, however it is laid out or numbered. A file that the step made is no longer new. */
export function gist(step: Step): string {
	const details = step.lines.slice(1).filter((line) => !isAfterLine(line));
	return [titleKey(step), ...details.map(wording)].join("").replace(/\(new\)|\s/g, "");
}

/**
 * `next`, with a new id for each step that carries another step's. That is so when the title that the id belongs to
 * stands elsewhere in `next`, or is a finished step's: "[x] Remove the cache" is not the finished "Add the cache".
 */
export function withoutMisplacedIds(previous: Plan, next: Plan): Plan {
	const owners = new Map(previous.steps.filter(({ id }) => id).map((old) => [old.id, old]));
	const titlesWithoutId = new Set(next.steps.filter(({ id }) => !owners.has(id)).map(titleKey));

	const misplaced = next.steps.filter((step) => {
		// As written, since a step that repeats an id has none of its own.
		const owner = owners.get(idOf(step.lines[0])?.id);
		if (!owner || haveSameTitle(owner, step)) return false;
		return owner.state === "done" || titlesWithoutId.has(titleKey(owner));
	});
	if (!misplaced.length) return next;

	const newIds = misplaced.map((step) => setId(step));
	return parsePlan(applySplices(next.text, newIds));
}

/** The steps that have no match, grouped by the matched step that they follow. `matchOf` names that step. */
function unmatchedRuns({ steps }: Plan, matchOf: (step: Step) => Step | undefined): Map<Step | undefined, Step[]> {
	let after: Step | undefined;
	const unmatched = steps.flatMap((step) => {
		const match = matchOf(step);
		after = match ?? after;
		return match ? [] : [{ step, after }];
	});

	const runs = Map.groupBy(unmatched, (each) => each.after);
	return new Map([...runs].map(([key, run]) => [key, run.map(({ step }) => step)]));
}

/**
 * The text after an `edit`, in which an open step that was reworded where it stands has its id again. A model often
 * replaces a title's whole line, id comment and all.
 */
export function keepIdsInPlace(previous: Plan, text: string): string {
	const next = withoutMisplacedIds(previous, parsePlan(text));
	const matches = matchSteps(previous, next);
	const kept = new Set(matches.values());
	const removed = unmatchedRuns(previous, (old) => (kept.has(old) ? old : undefined));
	const added = unmatchedRuns(next, (step) => matches.get(step));
	const details = ({ lines }: Step): string => lines.slice(1).map(wording).join("\n");

	const reworded = [...removed].flatMap(([after, olds]) => {
		const steps = added.get(after) ?? [];
		return olds.flatMap((old, index) => {
			// Where steps were also added or removed, the one with the same details is the reworded one.
			const hasSameDetails = (step: Step): boolean => old.lines.length > 1 && details(step) === details(old);
			const step = steps.length === olds.length ? steps[index] : steps.find(hasSameDetails);
			return step && old.id && old.state !== "done" ? [{ step, id: old.id }] : [];
		});
	});

	const idByStep = new Map(reworded.map(({ step, id }) => [step, id]));
	const restored = [...idByStep].map(([step, id]) => setId(step, id));
	return applySplices(next.text, restored);
}

/** A line that an edit puts in straight after a title takes that title's id along. */
function strayIds(previous: Plan | undefined, { steps }: Plan): Splice[] {
	const ids = new Set(previous?.steps.map(({ id }) => id));
	return steps.flatMap(({ lines }) =>
		lines.slice(1).flatMap(({ kind, text, from, to }) => {
			const comment = kind === "code" ? null : / ?<!-- id: (p_\w+) -->$/.exec(text);
			return comment && ids.has(comment[1]) ? [{ from: from + comment.index, to, insert: "" }] : [];
		}),
	);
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

		const isSameWork = haveSameTitle(old, step) && old.checks.join("\n") === step.checks.join("\n");
		const stillDone = isSameWork && (step.state === "done" || gist(old) === gist(step));
		return [...id, ...setStepState(next, step, stillDone ? "done" : "open")];
	});
	return applySplices(text, [...splices, ...strayIds(previous, next)]);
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
