// How far each step has got, for screens and briefs.
import { isWork } from "../checkout/changes.ts";
import type { Plan, Step } from "../plan/parse.ts";
import { type Execution, isAllDone, planOf, recordOf } from "./execution.ts";
import type { Proof } from "./execution-events.ts";
import { isChosen } from "./readiness.ts";
import { boxEvents, hasSameChecks, idsInRun } from "./reconcile.ts";
import type { RunDoubt, StepProgress } from "./run.ts";

/** Why a step counts as done, in words for the user. */
const PROOF_LABELS: Record<Proof, string> = {
	proven: "proven",
	passed: "check passed",
	word: "unchecked: the agent's word",
	hand: "ticked by hand",
	waived: "check waived",
};

/** Empty for a step that is not done. */
export function describeProof({ proof, doubts }: StepProgress): string {
	const isDoubted = doubts.some(({ isAccepted }) => !isAccepted);
	return proof ? `${PROOF_LABELS[proof]}${isDoubted ? ", in doubt" : ""}` : "";
}

/** A step that no run knows is what its box says. */
function asWritten({ id, number, title, state, after, blocked }: Step): StepProgress {
	const proof = state === "done" ? "hand" : null;
	const nothing = { results: [], before: [], doubts: [], changed: [], drift: [] };
	return { id: id ?? null, number, title, state, after, proof, blocked, working: false, ...nothing };
}

function asRecorded(execution: Execution, step: Step, id: string, changed: string[] = []): StepProgress {
	const { blocked, results, before = [], doubts = [], report, conflicts, ...record } = recordOf(execution, id);
	// What lands before it may still send it back.
	const isLanding =
		execution.lanes !== undefined && execution.finished.some(({ lane, settled }) => lane === id && !settled);
	const { state, proof = null } = isLanding ? ({ state: "open", proof: undefined } as const) : record;
	const { isAgentWorking, current } = execution.lanes?.get(id) ?? execution;
	// Changes are named from the top of the repo, and drift from the project.
	const drift = execution.drift.filter((name) => changed.some((file) => `/${file}`.endsWith(`/${name}`)));
	return {
		...asWritten(step),
		state,
		proof,
		blocked: blocked?.reason,
		isLeftOut: !isChosen(execution, id) || undefined,
		working: isAgentWorking && current === id && state === "open",
		results,
		before,
		doubts: state === "done" ? doubts : [],
		report,
		changed,
		drift,
		conflicts: conflicts && [...new Set(conflicts.flat())],
		conversation: execution.conversations[id]?.file,
	};
}

function changedFiles({ finished }: Execution): Map<string, string[]> {
	return new Map(
		finished.flatMap(({ steps, changes }) => steps.map((id) => [id, changes.filter(isWork).map(({ path }) => path)])),
	);
}

/** The steps of the text that runs. */
export function progressOf(execution: Execution): StepProgress[] {
	const changed = changedFiles(execution);
	return planOf(execution).steps.map((step) => asRecorded(execution, step, step.id, changed.get(step.id)));
}

/** The steps of a plan file, with what its run knows of them and the ticks that a person has made since. */
export function progressOfFile(plan: Plan, execution: Execution | undefined): StepProgress[] {
	if (!execution) return plan.steps.map(asWritten);

	const ids = idsInRun(execution, plan);
	const changed = changedFiles(execution);
	const known = new Map(planOf(execution).steps.map((step) => [step.id, step]));
	const setByHand = new Set(boxEvents(execution, plan, ids).flatMap(({ type, step }) => (type === "set" ? step : [])));
	return plan.steps.map((step) => {
		const id = ids.get(step) ?? step.id;
		if (!id || setByHand.has(id)) return asWritten(step);

		// A finished step is checked again once its new check is approved.
		const progress = asRecorded(execution, step, id, changed.get(id));
		const was = known.get(id);
		const hasNewCheck = was && step.checks.length > 0 && !hasSameChecks(step, was);
		const isUnproven = hasNewCheck && progress.state === "done" && progress.proof !== "hand";
		return isUnproven ? { ...progress, state: "open", proof: null, results: [], doubts: [] } : progress;
	});
}

/** The doubts that nobody has accepted: those of the steps, then those about what followed the last. */
export function openDoubts(execution: Execution): RunDoubt[] {
	const ofSteps = execution.revision.ids.flatMap((step, index) => {
		const { state, doubts = [] } = recordOf(execution, step);
		return state === "done" ? doubts.map((doubt) => ({ step, number: index + 1, ...doubt })) : [];
	});
	const ofPlan = isAllDone(execution) ? execution.verification.doubts : [];
	const all = [...ofSteps, ...ofPlan.map((doubt) => ({ step: null, number: null, ...doubt }))];
	return all.filter(({ isAccepted }) => !isAccepted);
}
