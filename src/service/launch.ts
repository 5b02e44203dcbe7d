// Puts runs to work. A project's start one at a time, so that a double submit starts one run and the limit holds.
import path from "node:path";
import { readConfig } from "../run/config.ts";
import { type FileExecution, LOG_VERSION, type RunRequest } from "../run/events.ts";
import { addToIndex, newRunId, removeFromIndex, runIds, sessionFolder } from "../run/files/locations.ts";
import { RunLog } from "../run/files/log.ts";
import { readableLogs } from "../run/files/queries.ts";
import { isUnfinished, isWorking } from "../run/run.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { markProcess } from "../workspace/processes.ts";
import { redactKeys } from "../workspace/redact.ts";
import { count } from "../workspace/text.ts";
import { storeName, type Workspace } from "../workspace/workspace.ts";
import { newRequest, type StartOptions } from "./request.ts";
import { type Command, spawnWorker } from "./spawn.ts";

interface Launcher {
	workspace: Workspace;
	pi?: Command;
}

/** The runs at work. Those that have ended are taken off the index on the way. */
function atWork(root: string): RunLog[] {
	return runIds(root, ".open").flatMap((id) => {
		const [log] = readableLogs([id]);
		log?.reap();
		if (log && isWorking(log.status)) return [log];
		if (!log || !isUnfinished(log)) removeFromIndex(".open", id);
		return [];
	});
}

function isSame(a: RunRequest, b: RunRequest): boolean {
	const key = ({ mode, prompt, seedPlan = "", model }: RunRequest): string =>
		redactKeys([mode, model, prompt, seedPlan].join("\0"));
	return a.mode !== "eval" && key(a) === key(b);
}

/** Calls `begin` if there is room for one more run, unless one for the same `request` is at work already. */
async function admit({ workspace, pi }: Launcher, begin: () => RunLog, request?: RunRequest): Promise<RunLog> {
	const { root, settings } = workspace;
	const config = readConfig();
	// Listing comes first because it names what is wrong with a folder that cannot hold runs.
	runIds(root, ".open");
	return withLock(path.join(sessionFolder(), ".locks", storeName(root)), async () => {
		const working = atWork(root);
		const twin = request && working.find(({ state }) => isSame(state.request, request));
		if (twin) return twin;
		if (working.length >= settings.maxConcurrentRuns) {
			const advice = "Wait for one, stop one, or raise the setting maxConcurrentRuns.";
			throw new GroundworkError("limit", `This project has ${count(working.length, "run")} at work already. ${advice}`);
		}
		const log = begin();
		await spawnWorker(log, config, pi);
		return log;
	});
}

export function launch(
	launcher: Launcher & { by: string },
	options: StartOptions,
	execution?: FileExecution,
): Promise<RunLog> {
	const { workspace, by } = launcher;
	const request = newRequest(workspace, readConfig(), options);
	if (execution) request.mode = "execute";
	const create = (): RunLog => {
		const id = newRunId(workspace.root);
		addToIndex(".open", id);
		return RunLog.create(id, { type: "started", version: LOG_VERSION, by, process: markProcess(), request, execution });
	};
	return admit(launcher, create, request);
}

/** Gives a run that exists a new worker. `claim` throws if the run may not have one. */
export function relaunch(launcher: Launcher, log: RunLog, claim: () => void): Promise<RunLog> {
	return admit(launcher, () => {
		addToIndex(".open", log.id);
		claim();
		return log;
	});
}
