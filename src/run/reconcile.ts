// How a plan file stands to its run. Steps are the same by id or, where a text has no ids, by exact title; never by
// position. All of this is pure: `plan-sync.ts` acts on it, and views use it to show a file that nobody has synced.
import { randomBytes } from "node:crypto";
import type { Plan, Step } from "../plan/parse.ts";
import { planTerms, stepTerms } from "../plan/terms.ts";
import { type Execution, planOf, type RunStep, recordOf } from "./execution.ts";
import type { ExecutionDecision, ExecutionReport, Revision } from "./execution-events.ts";
import { allLanes } from "./lanes.ts";

export const hasSameChecks = (a: Step, b: Step): boolean => a.checks.join("\n") === b.checks.join("\n");

export function isSameWork(a: Step, b: Step): boolean {
	const files = (step: Step): string => step.files.map(({ path }) => path).join("\n");
	return a.title === b.title && files(a) === files(b);
}

/** Pairs steps that have the same text. Where some of several alike were deleted, the last ones are taken to be left. */
function pairByText(steps: Step[], known: RunStep[]): [Step, RunStep][] {
	const knownByText = Map.groupBy(known, stepTerms);
	return [...Map.groupBy(steps, stepTerms)].flatMap(([text, alike]) => {
		const candidates = knownByText.get(text)?.slice(-alike.length) ?? [];
		return candidates.map((same, index): [Step, RunStep] => [alike[index] as Step, same]);
	});
}

/** For each step of `plan` that the run knows, its id there. */
export function idsInRun(execution: Execution, plan: Plan): Map<Step, string> {
	const known = planOf(execution);
	const ids = new Map<Step, string>();
	const free = new Set(known.steps);
	const unmatched = (): Step[] => plan.steps.filter((step) => !ids.has(step));
	const pair = (step: Step, same: RunStep | undefined): void => {
		const hasOtherId = step.id && same?.writtenId && step.id !== same.writtenId;
		if (same && !hasOtherId && free.delete(same)) ids.set(step, same.id);
	};

	const byId = new Map(known.steps.map((step) => [step.writtenId ?? step.id, step]));
	for (const step of plan.steps) pair(step, byId.get(step.id ?? ""));

	// Under another title it is another plan, unless most of its steps are the same word for word.
	const pairs = pairByText(unmatched(), [...free]);
	if (plan.title !== known.title && (ids.size + pairs.length) * 2 <= known.steps.length) return ids;
	for (const [step, same] of pairs) pair(step, same);

	// A finished step is no evidence for a namesake with other files or another check.
	const byTitle = Map.groupBy(free, ({ title }) => title);
	for (const step of unmatched()) {
		const fits = (same: RunStep): boolean =>
			recordOf(execution, same.id).state !== "done" || (isSameWork(step, same) && hasSameChecks(step, same));
		pair(
			step,
			byTitle.get(step.title)?.find((same) => free.has(same) && fits(same)),
		);
	}
	return ids;
}

/** `plan` as a run keeps it. Its steps have the ids that they have in `execution`, else their own, else new ones. */
export function revisionOf(plan: Plan, execution?: Execution): Revision {
	const known = execution && idsInRun(execution, plan);
	const ids = plan.steps.map((step) => known?.get(step) ?? step.id ?? `p_${randomBytes(4).toString("hex")}`);
	return { text: plan.text, ids };
}

export function revisedEvent(
	execution: Execution,
	plan: Plan,
	revision = revisionOf(plan, execution),
): ExecutionDecision {
	const isNewWork = planTerms(plan) !== planTerms(planOf(execution));
	return { type: "revised", revision, isNewWork };
}

export type BoxEvent = Extract<ExecutionDecision | ExecutionReport, { type: "set" | "claimed" | "blocked" }>;

/**
 * What the boxes that have changed in the file mean. A tick is a person's, unless an agent was at work: then it is a
 * claim. A step that the run has yet to hear of goes by its own id.
 */
export function boxEvents(execution: Execution, plan: Plan, ids = idsInRun(execution, plan)): BoxEvent[] {
	return plan.steps.flatMap((step): BoxEvent[] => {
		const id = ids.get(step) ?? step.id;
		if (!id) return [];

		const isUntouched = step.state === (execution.boxes[id] ?? "open");
		if (isUntouched || step.state === recordOf(execution, id).state) return [];
		if (step.state === "done" && allLanes(execution).some(({ isAgentWorking }) => isAgentWorking))
			return [{ type: "claimed", step: id, via: "tick" }];
		if (step.state === "blocked" && execution.isAgentWorking && execution.checkout === "own")
			return [{ type: "blocked", step: id, reason: step.blocked ?? "no reason given" }];
		return [{ type: "set", step: id, state: step.state, reason: step.blocked }];
	});
}
