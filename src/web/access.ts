// Who may talk to the server. A page of another site can reach loopback too, so Host and Origin are checked as well.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";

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

/** Takes the token as a bearer, or in a link that is then traded for a cookie. The cookie does not reveal it. */
export function requireToken(token: string): MiddlewareHandler {
	const digest = (text: string): Buffer => createHmac("sha256", token).update(text).digest();
	const matches = (given: string | undefined, wanted: string): boolean =>
		given !== undefined && timingSafeEqual(digest(given), digest(wanted));
	const cookie = digest("cookie").toString("base64url");
	return async (c, next) => {
		// Browsers share cookies between ports, and each project's board has its own.
		const url = new URL(c.req.url);
		const name = `groundwork-${url.port}`;
		if (c.req.method === "GET" && url.pathname === "/" && matches(c.req.query("token"), token)) {
			setCookie(c, name, cookie, { httpOnly: true, sameSite: "Strict" });
			return c.redirect("/");
		}
		const bearer = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
		if (matches(bearer, token) || matches(getCookie(c, name), cookie)) return next();
		c.header("WWW-Authenticate", "Bearer");
		throw new HTTPException(401, {
			message: "Open the link that `groundwork serve` or `/plan:board` printed, or send its token as a bearer.",
		});
	};
}
