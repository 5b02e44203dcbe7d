// The commands and tools of background runs. Only `ultraplan_plan` is declared until the others are of use.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";
import { isReadOnly } from "../state.ts";

const text = { type: "string" };
const sessionId = text;
const task = {
	type: "object",
	properties: { id: text, prompt: text, repoRoot: text, rubric: text },
	required: ["id", "prompt"],
};

/** The first parameter of each is required, but for those in OPTIONAL. */
const TOOLS = {
	plan: ["Plan with a background model panel, if the user asks to.", { prompt: text }],
	status: ["Show a background run and its plan, or list the runs.", { sessionId }],
	reject: ["Reject a run's plan, if the user asks to. Later runs see the note.", { sessionId, note: text }],
	stop: ["Stop a run.", { sessionId }],
	audit: ["List the latest decisions on runs.", { limit: { type: "integer", minimum: 1 } }],
	approve: ["Ask the user to approve a run's plan.", { sessionId }],
	execute: [
		"Execute an approved run in a git worktree.",
		{ sessionId, openPullRequest: { type: "boolean" }, testCmd: text },
	],
	eval: [
		"Ask the user to let a judge score the panel on tasks.",
		{ tasks: { type: "array", items: task }, baseline: { type: "boolean" } },
	],
} as const;
export type ToolName = keyof typeof TOOLS;

const OPTIONAL = ["status", "audit"];
const NOT_WHILE_PLANNING = ["approve", "execute", "eval"];
const LOOK_MS = 1000;

const COMMANDS = {
	ultraplan: "Plan in the background with a panel of models",
	ustatus: "List background runs, or those whose id ends so",
	uview: "Show a background run's plan, and decide on it if it waits",
};

/** Declares the other tools, all at once since each change misses the prompt cache. */
export function offerTools({ pi, state }: Session): void {
	const active = pi.getActiveTools();
	const wanted = Object.keys(TOOLS).filter(
		(name) => name !== "plan" && !(isReadOnly(state) && NOT_WHILE_PLANNING.includes(name)),
	);
	const missing = wanted.map((name) => `ultraplan_${name}`).filter((name) => !active.includes(name));
	if (missing.length > 0 && active.includes("ultraplan_plan")) pi.setActiveTools([...active, ...missing]);
}

async function openRunIds(ctx: ExtensionContext): Promise<string[]> {
	const { cwd } = ctx;
	const [{ runIds }, { realPath }] = await Promise.all([
		load(() => import("../../run/files/locations.ts")),
		load(() => import("../../workspace/paths.ts")),
	]);
	return runIds(realPath(cwd), ".open");
}

export function registerUltraplan(session: Session): void {
	const { pi } = session;
	for (const [name, [description, properties]] of Object.entries(TOOLS)) {
		pi.registerTool({
			name: `ultraplan_${name}`,
			label: `Ultraplan ${name}`,
			description,
			parameters: {
				type: "object",
				properties,
				required: OPTIONAL.includes(name) ? [] : Object.keys(properties).slice(0, 1),
			},
			defaultActive: name === "plan",
			async execute(_id, args, signal, _onUpdate, ctx) {
				if (isReadOnly(session.state) && NOT_WHILE_PLANNING.includes(name)) throw new Error("Not while planning.");
				const { runTool } = await load(() => import("./tools.ts"));
				return runTool(name as ToolName, { session, ctx, signal }, args);
			},
		});
	}
	for (const [name, description] of Object.entries(COMMANDS)) {
		pi.registerCommand(name, {
			description,
			handler: (args, ctx) =>
				session.attempt(ctx, async () =>
					(await load(() => import("./commands.ts")))[name as keyof typeof COMMANDS](session, ctx, args.trim()),
				),
		});
	}

	pi.on("input", (event) => {
		if (/ultraplan/i.test(event.text)) offerTools(session);
	});
	pi.on("before_agent_start", async (_event, ctx) => {
		const isInUse = session.state.mode.kind === "normal" && pi.getActiveTools().includes("ultraplan_status");
		const isFirst = !ctx.sessionManager
			.getBranch()
			.some((entry) => entry.type === "message" && entry.message.role === "assistant");
		if (isInUse || (isFirst && (await openRunIds(ctx).catch(() => [])).length > 0)) offerTools(session);
	});

	// Runs come from any process, so the store is looked at for as long as there is a screen.
	let timer: NodeJS.Timeout | undefined;
	let isAsking = false;
	const look = async (ctx: ExtensionContext): Promise<void> => {
		const ids = await openRunIds(ctx);
		if (ids.length > 0)
			await session.use((await load(() => import("./monitor.ts"))).Monitor).discover(ctx, ids, () => isAsking);
	};
	pi.on("ui_prompt_start", () => {
		isAsking = true;
	});
	pi.on("ui_prompt_end", () => {
		isAsking = false;
	});
	pi.on("session_start", (_event, ctx) => {
		clearInterval(timer);
		if (ctx.hasUI) timer = setInterval(() => look(ctx).catch(() => {}), LOOK_MS).unref();
	});
	pi.on("session_shutdown", () => clearInterval(timer));
}
