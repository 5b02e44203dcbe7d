// One process's hold on a run. What it reports counts only until the run is stopped or taken over.
import { GroundworkError } from "../workspace/errors.ts";
import type { Report } from "./events.ts";
import { shortId } from "./ids.ts";
import type { RunLog } from "./store.ts";

export interface Lease {
	log: RunLog;
	/** The step in whose lane it reports, if any. */
	lane?: string;
	/** Throws if the lease has ended. */
	report(event: Report): Promise<void>;
}

export function isHeldBy({ state }: RunLog, attempt: number): boolean {
	return state.holder !== undefined && state.attempt === attempt;
}

export function leaseOn(log: RunLog, attempt: number): Lease {
	return {
		log,
		async report(event) {
			if (await log.append({ ...event, attempt })) return;
			throw new GroundworkError("conflict", `Run ${shortId(log.id)} has been stopped, or taken over elsewhere.`);
		},
	};
}

export function leaseForLane({ log, report }: Lease, lane: string): Lease {
	return { log, lane, report: (event) => report({ ...event, lane }) };
}
