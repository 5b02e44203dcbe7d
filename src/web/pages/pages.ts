// The board's addresses. Pages only read; every button calls the API.
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Hono } from "hono";
import { getMimeType } from "hono/utils/mime";
import { PACKAGE_ROOT } from "../../workspace/paths.ts";
import type { Board } from "../board.ts";
import { findPlace, showPlan } from "../plans.ts";
import { homePage } from "./home.ts";
import { layout } from "./layout.ts";
import { planPage } from "./plan.ts";
import { runPage } from "./run.ts";

/** In `src/`, which is there both in the npm package and after `pi install` from git. */
const ASSETS = path.join(PACKAGE_ROOT, "src", "web", "assets");

export function addPages(app: Hono, board: Board): void {
	for (const name of readdirSync(ASSETS)) {
		const [text, type = "text/plain"] = [readFileSync(path.join(ASSETS, name), "utf8"), getMimeType(name)];
		app.get(`/assets/${name}`, (c) => c.body(text, 200, { "Content-Type": type }));
	}
	app.get("/", (c) => {
		const offset = Math.max(Number.parseInt(c.req.query("offset") ?? "", 10) || 0, 0);
		return c.html(layout(board, homePage(board, offset)));
	});
	app.get("/board/plans/:id", async (c) => {
		const detail = await showPlan(board, findPlace(board, c.req.param("id")));
		return c.html(layout(board, await planPage(board, detail, c.req.query())));
	});
	app.get("/board/runs/:id", async (c) =>
		c.html(layout(board, await runPage(board, board.runs.get(c.req.param("id"))))),
	);
}
