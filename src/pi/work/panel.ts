// `/todos`: the panel.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { setStateByHand, withId } from "../../execute/by-hand.ts";
import { editPlan, readPlan } from "../../plan/file.ts";
import { mintIds } from "../../plan/ids.ts";
import type { Step } from "../../plan/parse.ts";
import { describeError } from "../../workspace/errors.ts";
import { activePlans, type CurrentPlan, choosePlan, currentPlan } from "../current-plan.ts";
import { newPlan } from "../planning/enter.ts";
import { reviewCommand, runCommand } from "../review/review.ts";
import { GAP, stepLabel, textBlock } from "../screens/blocks.ts";
import { editPlanFile } from "../screens/edit-file.ts";
import { type Page, plainText, showPage } from "../screens/page.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { Status } from "../status.ts";
import { dropPin, focusOn } from "./focus.ts";
import { type PanelAction, panelPage, timelinePage } from "./panel-page.ts";
import { stopCommand, undoCommand } from "./run.ts";
import { Work } from "./work.ts";

/** The actions that hand the screen, or the session, to something else. */
const LEAVING: PanelAction[] = ["close", "focus", "run", "review", "new"];

async function act(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	action: PanelAction,
	step: Step | undefined,
): Promise<unknown> {
	const { workspace, file } = current;
	const block = async (which: Step): Promise<void> => {
		if (which.state === "blocked") return setStateByHand(workspace, file, which, "open");
		const reason = await ctx.ui.input(`Why is step ${stepLabel(which)} blocked?`);
		if (reason !== undefined) await setStateByHand(workspace, file, which, "blocked", reason.trim() || undefined);
	};
	const tick = async (which: Step): Promise<void> => {
		await setStateByHand(workspace, file, which, which.state === "done" ? "open" : "done");
		if (ctx.isIdle()) await session.use(Work).finishIfAllDone(ctx);
	};
	const actions: Record<PanelAction, () => unknown> = {
		close: () => {},
		focus: () => step && focusOn(session, ctx, current, step),
		run: () => runCommand(session, ctx, ""),
		stop: () => stopCommand(session, ctx),
		review: () => reviewCommand(session, ctx, ""),
		tick: () => step && tick(step),
		block: () => step && block(step),
		edit: () => editPlanFile(session, ctx, current),
		undo: () => undoCommand(session, ctx),
		mint: () => editPlan(workspace, file, mintIds),
		"mint-one": () => step && withId(workspace, file, step),
		unpin: () => dropPin(session, ctx),
		timeline: () =>
			showPage(ctx, () => timelinePage(ctx.sessionManager.getBranch()), {
				position: { awake: true, scroll: Infinity },
			}),
		new: () => newPlan(session, ctx),
	};
	return actions[action]();
}

async function operate(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	let current = await currentPlan(session, ctx);
	const position = { awake: true, row: current?.plan.steps.findIndex(({ state }) => state === "open") };
	let failure = "";
	while (current) {
		const shown = current;
		const describe = (): Page<PanelAction> => {
			try {
				shown.plan = readPlan(shown.workspace, shown.file);
			} catch (error) {
				failure = describeError(error);
			}
			const page = panelPage(shown, session.state);
			if (failure) page.blocks.unshift(textBlock(failure, "error"), GAP);
			// A dialog has no Esc of its own, and its first option must be harmless.
			if (ctx.mode !== "tui") page.actions.unshift({ id: "close", key: "", label: "Close" });
			return page;
		};
		const choice = await showPage(ctx, describe, {
			position,
			subscribe: (refresh) => session.use(Status).subscribe(refresh),
		});
		if (!choice) return;
		const acting = act(session, ctx, shown, choice.action, shown.plan.steps[choice.row]);
		if (LEAVING.includes(choice.action)) return void (await acting);
		failure = await acting.then(() => "", describeError);
		current = await currentPlan(session, ctx);
	}
}

async function offerDraft(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	if ((await pick(ctx, { title: "There is no plan yet.", options: ["Ask the agent to draft a plan", "Close"] })) === 0)
		await newPlan(session, ctx);
}

export async function showPanel(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	const hasPlan = (await currentPlan(session, ctx)) || activePlans(await session.workspace(ctx)).length;
	const current = hasPlan ? await choosePlan(session, ctx) : undefined;
	if (hasPlan && !current) return;
	const interact = (): Promise<void> => (current ? operate : offerDraft)(session, ctx);
	if (ctx.mode === "tui") return interact();
	// Clients without a terminal get the list at once, and may ignore the dialog.
	await session.tell(
		ctx,
		current ? plainText(panelPage(current, session.state)) : "There is no plan yet. Start one with /plan <request>.",
	);
	if (ctx.hasUI) session.attempt(ctx, interact).catch(() => {});
}
