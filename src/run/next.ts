// What an execution does next: a pure function of its state, and the same for every way to execute.
import {
	type Execution,
	isAllDone,
	isAttended,
	isManual,
	MAX_FAILURES,
	recordOf,
	stepsToReview,
	unsettledWork,
	wasDropped,
} from "./execution.ts";
import type { Wait } from "./execution-events.ts";
import { isFailure } from "./notices.ts";
import { areChosenDone, isChosen, nextOpenStep } from "./readiness.ts";
import type { Status } from "./run.ts";

export type Action =
	| { kind: "check"; step: string }
	/** Commit these steps or, without any, whatever is left once the verification has passed. */
	| { kind: "land"; steps: string[] }
	/** Take the half-done work of a step that was dropped or put off out of its private copy. */
	| { kind: "set-aside" }
	| { kind: "verify" }
	/** Have a model compare the work with the plan. */
	| { kind: "review-work" }
	/** Give the agent a turn, on a step or else on what followed the last. */
	| { kind: "prompt"; step?: string }
	| { kind: "wait"; wait: Wait }
	/** The plan is complete or, in a lane, its step is. */
	| { kind: "finish" }
	/** The agent is at work, or the run is not, or the steps are for their own lanes to do. */
	| { kind: "idle" };

export const MAX_STALLS = 2;

const IDLE: Action = { kind: "idle" };
const wait = (reason: Wait): Action => ({ kind: "wait", wait: reason });

export function nextAction(execution: Execution, status: Status): Action {
	const { approval, claims, pause, checkout } = execution;
	const unsettled = unsettledWork(execution).flatMap(({ steps }) => steps);
	if (status === "done" || status === "rejected") return IDLE;

	const isAtRest = checkout === "private" && !execution.isAgentWorking && !unsettled.length;
	if (isAtRest && execution.unfinished.length && wasDropped(execution, execution.unfinishedStep))
		return { kind: "set-aside" };
	if (wasDropped(execution, execution.lane) && !unsettled.length) return { kind: "finish" };

	// Claims are settled at once, even while the agent goes on, and after a stop in Pi.
	const [claim] = claims;
	const isCutShort = pause?.kind === "interrupted" || pause?.kind === "halted";
	if (claim && approval === "approved" && !isCutShort) return { kind: "check", step: claim.step };
	const mayLand = checkout === "private" && pause?.kind !== "commit-message";
	if (unsettled.length && mayLand) return { kind: "land", steps: unsettled };
	if (execution.isAgentWorking || status === "killed") return IDLE;

	if (pause && pause.kind !== "question") return wait(pause);
	if (approval !== "approved") return wait({ kind: isManual(execution) && !claim ? "paused" : "approval" });

	if (execution.lane) return inOwnLane(execution, execution.lane);
	if (execution.lanes && !isAllDone(execution)) return IDLE;

	const isReviewDue = isAttended(execution) || isAllDone(execution);
	if (isReviewDue && stepsToReview(execution).length) return wait({ kind: "review", steps: unsettled });

	return isAllDone(execution) ? afterSteps(execution) : duringSteps(execution);
}

function inOwnLane(execution: Execution, step: string): Action {
	const { state, blocked } = recordOf(execution, step);
	if (state === "done" || blocked?.by === "person") return { kind: "finish" };
	return blocked ? wait({ kind: "blocked", step }) : promptUnlessHeld(execution, step);
}

/** Steps are left, and none of them may be worked on. */
export function waitForOtherSteps(execution: Execution): Wait {
	if (execution.way.kind === "session" && execution.way.only) return { kind: "paused" };
	return { kind: areChosenDone(execution) ? "chosen-done" : "blocked" };
}

function duringSteps(execution: Execution): Action {
	const blocked = execution.revision.ids.find((id) => {
		const by = recordOf(execution, id).blocked?.by;
		return by !== undefined && by !== "person" && isChosen(execution, id);
	});
	if (blocked) return wait({ kind: "blocked", step: blocked });

	const step = nextOpenStep(execution);
	if (!step) return wait(waitForOtherSteps(execution));

	// What is half done for another step would go into this one's commit, unchecked.
	const { checkout, unfinished, unfinishedStep = step } = execution;
	const isAnothers =
		unfinished.length > 0 && unfinishedStep !== step && recordOf(execution, unfinishedStep).state !== "done";
	const action = promptUnlessHeld(execution, step);
	return action.kind === "prompt" && checkout === "private" && isAnothers ? { kind: "set-aside" } : action;
}

function afterSteps(execution: Execution): Action {
	const { followUp, review, checkout } = execution;
	const { stage, failures, doubts, hasUnseenDoubts } = execution.verification;
	if (followUp) return promptUnlessHeld(execution);
	if (stage === "due") return { kind: "verify" };
	if (stage === "failed")
		return failures >= MAX_FAILURES ? wait({ kind: "verification" }) : promptUnlessHeld(execution);
	if (stage === "passed" && checkout === "private") return { kind: "land", steps: [] };

	if (review?.stage === "due") return { kind: "review-work" };

	const hasDoubtsToShow = hasUnseenDoubts && doubts.some(({ isAccepted }) => !isAccepted);
	return hasDoubtsToShow && isAttended(execution) ? wait({ kind: "doubt" }) : { kind: "finish" };
}

function promptUnlessHeld(execution: Execution, step?: string): Action {
	const { pause, hold, way } = execution;
	const hasFailed = execution.notices.some(isFailure);

	if (pause) return wait(pause);

	// A user who prompts the agent themselves expects only a pinned step's failed check to send it back to work.
	const isPinned = way.kind === "session" && way.only !== undefined;
	if (isManual(execution) && !(isPinned && hasFailed)) return wait({ kind: "paused" });

	if (hold) {
		const isStillOnStep = !hold.hasStepEnded && (hasFailed || (hold.isAnswer && hold.hasWorked));
		if (!isStillOnStep) return wait({ kind: "user-spoke" });
	}

	return execution.stalls >= MAX_STALLS ? wait({ kind: "stalled" }) : { kind: "prompt", step };
}
