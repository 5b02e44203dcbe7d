// Which step each change belongs to. Undo, cards and step commits rest on this part of the fold.
import { type Change, isDeliberate, isWork, joinChanges, withoutUnsure } from "../checkout/changes.ts";
import { change, changesOf, type Execution, isManual, isWatched, recordOf, unsettledWork } from "./execution.ts";
import type { Work } from "./execution-events.ts";
import { allLanes } from "./lanes.ts";

export function settleAll(execution: Execution): void {
	for (const work of unsettledWork(execution)) work.settled = true;
}

/** Keeps the unfinished changes with the step that they were made for, while another is worked on. */
export function setAside(execution: Execution): void {
	const { unfinished, unfinishedStep } = execution;
	if (!unfinishedStep || !unfinished.length) return;
	change(execution, unfinishedStep, { setAside: unfinished });
	execution.unfinished = [];
}

/** Makes the unfinished changes those of `step`, with any that were set aside for it. */
export function takeUp(execution: Execution, step: string | undefined): void {
	execution.unfinishedStep = step;
	const earlier = step && recordOf(execution, step).setAside;
	if (!earlier) return;
	execution.unfinished = joinChanges(earlier, execution.unfinished);
	change(execution, step, { setAside: undefined });
}

export function addChanges(execution: Execution, changes: Change[]): void {
	const { current, unfinishedStep } = execution;
	// What an agent changed after its step was done counts for the next.
	const wasLeftOpen = unfinishedStep !== undefined && recordOf(execution, unfinishedStep).state !== "done";
	if (wasLeftOpen && unfinishedStep !== current) setAside(execution);

	const { untouchedConflicts } = recordOf(execution, current ?? "");
	const isTouched = (paths: string[]): boolean => changes.some(({ path, staged }) => !staged && paths.includes(path));
	if (current && untouchedConflicts)
		change(execution, current, { untouchedConflicts: untouchedConflicts.filter((paths) => !isTouched(paths)) });

	takeUp(execution, current);
	execution.unfinished = joinChanges(execution.unfinished, changes);
	if (changes.length && !changes.some(isDeliberate)) return;
	execution.hasChanged = true;
	Object.assign(execution.rounds.at(-1) ?? {}, { hasChanged: true });
}

export function disown(execution: Execution, files: string[], within: "unsettled" | "all"): void {
	const without = (changes: Change[]): Change[] =>
		withoutUnsure(
			changes,
			changes.flatMap(({ path }) => (files.includes(path) ? [] : path)),
		);
	for (const work of within === "all" ? execution.finished : unsettledWork(execution))
		work.changes = without(work.changes);
	if (within === "all") execution.unfinished = without(execution.unfinished);
	dropStaleDrift(execution);
}

/** Changes are named from the top of the repo, and drift from the project. */
export function dropStaleDrift(execution: Execution): void {
	const unfinished = allLanes(execution).flatMap((lane) => lane.unfinished);
	const changed = joinChanges(changesOf(execution.finished), unfinished).map(({ path }) => `/${path}`);
	execution.drift = execution.drift.filter((name) => changed.some((file) => file.endsWith(`/${name}`)));
}

export function addToLastWork({ finished }: Execution, changes: Change[]): void {
	const last = finished.at(-1);
	if (last) last.changes = joinChanges(last.changes, changes);
}

/**
 * Files the unfinished changes under the step. They join its earlier ones if it was reworked before being settled. Work
 * that `isHeld` waits for a person's review, however the run is watched.
 */
export function finishStep(execution: Execution, id: string, together: boolean, isHeld = false): void {
	const { unfinishedStep } = execution;
	if (unfinishedStep && recordOf(execution, unfinishedStep).state === "blocked") setAside(execution);
	takeUp(execution, id);

	const reworked = unsettledWork(execution).findIndex(({ steps }) => steps.includes(id));
	const sharesChanges = together && !execution.lane;
	const earlier =
		reworked < 0 ? execution.finished.slice(sharesChanges ? -1 : Infinity) : unsettledWork(execution).slice(reworked);
	execution.finished = execution.finished.filter((work) => !earlier.includes(work));

	const steps = [...new Set([...earlier.flatMap((work) => work.steps), id])];
	const changes = [...earlier.map((work) => work.changes), execution.unfinished].reduce(joinChanges);
	// Work that is done while a step awaits review is reviewed with it.
	const isReviewed = isHeld || isWatched(execution) || earlier.some((work) => !work.settled && !isManual(execution));
	const settled = execution.checkout === "own" && !isReviewed && unsettledWork(execution).length === 0;
	execution.finished.push({ steps, changes, settled, lane: execution.lane });
	execution.unfinished = [];
	execution.hasChanged = false;
	execution.hasRunTools = false;
}

/** All that a commit could hold of the work that the step would have, were it finished now. One that was reopened has some on file already. */
export function workOf(execution: Execution, id: string, together: boolean): Work {
	const trial = { ...execution, steps: { ...execution.steps }, finished: [...execution.finished] };
	finishStep(trial, id, together);
	const own = trial.finished.filter(({ steps }) => steps.includes(id));
	return { ...(own.at(-1) as Work), changes: changesOf(own).filter(isWork) };
}

/** A person who ticks the step that the agent was changing files for has seen that work, and it is that step's. */
export function finishByHand(execution: Execution, id: string): void {
	if (execution.unfinishedStep !== id || !execution.unfinished.length) return;
	finishStep(execution, id, false);
	if (execution.checkout === "own" && unsettledWork(execution).length === 1) settleAll(execution);
}
