import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { eraseInitialToken } from "../../guard/environments.ts";
import { openService } from "../../service/service.ts";
import { readPort, startServer } from "../../web/server.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { piCommand, sessionShell } from "../service.ts";
import type { Session } from "../session.ts";
import { currentSession } from "./current-session.ts";
import type { Kept } from "./kept.ts";

/** `/plan:board [port | off]`. The link goes into a notice, which neither the session file nor the model gets. */
export async function boardCommand(session: Session, ctx: ExtensionContext, kept: Kept, args: string): Promise<void> {
	if (!ctx.hasUI) throw new GroundworkError("invalid", "The board closes with Pi. Use `groundwork serve` instead.");
	const port = args && args !== "off" ? readPort(args) : undefined;
	const workspace = await session.workspace(ctx);
	if (args || kept.open?.root !== workspace.root) {
		kept.open?.server.close();
		kept.open = undefined;
	}
	if (args === "off") return session.tell(ctx, "The board is closed.");
	if (!kept.open) {
		eraseInitialToken();
		const service = await openService(workspace, {
			via: "board",
			pi: piCommand(),
			shell: sessionShell(session),
			session: currentSession(kept, workspace),
		});
		const server = await startServer(service, { port, token: kept.token });
		kept.open = { root: workspace.root, server };
	}
	await session.tell(ctx, `The board is open until Pi quits:\n${kept.open.server.link}`);
}
