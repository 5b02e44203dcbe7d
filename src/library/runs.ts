// One project's runs on this machine, for programs. Looking, rejecting and stopping answer at once, from the disk; the
// rest goes through the service. The work itself happens in a detached process, so a run outlives its caller.
import path from "node:path";
import { type Plan, parsePlan } from "../plan/parse.ts";
import type { Decision } from "../run/events.ts";
import type { Comment } from "../run/execution-events.ts";
import type { LogFile } from "../run/files/log.ts";
import { listLogs, openLog, readAudit, unfinishedLogs } from "../run/files/queries.ts";
import type { AuditEntry, Run, RunSummary, RunUpdate } from "../run/run.ts";
import type { Page, PageRequest } from "../run/store.ts";
import { viewOf } from "../run/view.ts";
import { steerAgent, stopAgent } from "../service/agents.ts";
import { waiveAndResume } from "../service/checks.ts";
import { approveAndExecute, type ExecuteOptions, executeRun, planToApprove, resumeRun } from "../service/execute.ts";
import { approveRun, rejection } from "../service/gate.ts";
import { type HandOff, handOffOf } from "../service/handoff.ts";
import { commentOnWork } from "../service/handoff-decisions.ts";
import { refusal } from "../service/launch.ts";
import { type Merged, mergeRun } from "../service/merge.ts";
import { summarizeRun, viewRun } from "../service/plans.ts";
import type { StartOptions } from "../service/request.ts";
import { discardRun, patchOfRun, settled, startPanel } from "../service/runs.ts";
import { type Service, type ServiceOptions, serviceIn, serviceOfRun } from "../service/service.ts";
import { answerRun, retryRun } from "../service/steps.ts";
import type { Workspace } from "../workspace/workspace.ts";

export type RunsOptions = Pick<ServiceOptions, "via" | "pi">;
export type RunPage = Page<RunSummary>;

export class Runs {
	readonly workspace: Workspace;
	readonly #service: Service;

	private constructor(service: Service) {
		this.workspace = service.workspace;
		this.#service = service;
	}

	/** The runs of the project in `folder`; by default the one in PI_REPO_ROOT, else the one that this process is in. */
	static async open(folder?: string, options: RunsOptions = { via: "library" }): Promise<Runs> {
		return new Runs(await serviceIn(folder, options));
	}

	/** The runs of whichever project has this one. */
	static async holding(id: string, options: RunsOptions): Promise<Runs> {
		return new Runs(await serviceOfRun(id, options));
	}

	/** A run of any project. */
	static read(id: string): Run {
		return viewOf(openLog(id));
	}

	list(page?: PageRequest): RunPage {
		const { runs, ...rest } = listLogs(this.workspace.id, page);
		return { runs: runs.map((log) => summarizeRun(this.#service, log)), ...rest };
	}

	/** The runs that are at work or wait for a person, however old. */
	unfinished(): RunSummary[] {
		return unfinishedLogs(this.workspace.id).map((log) => summarizeRun(this.#service, log));
	}

	get(id: string): Run {
		return viewRun(this.#service, this.#log(id));
	}

	audit(limit?: number): AuditEntry[] {
		return readAudit(this.workspace.id, limit);
	}

	/** What the run's execution has changed so far, as a patch. */
	diff(id: string): Promise<string> {
		return patchOfRun(this.#service, id);
	}

	/** Calls `listener` with each update after number `after`, whichever process caused it. Returns the way to stop. */
	follow(id: string, listener: (update: RunUpdate) => void, after?: number): () => void {
		return this.#service.store.follow(this.#log(id).id, listener, after);
	}

	/** Waits until no process is at work on the run. */
	settled(id: string, listener?: (update: RunUpdate) => void, signal?: AbortSignal): Promise<Run> {
		return settled(this.#service, id, listener, signal);
	}

	/** Starts planning. If the same request is being planned already, that run is the answer. */
	start(options: StartOptions): Promise<Run> {
		return startPanel(this.#service, options);
	}

	/** Approves the plan at the gate, puts it in the plan folder and exports a copy. */
	approve(id: string): Promise<Run> {
		return approveRun(this.#service, id);
	}

	/** The note informs this project's later runs. */
	reject(id: string, note?: string): Run {
		return this.#decide(id, rejection(note), "reject");
	}

	stop(id: string): Run {
		return this.#decide(id, { type: "stopped" }, "stop");
	}

	resume(id: string): Promise<Run> {
		return resumeRun(this.#service, id);
	}

	/** Where several agents wait, `step` is the number of the one that is meant. */
	answer(id: string, text: string, step?: number): Promise<Run> {
		return answerRun(this.#service, id, text, step);
	}

	/** Tells the agent of a step something while it works. */
	steer(id: string, step: number, text: string): Promise<Run> {
		return steerAgent(this.#service, id, step, text);
	}

	/** Stops one step's agent. The others go on. */
	stopStep(id: string, step: number): Promise<Run> {
		return stopAgent(this.#service, id, step);
	}

	/** Brings the work into the user's branch, and ticks and archives the plan. */
	merge(id: string): Promise<Merged> {
		return mergeRun(this.#service, id);
	}

	retry(id: string, step?: number): Promise<Run> {
		return retryRun(this.#service, id, step);
	}

	/** Waives the failing check that the run has stopped at, or the checks of a step, and goes on. */
	waive(id: string, step?: number): Promise<Run> {
		return waiveAndResume(this.#service, id, step);
	}

	handOff(id: string): Promise<HandOff> {
		return handOffOf(this.#service, id);
	}

	/** Gives the agent of a finished run more work. */
	async comment(id: string, comments: Comment[]): Promise<Run> {
		await commentOnWork(this.#service, id, comments);
		return this.resume(id);
	}

	discard(id: string): Promise<Run> {
		return discardRun(this.#service, id);
	}

	/** The run's plan file, if it has changed so that a person must approve it again. */
	revisedPlan(id: string): Promise<Plan | undefined> {
		return planToApprove(this.#service, id);
	}

	/** Starts executing an approved run in a worktree. `settled` gives the result. */
	execute(id: string, options?: ExecuteOptions): Promise<Run> {
		return executeRun(this.#service, id, options);
	}

	/** Starts executing a plan file in a worktree. `text` is what the user saw of it and approved, checks included. */
	executeFile(file: string, text: string, options?: ExecuteOptions): Promise<Run> {
		return approveAndExecute(this.#service, path.resolve(file), parsePlan(text), options);
	}

	#log(id: string): LogFile {
		return openLog(id, this.workspace.id);
	}

	#decide(id: string, decision: Decision, verb: string): Run {
		const log = this.#log(id);
		if (!log.appendSync({ ...decision, by: this.#service.by })) throw refusal(log, verb);
		return viewRun(this.#service, log);
	}
}
