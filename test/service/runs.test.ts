import { execFile } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, it, vi } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { groundwork, PACKAGE } from "../../harness/cli.ts";
import { createProject, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { Dispatcher, Runs } from "../../src/index.ts";
import { logFile } from "../../src/run/files/locations.ts";
import { LogFile } from "../../src/run/files/log.ts";
import { isAlive } from "../../src/workspace/processes.ts";
import { FILES, lensOf, setUp } from "../panel/panel-model.ts";
import { storeRun } from "./stored-run.ts";

const STALL = { text: "…", fault: "stall" } as const;

/** Gives this process the project's environment. */
function enter(project) {
	for (const [name, value] of Object.entries(project.env)) vi.stubEnv(name, value);
	onCleanUp(() => vi.unstubAllEnvs());
	return Runs.open(project.root);
}

describe("a run", () => {
	it("outlives its command, is started once, and is stopped from another process for good", async () => {
		const { model, project, cli, json } = await setUp({ plan: STALL }, {}, { settings: { maxConcurrentRuns: 1 } });
		const [first, second] = await Promise.all([json("plan", "Same"), json("plan", "Same")]);
		expect(second.id).toBe(first.id);
		expect((await cli("plan", "Another")).stderr).toContain("maxConcurrentRuns");
		await until(() => model.requests.length === 3);
		await enter(project);
		const worker = new LogFile(first.id).holder;
		expect((await cli("stop", first.id.slice(-5))).code).toBe(0);
		await until(() => model.requests.every(({ aborted }) => aborted) && !isAlive(worker));
		expect((await cli("resume", first.id)).stderr).toContain("it is stopped");
		expect(Runs.read(first.id).status).toBe("killed");
		expect(model.requests).toHaveLength(3);
	});

	it("shows as interrupted after kill -9, and resumes without repeating a finished call", async () => {
		let stalls = true;
		const { model, project, json } = await setUp({
			plan: (request) => {
				if (lensOf(request) !== "scale") return undefined;
				if (!request.text.includes("RED")) return { calls: [{ name: "read", args: { path: "src/colours.js" } }] };
				return stalls ? STALL : undefined;
			},
		});
		const runs = await enter(project);
		const { id } = await json("plan", "Rate-limit login");
		await until(() => runs.get(id).drafts.length === 2 && model.requests.length === 4);
		process.kill(new LogFile(id).holder.pid, "SIGKILL");
		expect((await runs.settled(id)).status).toBe("interrupted");
		appendFileSync(logFile(id), '{"type":"rep');
		stalls = false;
		expect((await json("resume", id, "--wait")).verification.sound).toBe(true);
		expect(model.at("plan")).toHaveLength(5);
		expect(model.at("plan")[4].body).toEqual(model.at("plan")[3].body);
	});

	it("times out, and can be resumed after failing", async () => {
		let stalls = true;
		const { cli, json } = await setUp(
			{ verify: () => (stalls ? STALL : undefined) },
			{},
			{ settings: { runTimeoutMinutes: 0.06 } },
		);
		expect(await cli("plan", "x", "--wait")).toMatchObject({ code: 1, stderr: expect.stringContaining("timed out") });
		stalls = false;
		expect((await json("resume", (await json("status")).runs[0].id, "--wait")).status).toBe("awaiting_approval");
	});

	it("says why when its worker's Pi cannot start", async () => {
		const { project, cli } = await setUp({}, { PI_BASE_URL: "", PI_API_KEY: "" });
		writeFiles(project.agent, { "extensions/broken.ts": 'console.error("broken on purpose"); process.exit(3);' });
		expect(await cli("plan", "x", "--wait")).toMatchObject({
			code: 1,
			stderr: expect.stringContaining("broken on purpose"),
		});
	});

	it("becomes an ordinary plan and an export on approval, and the audit says who approved", async () => {
		const { project, plan, cli, json } = await setUp();
		const { id, exportFile } = await json("approve", (await plan()).id);
		expect(project.read("docs/plan/limit-logins/README.md")).toMatch(/1\. \[ \] Add a limiter <!-- id: p_/);
		expect((await json("status")).runs).toMatchObject([
			{ model: "deepseek-v4-pro", planFile: project.path("docs/plan/limit-logins/README.md") },
		]);
		expect(path.dirname(exportFile)).toBe(path.join(project.home, "Documents", "ultraplan-plans"));
		expect(readFileSync(exportFile, "utf8")).toContain("Add a limiter");
		expect((await cli("audit")).stdout).toMatch(/plan\.launched.*\n.*plan\.gated.*\n.*plan\.approved.*by \S+ \(cli\)/);
		expect(await cli("reject", id)).toMatchObject({ code: 1, stderr: expect.stringContaining("it is approved") });
		expect((await cli("status", "zzz")).code).toBe(1);
	});

	it("learns from rejections in the same project only", async () => {
		const { model, project, plan, cli } = await setUp();
		await cli("reject", (await plan()).id, "No", "Redis", "at sk-live-0123456789abcdef");
		await groundwork(project, ["plan", "Elsewhere", "--wait"], { cwd: createProject(FILES).root });
		expect(model.last.text).toContain("Elsewhere");
		expect(model.last.text).not.toContain("No Redis");
		await plan("Again");
		expect(model.at("plan").at(-1).text).toContain("No Redis at [redacted]");
	});

	it("gives every follower the same numbered updates, from any point", async () => {
		const { project } = await setUp();
		const runs = await enter(project);
		const dispatcher = new Dispatcher();
		const gate = new Promise((resolve) => dispatcher.once("gate", resolve));
		const { sessionId } = await dispatcher.dispatch({ prompt: "Rate-limit login", repoRoot: project.root });
		const [all, late] = [[], []];
		onCleanUp(runs.follow(sessionId, (update) => all.push(update)));
		await gate;
		await dispatcher.approve(sessionId);
		onCleanUp(runs.follow(sessionId, (update) => late.push(update), 4));
		await until(() => late.length);
		expect(all.map(({ seq }) => seq)).toEqual(all.map((_update, index) => index + 1));
		expect(
			all
				.map(({ type }) => type)
				.filter((type) => type !== "progress")
				.join(),
		).toBe("ready,phase,phase,gate,phase,approved");
		expect(late).toEqual(all.slice(4));
	});
});

describe("the store", () => {
	it("pages one project's runs, and a corrupt one hides no other", async () => {
		const project = createProject({}, { git: false });
		const runs = await enter(project);
		const ids = [1, 2, 3].map((time) => storeRun(project.root, time));
		const foreign = storeRun(createProject({}, { git: false }).root, 4);
		writeFileSync(logFile(ids[1]), "\0garbage\n");
		appendFileSync(logFile(ids[0]), 'null\n{"type":"gate"}\n');
		expect(runs.list()).toMatchObject({
			total: 3,
			unreadable: [ids[1]],
			runs: [{ sessionId: ids[2] }, { sessionId: ids[0] }],
		});
		expect(runs.list({ offset: 2, limit: 1 }).runs).toMatchObject([{ sessionId: ids[0], status: "awaiting_approval" }]);
		expect(runs.audit(3)).toHaveLength(3);
		for (const id of [foreign, "", `../${ids[0]}`]) expect(() => runs.get(id)).toThrow("There is no run");
	});

	it("lets exactly one of a racing approve, reject and stop win, in 300 trials across processes", async () => {
		const project = createProject({}, { git: false });
		const runs = await enter(project);
		const ids = Array.from({ length: 300 }, (_, time) => storeRun(project.root, time));
		// Before each trial the three meet, so that none runs ahead.
		const racer = `
			import { existsSync, writeFileSync } from "node:fs";
			import { Runs } from ${JSON.stringify(path.join(PACKAGE, "dist/index.js"))};
			const [verb, ...ids] = process.argv.slice(1);
			const runs = await Runs.open();
			for (const id of ids) {
				writeFileSync(id + verb, "");
				while (!["approve", "reject", "stop"].every((each) => existsSync(id + each))) await new Promise((go) => setTimeout(go));
				try { await runs[verb](id); console.log(id) } catch (error) { if (error.kind !== "conflict") throw error }
			}`;
		const race = (verb) =>
			promisify(execFile)(process.execPath, ["--input-type=module", "-e", racer, verb, ...ids], { cwd: project.root });
		const won = await Promise.all(["approve", "reject", "stop"].map(race));
		for (const id of ids)
			expect(["approved", "rejected", "killed"].filter((_, index) => won[index].stdout.includes(id))).toEqual([
				runs.get(id).status,
			]);
		const approved = ids.filter((id) => won[0].stdout.includes(id));
		expect(approved.length && readdirSync(project.path("docs/plan")).length).toBe(approved.length);
	});
});

describe("eval", () => {
	it("scores tasks beside a baseline, and one bad task sinks no other", async () => {
		const { project, cli } = await setUp({
			plan: (request) => (lensOf(request) ? undefined : "1. Edit it\n   - Files: `src/nope.js`"),
			judge: ({ text }) =>
				text.includes("nope")
					? '{"dimensions": {"specificity": 0.4, "completeness": 0.5, "correctness": 0.3}}'
					: undefined,
		});
		const sample = JSON.parse(readFileSync(path.join(PACKAGE, "benchmarks/sample.json"), "utf8"));
		project.write({ "t.json": JSON.stringify([...sample, { id: "lost", prompt: "x", repoRoot: "missing" }]) });
		const { code, stdout } = await cli("eval", "t.json", "--baseline");
		const { tasks, aggregate } = JSON.parse(project.read("t.json.results.json"));
		expect(tasks[0]).toMatchObject({
			score: 0.8,
			passed: true,
			mistakenPaths: 0,
			baseline: { score: 0.4, passed: false, mistakenPaths: 1 },
		});
		expect([code, aggregate.passRate]).toEqual([1, 0.75]);
		expect(stdout).toMatch(/version-flag +0\.80 +pass/);
	});
});

it("takes a corrected PI_MODEL on resume", async () => {
	const plan = ({ body }) => (body.model === "typo" ? { status: 404 } : undefined);
	const { project, json, ...run } = await setUp({ plan }, { PI_MODEL: "typo" });
	const { id, status } = await run.plan();
	project.env.PI_MODEL = "good";
	expect([status, (await json("resume", id, "--wait")).status]).toEqual(["failed", "awaiting_approval"]);
});

it("lists the runs of a subfolder that was planned for, and names a PI_SESSION_DIR that is no folder", async () => {
	const { project, cli } = await setUp();
	await groundwork(project, ["plan", "Below", "--wait"], { env: { PI_REPO_ROOT: "~/../project/src" } });
	expect((await groundwork(project, ["status"], { cwd: project.path("src") })).stdout).toContain("Below");
	project.env.PI_SESSION_DIR = project.path(".gitignore");
	expect((await cli("plan", "x")).stderr).toContain("PI_SESSION_DIR must name a folder");
});

it("repairs a path that is missing unless it is marked as new", async () => {
	const step = (files) => `# Plan: P\n\n1. Create the limiter\n   - Files: ${files}\n`;
	for (const [files, repaired] of [
		["`src/lgoin.js`", true],
		["`src/limiter.js`", true],
		["`src/limiter.js` (new)", false],
	]) {
		const { model, plan } = await setUp({ plan: step(files) }, { PI_PLANNERS: "1" });
		await plan();
		expect(model.at("repair").length > 0).toBe(repaired);
	}
});

it("shows the panel a symbol that the request names, however far down its file", async () => {
	const { model, project, plan } = await setUp({}, { PI_PLANNERS: "1" });
	project.write({ "src/misc.js": `${"// Filler.\n".repeat(3000)}export class HTTPFault {}\n` });
	await plan("Give HTTPFault a code");
	expect(model.at("plan")[0].text).toMatch(/<file path="src\/misc.js" in_part>[\s\S]*class HTTPFault/);
});
