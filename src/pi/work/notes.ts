// What the step loop tells the user. Notes stay in the transcript and the timeline; the model never sees them.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { CheckResult } from "../../checkout/check.ts";
import { readJournal } from "../../execute/journal.ts";
import type { CheckReport } from "../../execute/loop.ts";
import { planTitle } from "../../plan/folder.ts";
import { formatProblem, type Problem } from "../../workspace/settings.ts";
import { count, oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import type { Note } from "../events.ts";
import type { Session } from "../session.ts";
import { Status } from "../status.ts";

export const NOTE = "groundwork-note";

function note(session: Session, ctx: ExtensionContext, tone: Note["tone"], text: string): void {
	if (session.closed) return;
	session.pi.appendEntry<Note>(NOTE, { tone, text: oneLine(text) });
	if (ctx.mode === "rpc") ctx.ui.notify(oneLine(text), tone === "success" ? "info" : "warning");
}

export function resultText({ command, outcome, ms }: CheckResult): string {
	return `${command}: ${outcome} (${(ms / 1000).toFixed(1)} s)`;
}

export function noteCheck(session: Session, ctx: ExtensionContext, { step, results, ticked }: CheckReport): void {
	const subject = step ? `Step ${step.number}` : "Verification";
	if (!results)
		void session
			.use(Status)
			.setActivity(ctx, `${subject}: running the check…`)
			.catch(() => {});
	else if (!results.length) note(session, ctx, "warning", `✓ ${subject} is done on the agent's word: it has no check`);
	for (const result of results ?? []) {
		note(
			session,
			ctx,
			result.passed ? "success" : "error",
			`${result.passed ? "✓" : "✗"} ${subject} · ${resultText(result)}`,
		);
	}
	if (ticked && results?.some(({ passed }) => !passed))
		note(session, ctx, "warning", `${subject} was unticked again. If that tick was yours, make it in /todos.`);
}

export function noteDrift(session: Session, ctx: ExtensionContext, names: string[]): void {
	const more = names.length > 8 ? ` and ${names.length - 8} more` : "";
	if (names.length)
		note(session, ctx, "warning", `Drift: the plan does not name ${names.slice(0, 8).join(", ")}${more}`);
}

export function completionText({ workspace, file, name, plan }: CurrentPlan, broken: Problem[]): string {
	const { steps } = readJournal(workspace, file);
	const checked = plan.steps.filter(({ id = "" }) => steps[id]?.doneBy === "check").length;
	return [
		`Plan complete: ${planTitle(plan, file)}. ${count(plan.steps.length, "step")}, ${checked} checked. It is in ${name}.`,
		...(broken.length ? ["Validation finds new problems:", ...broken.slice(0, 10).map(formatProblem)] : []),
		...(workspace.settings.suggestNextPlan ? ["/plan:new drafts the next plan."] : []),
	].join("\n");
}
