// Snapshots are kept for undo and for diffs, and go two weeks after their run has ended.
import { blobsOf, type Change } from "../checkout/changes.ts";
import { SNAPSHOTS, type Snapshots, snapshotsFolder } from "../checkout/snapshots/store.ts";
import { removeFolder } from "../workspace/folders.ts";
import type { Execution } from "./execution.ts";
import type { RunSnapshot, RunStore } from "./store.ts";

export const EXPIRY_MS = 14 * 24 * 60 * 60 * 1000;

/** Finished or discarded. A run that was stopped, or has failed, can still be resumed. */
export function hasEnded({ status }: RunSnapshot): boolean {
	return status === "done" || status === "rejected";
}

/** Of all projects, since one that is no longer worked on starts no run. */
export async function expireSnapshots(store: RunStore): Promise<void> {
	const limit = Date.now() - EXPIRY_MS;
	for (const log of await store.idleWith(SNAPSHOTS, limit))
		if (hasEnded(log) && log.state.run.updatedAt < limit) await removeFolder(snapshotsFolder(log.folder));
}

/** Keeps only what undo, redo and the diffs need: no file that was merely there, and no version in between. */
export function thinOutSnapshots(snapshots: Snapshots, { finished, unfinished, undone, steps }: Execution): void {
	const changes: Change[] = [
		...[...finished, ...undone.flatMap(({ work }) => work)].flatMap((work) => work.changes),
		...undone.flatMap((each) => [...each.moves, ...each.unfinished]),
		...Object.values(steps).flatMap(({ setAside = [], shown = [] }) => [...setAside, ...shown]),
		...unfinished,
	];
	snapshots.keepOnly(new Set(blobsOf(changes.flatMap((change) => [change, ...(change.parts ?? [])]))));
}
