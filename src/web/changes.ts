// Tells when a page is out of date. It polls, since editors replace files, folders come and go, and a worker can die
// without a word. All listeners to one subject share one poll, which slows down as it gets dearer.
import { statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readHistory } from "../plan/revisions.ts";
import { runsOfPlan } from "../service/plans.ts";
import { listRuns } from "../service/runs.ts";
import type { Service } from "../service/service.ts";
import { describeError } from "../workspace/errors.ts";
import { findPlace, planPlaces } from "./plans.ts";

const MIN_PAUSE_MS = 40;
/** The pause after a look, in multiples of the time that the look took. */
const REST = 20;
export const RUNS_A_PAGE = 20;

function stamp(file: string): unknown {
	const stat = statSync(file, { throwIfNoEntry: false });
	return [file, stat?.ino, stat?.size, stat?.ctimeMs];
}

export class Changes {
	readonly #service: Service;
	readonly #subjects = new Map<string | undefined, Set<() => void>>();

	constructor(service: Service) {
		this.#service = service;
	}

	/**
	 * Calls `listener` soon, and whenever the plan `key` changes or, without one, any plan or recent run. Gives the way
	 * to stop.
	 */
	listen(key: string | undefined, listener: () => void): () => void {
		const polled = this.#subjects.get(key);
		const listeners = polled ?? new Set();
		listeners.add(listener);
		if (polled) {
			listener();
		} else {
			this.#subjects.set(key, listeners);
			void this.#poll(key, listeners);
		}
		return () => listeners.delete(listener);
	}

	async #poll(key: string | undefined, listeners: Set<() => void>): Promise<void> {
		let last: string | undefined;
		while (listeners.size > 0) {
			const started = performance.now();
			const now = await this.#look(key).then(JSON.stringify, describeError);
			const pause = Math.max(MIN_PAUSE_MS, (performance.now() - started) * REST);

			if (now !== last) for (const listener of listeners) listener();
			last = now;
			await sleep(pause, undefined, { ref: false });
		}
		this.#subjects.delete(key);
	}

	async #look(key: string | undefined): Promise<unknown> {
		const service = this.#service;
		const session = service.session?.status();
		if (key === undefined) {
			const plans = planPlaces(service).map(({ file }) => stamp(file));
			return [session, plans, await listRuns(service, { limit: RUNS_A_PAGE })];
		}

		const { file } = findPlace(service, key);
		const runs = (await runsOfPlan(service, file)).map(({ status, holder, state }) => [
			status,
			holder,
			state.run.updatedAt,
		]);
		return [session, stamp(file), readHistory(service.workspace, file).approval?.at, runs];
	}
}
