// Undo and redo, in the user's own checkout.
import path from "node:path";
import { type Change, isDeliberate, isRecorded, isWork, joinChanges, withoutUnsure } from "../checkout/changes.ts";
import { ownCheckout } from "../checkout/checkout.ts";
import { blobIn } from "../checkout/entries.ts";
import type { Snapshots } from "../checkout/snapshots/store.ts";
import { findUnwatchedChanges } from "../checkout/snapshots/survey.ts";
import { exportEarlier, planTakeBack, type TakeBack } from "../checkout/snapshots/take-back.ts";
import { NOT_RECORDED } from "../checkout/snapshots/tracker.ts";
import { changesOf, type Execution, isAllDone, recordOf, unsettledWork } from "../run/execution.ts";
import { executionOf, planFileOf } from "../run/plan-sync.ts";
import { workRedone, workUndone } from "../run/prompts.ts";
import { recoverChanges } from "../run/recovery.ts";
import type { RunLog } from "../run/store.ts";
import { carryOut } from "../run/undo.ts";
import { nameSteps } from "../run/waits.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { askGit } from "../workspace/git.ts";
import { listSome } from "../workspace/text.ts";
import { askAbout, requireSnapshots, requireStored, type Vouch } from "./commits.ts";
import { decide } from "./launch.ts";
import { requireFree, runOfPlan } from "./plans.ts";
import type { Service } from "./service.ts";

const MAX_LOOKED_UP = 100;

export interface UndoOptions {
	/** The step in progress if it has changed anything, else the last finished one; or all that a card shows. */
	scope: "last" | "card";
	/** Whether later edits on the same lines go too. */
	overwrites?: boolean;
	vouch: Vouch;
}

export interface Undone {
	/** What to tell the user, and the agent. */
	report: string;
	message: string;
	/** Whether something stays that the user may not expect to. */
	isPartial: boolean;
	/** The plan file, which has left the archive if it was there. */
	file: string;
}

/** How many entries of finished work an undo takes back, besides the unfinished changes. */
function entriesToUndo(execution: Execution, scope: UndoOptions["scope"]): number {
	if (scope === "card") return unsettledWork(execution).length;
	const last = execution.finished.at(-1);
	const isBeingReworked = last?.steps.some((step) => recordOf(execution, step).state !== "done");
	return last && (isBeingReworked || !execution.unfinished.some(isDeliberate)) ? 1 : 0;
}

/** From when to when the agent worked on `steps` or, without any, on what is unfinished. */
function timeOf(execution: Execution, steps: string[]): [number, number] {
	const records = (steps.length ? steps : [execution.unfinishedStep ?? ""]).map((id) => recordOf(execution, id));
	const ends = records.map(({ state, endedAt }) => (state === "done" && endedAt) || Infinity);
	return [Math.min(...records.map(({ startedAt = Infinity }) => startedAt)), Math.max(...ends)];
}

function nameOfWork(execution: Execution, steps: string[]): string {
	if (steps.length) return nameSteps(execution, steps);
	return isAllDone(execution) ? "what was changed after the last step" : "the changes of the unfinished step";
}

async function openOwnRun(service: Service, planFile: string, verb: string): Promise<[RunLog, Snapshots]> {
	const log = await runOfPlan(service, planFile);
	const snapshots = await requireSnapshots(service.workspace, log?.folder ?? "");
	const execution = log?.state.execution;
	requireFree(service, log);
	if (!log || !execution) throw new GroundworkError("not-found", `There is no step to ${verb}.`);
	if (execution.checkout === "private")
		throw new GroundworkError(
			"invalid",
			`This plan's work is on ${execution.output?.branch}, and not in your checkout.`,
		);
	return [log, snapshots];
}

/** Whatever fails before the run's log has the new line has changed nothing. */
async function allOrNothing<T>(log: RunLog, done: "undone" | "redone", work: () => Promise<T>): Promise<T> {
	const { lastSwap } = executionOf(log);
	try {
		return await work();
	} catch (error) {
		const hasHappened = executionOf(log).lastSwap !== lastSwap;
		const outcome = hasHappened
			? `The work is ${done}, but the plan file does not show that yet`
			: `Nothing was ${done}`;
		throw new GroundworkError("conflict", `${outcome}: ${describeError(error)}`);
	}
}

function describeRest({ merged, unrecorded }: TakeBack, left: string[]): string[] {
	const lost = unrecorded.map((name) =>
		name === `${NOT_RECORDED.path}/` ? "all that some of its tools changed" : name,
	);
	const edited = merged.filter((name) => !left.includes(name));
	return [
		unrecorded.length && `Not restored, since no snapshot holds it: ${listSome(lost, 20)}.`,
		left.length && `What may be yours is left in ${listSome(left, 20)}.`,
		edited.length && `Your own edits are still in ${listSome(edited)}.`,
	].flatMap((sentence) => sentence || []);
}

async function describeKept({ top }: Snapshots, changes: Change[], { moves, unrecorded }: TakeBack): Promise<string> {
	if (!moves.length && !unrecorded.length && changes.some((change) => isWork(change) && !change.unsure))
		return "Its changes were not in your files; a stash or another branch may still have them.";

	const names = moves
		.filter(({ from }) => blobIn(from))
		.map((move) => move.path)
		.slice(0, MAX_LOOKED_UP);
	const inCommit = names.length ? await askGit(top, ["ls-tree", "-z", "HEAD", "--", ...names]) : "";
	const isCommitted = moves.some(({ from }) => blobIn(from) && inCommit?.includes(` ${blobIn(from)}\t`));
	return `${isCommitted ? "Its commit stays. " : ""}What it replaced is kept, and /plan:redo brings that back.`;
}

/** Undefined if the user, being asked, has called it off. */
export async function undoWork(service: Service, planFile: string, options: UndoOptions): Promise<Undone | undefined> {
	const { workspace, by } = service;
	const [log, snapshots] = await openOwnRun(service, planFile, "undo");
	const execution = executionOf(log);
	if (!log.holder) await recoverChanges(log, await ownCheckout(workspace, service.shell, log.folder), planFile);

	const count = entriesToUndo(execution, options.scope);
	if (!count && !execution.unfinished.some(isDeliberate))
		throw new GroundworkError("not-found", "There is no step to undo.");
	const work = execution.finished.slice(execution.finished.length - count);
	const all: Change[] = joinChanges(changesOf(work), execution.unfinished);

	const seen = log.updates.length;
	await requireStored(
		snapshots,
		all.map(({ from }) => from),
		"undone",
	);
	const answer = await askAbout(snapshots, all.filter(isRecorded), options.vouch);
	if (!answer) return undefined;
	if (answer.left.length && !withoutUnsure(all, answer.agents).some(isDeliberate))
		throw new GroundworkError(
			"invalid",
			`Nothing was undone: all that changed may be yours (${listSome(answer.left)}).`,
		);

	const steps = work.flatMap((each) => each.steps);
	const unwatched = await findUnwatchedChanges(
		snapshots.top,
		timeOf(execution, steps),
		new Set(all.map((change) => change.path)),
	);
	const plan = await allOrNothing(log, "undone", async () => {
		await log.refresh();
		if (log.updates.length !== seen) throw new Error("the run has gone on meanwhile. Look at it again.");

		// What was not recorded is not touched, but named.
		const named = all.filter((change) => !isRecorded(change)).map((change) => change.path);
		const found = await planTakeBack(snapshots, withoutUnsure(all, [...answer.agents, ...named]), options.overwrites);
		found.unrecorded = [...new Set([...found.unrecorded, ...unwatched])];
		const { moves, overlapping } = found;
		if (overlapping.length && !options.overwrites) {
			const advice = "`/plan:undo force` goes ahead, and keeps the edit for `/plan:redo`.";
			throw new Error(`${listSome(overlapping)} changed since, and undo would lose that edit. ${advice}`);
		}
		await carryOut(workspace, log, snapshots, { by, moves, steps }, (swap) =>
			decide(service, log, { type: "undone", count, moves, swap }, "undo"),
		);
		return found;
	});

	const name = nameOfWork(execution, steps);
	const { left } = answer;
	return {
		report: [`Undid ${name}.`, ...describeRest(plan, left), await describeKept(snapshots, all, plan)].join(" "),
		message: workUndone(name, [...plan.unrecorded, ...left]),
		isPartial: plan.unrecorded.length > 0,
		file: planFileOf(workspace, log.state) ?? planFile,
	};
}

/** Takes back the latest undo. */
export async function redoWork(service: Service, planFile: string): Promise<Undone> {
	const { workspace, by } = service;
	const [log, snapshots] = await openOwnRun(service, planFile, "redo");
	const execution = executionOf(log);
	const undone = execution.undone.at(-1);
	if (!undone) throw new GroundworkError("not-found", "There is no undo to take back.");

	const steps = undone.steps.map(({ id }) => id);
	const plan = await allOrNothing(log, "redone", async () => {
		const found = await planTakeBack(snapshots, undone.moves);
		const { moves, overlapping } = found;
		if (overlapping.length) {
			const folder = path.join(log.folder, "undone", String(execution.undone.length));
			await exportEarlier(snapshots, undone.moves, folder);
			throw new Error(`${listSome(overlapping)} changed since the undo. The files that it replaced are in ${folder}.`);
		}
		await carryOut(workspace, log, snapshots, { by, moves, steps }, (swap) =>
			decide(service, log, { type: "redone", swap }, "redo"),
		);
		return found;
	});

	const name = nameOfWork(
		execution,
		undone.work.flatMap((each) => each.steps),
	);
	return {
		report: [
			`Brought back ${name}.`,
			...describeRest(plan, []),
			...(isAllDone(execution) ? ["/plan:run finishes the plan."] : []),
		].join(" "),
		message: workRedone(name),
		isPartial: plan.unrecorded.length > 0,
		file: planFileOf(workspace, log.state) ?? planFile,
	};
}
