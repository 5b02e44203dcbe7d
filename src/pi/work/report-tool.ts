// Declares the report tool. It is active only in the sessions that Groundwork opens for the work.
import { REPORT_TOOL, type StepReport } from "../../service/report-tool.ts";
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";

export function registerReportTool(session: Session): void {
	session.pi.registerTool({
		...REPORT_TOOL,
		defaultActive: false,
		async execute(_id, report, signal) {
			const { Work } = await load(() => import("./work.ts"));
			const { text, terminate } = await session.use(Work).report(report as StepReport, signal);
			return { content: [{ type: "text", text }], details: undefined, terminate };
		},
	});

	session.onChange(() => {
		const { pi, state } = session;
		if (state.reports && !pi.getActiveTools().includes(REPORT_TOOL.name))
			pi.setActiveTools([...pi.getActiveTools(), REPORT_TOOL.name]);
	});
}
