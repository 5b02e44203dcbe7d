// A plan has one run, and knows it by id whatever happens to the file or the folder.
import { renameSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { groundwork } from "../../harness/cli.ts";
import { write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { until } from "../../harness/wait.ts";
import { against, setUp } from "../panel/panel-model.ts";
import { executing, FILE, held, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute } from "../ways.ts";
import { serve } from "../web/served.ts";
import { storeRun } from "./stored-run.ts";

const inWorktree = (script, plan?) => execute("in a worktree", script, plan);
const proofs = async ({ json }, name = "greet") => (await json("show", name)).steps.map(({ proof }) => proof);

describe("a plan that is executed in a worktree", () => {
	test("is not executed in Pi meanwhile", async () => {
		const { project, model } = await inWorktree([held("")]);
		await until(() => model.requests.length);
		const pi = await startPi(project, model);

		pi.type("/plan:review greet");
		const review = await pi.dialog(/Review/);
		expect(review.title).toMatch(/Cannot execute: .*already running/);
		review.choose(/^Execute the plan/);
		await pi.dialog(/Review/);
		expect(model.requests).toHaveLength(1);
	});

	test("shows as done afterwards, and is done again only once its run is discarded", async () => {
		const run = await inWorktree([...STEP_1, ...STEP_2]);
		await run.halted();
		const pi = await startPi(run.project, run.model);

		pi.type("/plan:review greet");
		expect((await pi.dialog(/Review/)).title).toMatch(/2\/2 done[\s\S]*has done this plan already/);
		expect((await run.cli("execute", "greet", "--yes")).stderr).toContain("has done this plan already");
		expect((await (await serve(run.project)).decide("greet", "run")).status).toBe(409);
		expect(run.model.requests).toHaveLength(4);

		await run.cli("discard", run.id);
		expect(await proofs(run)).toEqual([null, null]);
		run.model.push(...STEP_1, ...STEP_2);
		expect((await run.json("execute", "greet", "--yes")).status).toBe("done");
	});

	test("gives no tick to an inserted step, or to a new plan at its path", async () => {
		const run = await inWorktree([...STEP_1, ...STEP_2]);
		await run.halted();

		run.edit("1. [ ] Write the greeting", "1. [ ] Clear the throat\n2. [ ] Write the greeting");
		expect(await proofs(run)).toEqual([null, "proven", "proven"]);

		run.project.write({ [FILE]: "# Plan: Other\n\n## Plan:\n\n1. [ ] Dig\n2. [ ] Fill\n" });
		expect(await proofs(run)).toEqual([null, null]);
		expect((await run.json("show", "greet")).run).toBeFalsy();
	});

	test("gives no tick to the namesake of a finished step that was deleted", async () => {
		const docs = (file) => `1. [ ] Update the docs\n   - Files: \`${file}\` (new)\n`;
		const run = await inWorktree(["[DONE:1]", "Which page?"], `# Plan: Docs\n\n${docs("a.md")}${docs("b.md")}`);
		await run.halted();
		run.edit(docs("a.md"), "");

		expect(await proofs(run)).toEqual([null]);
	});

	test.each(["--ff", "--squash"])("starts from the last commit for a step added after merge %s", async (how) => {
		const run = await inWorktree([...STEP_1, ...STEP_2, "[DONE:3]"]);
		run.project.git("merge", how, (await run.halted()).execResult.branch);
		run.project.write({ "later.txt": "x", [FILE]: `${PLAN}3. [ ] Use it\n   - Check: \`test -f later.txt\`\n` });
		run.project.commit();

		await run.cli("execute", "greet", "--yes");
		expect(await run.outcome()).toBe("done: proven, proven, passed");
	});

	test("keeps its run through archiving and 25 later runs", async () => {
		const run = await inWorktree([...STEP_1, "Which word?"]);
		await run.halted();
		vi.stubEnv("HOME", run.project.home);
		onCleanUp(() => vi.unstubAllEnvs());
		await run.project.workspace();
		for (let count = 0; count < 25; count++) storeRun(run.project.root);
		expect((await run.json("status")).total).toBe(26);

		const server = await serve(run.project);
		await server.decide("greet", "reject");
		expect(await server.get("/plans/greet")).toMatchObject({ archived: true, run: run.id, progress: { done: 1 } });

		await server.decide("greet", "reopen");
		run.model.push(...STEP_2);
		await run.cli("resume", run.id);
		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("goes on after its project is renamed", async () => {
		const { project, model, id, halted } = await inWorktree([...STEP_1, "Which word?", ...STEP_2]);
		await halted();
		const cwd = `${project.root}-moved`;
		renameSync(project.root, cwd);

		const { stdout } = await groundwork(project, ["answer", id, "bye", "--json"], { cwd });
		expect(JSON.parse(stdout)).toMatchObject({ status: "done", repoRoot: cwd });
		expect(model.requests).toHaveLength(5);
	});
});

test("a plan that was begun in Pi goes on in a worktree only once its finished work is committed", async () => {
	const run = await execute("in one session", [...STEP_1, "Which word?", ...STEP_2]);
	await run.halted();
	await run.pi.stop();
	const refusal = async () => (await run.cli("execute", "greet", "--yes")).stderr;

	expect(await refusal()).toContain("would lack hello.txt");
	run.project.git("stash", "-u", "--", "hello.txt");
	expect(await refusal()).toContain("would lack hello.txt");

	run.project.git("stash", "pop");
	run.project.commit();
	expect(await run.json("execute", "greet", "--yes")).toMatchObject({ id: run.id, status: "done" });
});

test("undo, runs and proof follow a project that is renamed", async () => {
	const { pi, project } = await executing([...STEP_1, "Which word?"]);
	await pi.notice(/has a question/);
	await pi.stop();
	const cwd = `${project.root}-moved`;
	renameSync(project.root, cwd);
	const json = async (...args) => JSON.parse((await groundwork(project, [...args, "--json"], { cwd })).stdout);

	expect(await proofs({ json })).toEqual(["proven", null]);
	expect((await json("status")).runs).toHaveLength(1);

	const moved = await startPi(project, undefined, { cwd });
	await moved.command(`/plan ${FILE}`);
	await moved.command("/plan:undo");
	renameSync(cwd, project.root);
	expect([project.has("hello.txt"), moved.errors()]).toEqual([false, []]);
});

test("a changed decision needs approval again, and no agent hears it before", async () => {
	const queue = "## Discussion Queue\n\n- [x] Q1: Which language?\n  - Decision: Welsh\n\n## Plan:";
	const run = await inWorktree([...STEP_1, "Which word?"], PLAN.replace("## Plan:", queue));
	await run.halted();
	run.edit("Welsh", "Klingon");

	const server = await serve(run.project);
	expect((await server.get("/plans/greet")).approval).toBe("changed");
	expect((await server.post(`/resume/${run.id}`)).status).toBe(409);
	expect((await server.post(`/answer/${run.id}`, { text: "Qapla" })).status).toBe(409);
	expect(run.project.read(FILE)).not.toContain("Qapla");
	expect(run.model.requests).toHaveLength(3);
});

describe("a panel's plan", () => {
	const NAME = "docs/plan/limit-logins/README.md";

	test("that is unsound shows its verdict on every screen, and none executes it", async () => {
		const { project, model, plan, cli } = await setUp({ verify: against("It leaks.", true) });
		await cli("approve", (await plan()).id);

		const pi = await startPi(project, model);
		pi.type("/plan:review limit-logins");
		const review = await pi.dialog(/Review/);
		expect(review.title).toMatch(/Verdict: unsound[\s\S]*It leaks\.[\s\S]*Cannot execute/);
		review.choose(/^Execute the plan/);
		await pi.dialog(/Review/);

		const server = await serve(project);
		expect((await server.get("/plans/limit-logins")).verdict.verdict).toBe("unsound");
		expect((await server.decide("limit-logins", "run")).status).toBe(409);
		expect((await cli("execute", "limit-logins", "--yes")).stderr).toContain("unsound");
		expect([model.at("execute"), model.at("chat")]).toEqual([[], []]);
	});

	test("that is edited and approved again is shown and run as it is now, in the panel's run", async () => {
		const { project, plan, cli, json } = await setUp({
			execute: ({ fresh }) => (fresh.includes("Run step") ? write("src/limiter.js", "one") : "[DONE:1]"),
		});
		const { id } = await plan();
		await cli("approve", id);
		project.write({ [NAME]: project.read(NAME).replace(/2\. \[ \] Use it[^#]*/, "\n") });
		const server = await serve(project);
		await server.decide("limit-logins", "approve");

		const page = await (await server.request(`/board/runs/${id}`)).text();
		expect(page.slice(0, page.indexOf('id="replies"'))).not.toContain("Use it");
		expect((await server.decide("limit-logins", "run")).body.sessionId).toBe(id);
		const { status, steps } = await json("status", id, "--wait");
		expect([status, steps.map(({ title }) => title)]).toEqual(["done", ["Add a limiter"]]);
	});
});
