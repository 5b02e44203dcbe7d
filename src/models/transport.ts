// How a run reaches models: an OpenAI-compatible endpoint, or Pi's own providers. Both speak Pi's message types.
import type { AssistantMessage, Context } from "@earendil-works/pi-ai";
import type { Price } from "../run/config.ts";

export interface SendOptions {
	signal: AbortSignal;
	maxTokens?: number;
	toolChoice?: "none";
	/** Called at each sign of life from the model. */
	onData(): void;
}

export interface ModelHandle {
	name: string;
	provider: string;
	/** The listed price, if there is one. */
	price?: Price;
	/** The most that a token of input can cost, as a multiple of the price: writing a cache may cost extra. */
	inputMarkup: number;
	contextWindow: number;
	/** One attempt. A failure is thrown, as a ModelError where the provider said why. */
	send(context: Context, options: SendOptions): Promise<AssistantMessage>;
}

/** Finds a model by name, or the default one. Throws if there is none. */
export type Transport = (name?: string) => ModelHandle;

export class ModelError extends Error {
	/** The HTTP status of a refusal, or 0 if the request never left. Either way nothing was billed. */
	readonly status?: number;
	readonly retryAfter?: string;

	constructor(message: string, status?: number, retryAfter?: string | null) {
		super(message);
		this.status = status;
		this.retryAfter = retryAfter ?? undefined;
	}
}

export function textOf(content: string | { type: string; text?: string }[]): string {
	return typeof content === "string" ? content : content.map((part) => part.text ?? "").join("");
}
