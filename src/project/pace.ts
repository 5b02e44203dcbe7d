import { setImmediate } from "node:timers/promises";

const SLICE_MS = 15;

/** Visits every item, letting the event loop run every few milliseconds so that Pi's screen stays alive. */
export async function forEachPaced<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
	let deadline = performance.now() + SLICE_MS;
	for (const item of items) {
		visit(item);
		if (performance.now() < deadline) continue;
		await setImmediate();
		deadline = performance.now() + SLICE_MS;
	}
}
