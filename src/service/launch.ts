// Puts runs to work in the background. A project's start one at a time, so that a double submit starts one run, a plan
// gets one run, and the limit holds.
import { readConfig } from "../run/config.ts";
import type { Decision } from "../run/events.ts";
import { shortId } from "../run/ids.ts";
import { isWorking } from "../run/run.ts";
import { isInPi } from "../run/state.ts";
import type { RunLog, RunSnapshot } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { remember } from "../workspace/identity.ts";
import { markProcess, type ProcessMark } from "../workspace/processes.ts";
import { count } from "../workspace/text.ts";
import type { Service } from "./service.ts";
import { spawnWorker } from "./spawn.ts";

/** What a decision needs to take the run's lease for this process. */
export function nextLease({ state }: RunSnapshot): { attempt: number; process: ProcessMark } {
	return { attempt: state.attempt + 1, process: markProcess() };
}

export function refusal(log: RunSnapshot, verb: string): GroundworkError {
	const words: Record<string, string> = { killed: "stopped", needs_input: "waiting for you" };
	const status = words[log.status] ?? log.status.replace("_", " ");
	return new GroundworkError("conflict", `Cannot ${verb} run ${shortId(log.id)}: it is ${status}.`);
}

/** Logs a decision, or throws if the run is past it. */
export async function decide({ by }: Service, log: RunLog, decision: Decision, verb: string): Promise<void> {
	if (!(await log.append({ ...decision, by }))) throw refusal(log, verb);
}

/**
 * Starts a worker on the run whose lease `begin` takes, if there is room for one more. If `isTwin` holds of a run that
 * is at work already, that is the answer instead.
 */
export function launch(
	service: Service,
	begin: () => Promise<RunLog>,
	isTwin?: (log: RunLog) => boolean,
): Promise<RunLog> {
	const { store, workspace } = service;
	const config = readConfig();
	return store.exclusively(workspace.id, async () => {
		const unfinished = await store.unfinished(workspace.id);
		for (const log of unfinished) await log.reap();
		const working = unfinished.filter(({ status, state }) => isWorking(status) && !isInPi(state));

		const twin = isTwin && working.find(isTwin);
		if (twin) return twin;
		if (working.length >= workspace.settings.maxConcurrentRuns) {
			const advice = "Wait for one, stop one, or raise the setting maxConcurrentRuns.";
			throw new GroundworkError("limit", `This project has ${count(working.length, "run")} at work already. ${advice}`);
		}

		remember(workspace.root, workspace);
		const log = await begin();
		await spawnWorker(log, { cwd: workspace.root, config, pi: service.pi });
		return log;
	});
}
