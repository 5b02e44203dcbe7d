import { symlinkSync } from "node:fs";
import { request } from "node:http";
import { compile } from "@earendil-works/pi-schema";
import { describe, expect, it } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { createProject, writeFiles } from "../../harness/project.ts";
import { DRAFT, setUp } from "../panel/panel-model.ts";
import { ARCHIVED, FILE, held, PLAN } from "../pi/scene.ts";
import { serve } from "./served.ts";

/** `fetch` sets Host itself. */
function statusWithHost(origin, path, headers) {
	return new Promise((resolve) => request(origin + path, { headers }, (r) => resolve(r.resume().statusCode)).end());
}

function expectDocumented(document, method, path, body) {
	const { schema } = document.paths[path][method].responses[200].content["application/json"];
	expect(compile(schema).errors(body)).toEqual([]);
}

describe("access", () => {
	it("wants the token on every route but /health, and trades the link for a key", async () => {
		const server = await serve(createProject({ [FILE]: PLAN }), { GROUNDWORK_TOKEN: "s3cret+&" });
		const { origin } = server;
		expect(server.token).toBe("s3cret+&");
		expect(await (await fetch(`${origin}/health`)).json()).toMatchObject({ ok: true });
		const { paths } = await server.get("/openapi.json");
		const routes = Object.entries(paths).flatMap(([path, each]) => Object.keys(each).map((method) => [method, path]));
		const pages = ["/", "/?token=wrong", "/board/plans/greet", "/openapi.json", "/nothing"].map((path) => [
			"get",
			path,
		]);
		for (const [method, path] of [...routes, ...pages].filter(([, path]) => path !== "/health")) {
			const response = await fetch(origin + path, { method, headers: { authorization: "Bearer s3cret" } });
			expect([path, response.status, await response.json()]).toEqual([path, 401, { error: expect.any(String) }]);
		}

		const traded = await fetch(server.link);
		const key = /data-key="([^"]+)"/.exec(await traded.text())[1];
		expect([traded.headers.get("set-cookie"), key.includes("s3cret")]).toEqual([null, false]);
		const page = await fetch(origin, { headers: { authorization: `Bearer ${key}` } });
		expect(page.headers.get("content-security-policy")).toMatch(/default-src 'none'.*script-src 'self';/);
		expect(page.headers.get("cache-control")).toBe("no-store");
		expect(await page.text()).toContain("Greet");
	});

	it("refuses another host or origin, bad bodies, and what lies outside the project", async () => {
		const project = createProject({ [FILE]: PLAN, ".env": "KEY=hidden\n", "notes.md": "1. hidden\n2. too\n" });
		writeFiles(project.home, { "private.md": "# hidden\n" });
		symlinkSync(`${project.home}/private.md`, project.path("docs/plan/out.md"));
		symlinkSync("../../.env", project.path("docs/plan/env.md"));
		const server = await serve(project);
		const authorization = `Bearer ${server.token}`;
		expect(await statusWithHost(server.origin, "/plans", { authorization, host: "example.invalid" })).toBe(403);
		expect(await statusWithHost(server.origin, "/plans", { authorization, host: "localhost:1234" })).toBe(200);
		for (const origin of ["http://example.invalid", "http://127.0.0.1:1", "null"]) {
			const response = await server.request("/plan", { method: "POST", headers: { origin } });
			expect([response.status, response.headers.get("access-control-allow-origin")]).toEqual([403, null]);
		}

		expect((await server.get("/plans")).map(({ id }) => id)).toEqual(["greet"]);
		for (const name of ["out", "env", "notes.md", "../home/private.md", `${project.home}/private.md`, "\0"])
			for (const route of ["plans", "session", "events", "diff"])
				expect((await server.call("GET", `/${route}/${encodeURIComponent(name)}`)).status).toBe(404);
		expect((await server.post("/plan", { prompt: "x", repoRoot: project.home })).status).toBe(403);

		const post = async (body) => (await server.request("/plan", { method: "POST", body, duplex: "half" })).status;
		const huge = JSON.stringify({ prompt: "x".repeat(2 << 20) });
		for (const body of ["{", "[]", "null", "", '{"prompt": 1}', '{"prompt": " "}']) expect(await post(body)).toBe(400);
		expect([await post(huge), await post(new Blob([huge]).stream())]).toEqual([413, 413]);
		expect((await server.call("GET", "/sessions?limit=0")).body.error).toMatch(/limit/);
		expect((await server.call("GET", "/approve/x")).status).toBe(405);
		expect(await server.get("/sessions")).toEqual([]);

		const port = new URL(server.origin).port;
		expect(await groundwork(project, ["serve", port])).toMatchObject({
			code: 1,
			stderr: expect.stringMatching(/in use/),
		});
		expect((await groundwork(project, ["serve", "http"])).stderr).toMatch(/not a port/);
	});
});

describe("runs", () => {
	it("plans, streams, approves and executes in the shapes that ultraplan's clients read", async () => {
		const draft = held(DRAFT.replace("`grep -q limiter src/login.js`", '`test -z "$GROUNDWORK_TOKEN"`'));
		const { project, cli } = await setUp({ plan: draft });
		const server = await serve(project, { GROUNDWORK_TOKEN: "s3cret" });
		const { sessionId } = (await server.post("/plan", { prompt: "Rate-limit login", repoRoot: project.root })).body;
		const events = await server.events(`/events/${sessionId}`);
		expect((await server.post(`/approve/${sessionId}`)).status).toBe(409);
		draft.release();
		const gate = await events.has("gate");
		expect(JSON.parse(gate.data)).toMatchObject({
			sessionId,
			plan: { text: expect.stringContaining("Add a limiter") },
		});
		expect([...new Set(events.map(({ event }) => event))]).toEqual(["snapshot", "ready", "phase", "progress", "gate"]);
		expect((await server.post(`/execute/${sessionId}`)).status).toBe(409);

		await cli("approve", sessionId);
		await events.has("approved");
		const resumed = await server.events(`/events/${sessionId}`, { "last-event-id": gate.id });
		await resumed.has("approved");
		expect(resumed.map(({ event }) => event)).toEqual(["snapshot", "phase", "approved"]);

		const executed = (await server.post(`/execute/${sessionId.slice(-8)}`, { openPullRequest: false })).body;
		expect(executed).toMatchObject({ ok: true, result: { mode: "patch", testGate: { ran: true, passed: true } } });
		expect(await (await server.request(`/diff/${sessionId}`)).text()).toContain("+// limiter");
		const document = await server.get("/openapi.json");
		expectDocumented(document, "post", "/execute/{id}", executed);
		expectDocumented(document, "get", "/session/{id}", await server.get(`/session/${sessionId}`));
		expectDocumented(document, "get", "/sessions", await server.get("/sessions"));

		const other = createProject();
		const elsewhere = await serve(other, { HOME: project.home });
		expect([await elsewhere.get("/sessions"), (await elsewhere.post(`/stop/${sessionId}`)).status]).toEqual([[], 404]);
	});

	it("limits, stops, rejects and pages", async () => {
		const draft = held(DRAFT);
		const { project } = await setUp({ plan: draft }, {}, { settings: { maxConcurrentRuns: 1 } });
		const server = await serve(project);
		const start = (prompt) => server.post("/plan", { prompt });
		const first = (await start("One")).body.sessionId;
		expect((await start("Two")).status).toBe(429);
		const events = await server.events(`/events/${first}`);
		expect((await server.post(`/stop/${first}`)).body).toEqual({ ok: true });
		await events.has("killed");

		draft.release();
		const second = (await start("Two")).body.sessionId;
		await server.reaches(second, "awaiting_approval");
		await server.post(`/reject/${second}`, { note: "Too broad" });
		expect(await server.get(`/session/${second}`)).toMatchObject({ status: "rejected", rejectNote: "Too broad" });
		const page = await server.request("/sessions?limit=1");
		expect([page.headers.get("x-total-count"), await page.json()]).toMatchObject(["2", [{ sessionId: second }]]);
		expect(await server.get(/<(.*)>/.exec(page.headers.get("link"))[1])).toMatchObject([{ sessionId: first }]);
	});
});

describe("plans", () => {
	const QUEUE = "\n## Discussion Queue\n\n- [ ] Q1: Which language?\n";

	it("binds every edit and decision to the revision that was shown", async () => {
		const project = createProject({ [FILE]: PLAN });
		const server = await serve(project);
		const { revision } = await server.get("/plans/greet");
		const newer = PLAN.replace("grep -q bye bye.txt", "true");
		project.write({ [FILE]: newer });
		const stale = [
			server.call("PUT", "/plans/greet", { revision, text: "mine" }),
			...["ids", "approve", "run", "reject", "refine"].map((name) => server.post(`/plans/greet/${name}`, { revision })),
		];
		expect((await Promise.all(stale)).map(({ status }) => status)).toEqual([409, 409, 409, 409, 409, 409]);
		expect((await server.post("/plans/greet/approve")).status).toBe(400);
		expect([project.read(FILE), (await server.get("/plans/greet")).approval]).toEqual([newer, "none"]);
		expect(await (await server.request("/plans/greet/diff")).text()).toContain("+   - Check: `true`");
	});

	it("keeps line ends, mints, answers, approves, rejects and reopens", async () => {
		const text = `\ufeff${PLAN.replaceAll("\n", "\r\n")}${QUEUE}`;
		const project = createProject({ [FILE]: text, "docs/plan/greet.md": "1. Same\n2. name\n" }, { name: "mön projet" });
		const server = await serve(project);
		const listed = await server.get("/plans");
		expect(listed.map(({ id }) => id).sort()).toEqual(["docs/plan/greet.md", "greet"]);
		expect((await server.get(`/plans/${encodeURIComponent("docs/plan/greet.md")}`)).steps).toHaveLength(2);
		const put = async (text) =>
			server.call("PUT", "/plans/greet", { revision: (await server.get("/plans/greet")).revision, text });
		await put(text.replaceAll("\r", "").replace("Say hello", "Wave"));
		expect(project.read(FILE)).toBe(text.replace("Say hello", "Wave"));
		expect((await put("line\n".repeat(1 << 20))).status).toBe(413);

		await server.decide("greet", "ids");
		expect(project.read(FILE).match(/<!-- id: /g)).toHaveLength(2);
		expect((await server.decide("greet", "run")).body.error).toMatch(/1 open question/);
		const answer = (question) => ({ answers: [{ question, status: "answered", text: "English" }] });
		expect((await server.decide("greet", "answers", answer(2))).status).toBe(400);
		await server.decide("greet", "answers", answer(1));
		await server.decide("greet", "approve");
		const plan = await server.get("/plans/greet");
		expect(plan).toMatchObject({ approval: "approved", questions: [{ decision: "English", resolved: true }] });
		const document = await server.get("/openapi.json");
		expectDocumented(document, "get", "/plans/{id}", plan);
		expectDocumented(document, "get", "/plans", listed);

		await server.decide("greet", "reject");
		expect([project.has(FILE), project.has(ARCHIVED)]).toEqual([false, true]);
		await server.post(`/plans/${encodeURIComponent(ARCHIVED)}/reopen`);
		expect(project.has(FILE)).toBe(true);
	});
});
