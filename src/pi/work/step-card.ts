// The card of a finished step: its checks, its report and its diff, until the user has decided.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { acceptWork, askForChanges, type StepCard, stepCard } from "../../service/steps.ts";
import { describeError } from "../../workspace/errors.ts";
import { oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { diffBlock, GAP, headingBlock, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { resultText } from "./notes.ts";
import { undo } from "./undo.ts";

type CardAction = "accept" | "commit" | "change" | "undo";

function cardPage({ name, steps, diff, laterDiff }: StepCard): Page<CardAction> {
	const inGit = diff !== undefined;
	const results = steps.flatMap((step) => step.results);
	const drift = [...new Set(steps.flatMap((step) => step.drift))];
	const noDiff = inGit ? "No file changed." : "Outside git there is no diff, and undo is off.";

	const blocks: (Block | false | "" | 0 | undefined)[] = [
		...results.map((result) => textBlock(resultText(result), "success", "✓ ")),
		!results.length && textBlock("No check: done on the agent's word.", "warning"),
		drift.length && textBlock(`Drift: the plan does not name ${drift.join(", ")}`, "warning"),
		...steps.map(({ report }) => report && textBlock(report, "muted", "The agent: ")),
		GAP,
		diff ? diffBlock(diff) : textBlock(noDiff, "muted"),
		...(laterDiff ? [GAP, headingBlock("Changed after its claim, and so not part of it"), diffBlock(laterDiff)] : []),
	];
	const actions: (Action<CardAction> | false)[] = [
		{ id: "accept", key: "a", label: "Accept", bar: true },
		!!diff && { id: "commit", key: "c", label: "Accept and commit", bar: true },
		{ id: "change", key: "r", label: "Ask for changes", bar: true },
		inGit && { id: "undo", key: "u", label: "Undo", bar: true },
	];
	return {
		title: `Finished ${name}: ${steps.map(({ title }) => oneLine(title)).join("; ")}`,
		blocks: blocks.flatMap((block) => block || []),
		actions: actions.flatMap((action) => action || []),
	};
}

/** A card is `left` when it is closed for the user, as after a decision on another screen. */
export async function showStepCard(
	session: Session,
	ctx: ExtensionContext,
	current: CurrentPlan,
	run: string,
): Promise<"go-on" | "closed" | "undone" | "left"> {
	const { service } = current;
	const card = await stepCard(service, run);
	const page = cardPage(card);
	const signal = session.takeScreen();

	for (;;) {
		const action = (await showPage(ctx, () => page, { signal }))?.action;
		if (signal.aborted) return "left";
		if (!action) return "closed";
		try {
			if (action === "undo") {
				await undo(session, ctx, current, "card");
				return "undone";
			}
			if (action === "change") {
				const changes = (await ctx.ui.editor(`Ask for changes to ${card.name}. Later steps are told too.`))?.trim();
				if (!changes) continue;
				await askForChanges(service, run, changes);
				return "go-on";
			}
			const hash = await acceptWork(service, run, { commit: action === "commit" });
			if (hash) await session.tell(ctx, `Committed ${card.name} as ${hash}.`);
			return "go-on";
		} catch (error) {
			page.blocks.unshift(textBlock(describeError(error), "error"), GAP);
		}
	}
}
