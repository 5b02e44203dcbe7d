// The extension's entry. Only registration happens at start-up; each controller imports its work on first use.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerGuard } from "./guard/register.ts";
import { registerProject } from "./project/register.ts";
import { Session } from "./session.ts";
import { registerUltraplan } from "./ultraplan/register.ts";

export default function groundwork(pi: ExtensionAPI): void {
	const session = new Session(pi);
	pi.registerFlag("plan", { description: "Start in plan mode", type: "boolean" });
	pi.on("session_start", async (event, ctx) => {
		if (event.reason === "startup" && pi.getFlag("plan")) await session.update(ctx, { mode: { kind: "planning" } });
	});
	registerGuard(session);
	registerProject(session);
	registerUltraplan(session);
}
