// Which tools may be called while planning. The arguments of `bash`, `edit` and `write` are judged as well.
import type { Settings } from "../workspace/settings.ts";

const ALLOWED = new Set([
	...["read", "bash", "grep", "find", "ls", "edit", "write"],
	...["web_search", "code_search", "source_check", "fetch_content", "get_search_content"],
	...["questionnaire", "graph_impact", "project_load", "report_step"],
	...["ultraplan_plan", "ultraplan_status", "ultraplan_audit", "ultraplan_stop", "ultraplan_reject"],
]);

/** Refused whatever they declare about themselves. */
const NEVER = new Set(["ultraplan_approve", "ultraplan_execute", "ultraplan_eval", "powershell"]);

/** The ways to MCP tools. In Pi's own, each call that they lead to is judged by itself. */
const GATEWAYS = new Set(["codemode", "tool_search"]);

interface Tool {
	name: string;
	annotations?: { readOnlyHint?: boolean };
	sourceInfo?: { source: string };
}

export const isPisOwn = (tool?: Tool): boolean => tool?.sourceInfo?.source === "builtin";

export function mayPlanWith(tool: Tool, settings: Settings): boolean {
	if (ALLOWED.has(tool.name) || (GATEWAYS.has(tool.name) && isPisOwn(tool))) return true;
	return settings.allowReadOnlyTools && tool.annotations?.readOnlyHint === true && !NEVER.has(tool.name);
}
