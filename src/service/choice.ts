// How much of a plan a person asks for: which of its steps, and how many at once.
import { endsOfRange, readReferences } from "../plan/after.ts";
import { allNeededBy, listNumbers, nameNumbers } from "../plan/graph.ts";
import { findStep, type Plan } from "../plan/parse.ts";
import type { StepProgress } from "../run/run.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { MAX_JOBS } from "../workspace/limits.ts";
import { clip } from "../workspace/text.ts";

export function requireJobs(jobs: number): number {
	if (Number.isInteger(jobs) && jobs >= 1 && jobs <= MAX_JOBS) return jobs;
	throw new GroundworkError("invalid", `From 1 to ${MAX_JOBS} steps can run at once, not ${jobs}.`);
}

function numbersIn(plan: Plan, reference: string): number[] {
	const [first = 0, last = first] = (endsOfRange(reference) ?? [reference]).map((name) => {
		const step = /^\d+$/.test(name) ? findStep(plan, name) : plan.steps.find(({ id }) => id === name);
		if (step) return step.number;
		throw new GroundworkError(
			"invalid",
			`There is no step ${clip(name, 40)}: the plan has steps 1 to ${plan.steps.length}.`,
		);
	});
	return plan.steps.slice(Math.min(first, last) - 1, Math.max(first, last)).map(({ number }) => number);
}

/** The numbers of the steps that `text` names, such as "1-2, 5". Throws unless those can be done by themselves. */
export function chooseSteps(plan: Plan, text: string, steps: StepProgress[]): number[] {
	const references = readReferences(text);
	if (!references?.length)
		throw new GroundworkError("invalid", `"${clip(text, 60)}" names no steps. Give numbers or ids, as in 1-2,5.`);

	const ascending = (numbers: Iterable<number>): number[] => [...new Set(numbers)].sort((a, b) => a - b);
	const chosen = ascending(references.flatMap((reference) => numbersIn(plan, reference)));
	const isLeft = (number: number): boolean => steps[number - 1]?.state !== "done";
	if (!chosen.some(isLeft)) throw new GroundworkError("invalid", `Nothing is left to do in ${nameNumbers(chosen)}.`);

	const needed = plan.order.isGiven ? ascending(allNeededBy(plan.steps, chosen.filter(isLeft))) : [];
	const missing = needed.filter((number) => isLeft(number) && !chosen.includes(number));
	if (!missing.length) return chosen;
	const all = listNumbers(ascending([...chosen, ...missing])).replaceAll(" ", "");
	throw new GroundworkError("invalid", `The chosen steps need ${nameNumbers(missing)} first. Choose ${all} instead.`);
}
