// Questions about many runs. Each opens only the logs that its answer needs, and a damaged one hides no other.
import { statSync } from "node:fs";
import type { AuditEntry, RunSummary } from "../run.ts";
import { logFile, runIds } from "./locations.ts";
import { RunLog } from "./log.ts";

/** A file's time comes from a coarser clock than an event's. */
const CLOCK_SLACK_MS = 20;

export interface PageRequest {
	offset?: number;
	/** Default: 20. */
	limit?: number;
	/** Only runs whose id ends with this. */
	suffix?: string;
}

export interface RunPage {
	/** Newest first. */
	runs: RunSummary[];
	total: number;
	/** The ids on this page whose logs cannot be read. */
	unreadable: string[];
}

export function readableLogs(ids: string[]): RunLog[] {
	return ids.flatMap((id) => {
		try {
			return [new RunLog(id)];
		} catch {
			return [];
		}
	});
}

export function summarize(log: RunLog): RunSummary {
	const { seq, tasks, drafts, plan, verification, planWarnings, exportFile, execResult, scores, ...summary } =
		log.view();
	return summary;
}

/** Without a root, the runs of every project. */
export function listRuns(root: string | undefined, { offset = 0, limit = 20, suffix = "" }: PageRequest = {}): RunPage {
	const all = runIds(root).filter((id) => id.endsWith(suffix));
	const ids = all.slice(offset, offset + limit);
	const runs = readableLogs(ids).map(summarize);
	const read = new Set(runs.map((run) => run.sessionId));
	return { runs, total: all.length, unreadable: ids.filter((id) => !read.has(id)) };
}

/** The latest decisions, oldest first. */
export function readAudit(root: string | undefined, limit = 20): AuditEntry[] {
	const changed = (id: string): number => statSync(logFile(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
	const runs = runIds(root).map((id) => ({ id, changed: changed(id) }));
	const entries: AuditEntry[] = [];
	for (const { id, changed } of runs.sort((a, b) => b.changed - a.changed)) {
		if (entries.length >= limit && changed + CLOCK_SLACK_MS < (entries.at(-limit)?.ts ?? 0)) break;
		entries.push(...readableLogs([id]).flatMap((log) => log.state.audit));
		if (entries.length >= limit) entries.sort((a, b) => a.ts - b.ts).splice(0, entries.length - limit);
	}
	return entries.sort((a, b) => a.ts - b.ts);
}

/** What the user said when rejecting this project's latest runs, newest first. */
export function rejectionNotes(root: string, limit: number): { prompt: string; note: string }[] {
	return readableLogs(runIds(root, ".rejected").slice(0, limit)).flatMap(({ state: { run } }) =>
		run.rejectNote ? [{ prompt: run.prompt, note: run.rejectNote }] : [],
	);
}
