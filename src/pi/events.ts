// Passes Pi's events to the controllers of planning and execution, which are not even loaded until a session uses them.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { load } from "../workspace/load.ts";
import type { Controllers } from "./controllers.ts";
import { NOTE, type Note } from "./note.ts";
import type { Session } from "./session.ts";
import { INITIAL_STATE } from "./state.ts";

type Forward = <E, R>(
	handle: (controllers: Controllers, event: E, ctx: ExtensionContext) => R,
) => (event: E, ctx: ExtensionContext) => Promise<Awaited<R> | undefined>;

// biome-ignore format: a table, in the order in which the handlers run
function subscribe(pi: ExtensionAPI, forward: Forward): void {
	pi.on("input", forward(({ drafts }, event, ctx) => drafts.onInput(event, ctx)));
	pi.on("before_agent_start", forward(({ tools }, _event, ctx) => tools.restrict(ctx)));
	pi.on("before_agent_start", forward(({ work }, _event, ctx) => work.onStart(ctx)));
	pi.on("before_agent_start", forward(({ briefing }, _event, ctx) => briefing.onStart(ctx)));
	pi.on("turn_start", forward(({ work }) => work.onTurnStart()));
	pi.on("context", forward(({ briefing }, event, ctx) => briefing.onContext(event, ctx)));
	pi.on("message_start", forward(({ drafts }, event) => drafts.onMessage(event)));
	pi.on("message_start", forward(({ work }, event) => work.onMessageStart(event)));
	pi.on("message_end", forward(({ work }, event) => work.onMessageEnd(event)));
	pi.on("tool_call", forward(({ drafts }, event, ctx) => drafts.onToolCall(event, ctx)));
	pi.on("tool_call", forward(({ edits }, event, ctx) => edits.onToolCall(event, ctx)));
	pi.on("tool_call", forward(({ work }, event, ctx) => work.onToolCall(event, ctx)));
	pi.on("tool_result", forward(({ drafts }, event, ctx) => drafts.onToolResult(event, ctx)));
	pi.on("tool_result", forward(({ edits }, event) => edits.onToolResult(event)));
	pi.on("tool_result", forward(({ work }, event) => work.onToolResult(event)));
	pi.on("turn_end", forward(({ drafts }, event, ctx) => drafts.onTurnEnd(event, ctx)));
	pi.on("turn_end", forward(({ work }, event, ctx) => work.onTurnEnd(event, ctx)));
	pi.on("turn_end", forward(({ tools }, _event, ctx) => tools.onTurnEnd(ctx)));
	pi.on("turn_end", forward(({ briefing }, event, ctx) => briefing.onBoundary(event, ctx)));
	pi.on("agent_before_settle", forward(({ drafts }, event, ctx) => drafts.onBeforeSettle(event, ctx)));
	pi.on("agent_before_settle", forward(({ work }, event, ctx) => work.onBeforeSettle(event, ctx)));
	pi.on("agent_before_settle", forward(({ briefing }, event, ctx) => briefing.onBoundary(event, ctx)));
	pi.on("agent_settled", forward(({ drafts }, event, ctx) => drafts.onSettled(event, ctx)));
	pi.on("agent_settled", forward(({ work }, event, ctx) => work.onSettled(event, ctx)));
	pi.on("session_shutdown", forward(({ status }) => status.close()));
	pi.on("session_shutdown", forward(({ work }) => work.close()));
}

export function registerEvents(session: Session): void {
	const { pi } = session;
	let loaded: Promise<Controllers> | undefined;

	/** A failure is shown, and Pi goes on as if there had been no handler. */
	function forward<E, R>(handle: (controllers: Controllers, event: E, ctx: ExtensionContext) => R) {
		return async (event: E, ctx: ExtensionContext): Promise<Awaited<R> | undefined> => {
			if (!loaded && session.state === INITIAL_STATE) return undefined;
			loaded ??= load(() => import("./controllers.ts")).then(({ controllersOf }) => controllersOf(session));
			const controllers = await loaded;
			let result: Awaited<R> | undefined;
			await session.attempt(ctx, async () => {
				result = await handle(controllers, event, ctx);
			});
			return result;
		};
	}

	for (const name of ["tools", "model", "work", "status"] as const) {
		const changed = forward((controllers, _event: undefined, ctx) => controllers[name].onChange(ctx));
		session.onChange((ctx) => changed(undefined, ctx));
	}
	subscribe(pi, forward);

	pi.registerEntryRenderer<Note>(
		NOTE,
		({ data }, _options, theme) => data && new Text(theme.fg(data.tone, data.text), 1, 0),
	);
}
