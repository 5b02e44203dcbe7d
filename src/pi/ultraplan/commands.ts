// `/ultraplan`, `/ustatus` and `/uview`.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { shortId } from "../../run/files/locations.ts";
import { isResumable, isWorking, type Run } from "../../run/run.ts";
import { describePage, describeRun } from "../../service/report.ts";
import type { StartOptions } from "../../service/request.ts";
import type { Runs } from "../../service/runs.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { textBlock } from "../screens/blocks.ts";
import { type Action, showPage } from "../screens/page.ts";
import type { Session } from "../session.ts";
import { planBlocks } from "./gate.ts";
import { runsOf, sessionModel } from "./host.ts";
import { Monitor } from "./monitor.ts";
import { offerTools } from "./register.ts";

export async function startRun(
	session: Session,
	ctx: ExtensionContext,
	runs: Runs,
	options: StartOptions,
): Promise<string> {
	const run = await runs.start({ ...sessionModel(ctx), ...options });
	session.use(Monitor).watch(ctx, runs, run);
	offerTools(session);
	const then = ctx.hasUI ? "Its plan will be offered for approval here." : "`groundwork status` follows it.";
	return `Run ${run.sessionId} is planning in the background. ${then}`;
}

export async function ultraplan(session: Session, ctx: ExtensionContext, prompt: string): Promise<void> {
	if (!prompt) throw new GroundworkError("invalid", "Usage: /ultraplan <what to plan>");
	await session.tell(ctx, await startRun(session, ctx, await runsOf(session, ctx), { prompt }));
}

export async function ustatus(session: Session, ctx: ExtensionContext, suffix: string): Promise<void> {
	const page = (await runsOf(session, ctx)).list({ suffix, limit: 10 });
	if (suffix && page.total === 0) throw new GroundworkError("not-found", `No run's id ends with "${suffix}".`);
	await session.tell(ctx, describePage(page));
}

function actionsFor(run: Run): Action<"close" | "stop" | "resume">[] {
	const mayStop = isWorking(run.status) || run.status === "interrupted";
	return [
		{ id: "close", key: "q", label: "Close", bar: true },
		...(isResumable(run) ? [{ id: "resume", key: "r", label: "Resume", bar: true } as const] : []),
		...(mayStop ? [{ id: "stop", key: "s", label: "Stop", bar: true } as const] : []),
	];
}

/** Without a suffix, the newest run. */
export async function uview(session: Session, ctx: ExtensionContext, suffix: string): Promise<void> {
	const runs = await runsOf(session, ctx);
	const id = suffix || runs.list({ limit: 1 }).runs[0]?.sessionId;
	if (!id) throw new GroundworkError("not-found", "There is no run yet. Start one with /ultraplan <what to plan>.");
	const run = runs.get(id);
	const monitor = session.use(Monitor);
	if (ctx.mode !== "tui") {
		await session.tell(ctx, describeRun(run));
		if (run.status === "awaiting_approval") monitor.markOffered(run.sessionId, false);
		if (!isResumable(run)) return;
	}
	if (run.status === "awaiting_approval") return monitor.offer(ctx, run);
	const blocks = [textBlock(describeRun(run, { withPlan: false })), ...planBlocks(run)];
	const page = { title: `Ultraplan ${shortId(run.sessionId)}`, blocks, actions: actionsFor(run) };
	const choice = await showPage(ctx, () => page, { signal: session.takeScreen() });
	if (choice?.action === "stop") runs.stop(id);
	if (choice?.action === "resume") monitor.watch(ctx, runs, await runs.resume(id));
}
