// A route is data: the schemas that check its input and type its answer also make the OpenAPI document.
import { compile, obj, type Schema } from "@earendil-works/pi-schema";
import type { Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { GroundworkError } from "../../workspace/errors.ts";

export interface Call<Input> {
	/** The path's one parameter. */
	id: string;
	input: Input;
	c: Context;
}

export interface Route<Input = unknown, Output = unknown> {
	method: "get" | "post" | "put";
	path: string;
	summary: string;
	/** The query of a GET, else the JSON body. */
	input?: Schema<Input>;
	/** The schema of a JSON answer, or the media type of any other. */
	output: Schema<Output> | string;
	/** Default: 1 MiB. */
	maxBytes?: number;
	handle(call: Call<Input>): NoInfer<Output> | Response | Promise<NoInfer<Output> | Response>;
}

const MAX_BODY_BYTES = 1 << 20;
const MAX_DROPPED_BYTES = 64 << 20;

export function route<Input, Output>(definition: Route<Input, Output>): Route {
	return definition;
}

/** A body that is too large is read and dropped, up to a point: a client that is cut off never sees the answer. */
async function readBody({ req }: Context, maxBytes: number): Promise<unknown> {
	const chunks: Uint8Array[] = [];
	let size = 0;
	for await (const chunk of req.raw.body?.values({ preventCancel: true }) ?? []) {
		size += chunk.length;
		if (size <= maxBytes) chunks.push(chunk);
		if (size > MAX_DROPPED_BYTES) break;
	}
	if (size > maxBytes) throw new HTTPException(413, { message: `A body may be at most ${maxBytes >> 20} MiB.` });
	try {
		return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks)).trim() || "{}");
	} catch {
		throw new GroundworkError("invalid", "The body is not valid JSON.");
	}
}

export function mount(app: Hono, routes: Route[]): void {
	for (const { method, path, input = obj({}, { open: true }), maxBytes = MAX_BODY_BYTES, handle } of routes) {
		const validator = compile(input, { coerce: true });
		app.on(method, path, async (c) => {
			const read = method === "get" ? validator.parse(c.req.query()) : validator.validate(await readBody(c, maxBytes));
			if (!read.ok) {
				const faults = read.errors.slice(0, 5).map((fault) => `${fault.path.slice(1) || "body"}: ${fault.message}`);
				throw new GroundworkError("invalid", `${faults.join("; ")}.`);
			}
			const answer = await handle({ id: c.req.param("id") ?? "", input: read.value, c });
			return answer instanceof Response ? answer : c.json(answer);
		});
	}
}
