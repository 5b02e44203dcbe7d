// Keeps `After:` lines right when steps are added, dropped or moved: each goes on meaning the steps that it meant.
import { addField, applySplices, removeLines, type Splice } from "./edit.ts";
import { afterFields, labelsOf } from "./order.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";

/** Has each step of `plan` need the steps at the positions that `wanted` gives. A line that is right keeps its bytes. */
function setOrder(plan: Plan, wanted: (step: Step) => number[] | undefined): Splice[] {
	const labels = labelsOf(plan.steps);
	return plan.steps.flatMap((step) => {
		const given = wanted(step);
		const after = given && [...new Set(given)].sort((a, b) => a - b);
		const [field, ...others] = afterFields(step);
		// A line that also names a step which is gone may still give the right numbers.
		const mayBeStale = plan.order.unread.includes(step.number);
		if (!after || (after.join() === step.after.join() && !mayBeStale)) return [];

		const value = after.map((number) => labels[number - 1]).join(", ") || "none";
		if (!field) return addField(plan.text, step.lines, `After: ${value}`);
		const [line, ...list] = field.lines;
		const rewritten = { from: line.from, to: line.to, insert: `After: ${value}` };
		return [
			rewritten,
			...[list, ...others.map(({ lines }) => lines)].flatMap((lines) => removeLines(plan.text, lines)),
		];
	});
}

/**
 * The positions in a new list of the steps that `step` of `source` needs. A step that is not in that list passes on what
 * it needed.
 */
function neededNow(source: Plan, step: Step, positionOf: (step: Step) => number | undefined): number[] {
	const positions: number[] = [];
	const needed = new Set(step.after);
	for (const number of needed) {
		const other = source.steps[number - 1];
		const position = other && positionOf(other);
		if (position) positions.push(position);
		else for (const further of other?.after ?? []) needed.add(further);
	}
	return positions;
}

/**
 * `plan`, whose steps were taken from `sources`, with its order as those meant it. `originsOf` gives the steps of the
 * sources that a step stands for, the one whose word counts first.
 */
export function withOrderOf(plan: Plan, sources: Plan[], originsOf: (step: Step) => Step[]): Plan {
	const sourceOf = new Map(sources.flatMap((source) => source.steps.map((step) => [step, source])));
	const positions = new Map(plan.steps.flatMap((step) => originsOf(step).map((origin) => [origin, step.number])));

	const wanted = (step: Step): number[] | undefined => {
		const origins = originsOf(step);
		const origin = origins.find((each) => afterFields(each).length > 0) ?? origins[0];
		const source = origin && sourceOf.get(origin);
		// A faulty line is left for its writer to mend.
		if (!origin || !source?.order.isGiven || source.order.unread.includes(origin.number)) return undefined;
		return neededNow(source, origin, (other) => positions.get(other));
	};
	return parsePlan(applySplices(plan.text, setOrder(plan, wanted)));
}

/** Removes a step. The numbered items after it move up, so that what is written stays the n of `[DONE:n]`. */
export function dropStep(plan: Plan, step: Step): Splice[] {
	const { text, steps, order } = plan;
	const renumbered = steps.slice(step.number).flatMap(({ number, lines: [line] }) => {
		if (line.ordinal !== number) return [];
		const from = line.markerAt;
		return [{ from, to: from + String(number).length, insert: String(number - 1) }];
	});
	const cut = { from: step.lines[0].start, to: (step.lines.at(-1) ?? step.lines[0]).next, insert: "" };
	if (!order.isGiven) return [cut, ...renumbered];

	// What needed the step now needs what that did.
	const left = steps.filter((each) => each.number !== step.number);
	const dropped = parsePlan(applySplices(text, [cut, ...renumbered]));
	const positionOf = (other: Step): number | undefined => left.indexOf(other) + 1 || undefined;
	const wanted = ({ number }: Step): number[] | undefined => {
		const before = left[number - 1];
		return before && !order.unread.includes(before.number) ? neededNow(plan, before, positionOf) : undefined;
	};
	return [{ from: 0, to: text.length, insert: applySplices(dropped.text, setOrder(dropped, wanted)) }];
}
