// The commands, flags and key of planning and execution.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "./session.ts";
import { toggled } from "./state.ts";

type Handler = (session: Session, ctx: ExtensionCommandContext, args: string) => Promise<unknown>;

interface Command {
	description: string;
	load(): Promise<Handler>;
	completes?: "plans" | "steps" | "watch";
}

const plan: Command = {
	description: "Toggle plan mode, plan a request, or load a plan file",
	load: async () => (await import("./planning/enter.ts")).planCommand,
	completes: "plans",
};

const COMMANDS: Record<string, Command> = {
	plan,
	"dd:plan": { ...plan, description: "The same as /plan" },
	"plan:new": { description: "Draft a new plan", load: async () => (await import("./planning/enter.ts")).newPlan },
	"plan:ask": {
		description: "Toggle read-only discussion that writes no plan, or ask a question",
		load: async () => (await import("./planning/enter.ts")).askCommand,
	},
	"plan:review": {
		description: "Answer a plan's open questions and review it",
		load: async () => (await import("./review/review.ts")).reviewCommand,
		completes: "plans",
	},
	todos: { description: "Show the plan's steps", load: async () => (await import("./work/panel.ts")).showPanel },
	"plan:focus": {
		description: "Open the session pinned to a step; 'off' drops the pin",
		load: async () => (await import("./work/focus.ts")).focusCommand,
		completes: "steps",
	},
	"plan:run": {
		description: "Run the open steps, a session each, watching each edit, each step or checks only",
		load: async () => (await import("./review/review.ts")).runCommand,
		completes: "watch",
	},
	"plan:stop": { description: "End the step loop", load: async () => (await import("./work/run.ts")).stopCommand },
	"plan:undo": {
		description: "Take back the last step's changes and untick it",
		load: async () => (await import("./work/run.ts")).undoCommand,
	},
};

export function registerCommands(session: Session): void {
	const { pi } = session;
	let latest: ExtensionContext | undefined;
	for (const [name, { description, load, completes }] of Object.entries(COMMANDS)) {
		pi.registerCommand(name, {
			description,
			handler: (args, ctx) => session.attempt(ctx, async () => (await load())(session, ctx, args.trim())),
			getArgumentCompletions: async (prefix) =>
				completes && latest ? (await import("./completion.ts")).complete(session, latest, completes, prefix) : null,
		});
	}
	pi.registerShortcut("ctrl+alt+p", {
		description: "Toggle plan mode",
		handler: (ctx) => session.attempt(ctx, () => session.update(ctx, toggled(session.state, "planning"))),
	});
	pi.registerFlag("plan", { description: "Start in plan mode", type: "boolean" });
	pi.registerFlag("dd-plan", { description: "The same as --plan", type: "boolean" });

	pi.on("session_start", async (event, ctx) => {
		latest = ctx;
		const flagged = event.reason === "startup" && (pi.getFlag("plan") || pi.getFlag("dd-plan"));
		if (flagged) await session.update(ctx, { mode: { kind: "planning" } });
	});
}
