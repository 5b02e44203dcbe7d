// Looking at runs, starting a panel, and ending a run. Ids match by suffix.
import type { RunRequest } from "../run/events.ts";
import { type AuditEntry, isWorking, type Run, type RunSummary, type RunUpdate } from "../run/run.ts";
import { patchOf } from "../run/run-patch.ts";
import type { Page, PageRequest, RunLog } from "../run/store.ts";
import { summaryOf } from "../run/view.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { markProcess } from "../workspace/processes.ts";
import { redactKeys } from "../workspace/redact.ts";
import { decide, launch } from "./launch.ts";
import { requireFree, summarizeRun, viewRun } from "./plans.ts";
import { type StartOptions, usesEndpoint, workerRequest } from "./request.ts";
import type { Service } from "./service.ts";

export { shortId } from "../run/ids.ts";
export { isUnfinished, isWorking, STATUSES } from "../run/run.ts";

export function openRun({ store, workspace }: Service, id: string): Promise<RunLog> {
	return store.open(id, workspace.id);
}

export async function getRun(service: Service, id: string): Promise<Run> {
	return viewRun(service, await openRun(service, id));
}

/** With `all`, those of every project. */
export async function listRuns(
	service: Service,
	page: PageRequest & { all?: boolean } = {},
): Promise<Page<RunSummary>> {
	const { runs, ...rest } = await service.store.list(page.all ? undefined : service.workspace.id, page);
	return { runs: runs.map((log) => (page.all ? summaryOf(log) : summarizeRun(service, log))), ...rest };
}

export function auditRuns({ store, workspace }: Service, limit?: number, all = false): Promise<AuditEntry[]> {
	return store.audit(all ? undefined : workspace.id, limit);
}

/** What the run's execution has changed so far, as a patch. */
export async function patchOfRun(service: Service, id: string): Promise<string> {
	const log = await openRun(service, id);
	return (log.state.execution && (await patchOf(service.workspace, log))?.text) ?? "";
}

/** Waits until no process is at work on the run. */
export async function settled(
	service: Service,
	id: string,
	listener?: (update: RunUpdate) => void,
	signal?: AbortSignal,
): Promise<Run> {
	signal?.throwIfAborted();
	const log = await openRun(service, id);
	const { promise, resolve, reject } = Promise.withResolvers<void>();
	const abort = (): void => reject(signal?.reason);

	// From the start of the current phase: an earlier halt is not this one's end.
	const phase = log.updates.findLast(({ type }) => type === "phase")?.seq ?? 1;
	const hear = (update: RunUpdate): void => {
		listener?.(update);
		if (update.type === "phase" && !isWorking(update.phase)) resolve();
	};
	const unfollow = service.store.follow(log.id, hear, phase - 1);
	signal?.addEventListener("abort", abort);
	try {
		await promise;
	} finally {
		signal?.removeEventListener("abort", abort);
		unfollow();
	}
	return getRun(service, log.id);
}

/** Starts a panel. If the same request is being planned already, that run is the answer. */
export async function startPanel(service: Service, options: StartOptions): Promise<Run> {
	const { store, workspace, by } = service;
	const request = workerRequest(workspace, options);
	const keyOf = ({ mode, prompt, seedPlan = "", model }: RunRequest): string =>
		redactKeys([mode, model, prompt, seedPlan].join("\0"));
	const isTwin = ({ state }: RunLog): boolean =>
		request.mode === "plan" && !state.execution && keyOf(state.request) === keyOf(request);

	const create = () => store.create(workspace.id, { type: "started", by, process: markProcess(), request });
	return viewRun(service, await launch(service, create, isTwin));
}

/** Pi's models are known only inside Pi. This waits until the run's worker has found its own, and throws if it has none. */
export async function underWay(service: Service, run: Run): Promise<Run> {
	if (usesEndpoint()) return run;

	const begun = new AbortController();
	const hear = ({ type }: RunUpdate): void => (type === "progress" ? begun.abort() : undefined);
	const halted = await settled(service, run.sessionId, hear, begun.signal).catch((error: unknown) => {
		if (!begun.signal.aborted) throw error;
	});
	if (halted?.error) throw new GroundworkError("invalid", halted.error);
	return run;
}

export async function stopRun(service: Service, id: string): Promise<Run> {
	const log = await openRun(service, id);
	await decide(service, log, { type: "stopped" }, "stop");
	return viewRun(service, log);
}

/** Sets an execution aside, so that its plan can be executed afresh. Its branch and its worktree stay. */
export async function discardRun(service: Service, id: string): Promise<Run> {
	const log = await openRun(service, id);
	await log.reap();
	requireFree(service, log);
	await decide(service, log, { type: "discarded" }, "discard");
	return viewRun(service, log);
}
