// The gate: the review of a panel's plan, and the user's decision. Closing it decides nothing.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run } from "../../run/run.ts";
import { approveRun, rejectRun } from "../../service/gate.ts";
import { describeCost } from "../../service/report.ts";
import { reviewGate, reviewPlan } from "../../service/review.ts";
import { getRun, shortId } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { displayPath } from "../../workspace/paths.ts";
import { reviewBlocks } from "../review/review-page.ts";
import { textBlock } from "../screens/blocks.ts";
import type { Action } from "../screens/page.ts";
import { showPage } from "../screens/show-page.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { Work } from "../work/work.ts";

type Decision = "execute" | "background" | "approve" | "reject";

const ACTIONS: Action<Decision>[] = [
	{ id: "execute", key: "x", label: "Approve & Execute", bar: true },
	{ id: "approve", key: "a", label: "Approve only", bar: true },
	{ id: "reject", key: "r", label: "Reject", bar: true },
	{ id: "background", key: "b", label: "Background", bar: true },
];

/** Puts the gate to the user and records their decision. It closes by itself if the run is decided elsewhere. */
export async function decideAtGate(
	ctx: ExtensionContext,
	service: Service,
	run: Run,
	{ mayExecute, signal }: { mayExecute: boolean; signal?: AbortSignal },
): Promise<Decision | undefined> {
	const id = run.sessionId;
	const review = await reviewGate(service, id);
	const blocks = reviewBlocks(review, { paged: ctx.mode === "tui" });
	const notes = run.planWarnings.map((warning) => textBlock(warning, "warning", "Note: "));
	// After the verdict, which is the first block.
	blocks.splice(1, 0, ...notes, textBlock(describeCost(run.cost), "muted"));
	// Clients that answer dialogs know the gate by its three options.
	const isOffered = { execute: mayExecute, background: mayExecute && ctx.mode === "tui", approve: true, reject: true };
	const page = {
		title: `Ultraplan ${shortId(id)}: approve this plan?`,
		facts: [review.title],
		blocks,
		actions: ACTIONS.filter(({ id: action }) => isOffered[action]),
	};

	const decided = new AbortController();
	const unfollow = service.store.follow(id, () => decided.abort(), run.seq);
	const closing = { signal: AbortSignal.any([decided.signal, ...(signal ? [signal] : [])]) };
	const choice = (await showPage(ctx, () => page, closing).finally(unfollow))?.action;

	if (choice === "reject") {
		const note = await ctx.ui.input("Reject: why? Later runs in this project will be told.", "optional", { signal });
		if (note === undefined) return undefined;
		await rejectRun(service, id, note);
	} else if (choice) {
		await approveRun(service, id);
	}
	return choice;
}

/** The gate, and what follows from it in this session: the plan's questions and review, or its execution. */
export async function offerGate(session: Session, ctx: ExtensionContext, run: Run): Promise<void> {
	const service = await serviceOf(session, ctx);
	const id = shortId(run.sessionId);
	const decision = await decideAtGate(ctx, service, run, { mayExecute: true, signal: session.takeScreen() });
	if (session.closed) return;

	const { status, planFile, exportFile, planWarnings } = await getRun(service, run.sessionId);
	if (!decision || !planFile) {
		const waits = `Run ${id} waits. /uview ${id} opens it again.`;
		return session.tell(ctx, status === "awaiting_approval" ? waits : `Run ${id} is ${status}.`);
	}

	const name = displayPath(service.workspace.root, planFile);
	const saved = `Approved and saved as ${name}. ${exportFile ? `Exported to ${exportFile}.` : planWarnings.at(-1)}`;
	const ways = `/plan:review ${name} executes it here, \`groundwork execute ${id}\` in a worktree.`;
	if (decision === "approve") return session.tell(ctx, `${saved}\n${ways}`);

	const { obstacles } = await reviewPlan(service, planFile);
	if (obstacles.execute && !obstacles.approve)
		return session.tell(ctx, `${saved}\nIt was not executed: ${obstacles.execute}`, "warning");
	await session.tell(ctx, saved);
	if (decision === "background") session.dispatch(`/plan:run background ${name}`);
	else if (!obstacles.approve && ctx.isIdle()) await session.use(Work).execute(ctx, planFile);
	else session.dispatch(`/plan:review ${name}`);
}
