// Server-sent events: a run's own, and a nudge for pages that show plans.
import { int, opt, str } from "@earendil-works/pi-schema";
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import { type SSEMessage, streamSSE } from "hono/streaming";
import type { RunUpdate } from "../../run/run.ts";
import { getRun } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { Changes } from "../changes.ts";
import { type Route, route } from "./route.ts";
import { open } from "./schemas.ts";

const MAX_STREAMS = 4000;
const KEEP_ALIVE_MS = 15_000;

type Subscribe = (send: (message: SSEMessage) => void) => () => void;

export function streamRoutes(service: Service): Route[] {
	const changes = new Changes(service);
	let streams = 0;

	function stream(c: Context, subscribe: Subscribe): Response {
		// Hono answers HEAD from the GET handler and drops the body unread, which would never end the stream.
		if (c.req.method === "HEAD") return c.body(null, 200, { "Content-Type": "text/event-stream" });
		if (streams >= MAX_STREAMS)
			throw new HTTPException(429, { message: `${MAX_STREAMS} streams are open. Close some.` });
		return streamSSE(c, async (sse) => {
			const closed = new Promise<void>((resolve) => sse.onAbort(resolve));
			const send = (message: SSEMessage): void => void sse.writeSSE(message);
			const unsubscribe = subscribe(send);
			const timer = setInterval(() => sse.write(": keep-alive\n\n"), KEEP_ALIVE_MS);
			streams++;
			await closed;
			streams--;
			clearInterval(timer);
			unsubscribe();
		});
	}

	return [
		route({
			method: "get",
			path: "/events/:id",
			summary: "Follow a run: a snapshot, then ready, phase, progress, gate, approved, failed and killed",
			input: open({
				after: opt(int({ minimum: 0, description: "Skip events up to this id, as Last-Event-ID does." })),
			}),
			output: "text/event-stream",
			async handle({ id, input, c }) {
				const run = await getRun(service, id);
				const after = Math.min(Number.parseInt(c.req.header("last-event-id") ?? "", 10) || input.after || 0, run.seq);
				return stream(c, (send) => {
					send({ event: "snapshot", data: JSON.stringify(run) });
					const tell = (update: RunUpdate): void =>
						send({ event: update.type, id: String(update.seq), data: JSON.stringify(update) });
					return service.store.follow(run.sessionId, tell, after);
				});
			},
		}),
		route({
			method: "get",
			path: "/changes",
			summary: "Get a `change` event at once, and whenever a plan or a recent run changes",
			input: open({ plan: opt(str({ description: "Watch only this plan, with its checks and approval." })) }),
			output: "text/event-stream",
			handle: ({ input, c }) =>
				stream(c, (send) => changes.listen(input.plan, () => send({ event: "change", data: "{}" }))),
		}),
	];
}
