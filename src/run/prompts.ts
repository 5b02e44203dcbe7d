// What an agent is told while it works. `brief.ts` has what it is told before.

import { isWork } from "../checkout/changes.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import { formatProblem } from "../workspace/settings.ts";
import { listSome } from "../workspace/text.ts";
import { doneSteps, fullStep, remainingSteps } from "./brief.ts";
import { type Doubt, evidenceOf } from "./doubts/doubt.ts";
import {
	type Execution,
	finalChecks,
	isManual,
	isStepwise,
	planOf,
	recordOf,
	stepOf,
	VERIFICATION,
} from "./execution.ts";
import type { Comment, ReviewFinding } from "./execution-events.ts";
import type { Notice } from "./notices.ts";
import { progressOf } from "./progress.ts";
import { REPORT_TOOL } from "./report-tool.ts";
import { nameSteps } from "./waits.ts";

const MAX_PROBLEMS = 20;

export const PASSED_ON = "The user will be asked. Stop here.";
export const NO_OPEN_STEP = "No step is open. Stop here.";
export const LANDED = "Not run: your step is done and committed. Stop here.";
export const HELD =
	"Not run: the step is done and the user has spoken, so the work waits for them. Make this call again if they say to go on.";
export const HELD_FOR_DOUBT =
	"Not run: a doubt about the finished step goes to the user first. Make this call again if they say to go on.";
export const DOUBT_FIRST = "Not run: there is a doubt about the step that you claimed. It follows.";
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
	const files = execution.unfinished.filter(isWork).map(({ path }) => path);
	const earlier = `Before the revision you changed ${listSome(files, MAX_PROBLEMS)}. Take back whatever the step no longer asks for.`;
	return [news, files.length && earlier, doneSteps(progressOf(execution))].filter(Boolean).join("\n");
}

/** For a step's agent that goes on with its conversation after other steps have had its copy. */
export function takenOut(execution: Execution, id: string | undefined): string {
	if (!id || !recordOf(execution, id).wasTakenOut) return "";
	return "Other steps went first, so your earlier changes were taken out of this copy. Look at the files, and make them again.";
}

export function notYours(execution: Execution): string {
	const own = numberOf(execution, execution.current);
	return `That step is done already, or is not yours.${own ? ` Yours is step ${own}: report that one.` : ""}`;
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
	if (!step && execution.followUp) return describe(execution, execution.followUp);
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

function failure({ command, outcome, output, lacks }: CheckResult): string {
	const note = lacks
		? `\n${lacks} If that is why it fails, report the step as blocked and say so; do not make up such a file.`
		: "";
	return `$ ${command}\n(${outcome})\n<output>\n${output}\n</output>${note}`;
}

function afterFailure(claim: string, triesLeft: number | undefined): string {
	if (triesLeft === undefined) return `When it is finished, claim it with ${claim}.`;
	if (triesLeft > 0) return `Fix the cause, then claim it again with ${claim}. Tries left: ${triesLeft}.`;
	return "It is now marked blocked. Stop, and tell the user what you found.";
}

function verificationFailed(execution: Execution, result: CheckResult): string {
	const owners = finalChecks(execution).flatMap(({ step, command }) => (command === result.command ? step : []));
	const steps = owners.filter((step) => step !== VERIFICATION);
	const origin = steps.length
		? ` This is the check of ${nameSteps(execution, steps)}, so later work has broken it.`
		: "";
	const blocked = execution.way.kind === "session" ? "[BLOCKED reason]" : `${REPORT_TOOL.name} with status "blocked"`;
	return `All steps are ticked, but the plan's verification failed.${origin}\n${failure(result)}\nFix the cause, without weakening a test or a check. It runs again when you stop. If the check itself is outdated or cannot run here, say so with ${blocked}: only the user can waive it.`;
}

function doubted(doubts: Doubt[], subject: string, then: string): string {
	const listed = doubts.map((doubt) => [`- ${doubt.message}`, ...evidenceOf(doubt)].join("\n    "));
	return `${subject}, but what was measured raises a doubt:\n${listed.join("\n")}\nYou have one chance to mend this: do the work that is missing, and restore what was weakened. If it is right as it is, change nothing and say why. ${then} Whatever remains goes to the user, with your answer.`;
}

function conflict({ files, detail }: Extract<Notice, { kind: "conflict" }>): string {
	const what = detail
		? `Your work conflicts with work that has landed since you began:\n${detail}`
		: `Conflict markers are still in ${listSome(files, MAX_PROBLEMS)}.`;
	return `${what}\nWhere git could, it has marked both versions in the file: yours under <<<<<<< yours, and the other above >>>>>>> landed. \`git cat-file --filters HEAD:<path>\` gives the landed one. A file with no markers (binary, deleted or renamed) is as your step left it, which may undo the landed change. Make the files keep what both meant, with no markers. No git command is needed to finish the merge.`;
}

function describeComment({ path, line, quote, text }: Comment): string {
	const place = path ? `${path}${line ? `:${line}` : ""}: ` : "";
	return `- ${place}${text}${quote ? `\n    ${quote}` : ""}`;
}

export function describeFinding({ kind, text, step, path }: ReviewFinding): string {
	const place = [step && `step ${step}`, path].filter(Boolean).join(", ");
	return `${kind === "missing" ? "Missing" : "Not asked for"}${place && ` (${place})`}: ${text}`;
}

/** What a reviewer must know besides the plan and the diff. */
export function reviewNotes(execution: Execution): string[] {
	const { revision, finished, earlierWork, rounds } = execution;
	const comments = rounds.flatMap((round) => round.comments);
	const inDiff = new Set(finished.slice(earlierWork).flatMap(({ steps }) => steps));
	const others = revision.ids.filter((step) => !inDiff.has(step));
	return [
		others.length ? `The diff leaves out ${nameSteps(execution, others)}, which a person answers for.` : "",
		comments.length ? `The user has also asked for this:\n${comments.map(describeComment).join("\n")}` : "",
	].filter(Boolean);
}

function describe(execution: Execution, notice: Notice): string {
	const number = "step" in notice ? numberOf(execution, notice.step) : undefined;
	const claim = claimBy(execution, number);
	switch (notice.kind) {
		case "check-failed":
			return `Step ${number} is not done: its check failed.\n${failure(notice.result)}\n${afterFailure(claim, notice.triesLeft)}`;
		case "verification-failed":
			return verificationFailed(execution, notice.result);
		case "doubted":
			return notice.step
				? doubted(
						notice.doubts,
						`Step ${number} is not done yet. No check of it fails`,
						`Then claim it again with ${claim}.`,
					)
				: doubted(notice.doubts, "The final checks pass", "Then stop.");
		case "reviewed":
			return `A reviewer compared the whole diff with the plan, and found:\n${notice.findings.map((finding) => `- ${describeFinding(finding)}`).join("\n")}\nThe reviewer saw only the diff, and may be wrong. Mend what is right, then stop with a short answer to each point. You get this one turn, and the checks run again after it.`;
		case "commented":
			return `The user has read the finished work, and comments:\n${notice.comments.map(describeComment).join("\n")}\nMake the changes that they ask for, then stop with a short answer. The checks run again after that.`;
		case "check-edited":
			return `The user has ${notice.replacement ? "changed" : "removed"} the check \`${notice.command}\`${notice.replacement && ` to \`${notice.replacement}\``}.`;
		case "waived":
			return `The user has waived the check \`${notice.command}\`. Do nothing more to make it pass.`;
		case "validation-failed":
			return `Validation found problems that were not there before this work:\n${notice.problems.slice(0, MAX_PROBLEMS).map(formatProblem).join("\n")}\nMend them, or say why they should stay.`;
		case "commit-refused":
			return `The project's git hook refused the commit of this work.\n<output>\n${notice.output}\n</output>\nFix the cause, and leave the hook as it is.${number ? ` Then claim the step again with ${claim}.` : ""}`;
		case "caught-up":
			return `Other work has landed since you began, and your copy now has it: ${listSome(notice.files, MAX_PROBLEMS)}. Your step must work together with that, so do not undo it.`;
		case "conflict":
			return `${conflict(notice)}${number ? ` Then claim the step again with ${claim}.` : ""}`;
		case "steered":
			return `The user is watching, and says: ${notice.text}\nAct on that first. If you have just claimed the step, that has not counted: claim it again afterwards.`;
		case "server-ended":
			return `Your server on port ${notice.ports.join(", ")} was stopped, since another step's check may have needed that port. If you still need it, start it again, on an unusual port if you can.`;
		case "noted":
			return `The user has added to the plan's notes, which hold for all steps:\n- ${notice.notes.join("\n- ")}`;
		case "not-yours":
			return notYours(execution);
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

/** `left` are the files that undo did not touch. */
export function workUndone(what: string, left: string[]): string {
	const but = left.length ? ` (but for ${listSome(left)})` : "";
	return `The user undid ${what}: those files${but} are as they were before, and that work is open again.`;
}

export function workRedone(what: string): string {
	return `The user took back the undo of ${what}: the files and the plan are as they were before it.`;
}

export const STRAYED =
	"Not run: the user's own checkout changed while your commands ran, so the run waits for them. Stop.";
