// `/plan:review` and `/plan:run`.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { isReadyToRun } from "../../service/attendance.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { type CurrentPlan, choosePlan } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { type Watch, watchOf } from "../state.ts";
import { GO_ON } from "../work/hold.ts";
import { goOn, runPlan, WATCH_LEVELS } from "../work/run.ts";
import { ReviewScreen } from "./review.ts";

async function planToReview(
	session: Session,
	ctx: ExtensionCommandContext,
	given: string,
): Promise<CurrentPlan | undefined> {
	if (!ctx.hasUI)
		throw new GroundworkError("invalid", "A plan needs a person's approval. Open Pi, or use `groundwork execute`.");
	if (!ctx.isIdle()) await ctx.waitForIdle();
	return choosePlan(session, ctx, given);
}

export async function reviewCommand(session: Session, ctx: ExtensionCommandContext, given: string): Promise<void> {
	const current = await planToReview(session, ctx, given);
	if (current) await session.use(ReviewScreen).open(ctx, current, watchOf(session.state));
}

/** `/plan:run [edit | step | checks] [plan]`. A plan that is approved as it stands starts without a review. */
export async function runCommand(session: Session, ctx: ExtensionCommandContext, args: string): Promise<void> {
	if (args === GO_ON) return goOn(session, ctx);

	const [first = "", ...rest] = args.split(" ");
	const named = Object.hasOwn(WATCH_LEVELS, first) ? (first as Watch) : undefined;
	const current = await planToReview(session, ctx, named ? rest.join(" ") : args);
	if (!current) return;

	const watch = named ?? watchOf(session.state) ?? current.workspace.settings.watch;
	if (await isReadyToRun(current.service, current.file)) await runPlan(session, ctx, current, watch);
	else await session.use(ReviewScreen).open(ctx, current, watch);
}
