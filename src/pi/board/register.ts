// `/plan:board`. The token and the server outlive the session, with a pointer to whichever one is current.
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";
import type { Kept } from "./kept.ts";

const KEPT = Symbol.for("groundwork.board");

export function registerBoard(session: Session): void {
	const { pi } = session;
	const holder = globalThis as { [KEPT]?: Kept };
	const kept = holder[KEPT] ?? {};
	holder[KEPT] = kept;
	// No shell, check or child may inherit it.
	kept.token ??= process.env.GROUNDWORK_TOKEN;
	delete process.env.GROUNDWORK_TOKEN;

	pi.on("session_start", (_event, ctx) => {
		kept.current = { session, ctx, decisions: () => load(() => import("./decisions.ts")) };
	});
	pi.on("session_shutdown", ({ reason }) => {
		if (reason !== "quit") return;
		kept.open?.server.close();
		kept.open = undefined;
	});
	pi.registerCommand("plan:board", {
		description: "Open the plans and runs in the browser",
		handler: (args, ctx) =>
			session.attempt(ctx, async () =>
				(await load(() => import("./command.ts"))).boardCommand(session, ctx, kept, args.trim()),
			),
	});
}
