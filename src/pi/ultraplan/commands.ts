// `/ultraplan`, `/ustatus` and `/uview`.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describePage, describeRun } from "../../service/report.ts";
import type { StartOptions } from "../../service/request.ts";
import { getRun, isWorking, listRuns, startPanel } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { serviceOf, sessionModel } from "../service.ts";
import type { Session } from "../session.ts";
import { Monitor } from "./monitor.ts";
import { showRun } from "./run-page.ts";
import { offerTools } from "./tool-list.ts";

export async function startRun(
	session: Session,
	ctx: ExtensionContext,
	service: Service,
	options: StartOptions,
): Promise<string> {
	const run = await startPanel(service, { ...sessionModel(ctx), ...options });
	session.use(Monitor).watch(ctx, service, run);
	offerTools(session);
	const then = ctx.hasUI ? "Its plan will be offered for approval here." : "`groundwork status` follows it.";
	return `Run ${run.sessionId} is planning in the background. ${then}`;
}

export async function ultraplan(session: Session, ctx: ExtensionContext, prompt: string): Promise<void> {
	if (!prompt) throw new GroundworkError("invalid", "Usage: /ultraplan <what to plan>");
	await session.tell(ctx, await startRun(session, ctx, await serviceOf(session, ctx), { prompt }));
}

export async function ustatus(session: Session, ctx: ExtensionContext, suffix: string): Promise<void> {
	const page = await listRuns(await serviceOf(session, ctx), { suffix, limit: 10 });
	if (suffix && page.total === 0) throw new GroundworkError("not-found", `No run's id ends with "${suffix}".`);
	await session.tell(ctx, describePage(page));
}

/** Without a suffix, the newest run. */
export async function uview(session: Session, ctx: ExtensionContext, suffix: string): Promise<void> {
	const service = await serviceOf(session, ctx);
	const id = suffix || (await listRuns(service, { limit: 1 })).runs[0]?.sessionId;
	if (!id) throw new GroundworkError("not-found", "There is no run yet. Start one with /ultraplan <what to plan>.");
	const run = await getRun(service, id);
	const monitor = session.use(Monitor);
	const isAtGate = run.status === "awaiting_approval";

	// A client without a terminal gets the run at once, and a dialog only if the run needs a person.
	if (ctx.mode !== "tui") {
		await session.tell(ctx, describeRun(run));
		if (isAtGate) monitor.markOffered(run.sessionId, false);
		const needsPerson =
			!isWorking(run.status) && run.actions.some((action) => ["resume", "retry", "accept"].includes(action));
		if (!needsPerson) return;
	}
	if (isAtGate) return monitor.offer(ctx, run);

	const resumed = await showRun(session, ctx, service, run);
	if (resumed) monitor.watch(ctx, service, resumed);
}
