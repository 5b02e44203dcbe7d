import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;

/** Shared by all loops, so that many short ones in a row pause as one long one would. */
let deadline = 0;

/** Lets the event loop run every few milliseconds, so that Pi's screen stays alive. */
export async function pauseIfDue(): Promise<void> {
	if (performance.now() < deadline) return;
	await setImmediate();
	deadline = performance.now() + SLICE_MS;
}

export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
	for (const item of items) {
		visit(item);
		if (performance.now() >= deadline) await pauseIfDue();
	}
}
