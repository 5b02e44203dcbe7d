// Questions about many runs. Each opens only the logs that its answer needs, and a damaged one hides no other.
import { statSync } from "node:fs";
import { type AuditEntry, isUnfinished } from "../run.ts";
import type { Page, PageRequest } from "../store.ts";
import { findRunId, logFile, runIds } from "./locations.ts";
import { LogFile } from "./log.ts";

/** A file's time comes from a coarser clock than an event's. */
const CLOCK_SLACK_MS = 20;
const MAX_KEPT = 64;

/** The logs that were opened last, by file. An execution comes back to its own after every reply. */
const kept = new Map<string, LogFile>();

function openKept(id: string): LogFile {
	const known = kept.get(logFile(id));
	known?.refreshSync();
	const log = known ?? new LogFile(id);

	kept.delete(log.file);
	kept.set(log.file, log);
	for (const file of [...kept.keys()].slice(0, -MAX_KEPT)) kept.delete(file);
	return log;
}

export function openLog(suffix: string, project?: string): LogFile {
	return openKept(findRunId(suffix, project));
}

export function readableLogs(ids: string[]): LogFile[] {
	return ids.flatMap((id) => {
		try {
			return [openKept(id)];
		} catch {
			return [];
		}
	});
}

export function listLogs(project?: string, { offset = 0, limit = 20, suffix = "" }: PageRequest = {}): Page<LogFile> {
	const all = runIds(project).filter((id) => id.endsWith(suffix));
	const ids = all.slice(offset, offset + limit);
	const runs = readableLogs(ids);
	const read = new Set(runs.map(({ id }) => id));
	return { runs, total: all.length, unreadable: ids.filter((id) => !read.has(id)) };
}

export function unfinishedLogs(project: string): LogFile[] {
	const ids = new Set([...runIds(project, ".open"), ...runIds(project, ".in-pi")]);
	return readableLogs([...ids].sort().reverse()).filter(isUnfinished);
}

export function readAudit(project?: string, limit = 20): AuditEntry[] {
	const changedAt = (id: string): number => statSync(logFile(id), { throwIfNoEntry: false })?.mtimeMs ?? 0;
	const runs = runIds(project).map((id) => ({ id, changed: changedAt(id) }));

	const entries: AuditEntry[] = [];
	for (const { id, changed } of runs.sort((a, b) => b.changed - a.changed)) {
		if (entries.length >= limit && changed + CLOCK_SLACK_MS < (entries.at(-limit)?.ts ?? 0)) break;
		entries.push(...readableLogs([id]).flatMap((log) => log.history.audit));
		if (entries.length >= limit) entries.sort((a, b) => a.ts - b.ts).splice(0, entries.length - limit);
	}
	return entries.sort((a, b) => a.ts - b.ts);
}
