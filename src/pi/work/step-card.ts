// The card of a finished step: its proof, its doubts, its report and its diff, until the user has decided.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { FileDiff } from "../../checkout/patch.ts";
import { describeCommit } from "../../service/commits.ts";
import { describeFile } from "../../service/handoff.ts";
import { checkItem, doubtItem, stepItem } from "../../service/handoff-report.ts";
import { acceptWork, askForChanges, type StepCard, stepCard } from "../../service/steps.ts";
import { describeError } from "../../workspace/errors.ts";
import { count, oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { GAP, headingBlock, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";
import { diffBlocks, isFolded, itemBlock } from "../screens/report-blocks.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { undo } from "./undo.ts";
import { askWhose } from "./vouch.ts";

type CardAction = "accept" | "commit" | "change" | "undo" | "more";

/** `showsAll`: with the output of its checks, and no file folded. */
function cardPage({ name, steps, files, sinceAsked, later }: StepCard, showsAll: boolean): Page<CardAction> {
	const results = steps.flatMap((step) => step.results);
	const doubts = steps.flatMap((step) => step.doubts);
	const drift = [...new Set(steps.flatMap((step) => step.drift))];
	const noDiff = files ? "No file changed." : "Outside git there is no diff, and undo is off.";
	const diff = (heading: string, some: FileDiff[] = []): Block[] =>
		some.length ? [GAP, headingBlock(heading), ...diffBlocks(some, showsAll)] : [];

	const items = [
		...doubts.map((doubt) => ({ ...doubtItem(doubt), text: `Doubt: ${doubt.message}` })),
		...steps.map(stepItem),
		...results.map((result) => ({ ...checkItem(result), quote: showsAll ? result.output.split("\n") : [] })),
	];
	const blocks = [
		...items.map(itemBlock),
		...(drift.length ? [textBlock(`Drift: the plan does not name ${drift.join(", ")}`, "warning")] : []),
		...(files && files.length > 1 ? [GAP, ...files.map((file) => textBlock(describeFile(file), "muted"))] : []),
		...diff("Changed since you asked", sinceAsked),
		...(files?.length ? diff(`All that ${name} changed`, files) : [GAP, textBlock(noDiff, "muted")]),
		...diff("Changed after its claim, and so not part of it", later),
	];

	const hasMore = results.some(({ output }) => output) || !!files?.some(isFolded);
	const actions: (Action<CardAction> | false)[] = [
		{ id: "accept", key: "a", label: "Accept", bar: true },
		!!files?.length && { id: "commit", key: "c", label: "Accept and commit", bar: true },
		{ id: "change", key: "r", label: "Ask for changes", bar: true },
		!!files && { id: "undo", key: "u", label: "Undo", bar: true },
		hasMore && {
			id: "more",
			key: "o",
			label: showsAll ? "less" : "output, folded files",
			long: "Show or hide the output",
		},
	];
	return {
		title: `Finished ${name}: ${steps.map(({ title }) => oneLine(title)).join("; ")}`,
		facts: doubts.length ? [count(doubts.length, "doubt")] : [],
		blocks,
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
	const signal = session.takeScreen();
	const position = {};
	let { commitMessage } = card;
	let showsAll = false;
	let failure = "";

	for (;;) {
		const page = cardPage(card, showsAll);
		if (failure) page.blocks.unshift(textBlock(failure, "error"), GAP);
		const action = (await showPage(ctx, () => page, { signal, position }))?.action;
		if (signal.aborted) return "left";
		if (!action) return "closed";
		try {
			if (action === "more") {
				showsAll = !showsAll;
				continue;
			}
			if (action === "undo") {
				if (await undo(session, ctx, current, { scope: "card" })) return "undone";
				continue;
			}
			if (action === "change") {
				const changes = (await ctx.ui.editor(`Ask for changes to ${card.name}. Later steps are told too.`))?.trim();
				if (!changes) continue;
				await askForChanges(service, run, changes);
				return "go-on";
			}

			const message = action === "commit" ? await ctx.ui.editor("Commit message", commitMessage) : undefined;
			if (action === "commit" && message === undefined) continue;
			commitMessage = message || commitMessage;
			const commit = message === undefined ? undefined : { message, vouch: askWhose(ctx, "Commit") };
			const made = await acceptWork(service, run, commit);
			if (made) await session.tell(ctx, describeCommit(made, card.name));
			return "go-on";
		} catch (error) {
			failure = describeError(error);
			Object.assign(position, { scroll: 0 });
		}
	}
}
