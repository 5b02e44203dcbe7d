// What the user is told of a run in this session.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CheckResult } from "../../checkout/check.ts";
import type { Report } from "../../run/events.ts";
import type { Execution } from "../../run/execution.ts";
import type { Wait } from "../../run/execution-events.ts";
import type { Run } from "../../run/run.ts";
import { displayPath } from "../../workspace/paths.ts";
import { formatProblem, type Problem } from "../../workspace/settings.ts";
import { count, oneLine } from "../../workspace/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { NOTE, type Note } from "../note.ts";
import type { Session } from "../session.ts";

const MAX_NAMES = 8;
const MAX_PROBLEMS = 10;

/** How the user gets a waiting run going again. */
const WAYS_ON: Partial<Record<Wait["kind"], string>> = {
	question: "Reply",
	blocked: 'Reply, or retry with "continue",',
	approval: "/plan:review",
	review: "/plan:run",
	undone: "/plan:run",
};

export function resultText({ command, outcome, ms }: CheckResult): string {
	return `${command}: ${outcome} (${(ms / 1000).toFixed(1)} s)`;
}

function resultNotes(subject: string, results: CheckResult[]): Note[] {
	return results.map((result) => ({
		tone: result.passed ? "success" : "error",
		text: `${result.passed ? "✓" : "✗"} ${subject} · ${resultText(result)}`,
	}));
}

function notesOn(report: Report, { revision }: Execution): Note[] {
	const subject = "step" in report ? `Step ${revision.ids.indexOf(report.step ?? "") + 1}` : "Verification";
	const warning = (text: string): Note[] => [{ tone: "warning", text }];
	switch (report.type) {
		case "checked":
			if (report.results.length) return resultNotes(subject, report.results);
			return warning(`✓ ${subject} is done on the agent's word: it has no check`);
		case "verified":
			return resultNotes(subject, report.results);
		case "claimed":
			if (report.via !== "tick") return [];
			return warning("A box that is ticked while the agent works is only a claim. Make your own ticks in /todos.");
		case "changed": {
			const { drift } = report;
			const more = drift.length > MAX_NAMES ? ` and ${drift.length - MAX_NAMES} more` : "";
			return drift.length
				? warning(`Drift: the plan does not name ${drift.slice(0, MAX_NAMES).join(", ")}${more}`)
				: [];
		}
		default:
			return [];
	}
}

export function noteReport(session: Session, ctx: ExtensionContext, report: Report, execution: Execution): void {
	for (const { tone, text } of session.closed ? [] : notesOn(report, execution)) {
		session.pi.appendEntry<Note>(NOTE, { tone, text: oneLine(text) });
		if (ctx.mode === "rpc") ctx.ui.notify(oneLine(text), tone === "success" ? "info" : "warning");
	}
}

/** `isStepDone`: this session's step is finished, so typing here would not start the next. */
export function pauseText({ kind, message }: NonNullable<Run["waiting"]>, isStepDone: boolean): string {
	const way = WAYS_ON[kind] ?? (isStepDone ? "/plan:run" : 'Say "continue"');
	return `Plan paused: ${message.replace(/[.?!]?$/, (end) => end || ".")} ${way} to go on, or /plan:stop.`;
}

export function completionText({ root, settings }: Workspace, run: Run, title: string, broken: Problem[]): string {
	const checked = run.steps.filter(({ proof }) => proof === "passed").length;
	const name = displayPath(root, run.planFile ?? "");
	return [
		`Plan complete: ${title}. ${count(run.steps.length, "step")}, ${checked} checked. It is in ${name}.`,
		...(broken.length ? ["Validation finds new problems:", ...broken.slice(0, MAX_PROBLEMS).map(formatProblem)] : []),
		...(settings.suggestNextPlan ? ["/plan:new drafts the next plan."] : []),
	].join("\n");
}
