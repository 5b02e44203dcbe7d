// The report tool's declaration, apart from the engine: Pi loads it at start-up.
export { REPORT_TOOL, type StepReport } from "../run/report-tool.ts";
