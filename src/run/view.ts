// A run's log as plain data, for screens and programs.
import type { CheckResult } from "../checkout/check-result.ts";
import { agentsOf } from "./agents.ts";
import { type Execution, failingChecks, isAllDone, recordOf, stepOf, VERIFICATION } from "./execution.ts";
import { inLane } from "./lanes.ts";
import { openDoubts, progressOf } from "./progress.ts";
import {
	type ExecResult,
	isWorking,
	type Run,
	type RunAction,
	type RunningCheck,
	type RunSummary,
	type Task,
} from "./run.ts";
import type { RunState } from "./state.ts";
import type { RunSnapshot } from "./store.ts";
import { describeChecking, describeWait } from "./waits.ts";

function runningCheck(execution: Execution, log: RunSnapshot): RunningCheck | undefined {
	if (!execution.checking) return undefined;
	const { command, startedAt } = execution.checking;
	return { subject: describeChecking(execution), command, startedAt, output: log.checkOutput() };
}

export function summaryOf(log: RunSnapshot): RunSummary {
	const { status } = log;
	const { run, execution } = log.state;
	const { sessionId, mode, prompt, repoRoot, model, planFile, rejectNote, cost, startedAt, updatedAt } = run;

	const wait = status === "needs_input" ? execution?.wait : undefined;
	const waiting = wait &&
		execution && {
			kind: wait.kind,
			message: describeWait(execution),
			step: stepOf(execution, execution.waitingStep)?.number,
		};
	const isLostWorker = status === "interrupted" && (execution?.way.kind ?? "unattended") === "unattended";
	return {
		...{ sessionId, status, mode, prompt, repoRoot, model, planFile, rejectNote, cost, startedAt, updatedAt },
		way: execution?.way.kind,
		checkout: execution?.checkout,
		progress: isWorking(status) ? run.progress : undefined,
		check: execution && log.holder ? runningCheck(execution, log) : undefined,
		agents: agentsOf(log),
		doubts: execution ? openDoubts(execution) : [],
		waiting,
		error: isLostWorker ? log.lastWords() : (run.error ?? waiting?.message),
	};
}

function isVerified(execution: Execution): boolean {
	return isAllDone(execution) && ["passed", "landed"].includes(execution.verification.stage);
}

function resultOf(execution: Execution): ExecResult | undefined {
	const { output, lastCheck, failedChecks, merged } = execution;
	const testGate = {
		ran: lastCheck !== undefined,
		passed: lastCheck !== undefined && isVerified(execution) && !openDoubts(execution).length,
		cmd: lastCheck?.command,
		output: lastCheck?.output ?? "",
	};
	return output && { ...output, testGate, repairs: failedChecks, mergedInto: merged?.into };
}

function failedCheckOf(execution: Execution): CheckResult | undefined {
	const [failing] = failingChecks(execution);
	if (!failing) return undefined;
	const { results, before = [] } = recordOf(execution, failing.step);
	const latest = isAllDone(execution) ? execution.verificationResults : [...results, ...before];
	return latest.find(({ command }) => command === failing.command);
}

/** Each step that an agent has begun, as a task beside the panel's. */
function stepTasks(execution: Execution): Task[] {
	return execution.revision.ids.flatMap((id, index) => {
		const { state, startedAt, endedAt, usd = 0, report, blocked } = recordOf(execution, id);
		if (startedAt === undefined) return [];
		const lens = `step ${index + 1}`;
		const isAtWork = execution.lanes ? !inLane(execution, id).pause : id === execution.current;
		const open = isAtWork ? "running" : "waiting";
		const taskState = ({ open, done: "done", blocked: "failed" } as const)[state];
		const ended = { endedAt: state === "done" ? endedAt : undefined, text: report, error: blocked?.reason };
		return { name: `execute:${lens}`, stage: "execute", lens, state: taskState, startedAt, usd, ...ended };
	});
}

/** The verification, once every step is done. */
function verificationTasks(execution: Execution, { updatedAt }: RunState["run"]): Task[] {
	const startedAt = stepTasks(execution)
		.map(({ endedAt }) => endedAt)
		.sort()
		.at(-1);
	if (!isAllDone(execution) || startedAt === undefined) return [];
	const outcome = isVerified(execution)
		? ({ state: "done", endedAt: execution.verification.endedAt ?? updatedAt } as const)
		: ({ state: "running" } as const);
	return [{ name: `execute:${VERIFICATION}`, stage: "execute", lens: VERIFICATION, startedAt, usd: 0, ...outcome }];
}

function actionsOf({ status, state: { execution } }: RunSnapshot): RunAction[] {
	const resume: RunAction[] = execution ? ["resume", "discard"] : ["resume"];
	switch (status) {
		case "running":
		case "executing":
			return ["stop"];
		case "awaiting_approval":
			return ["approve", "reject"];
		case "approved":
			return ["execute"];
		case "interrupted":
			return [...resume, "stop"];
		case "failed":
			return resume;
		case "killed":
			// A stop is final while planning.
			return execution ? resume : [];
		case "done":
			return execution?.checkout === "private" && !execution.merged ? ["merge", "discard"] : [];
		case "rejected":
			return [];
		case "needs_input":
			return [...answersTo(execution), "stop", "discard"];
	}
}

/** What gets a waiting run going again, the likeliest first. */
function answersTo(execution: Execution | undefined): RunAction[] {
	switch (execution?.wait?.kind) {
		case "review":
			return ["accept"];
		case "chosen-done":
			return execution.checkout === "private" && !execution.merged ? ["resume", "merge"] : ["resume"];
		case "commit-message":
			return ["reword", "resume"];
		case "question":
			return ["answer", "resume", "revise"];
		case "replan":
			return ["revise", "answer", "resume"];
		case "blocked":
		case "verification":
			return [
				"retry",
				...(execution && failingChecks(execution).length ? (["waive"] as const) : []),
				"answer",
				"revise",
			];
		default:
			return ["resume", "answer", "revise"];
	}
}

export function viewOf(log: RunSnapshot): Run {
	const summary = summaryOf(log);
	const { run, execution } = log.state;
	const isAtWork = isWorking(summary.status);

	// No task is running unless the run is.
	const halted: Partial<Task> =
		summary.status === "needs_input" ? { state: "waiting" } : { state: "failed", error: summary.status };
	const executed = execution ? [...stepTasks(execution), ...verificationTasks(execution, run)] : [];
	const tasks = [...run.tasks, ...executed].map((task) =>
		task.state === "running" && !isAtWork ? { ...task, ...halted, endedAt: run.updatedAt } : task,
	);
	const origin = run.plan ?? { model: "", provider: "file", createdAt: run.startedAt };
	const steps = execution ? progressOf(execution) : [];

	return structuredClone({
		...run,
		...summary,
		seq: log.updates.length,
		tasks,
		plan: execution ? { ...origin, text: execution.revision.text } : run.plan,
		steps: steps.map((step, index) => ({
			...step,
			id: execution?.revision.ids[index] ?? null,
			working: step.working && isAtWork,
		})),
		refusedMessage: execution?.wait?.kind === "commit-message" && summary.waiting ? execution.wait.message : undefined,
		failedCheck: execution && summary.status !== "done" ? failedCheckOf(execution) : undefined,
		waivers: new Set(execution?.waivers.map(({ command }) => command)).size,
		execResult: execution && resultOf(execution),
		actions: actionsOf(log),
	});
}
