// Everything that the step loop says to a model.

import type { CheckResult } from "../checkout/check.ts";
import type { Journal } from "../execute/journal.ts";
import { MARKS } from "../plan/edit.ts";
import type { Plan, Step } from "../plan/parse.ts";
import { stepTerms } from "../plan/terms.ts";
import { formatProblem, type Problem } from "../workspace/settings.ts";

const MAX_HAND_OVERS = 8;
const MAX_BACKGROUND = 4000;
const MAX_STEP_CHARACTERS = 100_000;

export const UNATTENDED_RULES = `How to report, in the text of your reply:
- [DONE:n] as soon as step n is finished. Groundwork then runs the step's approved check and ticks the step only if it passes; a failure comes back to you with its output.
- [BLOCKED:n reason] if step n cannot be done without the user.
- [REPLAN reason] if the plan itself is wrong. Planning then resumes, and finished steps stay finished.
Leave the plan file alone: Groundwork ticks it, runs its verification at the end and archives it, and any change to a step or a check needs the user's approval again. Never weaken a test to make a check pass. What the user says always comes before the plan.`;

export const RULES = `${UNATTENDED_RULES} If you need their judgement, ask once and end your turn.`;

const fullStep = (step: Step): string => `${step.number}. [${MARKS[step.state]}] ${stepTerms(step)}`;

/** The steps that are left in full, and which are done. */
export function remainingSteps(plan: Plan): string {
	const done = plan.steps.filter(({ state }) => state === "done");
	const blocked = plan.steps.filter(({ state }) => state === "blocked");
	const all = plan.steps
		.filter(({ state }) => state === "open")
		.map(fullStep)
		.join("");
	const open =
		all.length > MAX_STEP_CHARACTERS ? `${all.slice(0, MAX_STEP_CHARACTERS)}\n[The rest is in the plan file.]` : all;
	const list = (steps: Step[]): string =>
		steps
			.map(({ number, title, blocked }, index) =>
				index < steps.length - 50 ? `${number}, ` : `${number}. ${title}${blocked ? ` (${blocked})` : ""}\n`,
			)
			.join("");
	return [
		done.length && `Already done, do not redo:\n${list(done)}`,
		blocked.length && `Blocked, skip unless the user unblocks them:\n${list(blocked)}`,
		`Remaining steps:\n${open || "none\n"}`,
		plan.verification.checks.length && `After the last step Groundwork runs: ${plan.verification.checks.join("; ")}`,
	]
		.filter(Boolean)
		.join("\n");
}

/** What the user settled in the Discussion Queue, which an agent in a fresh session has not heard. */
function decisions({ questions }: Plan): string {
	const decided = questions.filter(({ decision }) => decision).map(({ text, decision }) => `- ${text} ${decision}\n`);
	return decided.length ? `The user decided:\n${decided.join("")}\n` : "";
}

/** What the plan says before and after its steps. A session that is not given it spends a request on reading it. */
function background({ text, steps }: Plan): string {
	const prose = `${text.slice(0, steps[0]?.lines[0].start).trim()}\n(The steps are left out here; yours is given apart.)\n${text.slice(steps.at(-1)?.lines.at(-1)?.next).trim()}`;
	const cut = prose.length > MAX_BACKGROUND ? "\n[The rest is in the plan file.]" : "";
	return `<plan_background>\n${prose.slice(0, MAX_BACKGROUND).trim()}${cut}\n</plan_background>\n\n`;
}

export function executionBrief(name: string, plan: Plan): string {
	return `[EXECUTING PLAN] The user approved the plan in ${name}. The read-only restrictions are lifted: you may change files and run commands. Do the remaining steps in order, without stopping between them. The plan file has the background.

${decisions(plan)}${remainingSteps(plan)}

${RULES}`;
}

export function executionReminder(name: string, { steps }: Plan): string {
	const next = steps.find(({ state }) => state === "open");
	return `[EXECUTING PLAN] ${name}${next ? `, at step ${next.number}` : ""}. Do what the user says first. Report finished steps with [DONE:n].`;
}

const GUIDANCE = {
	act: (step: Step) =>
		`Do this step and no other. When it is finished, end with a two-line summary and [DONE:${step.number}].`,
	plan: () => "Sub-plan this step only: add its sub-steps to the plan file as an indented checklist under it.",
	ask: () => "Discuss this step. Change nothing and write no plan.",
};

export function focusedStep(step: Step, mode: keyof typeof GUIDANCE): string {
	const title = step.title.slice(0, 120).replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;");
	const body = fullStep(step).replaceAll("</focused_plan_item", "<\\/focused_plan_item");
	const guidance =
		mode === "act" && step.state === "done" ? "This step is done. Follow the user's lead." : GUIDANCE[mode](step);
	return `<focused_plan_item id="${step.id}" title="${title}">\n${body}</focused_plan_item>\n${guidance}`;
}

/** The first message of a session that does one step. Send `focusedStep` and `RULES` with it. */
export function stepKickoff(name: string, plan: Plan, step: Step, journal: Journal): string {
	const earlier = plan.steps.filter(({ state }) => state === "done").slice(-MAX_HAND_OVERS);
	const handOver = earlier.map(({ id = "", number, title }) => {
		const files = journal.finished.find(({ steps }) => steps.includes(id))?.changes.map((change) => change.path) ?? [];
		const changed = files.length ? ` Changed: ${files.slice(0, 10).join(", ")}${files.length > 10 ? ", …" : ""}` : "";
		return `- ${number}. ${title.slice(0, 120)}\n  Its report: ${journal.steps[id]?.summary || "none."}${changed}\n`;
	});
	const begun = journal.unfinished.length
		? " An earlier try was interrupted, so look at the files before you change them."
		: "";
	return `Run step ${step.number} of ${plan.steps.length} of the approved plan in ${name}, from end to end.${begun}

${background(plan)}${decisions(plan)}${handOver.length ? `Done in earlier sessions:\n${handOver.join("")}` : ""}`.trimEnd();
}

function failure({ command, outcome, output }: CheckResult): string {
	return `$ ${command}\n(${outcome})\n<output>\n${output}\n</output>`;
}

export function checkFailed(step: Step, result: CheckResult, triesLeft: number): string {
	const next = triesLeft
		? `Fix the cause, then claim it again with [DONE:${step.number}]. Tries left: ${triesLeft}.`
		: "It is now marked blocked. Stop, and tell the user what you found.";
	return `Step ${step.number} is not done: its check failed.\n${failure(result)}\n${next}`;
}

export function verificationFailed(result: CheckResult): string {
	return `All steps are ticked, but the plan's verification failed.\n${failure(result)}\nFix the cause. It runs again when you stop.`;
}

export function hookRefused(output: string, step?: Step): string {
	return `The project's git hook refused the commit of this work.\n<output>\n${output}\n</output>\nFix the cause, and leave the hook as it is.${step ? ` Then claim the step again with [DONE:${step.number}].` : ""}`;
}

export function validationFailed(problems: Problem[]): string {
	return `Validation found problems that were not there before this work:\n${problems.slice(0, 20).map(formatProblem).join("\n")}\nMend them, or say why they should stay.`;
}

export function noSuchStep(name: string, plan: Plan): string {
	return `There is no step ${name}; the steps are numbered 1 to ${plan.steps.length}.`;
}

export const PUT_BACK =
	"The plan file was gone, so it has been put back. Groundwork archives it when the plan is complete.";

export const NEEDS_APPROVAL =
	"The plan's steps or checks are not the approved ones, so no check ran and nothing was ticked. End your turn so that the user can review them.";

export function changesAsked(step: Step, changes: string): string {
	return `The user looked at step ${step.number} and asks for changes:\n${changes}\n\nMake them, then claim the step again with [DONE:${step.number}].`;
}

export function workUndone(what: string): string {
	return `The user undid ${what}: those files are as they were before, and that work is open again.`;
}

export function editCut(name: string, rejected: string[], all: boolean): string {
	const outcome = all
		? `The user rejected this edit, so ${name} is unchanged.`
		: `The user accepted only a part of this edit to ${name}.`;
	return `${outcome} Left out:\n${rejected.join("\n")}\nDo not make that change again, by any means, unless the user asks for it.`;
}

export function carryOn(step: Step): string {
	return `Step ${step.number} is still open. Unless the user has told you otherwise, go on with it now; if it is already finished, say [DONE:${step.number}].\n\n${fullStep(step)}`;
}
