// A person's decisions about a plan on the board. Opened from Pi they go to that session, and else to a background run.
import { type Answered, saveAnswer } from "../plan/answers.ts";
import { approvePlan } from "../plan/approval.ts";
import type { Answer } from "../plan/edit.ts";
import { readPlan, readSteps } from "../plan/file.ts";
import { archivePlan, reopenPlan } from "../plan/folder.ts";
import type { Plan } from "../plan/parse.ts";
import type { Run } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import type { Settings } from "../workspace/settings.ts";
import { executePlan, resumeRun } from "./execute.ts";
import { executionObstacle } from "./obstacles.ts";
import type { Feedback } from "./pi-session.ts";
import { asShown, nth, type Shown } from "./plan-edits.ts";
import { runOfPlan } from "./plans.ts";
import { isUnfinished, startPanel, stopRun } from "./runs.ts";
import type { Service } from "./service.ts";
import { acceptAndGoOn } from "./steps.ts";
import { verdictOn } from "./verdict.ts";

const planShown = ({ workspace }: Service, { file, revision }: Shown): Plan =>
	asShown(readSteps(workspace, file), revision);

/** Approves a plan that is to be executed at once, unless that would be refused. */
export async function approveToExecute(service: Service, file: string, plan: Plan, notes?: string[]): Promise<void> {
	const log = await runOfPlan(service, file, plan);
	const obstacle = await executionObstacle(service, { plan, log, verdict: await verdictOn(service, file, plan) });
	if (obstacle && !plan.questions.some(({ resolved }) => !resolved)) throw new GroundworkError("conflict", obstacle);
	await approvePlan(service.workspace, file, plan, { notes });
}

/** Whether approving the plan is what its run waits for. */
function awaitsApproval(log: RunLog | undefined): log is RunLog {
	const kind = log?.status === "needs_input" ? log.state.execution?.wait?.kind : undefined;
	return kind === "approval" || kind === "replan";
}

const isInWorktree = (log: RunLog | undefined): boolean => log?.state.execution?.checkout === "private";

/** In Pi, the session then executes the plan. A run that waited for this goes on. */
export async function approve(service: Service, shown: Shown, notes?: string[]): Promise<Run | undefined> {
	const { session, workspace } = service;
	const plan = planShown(service, shown);
	const log = await runOfPlan(service, shown.file, plan);
	if (session && !isInWorktree(log)) {
		await session.execute(shown.file, () => approveToExecute(service, shown.file, plan, notes));
		return undefined;
	}

	await approvePlan(workspace, shown.file, plan, { notes });
	if (session) return executePlan(service, shown.file);
	// Nobody has asked for unattended work in their own checkout.
	return awaitsApproval(log) && (isInWorktree(log) || log.holder) ? resumeRun(service, log.id) : undefined;
}

/** Approves the plan and runs it: in Pi with a session for each step, else in a worktree. */
export async function approveAndRun(
	service: Service,
	shown: Shown,
	{ notes, watch, isInBackground }: { notes?: string[]; watch?: Settings["watch"]; isInBackground?: boolean },
): Promise<Run | undefined> {
	const plan = planShown(service, shown);
	const decide = () => approveToExecute(service, shown.file, plan, notes);
	if (service.session && !isInBackground && !isInWorktree(await runOfPlan(service, shown.file, plan))) {
		await service.session.run(shown.file, decide, watch);
		return undefined;
	}
	await decide();
	return executePlan(service, shown.file, await service.session?.model());
}

/** `question` counts from 1. In Pi, the agent then gets the answers in one message. */
export async function answerQuestions(
	service: Service,
	shown: Shown,
	given: (Answer & { question: number })[],
): Promise<void> {
	const { session, workspace } = service;
	const { questions } = asShown(readPlan(workspace, shown.file), shown.revision);
	const answers = given.map(({ question, ...answer }): Answered => {
		if (answer.status === "answered" && !answer.text?.trim())
			throw new GroundworkError("invalid", `The answer to question ${question} is empty.`);
		return { question: nth(questions, question, "question"), answer };
	});

	const save = async (): Promise<Answered[]> => {
		for (const { question, answer } of answers) await saveAnswer(workspace, shown.file, question, answer);
		return answers;
	};
	await (session ? session.answer(shown.file, save) : save());
}

function revisionRequest({ note, comments }: Feedback): string {
	const onSteps = comments.map(({ step, text }) => `- On step ${step.number}, "${step.title}": ${text}`);
	return [`Revise this plan. ${note}`.trim(), ...onSteps].join("\n");
}

/** Asks for a revision: in Pi of the agent, else of a panel that makes a new plan from this one. */
export async function refine(
	service: Service,
	shown: Shown,
	{ note = "", comments = [] }: { note?: string; comments?: { step: number; text: string }[] },
): Promise<Run | undefined> {
	const plan = planShown(service, shown);
	const onSteps = comments.map(({ step, text }) => ({ step: nth(plan.steps, step, "step"), text }));
	const feedback = { note: note.trim(), comments: onSteps.filter(({ text }) => text.trim()) };
	if (!feedback.note && feedback.comments.length === 0)
		throw new GroundworkError("invalid", "Say what should change, or comment on a step.");

	if (!service.session) return startPanel(service, { prompt: revisionRequest(feedback), seedPlan: plan.text });
	await service.session.refine(shown.file, feedback);
	return undefined;
}

/** Moves the plan to the archive undone, which ends a run that waits. In Pi, the agent is told. */
export async function reject(service: Service, shown: Shown, note = ""): Promise<void> {
	const { session, workspace } = service;
	const log = await runOfPlan(service, shown.file, asShown(readPlan(workspace, shown.file), shown.revision));
	if (log?.holder) throw new GroundworkError("conflict", "This plan is being executed. Stop that first.");

	const archive = async (): Promise<void> => {
		if (archivePlan(workspace, shown.file) === shown.file && !session)
			throw new GroundworkError("invalid", "Only a plan in the plan folder can be archived, so this one stays.");
		if (log && isUnfinished(log)) await stopRun(service, log.id);
	};
	await (session ? session.reject(shown.file, archive, note.trim()) : archive());
}

export async function reopen({ workspace }: Service, file: string): Promise<void> {
	reopenPlan(workspace, file);
}

async function requireRun(service: Service, file: string): Promise<RunLog> {
	const log = await runOfPlan(service, file);
	if (log?.state.execution) return log;
	throw new GroundworkError("conflict", "This plan is not being executed.");
}

export async function stopPlan(service: Service, file: string): Promise<void> {
	await stopRun(service, (await requireRun(service, file)).id);
}

export async function acceptStep(service: Service, shown: Shown): Promise<void> {
	planShown(service, shown);
	await acceptAndGoOn(service, (await requireRun(service, shown.file)).id);
}
