import { symlinkSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { call } from "../../harness/model.ts";
import { useModel } from "../../harness/pi.ts";
import { writeFiles } from "../../harness/project.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { against, DRAFT, KEY, lensOf, setUp, stageOf } from "./panel-model.ts";

describe("the pipeline", () => {
	it("reaches the gate in seven calls that share their tools and evidence", async () => {
		const { model, plan } = await setUp();
		const run = await plan();
		expect(run).toMatchObject({ status: "awaiting_approval", verification: { verdict: "sound" }, planWarnings: [] });
		expect(parsePlan(run.plan.text).steps.map((step) => step.checks.length)).toEqual([1, 1]);
		expect(model.requests.map(stageOf).join()).toBe("plan,plan,plan,synthesize,verify,verify,verify");
		expect(new Set(model.requests.map(({ body }) => JSON.stringify([body.tools, body.messages[0]]))).size).toBe(1);
		expect(model.last.text).toContain("export const users");
		expect(model.last.text).not.toContain("RED");
		expect(model.last.headers.authorization).toBe(`Bearer ${KEY}`);
	});

	it("uses the user's Pi model and its prices, with a model of its own for one lens", async () => {
		const settings = { ultraplanModels: { verifier: "scripted/scripted-model", security: "scripted/other" } };
		const { model, project, plan } = await setUp({}, { PI_BASE_URL: "", PI_API_KEY: "" }, { settings });
		useModel(project, model);
		const run = await plan();
		expect(run).toMatchObject({ status: "awaiting_approval", model: "scripted/scripted-model" });
		expect(run.cost.usd).toBeCloseTo((run.cost.promptTokens + 5 * run.cost.completionTokens) / 1e6);
		expect(model.requests.filter(({ body }) => body.model === "other").map(lensOf)).toEqual(["security"]);
	});

	it("says what to do when there is neither a login nor an endpoint", async () => {
		const { cli } = await setUp({}, { PI_BASE_URL: "", PI_API_KEY: "" });
		expect(await cli("plan", "x", "--wait")).toMatchObject({ code: 1, stderr: expect.stringContaining("/login") });
	});

	it("repairs after a blocking security objection, and verifies again", async () => {
		const { model, plan } = await setUp({
			verify: (request) =>
				lensOf(request) === "security" && !request.text.includes("429") ? against("No 4xx", true) : undefined,
		});
		const run = await plan();
		expect(run.verification).toMatchObject({ sound: true, rounds: 1 });
		expect(run.plan.text).toContain("Answer 429");
		expect(model.at("repair")[0].text).toContain("security: No 4xx");
	});

	it("repairs a mistaken path that every verifier missed, and gates as unsound if it stays", async () => {
		const { model, plan } = await setUp({ plan: DRAFT.replace("`src/login.js`", "`src/logn.js`") });
		expect((await plan()).verification).toMatchObject({ verdict: "unsound", rounds: 2 });
		expect(model.at("repair")[0].text).toContain("nearest real path is src/login.js");
	});

	it("shows lost lenses, and never calls an unverified plan sound", async () => {
		const { cli } = await setUp({
			plan: (request) => (lensOf(request) === "scale" ? { status: 400 } : undefined),
			verify: { status: 400 },
		});
		const { stdout } = await cli("plan", "Rate-limit login", "--wait");
		expect(stdout).toMatch(
			/Verdict: unverified[\s\S]*Lost the scale planner[\s\S]*Lost the security verifier[\s\S]*Cost: \$/,
		);
	});

	it("asks once more for a verdict given in prose, and then counts no vote", async () => {
		const { model, plan } = await setUp({ verify: "The plan is far from SOUND" }, { PI_VERIFIERS: "1" });
		expect((await plan()).verification).toMatchObject({ verdict: "unverified", votes: [] });
		expect(model.at("verify")).toHaveLength(2);
	});

	it("sends back a listed file that is not marked new, whatever the step's title says", async () => {
		const draft = DRAFT.replace("Add a limiter", "Create a new limiter file").replace(" (new)", "");
		const { plan } = await setUp({ plan: draft });
		expect((await plan()).verification.mistakenPaths).toEqual([expect.stringContaining("Step 1 names src/limiter.js")]);
	});

	it("retries an unreadable synthesis, then asks for prose", async () => {
		const { model, plan } = await setUp({
			synthesize: ({ fresh }) => (fresh.includes("Leave the JSON") ? DRAFT.replace("Use it", "Wire it") : "Hmm."),
		});
		expect((await plan()).plan.text).toContain("2. [ ] Wire it");
		expect(model.at("synthesize")).toHaveLength(3);
	});

	it("makes a plan of nothing but prose", async () => {
		const { plan } = await setUp({ plan: "Count the tries.", synthesize: "Count all tries." });
		const run = await plan();
		expect(run.plan.text).toContain("Count all tries.");
		expect(parsePlan(run.plan.text).steps).toHaveLength(1);
		expect(run.verification.sound).toBe(true);
	});

	it("keeps look-ups inside the visible files, and within their limit", async () => {
		const paths = ["../outside.txt", "link.txt", ".env", "build/out.js", ".git/config", "src/colours.js"];
		const calls = [
			...paths.map((path) => ({ name: "read", args: { path } })),
			{ name: "grep", args: { pattern: "HIDDEN" } },
		];
		const { model, project, plan } = await setUp(
			{
				plan: ({ text }) =>
					text.includes("No look-ups") ? undefined : text.includes("RED") ? call("ls", {}) : { calls },
			},
			{ PI_PLANNERS: "1", PI_MAX_TOOL_STEPS: "8" },
		);
		project.write({ ".env": "HIDDEN=login", "build/out.js": "HIDDEN login" });
		writeFiles(project.path(".."), { "outside.txt": "HIDDEN login" });
		symlinkSync("../outside.txt", project.path("link.txt"));
		expect((await plan()).status).toBe("awaiting_approval");
		expect(model.at("plan").map(({ body }) => body.tool_choice)).toEqual([undefined, undefined, "none"]);
		expect(model.at("plan")[2].text).toContain("RED");
		expect(model.requests.map(({ text }) => text).join()).not.toMatch(/HIDDEN|repositoryformat/);
	});
});

describe("model failures", () => {
	const one = { PI_PLANNERS: "1", PI_VERIFIERS: "1" };

	it("retries a 429, a dropped reply, a stall and a cut-off reply", async () => {
		const faults = {
			plan: [
				{ status: 429, headers: { "retry-after": "0" } },
				{ status: 503 },
				{ text: "1. Half", finish: "length" },
				{ text: "1. Half", fault: "drop" },
			],
			verify: [{ text: "NEEDS_REVISION", fault: "stall" }],
		};
		const { plan } = await setUp(
			{ plan: () => faults.plan.shift(), verify: () => faults.verify.shift() },
			{ ...one, PI_FETCH_TIMEOUT_MS: "1500" },
		);
		const run = await plan();
		expect(run).toMatchObject({ verification: { sound: true }, planWarnings: [] });
		expect(run.plan.text).not.toContain("Half");
	});

	it("lets a fallback model go on from the same look-up", async () => {
		const { model, plan } = await setUp(
			{
				plan: ({ body, text }) =>
					body.model === "spare"
						? undefined
						: text.includes("RED")
							? { status: 404 }
							: call("read", { path: "src/colours.js" }),
			},
			{ ...one, PI_FALLBACK_MODELS: "spare" },
		);
		expect((await plan()).status).toBe("awaiting_approval");
		expect(model.at("plan")).toHaveLength(3);
		expect(model.at("plan")[2].text).toContain("RED");
	});

	it("names a 401, does not retry it, and logs no key", async () => {
		const { model, cli } = await setUp({ plan: { status: 401, text: `Bad key ${KEY}` } }, one);
		const { code, stderr, stdout } = await cli("plan", `Use ${KEY}`, "--wait");
		expect([code, model.requests.length]).toEqual([1, 1]);
		expect(stderr).toMatch(/401.*PI_API_KEY/);
		expect(stdout + stderr).not.toContain(KEY);
	});

	it("leaves alone plan text that only looks like a key", async () => {
		const words = "password=hunter2 sk-learn-is-a-library Bearer token ollama";
		const { plan } = await setUp({ plan: DRAFT.replace("Count", words) }, { ...one, PI_API_KEY: "ollama" });
		expect((await plan()).plan.text).toContain(words);
	});
});

describe("the cost ceiling", () => {
	const PI_COST_JSON = '{"default": {"inPer1k": 0.001, "outPer1k": 0.01}}';

	it("holds when every reply is as long as it may be, and keeps the best plan", async () => {
		const longest = ({ body }) => DRAFT + "x\n".repeat((body.max_tokens * 4 - DRAFT.length) / 2);
		const { plan } = await setUp({ plan: longest }, { PI_COST_JSON, PI_COST_CEILING_USD: "0.1" });
		const run = await plan();
		expect(run).toMatchObject({ status: "awaiting_approval", verification: { verdict: "unverified" } });
		expect(run.cost.usd).toBeLessThanOrEqual(0.1);
		expect(run.planWarnings.join()).toContain("ceiling");
	});

	it("makes calls wait for each other rather than lose a lens", async () => {
		const { plan } = await setUp({}, { PI_COST_JSON, PI_COST_CEILING_USD: "0.05" });
		expect(await plan()).toMatchObject({ verification: { sound: true }, planWarnings: [] });
	});

	it.each([
		[{ PI_COST_CEILING_USD: "1", PI_MODEL: "mystery" }, /mystery has no price/],
		[{ PI_COST_CEILING_USD: "cheap" }, /PI_COST_CEILING_USD/],
		[{ PI_COST_JSON: '{"default": {"in": 1}}' }, /PI_COST_JSON/],
		[{ PI_PLANNERS: "9" }, /PI_PLANNERS/],
		[{ PI_BASE_URL: "nowhere" }, /PI_BASE_URL/],
	])("refuses %o at once", async (env, message) => {
		const { cli } = await setUp({}, env);
		expect(await cli("plan", "x")).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
	});
});
