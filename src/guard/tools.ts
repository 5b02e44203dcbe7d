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

export function mayPlanWith(
	tool: { name: string; annotations?: { readOnlyHint?: boolean } },
	settings: Settings,
): boolean {
	if (ALLOWED.has(tool.name)) return true;
	return settings.allowReadOnlyTools && tool.annotations?.readOnlyHint === true && !NEVER.has(tool.name);
}
