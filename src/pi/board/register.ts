// `/plan:board`. A run replaces the session at every step and `/reload` replaces the modules, so the token and the
// server are kept on the process itself, with a pointer to whichever session is the current one.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Server } from "../../web/server.ts";
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";

export interface Current {
	session: Session;
	ctx: ExtensionContext;
	/** Loaded from that session's own modules, whose controllers are the ones that it uses. */
	decisions(): Promise<typeof import("./decisions.ts")>;
}

export interface Kept {
	token?: string;
	current?: Current;
	open?: { root: string; server: Server };
}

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
