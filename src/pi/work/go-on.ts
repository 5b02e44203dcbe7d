import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Run } from "../../run/run.ts";
import { resumeRun } from "../../service/execute.ts";
import { shortId } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import type { Session } from "../session.ts";
import { Monitor } from "../ultraplan/monitor.ts";
import { Hold } from "./hold.ts";
import { Work } from "./work.ts";

/** Has a waiting run go on where it is: in its worktree, in the session that holds it, or else in this one. */
export async function goOnWith(
	session: Session,
	ctx: ExtensionCommandContext,
	service: Service,
	run: Run,
): Promise<void> {
	const { sessionId, checkout, planFile = "", way, steps } = run;
	const isHeldHere = session.use(Hold).attendance?.log.id === sessionId;
	if (checkout === "private") {
		session.use(Monitor).watch(ctx, service, await resumeRun(service, sessionId));
		await session.tell(ctx, `Run ${shortId(sessionId)} goes on in its worktree.`);
	} else if (isHeldHere && session.state.mode.kind === "executing") {
		await resumeRun(service, sessionId);
	} else if (way === "sessions" && steps.some(({ state }) => state !== "done")) {
		session.dispatch(`/plan:run ${planFile}`);
	} else {
		if (!ctx.isIdle()) await ctx.waitForIdle();
		await session.use(Work).execute(ctx, planFile);
	}
}
