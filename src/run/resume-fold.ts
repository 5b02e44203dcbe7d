// The part of the fold in which an execution begins, or a person has it or one of its steps go on.
import { type Event, setState } from "./evidence-fold.ts";
import { beginExecution, type Execution, isManual, isWatched, recordOf, stepsToReview } from "./execution.ts";
import type { Start } from "./execution-events.ts";
import { openLanes } from "./lane-fold.ts";
import { allLanes, inLane, type Lane } from "./lanes.ts";
import { isChosen, nextOpenStep } from "./readiness.ts";
import { settleAll } from "./work-fold.ts";

export function startExecution(start: Start): Execution {
	const execution = beginExecution(start);
	openLanes(execution);
	return execution;
}

/** A person may have mended their cause outside the tree, as by starting a database. */
export function forgetFailures({ known }: Execution): void {
	for (const [command, { passed }] of known) if (!passed) known.delete(command);
}

function endPause(lane: Lane): void {
	if (lane.pause?.kind === "replan") lane.notices.push({ kind: "not-revised" });
	lane.pause = undefined;
	lane.stalls = 0;
}

/** A step that the run blocked gets another try. One that was blocked by hand stays so. */
function unblock(execution: Execution, step: string): void {
	const by = recordOf(execution, step).blocked?.by;
	if (!by || by === "person") return;

	const lane = inLane(execution, step);
	setState(lane, step, { state: "open", refusals: 0 });
	lane.notices.push({ kind: "retry", step });
	// The agent's claim stands, and the cause may have been mended. Trying that costs no model call.
	if (by !== "agent") lane.claims.push({ step, via: "retry" });
}

/** A person has said that one step is to go on. */
export function retryStep(execution: Execution, step: string): void {
	endPause(inLane(execution, step));
	forgetFailures(execution);
	unblock(execution, step);
}

export function onAnswered(lane: Execution, { text, step }: Event<"answered">): void {
	const question = lane.pause?.kind === "question" ? lane.pause.text : undefined;
	lane.notices.push({ kind: "answered", question, text });
	if (step) retryStep(lane, step);
}

/** A person has said that all are to go on. */
export function goOn(execution: Execution): void {
	for (const lane of allLanes(execution)) if (!lane.lane || isChosen(execution, lane.lane)) endPause(lane);
	execution.hold = undefined;
	execution.verification.failures = 0;
	if (execution.verification.stage === "failed") execution.verification.stage = "due";
	forgetFailures(execution);

	// The person has been shown the doubts, or has chosen to go on without looking at each step. The doubts stand.
	if (execution.wait?.kind === "doubt") execution.verification.hasUnseenDoubts = false;
	const passesOver = execution.checkout === "own" && !isWatched(execution) && !isManual(execution);
	if (passesOver && stepsToReview(execution).length) settleAll(execution);

	for (const step of execution.revision.ids) if (isChosen(execution, step)) unblock(execution, step);
	if (execution.way.kind === "session") execution.current = nextOpenStep(execution);
}

/** The execution goes on, maybe in another way. What was changed in the user's checkout is not a private copy's. */
export function restart(execution: Execution, start: Start, othersWait = false): void {
	const { plan, way, checkout, testCmd, openPullRequest, jobs, chosen } = start;
	if (checkout !== execution.checkout) {
		settleAll(execution);
		execution.unfinished = [];
		execution.beforeTools = undefined;
		execution.undone = [];
		for (const record of Object.values(execution.steps)) record.setAside = undefined;
		execution.baseline = undefined;
		execution.earlierWork = execution.finished.length;
	}
	Object.assign(execution, { plan, way, checkout, testCmd, openPullRequest, jobs, chosen });
	if (start.isReviewed) execution.review ??= { stage: "due", findings: [] };
	execution.checking = undefined;
	if (!othersWait) goOn(execution);
	openLanes(execution);
}
