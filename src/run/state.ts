// A run's state is a fold of its log. An event that its state does not allow is skipped, so the order of the lines
// settles every race between processes, and nothing late revives a run.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ProcessMark } from "../workspace/processes.ts";
import type { ExecutionRequest, Proposal, RunEvent, RunRequest } from "./events.ts";
import { type AuditEntry, type Cost, isUnfinished, isWorking, type Run, type RunUpdate, type Status } from "./run.ts";

export interface RunState {
	run: Run;
	request: RunRequest;
	execution?: ExecutionRequest;
	/** Counts the workers that the run has had. */
	attempt: number;
	owner: ProcessMark;
	/** Finished model calls by their turn, for replay. */
	replies: Map<string, AssistantMessage>;
	/** What was reserved for calls whose cost is not known, be they in flight or lost. */
	reserved: Map<string, number>;
	updates: RunUpdate[];
	audit: AuditEntry[];
}

type Started = Extract<RunEvent, { type: "started" }>;

export const NO_COST: Cost = { usd: 0, promptTokens: 0, completionTokens: 0, cachedTokens: 0, unpriced: false };

export function begin(sessionId: string, { request, execution, process, at, by }: Started): RunState {
	const { mode, prompt, repoRoot, model } = request;
	const status = execution ? "executing" : "running";
	return {
		run: {
			...{ sessionId, status, mode, prompt, repoRoot, model, startedAt: at, updatedAt: at, seq: 2 },
			...{ cost: NO_COST, tasks: [], drafts: [], planWarnings: [], planFile: execution?.file },
			plan: execution && { text: execution.text, model: "", provider: "file", createdAt: at },
		},
		request,
		execution,
		attempt: 1,
		owner: process,
		replies: new Map(),
		reserved: new Map(),
		updates: [
			{ seq: 1, sessionId, type: "ready" },
			{ seq: 2, sessionId, type: "phase", phase: status },
		],
		audit: [{ ts: at, event: execution ? "exec.started" : "plan.launched", sessionId, by, detail: execution?.file }],
	};
}

export function allows({ run: { status }, attempt, execution }: RunState, event: Proposal): boolean {
	switch (event.type) {
		case "started":
			return false;
		case "refused":
		case "saved":
			return true;
		case "approved":
		case "rejected":
			return status === "awaiting_approval";
		case "stopped":
			return isUnfinished({ status });
		case "executing":
			return event.attempt === attempt + 1 && (status === "approved" || (!!execution && isHalted(status)));
		case "resumed":
			return event.attempt === attempt + 1 && isHalted(status) && (status !== "killed" || !!execution);
		default:
			return isWorking(status) && event.attempt === attempt;
	}
}

function isHalted(status: Status): boolean {
	return status === "interrupted" || status === "failed" || status === "killed";
}

function change(state: RunState, event: RunEvent): void {
	const { run } = state;
	const task = (name: string) => run.tasks.find((each) => each.name === name);
	switch (event.type) {
		case "approved":
		case "interrupted":
		case "done":
			run.status = event.type;
			break;
		case "rejected":
			Object.assign(run, { status: "rejected", rejectNote: event.note });
			break;
		case "stopped":
			run.status = "killed";
			break;
		case "failed":
			Object.assign(run, { status: "failed", error: event.error });
			break;
		case "executing":
		case "resumed":
			state.execution = event.execution ?? state.execution;
			// Failures at the end get another try. An earlier one stands, since later replies were made without it.
			if (run.status === "failed" && !state.execution)
				run.tasks.length = run.tasks.findLastIndex((each) => each.state !== "failed") + 1;
			Object.assign(state, { attempt: event.attempt, owner: event.process });
			Object.assign(run, { status: state.execution ? "executing" : "running", error: undefined });
			break;
		case "saved":
			run.planFile = event.planFile ?? run.planFile;
			run.exportFile = event.exportFile ?? run.exportFile;
			if (event.warning) run.planWarnings.push(event.warning);
			break;
		case "spawned":
			state.owner = event.process;
			break;
		case "progress":
			run.progress = event.detail;
			break;
		case "task": {
			const { name, stage, lens, round, at } = event;
			if (!task(name)) run.tasks.push({ name, stage, lens, round, state: "running", startedAt: at, usd: 0 });
			Object.assign(task(name) ?? {}, { state: "running", endedAt: undefined, error: undefined });
			break;
		}
		case "task-ended": {
			const { name, text, error, at } = event;
			const ended = task(name);
			Object.assign(ended ?? {}, { state: error === undefined ? "done" : "failed", text, error, endedAt: at });
			if (ended?.stage === "plan" && text) run.drafts.push({ lens: ended.lens ?? name, text });
			break;
		}
		case "call":
			state.reserved.set(event.call, event.reserved);
			break;
		case "reply":
			run.cost = addCosts(run.cost, event.cost);
			state.reserved.delete(event.call);
			if (event.turn && event.message) state.replies.set(event.turn, event.message);
			Object.assign(task(event.task) ?? {}, { model: event.model, usd: (task(event.task)?.usd ?? 0) + event.cost.usd });
			break;
		case "gate": {
			const { plan, verification, warnings, scores } = event;
			const status: Status = scores ? "done" : "awaiting_approval";
			Object.assign(run, { status, model: plan.model, plan, verification, planWarnings: warnings, scores });
			break;
		}
		case "worked":
			run.execResult = event.result;
			break;
	}
}

function addCosts(a: Cost, b: Cost): Cost {
	return {
		usd: a.usd + b.usd,
		promptTokens: a.promptTokens + b.promptTokens,
		completionTokens: a.completionTokens + b.completionTokens,
		cachedTokens: a.cachedTokens + b.cachedTokens,
		unpriced: a.unpriced || b.unpriced,
	};
}

function announce({ run, updates }: RunState, event: RunEvent, before: Status): void {
	const { sessionId, status, plan } = run;
	const next = () => ({ seq: ++run.seq, sessionId });
	if (event.type === "progress" || event.type === "task" || event.type === "task-ended") {
		const task = "name" in event ? event.name : undefined;
		updates.push({ ...next(), type: "progress", detail: run.progress ?? status, task });
	}
	if (status === before) return;
	const detail = run.error ?? run.rejectNote;
	updates.push({ ...next(), type: "phase", phase: status, detail });
	if (status === "awaiting_approval" && plan) updates.push({ ...next(), type: "gate", plan });
	if (status === "approved" && plan) updates.push({ ...next(), type: "approved", plan });
	if (status === "failed" || status === "rejected")
		updates.push({ ...next(), type: "failed", reason: detail ?? status });
	if (status === "killed") updates.push({ ...next(), type: "killed" });
}

function audited({ run, execution }: RunState, event: RunEvent): [name: string, detail?: string] | undefined {
	const subject = execution ? "exec" : "plan";
	switch (event.type) {
		case "gate":
			return [event.scores ? "eval.done" : "plan.gated", event.verification.verdict];
		case "rejected":
			return ["plan.rejected", event.note];
		case "executing":
			return ["exec.started", event.override];
		case "refused":
			return ["exec.blocked", event.reason];
		case "done":
			return ["exec.done", run.execResult?.prUrl ?? run.execResult?.branch];
		case "approved":
		case "stopped":
		case "resumed":
		case "interrupted":
		case "failed":
			return [`${subject}.${event.type}`, run.error];
		default:
			return undefined;
	}
}

/** Applies an event if the state allows it, and says whether it did. */
export function apply(state: RunState, event: RunEvent): boolean {
	if (!allows(state, event)) return false;
	const { run } = state;
	const before = run.status;
	change(state, event);
	run.updatedAt = event.at;
	if (!isWorking(run.status)) run.progress = undefined;
	announce(state, event, before);
	const [name, detail] = audited(state, event) ?? [];
	const by = "by" in event ? event.by : "groundwork";
	if (name) state.audit.push({ ts: event.at, event: name, sessionId: run.sessionId, by, detail });
	return true;
}
