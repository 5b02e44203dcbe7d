// One worker's hold on a run. Its signal aborts as soon as the run is no longer this worker's: stopped from any
// process, taken over, or impossible to write to.
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { markProcess } from "../workspace/processes.ts";
import { redactLikelyKeys } from "../workspace/redact.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Config, readConfig } from "./config.ts";
import type { Report, RunRequest, TaskLabel } from "./events.ts";
import { follow } from "./files/follow.ts";
import { RunLog } from "./files/log.ts";

export interface Job {
	log: RunLog;
	workspace: Workspace;
	config: Config;
	signal: AbortSignal;
	/** Throws if the run is no longer this worker's. */
	report(event: Report): void;
}

/** What was asked for at the start holds, unless the present environment sets a model, a ceiling or a price of its own. */
function configFor(request: RunRequest): Config {
	const now = readConfig();
	const isCorrected = !!process.env.PI_MODEL && now.model !== request.envModel;
	return {
		...now,
		model: (!isCorrected && request.onEndpoint === !!now.endpoint && request.model) || now.model,
		panel: request.panel,
		ceiling: now.ceiling ?? request.ceiling,
		prices: { ...request.prices, ...now.prices },
	};
}

export async function withJob(id: string, attempt: number, work: (job: Job) => Promise<void>): Promise<void> {
	const log = new RunLog(id);
	if (!log.append({ type: "spawned", attempt, process: markProcess() })) return;
	const { request, execution, run } = log.state;
	const controller = new AbortController();
	const unfollow = follow(id, ({ type }) => type === "phase" && controller.abort(), run.seq);
	const late = new GroundworkError("limit", `The run timed out after ${request.timeoutMs / 1000} s.`);
	const timer = setTimeout(() => controller.abort(late), request.timeoutMs);
	const report = (event: Report): void => {
		// An execution has the time limit for each step.
		if (execution && event.type === "task") timer.refresh();
		try {
			if (!log.append({ ...event, attempt })) controller.abort();
		} catch (error) {
			controller.abort(error);
		}
		controller.signal.throwIfAborted();
	};
	try {
		const workspace = await openWorkspace(request.repoRoot);
		await work({ log, workspace, config: configFor(request), signal: controller.signal, report });
	} catch (error) {
		log.append({ type: "failed", attempt, error: redactLikelyKeys(describeError(controller.signal.reason ?? error)) });
	} finally {
		clearTimeout(timer);
		unfollow();
		controller.abort();
	}
}

/** Does a task and logs its outcome. */
export async function track(job: Job, label: TaskLabel, work: () => Promise<string>): Promise<string> {
	job.report({ type: "task", ...label });
	try {
		const text = await work();
		job.report({ type: "task-ended", name: label.name, text });
		return text;
	} catch (error) {
		job.signal.throwIfAborted();
		job.report({ type: "task-ended", name: label.name, error: redactLikelyKeys(describeError(error)) });
		throw error;
	}
}
