// Which steps a review will execute, if the user wants only some.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { listNumbers } from "../../plan/graph.ts";
import { chooseSteps } from "../../service/choice.ts";
import type { Review } from "../../service/review.ts";
import type { Shown } from "./review-page.ts";

/** Those that were `asked` for, or else what is left of a choice that the plan's run has. */
export function firstChoice({ plan, steps }: Review, asked?: string): Shown["chosen"] {
	if (asked !== undefined) return chooseSteps(plan, asked, steps);
	const left = steps.filter(({ state, isLeftOut }) => state !== "done" && !isLeftOut);
	return left.length && steps.some(({ isLeftOut }) => isLeftOut) ? left.map(({ number }) => number) : undefined;
}

/** The same steps in a plan that has been edited. */
export function stillChosen({ review, chosen }: Shown, { plan }: Review): Shown["chosen"] {
	const before = chosen?.flatMap((number) => review.plan.steps[number - 1] ?? []);
	const isAmong = ({ id, title }: (typeof plan.steps)[number]): boolean =>
		!!before?.some((step) => (id && step.id ? id === step.id : title === step.title));
	return before && plan.steps.filter(isAmong).map(({ number }) => number);
}

export async function askForSteps(ctx: ExtensionContext, shown: Shown): Promise<void> {
	const now = shown.chosen ? listNumbers(shown.chosen) : "all";
	const text = await ctx.ui.input(`Which steps? Such as 1-2, 5, or nothing for all. Now: ${now}`);
	if (text === undefined) return;
	shown.chosen = /^\s*(all)?\s*$/i.test(text) ? undefined : chooseSteps(shown.review.plan, text, shown.review.steps);
}
