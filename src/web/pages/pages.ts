// The board's addresses. Pages only read; every button calls the API.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { transcriptsOf } from "../../service/conversations.ts";
import { getRun } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { PACKAGE_ROOT } from "../../workspace/paths.ts";
import { showPlan } from "../plans.ts";
import { conversationPage } from "./conversation.ts";
import { homePage } from "./home.ts";
import { layout } from "./layout.ts";
import { planPage } from "./plan.ts";
import { runPage } from "./run.ts";

/** In `src/`, which is there both in the npm package and after `pi install` from git. */
const ASSETS = path.join(PACKAGE_ROOT, "src", "web", "assets");

/** They hold nothing of the project, and need no token. */
export function addAssets(app: Hono): void {
	for (const name of readdirSync(ASSETS)) {
		const [text, type = "text/plain"] = [readFileSync(path.join(ASSETS, name), "utf8"), getMimeType(name)];
		app.get(`/assets/${name}`, (c) => c.body(text, 200, { "Content-Type": type }));
	}
}

export function addPages(app: Hono, service: Service): void {
	app.get("/", async (c) => {
		const offset = Math.max(Number.parseInt(c.req.query("offset") ?? "", 10) || 0, 0);
		return c.html(layout(service, await homePage(service, offset)));
	});
	app.get("/board/plans/:id", async (c) => {
		const detail = await showPlan(service, c.req.param("id"));
		return c.html(layout(service, await planPage(service, detail, c.req.query())));
	});
	app.get("/board/runs/:id", async (c) => {
		const run = await getRun(service, c.req.param("id"));
		return c.html(layout(service, await runPage(service, run, c.req.query("file"))));
	});
	app.get("/board/runs/:id/conversation", async (c) => {
		const run = await getRun(service, c.req.param("id"));
		const step = Math.max(Number.parseInt(c.req.query("step") ?? "", 10) || 0, 0);
		return c.html(layout(service, conversationPage(run, await transcriptsOf(service, run.sessionId, step))));
	});
}
