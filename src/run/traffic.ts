// What the agents of a run share: the machine's ports and databases, and the branch. So checks and landings take turns.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { CheckResult } from "../checkout/check-result.ts";

/** An agent that runs the same tests needs about as long as the check does. Longer commands are not waited for. */
const LEAST_WAIT_MS = 5000;

export class Traffic {
	readonly #oneAtATime = pLimit(1);
	/** The agents' shell commands that are running, and how many have begun. */
	readonly #commands = new Set<Promise<void>>();
	#begun = 0;
	/** Set while a check is to have the machine to itself. */
	#quiet?: Promise<unknown>;
	/** What each check last gave on a commit of the branch. It holds for every copy that has nothing more. */
	readonly #results = new Map<string, { commit: string; result: CheckResult }>();

	/** Rejects at once if `signal` aborts before its turn. */
	inTurn<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
		return new Promise((resolve, reject) => {
			signal?.throwIfAborted();
			const giveUp = (): void => reject(signal?.reason);
			signal?.addEventListener("abort", giveUp);
			void this.#oneAtATime(async () => {
				signal?.removeEventListener("abort", giveUp);
				if (!signal?.aborted) await work().then(resolve, reject);
			});
		});
	}

	/** Called before an agent's shell commands. What it gives is called after them. */
	async beginCommands(): Promise<() => void> {
		while (this.#quiet) await this.#quiet;
		const { promise, resolve } = Promise.withResolvers<void>();
		this.#begun++;
		this.#commands.add(promise);
		return () => {
			this.#commands.delete(promise);
			resolve();
		};
	}

	/** A check that fails while another agent's command runs may have met that one's server. It is run again, alone. */
	async undisturbed(run: () => Promise<CheckResult | undefined>): Promise<CheckResult | undefined> {
		const ended = this.#begun - this.#commands.size;
		const result = await run();
		if (!result || result.passed || this.#begun === ended) return result;

		const patience = sleep(Math.max(LEAST_WAIT_MS, 2 * result.ms), undefined, { ref: false });
		const again = Promise.race([Promise.all(this.#commands), patience]).then(() =>
			this.#commands.size ? result : run(),
		);
		const goOn = (): void => {
			this.#quiet = undefined;
		};
		this.#quiet = again.then(goOn, goOn);
		return again;
	}

	remember(commit: string | undefined, results: CheckResult[]): void {
		if (commit) for (const result of results) this.#results.set(result.command, { commit, result });
	}

	resultOn(commit: string | undefined, command: string): CheckResult | undefined {
		const known = this.#results.get(command);
		return known && known.commit === commit ? known.result : undefined;
	}
}
