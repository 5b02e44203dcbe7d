// The gate: a run's plan, what stands against it, and the user's decision. Closing it decides nothing.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readSteps } from "../../plan/file.ts";
import { openQuestions, parsePlan } from "../../plan/parse.ts";
import { approvalOf } from "../../plan/revisions.ts";
import { readConfig } from "../../run/config.ts";
import { shortId } from "../../run/files/locations.ts";
import type { Run } from "../../run/run.ts";
import { describeGate } from "../../service/report.ts";
import type { Runs } from "../../service/runs.ts";
import { unsoundness } from "../../ultra/approval.ts";
import { displayPath } from "../../workspace/paths.ts";
import { GAP, markdownBlock, textBlock } from "../screens/blocks.ts";
import { type Action, type Block, showPage } from "../screens/page.ts";
import type { Session } from "../session.ts";
import { Work } from "../work/work.ts";
import { runsOf } from "./host.ts";

type Decision = "execute" | "approve" | "reject";

const ACTIONS: Action<Decision>[] = [
	{ id: "execute", key: "x", label: "Approve & Execute", bar: true },
	{ id: "approve", key: "a", label: "Approve only", bar: true },
	{ id: "reject", key: "r", label: "Reject", bar: true },
];

/** The plan, and its checks spelled out: rendered Markdown can hide what would run. */
export function planBlocks({ plan }: Run): Block[] {
	if (!plan) return [];
	const { steps, verification } = parsePlan(plan.text);
	const checks = [...new Set([...steps, verification].flatMap((part) => part.checks))];
	const commands = checks.map((check) => textBlock(check, "text", "$ "));
	return [
		GAP,
		markdownBlock(plan.text.trimEnd()),
		...(checks.length > 0 ? [GAP, textBlock("Checks that will run:", "muted"), ...commands] : []),
	];
}

/** Puts the gate to the user and records their decision. It closes by itself if the run is decided elsewhere. */
export async function decideAtGate(
	ctx: ExtensionContext,
	runs: Runs,
	run: Run,
	{ mayExecute, signal }: { mayExecute: boolean; signal?: AbortSignal },
): Promise<Decision | undefined> {
	const decided = new AbortController();
	const unfollow = runs.follow(run.sessionId, () => decided.abort(), run.seq);
	const facts = describeGate(run).map((line) =>
		textBlock(line, /^(Verdict: sound|Cost)/.test(line) ? "muted" : "warning"),
	);
	const page = {
		title: `Ultraplan ${shortId(run.sessionId)}: approve this plan?`,
		blocks: [...facts, ...planBlocks(run)],
		actions: ACTIONS.filter(({ id }) => mayExecute || id !== "execute"),
	};
	const closing = { signal: AbortSignal.any([decided.signal, ...(signal ? [signal] : [])]) };
	const choice = (await showPage(ctx, () => page, closing).finally(unfollow))?.action;
	if (choice === "reject") {
		const note = await ctx.ui.input("Reject: why? Later runs in this project will be told.", "optional", { signal });
		if (note === undefined) return undefined;
		runs.reject(run.sessionId, note);
	} else if (choice) await runs.approve(run.sessionId);
	return choice;
}

/** The gate, and what follows from it in this session: the plan's questions and review, or the step loop. */
export async function offerGate(session: Session, ctx: ExtensionContext, run: Run): Promise<void> {
	const runs = await runsOf(session, ctx);
	const id = shortId(run.sessionId);
	const decision = await decideAtGate(ctx, runs, run, { mayExecute: true, signal: session.takeScreen() });
	if (session.closed) return;
	const { status, planFile, exportFile, planWarnings } = runs.get(run.sessionId);
	if (!decision || !planFile)
		return session.tell(
			ctx,
			status === "awaiting_approval" ? `Run ${id} waits. /uview ${id} opens it again.` : `Run ${id} is ${status}.`,
		);

	const { workspace } = runs;
	const name = displayPath(workspace.root, planFile);
	const saved = `Approved and saved as ${name}. ${exportFile ? `Exported to ${exportFile}.` : planWarnings.at(-1)}`;
	if (decision === "approve")
		return session.tell(
			ctx,
			`${saved}\n/plan:review ${name} executes it here, \`groundwork execute ${id}\` in a worktree.`,
		);
	const objection = unsoundness(run.verification?.verdict, readConfig());
	if (objection) return session.tell(ctx, `${saved}\nIt was not executed: ${objection}`, "warning");
	await session.tell(ctx, saved);
	const plan = readSteps(workspace, planFile);
	const isReady = openQuestions(plan).length === 0 && approvalOf(workspace, planFile, plan).kind === "approved";
	if (isReady && ctx.isIdle()) await session.use(Work).execute(ctx, planFile);
	else session.dispatch(`/plan:review ${name}`);
}
