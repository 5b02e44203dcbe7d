// What a person does to the steps of a plan: set a state, answer or retry, look at finished work, or accept it.
import path from "node:path";
import { type Change, isWork, joinChanges, reversed } from "../checkout/changes.ts";
import { inProjectStyle, TITLE } from "../checkout/commit-message.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { untangle } from "../checkout/snapshots/untangle.ts";
import { addApprovedNote } from "../plan/approval.ts";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import { mintIds } from "../plan/ids.ts";
import type { Step, StepState } from "../plan/parse.ts";
import { changesOf, type Execution, recordOf, stepOf, unsettledWork } from "../run/execution.ts";
import { executionOf, planFileOf, showTicks } from "../run/plan-sync.ts";
import { progressOf } from "../run/progress.ts";
import { idsInRun } from "../run/reconcile.ts";
import type { Run, StepProgress } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { nameSteps } from "../run/waits.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { clip, oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { carryOn, retryAgents, waitingAgents } from "./agents.ts";
import { type Commit, commitInCheckout, requireMessage, type Vouch } from "./commits.ts";
import { planToApprove, resumeRun } from "./execute.ts";
import { requireWords } from "./gate.ts";
import { decide, refusal } from "./launch.ts";
import { runOfPlan, viewRun } from "./plans.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";

/** `step` as the file has it now, with an id. It is found by its id or, having none yet, by its place and title. */
export async function withId(workspace: Workspace, file: string, step: Step): Promise<Step & { id: string }> {
	const isIt = (each: Step): boolean =>
		step.id ? each.id === step.id : each.number === step.number && each.title === step.title;
	const found = (await editPlan(workspace, file, (plan) => mintIds(plan, plan.steps.filter(isIt)))).steps.find(isIt);
	if (found?.id) return { ...found, id: found.id };
	throw new GroundworkError("conflict", `Step ${step.number} is no longer in the plan. Look at the plan again.`);
}

/** A person's tick needs no check, even while an agent works. */
export async function setStep(
	service: Service,
	file: string,
	step: Step,
	state: StepState,
	reason?: string,
): Promise<void> {
	const { workspace } = service;
	const { id } = await withId(workspace, file, step);
	const log = await runOfPlan(service, file);
	if (!log?.state.execution) {
		await editPlan(workspace, file, (plan) =>
			plan.steps.filter((each) => each.id === id).flatMap((each) => setStepState(plan, each, state, reason)),
		);
		return;
	}

	const ids = idsInRun(log.state.execution, readPlan(workspace, file));
	const inRun = [...ids].find(([each]) => each.id === id)?.[1] ?? id;
	await decide(service, log, { type: "set", step: inRun, state, reason }, "change");
	await showTicks(service.workspace, log, { file, steps: [inRun], by: service.by });
}

/** What the user tells one agent holds for the later ones too, so it is written into the plan. */
async function keepNote(service: Service, log: RunLog, note: string): Promise<void> {
	const file = planFileOf(service.workspace, log.state);
	if (file) await addApprovedNote(service.workspace, file, note);
}

async function takeAnswer(service: Service, log: RunLog, text: string, number?: number): Promise<Run> {
	await log.refresh();
	const execution = executionOf(log);
	const waiting = waitingAgents(service, log, number);
	const asking = waiting.filter(({ step }) => executionOf(log, step).pause?.kind === "question");
	const [agent, another] = asking.length ? asking : waiting;
	if (another) {
		const steps = nameSteps(
			execution,
			waiting.map(({ step }) => step),
		);
		throw new GroundworkError(
			"invalid",
			`The agents of ${steps} wait. Say which is meant, as with --step ${agent?.number}.`,
		);
	}
	if (!agent && number !== undefined && execution.lanes)
		throw new GroundworkError("conflict", `No agent waits for an answer on step ${number}.`);
	if (!agent && !viewRun(service, log).actions.includes("answer")) throw refusal(log, "answer");
	if (await planToApprove(service, log.id))
		throw new GroundworkError("conflict", "The plan has changed since it was approved. Approve it, then answer.");

	const asked = agent ? executionOf(log, agent.step).pause : execution.wait;
	await decide(service, log, { type: "answered", text, step: agent?.step }, "answer");
	await keepNote(service, log, asked?.kind === "question" ? `Asked "${clip(asked.text, 1000)}": ${text}` : text);
	return agent ? carryOn(service, log) : resumeRun(service, log.id);
}

/**
 * Tells a waiting agent something, and has it go on. Of answers that race, only the first counts. Where several agents
 * wait, `number` says which step's is meant.
 */
export async function answerRun(service: Service, id: string, answer: string, number?: number): Promise<Run> {
	const log = await openRun(service, id);
	const text = requireWords(answer);
	return withLock(path.join(log.folder, "answer"), () => takeAnswer(service, log, text, number));
}

/** Resumes a run, or has the steps of it that wait go on. Naming a step also reopens it if a person blocked it. */
export async function retryRun(service: Service, id: string, number?: number): Promise<Run> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	const waiting = waitingAgents(service, log, number);
	if (waiting.length && (number !== undefined || log.holder)) return retryAgents(service, log, waiting);

	const blocked = progressOf(execution).filter(({ state }) => state === "blocked");
	if (number !== undefined && !blocked.some((step) => step.number === number))
		throw new GroundworkError("invalid", `Step ${number} is not blocked.`);

	// When only steps that a person blocked are left, the first of them is meant.
	const isLastResort = execution.wait?.kind === "blocked" && !execution.wait.step;
	const step = execution.revision.ids[(number ?? (isLastResort ? blocked[0]?.number : 0) ?? 0) - 1];
	if (step && recordOf(execution, step).blocked?.by === "person") {
		await decide(service, log, { type: "set", step, state: "open" }, "retry");
		const file = planFileOf(service.workspace, log.state);
		if (file) await showTicks(service.workspace, log, { file, steps: [step], by: service.by });
	}
	return step && execution.lanes ? carryOn(service, log) : resumeRun(service, id);
}

/** Gives a run another commit message for one that a hook refused, and has it go on. */
export async function rewordCommit(service: Service, id: string, message: string): Promise<Run> {
	const log = await openRun(service, id);
	const { refusedMessage } = viewRun(service, log);
	if (refusedMessage === undefined) throw refusal(log, "reword a commit of");

	// What was added to the message, such as a ticket's number, is added to the later ones too.
	const pattern = executionOf(log).commitMessage ?? TITLE;
	const reworded = requireMessage(message).replace(refusedMessage, () => pattern);
	await decide(service, log, { type: "reworded", message: reworded }, "reword a commit of");
	return resumeRun(service, id);
}

/** Finished work that waits for a person's review. */
export interface StepCard {
	/** "step 2", "steps 2, 3". */
	name: string;
	steps: StepProgress[];
	/** Undefined outside git. */
	files?: FileDiff[];
	/** What has changed since the user last asked for changes. */
	sinceAsked: FileDiff[];
	/** What the agent went on to change after its claim, which is the next step's work. */
	later: FileDiff[];
	commitMessage: string;
}

/** What has happened to the files since they were as `shown` left them. */
function changesSince(shown: Change[], now: Change[]): Change[] {
	return joinChanges(shown.map(reversed), now);
}

function commitMessageOf({ root }: Workspace, execution: Execution): Promise<string> {
	const steps = unsettledWork(execution).flatMap((work) => work.steps);
	return inProjectStyle(root, steps.map((step) => oneLine(stepOf(execution, step)?.title ?? "")).join("\n\n"));
}

export async function stepCard(service: Service, id: string): Promise<StepCard> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	const work = unsettledWork(execution);
	const ids = work.flatMap(({ steps }) => steps);
	const { shown } = recordOf(execution, ids[0] ?? "");
	const snapshots = await Snapshots.open(service.workspace, log.folder);
	const diff = async (changes: Change[]): Promise<FileDiff[]> =>
		snapshots && changes.some(isWork)
			? readPatch(await snapshots.patch(await untangle(snapshots, changes.filter(isWork)), "--find-renames"))
			: [];

	return {
		name: nameSteps(execution, ids),
		steps: progressOf(execution).filter((step) => ids.includes(step.id ?? "")),
		files: snapshots && (await diff(changesOf(work))),
		sinceAsked: await diff(shown ? changesSince(shown, changesOf(work)) : []),
		later: await diff(execution.unfinished),
		commitMessage: await commitMessageOf(service.workspace, execution),
	};
}

async function underReview(service: Service, id: string): Promise<RunLog> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	if (execution.checkout === "own" && unsettledWork(execution).length && !execution.isAgentWorking) return log;
	throw new GroundworkError("conflict", "No finished step waits for your review.");
}

/** That accepts its doubts too. With a `commit`, it is committed first. */
export async function acceptWork(
	service: Service,
	id: string,
	commit?: { message: string; vouch: Vouch },
): Promise<Commit | undefined> {
	const log = await underReview(service, id);
	const made =
		commit &&
		(await commitInCheckout(service, log, changesOf(unsettledWork(executionOf(log))), {
			...commit,
			within: "unsettled",
		}));
	await decide(service, log, { type: "accepted" }, "accept");
	return made;
}

/** Accepts the finished work and, if a Pi is there to be watched, has it go on. */
export async function acceptAndGoOn(service: Service, id: string): Promise<Run> {
	await acceptWork(service, id);
	const log = await openRun(service, id);
	return log.holder || service.session ? resumeRun(service, id) : viewRun(service, log);
}

export async function askForChanges(service: Service, id: string, changes: string): Promise<void> {
	const log = await underReview(service, id);
	const text = requireWords(changes);
	const [step] = unsettledWork(executionOf(log)).flatMap(({ steps }) => steps);

	await keepNote(service, log, `On "${clip(stepOf(executionOf(log), step)?.title ?? "", 80)}": ${text}`);
	await decide(service, log, { type: "changes-asked", text }, "change");
}
