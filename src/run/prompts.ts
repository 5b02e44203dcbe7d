// What an agent is told while it works. `brief.ts` has what it is told before.
import type { CheckResult } from "../checkout/check.ts";
import { formatProblem } from "../workspace/settings.ts";
import { doneSteps, fullStep, remainingSteps } from "./brief.ts";
import { type Execution, isManual, isStepwise, type Notice, planOf, recordOf, stepOf } from "./execution.ts";
import { progressOf } from "./progress.ts";
import { REPORT_TOOL } from "./report-tool.ts";

const MAX_PROBLEMS = 20;

export const PASSED_ON = "The user will be asked. Stop here.";
export const NO_OPEN_STEP = "No step is open. Stop here.";
export const HELD =
	"Not run: the step is done and the user has spoken, so the work waits for them. Make this call again if they say to go on.";
export const CLAIM_OR_CALL =
	"Not run, and your claim has not counted yet. If this call is for the current step or for what the user just asked, make it again and then claim the step. If it is for a later step, only claim: the work then waits for the user.";

const numberOf = (execution: Execution, step: string | undefined): number | undefined =>
	stepOf(execution, step)?.number;

/** How this agent was told to claim a step. */
function claimBy({ way }: Execution, number: number | undefined): string {
	return way.kind === "session" ? `[DONE:${number}]` : `${REPORT_TOOL.name} or [DONE:${number}]`;
}

/** For a step's agent that goes on with its conversation after a revision, which may have given it another number. */
export function missedRevision(execution: Execution, id: string | undefined): string {
	const step = stepOf(execution, id);
	if (!step || execution.way.kind === "session" || !recordOf(execution, step.id).hasMissedRevision) return "";
	const news = `The user has approved a revised plan. Your step is now step ${step.number} of ${execution.revision.ids.length}.`;
	return `${news}\n${doneSteps(progressOf(execution))}`.trimEnd();
}

export function notYours(execution: Execution, own: string): string {
	return `That step was done already. Yours is step ${numberOf(execution, own)}, and it is still open.`;
}

/** The first line of a conversation that is given one step. */
export function runStep(execution: Execution, step: string): string {
	const { wasUndone, startedAt } = recordOf(execution, step);
	const hasLeftovers = execution.unfinished.length > 0 || (startedAt !== undefined && !wasUndone);
	return [
		`Run step ${numberOf(execution, step)} of ${execution.revision.ids.length} of the approved plan, from end to end.`,
		wasUndone && "The user undid the earlier work on it, so those files are as they were before.",
		hasLeftovers && "Some of it may have been begun, so look at the files before you change them.",
	]
		.filter(Boolean)
		.join(" ");
}

export function carryOn(execution: Execution, id: string | undefined): string {
	const step = stepOf(execution, id);
	if (!step) return "Go on mending what the verification found. It runs again when you stop.";
	if (recordOf(execution, step.id).wasUndone) return `${runStep(execution, step.id)}\n\n${fullStep(step, "open")}`;

	const justFinished = !isStepwise(execution) && !execution.stalls && execution.finished.at(-1)?.steps.at(-1);
	const done = justFinished ? `Step ${numberOf(execution, justFinished)} is done. ` : "";
	return `${done}Step ${step.number} is still open. Unless the user has told you otherwise, go on with it now; if it is already finished, claim it with ${claimBy(execution, step.number)}.\n\n${fullStep(step, "open")}`;
}

/** The result of the report tool for a step that is done. `next` is the step that the same agent goes on to. */
export function stepDone(execution: Execution, step: string, next: string | undefined): string {
	const { results } = recordOf(execution, step);
	const proof = results.map(({ command }) => `\n$ ${command}\n(passed)`).join("") || " It has no check.";
	const then = next ? `Go on with step ${numberOf(execution, next)}.` : "Stop here.";
	return `Step ${numberOf(execution, step)} is done.${proof}\n${then}`;
}

function failure({ command, outcome, output }: CheckResult): string {
	return `$ ${command}\n(${outcome})\n<output>\n${output}\n</output>`;
}

function afterFailure(claim: string, triesLeft: number | undefined): string {
	if (triesLeft === undefined) return `When it is finished, claim it with ${claim}.`;
	if (triesLeft > 0) return `Fix the cause, then claim it again with ${claim}. Tries left: ${triesLeft}.`;
	return "It is now marked blocked. Stop, and tell the user what you found.";
}

function describe(execution: Execution, notice: Notice): string {
	const number = "step" in notice ? numberOf(execution, notice.step) : undefined;
	const claim = claimBy(execution, number);
	switch (notice.kind) {
		case "check-failed":
			return `Step ${number} is not done: its check failed.\n${failure(notice.result)}\n${afterFailure(claim, notice.triesLeft)}`;
		case "verification-failed":
			return `All steps are ticked, but the plan's verification failed.\n${failure(notice.result)}\nFix the cause. It runs again when you stop.`;
		case "validation-failed":
			return `Validation found problems that were not there before this work:\n${notice.problems.slice(0, MAX_PROBLEMS).map(formatProblem).join("\n")}\nMend them, or say why they should stay.`;
		case "commit-refused":
			return `The project's git hook refused the commit of this work.\n<output>\n${notice.output}\n</output>\nFix the cause, and leave the hook as it is.${number ? ` Then claim the step again with ${claim}.` : ""}`;
		case "changes-asked":
			return `The user looked at step ${number} and asks for changes:\n${notice.text}\n\nMake them, then claim the step again with ${claim}.`;
		case "retry":
			return `The user says to try again: what was in the way may have been mended. ${runStep(execution, notice.step)}`;
		case "answered":
			return `${notice.question ? `The user was asked: ${notice.question}\n` : ""}The user says: ${notice.text}`;
		case "revised":
			// Where each step has its own agent, `missedRevision` tells those that need to know.
			if (execution.way.kind !== "session") return "";
			// An agent that does the whole plan is briefed on it anew.
			if (!isStepwise(execution) && !isManual(execution)) return "The user has approved a revised plan.";
			return `The user has approved a revised plan. These numbers hold from now on.\n\n${remainingSteps({ plan: planOf(execution), steps: progressOf(execution) })}`;
		case "not-revised":
			return "The user has left the plan as it is. Do what it says, as well as that can be done.";
		case "interrupted":
			return "The work was interrupted, and a command that was running may have done only a part of its job. Look before you repeat anything.";
		case "needs-approval":
			return "The plan's steps or checks are not the approved ones, so no check ran and nothing was ticked. End your turn so that the user can review them.";
		case "put-back":
			return "The plan file was gone, so it has been put back. Groundwork archives it when the plan is complete.";
		case "plan-edit-dropped":
			return "Your change to the plan file was dropped: only the user changes the plan. If it is wrong, report that.";
		case "no-such-step":
			return `There is no step ${notice.name}; the steps are numbered 1 to ${execution.revision.ids.length}.`;
		case "doubtful":
			return `Your ${notice.marker.slice(0, 80)} counted for nothing. If you meant it, write it on a line of its own; a claim holds only step numbers, as in [DONE:1].`;
	}
}

export function describeNotices(execution: Execution): string {
	return [...new Set(execution.notices.map((notice) => describe(execution, notice)))].filter(Boolean).join("\n\n");
}

export function workUndone(what: string): string {
	return `The user undid ${what}: those files are as they were before, and that work is open again.`;
}
