// What the board keeps on the process itself. A run replaces the session at every step, and `/reload` the modules.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Server } from "../../web/server.ts";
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
