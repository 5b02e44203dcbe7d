// Runs a run's checks, one at a time. It shows the one that is running, gives up on it if a person steps in, and does not
// repeat a command whose result on the same tree is known.
import type { Change } from "../checkout/changes.ts";
import { type Place, runCheck } from "../checkout/check.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { asItIs, inScratchCopy } from "../checkout/copy/scratch-copy.ts";
import { Evidence } from "./doubts/evidence.ts";
import { checksOf, type Execution, recordOf } from "./execution.ts";
import type { Checking } from "./execution-events.ts";
import type { Lease } from "./lease.ts";
import { executionOf } from "./plan-sync.ts";
import type { Traffic } from "./traffic.ts";

const LOOK_MS = 250;

export class Checker {
	readonly #lease: Lease;
	readonly #checkout: Checkout;
	readonly #traffic: Traffic;
	readonly #planFile: () => string;
	/** The check that is run before a step, while its agent thinks. */
	#before?: { done: Promise<void>; controller: AbortController };
	/** By command, tree and the changes that were left out. */
	readonly #experiments = new Map<string, CheckResult>();

	constructor(lease: Lease, checkout: Checkout, traffic: Traffic, planFile: () => string) {
		this.#traffic = traffic;
		this.#lease = lease;
		this.#checkout = checkout;
		this.#planFile = planFile;
	}

	/** Starts the checks of a step, if nothing has been done for it yet. A failure leaves the result unknown. */
	startBefore(step: string | undefined): void {
		const execution = this.#execution;
		if (!step || this.#before || execution.approval !== "approved") return;

		const { state, before, hasBegun } = recordOf(execution, step);
		const commands = checksOf(execution, step);
		if (state !== "open" || before || hasBegun || !commands.length) return;

		const controller = new AbortController();
		const run = async (): Promise<void> => {
			const results = await this.run(commands, { step, isBefore: true }, controller.signal);
			if (!results) return;
			this.#traffic.remember(this.#commit, results);
			await this.#lease.report({ type: "tried", step, results });
		};
		const done = this.#traffic
			.inTurn(run, controller.signal)
			.catch(() => {})
			.finally(() => {
				this.#before = undefined;
			});
		this.#before = { done, controller };
	}

	/** Nothing may change a file for `step` until this resolves. Rejects if `signal` aborts. */
	async ensureBefore(step: string | undefined, signal?: AbortSignal): Promise<void> {
		await this.awaitBefore(signal);
		this.startBefore(step);
		await this.awaitBefore(signal);
	}

	/** No other check may run until this resolves. */
	async awaitBefore(signal?: AbortSignal): Promise<void> {
		const abort = (): void => this.abortBefore();
		signal?.addEventListener("abort", abort);
		await this.#before?.done;
		signal?.removeEventListener("abort", abort);
		signal?.throwIfAborted();
	}

	abortBefore(): void {
		this.#before?.controller.abort();
	}

	/** Call it in a turn of `Traffic`. In order, up to the first failure that `mayFail` does not excuse. Undefined if a person has stepped in. */
	async run(
		commands: string[],
		subject: Omit<Checking, "command">,
		signal?: AbortSignal,
		mayFail: string[] = [],
	): Promise<CheckResult[] | undefined> {
		const { interventions } = this.#execution;
		// Unless there is a result to reuse, the check need not wait for this.
		const looking = commands.length ? this.#tree() : undefined;
		const results: CheckResult[] = [];

		for (const command of commands) {
			const known = this.#execution.known.get(command);
			const onBranch = subject.isBefore ? this.#traffic.resultOn(this.#commit, command) : undefined;
			const reused = known?.tree !== undefined && known.tree === (await looking) ? known : onBranch;

			const run = () => this.#runUnlessSteppedIn({ ...subject, command }, interventions, signal);
			// Before its step a check is meant to fail, so that is not worth making the agents wait for.
			const result = reused ?? (await (subject.isBefore ? run() : this.#traffic.undisturbed(this.#checkout, run)));
			if (!result) {
				await this.#lease.report({ type: "tried", results });
				return undefined;
			}

			results.push({ ...result, tree: await looking, isReused: reused && true });
			if (!result.passed && !mayFail.includes(command)) break;
		}
		return results;
	}

	/** For the doubts about `step`, or about the plan. */
	evidence(step: string | undefined, signal?: AbortSignal): Evidence {
		const { place, recorder, original } = this.#checkout;
		const experiment = async (command: string, changes: Change[]): Promise<CheckResult> => {
			if (!recorder || !original) throw new Error("Outside git there is no copy to try a check in.");
			const key = JSON.stringify([command, await this.#tree(), changes]);
			const inCopy = (copy: Place): Promise<CheckResult> => this.#show({ step, command, isInCopy: true }, copy, signal);
			const without = asItIs({ snapshots: recorder.snapshots, changes });
			const result = this.#experiments.get(key) ?? (await inScratchCopy(original, without, inCopy));
			this.#experiments.set(key, result);
			return result;
		};
		return new Evidence(recorder, place.cwd, experiment);
	}

	get #execution(): Execution {
		return executionOf(this.#lease.log, this.#lease.lane);
	}

	/** In a lane: the commit that its step starts from. */
	get #commit(): string | undefined {
		return this.#lease.lane && this.#checkout.commit;
	}

	/** Undefined where the tree cannot be known. Nothing is reused then. */
	async #tree(): Promise<string | undefined> {
		return this.#checkout.recorder?.tree(this.#planFile()).catch(() => undefined);
	}

	async #runUnlessSteppedIn(
		checking: Checking,
		interventions: number,
		signal?: AbortSignal,
	): Promise<CheckResult | undefined> {
		const steppedIn = new AbortController();
		const look = async (): Promise<void> => {
			await this.#lease.log.refresh();
			if (this.#execution.interventions !== interventions) steppedIn.abort();
		};

		const timer = setInterval(() => look().catch(() => {}), LOOK_MS);
		try {
			const either = AbortSignal.any([steppedIn.signal, ...(signal ? [signal] : [])]);
			return await this.#runInCheckout(checking, either);
		} catch (error) {
			if (steppedIn.signal.aborted && !signal?.aborted) return undefined;
			throw error;
		} finally {
			clearInterval(timer);
		}
	}

	async #runInCheckout(checking: Checking, signal: AbortSignal): Promise<CheckResult> {
		const checkout = this.#checkout;
		const endWatch = await checkout.watch("check");
		const result = await this.#show(checking, checkout.place, signal).finally(async () => {
			const stray = await endWatch([checking.command]);
			if (stray) await this.#lease.report({ type: "strayed", stray });
		});
		return result.passed
			? result
			: { ...result, lacks: await checkout.describeLacks(`${result.command}\n${result.output}`) };
	}

	/** Runs a check where the screens can see it. */
	async #show(checking: Checking, place: Place, signal?: AbortSignal): Promise<CheckResult> {
		const { log, report } = this.#lease;
		let unshown: (() => string) | undefined;
		const onOutput = (read: () => string): void => {
			unshown = read;
		};
		const draw = async (): Promise<void> => {
			if (unshown) log.showCheckOutput(unshown());
			unshown = undefined;
		};

		log.showCheckOutput("");
		await report({ type: "checking", ...checking });
		const timer = setInterval(() => draw().catch(() => {}), LOOK_MS);
		try {
			const timeoutSeconds = this.#checkout.workspace.settings.checkTimeoutSeconds;
			return await runCheck(checking.command, { ...place, timeoutSeconds, signal, onOutput });
		} catch (error) {
			// The run may be no longer ours, and then shows no check as running anyway.
			await report({ type: "tried", results: [] }).catch(() => {});
			throw error;
		} finally {
			clearInterval(timer);
		}
	}
}
