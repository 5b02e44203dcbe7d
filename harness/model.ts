// A scripted model: an OpenAI-compatible server on loopback that answers from a list or a function.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onCleanUp } from "./cleanup.ts";

export interface ToolCall {
	name: string;
	args: unknown;
}

export interface FullReply {
	text?: string;
	calls?: ToolCall[];
	/** An HTTP error with `text` as its message. */
	status?: number;
	headers?: Record<string, string>;
	finish?: "length";
	/** Send the reply but never finish it (`stall`), or close the connection in its middle (`drop`). */
	fault?: "stall" | "drop";
	delayMs?: number;
	promptTokens?: number;
	cachedTokens?: number;
}
export type Reply = string | FullReply;
export type Responder = (request: ModelRequest) => Reply | Promise<Reply>;
export type Script = (Reply | Responder)[] | Responder;

interface WireMessage {
	role: string;
	content: string | { text?: string }[] | null;
}

export interface ModelRequest {
	body: { model: string; stream?: boolean; messages: WireMessage[]; tools?: { function: { name: string } }[] };
	headers: Record<string, unknown>;
	/** The names of the tools on offer. */
	tools: string[];
	/** All messages, as text. */
	text: string;
	/** The messages since the model last spoke, as text. */
	fresh: string;
	/** Whether the client hung up before the reply ended. */
	aborted: boolean;
}

export const call = (name: string, args: unknown, text?: string): FullReply => ({ text, calls: [{ name, args }] });
export const bash = (command: string, text?: string): FullReply => call("bash", { command }, text);
export const write = (path: string, content: string, text?: string): FullReply =>
	call("write", { path, content }, text);

/** Simulated token counts: four characters a token. */
export const tokens = (text: string): number => Math.ceil(text.length / 4);

const textOf = (messages: WireMessage[]): string =>
	messages
		.map(({ content }) => (typeof content === "string" ? content : (content ?? []).map((part) => part.text).join("\n")))
		.join("\n");

let callIds = 0;

async function answer(response: ServerResponse, { body }: ModelRequest, reply: FullReply): Promise<void> {
	if (reply.delayMs) await sleep(reply.delayMs);
	const type = body.stream && !reply.status ? "text/event-stream" : "application/json";
	response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
	if (reply.status) return void response.end(JSON.stringify({ error: { message: reply.text ?? "scripted failure" } }));

	const tool_calls = reply.calls?.map(({ name, args }, index) => ({
		index,
		id: `call_${++callIds}`,
		type: "function",
		function: { name, arguments: typeof args === "string" ? args : JSON.stringify(args) },
	}));
	const message = { role: "assistant", content: reply.text ?? null, tool_calls };
	const finish_reason = reply.finish ?? (tool_calls ? "tool_calls" : "stop");
	const usage = {
		prompt_tokens: reply.promptTokens ?? tokens(JSON.stringify([body.tools, body.messages])),
		completion_tokens: tokens((reply.text ?? "") + (tool_calls ?? []).map((each) => each.function.arguments).join("")),
		prompt_tokens_details: { cached_tokens: reply.cachedTokens ?? 0 },
	};
	if (!body.stream) return void response.end(JSON.stringify({ choices: [{ message, finish_reason }], usage }));

	const event = (data: object) => `data: ${JSON.stringify({ id: "scripted", model: body.model, ...data })}\n\n`;
	response.write(
		event({ choices: [{ index: 0, delta: message }] }),
		() => reply.fault === "drop" && response.destroy(),
	);
	if (reply.fault) return;
	response.end(`${event({ choices: [{ index: 0, delta: {}, finish_reason }], usage })}data: [DONE]\n\n`);
}

export type ScriptedModel = Awaited<ReturnType<typeof startModel>>;

export const review = (...findings: object[]): FullReply => call("report_review", { findings });

/**
 * A list is used up in order, and `push` adds to it; past its end the model says "(script ended)". The reviewer of
 * finished work has a list of its own, `reviewer`, past whose end it finds nothing. Its requests are in `reviews`.
 */
export async function startModel(script: Script = []) {
	const requests: ModelRequest[] = [];
	const reviews: ModelRequest[] = [];
	const reviewer: (Reply | Responder)[] = [];
	const queue = Array.isArray(script) ? [...script] : [];
	const server = createServer(async (incoming, response) => {
		const body = (await json(incoming).catch(() => undefined)) as ModelRequest["body"] | undefined;
		if (!body) return void response.writeHead(400).end();
		const request: ModelRequest = {
			body,
			headers: incoming.headers,
			tools: body.tools?.map((tool) => tool.function.name) ?? [],
			text: textOf(body.messages),
			fresh: textOf(body.messages.slice(body.messages.findLastIndex(({ role }) => role === "assistant") + 1)),
			aborted: false,
		};
		const isReview = request.tools.includes("report_review");
		(isReview ? reviews : requests).push(request);
		response.on("close", () => {
			request.aborted = !response.writableEnded;
		});
		const scripted = () => (Array.isArray(script) ? (queue.shift() ?? "(script ended)") : script);
		const next = isReview ? (reviewer.shift() ?? review()) : scripted();
		const reply = typeof next === "function" ? await next(request) : next;
		await answer(response, request, typeof reply === "string" ? { text: reply } : reply);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	onCleanUp(() => server.close().closeAllConnections());
	return {
		url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
		requests,
		reviews,
		reviewer,
		push: (...replies: (Reply | Responder)[]) => queue.push(...replies),
		get last(): ModelRequest {
			return requests[requests.length - 1];
		},
	};
}
