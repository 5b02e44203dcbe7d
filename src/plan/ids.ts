// Step ids. Groundwork mints them and the model never does; they outlive a rewrite that forgets them.
import { randomBytes } from "node:crypto";
import { applySplices, type Splice, setStepState } from "./edit.ts";
import { wording } from "./lines.ts";
import { matchSteps } from "./match.ts";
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

/** What a step asks for, however it is laid out. A file that the step made is no longer new. */
function gist({ title, lines }: Step): string {
	return [title, ...lines.slice(1).map(wording)].join("").replace(/\(new\)|\s/g, "");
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
		const sameChecks = old.checks.join("\n") === step.checks.join("\n");
		const stillDone = (sameChecks && gist(old) === gist(step)) || (step.state === "done" && sameChecks);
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
