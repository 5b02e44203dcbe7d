// What a person does to the steps of a plan: set a state, answer or retry, look at finished work, accept it or undo it.
import path from "node:path";
import { type Change, joinChanges } from "../checkout/changes.ts";
import { Checkpoints } from "../checkout/checkpoints.ts";
import { commitChanges } from "../checkout/commit.ts";
import { inProjectStyle, TITLE } from "../checkout/commit-message.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import { untangle } from "../checkout/untangle.ts";
import { addApprovedNote } from "../plan/approval.ts";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import { reopenPlan } from "../plan/folder.ts";
import { mintIds } from "../plan/ids.ts";
import type { Step, StepState } from "../plan/parse.ts";
import { changesOf, type Execution, isAllDone, recordOf, stepOf, unsettledWork } from "../run/execution.ts";
import { executionOf, planFileOf, writeTicks } from "../run/plan-sync.ts";
import { progressOf } from "../run/progress.ts";
import { workUndone } from "../run/prompts.ts";
import { idsInRun } from "../run/reconcile.ts";
import { recoverChanges } from "../run/recovery.ts";
import type { Run, StepProgress } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { nameSteps } from "../run/waits.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { clip, oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { planToApprove, resumeRun } from "./execute.ts";
import { requireShortNote } from "./gate.ts";
import { decide, refusal } from "./launch.ts";
import { requireFree, runOfPlan, viewRun } from "./plans.ts";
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

/** Makes the file show what a person has just done to `steps`. */
async function showInFile(service: Service, log: RunLog, file: string, steps: string[]): Promise<void> {
	const execution = executionOf(log);
	await writeTicks(service.workspace, file, execution, steps);
	const boxes = Object.fromEntries(steps.map((step) => [step, recordOf(execution, step).state]));
	await log.append({ type: "boxes", boxes, by: service.by });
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
	await showInFile(service, log, file, [inRun]);
}

/** What the user tells one agent holds for the later ones too, so it is written into the plan. */
async function keepNote(service: Service, log: RunLog, note: string): Promise<void> {
	const file = planFileOf(service.workspace, log.state);
	if (file) await addApprovedNote(service.workspace, file, note);
}

function requireWords(text: string): string {
	requireShortNote(text);
	if (text.trim()) return text.trim();
	throw new GroundworkError("invalid", "Say what the agent should know: the text is empty.");
}

async function takeAnswer(service: Service, log: RunLog, text: string): Promise<Run> {
	await log.refresh();
	if (!viewRun(service, log).actions.includes("answer")) throw refusal(log, "answer");
	if (await planToApprove(service, log.id))
		throw new GroundworkError("conflict", "The plan has changed since it was approved. Approve it, then answer.");

	const { wait } = executionOf(log);
	await decide(service, log, { type: "answered", text }, "answer");
	await keepNote(service, log, wait?.kind === "question" ? `Asked "${clip(wait.text, 200)}": ${text}` : text);
	return resumeRun(service, log.id);
}

/** Tells the agent of a waiting run something, and has the run go on. Of answers that race, only the first counts. */
export async function answerRun(service: Service, id: string, answer: string): Promise<Run> {
	const log = await openRun(service, id);
	const text = requireWords(answer);
	return withLock(path.join(log.folder, "answer"), () => takeAnswer(service, log, text));
}

/** Resumes a run. Naming a step also reopens it if a person blocked it. */
export async function retryRun(service: Service, id: string, number?: number): Promise<Run> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	const blocked = progressOf(execution).filter(({ state }) => state === "blocked");
	if (number !== undefined && !blocked.some((step) => step.number === number))
		throw new GroundworkError("invalid", `Step ${number} is not blocked.`);

	// When only steps that a person blocked are left, the first of them is meant.
	const isLastResort = execution.wait?.kind === "blocked" && !execution.wait.step;
	const step = execution.revision.ids[(number ?? (isLastResort ? blocked[0]?.number : 0) ?? 0) - 1];
	if (step && recordOf(execution, step).blocked?.by === "person") {
		await decide(service, log, { type: "set", step, state: "open" }, "retry");
		const file = planFileOf(service.workspace, log.state);
		if (file) await showInFile(service, log, file, [step]);
	}
	return resumeRun(service, id);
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
	const undone = shown.map(({ path: name, from, to }) => ({ path: name, from: to, to: from }));
	return joinChanges(undone, now);
}

function commitMessageOf({ root }: Workspace, execution: Execution): Promise<string> {
	const steps = unsettledWork(execution).flatMap((work) => work.steps);
	return inProjectStyle(root, steps.map((step) => oneLine(stepOf(execution, step)?.title ?? "")).join("\n\n"));
}

export async function stepCard(service: Service, id: string): Promise<StepCard> {
	const execution = executionOf(await openRun(service, id));
	const work = unsettledWork(execution);
	const ids = work.flatMap(({ steps }) => steps);
	const { shown } = recordOf(execution, ids[0] ?? "");
	const checkpoints = await Checkpoints.open(service.workspace);
	const diff = async (changes: Change[]): Promise<FileDiff[]> =>
		checkpoints && changes.length
			? readPatch(await checkpoints.patch(await untangle(checkpoints, changes), "--find-renames"))
			: [];

	return {
		name: nameSteps(execution, ids),
		steps: progressOf(execution).filter((step) => ids.includes(step.id ?? "")),
		files: checkpoints && (await diff(changesOf(work))),
		sinceAsked: await diff(shown ? changesSince(shown, changesOf(work)) : []),
		later: await diff(execution.unfinished),
		commitMessage: await commitMessageOf(service.workspace, execution),
	};
}

export function requireMessage(message: string): string {
	if (message.trim()) return message.trim();
	throw new GroundworkError("invalid", "Nothing was committed: the message is empty.");
}

export async function requireCheckpoints(workspace: Workspace): Promise<Checkpoints> {
	const checkpoints = await Checkpoints.open(workspace);
	if (checkpoints) return checkpoints;
	throw new GroundworkError("invalid", "Undo and step commits are off: this folder is not in a git repository.");
}

async function underReview(service: Service, id: string): Promise<RunLog> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	if (execution.checkout === "own" && unsettledWork(execution).length && !execution.isAgentWorking) return log;
	throw new GroundworkError("conflict", "No finished step waits for your review.");
}

/** That accepts its doubts too. With a `commitMessage` it is committed, and the short hash is given. */
export async function acceptWork(service: Service, id: string, commitMessage?: string): Promise<string | undefined> {
	const log = await underReview(service, id);
	const changes = changesOf(unsettledWork(executionOf(log)));

	const message = commitMessage === undefined ? undefined : requireMessage(commitMessage);
	const hash = message && (await commitChanges(await requireCheckpoints(service.workspace), changes, message));
	await decide(service, log, { type: "accepted" }, "accept");
	return hash;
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

/** How many entries of finished work an undo takes back, besides the unfinished changes. */
function entriesToUndo(execution: Execution, scope: "last" | "card"): number {
	if (scope === "card") return unsettledWork(execution).length;
	const last = execution.finished.at(-1);
	const isBeingReworked = last?.steps.some((step) => recordOf(execution, step).state !== "done");
	return last && (isBeingReworked || !execution.unfinished.length) ? 1 : 0;
}

export interface Undone {
	/** Such as "step 2", or "the changes of the unfinished step". */
	name: string;
	/** What to tell the agent. */
	message: string;
	/** The plan file, which has left the archive if it was there. */
	file: string;
}

/** Takes back the step in progress if it has changed anything, else the last finished one; or all that a card shows. */
export async function undoWork(service: Service, planFile: string, scope: "last" | "card" = "last"): Promise<Undone> {
	const { workspace } = service;
	const checkpoints = await requireCheckpoints(workspace);
	const log = await runOfPlan(service, planFile);
	const execution = log?.state.execution;
	requireFree(service, log);
	if (execution?.checkout === "private")
		throw new GroundworkError(
			"invalid",
			`This plan's work is on ${execution.output?.branch}, and not in your checkout.`,
		);

	if (log && execution && !log.holder) await recoverChanges(log, workspace, planFile);
	const count = execution ? entriesToUndo(execution, scope) : 0;
	if (!log || !execution || !(count || execution.unfinished.length))
		throw new GroundworkError("not-found", "There is no step to undo.");

	const work = execution.finished.slice(execution.finished.length - count);
	const steps = work.flatMap((each) => each.steps);
	await checkpoints.revert(joinChanges(changesOf(work), execution.unfinished));
	await decide(service, log, { type: "undone", count }, "undo");

	const file = reopenPlan(workspace, planFile);
	await log.append({ type: "saved", by: service.by, planFile: file });
	await showInFile(service, log, file, steps);
	const rest = isAllDone(execution) ? "what was changed after the last step" : "the changes of the unfinished step";
	const name = steps.length ? nameSteps(execution, steps) : rest;
	return { name, message: workUndone(name), file };
}
