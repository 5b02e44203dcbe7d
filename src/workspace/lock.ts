// Locks between processes. The lock of a killed process goes stale after a few seconds and is then taken over.
import { mkdir } from "node:fs/promises";
import path from "node:path";
import lockfile from "proper-lockfile";
import { errorCode, GroundworkError } from "./errors.ts";

const STALE_MS = 5000;
const RETRY_MS = 10;

/** Runs `work` while holding the lock named by the path `name`, which need not exist. Not re-entrant. */
export async function withLock<T>(name: string, work: () => T | Promise<T>): Promise<T> {
	await mkdir(path.dirname(name), { recursive: true, mode: 0o700 });
	const release = await lockfile
		.lock(name, {
			realpath: false,
			stale: STALE_MS,
			retries: { retries: (2 * STALE_MS) / RETRY_MS, factor: 1, minTimeout: RETRY_MS, randomize: true },
			// The default throws from a timer, which would take Pi down after the machine has slept.
			onCompromised: () => {},
		})
		.catch((error: unknown) => {
			if (errorCode(error) !== "ELOCKED") throw error;
			throw new GroundworkError("conflict", `Another process is holding ${name}.lock; try again.`);
		});
	try {
		return await work();
	} finally {
		await release().catch(() => {});
	}
}
