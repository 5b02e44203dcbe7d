// The store of runs on this machine's disk: a folder for each, under PI_SESSION_DIR.
import { statSync } from "node:fs";
import path from "node:path";
import { withLock } from "../../workspace/lock.ts";
import type { RunStore } from "../store.ts";
import { follow } from "./follow.ts";
import { newRunId, planIndex, removeFromIndex, runIds, sessionFolder } from "./locations.ts";
import { LogFile } from "./log.ts";
import { listLogs, openLog, readAudit, readableLogs, unfinishedLogs } from "./queries.ts";

/** Takes the runs that have ended off the indexes. Only while none can start, or one might be taken off by mistake. */
function sweep(project: string): void {
	const unfinished = new Set(unfinishedLogs(project).map(({ id }) => id));
	for (const index of [".open", ".in-pi"] as const)
		for (const id of runIds(project, index)) if (!unfinished.has(id)) removeFromIndex(index, id);
}

export const fileStore: RunStore = {
	create: async (project, started) => openLog(LogFile.create(newRunId(project), started).id),
	open: async (suffix, project) => openLog(suffix, project),
	list: async (project, page) => listLogs(project, page),
	unfinished: async (project) => unfinishedLogs(project),
	ofPlan: async (project, plan) => readableLogs(runIds(project, planIndex(project, plan))),
	async idleWith(name, before) {
		const changedAt = (id: string) =>
			statSync(path.join(sessionFolder(), id, name), { throwIfNoEntry: false })?.mtimeMs;
		return readableLogs(runIds().filter((id) => (changedAt(id) ?? Infinity) < before));
	},
	audit: async (project, limit) => readAudit(project, limit),
	rejected: async (project, limit) => readableLogs(runIds(project, ".rejected").slice(0, limit)),
	follow,

	async exclusively(project, work) {
		// Listing comes first because it names what is wrong with a folder that cannot hold runs.
		runIds(project, ".open");
		return withLock(path.join(sessionFolder(), ".locks", project), () => {
			sweep(project);
			return work();
		});
	},
};
