// `/plan:review` and `/plan:run`.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { isReadyToRun } from "../../service/attendance.ts";
import { requireJobs } from "../../service/choice.ts";
import { isApprovedFor, targetOfFile } from "../../service/execute.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { type CurrentPlan, choosePlan } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { type Watch, watchOf } from "../state.ts";
import { runInBackground } from "../work/background.ts";
import { GO_ON } from "../work/hold.ts";
import { BACKGROUND, goOn, runPlan, WATCH_LEVELS } from "../work/run.ts";
import { type Request, ReviewScreen } from "./review.ts";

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

/** Takes `--steps 1-2` and `--jobs 2` out of a command's arguments. */
function readFlags(args: string): Request & { rest: string } {
	const flags: Record<string, string> = {};
	// A list may have spaces in it, as in "1, 3".
	const rest = args.replace(
		/(?:^|\s)--(steps|jobs)(?:[= ]\s*((?:\S*,\s+)*\S*)|$)/g,
		(_all, name: string, value = "") => {
			flags[name] = value;
			return "";
		},
	);
	return {
		rest: rest.trim(),
		steps: flags.steps,
		jobs: flags.jobs === undefined ? undefined : requireJobs(Number(flags.jobs)),
	};
}

/** `/plan:review [--steps 1-2] [plan]`. */
export async function reviewCommand(session: Session, ctx: ExtensionCommandContext, args: string): Promise<void> {
	const { rest, ...request } = readFlags(args);
	const current = await planToReview(session, ctx, rest);
	if (current) await session.use(ReviewScreen).open(ctx, current, { ...request, watch: watchOf(session.state) });
}

/**
 * `/plan:run [edit | step | checks | background] [--steps 1-2] [--jobs 2] [plan]`. A plan that is approved as it stands
 * starts without a review.
 */
export async function runCommand(session: Session, ctx: ExtensionCommandContext, args: string): Promise<void> {
	if (args === GO_ON) return goOn(session, ctx);

	const { rest, ...request } = readFlags(args);
	const [first = "", ...others] = rest.split(" ");
	const named = Object.hasOwn(WATCH_LEVELS, first) ? (first as Watch) : undefined;
	const current = await planToReview(session, ctx, named || first === BACKGROUND ? others.join(" ") : rest);
	if (!current) return;

	const { service, file, workspace } = current;
	if (first === BACKGROUND || (request.jobs && !named)) {
		if (isApprovedFor(service, await targetOfFile(service, file))) return runInBackground(session, ctx, file, request);
		return session.use(ReviewScreen).open(ctx, current, { ...request, isForBackground: true });
	}

	const watch = named ?? watchOf(session.state) ?? workspace.settings.watch;
	if (await isReadyToRun(service, file)) await runPlan(session, ctx, current, watch, request.steps);
	else await session.use(ReviewScreen).open(ctx, current, { ...request, watch });
}
