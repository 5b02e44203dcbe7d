// Every tool call in a read-only mode, nested ones too, passes the guard. Any failure of the guard refuses the call.
import type { Session } from "../session.ts";
import { isReadOnly } from "../state.ts";
import type { Guard } from "./guard.ts";

export function registerGuard(session: Session): void {
	let loading: Promise<Guard> | undefined;
	const guard = (): Promise<Guard> => {
		loading ??= import("./guard.ts").then(({ Guard }) => new Guard(session));
		return loading;
	};
	session.pi.on("tool_call", async (event, ctx) => {
		if (!isReadOnly(session.state)) return undefined;
		const reason = await guard()
			.then((loaded) => loaded.refusal(event, ctx))
			.catch((error: unknown) => `Refused, because plan mode could not check this call: ${String(error)}`);
		return reason ? { block: true, reason } : undefined;
	});
}
