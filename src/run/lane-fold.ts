// The part of the fold for steps that run side by side, and for a copy that takes in what has landed on its branch.
import { dropNotices, type Event, sendBack, setState, takeBackUnsettled } from "./evidence-fold.ts";
import { change, type Execution, isAllDone, planOf, recordOf, unsettledWork } from "./execution.ts";
import { failVerification } from "./final-fold.ts";
import { allLanes, emptyLane, inLane } from "./lanes.ts";
import { nextOpenStep } from "./readiness.ts";

/** From now on each step has a lane, if the plan gives an order and the one copy has the work of one step at most. */
export function openLanes(execution: Execution): void {
	if (execution.checkout === "own") execution.lanes = undefined;
	const { isAgentWorking, unfinished, unfinishedStep, hasChanged, hasRunTools, pause, steps } = execution;
	const begun = unfinished.length ? unfinishedStep : undefined;
	const hasLooseWork = (): boolean =>
		(unfinished.length > 0 && recordOf(execution, begun ?? "").state === "done") ||
		unsettledWork(execution).length > 0 ||
		Object.values(steps).some(({ setAside }) => setAside);
	const isWanted = execution.checkout === "private" && execution.jobs && planOf(execution).order.isGiven;
	if (execution.lanes || !isWanted || isAgentWorking || pause || hasLooseWork()) return;

	const { current, claims, notices } = execution;
	const own = current !== undefined && recordOf(execution, current).state !== "done" ? current : undefined;
	Object.assign(execution, emptyLane(), { lanes: new Map() });
	Object.assign(inLane(execution, begun), {
		unfinished,
		unfinishedStep: begun,
		hasChanged,
		hasRunTools,
		copy: begun ? 0 : undefined,
	});
	for (const claim of claims) inLane(execution, claim.step).claims.push(claim);
	for (const notice of notices) inLane(execution, "step" in notice ? notice.step : own).notices.push(notice);
}

export function onAssigned(execution: Execution, { step, copy }: Event<"assigned">): void {
	for (const lane of allLanes(execution)) if (lane.copy === copy) lane.copy = undefined;
	inLane(execution, step).copy = copy;
}

/** Where steps have lanes, the execution's own is for none of them. */
function stepInCopy(execution: Execution): string | undefined {
	return execution.lanes && !execution.lane ? undefined : nextOpenStep(execution);
}

function onConflict(execution: Execution, { conflicts, detail }: Event<"caught-up">): void {
	const files = [...new Set(conflicts.flat())];
	const claimed = [...takeBackUnsettled(execution), ...execution.claims.map(({ step }) => step)];
	const step = claimed[0] ?? stepInCopy(execution);
	const notice = { kind: "conflict", step, files, detail } as const;
	dropNotices(execution, (each) => each.kind === "conflict" && each.step === step);

	if (step && detail) {
		const { conflicts: earlier = [], untouchedConflicts = [] } = recordOf(execution, step);
		change(execution, step, {
			conflicts: [...earlier, ...conflicts],
			untouchedConflicts: [...untouchedConflicts, ...conflicts],
		});
	}

	// "Done. Anything else?" rests on the claim, and is no question now.
	if (claimed.length && execution.pause?.kind === "question") execution.pause = undefined;
	execution.hasClaimed ||= claimed.length > 0;
	// A new conflict is nobody's fault. To claim the step with its markers still there costs a try.
	for (const each of claimed) {
		if (detail) setState(execution, each, { state: "open" });
		else
			sendBack(
				execution,
				each,
				"check",
				(times) => `it was claimed ${times} times with a conflict in ${files.join(", ")}`,
			);
	}

	if (isAllDone(execution)) failVerification(execution, notice);
	else execution.notices.push(notice);
}

export function onCaughtUp(execution: Execution, event: Event<"caught-up">): void {
	const { files, merged, changes, conflicts } = event;
	if (execution.verification.stage === "passed") execution.verification.stage = "due";
	if (conflicts.length) onConflict(execution, event);

	// A check that has passed did so without what has landed since.
	const isTicked = (step: string): boolean => recordOf(execution, step).proof === "hand";
	const unsettled = unsettledWork(execution).flatMap(({ steps }) => steps);
	for (const step of unsettled.every(isTicked) ? [] : takeBackUnsettled(execution)) {
		setState(execution, step, { state: "open" });
		execution.claims.push({ step, via: "standing" });
	}

	execution.unfinished = [...execution.unfinished.filter(({ path }) => !merged.includes(path)), ...changes];
	const step = stepInCopy(execution);
	const hasSeenFiles = step !== undefined && recordOf(execution, step).hasBegun;
	if (hasSeenFiles && files.length) execution.notices.unshift({ kind: "caught-up", step, files });
}
