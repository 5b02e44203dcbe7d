// The steps of a plan as a graph. Steps are known by their numbers, from 1.

export interface Node {
	number: number;
	/** The numbers of the steps that it needs. */
	after: number[];
}

/** For each step, the steps that need it. */
function dependentsOf<T extends Node>(steps: T[]): T[][] {
	const dependents = steps.map((): T[] => []);
	for (const step of steps) for (const needed of step.after) dependents[needed - 1]?.push(step);
	return dependents;
}

/** Each group needs only earlier ones, so its steps can run side by side. Steps in or after a circle are left out. */
export function stagesOf<T extends Node>(steps: T[]): T[][] {
	const dependents = dependentsOf(steps);
	const unmet = new Map(steps.map((step) => [step, step.after.length]));
	const meetsLastNeed = (step: T): boolean => unmet.set(step, (unmet.get(step) ?? 0) - 1).get(step) === 0;

	const stages: T[][] = [];
	for (let stage = steps.filter(({ after }) => !after.length); stage.length; ) {
		stages.push(stage.sort((a, b) => a.number - b.number));
		stage = stage.flatMap(({ number }) => dependents[number - 1]?.filter(meetsLastNeed) ?? []);
	}
	return stages;
}

/** The numbers of some steps of which each is after the next, and the last after the first. */
export function findCircle(steps: Node[]): number[] | undefined {
	const placed = new Set(stagesOf(steps).flat());
	const isStuck = (step: Node | undefined): boolean => step !== undefined && !placed.has(step);

	const path = new Set<number>();
	let step = steps.find(isStuck);
	while (step && !path.has(step.number)) {
		path.add(step.number);
		step = step.after.map((number) => steps[number - 1]).find(isStuck);
	}
	return step && [...path].slice([...path].indexOf(step.number));
}

/** For each step, how many steps the longest chain that starts with it has. */
export function chainLengths(steps: Node[]): number[] {
	const lengths = steps.map(() => 1);
	for (const { number, after } of stagesOf(steps).flat().reverse())
		for (const needed of after)
			lengths[needed - 1] = Math.max(lengths[needed - 1] ?? 1, (lengths[number - 1] ?? 1) + 1);
	return lengths;
}

/** The numbers of all the steps that those with `numbers` need, directly or not. */
export function allNeededBy(steps: Node[], numbers: number[]): Set<number> {
	const needed = new Set(numbers.flatMap((number) => steps[number - 1]?.after ?? []));
	for (const number of needed) for (const further of steps[number - 1]?.after ?? []) needed.add(further);
	return needed;
}

/** What a step needs, without what those need in turn. */
export function directNeeds(steps: Node[], { after }: Node): number[] {
	const implied = allNeededBy(steps, after);
	return after.filter((needed) => !implied.has(needed));
}

/** "step 2", "steps 1-3, 5". */
export const nameNumbers = (numbers: number[]): string =>
	`step${numbers.length > 1 ? "s" : ""} ${listNumbers(numbers)}`.trimEnd();

/** "1-3, 5" for 1, 2, 3 and 5. */
export function listNumbers(numbers: number[]): string {
	const runs: number[][] = [];
	for (const number of numbers) {
		if (runs.at(-1)?.at(-1) === number - 1) runs.at(-1)?.push(number);
		else runs.push([number]);
	}
	return runs.map((run) => (run.length > 2 ? `${run[0]}-${run.at(-1)}` : run.join(", "))).join(", ");
}

/** The plan's own order, unless a step needs a later one. */
export function inRunningOrder<T extends Node>(steps: T[]): T[] {
	const looksAhead = steps.some(({ number, after }) => after.some((needed) => needed > number));
	return looksAhead ? stagesOf(steps).flat() : steps;
}
