// The HTTP server, the same for `groundwork serve` and `/plan:board`. It listens on loopback only.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import { methodNotAllowed } from "hono/method-not-allowed";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Service } from "../service/service.ts";
import { describeError, type ErrorKind, errorCode, GroundworkError } from "../workspace/errors.ts";
import { headers, requireToken, sameOrigin } from "./access.ts";
import { openApiRoute } from "./api/openapi.ts";
import { planRoutes } from "./api/plan-routes.ts";
import { mount } from "./api/route.ts";
import { healthRoute, runRoutes } from "./api/run-routes.ts";
import { streamRoutes } from "./api/streams.ts";
import { workRoutes } from "./api/work-routes.ts";
import { errorPage } from "./pages/layout.ts";
import { addAssets, addPages } from "./pages/pages.ts";

export interface ServerOptions {
	/** Default: any free one. */
	port?: number;
	/** Default: a random one. */
	token?: string;
}

export interface Server {
	/** The address with the token in it: show it to the user and to nobody else. */
	link: string;
	close(): void;
}

const STATUSES: Record<ErrorKind, ContentfulStatusCode> = { invalid: 400, "not-found": 404, conflict: 409, limit: 429 };

function statusOf(error: Error, method: string): ContentfulStatusCode {
	if (error instanceof HTTPException) return error.status;
	// Not instanceof: after /reload, Pi's side throws a newer copy of the class.
	if (error.name !== "GroundworkError") return 500;
	const { kind } = error as GroundworkError;
	// A POST meets the limit on runs; reading or writing a plan meets the limit on size.
	return kind === "limit" && method !== "POST" ? 413 : STATUSES[kind];
}

function createApp(service: Service, token: string): Hono {
	const app = new Hono();
	const fail = (error: Error, c: Context): Response | Promise<Response> => {
		const [status, message] = [statusOf(error, c.req.method), describeError(error)];
		const isPage = /^\/($|board\/)/.test(c.req.path) && c.req.header("accept")?.includes("text/html");
		return isPage ? c.html(errorPage(status, message), status) : c.json({ error: message }, status);
	};
	app.onError(fail);
	app.notFound((c) => fail(new GroundworkError("not-found", `There is nothing at ${c.req.path}.`), c));
	app.use(headers, sameOrigin);
	mount(app, [healthRoute]);
	addAssets(app);
	app.use(requireToken(token));
	app.use(
		methodNotAllowed({
			app,
			onMethodNotAllowed: (c, methods) =>
				c.json({ error: `${c.req.path} takes ${methods.join(", ")}.` }, 405, { Allow: methods.join(", ") }),
		}),
	);
	const routes = [...runRoutes(service), ...workRoutes(service), ...planRoutes(service), ...streamRoutes(service)];
	mount(app, [...routes, openApiRoute([healthRoute, ...routes])]);
	addPages(app, service);
	return app;
}

export function readPort(text: string): number {
	if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
	throw new GroundworkError("invalid", `"${text}" is not a port. Give a number up to 65535, or 0 for any free one.`);
}

export async function startServer(service: Service, options: ServerOptions = {}): Promise<Server> {
	const token = options.token?.trim() || randomBytes(16).toString("base64url");
	if (/[^ -~]/.test(token)) throw new GroundworkError("invalid", "GROUNDWORK_TOKEN must be one line of ASCII.");
	// Inside Pi, the global Request and Response are not ours to replace.
	const server = createServer(getRequestListener(createApp(service, token).fetch, { overrideGlobalObjects: false }));
	await once(server.listen(options.port ?? 0, "127.0.0.1"), "listening").catch((error: unknown) => {
		if (errorCode(error) !== "EADDRINUSE") throw error;
		throw new GroundworkError("conflict", `Port ${options.port} is in use. Give another, or 0 for any free one.`);
	});
	const { port } = server.address() as AddressInfo;
	return {
		link: `http://127.0.0.1:${port}/?token=${encodeURIComponent(token)}`,
		close: () => server.close().closeAllConnections(),
	};
}
