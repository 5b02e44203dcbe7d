// The cost ceiling. Before each call its worst case is reserved: a token for every byte sent, and all the output that
// the call allows. A call whose cost never became known, after a stall or a crash, keeps its reservation.
import { randomUUID } from "node:crypto";
import type { AssistantMessage, Context } from "@earendil-works/pi-ai";
import type { Config, Price } from "../run/config.ts";
import type { Job } from "../run/job.ts";
import type { Cost } from "../run/run.ts";
import { GroundworkError } from "../workspace/errors.ts";
import type { ModelHandle } from "./transport.ts";

const MOST_OUTPUT = 16_384;
/** Calls wait for each other rather than get less output than this... */
const FAIR_OUTPUT = 4096;
/** ...and with less than this, a call is not worth making. */
const LEAST_OUTPUT = 1024;
/** So that one call leaves room for the rest of a panel. */
const PANEL_WIDTH = 4;

export class CeilingError extends GroundworkError {
	constructor(ceiling: number) {
		super("limit", `The cost ceiling of $${ceiling} (PI_COST_CEILING_USD) leaves no room for another model call.`);
	}
}

export interface Reservation {
	call: string;
	maxTokens?: number;
	/** Says that the call is no longer in flight, and what it cost if that is known. */
	release(usd?: number): void;
}

/** The model's price: the user's for it, else the user's default, else the listed one. A ceiling needs one. */
export function priceOf(
	model: ModelHandle,
	{ prices, ceiling }: Pick<Config, "prices" | "ceiling">,
): Price | undefined {
	const names = [model.name, model.name.replace(`${model.provider}/`, ""), "default"];
	const price = names.filter((name) => Object.hasOwn(prices, name)).map((name) => prices[name])[0] ?? model.price;
	if (price || ceiling === undefined) return price;
	const advice = "Give it one in PI_COST_JSON.";
	throw new GroundworkError(
		"invalid",
		`PI_COST_CEILING_USD is set, but the model ${model.name} has no price. ${advice}`,
	);
}

/** The size of what a model is sent, without the bookkeeping that Pi's messages carry. */
export function requestBytes({ systemPrompt, tools, messages }: Context): number {
	return Buffer.byteLength(
		JSON.stringify([systemPrompt, tools, messages.map(({ role, content }) => ({ role, content }))]),
	);
}

export function costOf(model: ModelHandle, price: Price | undefined, sent: Context, reply: AssistantMessage): Cost {
	const { input, output, cacheRead, cacheWrite, cost } = reply.usage;
	// A server that reports no usage is taken to count three bytes a token.
	const promptTokens = input + cacheRead + cacheWrite || Math.ceil(requestBytes(sent) / 3);
	const completionTokens = output || Math.ceil(JSON.stringify(reply.content).length / 3);
	const { inPer1k = 0, outPer1k = 0, cachedPer1k = inPer1k } = price ?? {};
	const usd = ((promptTokens - cacheRead) * inPer1k + cacheRead * cachedPer1k + completionTokens * outPer1k) / 1000;
	const listed = price === model.price ? cost.total : 0;
	return { usd: listed || usd, promptTokens, completionTokens, cachedTokens: cacheRead, unpriced: !price };
}

export class Budget {
	readonly #job: Job;
	readonly #inFlight = new Set<Promise<void>>();
	/** Reservations on their way into the log. Another call must see them already. */
	readonly #unlogged = new Map<string, number>();
	/** The dearest call that cost more than was reserved. A server that ignores the limit once will do so again. */
	#overrun = 0;

	constructor(job: Job) {
		this.#job = job;
	}

	/** Waits for room under the ceiling, and throws a CeilingError if there will be none. */
	async reserve(model: ModelHandle, context: Context): Promise<Reservation> {
		const { config, log } = this.#job;
		const call = randomUUID().slice(0, 8);
		const price = priceOf(model, config);
		if (config.ceiling === undefined || !price) return { call, release() {} };
		const input = (requestBytes(context) * price.inPer1k * model.inputMarkup) / 1000;
		const perToken = price.outPer1k / 1000;
		for (;;) {
			const reservations = new Map([...log.state.reserved, ...this.#unlogged]);
			const committed = [...reservations.values()].reduce((sum, usd) => sum + usd, log.state.run.cost.usd);
			const room = config.ceiling - committed - input;
			const affordable =
				room < 0 || room + input < this.#overrun ? 0 : perToken === 0 ? Infinity : Math.floor(room / perToken);
			if (affordable >= (this.#inFlight.size > 0 ? FAIR_OUTPUT : LEAST_OUTPUT)) {
				const share = Math.max(Math.floor(affordable / PANEL_WIDTH), FAIR_OUTPUT);
				const maxTokens = Math.min(affordable, share, MOST_OUTPUT);
				const reserved = Math.max(input + maxTokens * perToken, this.#overrun);
				return { call, maxTokens, release: await this.#enter(call, reserved) };
			}
			if (this.#inFlight.size === 0) throw new CeilingError(config.ceiling);
			await Promise.race(this.#inFlight);
		}
	}

	async #enter(call: string, reserved: number): Promise<Reservation["release"]> {
		const { promise, resolve } = Promise.withResolvers<void>();
		this.#inFlight.add(promise);
		const release = (usd = 0): void => {
			if (usd > reserved) this.#overrun = Math.max(this.#overrun, usd);
			this.#inFlight.delete(promise);
			resolve();
		};

		this.#unlogged.set(call, reserved);
		try {
			await this.#job.report({ type: "call", call, reserved });
			return release;
		} catch (error) {
			release();
			throw error;
		} finally {
			this.#unlogged.delete(call);
		}
	}
}
