// Locks between processes. The lock of a killed process goes stale after a few seconds and is then taken over.
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { errorCode, GroundworkError } from "./errors.ts";

const STALE_MS = 5000;
const RETRY_MS = 10;

/** The library's own retries would also wait out a full or read-only disk. */
async function acquire(name: string): Promise<() => Promise<void>> {
	// The default `onCompromised` throws from a timer, which would take Pi down after the machine has slept.
	const options = { realpath: false, stale: STALE_MS, onCompromised: () => {} };
	for (const deadline = Date.now() + 3 * STALE_MS; Date.now() < deadline; await sleep(RETRY_MS * (1 + Math.random()))) {
		try {
			return await lockfile.lock(name, options);
		} catch (error) {
			if (errorCode(error) !== "ELOCKED") throw error;
		}
	}
	throw new GroundworkError("conflict", `Another process is holding ${name}.lock; try again.`);
}

/** Runs `work` while holding the lock named by the path `name`, which need not exist. Not re-entrant. */
export async function withLock<T>(name: string, work: () => T | Promise<T>): Promise<T> {
	await mkdir(path.dirname(name), { recursive: true, mode: 0o700 });
	const release = await acquire(name);
	try {
		return await work();
	} finally {
		await release().catch(() => {});
	}
}
