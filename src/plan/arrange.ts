// Puts steps, a plan's own or another text's, into a plan in the style that it has. What stays in place keeps its bytes.
import { lineEnd, MARKS, type Splice } from "./edit.ts";
import { numbering } from "./headings.ts";
import { checkbox, type Line } from "./lines.ts";
import type { Plan, Step } from "./parse.ts";

export interface Placed {
	/** The step whose first line it has. */
	head: Step;
	/** What stands under that line, in groups that are each indented alike. */
	details: { step: Step; lines: Line[] }[];
	/** The step of the plan whose place it takes, if any. */
	replaces?: Step;
}

export function whole(step: Step, replaces?: Step): Placed {
	return { head: step, details: [{ step, lines: step.lines.slice(1) }], replaces };
}

/** A step's first line: "### " or "1. ", its box, the "Step 1: " of a heading, and the rest. */
function partsOf({ body, lines: [line] }: Step): { marker: string; box: string; label: string; rest: string } {
	const box = line.text.slice(0, checkbox(line)?.length ?? 0);
	const text = line.text.slice(box.length);
	const rest = (line.kind === "heading" ? numbering(text)?.title : undefined) ?? text;
	return { marker: body.slice(0, line.from - line.start), box, label: text.slice(0, text.length - rest.length), rest };
}

/** How far the lines under a step are indented. */
export const width = ({ lines: [line] }: Step): number =>
	line.kind === "item" ? line.indent + line.from - line.markerAt : line.indent;

function indented({ step, lines }: Placed["details"][number], like: Step): string[] {
	const origin = step.lines[0].start;
	const texts = lines.map(({ start, to }) => step.body.slice(start - origin, to - origin));
	if (width(step) === width(like)) return texts;
	const margin = Math.min(...texts.filter((text) => text.trim()).map((text) => text.search(/\S/)));
	return texts.map((text) => (text.trim() ? " ".repeat(width(like)) + text.slice(margin) : ""));
}

function write({ head, details, replaces }: Placed, like: Step, number: number, eol: string): string {
	const { marker, box, label } = partsOf(like);
	const own = partsOf(head);
	const renumber = (text: string): string =>
		text.replace(/\d+/, (written) => (Number(written) === like.number ? String(number) : written));
	const hasBox = box || (head !== like && head.state !== "open");
	// A step put in beside one that is misnumbered, as after an edit that removed a step, still gets its own number.
	const isAddedToCount = !replaces && (like.lines[0].ordinal ?? 0) > 1;
	const ownMarker = isAddedToCount ? marker.replace(/\d+/, String(number)) : renumber(marker);
	const first = ownMarker + (hasBox ? own.box || `[${MARKS[head.state]}] ` : "") + renumber(label) + own.rest;
	return [first, ...details.flatMap((group) => indented(group, like))].join(eol);
}

/** Makes `steps` the steps of `plan`, which must have some. */
export function arrangeSteps(plan: Plan, steps: Placed[]): Splice[] {
	const eol = lineEnd(plan.text);
	const [first] = plan.steps;
	if (!first) return [];
	const gap = first.lines[0].kind === "heading" ? eol + eol : eol;
	const last = (step: Step): Line => step.lines.at(-1) ?? step.lines[0];
	const left = new Set(plan.steps);
	let previous: Step | undefined;
	const placed = steps.map((each, index): Splice => {
		const { replaces } = each;
		const stays = replaces && replaces.number > (previous?.number ?? 0);
		if (stays) previous = replaces;
		const text = write(each, previous ?? first, index + 1, eol);
		if (!previous) return { from: first.lines[0].start, to: first.lines[0].start, insert: text + gap };
		const { to } = last(previous);
		left.delete(previous);
		return stays ? { from: previous.lines[0].start, to, insert: text } : { from: to, to, insert: gap + text };
	});
	return [...placed, ...[...left].map((step) => ({ from: step.lines[0].start, to: last(step).next, insert: "" }))];
}
