// Runs and reviews in words, the same for every screen that shows text.
import { MARKS } from "../plan/edit.ts";
import { shortId } from "../run/ids.ts";
import { PROOF_LABELS } from "../run/progress.ts";
import type { AuditEntry, Cost, ExecResult, Run, RunAction, RunSummary, StepProgress } from "../run/run.ts";
import type { Page } from "../run/store.ts";
import { clip, oneLine } from "../workspace/text.ts";
import type { Review } from "./review.ts";
import { type Verdict, verdictIn } from "./verdict.ts";

export function describeCost({ usd, promptTokens, completionTokens, unpriced }: Cost): string {
	const known = `$${usd.toFixed(4)}`;
	const dollars = unpriced ? (usd > 0 ? `over ${known}` : "unpriced") : known;
	return `Cost: ${dollars} (${promptTokens} tokens in, ${completionTokens} out)`;
}

export function describeVerdict({ verdict, basis, objections }: Verdict): string[] {
	return [`Verdict: ${verdict} (${basis})`, ...objections.map((objection) => `Objection, ${clip(objection, 400)}`)];
}

function fields(named: Record<string, string | undefined>): string[] {
	return Object.entries(named).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
}

export function describeResult({ branch, worktree, patchPath, prUrl, testGate, note }: ExecResult): string[] {
	const checks = testGate.passed ? "all passed" : "not all have run and passed";
	return fields({
		Branch: branch,
		Patch: patchPath,
		Worktree: worktree,
		"Pull request": prUrl,
		Checks: testGate.ran ? checks : "none ran",
		Note: note,
	});
}

function describeStatus({ status, progress }: RunSummary): string {
	if (progress) return `${status} (${progress})`;
	return status === "killed" ? "killed (stopped)" : status;
}

export function describeStep({ number, state, title, proof }: StepProgress): string {
	return `${number}. [${MARKS[state]}] ${oneLine(title)}${proof ? ` (${PROOF_LABELS[proof]})` : ""}`;
}

/** The output of the check that the run waits on, or that failed last. */
function failedCheck({ steps, execResult, status }: Run): string[] {
	if (status !== "needs_input") return [];
	const failed = steps.flatMap(({ state, results }) => (state === "done" ? [] : results)).find(({ passed }) => !passed);
	const { cmd, output } = failed ? { cmd: failed.command, output: failed.output } : (execResult?.testGate ?? {});
	const isVerification = !failed && steps.every(({ state }) => state === "done");
	return cmd && (failed || isVerification) ? [`Failed check: ${cmd}`, ...(output ? [output.slice(-1000)] : [])] : [];
}

export function describeRun(run: Run, { withPlan = true } = {}): string {
	const { sessionId, error, waiting, rejectNote, planFile, exportFile, execResult, plan, steps, verification } = run;
	return [
		...(withPlan && plan && !steps.length ? [plan.text.trimEnd(), ""] : []),
		`Run ${sessionId}: ${describeStatus(run)}`,
		...fields({
			Request: clip(run.prompt, 200),
			Waiting: waiting?.message,
			Error: waiting ? undefined : error,
			Note: rejectNote,
			Plan: planFile,
			Export: exportFile,
		}),
		...steps.map((step) => `  ${describeStep(step)}`),
		...failedCheck(run),
		...(verification ? describeVerdict(verdictIn(verification)) : []),
		...run.planWarnings.map((warning) => `Note: ${oneLine(warning)}`),
		describeCost(run.cost),
		...(execResult ? describeResult(execResult) : []),
	].join("\n");
}

/** What the repository says about a plan, and what in it a person has yet to settle. */
export function describeFindings({ findings, suggestedChecks }: Review): string[] {
	return [
		...findings.map(({ message }) => message),
		...suggestedChecks.map(
			({ step, command }) =>
				`${step ? `Step ${step}` : "The verification"} mentions \`${command}\`, which will not run.`,
		),
	].map(oneLine);
}

export function describePage({ runs, total, unreadable }: Page<RunSummary>): string {
	const rest = total - runs.length - unreadable.length;
	const lines = [
		...runs.map((run) => `${run.sessionId}  ${clip(describeStatus(run), 50).padEnd(17)}  ${clip(run.prompt, 50)}`),
		...unreadable.map((id) => `${id}  unreadable`),
		...(rest > 0 ? [`and ${rest} more`] : []),
	];
	return lines.join("\n") || "No runs yet.";
}

export function describeAudit(entries: AuditEntry[]): string {
	const line = ({ ts, event, sessionId, by, detail }: AuditEntry): string =>
		`${new Date(ts).toISOString()}  ${event.padEnd(18)}  ${sessionId}  by ${by}${detail ? `: ${clip(detail, 300)}` : ""}`;
	return entries.map(line).join("\n") || "No decisions yet.";
}

/** The commands that take a run further. */
export function nextCommands({ sessionId, actions, status, planFile }: Run): string[] {
	const id = shortId(sessionId);
	const commands: Record<RunAction, string | undefined> = {
		approve: `groundwork approve ${id}`,
		reject: `groundwork reject ${id} "<why>"`,
		execute: `groundwork execute ${id}`,
		stop: status === "running" || status === "executing" ? `groundwork stop ${id}` : undefined,
		resume: `groundwork resume ${id}`,
		retry: `groundwork retry ${id}`,
		answer: `groundwork answer ${id} "<your words>"`,
		revise: `edit ${planFile}, then groundwork resume ${id}`,
		accept: "/plan:run in Pi, or the board, shows the step",
		discard: undefined,
	};
	const follow = commands.stop ? [`groundwork status ${id} --wait`] : [];
	return [...follow, ...actions.flatMap((action) => commands[action] ?? [])];
}
