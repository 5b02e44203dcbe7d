// The commands, flags and key of planning and execution.

import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { load } from "../workspace/load.ts";
import type { Session } from "./session.ts";
import { toggled } from "./state.ts";

type Handler = (session: Session, ctx: ExtensionCommandContext, args: string) => Promise<unknown>;

interface Command {
	description: string;
	handler(): Promise<Handler>;
	/** The mode that it turns on or, given no arguments, toggles. */
	enters?: "planning" | "asking";
	completes?: "plans" | "steps" | "watch";
}

const plan: Command = {
	description: "Toggle plan mode, plan a request, or load a plan file",
	enters: "planning",
	handler: async () => (await load(() => import("./planning/enter.ts"))).planCommand,
	completes: "plans",
};

const COMMANDS: Record<string, Command> = {
	plan,
	"dd:plan": { ...plan, description: "The same as /plan" },
	"plan:new": {
		description: "Draft a new plan",
		handler: async () => (await load(() => import("./planning/enter.ts"))).newPlan,
	},
	"plan:ask": {
		description: "Toggle read-only discussion that writes no plan, or ask a question",
		enters: "asking",
		handler: async () => (await load(() => import("./planning/enter.ts"))).sendRequest,
	},
	"plan:review": {
		description: "Answer a plan's open questions and review it",
		handler: async () => (await load(() => import("./review/commands.ts"))).reviewCommand,
		completes: "plans",
	},
	todos: {
		description: "Show the plan's steps",
		handler: async () => (await load(() => import("./work/todos.ts"))).showTodos,
	},
	"plan:focus": {
		description: "Open the session pinned to a step; 'off' drops the pin",
		handler: async () => (await load(() => import("./work/focus.ts"))).focusCommand,
		completes: "steps",
	},
	"plan:run": {
		description: "Run the open steps, or --steps 1-2: watching each edit, each step or checks, or in the background",
		handler: async () => (await load(() => import("./review/commands.ts"))).runCommand,
		completes: "watch",
	},
	"plan:agents": {
		description: "Show the agents of a background run; look into one, steer it, answer it or stop it",
		handler: async () => (await load(() => import("./ultraplan/agents-page.ts"))).agentsCommand,
	},
	"plan:stop": {
		description: "End the step loop",
		handler: async () => (await load(() => import("./work/run.ts"))).stopCommand,
	},
	"plan:checks": {
		description: "Show the plan's checks and their output; try, rerun, edit or waive one",
		handler: async () => (await load(() => import("./work/checks.ts"))).checksCommand,
		completes: "plans",
	},
	"plan:handoff": {
		description: "Show the report and the diff of finished work; comment on it, have it reviewed, or commit it",
		handler: async () => (await load(() => import("./work/handoff.ts"))).handOffCommand,
		completes: "plans",
	},
	"plan:undo": {
		description: "Take back the last step's changes and untick it",
		handler: async () => (await load(() => import("./work/undo.ts"))).undoCommand,
	},
	"plan:redo": {
		description: "Bring back what the last undo took",
		handler: async () => (await load(() => import("./work/undo.ts"))).redoCommand,
	},
};

export function registerCommands(session: Session): void {
	const { pi } = session;
	let latest: ExtensionContext | undefined;
	for (const [name, { description, handler, enters, completes }] of Object.entries(COMMANDS)) {
		pi.registerCommand(name, {
			description,
			handler: (given, ctx) =>
				session.attempt(ctx, async () => {
					const args = given.trim();
					// Before any import: the guard must hold from the moment that the user asks for it.
					if (enters && (!args || session.state.mode.kind !== enters))
						await session.update(ctx, toggled(session.state, enters));
					if (args || !enters) await (await handler())(session, ctx, args);
				}),
			getArgumentCompletions: async (prefix) =>
				completes && latest
					? (await load(() => import("./completion.ts"))).complete(session, latest, completes, prefix)
					: null,
		});
	}
	// Terminals on macOS drop the Alt unless they are set up to send it.
	for (const key of ["ctrl+alt+p", "f2"] as const)
		pi.registerShortcut(key, {
			description: "Toggle plan mode",
			handler: (ctx) => session.attempt(ctx, () => session.update(ctx, toggled(session.state, "planning"))),
		});
	pi.registerShortcut("ctrl+alt+k", {
		description: "Show the plan's checks",
		handler: () => session.dispatch("/plan:checks"),
	});
	pi.registerFlag("plan", { description: "Start in plan mode", type: "boolean" });
	pi.registerFlag("dd-plan", { description: "The same as --plan", type: "boolean" });

	pi.on("session_start", async (event, ctx) => {
		latest = ctx;
		const flagged = event.reason === "startup" && (pi.getFlag("plan") || pi.getFlag("dd-plan"));
		if (!flagged) return;
		await session.update(ctx, { mode: { kind: "planning" } });
		await rescueRequest(session, ctx);
	});
}

/** Pi takes the word after an extension's flag for its value, and drops it: the request of `pi --plan "add a helper"`. */
async function rescueRequest(session: Session, ctx: ExtensionContext): Promise<void> {
	const request = process.argv.find(
		(word, at) => /^--(dd-)?plan$/.test(process.argv[at - 1] ?? "") && /^[^-@]/.test(word),
	);
	if (!request) return;
	if (ctx.hasUI) return void setImmediate(() => session.dispatch(request));

	// Print mode would end before a message of ours was answered.
	await session.tell(ctx, 'Pi drops a request that directly follows --plan. Put the flag first: pi --plan -p "…"');
	process.exit(2);
}
