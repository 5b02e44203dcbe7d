// A scripted model: a server on loopback that answers from a list or a function, in the wire format that it is asked in.
import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { onCleanUp } from "./cleanup.ts";
import { anthropic } from "./wires/anthropic.ts";
import { type ChatBody, chat } from "./wires/chat.ts";
import { responses } from "./wires/responses.ts";
import type { Answer, Message, Wire } from "./wires/wire.ts";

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

export interface ModelRequest {
	/** As it was sent. The type is that of the usual format. */
	body: ChatBody;
	/** What a provider's cache is keyed on, in its order. A request that starts with another's blocks finds them cached. */
	blocks: string[];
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

const textOf = (messages: Message[]): string => messages.map(({ text }) => text).join("\n");

const WIRES: Wire<never>[] = [anthropic, responses];

let callIds = 0;

function answerTo({ body, blocks }: ModelRequest, reply: FullReply): Answer {
	const calls = (reply.calls ?? []).map(({ name, args }) => ({
		id: `call_${++callIds}`,
		name,
		json: typeof args === "string" ? args : JSON.stringify(args),
	}));
	const usage = {
		input: reply.promptTokens ?? tokens(blocks.join(",")),
		cached: reply.cachedTokens ?? 0,
		output: tokens((reply.text ?? "") + calls.map(({ json }) => json).join("")),
	};
	return { model: body.model, text: reply.text, calls, isCut: reply.finish === "length", usage };
}

async function answer(response: ServerResponse, wire: Wire<never>, request: ModelRequest, reply: FullReply) {
	if (reply.delayMs) await sleep(reply.delayMs);
	const { stream } = request.body;
	const type = stream && !reply.status ? "text/event-stream" : "application/json";
	response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
	if (reply.status) return void response.end(JSON.stringify({ error: { message: reply.text ?? "scripted failure" } }));
	if (!stream) return void response.end(JSON.stringify(chat.whole(answerTo(request, reply))));

	const { content, ending } = wire.stream(answerTo(request, reply));
	response.write(content, () => reply.fault === "drop" && response.destroy());
	if (!reply.fault) response.end(ending);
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
		const wire = WIRES.find(({ path }) => incoming.url?.includes(path)) ?? chat;
		const { tools, messages, blocks } = wire.read(body as never);
		const request: ModelRequest = {
			body,
			blocks,
			headers: incoming.headers,
			tools,
			text: textOf(messages),
			fresh: textOf(messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)),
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
		await answer(response, wire, request, typeof reply === "string" ? { text: reply } : reply);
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
