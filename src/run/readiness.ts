// Which open steps may be worked on: those that were chosen, and whose needs are met.
import { inRunningOrder } from "../plan/graph.ts";
import { type Execution, isManual, planOf, recordOf } from "./execution.ts";

/** A user who prompts the agent themselves may ask for any step. */
export function isChosen(execution: Execution, step: string): boolean {
	return !execution.chosen || execution.chosen.includes(step) || isManual(execution);
}

/** Whether only some steps were asked for, and those are done. */
export function areChosenDone(execution: Execution): boolean {
	const isLeft = (step: string): boolean => isChosen(execution, step) && recordOf(execution, step).state !== "done";
	return execution.chosen !== undefined && !execution.revision.ids.some(isLeft);
}

/** In the order in which one agent would do them. A plan that gives no order has every open step here. */
export function readySteps(execution: Execution): string[] {
	const { steps, order } = planOf(execution);
	const unlanded = execution.lanes ? execution.finished.filter(({ settled }) => !settled) : [];
	const landing = new Set(unlanded.flatMap((work) => work.steps));

	// A need is met once its step, and all that this needs in turn, have landed.
	const met = new Set<number>();
	const ready: string[] = [];
	for (const { id, number, after } of order.isGiven ? inRunningOrder(steps) : steps) {
		if (order.isGiven && !after.every((needed) => met.has(needed))) continue;
		const { state } = recordOf(execution, id);
		if (state === "done" && !landing.has(id)) met.add(number);
		if (state === "open" && isChosen(execution, id)) ready.push(id);
	}
	return ready;
}

export function nextOpenStep(execution: Execution): string | undefined {
	const { way, lane } = execution;
	const only = lane ?? (way.kind === "session" ? way.only : undefined);
	if (!only) return readySteps(execution)[0];
	return recordOf(execution, only).state === "open" ? only : undefined;
}

/** The step that a change now would be for. What an agent changes after its own step is done counts for the next. */
export function stepAtHand(execution: Execution): string | undefined {
	const { current, rework } = execution;
	const isDone = current !== undefined && recordOf(execution, current).state === "done";
	return isDone && !rework ? nextOpenStep(execution) : current;
}

/** An agent in a lane answers for its own step alone, and none answers for a step that was not chosen. */
export function mayClaim(execution: Execution, step: string): boolean {
	return execution.lane ? step === execution.lane : isChosen(execution, step) || step === execution.current;
}
