// A provider's rate limit holds for all calls of a run together: when one is refused, all wait.
import { setTimeout as sleep } from "node:timers/promises";

export class RateLimit {
	#notBefore = 0;
	/** Each resolves when its call ends, however that is. */
	readonly #inFlight = new Set<Promise<unknown>>();
	/** How many calls have been answered. */
	replies = 0;

	holdFor(ms: number): void {
		this.#notBefore = Math.max(this.#notBefore, Date.now() + ms);
	}

	async pass(signal: AbortSignal): Promise<void> {
		while (Date.now() < this.#notBefore) await sleep(this.#notBefore - Date.now(), undefined, { signal });
	}

	track<T>(call: Promise<T>): Promise<T> {
		const ended: Promise<unknown> = call
			.then(() => this.replies++)
			.catch(() => {})
			.finally(() => this.#inFlight.delete(ended));
		this.#inFlight.add(ended);
		return call;
	}

	/** Whether the provider has answered any call since it had given so many `replies`. Those in flight are waited for. */
	async hasAnsweredSince(replies: number): Promise<boolean> {
		while (this.replies === replies && this.#inFlight.size) await Promise.race(this.#inFlight);
		return this.replies > replies;
	}
}
