// Runs and reviews in words, the same for every screen that shows text.
import type { CheckResult } from "../checkout/check-result.ts";
import { MARKS } from "../plan/edit.ts";
import { shortId } from "../run/ids.ts";
import { describeProof } from "../run/progress.ts";
import type {
	AuditEntry,
	Cost,
	ExecResult,
	Run,
	RunAction,
	RunAgent,
	RunningCheck,
	RunSummary,
	StepProgress,
} from "../run/run.ts";
import type { Page } from "../run/store.ts";
import { fitColumns } from "../workspace/columns.ts";
import { clip, count, oneLine } from "../workspace/text.ts";
import type { CheckView } from "./checks.ts";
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

export function describeResultOfCheck({ command, outcome, ms, isReused, tests }: CheckResult): string {
	const time = isReused ? "same tree, not run again" : `${(ms / 1000).toFixed(1)} s`;
	const ran = tests && tests.passed + tests.failed === 0 ? "; no test ran" : "";
	return `${command}: ${outcome} (${time}${ran})`;
}

/** How often a screen draws a running check again. */
export const CLOCK_MS = 500;

const clock = (since: number): string => {
	const seconds = Math.max(0, Math.floor((Date.now() - since) / 1000));
	return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
};

export function describeRunning({ subject, command, startedAt }: RunningCheck): string {
	return `${clock(startedAt)} checking, ${subject}: $ ${oneLine(command)}`;
}

const AGENT_MARKS: Record<RunAgent["state"], string> = { working: "▸", checking: "▸", queued: "·", waiting: "!" };

/** One line of about `width` columns, in which the lines of several agents align. */
export function describeAgent({ number, title, state, activity, usd, startedAt }: RunAgent, width = 100): string {
	const titleWidth = Math.min(Math.max(Math.floor(width * 0.38), 12), 56);
	const name = `${AGENT_MARKS[state]} ${String(number).padStart(2)}. ${fitColumns(title.replaceAll("`", ""), titleWidth)}`;
	const spent = [
		(state === "waiting" ? "" : clock(startedAt ?? Date.now())).padStart(5),
		usd > 0 && `$${usd.toFixed(usd < 0.1 ? 3 : 2)}`,
	]
		.filter(Boolean)
		.join(" ");
	const room = width - titleWidth - spent.length - "▸ 12.    ".length;
	return `${name} ${spent}  ${fitColumns(activity, Math.max(room, 12))}`.trimEnd();
}

export function lastLines(output: string, most: number): string[] {
	return output
		.split("\n")
		.filter((line) => line.trim())
		.slice(-most);
}

const WHEN = {
	tried: "when tried",
	before: "before its step",
	claim: "on its step's claim",
	final: "on the final tree",
};

/** Where a check stands, without its command. */
export function describeCheck({ latest, running, missing, isWaived, passesAlready }: CheckView): string {
	if (running) return `running, ${clock(running.startedAt)}`;
	const result = latest && `${WHEN[latest.when]}${describeResultOfCheck({ ...latest, command: "" })}`;
	const facts = [
		isWaived && "waived",
		result,
		passesAlready && "so it cannot prove its step",
		missing && !latest?.passed && `cannot run: ${missing}`,
	];
	return facts.filter(Boolean).join("; ") || "not run yet";
}

function describeChecks({ doubts, steps, waivers }: Run, { testGate }: ExecResult): string {
	if (doubts.length) return `in doubt (${count(doubts.length, "doubt")})`;
	if (!testGate.ran) return "none ran";
	if (!testGate.passed) return "not all have run and passed";
	const unchecked = steps.filter(({ proof }) => proof === "word" || proof === "hand").length;
	const exceptions = [
		waivers && `${count(waivers, "check")} waived`,
		unchecked && `${count(unchecked, "step")} unchecked`,
	];
	return waivers || unchecked ? `passed, with ${exceptions.filter(Boolean).join(" and ")}` : "all passed";
}

/** Where the work of a run in a worktree is. */
export function describeResult(run: Run): string[] {
	if (!run.execResult) return [];
	const { branch, worktree, patchPath, prUrl, wasDraft, note, mergedInto } = run.execResult;
	return fields({
		Branch: branch,
		"Merged into": mergedInto,
		Patch: patchPath,
		Worktree: worktree,
		"Pull request": prUrl && wasDraft ? `${prUrl} (a draft, until you run \`gh pr ready\`)` : prUrl,
		Checks: describeChecks(run, run.execResult),
		Note: note,
	});
}

export function describeStatus({ status, progress, doubts }: RunSummary): string {
	if (status === "done" && doubts.length) return `done, with ${count(doubts.length, "doubt")}`;
	if (progress) return `${status} (${progress})`;
	return status === "killed" ? "killed (stopped)" : status;
}

export function describeStep(step: StepProgress): string {
	const proof = describeProof(step);
	return `${step.number}. [${MARKS[step.state]}] ${oneLine(step.title)}${proof && ` (${proof})`}`;
}

/** The output of the check that the run waits on, or that failed last. */
function failedCheck({ failedCheck: failed, status, steps }: Run): string[] {
	if (status !== "needs_input" || !failed) return [];
	const when = steps.some(({ before }) => before.includes(failed)) ? " (before its step began)" : "";
	return [`Failed check: ${failed.command}${when}`, ...(failed.output ? [failed.output.slice(-1000)] : [])];
}

/** One that waits says all of why, and where its work is. */
function agentLines(agent: RunAgent): string[] {
	if (agent.state !== "waiting") return [`  ${describeAgent(agent)}`];
	const lines = [oneLine(agent.activity), agent.worktree && `Its work is in ${agent.worktree}`].filter(Boolean);
	return [`  ${describeAgent({ ...agent, activity: "needs you" })}`, ...lines.map((line) => `        ${line}`)];
}

/** `report` is its hand-off in words, which says more than the list of its steps. */
export function describeRun(run: Run, { withPlan = true, report = "" } = {}): string {
	const { sessionId, error, waiting, rejectNote, planFile, exportFile, plan, steps, doubts, check, verification } = run;
	const progress = [
		...steps.map((step) => `  ${describeStep(step)}`),
		...doubts.map(({ number, message }) => `Doubt${number ? `, step ${number}` : ""}: ${oneLine(message)}`),
	];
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
		...(report ? ["", report, ""] : progress),
		...(run.agents.length ? ["Agents:", ...run.agents.flatMap(agentLines)] : []),
		...(check ? [describeRunning(check), ...lastLines(check.output, 10).map((line) => `  ${line}`)] : []),
		...failedCheck(run),
		...(verification ? describeVerdict(verdictIn(verification)) : []),
		...run.planWarnings.map((warning) => `Note: ${oneLine(warning)}`),
		describeCost(run.cost),
		...describeResult(run),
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
export function nextCommands({ sessionId, actions, status, planFile, way, agents }: Run): string[] {
	const id = shortId(sessionId);
	const waiting = agents.filter(({ state }) => state === "waiting");
	const isShownAlready = waiting.length === 1 && status === "needs_input";
	const answers = isShownAlready
		? []
		: waiting.map(({ number }) => `groundwork answer ${id} --step ${number} "<your words>"`);
	const commands: Record<RunAction, string | undefined> = {
		approve: `groundwork approve ${id}`,
		reject: `groundwork reject ${id} "<why>"`,
		execute: `groundwork execute ${id}`,
		stop: status === "running" || status === "executing" ? `groundwork stop ${id}` : undefined,
		resume: `groundwork resume ${id}`,
		retry: `groundwork retry ${id}`,
		waive: `groundwork waive ${id}${waiting.length > 1 ? " <step>" : ""}`,
		reword: `groundwork reword ${id} "<message, where {title} is the usual one>"`,
		answer: answers.length ? undefined : `groundwork answer ${id} "<your words>"`,
		revise: `edit ${planFile}, then groundwork resume ${id}`,
		accept: "/plan:run in Pi, or the board, shows the step",
		merge: `groundwork merge ${id}`,
		discard: undefined,
	};
	const follow = commands.stop ? [`groundwork status ${id} --wait`] : [];
	const handOff = way && status === "done" ? [`groundwork handoff ${id}`] : [];
	return [...answers, ...follow, ...handOff, ...actions.flatMap((action) => commands[action] ?? [])];
}
