// Every tool call in a read-only mode, nested ones too, passes the guard. Any failure of the guard refuses the call.
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";
import { isReadOnly } from "../state.ts";
import type { Guard } from "./guard.ts";

const STATUS = "groundwork-shell";

export function registerGuard(session: Session): void {
	let loading: Promise<Guard> | undefined;
	const guard = (): Promise<Guard> => {
		loading ??= load(() => import("./guard.ts")).then(({ Guard }) => new Guard(session));
		return loading;
	};
	session.pi.on("tool_call", async (event, ctx) => {
		if (!isReadOnly(session.state)) return undefined;
		const reason = await guard()
			.then((loaded) => loaded.refusal(event, ctx))
			.catch((error: unknown) => `Refused, because plan mode could not check this call: ${String(error)}`);
		return reason ? { block: true, reason } : undefined;
	});
	session.pi.on("tool_result", async (event) => (await loading)?.annotate(event));
	session.pi.on("session_shutdown", async () => (await loading)?.shell.close());
	session.onChange(async (ctx) => {
		if (!ctx.hasUI) return;
		if (!isReadOnly(session.state)) return loading && session.setStatus(ctx, STATUS, undefined);
		await session.attempt(ctx, async () => {
			const sandbox = await (await guard()).shell.sandbox(ctx);
			// The first probe takes long enough for the mode to change meanwhile.
			if (!session.closed && isReadOnly(session.state))
				session.setStatus(ctx, STATUS, ctx.ui.theme.fg("dim", sandbox ? "sandboxed" : "no sandbox"));
		});
	});
}
