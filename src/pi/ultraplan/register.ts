// Declares the commands and tools of background runs, and looks out for runs that other processes start.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { load } from "../../workspace/load.ts";
import { hasSpoken } from "../reply.ts";
import type { Session } from "../session.ts";
import { isReadOnly } from "../state.ts";
import { NOT_WHILE_PLANNING, OPTIONAL, offerTools, TOOLS, type ToolName } from "./tool-list.ts";

const LOOK_MS = 1000;

const COMMANDS = {
	ultraplan: "Plan in the background with a panel of models",
	ustatus: "List background runs, or those whose id ends so",
	uview: "Show a background run's plan, and decide on it if it waits",
};

async function openRunIds({ cwd }: ExtensionContext): Promise<string[]> {
	return (await load(() => import("../../service/open-runs.ts"))).openRunIds(cwd);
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
		const isFirst = !hasSpoken(ctx) && !session.state.reports;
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
