// A run's state is a fold of its log. An event that its state does not allow is skipped, so the order of the lines
// settles every race between processes, and nothing late revives a run.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ProcessMark } from "../workspace/processes.ts";
import { isExecutionEvent, isReport, type Proposal, type RunEvent, type RunRequest, type Started } from "./events.ts";
import { type Execution, isAllDone, recordOf } from "./execution.ts";
import { applyToExecution } from "./execution-fold.ts";
import { goOn, restart, startExecution } from "./resume-fold.ts";
import { type Cost, isUnfinished, isWorking, NO_COST, type Run, type Status } from "./run.ts";

export interface RunState {
	/** What the panel has made, and what is known of every run. `view.ts` adds the rest. */
	run: Omit<
		Run,
		"seq" | "steps" | "agents" | "execResult" | "actions" | "way" | "waiting" | "check" | "doubts" | "waivers"
	>;
	request: RunRequest;
	/** The id of its plan, once there is a file. */
	plan?: string;
	execution?: Execution;
	/** The lease: how many there have been, and who holds the latest, unless it has ended. */
	attempt: number;
	holder?: ProcessMark;
	/** Finished model calls by their turn, for replay. */
	replies: Map<string, AssistantMessage>;
	/** What was reserved for calls whose cost is not known, be they in flight or lost. */
	reserved: Map<string, number>;
}

export function begin(sessionId: string, { request, start, planFile, process, at }: Started): RunState {
	const { mode, prompt, repoRoot, model } = request;
	return {
		run: {
			sessionId,
			status: start ? "executing" : "running",
			mode,
			prompt,
			repoRoot,
			model,
			planFile,
			startedAt: at,
			updatedAt: at,
			cost: NO_COST,
			tasks: [],
			drafts: [],
			planWarnings: [],
		},
		request,
		plan: start?.plan,
		execution: start && startExecution(start),
		attempt: 1,
		holder: process,
		replies: new Map(),
		reserved: new Map(),
	};
}

/** Whether a Pi session drives it, and so no process of its own. */
export function isInPi({ execution }: RunState): boolean {
	return execution !== undefined && execution.way.kind !== "unattended";
}

export function allows(state: RunState, event: Proposal): boolean {
	const { run, attempt, holder, execution } = state;
	const { status } = run;
	const isExecution = execution !== undefined && status !== "rejected";
	if (isExecutionEvent(event) && !isExecution) return false;
	if (isReport(event)) return holder !== undefined && event.attempt === attempt;

	switch (event.type) {
		case "started":
			return false;
		case "approved":
		case "rejected":
			return status === "awaiting_approval";
		case "stopped":
			return isUnfinished(run);
		case "discarded":
			return isExecution && !isWorking(status);
		case "resumed":
			return event.attempt === attempt + 1 && !execution && (status === "interrupted" || status === "failed");
		case "executing":
			return event.attempt === attempt + 1 && (status === "approved" || isExecution);
		case "held":
			return event.attempt === attempt + 1 && isExecution && status !== "done";
		case "answered":
			return status === "needs_input" || event.step !== undefined;
		case "steered":
		case "halted":
			return execution !== undefined && recordOf(execution, event.step).state !== "done";
		case "commented":
		case "review-asked":
			return status === "done" || (status === "needs_input" && execution !== undefined && isAllDone(execution));
		case "continued":
			return holder !== undefined && status === "needs_input";
		default:
			return true;
	}
}

/** Sets the status, and ends the lease. */
function halt(state: RunState, status: Status): void {
	state.run.status = status;
	state.holder = undefined;
	if (state.execution) state.execution.checking = undefined;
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

/** The events that move a run from one status or lease to the next. */
function changeStatus(state: RunState, event: RunEvent): void {
	const { run, execution } = state;
	switch (event.type) {
		case "approved":
		case "done":
			halt(state, event.type);
			return;
		case "rejected":
			run.rejectNote = event.note;
			halt(state, "rejected");
			return;
		case "discarded":
			halt(state, "rejected");
			return;
		case "failed":
			run.error = event.error;
			halt(state, "failed");
			return;
		case "gate":
			halt(state, event.scores ? "done" : "awaiting_approval");
			return;
		case "released":
			halt(state, isWorking(run.status) ? "interrupted" : run.status);
			return;
		case "stopped":
			// Pi's agent finishes its turn, and its claims are still checked.
			if (isInPi(state)) run.status = "killed";
			else halt(state, "killed");
			return;
		case "waiting":
			if (!execution || run.status === "killed") return;
			execution.wait = event.wait;
			execution.waitingStep = event.lane;
			// Whoever goes on from here means the other steps.
			if (event.wait.kind === "chosen-done") execution.chosen = undefined;
			// Pi stays with a run that waits. A worker has nothing more to do.
			if (isInPi(state)) run.status = "needs_input";
			else halt(state, "needs_input");
			return;
		case "undone":
		case "redone":
			if (!execution || run.status === "killed") return;
			execution.wait = { kind: event.type === "undone" ? "undone" : "paused" };
			run.status = "needs_input";
			return;
		case "commented":
		case "review-asked":
			if (execution) execution.wait = { kind: "paused" };
			run.status = "needs_input";
			return;
		case "agent-started":
			if (run.status !== "killed") run.status = "executing";
			return;
		case "spawned":
			state.holder = event.process;
			return;
		case "continued":
			if (!execution) return;
			goOn(execution);
			execution.continuations++;
			run.status = "executing";
			return;
		case "held":
			if (execution) execution.way = event.way;
			Object.assign(state, { attempt: event.attempt, holder: event.process });
			return;
		case "executing":
			if (execution) restart(execution, event.start, event.othersWait);
			else state.execution = startExecution(event.start);
			Object.assign(state, { attempt: event.attempt, holder: event.process, plan: event.start.plan });
			run.status = "executing";
			return;
		case "resumed":
			// Failures at the end get another try. An earlier one stands, since later replies were made without it.
			if (run.status === "failed") run.tasks.length = run.tasks.findLastIndex((task) => task.state !== "failed") + 1;
			Object.assign(state, { attempt: event.attempt, holder: event.process });
			run.status = "running";
			return;
	}
}

/** The events that add to what a run has made and spent. */
function addResults(state: RunState, event: RunEvent): void {
	const { run, execution } = state;
	const task = (name: string) => run.tasks.find((each) => each.name === name);
	switch (event.type) {
		case "saved":
			state.plan = event.plan ?? state.plan;
			run.planFile = event.planFile ?? run.planFile;
			run.exportFile = event.exportFile ?? run.exportFile;
			if (event.warning) run.planWarnings.push(event.warning);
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
		case "reply": {
			const step = event.lane ?? (execution && !isAllDone(execution) ? execution.current : undefined);
			const billed = execution && step ? recordOf(execution, step) : task(event.task);
			if (billed) billed.usd = (billed.usd ?? 0) + event.cost.usd;
			Object.assign(task(event.task) ?? {}, { model: event.model });
			run.cost = addCosts(run.cost, event.cost);
			state.reserved.delete(event.call);
			if (event.turn && event.message) state.replies.set(event.turn, event.message);
			break;
		}
		case "gate": {
			const { plan, verification, warnings, scores } = event;
			Object.assign(run, { model: plan.model, plan, verification, planWarnings: [...warnings], scores });
			break;
		}
		case "merged":
			if (execution) execution.merged = { into: event.into, commit: event.commit };
			break;
		case "output":
			if (execution) execution.output = event.output;
			break;
	}
}

/** Applies an event if the state allows it, and says whether it did. */
export function apply(state: RunState, event: RunEvent): boolean {
	if (!allows(state, event)) return false;

	if (state.execution && isExecutionEvent(event)) applyToExecution(state.execution, event);
	if (state.execution && !isReport(event) && event.by !== "groundwork") state.execution.decisions++;
	addResults(state, event);
	changeStatus(state, event);

	const { run } = state;
	run.updatedAt = event.at;
	if (!isWorking(run.status)) run.progress = undefined;
	if (run.status !== "failed") run.error = undefined;
	return true;
}
