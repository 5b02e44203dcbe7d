import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { readSteps } from "../../plan/file.ts";
import { findStep, openQuestions, type Step } from "../../plan/parse.ts";
import { ensureRun } from "../../service/attendance.ts";
import { withId } from "../../service/steps.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { type CurrentPlan, choosePlan } from "../current-plan.ts";
import { ReviewScreen } from "../review/review.ts";
import { STATE_LOOK, stepLabel } from "../screens/blocks.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { watchOf } from "../state.ts";
import { moveTo } from "./sessions.ts";

export async function focusOn(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	step: Step,
): Promise<void> {
	if (!ctx.isIdle()) await ctx.waitForIdle();
	if (
		openQuestions(current.plan).length &&
		!(await session.use(ReviewScreen).settleQuestions(ctx, current, session.takeScreen()))
	)
		return;

	const pinned = await withId(current.workspace, current.file, step);
	await ensureRun(current.service, current.file, ctx);
	await moveTo(session, ctx, current, { mode: { kind: "normal" }, step: pinned });
}

export function dropPin(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	const { state } = session;
	return session.update(ctx, { focus: undefined, mode: watchOf(state) ? { kind: "normal" } : state.mode });
}

export async function focusCommand(session: Session, ctx: ExtensionCommandContext, name: string): Promise<void> {
	if (/^(off|none|clear|drop)$/i.test(name)) return dropPin(session, ctx);
	const current = await choosePlan(session, ctx);
	if (!current) return;
	const { steps } = readSteps(current.workspace, current.file);
	const options = steps.map((step) => `${STATE_LOOK[step.state].icon} ${stepLabel(step)}`);
	if (current.focus) options.push("Drop the pin");
	const start = steps.findIndex(({ state }) => state === "open");
	const choice = name ? undefined : await pick(ctx, { title: "Focus on which step?", options, start });
	if (choice === steps.length) return dropPin(session, ctx);
	const step = name ? findStep(current.plan, name) : steps[choice ?? -1];
	if (step) await focusOn(session, ctx, current, step);
	else if (name)
		throw new GroundworkError(
			"not-found",
			`No single step matches "${name}". Give a number from 1 to ${steps.length}.`,
		);
}
