// A worker's lease on a run. Its signal aborts as soon as the run is no longer this worker's: stopped from any
// process, taken over, out of time, or impossible to write to.
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { rootOfProject } from "../workspace/identity.ts";
import { markProcess } from "../workspace/processes.ts";
import { redactLikelyKeys } from "../workspace/redact.ts";
import { openWorkspace, type Workspace } from "../workspace/workspace.ts";
import { type Config, readConfig } from "./config.ts";
import type { Report, RunRequest, TaskLabel } from "./events.ts";
import { projectOfRun } from "./ids.ts";
import { isHeldBy, type Lease, leaseOn } from "./lease.ts";
import type { RunStore } from "./store.ts";

export interface Job extends Lease {
	store: RunStore;
	workspace: Workspace;
	config: Config;
	signal: AbortSignal;
}

/** What was asked for at the start holds, unless the present environment sets a model, a ceiling or a price of its own. */
function configFor(request: RunRequest): Config {
	const now = readConfig();
	const isCorrected = !!process.env.PI_MODEL && now.model !== request.envModel;
	const keepsModel = !isCorrected && !!request.onEndpoint === !!now.endpoint;
	return {
		...now,
		model: (keepsModel && request.model) || now.model,
		panel: request.panel ?? now.panel,
		ceiling: now.ceiling ?? request.ceiling,
		prices: { ...request.prices, ...now.prices },
	};
}

export async function withJob(
	store: RunStore,
	{ id, attempt }: { id: string; attempt: number },
	work: (job: Job) => Promise<void>,
): Promise<void> {
	const log = await store.open(id);
	if (!(await log.append({ type: "spawned", attempt, process: markProcess() }))) return;
	const { request } = log.state;

	const controller = new AbortController();
	const abortIfLost = async (): Promise<void> => {
		await log.refresh();
		if (!isHeldBy(log, attempt)) controller.abort();
	};
	const unfollow = store.follow(id, () => abortIfLost().catch(() => {}), log.updates.length);
	const late = new GroundworkError("limit", `The run timed out after ${request.timeoutMs / 1000} s.`);
	const timer = setTimeout(() => controller.abort(late), request.timeoutMs);

	const lease = leaseOn(log, attempt);
	const report = async (event: Report): Promise<void> => {
		// An execution has the time limit for each step, and for each of the final checks.
		const isFinalCheck = event.type === "checking" && !event.step;
		if (isFinalCheck || ["landed", "checked", "verified", "reviewed"].includes(event.type)) timer.refresh();
		await lease.report(event).catch((error: unknown) => controller.abort(error));
		controller.signal.throwIfAborted();
	};

	try {
		const workspace = await openWorkspace(rootOfProject(projectOfRun(id)) ?? request.repoRoot);
		await work({ log, store, workspace, config: configFor(request), signal: controller.signal, report });
	} catch (error) {
		const reason = redactLikelyKeys(describeError(controller.signal.reason ?? error));
		await log.append({ type: "failed", attempt, error: reason });
	} finally {
		clearTimeout(timer);
		unfollow();
		controller.abort();
	}
}

/** Does a task and logs its outcome. */
export async function track(job: Job, label: TaskLabel, work: () => Promise<string>): Promise<string> {
	await job.report({ type: "task", ...label });
	try {
		const text = await work();
		await job.report({ type: "task-ended", name: label.name, text });
		return text;
	} catch (error) {
		job.signal.throwIfAborted();
		await job.report({ type: "task-ended", name: label.name, error: redactLikelyKeys(describeError(error)) });
		throw error;
	}
}
