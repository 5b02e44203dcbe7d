// The extension's entry. Only registration happens at start-up; each controller imports its work on first use.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerBoard } from "./board/register.ts";
import { registerCommands } from "./commands.ts";
import { registerEvents } from "./events.ts";
import { registerGuard } from "./guard/register.ts";
import { registerQuestionnaire } from "./planning/questionnaire-tool.ts";
import { registerProject } from "./project/register.ts";
import { Session } from "./session.ts";
import { registerUltraplan } from "./ultraplan/register.ts";
import { registerReportTool } from "./work/report-tool.ts";

export default function groundwork(pi: ExtensionAPI): void {
	const session = new Session(pi);
	// First, so that no other handler of ours sees a call that the guard refuses.
	registerGuard(session);
	registerQuestionnaire(session);
	registerReportTool(session);
	registerEvents(session);
	registerProject(session);
	registerUltraplan(session);
	registerBoard(session);
	// Last, so that `--plan` finds every tool registered.
	registerCommands(session);
}
