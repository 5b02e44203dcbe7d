// What undo and redo do to the state. An undo remembers what it took out, so that redo can put it back.
import { joinChanges } from "../checkout/changes.ts";
import { type Event, NO_EVIDENCE, setState } from "./evidence-fold.ts";
import { type Execution, recordOf, stepOf } from "./execution.ts";
import { hasSameChecks, isSameWork } from "./reconcile.ts";
import { dropStaleDrift, setAside, takeUp } from "./work-fold.ts";

export function onUndone(execution: Execution, { count, moves = [], swap }: Event<"undone">): void {
	const work = execution.finished.splice(execution.finished.length - count);
	const { unfinishedStep = execution.current, unfinished, drift } = execution;
	const isBegun = unfinishedStep && unfinished.length && recordOf(execution, unfinishedStep).state !== "done";
	const ids = [...work.flatMap(({ steps }) => steps), ...(isBegun ? [unfinishedStep] : [])];

	const steps = ids.map((id) => ({ id, step: stepOf(execution, id), record: recordOf(execution, id) }));
	execution.undone.push({ moves, work, unfinished, unfinishedStep, steps, drift });
	execution.lastSwap = swap;

	for (const id of ids) setState(execution, id, { state: "open", ...NO_EVIDENCE, wasUndone: true });
	execution.verification.stage = "due";
	execution.review = undefined;
	execution.unfinished = [];
	execution.hasChanged = false;
	// What was set aside is the next thing to undo.
	takeUp(
		execution,
		execution.revision.ids.findLast((id) => recordOf(execution, id).setAside),
	);
	dropStaleDrift(execution);
}

export function onRedone(execution: Execution, { swap }: Event<"redone">): void {
	const undone = execution.undone.pop();
	if (!undone) return;
	execution.lastSwap = swap;

	// A step gets its proof back only if it still asks for the same.
	for (const { id, step, record } of undone.steps) {
		const now = stepOf(execution, id);
		const isSame = step && now && isSameWork(now, step) && hasSameChecks(now, step);
		if (isSame && recordOf(execution, id).state === "open")
			setState(execution, id, { wasUndone: undefined, ...record });
	}

	execution.finished.push(...undone.work);
	if (execution.unfinishedStep !== undone.unfinishedStep) setAside(execution);
	takeUp(execution, undone.unfinishedStep);
	execution.unfinished = joinChanges(execution.unfinished, undone.unfinished);
	execution.hasChanged = execution.unfinished.length > 0;
	execution.drift = [...new Set([...undone.drift, ...execution.drift])];
	execution.verification.stage = "due";
}
