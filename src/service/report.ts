// Runs in words, the same for every screen.

import { objections } from "../panel/tally.ts";
import { shortId } from "../run/files/locations.ts";
import type { RunPage } from "../run/files/queries.ts";
import {
	type AuditEntry,
	type Cost,
	type ExecResult,
	isResumable,
	isWorking,
	type Run,
	type RunSummary,
} from "../run/run.ts";
import { clip, count, oneLine } from "../workspace/text.ts";

function describeCost({ usd, promptTokens, completionTokens, unpriced }: Cost): string {
	const dollars = unpriced ? (usd > 0 ? `over $${usd.toFixed(4)}` : "unpriced") : `$${usd.toFixed(4)}`;
	return `${dollars} (${promptTokens} tokens in, ${completionTokens} out)`;
}

/** What to know before deciding: the verdict, standing objections, lost lenses and the cost. */
export function describeGate({ verification, planWarnings, cost }: Run): string[] {
	const lines = planWarnings.map((warning) => `Note: ${oneLine(warning)}`);
	if (verification) {
		const { verdict, votes, rounds } = verification;
		const inFavour = `${votes.filter((vote) => vote.sound).length} of ${count(votes.length, "vote")} for`;
		const basis = [votes.length > 0 ? inFavour : "no verifier voted", ...(rounds > 0 ? [count(rounds, "repair")] : [])];
		const standing = objections(verification).map((objection) => `Objection, ${clip(objection, 400)}`);
		lines.unshift(`Verdict: ${verdict} (${basis.join(", ")})`, ...standing);
	}
	return [...lines, `Cost: ${describeCost(cost)}`];
}

export function describeResult({ branch, worktree, patchPath, prUrl, testGate, note }: ExecResult): string[] {
	const checks = testGate.ran ? (testGate.passed ? "all passed" : "not all have run and passed") : "none ran";
	const fields = {
		Branch: branch,
		Patch: patchPath,
		Worktree: worktree,
		"Pull request": prUrl,
		Checks: checks,
		Note: note,
	};
	return Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : []));
}

function describeStatus({ status, progress }: RunSummary): string {
	return progress ? `${status} (${progress})` : status === "killed" ? "killed (stopped)" : status;
}

export function describeRun(run: Run, { withPlan = true } = {}): string {
	const { sessionId, error, rejectNote, planFile, exportFile, execResult, plan } = run;
	const fields = { Request: clip(run.prompt, 200), Error: error, Note: rejectNote, Plan: planFile, Export: exportFile };
	return [
		...(withPlan && plan ? [plan.text.trimEnd(), ""] : []),
		`Run ${sessionId}: ${describeStatus(run)}`,
		...Object.entries(fields).flatMap(([name, value]) => (value ? [`${name}: ${value}`] : [])),
		...describeGate(run),
		...(execResult ? describeResult(execResult) : []),
	].join("\n");
}

export function describePage({ runs, total, unreadable }: RunPage): string {
	const rest = total - runs.length - unreadable.length;
	const lines = [
		...runs.map((run) => `${run.sessionId}  ${describeStatus(run).padEnd(17)}  ${clip(run.prompt, 50)}`),
		...unreadable.map((id) => `${id}  unreadable`),
		...(rest > 0 ? [`and ${rest} more`] : []),
	];
	return lines.join("\n") || "No runs yet.";
}

export function describeAudit(entries: AuditEntry[]): string {
	const line = ({ ts, event, sessionId, by, detail }: AuditEntry): string =>
		`${new Date(ts).toISOString()}  ${event.padEnd(16)}  ${sessionId}  by ${by}${detail ? `: ${clip(detail, 300)}` : ""}`;
	return entries.map(line).join("\n") || "No decisions yet.";
}

/** The commands that take a run further. */
export function nextCommands(run: Run): string[] {
	const { sessionId, status } = run;
	const id = shortId(sessionId);
	if (status === "awaiting_approval") return [`approve ${id}`, `reject ${id} "<why>"`];
	if (status === "approved") return [`execute ${id}`];
	if (isWorking(status)) return [`status ${id} --wait`, `stop ${id}`];
	return isResumable(run) ? [`resume ${id}`] : [];
}
