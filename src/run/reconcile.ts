// How a plan file stands to its run. Steps are the same by id or, where a text has no ids, by exact title; never by
// position. All of this is pure: `plan-sync.ts` acts on it, and views use it to show a file that nobody has synced.
import { randomBytes } from "node:crypto";
import type { Plan, Step } from "../plan/parse.ts";
import { planTerms } from "../plan/terms.ts";
import { type Execution, planOf, recordOf } from "./execution.ts";
import type { ExecutionDecision, ExecutionReport, Revision } from "./execution-events.ts";

/** For each step of `plan` that the run knows, its id there. */
export function idsInRun(execution: Execution, plan: Plan): Map<Step, string> {
	const known = planOf(execution);
	const byId = new Map(known.steps.map((step) => [step.writtenId ?? step.id, step]));
	const ids = new Map<Step, string>();
	for (const step of plan.steps) {
		const same = byId.get(step.id ?? "");
		if (same) ids.set(step, same.id);
	}
	if (plan.title !== known.title) return ids;

	const taken = new Set(ids.values());
	const byTitle = Map.groupBy(known.steps, ({ title }) => title);
	for (const step of plan.steps.filter((each) => !ids.has(each))) {
		const same = byTitle.get(step.title)?.find(({ id, writtenId, checks }) => {
			// A finished step is no evidence for a namesake with another check.
			const isOtherWork = recordOf(execution, id).state === "done" && checks.join("\n") !== step.checks.join("\n");
			return !taken.has(id) && !(step.id && writtenId) && !isOtherWork;
		});
		if (!same) continue;
		ids.set(step, same.id);
		taken.add(same.id);
	}
	return ids;
}

/** `plan` as a run keeps it. Its steps have the ids that they have in `execution`, else their own, else new ones. */
export function revisionOf(plan: Plan, execution?: Execution): Revision {
	const known = execution && idsInRun(execution, plan);
	const ids = plan.steps.map((step) => known?.get(step) ?? step.id ?? `p_${randomBytes(4).toString("hex")}`);
	return { text: plan.text, ids };
}

export function revisedEvent(execution: Execution, plan: Plan): ExecutionDecision {
	const isNewWork = planTerms(plan) !== planTerms(planOf(execution));
	return { type: "revised", revision: revisionOf(plan, execution), isNewWork };
}

export type BoxEvent = Extract<ExecutionDecision | ExecutionReport, { type: "set" | "claimed" }>;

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
		if (step.state === "done" && execution.isAgentWorking) return [{ type: "claimed", step: id, via: "tick" }];
		return [{ type: "set", step: id, state: step.state, reason: step.blocked }];
	});
}
