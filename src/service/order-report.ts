// The order of a plan's steps in words, the same for every screen.
import { listNumbers, stagesOf } from "../plan/graph.ts";
import type { Plan } from "../plan/parse.ts";
import type { Run, StepProgress } from "../run/run.ts";
import { clip, oneLine } from "../workspace/text.ts";

/** "1 → 2, 3 → 4": what can run at once, in a plan that gives an order. With `due`, among the steps of those numbers. */
export function describeOrder({ steps, order }: Plan, due?: number[]): string | undefined {
	if (!order.isGiven || order.problems.length || due?.length === 0) return undefined;
	const isDue = (number: number): boolean => due?.includes(number) ?? true;
	const nodes = steps.map(({ number, after }) => ({ number, after: isDue(number) ? after.filter(isDue) : [] }));
	const stages = stagesOf(nodes).map((stage) => stage.map(({ number }) => number).filter(isDue));
	const width = Math.max(...stages.map(({ length }) => length));
	const chain = clip(stages.map(listNumbers).join(" → "), 300);
	return width > 1 ? `${chain} (up to ${width} side by side)` : `${chain} (one at a time)`;
}

/** The numbers of the steps that are left or, of those, `chosen`. */
export function dueSteps(steps: StepProgress[], chosen?: number[]): number[] {
	return steps.flatMap(({ number, state }) => (state !== "done" && (chosen?.includes(number) ?? true) ? number : []));
}

/** Where a step stands that is not done and has no agent. */
export function describePlace(
	{ steps }: Pick<Run, "steps">,
	{ state, blocked, after, isLeftOut, conversation }: StepProgress,
): string {
	if (state === "blocked") return `blocked${blocked ? `: ${oneLine(blocked)}` : ""}`;
	if (isLeftOut) return "not chosen";
	const unmet = after.filter((needed) => steps[needed - 1]?.state !== "done");
	if (unmet.length) return `after ${listNumbers(unmet)}`;
	return conversation ? "begun" : "can start";
}

/** Empty where the plan gives no order. */
export function describeNeeds({ order }: Plan, { after }: Pick<StepProgress, "after">): string {
	if (!order.isGiven) return "";
	return after.length ? `after ${listNumbers(after)}` : "needs no other step";
}
