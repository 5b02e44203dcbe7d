// Which steps start now, in which copies, and what the run waits for once none can. Like `next.ts`, this is pure.

import type { Change } from "../checkout/changes.ts";
import { chainLengths } from "../plan/graph.ts";
import { shareAFile } from "../plan/step-files.ts";
import {
	allChanges,
	changesOf,
	type Execution,
	planOf,
	recordOf,
	stepOf,
	unsettledWork,
	wasDropped,
} from "./execution.ts";
import type { Wait } from "./execution-events.ts";
import { allLanes, inLane } from "./lanes.ts";
import { nextAction, waitForOtherSteps } from "./next.ts";
import { isChosen, readySteps } from "./readiness.ts";

/** These concern every step, so no other begins until a person has dealt with them. */
const HOLDS_ALL: Wait["kind"][] = ["replan", "strayed", "commit-message"];

/** Whether its copy has work that is not on the branch, or an agent that may make some. */
function holdsCopy(lane: Execution): boolean {
	if (lane.copy === undefined) return false;
	const isLeft = stepOf(lane, lane.lane) !== undefined && recordOf(lane, lane.lane ?? "").state !== "done";
	return isLeft || lane.isAgentWorking || lane.unfinished.length > 0 || unsettledWork(lane).length > 0;
}

/** The steps that have a copy, in the plan's order. */
export function begunLanes(execution: Execution): Execution[] {
	const begun = allLanes(execution).flatMap(({ lane, copy }) => (copy === undefined ? [] : inLane(execution, lane)));
	const numberOf = (lane: Execution): number => stepOf(lane, lane.lane)?.number ?? Infinity;
	return begun.filter(holdsCopy).sort((a, b) => numberOf(a) - numberOf(b));
}

function canGoOn(lane: Execution): boolean {
	// Among those that are not running, this is one that a crash has cut short.
	if (lane.isAgentWorking) return true;
	return ["check", "land", "set-aside", "prompt"].includes(nextAction(lane, "executing").kind);
}

/** Those that have begun come first, and then the one that starts the longest chain. */
export function stepsToStart(execution: Execution, running: string[]): string[] {
	const ready = new Set(readySteps(execution));
	const isDue = (step: string): boolean =>
		ready.has(step) || recordOf(execution, step).state !== "open" || wasDropped(execution, step);
	const begun = begunLanes(execution).flatMap((lane) => (lane.lane && isDue(lane.lane) ? lane.lane : []));

	const chains = chainLengths(planOf(execution).steps);
	const chainOf = (step: string): number => chains[(stepOf(execution, step)?.number ?? 0) - 1] ?? 0;
	const isHeld = allLanes(execution).some(({ pause }) => pause && HOLDS_ALL.includes(pause.kind));
	const fresh = isHeld ? [] : [...ready].sort((a, b) => chainOf(b) - chainOf(a));

	const atWork = [...running];
	for (const id of new Set([...begun, ...fresh])) {
		if (atWork.length >= (execution.jobs ?? 1)) break;
		const takesTurns = (other: string): boolean =>
			other === id || shareAFile(stepOf(execution, id), stepOf(execution, other));
		if (!atWork.some(takesTurns) && canGoOn(inLane(execution, id))) atWork.push(id);
	}
	return atWork.slice(running.length);
}

/** The one that it has, or else the first that is free. `running` steps may still be closing theirs. */
export function copyFor(execution: Execution, step: string, running: string[]): number {
	const others = [...begunLanes(execution), ...running.map((each) => inLane(execution, each))];
	const taken = new Set(others.flatMap(({ lane, copy }) => (lane === step ? [] : copy)));

	let copy = inLane(execution, step).copy ?? 0;
	while (taken.has(copy)) copy++;
	return copy;
}

/** The steps that need a person, while others may go on. */
export function waitingSteps(execution: Execution): { step: string; wait: Wait }[] {
	return begunLanes(execution).flatMap((lane) => {
		const action = nextAction(lane, "executing");
		const isOwn = action.kind === "wait" && action.wait.kind !== "approval";
		return isOwn && lane.lane ? { step: lane.lane, wait: action.wait } : [];
	});
}

/** What the run waits for once no step is running and none can start. Undefined if all have landed. */
export function waitOfSteps(execution: Execution): { step?: string; wait: Wait } | undefined {
	if (execution.approval !== "approved") return { wait: { kind: "approval" } };

	const waiting = waitingSteps(execution).filter(
		({ step, wait }) => isChosen(execution, step) || HOLDS_ALL.includes(wait.kind),
	);
	const isLeft = execution.revision.ids.some((id) => recordOf(execution, id).state !== "done");
	const first = waiting.find(({ wait }) => HOLDS_ALL.includes(wait.kind)) ?? waiting[0];
	return first ?? (isLeft ? { wait: waitForOtherSteps(execution) } : undefined);
}

/** The lane that works in a copy. The execution's own has the first, if no step's does. */
export function laneIn(execution: Execution, copy: number): Execution | undefined {
	return begunLanes(execution).find((lane) => lane.copy === copy) ?? (copy ? undefined : execution);
}

/** All that agents have changed in a copy, with what has landed. */
export function changesIn(execution: Execution, copy: number): Change[] {
	const lane = laneIn(execution, copy);
	return lane ? allChanges(lane) : changesOf(execution.finished);
}
