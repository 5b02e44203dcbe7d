// What the agents of a run share: the machine's ports and databases, and the branch. So checks and landings take turns.
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { CheckResult } from "../checkout/check-result.ts";
import type { Checkout } from "../checkout/checkout.ts";
import type { Server } from "../checkout/copy/servers.ts";
import { endProcess, isAlive } from "../workspace/processes.ts";
import type { Lease } from "./lease.ts";

/** An agent that runs the same tests needs about as long as the check does. Longer commands are not waited for. */
const LEAST_WAIT_MS = 5000;

export class Traffic {
	readonly #oneAtATime = pLimit(1);
	/** The agents' shell commands that are running, and how many have begun. */
	readonly #commands = new Set<Promise<void>>();
	#begun = 0;
	readonly #lanes = new Map<Checkout, Lease>();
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

	/** From now on, the servers in that checkout are this lane's. */
	join(checkout: Checkout, lease: Lease): void {
		this.#lanes.set(checkout, lease);
	}

	/**
	 * A check that fails may have met another agent's command, or a server that one has left running. So it is run again
	 * once those commands have ended, and without those servers.
	 */
	async undisturbed(own: Checkout, run: () => Promise<CheckResult | undefined>): Promise<CheckResult | undefined> {
		const ended = this.#begun - this.#commands.size;
		const result = await run();
		if (!result || result.passed) return result;

		const runAlone = async (): Promise<CheckResult | undefined> => {
			const patience = sleep(Math.max(LEAST_WAIT_MS, 2 * result.ms), undefined, { ref: false });
			await Promise.race([Promise.all(this.#commands), patience]);
			if (this.#commands.size) return result;
			return (await this.#endServers(own)) || this.#begun > ended ? run() : result;
		};
		const again = runAlone();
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

	/** Gives whether there were any. Their agents are told. */
	async #endServers(except: Checkout): Promise<boolean> {
		const ended: Server[] = [];
		for (const [checkout, lease] of this.#lanes) {
			const servers = checkout === except ? [] : checkout.findServers();
			const ports = [...new Set(servers.map(({ port }) => port))];
			for (const { pid } of servers) endProcess(pid);
			if (ports.length) await lease.report({ type: "noticed", remark: { kind: "server-ended", ports } });
			ended.push(...servers);
		}
		// A port is free once its process has gone.
		for (let waits = 0; waits < 100 && ended.some(isAlive); waits++) await sleep(10);
		return ended.length > 0;
	}
}
