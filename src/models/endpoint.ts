// An OpenAI-compatible endpoint. Pi's client would do, but it is not on disk after `pi install`, takes longer to load
// than all the rest of a worker, and fails on a server that answers a streaming request with plain JSON.
import { randomUUID } from "node:crypto";
import type { AssistantMessage, Context, Message, ToolCall } from "@earendil-works/pi-ai";
import { ENDPOINT_DEFAULTS, type Endpoint } from "../run/config.ts";
import { describeError, errorCode } from "../workspace/errors.ts";
import { ModelError, type SendOptions, type Transport, textOf } from "./transport.ts";

interface WireMessage {
	content?: Parameters<typeof textOf>[0] | null;
	reasoning_content?: string | null;
	tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string | object } }[] | null;
}

/** A whole reply, or one event of a streamed one. */
interface Chunk {
	choices?: { message?: WireMessage; delta?: WireMessage; finish_reason?: string | null }[];
	usage?: {
		prompt_tokens?: number;
		completion_tokens?: number;
		prompt_tokens_details?: { cached_tokens?: number };
	} | null;
	error?: { message?: string };
}

const MAX_REPLY_CHARACTERS = 64 << 20;
const NEVER_SENT = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN"];

function toWire(message: Message): object {
	if (message.role === "toolResult")
		return { role: "tool", tool_call_id: message.toolCallId, content: textOf(message.content) };
	if (message.role !== "assistant") return { role: message.role, content: textOf(message.content) };
	const calls = message.content
		.filter((part) => part.type === "toolCall")
		.map(({ id, name, arguments: args }) => ({
			id,
			type: "function",
			function: { name, arguments: JSON.stringify(args) },
		}));
	return {
		role: "assistant",
		content: textOf(message.content),
		// DeepSeek wants its reasoning back while it calls tools.
		reasoning_content: message.content.find((part) => part.type === "thinking")?.thinking,
		tool_calls: calls.length > 0 ? calls : undefined,
	};
}

function requestBody(model: string, { systemPrompt, messages, tools }: Context, options: SendOptions): string {
	const declared = tools?.map(({ name, description, parameters }) => ({
		type: "function",
		function: { name, description, parameters },
	}));
	return JSON.stringify({
		model,
		...(declared?.length && { tools: declared, tool_choice: options.toolChoice }),
		messages: [{ role: "system", content: systemPrompt ?? "" }, ...messages.map(toWire)],
		max_tokens: options.maxTokens,
		stream: true,
		stream_options: { include_usage: true },
	});
}

/** A stream is over at its `[DONE]`, even if the server keeps the connection open. */
async function readBody(response: Response, onData: () => void): Promise<string> {
	let body = "";
	let tail = "";
	for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
		onData();
		body += piece;
		tail = (tail + piece).slice(-32);
		if (body.length > MAX_REPLY_CHARACTERS) throw new Error("the reply is larger than 64 MB");
		if (/\ndata: ?\[DONE\]\s*$/.test(tail)) break;
	}
	return body;
}

function parseChunks(body: string): Chunk[] {
	try {
		if (body.trimStart().startsWith("{")) return [JSON.parse(body)];
		const events = body.split(/\r?\n/).flatMap((line) => (line.startsWith("data:") ? [line.slice(5).trim()] : []));
		const chunks: Chunk[] = events.filter((data) => data.startsWith("{")).map((data) => JSON.parse(data));
		const ended = events.includes("[DONE]") || chunks.some((chunk) => chunk.error ?? chunk.choices?.[0]?.finish_reason);
		if (ended) return chunks;
	} catch {
		// Half a JSON value is a reply that broke off.
	}
	throw new Error("the reply broke off, or was not a chat completion");
}

function parseArguments(text: string): ToolCall["arguments"] {
	try {
		return Object(JSON.parse(text));
	} catch {
		return {};
	}
}

function assemble(model: string, chunks: Chunk[]): AssistantMessage {
	let [text, thinking, finish] = ["", "", ""];
	const calls = new Map<number, { id: string; name: string; args: string }>();
	for (const { choices, error } of chunks) {
		if (error) throw new Error(error.message ?? JSON.stringify(error));
		const part = choices?.[0]?.message ?? choices?.[0]?.delta ?? {};
		text += textOf(part.content ?? "");
		thinking += part.reasoning_content ?? "";
		finish = choices?.[0]?.finish_reason ?? finish;
		for (const [position, { index = position, id, function: called }] of (part.tool_calls ?? []).entries()) {
			const call = calls.get(index) ?? { id: id || `call_${randomUUID()}`, name: "", args: "" };
			call.name ||= called?.name ?? "";
			call.args += typeof called?.arguments === "string" ? called.arguments : JSON.stringify(called?.arguments) || "";
			calls.set(index, call);
		}
	}
	const content: AssistantMessage["content"] = [];
	if (thinking) content.push({ type: "thinking", thinking });
	if (text) content.push({ type: "text", text });
	for (const { id, name, args } of calls.values())
		content.push({ type: "toolCall", id, name, arguments: parseArguments(args) });
	const usage = chunks.findLast((chunk) => chunk.usage)?.usage;
	const amount = (tokens: unknown): number => Math.max(Number(tokens) || 0, 0);
	const [prompt, output] = [amount(usage?.prompt_tokens), amount(usage?.completion_tokens)];
	const cacheRead = Math.min(amount(usage?.prompt_tokens_details?.cached_tokens), prompt);
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
	return {
		...{ role: "assistant", content, api: "openai-completions", provider: "endpoint", model, timestamp: Date.now() },
		usage: { input: prompt - cacheRead, output, cacheRead, cacheWrite: 0, totalTokens: prompt + output, cost },
		stopReason: finish === "length" ? "length" : calls.size > 0 ? "toolUse" : "stop",
	};
}

export function endpointTransport({ baseUrl, apiKey }: Endpoint): Transport {
	const url = new URL(baseUrl);
	url.pathname = url.pathname.replace(/\/*$/, "/chat/completions");
	const headers = { "content-type": "application/json", ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
	return (name = ENDPOINT_DEFAULTS.model) => ({
		name,
		provider: "endpoint",
		price: name === ENDPOINT_DEFAULTS.model ? ENDPOINT_DEFAULTS.price : undefined,
		inputMarkup: 1,
		contextWindow: 128_000,
		async send(context, options) {
			const request = { method: "POST", headers, body: requestBody(name, context, options), signal: options.signal };
			const response = await fetch(url, request).catch((error: Error) => {
				const status = NEVER_SENT.includes(errorCode(error.cause) ?? "") ? 0 : undefined;
				const reason = errorCode(error.cause) ?? describeError(error.cause ?? error);
				throw new ModelError(`cannot reach ${url.origin} (${reason}); check PI_BASE_URL`, status);
			});
			const body = await readBody(response, options.onData);
			if (response.ok) return assemble(name, parseChunks(body));
			throw new ModelError(`HTTP ${response.status}: ${body}`, response.status, response.headers.get("retry-after"));
		},
	});
}
