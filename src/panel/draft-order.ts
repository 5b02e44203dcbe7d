// The order of a draft's steps. They are picked, moved and dropped, so they name each other by key until they are numbered.
import { directNeeds, findCircle, listNumbers, type Node } from "../plan/graph.ts";
import type { Plan } from "../plan/parse.ts";

export interface OrderedStep {
	/** The lines under its title, from the left margin. They have no `After:` line. */
	details: string[];
	/** What other steps call it. It outlives an amendment, and is the same in drafts that have the same step. */
	key?: string;
	/** The keys of the steps that it needs, if that is known. */
	needs?: string[];
}

/** `drafted` are the steps of `plan`. An order that cannot be followed is dropped, and the steps then run one by one. */
export function withKeys<T extends OrderedStep>({ steps, order }: Plan, drafted: T[]): T[] {
	const namesakes = Map.groupBy(steps, ({ title }) => title);
	const keys = steps.map((step) => `${namesakes.get(step.title)?.indexOf(step)} ${step.title}`);
	const isKnown = order.isGiven && !order.problems.length;
	return drafted.map((step, index) => ({
		...step,
		key: keys[index],
		needs: isKnown ? steps[index]?.after.map((number) => keys[number - 1] ?? "") : undefined,
	}));
}

/**
 * What each step needs, by number. Undefined if they are to run one by one. Where nobody has said, the safe answer is
 * taken: a step needs all before it, and all after it need it. So does a step that needs one that was left out.
 */
function resolve(steps: OrderedStep[]): Node[] | undefined {
	if (!steps.some(({ needs }) => needs)) return undefined;
	const numbers = new Map(steps.map(({ key }, index) => [key, index + 1]));

	const nodes = steps.map(({ needs }, index): Node => {
		const earlier = steps.slice(0, index).map((_step, before) => before + 1);
		const named = needs?.flatMap((key) => numbers.get(key) ?? earlier) ?? earlier;
		const unknown = earlier.filter((number) => !steps[number - 1]?.needs);
		return { number: index + 1, after: [...new Set([...named, ...unknown])].sort((a, b) => a - b) };
	});
	if (findCircle(nodes)) return undefined;

	return nodes.map((node) => ({ ...node, after: directNeeds(nodes, node) }));
}

/** With a `prefix`, the steps are named by their ids, such as P1. */
export function withAfterLines<T extends OrderedStep>(steps: T[], prefix = ""): T[] {
	const nodes = resolve(steps);
	return steps.map((step, index) => {
		const after = nodes?.[index]?.after;
		const named = after && (prefix ? after.map((number) => prefix + number).join(", ") : listNumbers(after));
		return after ? { ...step, details: [`- After: ${named || "none"}`, ...step.details] } : step;
	});
}
