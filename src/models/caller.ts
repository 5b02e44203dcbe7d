// Every model call of a run goes through here: reserved, retried, passed to a fallback, metered and logged. A turn
// that is already in the log is answered from it.
import { setTimeout as sleep } from "node:timers/promises";
import type { AssistantMessage, Context } from "@earendil-works/pi-ai";
import type { Role } from "../run/config.ts";
import type { Job } from "../run/job.ts";
import { NO_COST } from "../run/run.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { redactProviderError } from "../workspace/redact.ts";
import { oneLine } from "../workspace/text.ts";
import { Budget, CeilingError, costOf, priceOf, requestBytes } from "./budget.ts";
import { RateLimit } from "./rate-limit.ts";
import type { Route } from "./routing.ts";
import { ModelError, type ModelHandle } from "./transport.ts";

export interface Call {
	role: Role;
	lens?: string;
	/** The task that it is billed to. */
	task: string;
	/** Names the call for replay. */
	turn?: string;
	context: Context;
	toolChoice?: "none";
	/** For an agent that is one of several: the step that is billed, and what ends this call alone. */
	lane?: string;
	signal?: AbortSignal;
}

const ATTEMPTS = 4;
/** A reply that broke off or stalled may have been paid for, so it gets fewer. */
const BILLED_ATTEMPTS = 2;
const BACKOFF_MS = 400;
const LONGEST_WAIT_MS = 120_000;
const CACHEABLE_BYTES = 8000;
const CACHE_WAIT_MS = 3000;

/** How long to wait before the next attempt; undefined if there should be none. */
function retryDelay(error: unknown, attempt: number): number | undefined {
	const { status, retryAfter = "" } = error instanceof ModelError ? error : new ModelError("");
	if (attempt >= (status === undefined ? BILLED_ATTEMPTS : ATTEMPTS)) return undefined;
	if (status && status < 500 && status !== 408 && status !== 429) return undefined;
	const asked = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
	if (Number.isNaN(asked)) return BACKOFF_MS * 2 ** (attempt - 1) * (1 + Math.random() / 4);
	return asked > LONGEST_WAIT_MS ? undefined : Math.max(asked, 0);
}

function explain(model: ModelHandle, error: unknown): string {
	const reason = `${model.name}: ${oneLine(redactProviderError(describeError(error))).slice(0, 300)}`;
	if (!(error instanceof ModelError) || (error.status !== 401 && error.status !== 403)) return reason;
	const advice = model.provider === "endpoint" ? "check PI_API_KEY" : "use /login in Pi";
	return `Authentication failed (${error.status}); ${advice}. ${reason}`;
}

export class Caller {
	readonly route: Route;
	readonly #job: Job;
	readonly #budget: Budget;
	/** Models that have failed for good. Later calls try them last. */
	readonly #failed = new Set<string>();
	readonly #limits = new Map<string, RateLimit>();
	readonly #firstToken = new Map<string, Promise<void>>();

	constructor(job: Job, route: Route) {
		this.route = route;
		this.#job = job;
		this.#budget = new Budget(job);
	}

	async call(call: Call): Promise<AssistantMessage> {
		const replayed = this.#job.log.state.replies.get(call.turn ?? "");
		if (replayed) return replayed;
		const failed = ({ name }: ModelHandle): number => Number(this.#failed.has(name));
		const reasons: string[] = [];
		for (const model of this.route(call.role, call.lens).toSorted((a, b) => failed(a) - failed(b))) {
			try {
				return await this.#persist(model, call);
			} catch (error) {
				this.#signalOf(call).throwIfAborted();
				if (error instanceof CeilingError) throw error;
				this.#failed.add(model.name);
				reasons.push(explain(model, error));
			}
		}
		throw new GroundworkError("invalid", reasons.join("; "));
	}

	#signalOf({ signal }: Call): AbortSignal {
		return signal ? AbortSignal.any([this.#job.signal, signal]) : this.#job.signal;
	}

	#limitOf({ name }: ModelHandle): RateLimit {
		const limit = this.#limits.get(name) ?? new RateLimit();
		this.#limits.set(name, limit);
		return limit;
	}

	async #persist(model: ModelHandle, call: Call): Promise<AssistantMessage> {
		const signal = this.#signalOf(call);
		const limit = this.#limitOf(model);
		let { replies } = limit;
		for (let attempt = 1; ; attempt++) {
			try {
				return await this.#attempt(model, call);
			} catch (error) {
				if (error instanceof CeilingError || signal.aborted) throw error;
				const isLimited = error instanceof ModelError && error.status === 429;
				// While the provider answers the run's other calls, this one has only to wait for its turn.
				if (isLimited && attempt === ATTEMPTS && (await limit.hasAnsweredSince(replies)))
					[attempt, replies] = [1, limit.replies];

				const delay = retryDelay(error, attempt);
				if (delay === undefined) throw error;
				if (isLimited) limit.holdFor(delay);
				else await sleep(delay, undefined, { signal });
			}
		}
	}

	async #attempt(model: ModelHandle, request: Call): Promise<AssistantMessage> {
		const { task, turn, context, toolChoice, lane } = request;
		const { config, report } = this.#job;
		const signal = this.#signalOf(request);
		const limit = this.#limitOf(model);
		await limit.pass(signal);
		const warmed = await this.#awaitCache(model, context);
		const { call, maxTokens, release } = await this.#budget.reserve(model, context).catch((error: unknown) => {
			warmed();
			throw error;
		});
		const stalled = new AbortController();
		const watchdog = setTimeout(() => stalled.abort(), config.stallMs);
		const onData = (): void => {
			watchdog.refresh();
			warmed();
		};
		const reply = { type: "reply", call, task, model: model.name, lane } as const;
		try {
			const options = { signal: AbortSignal.any([signal, stalled.signal]), maxTokens, toolChoice, onData };
			const message = await limit.track(model.send(context, options));
			const cost = costOf(model, priceOf(model, config), context, message);
			await report({ ...reply, cost, ...(turn && { turn, message }) });
			release(cost.usd);
			return message;
		} catch (error) {
			if (stalled.signal.aborted) throw new Error(`timed out: no data for ${config.stallMs / 1000} s`);
			if (error instanceof ModelError && error.status !== undefined) await report({ ...reply, cost: NO_COST });
			throw error;
		} finally {
			clearTimeout(watchdog);
			warmed();
			release();
		}
	}

	/**
	 * A provider has cached a prefix only once it starts to answer. Where cached input is cheaper, the first call goes
	 * alone until then, and gets the function with which to say so.
	 */
	async #awaitCache(model: ModelHandle, context: Context): Promise<() => void> {
		const { inPer1k = 0, cachedPer1k = inPer1k } = priceOf(model, this.#job.config) ?? {};
		const { promise, resolve } = Promise.withResolvers<void>();
		if (cachedPer1k >= inPer1k || requestBytes(context) < CACHEABLE_BYTES) return resolve;
		const first = this.#firstToken.get(model.name);
		if (first) await first;
		else this.#firstToken.set(model.name, Promise.race([promise, sleep(CACHE_WAIT_MS, undefined, { ref: false })]));
		return resolve;
	}
}
