// Who may talk to the server. A page of another site can reach loopback too, so Host and Origin are checked as well.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { entryPage } from "./pages/layout.ts";

/** Any port, so that the board works through a forwarded one. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;
const [NONE, SELF] = [["'none'"], ["'self'"]];

export const headers: MiddlewareHandler = secureHeaders({
	contentSecurityPolicy: {
		...{ defaultSrc: NONE, baseUri: NONE, frameAncestors: NONE },
		...{ scriptSrc: SELF, styleSrc: SELF, imgSrc: SELF, connectSrc: SELF, formAction: SELF },
	},
	strictTransportSecurity: false,
	xFrameOptions: "DENY",
});

export const sameOrigin: MiddlewareHandler = (c, next) => {
	const { host = "", origin } = c.req.header();
	c.header("Cache-Control", "no-store");
	if (!LOOPBACK.test(host))
		throw new HTTPException(403, { message: "This server answers only to 127.0.0.1 and localhost." });
	if (origin !== undefined && origin !== `http://${host}`)
		throw new HTTPException(403, { message: "Pages of another origin may not call this server." });
	return next();
};

/**
 * Takes the token as a bearer. Its link gives a browser a key in exchange, which the board's scripts keep and send
 * themselves. It is no cookie, since browsers send those to every port of a host.
 */
export function requireToken(token: string): MiddlewareHandler {
	const digest = (text: string): Buffer => createHmac("sha256", token).update(text).digest();
	const matches = (given: string | undefined, wanted: string): boolean =>
		given !== undefined && timingSafeEqual(digest(given), digest(wanted));
	const key = digest("browser").toString("base64url");

	return async (c, next) => {
		const isGet = c.req.method === "GET";
		if (isGet && c.req.path === "/" && matches(c.req.query("token"), token)) return c.html(entryPage({ key }));

		const bearer = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
		// A stream of events can send no header.
		if (matches(bearer, token) || matches(bearer, key) || (isGet && matches(c.req.query("key"), key))) return next();
		c.header("WWW-Authenticate", "Bearer");
		throw new HTTPException(401, {
			message: "Open the link that `groundwork serve` or `/plan:board` printed, or send its token as a bearer.",
		});
	};
}
