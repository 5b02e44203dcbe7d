// One project's background runs: all that a screen may ask or decide. The work itself happens in a detached process,
// so no call here blocks for long, and a run outlives its caller. Ids match by suffix.

import { statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { userInfo } from "node:os";
import path from "node:path";
import type { ExecuteOpts } from "../library/provider.ts";
import type { Plan } from "../plan/parse.ts";
import { readConfig } from "../run/config.ts";
import type { Decision, FileExecution } from "../run/events.ts";
import { follow, settled } from "../run/files/follow.ts";
import { addToIndex, findRunId, runIds, shortId } from "../run/files/locations.ts";
import { RunLog } from "../run/files/log.ts";
import { listRuns, type PageRequest, type RunPage, readAudit, readableLogs, summarize } from "../run/files/queries.ts";
import { type AuditEntry, isResumable, isUnfinished, type Run, type RunSummary, type RunUpdate } from "../run/run.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { load } from "../workspace/load.ts";
import { resolvePath } from "../workspace/paths.ts";
import { markProcess } from "../workspace/processes.ts";
import { redactLikelyKeys } from "../workspace/redact.ts";
import { findRoot, openWorkspace, type Workspace } from "../workspace/workspace.ts";
import type { StartOptions } from "./request.ts";
import type { Command } from "./spawn.ts";

export interface RunsOptions {
	/** Through what the user decides, for the audit: `cli`, `pi`, `board`. */
	via: string;
	/** Inside Pi: the command that starts it again. */
	pi?: Command;
}

type Claim = Omit<Extract<Decision, { type: "resumed" }>, "type">;

const MAX_NOTE_CHARACTERS = 10_000;

function userName(): string {
	try {
		return userInfo().username;
	} catch {
		return "user";
	}
}

/** Pi takes the folder that it was started in for the project, so one that has runs of its own is one here too. */
function projectAround(cwd: string): string {
	const root = findRoot(cwd);
	return root !== cwd && runIds(cwd).length > 0 ? cwd : root;
}

function decide(log: RunLog, decision: Decision, verb: string): void {
	if (log.append(decision)) return;
	const status = log.status === "killed" ? "stopped" : log.status.replace("_", " ");
	throw new GroundworkError("conflict", `Cannot ${verb} run ${shortId(log.id)}: it is ${status}.`);
}

export class Runs {
	readonly workspace: Workspace;
	readonly #pi?: Command;
	readonly #by: string;

	constructor(workspace: Workspace, { via, pi }: RunsOptions) {
		this.workspace = workspace;
		this.#pi = pi;
		this.#by = `${userName()} (${via})`;
	}

	/** The runs of the project in `folder`; by default the one in PI_REPO_ROOT, else the one that this process is in. */
	static async open(folder?: string, options: RunsOptions = { via: "library" }): Promise<Runs> {
		const named = process.env.PI_REPO_ROOT;
		const root = folder ?? (named ? resolvePath(process.cwd(), named) : projectAround(process.cwd()));
		if (statSync(root, { throwIfNoEntry: false })?.isDirectory()) return new Runs(await openWorkspace(root), options);
		throw new GroundworkError("not-found", `${folder ? "repoRoot" : "PI_REPO_ROOT"} names no folder: ${root}`);
	}

	/** A run of any project. */
	static read(id: string): Run {
		return new RunLog(findRunId(id)).view();
	}

	/** The runs of whichever project has this one. */
	static async holding(id: string, options: RunsOptions): Promise<Runs> {
		return new Runs(await openWorkspace(Runs.read(id).repoRoot), options);
	}

	list(page?: PageRequest): RunPage {
		return listRuns(this.workspace.root, page);
	}

	/** The runs that are at work, interrupted or at the gate, however old. */
	unfinished(): RunSummary[] {
		return readableLogs(runIds(this.workspace.root, ".open")).map(summarize).filter(isUnfinished);
	}

	get(id: string): Run {
		return this.#log(id).view();
	}

	audit(limit?: number): AuditEntry[] {
		return readAudit(this.workspace.root, limit);
	}

	/** What the run's execution has changed so far, as a patch. */
	async diff(id: string): Promise<string> {
		const patch = this.get(id).execResult?.patchPath;
		return patch ? readFile(patch, "utf8") : "";
	}

	/** Calls `listener` with each update after number `after`, whichever process caused it. Returns the way to stop. */
	follow(id: string, listener: (update: RunUpdate) => void, after?: number): () => void {
		return follow(findRunId(id, this.workspace.root), listener, after);
	}

	/** Waits until no process is at work on the run. */
	settled(id: string, listener?: (update: RunUpdate) => void, signal?: AbortSignal): Promise<Run> {
		return settled(findRunId(id, this.workspace.root), listener, signal);
	}

	/** Starts planning. If the same request is being planned already, that run is the answer. */
	start(options: StartOptions): Promise<Run> {
		return this.#launch(options);
	}

	/** Approves the plan at the gate, puts it in the plan folder and exports a copy. */
	async approve(id: string): Promise<Run> {
		const [log, config] = [this.#log(id), readConfig()];
		decide(log, { type: "approved", by: this.#by }, "approve");
		await (await load(() => import("../ultra/approval.ts"))).keepPlan(this.workspace, log, config, this.#by);
		return log.view();
	}

	/** The note informs this project's later runs. */
	reject(id: string, note = ""): Run {
		if (note.length > MAX_NOTE_CHARACTERS)
			throw new GroundworkError("invalid", `A note may have at most ${MAX_NOTE_CHARACTERS} characters.`);
		const log = this.#log(id);
		decide(log, { type: "rejected", by: this.#by, note: redactLikelyKeys(note.trim()) || undefined }, "reject");
		if (note.trim()) addToIndex(".rejected", log.id);
		return log.view();
	}

	stop(id: string): Run {
		const log = this.#log(id);
		decide(log, { type: "stopped", by: this.#by }, "stop");
		return log.view();
	}

	/** Goes on with an interrupted or failed run, or a stopped execution. */
	async resume(id: string): Promise<Run> {
		const log = this.#log(id);
		const before = isResumable(log.view()) ? log.state.execution : undefined;
		const execution = before && { ...before, text: await this.#approvedText(log) };
		return this.#restart(log, "resume", (claim) => ({ type: "resumed", ...claim, execution }));
	}

	/** The run's plan file, if it has changed so that a person must approve it again. */
	async revisedPlan(id: string): Promise<Plan | undefined> {
		return (await load(() => import("../ultra/approval.ts"))).revisedPlan(this.workspace, this.#log(id));
	}

	/** Starts executing an approved run in a worktree. `settled` gives the result. */
	async execute(id: string, options: ExecuteOpts = {}): Promise<Run> {
		const log = this.#log(id);
		const text = await this.#approvedText(log);
		const override = log.state.run.verification?.sound === false ? "PI_ALLOW_UNSOUND_EXEC=1" : undefined;
		const { testCmd = log.state.execution?.testCmd, openPullRequest = log.state.execution?.openPullRequest } = options;
		const execution = { testCmd, openPullRequest, text };
		return this.#restart(log, "execute", (claim) => ({ type: "executing", ...claim, execution, override }));
	}

	/** Starts executing a plan file in a worktree. `text` is what the user saw of it and approved, checks included. */
	async executeFile(file: string, text: string, options: ExecuteOpts = {}): Promise<Run> {
		const { title } = await (await load(() => import("../ultra/approval.ts"))).checkExecutable(
			this.workspace,
			file,
			text,
		);
		return this.#launch({ prompt: title || path.basename(file), seedPlan: text }, { ...options, text, file });
	}

	#log(id: string): RunLog {
		return new RunLog(findRunId(id, this.workspace.root));
	}

	async #approvedText(log: RunLog): Promise<string> {
		const { approvedText } = await load(() => import("../ultra/approval.ts"));
		return approvedText(this.workspace, log, readConfig(), this.#by).catch((error: unknown) => {
			log.append({ type: "refused", by: this.#by, reason: describeError(error) });
			throw error;
		});
	}

	async #launch(options: StartOptions, execution?: FileExecution): Promise<Run> {
		const { launch } = await load(() => import("./launch.ts"));
		return (await launch({ workspace: this.workspace, by: this.#by, pi: this.#pi }, options, execution)).view();
	}

	async #restart(log: RunLog, verb: string, decision: (claim: Claim) => Decision): Promise<Run> {
		const { relaunch } = await load(() => import("./launch.ts"));
		log.reap();
		const claim = { by: this.#by, attempt: log.state.attempt + 1, process: markProcess() };
		await relaunch({ workspace: this.workspace, pi: this.#pi }, log, () => decide(log, decision(claim), verb));
		return log.view();
	}
}
