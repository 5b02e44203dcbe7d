// What a person does to the work on a plan: set a step's state, look at the last step, accept it, commit it or undo it.

import { Checkpoints, joinChanges } from "../checkout/checkpoints.ts";
import { commitChanges } from "../checkout/commit.ts";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import { mintIds } from "../plan/ids.ts";
import type { Step, StepState } from "../plan/parse.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changeJournal, type Finished, noteStep, readJournal } from "./journal.ts";

/** `step` as the file has it now, with an id. It is found by its id or, having none yet, by its place and title. */
export async function withId(workspace: Workspace, file: string, step: Step): Promise<Step & { id: string }> {
	const isIt = (each: Step): boolean =>
		step.id ? each.id === step.id : each.number === step.number && each.title === step.title;
	const found = (await editPlan(workspace, file, (plan) => mintIds(plan, plan.steps.filter(isIt)))).steps.find(isIt);
	if (found?.id) return { ...found, id: found.id };
	throw new GroundworkError("conflict", `Step ${step.number} is no longer in the plan. Look at the plan again.`);
}

async function setStates(
	workspace: Workspace,
	file: string,
	ids: string[],
	state: StepState,
	reason?: string,
): Promise<void> {
	await changeJournal(workspace, file, (journal) => {
		for (const id of ids) noteStep(journal, id, { doneBy: undefined, failures: 0 });
		if (state === "done") journal.trusted?.push(...ids);
	});
	await editPlan(workspace, file, (plan) =>
		plan.steps.filter(({ id = "" }) => ids.includes(id)).flatMap((step) => setStepState(plan, step, state, reason)),
	);
}

/** A person's tick needs no check, even while an agent works. */
export async function setStateByHand(
	workspace: Workspace,
	file: string,
	step: Step,
	state: StepState,
	reason?: string,
): Promise<void> {
	await setStates(workspace, file, [(await withId(workspace, file, step)).id], state, reason);
}

/** Unticks what an agent had ticked, unchecked, when its process was killed. */
export async function withdrawClaims(workspace: Workspace, file: string): Promise<void> {
	const { trusted } = readJournal(workspace, file);
	const ticked = readPlan(workspace, file).steps.filter(
		({ id = "", state }) => state === "done" && trusted?.includes(id) === false,
	);
	if (ticked.length)
		await setStates(
			workspace,
			file,
			ticked.flatMap(({ id }) => id ?? []),
			"open",
		);
}

export interface LastWork extends Finished {
	/** "step 2", "steps 2, 3". */
	name: string;
	titles: string[];
}

/** The steps that were finished last, if any. */
export function lastWork(workspace: Workspace, file: string): LastWork | undefined {
	const finished = readJournal(workspace, file).finished.at(-1);
	if (!finished) return undefined;
	const steps = readPlan(workspace, file).steps.filter(({ id = "" }) => finished.steps.includes(id));
	const name = `step${steps.length > 1 ? "s" : ""} ${steps.map(({ number }) => number).join(", ")}`;
	return { ...finished, name, titles: steps.map(({ title }) => oneLine(title)) };
}

async function requireCheckpoints(workspace: Workspace): Promise<Checkpoints> {
	const checkpoints = await Checkpoints.open(workspace);
	if (checkpoints) return checkpoints;
	throw new GroundworkError("invalid", "Undo and step commits are off: this folder is not in a git repository.");
}

/** Undefined outside git. */
export async function diffOfWork(workspace: Workspace, work: Finished): Promise<string | undefined> {
	return (await Checkpoints.open(workspace))?.patch(work.changes);
}

export async function acceptLastWork(workspace: Workspace, file: string): Promise<void> {
	await changeJournal(workspace, file, ({ finished }) => Object.assign(finished.at(-1) ?? {}, { accepted: true }));
}

export async function commitWork(workspace: Workspace, work: LastWork): Promise<string> {
	return commitChanges(await requireCheckpoints(workspace), work.changes, work.titles.join("\n\n"));
}

/** Takes back the step in progress if it has changed anything, else the last finished one. Gives what it took back. */
export async function undoLastWork(workspace: Workspace, file: string): Promise<string> {
	const checkpoints = await requireCheckpoints(workspace);
	const { unfinished } = readJournal(workspace, file);
	const last = lastWork(workspace, file);
	const reopened = readPlan(workspace, file).steps.some(
		({ id = "", state }) => last?.steps.includes(id) && state !== "done",
	);
	const work = unfinished.length && !reopened ? undefined : last;
	if (!work && !unfinished.length) throw new GroundworkError("not-found", "There is no step to undo.");
	await checkpoints.revert(joinChanges(work?.changes ?? [], unfinished));
	await changeJournal(workspace, file, (journal) => {
		journal.unfinished = [];
		if (work) journal.finished.pop();
	});
	await setStates(workspace, file, work?.steps ?? [], "open");
	return work?.name ?? "the changes of the unfinished step";
}
