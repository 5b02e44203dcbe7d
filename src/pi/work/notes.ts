// What the user is told of a run in this session.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CheckResult } from "../../checkout/check-result.ts";
import type { Doubt } from "../../run/doubts/doubt.ts";
import type { Report } from "../../run/events.ts";
import type { Execution } from "../../run/execution.ts";
import type { Wait } from "../../run/execution-events.ts";
import type { Run } from "../../run/run.ts";
import type { HandOff } from "../../service/handoff.ts";
import { describeHandOff, headlineOf } from "../../service/handoff-report.ts";
import { describeCost, describeResultOfCheck } from "../../service/report.ts";
import { displayPath } from "../../workspace/paths.ts";
import { oneLine } from "../../workspace/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { NOTE, type Note } from "../note.ts";
import type { Session } from "../session.ts";

const MAX_NAMES = 8;

/** How the user gets a waiting run going again. */
const WAYS_ON: Partial<Record<Wait["kind"], string>> = {
	question: "Reply",
	blocked: 'Reply, or retry with "continue",',
	approval: "/plan:review",
	review: "/plan:run",
	doubt: '/plan:handoff shows the lines. Accept there, or say "continue",',
	undone: "/plan:run",
};

function resultNotes(subject: string, results: CheckResult[]): Note[] {
	return results.map((result) => ({
		tone: result.passed ? "success" : "error",
		text: `${result.passed ? "✓" : "✗"} ${subject} · ${describeResultOfCheck(result)}`,
	}));
}

function stepNotes(
	subject: string,
	{ step, results, doubts = [] }: Report & { type: "checked" },
	execution: Execution,
): Note[] {
	const { state, proof } = execution.steps[step] ?? {};
	const notes = [...resultNotes(subject, results), ...doubtNotes(subject, doubts)];
	if (state !== "done" || results.length) return notes;
	const why = proof === "waived" ? "with its check waived" : "on the agent's word: it has no check";
	return [{ tone: "warning", text: `✓ ${subject} is done ${why}` }, ...notes];
}

function doubtNotes(subject: string, doubts: Doubt[]): Note[] {
	const open = doubts.filter(({ isAccepted }) => !isAccepted);
	return open.map(({ message }) => ({ tone: "warning", text: `! ${subject} · Doubt: ${message}` }));
}

function notesOn(report: Report, execution: Execution): Note[] {
	const subject = "step" in report ? `Step ${execution.revision.ids.indexOf(report.step ?? "") + 1}` : "Verification";
	const warning = (text: string): Note[] => [{ tone: "warning", text }];
	switch (report.type) {
		case "checked":
			return stepNotes(subject, report, execution);
		case "verified":
			return [...resultNotes(subject, report.results), ...doubtNotes(subject, report.doubts ?? [])];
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
export function pauseText({ waiting, failedCheck, way: how }: Run, isStepDone: boolean): string {
	const { kind = "paused", message = "" } = waiting ?? {};
	if (kind === "chosen-done") return `As you asked, ${message}. /plan:review or /plan:run does the rest.`;
	const passesOver =
		kind === "review" && how === "session" ? '/plan:run shows the step again. Or say "continue"' : undefined;
	const way = passesOver ?? WAYS_ON[kind] ?? (isStepDone ? "/plan:run" : 'Say "continue"');
	const isAtCheck = failedCheck && (kind === "blocked" || kind === "verification");
	const keys = isAtCheck ? " ctrl+alt+k or /plan:checks lets you rerun, edit or waive the check." : "";
	return `Plan paused: ${message.replace(/[.?!]?$/, (end) => end || ".")} ${way} to go on, or /plan:stop.${keys}`;
}

export function completionText({ root, settings }: Workspace, run: Run, handOff: HandOff): string {
	const name = displayPath(root, run.planFile ?? "");
	const next = settings.suggestNextPlan ? " /plan:new drafts the next plan." : "";
	return [
		describeHandOff({ ...handOff, commitMessage: undefined }),
		describeCost(run.cost),
		// Last, so that a long report does not push it off the screen.
		`Plan complete: ${handOff.title}. ${headlineOf(handOff)} It is in ${name}.`,
		`/plan:handoff shows the diff, to comment on, have reviewed or commit.${next}`,
	].join("\n");
}
