// What an agent is told while it works. `brief.ts` has what it is told before.
import type { CheckResult } from "../checkout/check.ts";
import { formatProblem } from "../workspace/settings.ts";
import { fullStep, remainingSteps } from "./brief.ts";
import { type Execution, isManual, isStepwise, type Notice, planOf, recordOf, stepOf } from "./execution.ts";
import { progressOf } from "./progress.ts";

const MAX_PROBLEMS = 20;

export const PASSED_ON = "The user will be asked. Stop here.";
export const NO_OPEN_STEP = "No step is open. Stop here.";
export const HELD =
	"Not run: the user has spoken, so the work waits for them now that the step is done. End your turn, saying what is left.";

const numberOf = (execution: Execution, step: string | undefined): number | undefined =>
	stepOf(execution, step)?.number;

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
	return `Step ${step.number} is still open. Unless the user has told you otherwise, go on with it now; if it is already finished, say [DONE:${step.number}].\n\n${fullStep(step, "open")}`;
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

function afterFailure(number: number | undefined, triesLeft: number | undefined): string {
	if (triesLeft === undefined) return `When it is finished, claim it with [DONE:${number}] on a line of its own.`;
	if (triesLeft > 0) return `Fix the cause, then claim it again with [DONE:${number}]. Tries left: ${triesLeft}.`;
	return "It is now marked blocked. Stop, and tell the user what you found.";
}

function describe(execution: Execution, notice: Notice): string {
	const number = "step" in notice ? numberOf(execution, notice.step) : undefined;
	switch (notice.kind) {
		case "check-failed":
			return `Step ${number} is not done: its check failed.\n${failure(notice.result)}\n${afterFailure(number, notice.triesLeft)}`;
		case "verification-failed":
			return `All steps are ticked, but the plan's verification failed.\n${failure(notice.result)}\nFix the cause. It runs again when you stop.`;
		case "validation-failed":
			return `Validation found problems that were not there before this work:\n${notice.problems.slice(0, MAX_PROBLEMS).map(formatProblem).join("\n")}\nMend them, or say why they should stay.`;
		case "commit-refused":
			return `The project's git hook refused the commit of this work.\n<output>\n${notice.output}\n</output>\nFix the cause, and leave the hook as it is.${number ? ` Then claim the step again with [DONE:${number}].` : ""}`;
		case "changes-asked":
			return `The user looked at step ${number} and asks for changes:\n${notice.text}\n\nMake them, then claim the step again with [DONE:${number}].`;
		case "retry":
			return `The user says to try again: what was in the way may have been mended. ${runStep(execution, notice.step)}`;
		case "answered":
			return `${notice.question ? `You asked: ${notice.question}\n` : ""}The user says: ${notice.text}`;
		case "revised":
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
	return [...new Set(execution.notices.map((notice) => describe(execution, notice)))].join("\n\n");
}

export function workUndone(what: string): string {
	return `The user undid ${what}: those files are as they were before, and that work is open again.`;
}
