import { setTimeout as sleep } from "node:timers/promises";

/** Polls until `probe` gives something truthy. `what` describes the wait when it times out. */
export async function until<T>(probe: () => T | Promise<T>, what: () => string = () => String(probe), ms = 45_000) {
	const deadline = Date.now() + ms;
	for (;;) {
		const value = await probe();
		if (value) return value as NonNullable<T>;
		if (Date.now() > deadline) throw new Error(`Timed out waiting for ${what()}`);
		await sleep(5);
	}
}
