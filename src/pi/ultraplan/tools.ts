// What the `ultraplan_*` tools do. Approving, spending on an eval, pushing and a check of the model's own choosing
// each take the user's yes, and so are refused where there is nobody to ask.

import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { describeScorecard, readTasks, runEval } from "../../service/eval.ts";
import { executeRun } from "../../service/execute.ts";
import { rejectRun } from "../../service/gate.ts";
import { describeAudit, describePage, describeRun } from "../../service/report.ts";
import { auditRuns, getRun, listRuns, settled, stopRun } from "../../service/runs.ts";
import { openService, type Service, serviceIn } from "../../service/service.ts";
import { realPath, resolvePath } from "../../workspace/paths.ts";
import { clip, count, printable } from "../../workspace/text.ts";
import { piCommand, serviceOf, sessionModel } from "../service.ts";
import type { Session } from "../session.ts";
import { startRun } from "./commands.ts";
import { decideAtGate } from "./gate.ts";
import { Monitor } from "./monitor.ts";
import type { ToolName } from "./tool-list.ts";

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

type Tool = (call: Call & { service: Service }, args: Args) => string | Promise<string>;

/** The audit tells what the agent did from what the user did. */
const asAgent = () => ({ via: "pi agent", pi: piCommand() });

function requireUser(ctx: ExtensionContext): void {
	if (!ctx.hasUI) throw new Error("Refused: this needs the user's approval, and there is no UI in which to ask.");
}

async function confirm({ ctx, signal }: Call, title: string, lines: string[]): Promise<void> {
	requireUser(ctx);
	if (!(await ctx.ui.confirm(title, printable(lines.join("\n")), { signal })))
		throw new Error("The user did not agree.");
}

const TOOLS: Record<ToolName, Tool> = {
	async plan({ session, ctx, service }, { prompt = "", seedPlan, model, repoRoot }) {
		const { root } = service.workspace;
		if (repoRoot && realPath(resolvePath(root, String(repoRoot))) !== root)
			throw new Error(`Runs started here plan for ${root}.`);
		const options = {
			prompt,
			seedPlan: seedPlan ? String(seedPlan) : undefined,
			...(model ? { model: String(model) } : {}),
		};
		return `${await startRun(session, ctx, service, options)} Do not wait or poll for it.`;
	},

	status: async ({ service }, { sessionId }) =>
		sessionId ? describeRun(await getRun(service, sessionId)) : describePage(await listRuns(service)),
	reject: async ({ service }, { sessionId = "", note, reason }) =>
		describeRun(await rejectRun(service, sessionId, note ?? reason), { withPlan: false }),
	stop: async ({ service }, { sessionId = "" }) => describeRun(await stopRun(service, sessionId), { withPlan: false }),
	audit: async ({ service }, { limit }) => describeAudit(await auditRuns(service, limit)),

	async approve({ session, ctx, signal, service }, { sessionId = "" }) {
		requireUser(ctx);
		const run = await getRun(service, sessionId);
		if (run.status !== "awaiting_approval") throw new Error(`Run ${run.sessionId} is ${run.status}, not at the gate.`);
		session.use(Monitor).markOffered(run.sessionId, true);
		const decision = await decideAtGate(ctx, await serviceOf(session, ctx), run, { mayExecute: false, signal });
		const outcome = describeRun(await getRun(service, run.sessionId), { withPlan: false });
		return decision ? outcome : `The user did not decide.\n${outcome}`;
	},

	async execute(call, { sessionId = "", openPullRequest, testCmd }) {
		const { session, ctx, signal, service } = call;
		const extras = [
			...(testCmd ? [`Also run: ${testCmd}`] : []),
			...(openPullRequest ? ["Push, and open a pull request."] : []),
		];
		if (extras.length > 0) await confirm(call, `Execute run ${(await getRun(service, sessionId)).sessionId}?`, extras);
		const run = await executeRun(service, sessionId, { openPullRequest, testCmd });
		session.use(Monitor).watch(ctx, service, run);
		// An interrupt ends the wait, not the run.
		const ended = await settled(service, run.sessionId, undefined, signal).catch(() => getRun(service, run.sessionId));
		if (ended.status === "failed") throw new Error(describeRun(ended, { withPlan: false }));
		return describeRun(ended, { withPlan: false });
	},

	async eval(call, args) {
		const { ctx, signal, service } = call;
		const tasks = readTasks(args.tasks, "tasks");
		const lines = tasks.map(({ prompt, repoRoot }) => clip(prompt, 70) + (repoRoot ? ` (in ${repoRoot})` : ""));
		await confirm(call, `Pay for an eval of ${count(tasks.length, "task")}, a full run each?`, lines);
		const open = (repoRoot = ".") => serviceIn(resolvePath(service.workspace.root, repoRoot), asAgent());
		return describeScorecard(await runEval(tasks, { ...sessionModel(ctx), open, baseline: args.baseline, signal }));
	},
};

export async function runTool(name: ToolName, call: Call, args: unknown): Promise<AgentToolResult<undefined>> {
	const service = await openService(await call.session.workspace(call.ctx), asAgent());
	return {
		content: [{ type: "text", text: await TOOLS[name]({ ...call, service }, args as Args) }],
		details: undefined,
	};
}
