// `/todos`: the steps, and what a person can do to them.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Step } from "../../plan/parse.ts";
import { isReadyToRun } from "../../service/attendance.ts";
import { mintMissingIds } from "../../service/plan-edits.ts";
import { revisionOf } from "../../service/review.ts";
import { retryRun, setStep, withId } from "../../service/steps.ts";
import { describeError } from "../../workspace/errors.ts";
import { activePlans, choosePlan, currentPlan, type Followed, followedPlan } from "../current-plan.ts";
import { newPlan } from "../planning/enter.ts";
import { reviewCommand, runCommand } from "../review/commands.ts";
import { GAP, stepLabel, textBlock } from "../screens/blocks.ts";
import { editPlanFile } from "../screens/edit-file.ts";
import type { Page } from "../screens/page.ts";
import { pick } from "../screens/pick.ts";
import { plainText, showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { Status } from "../status.ts";
import { showChecks } from "./checks.ts";
import { dropPin, focusOn } from "./focus.ts";
import { handOffCommand } from "./handoff.ts";
import { stopCommand } from "./run.ts";
import { type TodoAction, timelinePage, todosPage } from "./todos-page.ts";
import { undoCommand } from "./undo.ts";
import { Work } from "./work.ts";

/** The actions that hand the screen, or the session, to something else. */
const LEAVING: TodoAction[] = ["close", "focus", "run", "retry", "review", "checks", "handoff", "new"];

async function act(
	session: Session,
	ctx: ExtensionCommandContext,
	current: Followed,
	action: TodoAction,
	step: Step | undefined,
): Promise<unknown> {
	const { service, workspace, file, plan, steps, run } = current;
	const stateOf = ({ number }: Step) => steps[number - 1]?.state;
	const block = async (which: Step): Promise<void> => {
		if (stateOf(which) === "blocked") return setStep(service, file, which, "open");
		const reason = await ctx.ui.input(`Why is step ${stepLabel(which)} blocked?`);
		if (reason !== undefined) await setStep(service, file, which, "blocked", reason.trim() || undefined);
	};
	const tick = async (which: Step): Promise<void> => {
		await setStep(service, file, which, stateOf(which) === "done" ? "open" : "done");
		if (ctx.isIdle()) await session.use(Work).finishIfAllDone(ctx);
	};
	const actions: Record<TodoAction, () => unknown> = {
		close: () => {},
		focus: () => step && focusOn(session, ctx, current, step),
		run: () => runCommand(session, ctx, ""),
		// A run that is in this Pi, or in a worktree, goes on there. Any other is taken up here.
		retry: () => {
			const goesOnThere = run?.way === "unattended" || session.state.mode.kind === "executing";
			return run && goesOnThere ? retryRun(service, run.sessionId) : runCommand(session, ctx, "");
		},
		stop: () => stopCommand(session, ctx),
		review: () => reviewCommand(session, ctx, ""),
		checks: () => showChecks(session, ctx, current),
		handoff: () => handOffCommand(session, ctx, ""),
		tick: () => step && tick(step),
		block: () => step && block(step),
		edit: () => editPlanFile(session, ctx, current),
		undo: () => undoCommand(session, ctx),
		mint: () => mintMissingIds(service, { file, revision: revisionOf(plan) }),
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

async function look(
	session: Session,
	ctx: ExtensionCommandContext,
): Promise<Parameters<typeof todosPage>[0] | undefined> {
	const followed = await followedPlan(session, ctx);
	return (
		followed && { ...followed, isApproved: !!followed.branch || (await isReadyToRun(followed.service, followed.file)) }
	);
}

async function operate(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	let current = await look(session, ctx);
	const position = { awake: true, row: current?.steps.findIndex(({ state }) => state === "open") };
	let failure = "";

	while (current) {
		let shown = current;
		const describe = (): Page<TodoAction> => {
			const page = todosPage(shown, session.state);
			if (failure) page.blocks.unshift(textBlock(failure, "error"), GAP);
			// A dialog has no Esc of its own, and its first option must be harmless.
			if (ctx.mode !== "tui") page.actions.unshift({ id: "close", key: "", label: "Close" });
			return page;
		};
		const follow = async (redraw: () => void): Promise<void> => {
			try {
				shown = (await look(session, ctx)) ?? shown;
			} catch (error) {
				failure = describeError(error);
			}
			redraw();
		};
		const subscribe = (redraw: () => void) => session.use(Status).subscribe(() => void follow(redraw));
		const choice = await showPage(ctx, describe, { position, subscribe });
		if (!choice) return;

		const acting = act(session, ctx, shown, choice.action, shown.plan.steps[choice.row]);
		if (LEAVING.includes(choice.action)) return void (await acting);
		failure = await acting.then(() => "", describeError);
		current = await look(session, ctx);
	}
}

async function offerDraft(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	if ((await pick(ctx, { title: "There is no plan yet.", options: ["Ask the agent to draft a plan", "Close"] })) === 0)
		await newPlan(session, ctx);
}

export async function showTodos(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	const hasPlan = (await currentPlan(session, ctx)) || activePlans(await session.workspace(ctx)).length;
	const current = hasPlan && (await choosePlan(session, ctx)) ? await look(session, ctx) : undefined;
	if (hasPlan && !current) return;
	const interact = (): Promise<void> => (current ? operate : offerDraft)(session, ctx);
	if (ctx.mode === "tui") return interact();
	// Clients without a terminal get the list at once, and may ignore the dialog.
	await session.tell(
		ctx,
		current ? plainText(todosPage(current, session.state)) : "There is no plan yet. Start one with /plan <request>.",
	);
	if (ctx.hasUI) session.attempt(ctx, interact).catch(() => {});
}
