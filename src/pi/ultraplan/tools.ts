// What the `ultraplan_*` tools do. Approving, spending on an eval, pushing and a check of the model's own choosing
// each take the user's yes, and so are refused where there is nobody to ask.

import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describeScorecard, readTasks, runEval } from "../../service/eval.ts";
import { describeAudit, describePage, describeRun } from "../../service/report.ts";
import { Runs } from "../../service/runs.ts";
import { realPath, resolvePath } from "../../workspace/paths.ts";
import { clip, count, printable } from "../../workspace/text.ts";
import type { Session } from "../session.ts";
import { startRun } from "./commands.ts";
import { decideAtGate } from "./gate.ts";
import { piCommand, runsOf, sessionModel } from "./host.ts";
import { Monitor } from "./monitor.ts";
import type { ToolName } from "./register.ts";

interface Call {
	session: Session;
	ctx: ExtensionContext;
	signal?: AbortSignal;
}

/** Pi has checked the declared ones. `ultraplan_plan` also takes pi-ultraplan's others, which cost too much to declare. */
interface Args {
	sessionId?: string;
	prompt?: string;
	note?: string;
	/** What models often call the note. */
	reason?: string;
	limit?: number;
	openPullRequest?: boolean;
	testCmd?: string;
	tasks?: unknown;
	baseline?: boolean;
	seedPlan?: unknown;
	model?: unknown;
	repoRoot?: unknown;
}

type Tool = (call: Call & { runs: Runs }, args: Args) => string | Promise<string>;

function requireUser(ctx: ExtensionContext): void {
	if (!ctx.hasUI) throw new Error("Refused: this needs the user's approval, and there is no UI in which to ask.");
}

async function confirm({ ctx, signal }: Call, title: string, lines: string[]): Promise<void> {
	requireUser(ctx);
	if (!(await ctx.ui.confirm(title, printable(lines.join("\n")), { signal })))
		throw new Error("The user did not agree.");
}

const TOOLS: Record<ToolName, Tool> = {
	async plan({ session, ctx, runs }, { prompt = "", seedPlan, model, repoRoot }) {
		const { root } = runs.workspace;
		if (repoRoot && realPath(resolvePath(root, String(repoRoot))) !== root)
			throw new Error(`Runs started here plan for ${root}.`);
		const options = {
			prompt,
			seedPlan: seedPlan ? String(seedPlan) : undefined,
			...(model ? { model: String(model) } : {}),
		};
		return `${await startRun(session, ctx, runs, options)} Do not wait or poll for it.`;
	},

	status: ({ runs }, { sessionId }) => (sessionId ? describeRun(runs.get(sessionId)) : describePage(runs.list())),
	reject: ({ runs }, { sessionId = "", note, reason }) =>
		describeRun(runs.reject(sessionId, note ?? reason), { withPlan: false }),
	stop: ({ runs }, { sessionId = "" }) => describeRun(runs.stop(sessionId), { withPlan: false }),
	audit: ({ runs }, { limit }) => describeAudit(runs.audit(limit)),

	async approve({ session, ctx, signal, runs }, { sessionId = "" }) {
		requireUser(ctx);
		const run = runs.get(sessionId);
		if (run.status !== "awaiting_approval") throw new Error(`Run ${run.sessionId} is ${run.status}, not at the gate.`);
		session.use(Monitor).markOffered(run.sessionId, true);
		const decision = await decideAtGate(ctx, await runsOf(session, ctx), run, { mayExecute: false, signal });
		const outcome = describeRun(runs.get(run.sessionId), { withPlan: false });
		return decision ? outcome : `The user did not decide.\n${outcome}`;
	},

	async execute(call, { sessionId = "", openPullRequest, testCmd }) {
		const { session, ctx, signal, runs } = call;
		const extras = [
			...(testCmd ? [`Also run: ${testCmd}`] : []),
			...(openPullRequest ? ["Push, and open a pull request."] : []),
		];
		if (extras.length > 0) await confirm(call, `Execute run ${runs.get(sessionId).sessionId}?`, extras);
		const run = await runs.execute(sessionId, { openPullRequest, testCmd });
		session.use(Monitor).watch(ctx, runs, run);
		// An interrupt ends the wait, not the run.
		const ended = await runs.settled(run.sessionId, undefined, signal).catch(() => runs.get(run.sessionId));
		if (ended.status === "failed") throw new Error(describeRun(ended, { withPlan: false }));
		return describeRun(ended, { withPlan: false });
	},

	async eval(call, args) {
		const { ctx, signal, runs } = call;
		const tasks = readTasks(args.tasks, "tasks");
		const lines = tasks.map(({ prompt, repoRoot }) => clip(prompt, 70) + (repoRoot ? ` (in ${repoRoot})` : ""));
		await confirm(call, `Pay for an eval of ${count(tasks.length, "task")}, a full run each?`, lines);
		const open = (repoRoot = ".") =>
			Runs.open(resolvePath(runs.workspace.root, repoRoot), { via: "pi agent", pi: piCommand() });
		return describeScorecard(await runEval(tasks, { ...sessionModel(ctx), open, baseline: args.baseline, signal }));
	},
};

export async function runTool(name: ToolName, call: Call, args: unknown): Promise<AgentToolResult<undefined>> {
	const runs = await runsOf(call.session, call.ctx, "pi agent");
	return { content: [{ type: "text", text: await TOOLS[name]({ ...call, runs }, args as Args) }], details: undefined };
}
