// What release 0.1.0 stored opens whole, and its work goes on. These tests see only what a user sees, and import nothing
// from `src/`, so they hold however the formats change.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { commandsIn } from "../harness/cli.ts";
import { type Reply, type Script, startModel, write } from "../harness/model.ts";
import { startPi, useModel } from "../harness/pi.ts";
import { restoreFixture } from "./fixtures/restore.ts";
import { serve } from "./web/served.ts";

const FILE = "docs/plan/letters/README.md";
const ARCHIVED = "docs/archive/plan/letters/README.md";
const TITLES = ["Write a", "Write b", "Write c"];

const claim = (letter: string): string => `Wrote it. [DONE:${" abc".indexOf(letter)}]`;
const work = (letter: string): Reply[] => [write(`${letter}.txt`, `${letter}\n`), claim(letter)];
const passed = (letter: string) => [{ command: `grep -q ${letter} ${letter}.txt`, passed: true }];

/** Without a script the model does the step that it is focused on, and `worked` lists the letters of those steps. */
async function open(name: string, script?: Script) {
	const project = restoreFixture(name);
	const worked: string[] = [];
	const model = await startModel(
		script ??
			(({ text }) => {
				const letter = [...text.matchAll(/<focused_plan_item [^>]*title="Write (\w)"/g)].at(-1)?.[1];
				if (!letter) return "Which step?";
				if (worked.at(-1) === letter) return claim(letter);
				worked.push(letter);
				return work(letter)[0];
			}),
	);
	useModel(project, model);
	const { cli, json } = commandsIn(project);
	return {
		...{ project, model, worked, cli, json },
		pi: (...args: string[]) => startPi(project, model, { args }),
		marks: () =>
			[...project.read(project.has(FILE) ? FILE : ARCHIVED).matchAll(/^\d+\. \[(.)\]/gm)].map(([, m]) => m).join(""),
		/** The numbers of the steps that `show` says were proved by their checks. */
		checked: async () =>
			[...(await cli("show", "letters")).stdout.matchAll(/^(\d)\. \[x\].*\((?:check passed|proven)\)/gm)].map(([, n]) =>
				Number(n),
			),
		audit: async () => (await json("audit")).map(({ event }) => event),
		subjects: (branch: string) => project.git("log", "--reverse", "--format=%s", `main..${branch}`).trim().split("\n"),
	};
}

describe("a plan half done in one session", () => {
	test("keeps its approval, and the proof of its first step", async () => {
		const { project, checked } = await open("half-done-session");
		expect(await checked()).toEqual([1]);
		expect(await (await serve(project)).get("/plans/letters")).toMatchObject({
			approval: "approved",
			drift: [],
			steps: [
				{ state: "done", results: passed("a") },
				{ state: "open", results: [] },
				{ state: "open", results: [] },
			],
		});
	});

	test("goes on in its session once the agent's question is answered", async () => {
		const { model, checked, ...fixture } = await open("half-done-session", [...work("b"), ...work("c")]);
		const pi = await fixture.pi("-c");
		pi.type("Yes, only the letter.");
		await pi.notice(/paused: waiting for you/);
		pi.type("continue");
		await pi.notice(/Plan complete/);
		expect(model.requests[0].text).toContain("Should b.txt hold only the letter?");
		expect(model.requests).toHaveLength(4);
		expect(await checked()).toEqual([1, 2, 3]);
		expect(pi.errors()).toEqual([]);
	});

	test("goes on as a run in a new session", async () => {
		const { worked, checked, ...fixture } = await open("half-done-session");
		const pi = await fixture.pi();
		pi.type("/plan:run checks");
		await pi.notice(/Plan complete/);
		expect(worked).toEqual(["b", "c"]);
		expect(await checked()).toEqual([1, 2, 3]);
	});

	test("undoes the unclaimed work, and then the finished step", async () => {
		const { project, marks, ...fixture } = await open("half-done-session");
		const pi = await fixture.pi("-c");
		await pi.command("/plan:undo");
		expect([project.has("a.txt"), project.has("b.txt"), marks()]).toEqual([true, false, "x  "]);
		await pi.command("/plan:undo");
		expect([project.has("a.txt"), marks()]).toEqual([false, "   "]);
	});
});

describe("a run killed after the agent ticked its own box", () => {
	test("shows proof of the first step only", async () => {
		const { project, marks, checked } = await open("killed-session");
		expect([marks(), await checked()]).toEqual(["xx ", [1]]);
		expect(await (await serve(project)).get("/plans/letters")).toMatchObject({
			approval: "approved",
			steps: [{ proof: "passed", results: passed("a") }, { state: "open", proof: null }, { state: "open" }],
		});
	});

	test.each(["a new session", "the killed session"])("does the ticked step when it goes on in %s", async (where) => {
		const { project, model, worked, checked, ...fixture } = await open("killed-session");
		const sessions = path.join(project.agent, "sessions");
		const killed = path.join(sessions, readdirSync(sessions, { recursive: true, encoding: "utf8" }).sort().at(-1));
		const pi = await fixture.pi(...(where === "a new session" ? [] : ["--session", killed]));
		pi.type("/plan:run step");
		// Step 1 was accepted, so its card does not come again.
		for (const number of [2, 3]) {
			const card = await pi.dialog();
			expect(card.title).toContain(`Finished step ${number}`);
			card.choose(/^Accept$/);
		}
		await pi.notice(/Plan complete/);
		expect(worked).toEqual(["b", "c"]);
		expect(model.requests[0].text).toContain("Wrote the letter a.");
		expect(readFileSync(killed, "utf8")).toContain(claim("b"));
		expect(await checked()).toEqual([1, 2, 3]);
		expect(pi.errors()).toEqual([]);
	});
});

describe("a step that waits for its review", () => {
	test("shows its card with the check and the diff, commits it, and goes on", async () => {
		const { project, model, worked, checked, ...fixture } = await open("unreviewed-step");
		const pi = await fixture.pi();
		pi.type("/plan:run");
		const card = await pi.dialog(/Finished step 1/);
		expect(card.title).toMatch(/grep -q a a\.txt: passed[\s\S]*\+a/);
		expect(model.requests).toEqual([]);
		card.choose(/^Accept and commit/);
		const editor = await pi.dialog(/Commit message/);
		editor.answer(editor.prefill);
		await pi.choose(/Finished step 2/, /^Accept$/);
		await pi.choose(/Finished step 3/, /^Accept$/);
		await pi.notice(/Plan complete/);
		expect(project.git("show", "--format=%s", "--name-only")).toBe("Write a\n\na.txt\n");
		expect(worked).toEqual(["b", "c"]);
		expect(await checked()).toEqual([1, 2, 3]);
	});

	test("can be undone from its card, in its own session", async () => {
		const { project, marks, ...fixture } = await open("unreviewed-step");
		const pi = await fixture.pi("-c");
		expect((await pi.send({ type: "get_state" })).sessionName).toBe("Plan: Write a");
		pi.type("/plan:run");
		await pi.choose(/Finished step 1/, /^Undo/);
		await pi.notice(/undid step 1/i);
		expect([project.has("a.txt"), marks()]).toEqual([false, "   "]);
	});
});

describe("an execution whose worker was killed", () => {
	const [ID, BRANCH] = ["b2d3ae6c", "groundwork/letters-b2d3ae6c"];

	test("is interrupted, with its cost, its audit and the patch so far", async () => {
		const { project, json, audit } = await open("half-done-worktree");
		const run = await json("status", ID);
		expect(run).toMatchObject({
			status: "interrupted",
			planFile: project.path(FILE),
			cost: { usd: expect.closeTo(0.005395, 6), promptTokens: 5260, completionTokens: 27 },
			execResult: { branch: BRANCH },
		});
		expect(project.git("-C", run.execResult.worktree, "status", "--short")).toBe("?? b.txt\n");
		expect(await audit()).toEqual(["exec.started", "exec.interrupted"]);
		expect(await (await (await serve(project)).request(`/diff/${run.id}`)).text()).toContain("+++ b/a.txt");
	});

	test.each([
		["the command that followed it saw it die", true],
		["nobody saw it die", false],
	])("resumes with its commit and its uncommitted edit when %s", async (_name, isNoted) => {
		// Step 2 is only claimed, so its check passes only if the edit has been kept.
		const { project, model, json, subjects } = await open("half-done-worktree", [claim("b"), ...work("c")]);
		const runs = path.join(project.home, ".pi", "ultraplan", "sessions");
		const log = path.join(runs, readdirSync(runs).sort().at(-1), "events.jsonl");
		if (!isNoted) writeFileSync(log, readFileSync(log, "utf8").replace(/\{"type":"interrupted".*\n$/, ""));
		const [first, plan] = [project.git("rev-parse", BRANCH), project.read(FILE)];
		const before = await json("status", ID);
		expect(before.status).toBe("interrupted");

		const run = await json("resume", ID);
		expect(run).toMatchObject({ status: "done", execResult: { branch: BRANCH, testGate: { passed: true } } });
		expect(model.requests).toHaveLength(3);
		expect(model.requests[0].text).toMatch(/<focused_plan_item [^>]*title="Write b"/);
		expect(model.requests[0].text).toContain("Wrote the letter a.");
		expect(subjects(BRANCH)).toEqual(TITLES);
		expect(project.git("rev-parse", `${BRANCH}~2`)).toBe(first);
		expect(project.git("show", `${BRANCH}:b.txt`)).toBe("b, a first try\n");
		expect(run.cost.usd).toBeGreaterThan(before.cost.usd);
		expect([project.read(FILE), project.git("status", "--short")]).toEqual([plan, ""]);
		expect(project.git("worktree", "list")).not.toContain("sessions");
	});

	test("keeps its uncommitted edit through a prune, even once it is discarded", async () => {
		const { json } = await open("half-done-worktree");
		const { execResult } = await json("discard", ID);
		const { items } = await json("prune");
		expect(items.find(({ kind }) => kind === "worktree").keptBecause).toContain("b.txt");
		expect(readFileSync(`${execResult.worktree}/b.txt`, "utf8")).toBe("b, a first try\n");
	});
});

describe("a panel's run whose execution failed", () => {
	const [ID, BRANCH] = ["0746fde5", "groundwork/letters-0746fde5"];

	test("keeps its verdict, its failure, its cost and its audit", async () => {
		const { project, json, audit } = await open("failed-worktree");
		const run = await json("status", ID);
		expect(run).toMatchObject({
			status: "failed",
			error: expect.stringContaining("grep -q b b.txt"),
			verification: { verdict: "sound" },
			cost: { usd: expect.closeTo(0.015896, 6), promptTokens: 14_366, completionTokens: 306 },
			execResult: { branch: BRANCH, testGate: { ran: true, passed: false, cmd: "grep -q b b.txt" } },
		});
		expect(project.git("-C", run.execResult.worktree, "status", "--short")).toBe("A  b.txt\n");
		expect(await audit()).toEqual(["plan.launched", "plan.gated", "plan.approved", "exec.started", "exec.failed"]);
		expect((await (await serve(project)).get("/plans/letters")).approval).toBe("approved");
	});

	test.each(["resume", "execute"])("goes on from the failed step with `%s`, unasked", async (command) => {
		const { project, worked, json, subjects } = await open("failed-worktree");
		const first = project.git("rev-parse", BRANCH);
		expect(await json(command, ID)).toMatchObject({ status: "done", execResult: { branch: BRANCH } });
		expect(worked).toEqual(["b", "c"]);
		expect(subjects(BRANCH)).toEqual(TITLES);
		expect(project.git("rev-parse", `${BRANCH}~2`)).toBe(first);
		expect(project.git("show", `${BRANCH}:b.txt`)).toBe("b\n");
	});
});

describe("a finished execution", () => {
	const [ID, BRANCH] = ["bd04c9fc", "groundwork/letters-bd04c9fc"];

	test("keeps its result, its reports, its cost and a patch that applies", async () => {
		const { project, json, audit, subjects } = await open("done-worktree");
		const run = await json("status", ID);
		expect(run).toMatchObject({
			status: "done",
			cost: { usd: expect.closeTo(0.010888, 6), promptTokens: 10_663, completionTokens: 45 },
			execResult: { mode: "patch", branch: BRANCH, testGate: { ran: true, passed: true, output: "a\nb\nc" } },
		});
		expect(run.tasks.map(({ state }) => state)).toEqual(["done", "done", "done", "done"]);
		expect(run.tasks[1].text).toContain("Wrote the letter b.");
		expect(await audit()).toEqual(["exec.started", "exec.done"]);
		expect(subjects(BRANCH)).toEqual(TITLES);
		project.git("apply", run.execResult.patchPath);
		expect(["a.txt", "b.txt", "c.txt"].map(project.read)).toEqual(["a\n", "b\n", "c\n"]);
	});

	test("is not done again", async () => {
		const { model, cli, json } = await open("done-worktree");
		expect((await cli("resume", ID)).code).toBe(1);
		expect(model.requests).toEqual([]);
		expect((await json("status")).runs).toMatchObject([{ status: "done" }]);
	});
});

describe("runs at the gate", () => {
	const [WAITING, REJECTED] = ["4609a7c3", "49bb1fbc"];

	test("keep their drafts, their costs, the note, and the votes that were given in plain words", async () => {
		const { project, json } = await open("at-the-gate");
		const api = await serve(project);
		const { runs } = await json("status");
		expect(runs).toMatchObject([
			{ status: "awaiting_approval", cost: { usd: expect.closeTo(0.005027, 6) } },
			{ status: "rejected", rejectNote: "No capitals, ever", cost: { usd: expect.closeTo(0.004829, 6) } },
		]);
		const run = await api.get(`/session/${runs[0].id}`);
		expect(run.plan.text).toContain("grep -q c c.txt");
		expect(run.drafts.map(({ lens }) => lens).sort()).toEqual(["adversary", "pragmatist", "scale"]);
		expect(run.verification).toMatchObject({
			verdict: "sound",
			votes: [
				{ lens: "correctness", sound: true },
				{ lens: "security", sound: true },
				{ lens: "feasibility", sound: false, issues: ["Step 3 does not say what c.txt is for."], blocking: false },
			],
		});
		expect(await json("audit")).toMatchObject([
			{ event: "plan.launched", by: "someone (cli)" },
			{ event: "plan.gated", detail: "sound" },
			{ event: "plan.rejected", by: "someone (cli)", detail: "No capitals, ever" },
			{ event: "plan.launched", by: "someone (cli)" },
			{ event: "plan.gated", detail: "sound" },
		]);
	});

	test("the waiting one is approved and executed with no more planning, and the rejected one is not", async () => {
		const { project, model, worked, cli, json, subjects } = await open("at-the-gate");
		expect((await cli("approve", REJECTED)).code).toBe(1);
		expect(await json("approve", WAITING)).toMatchObject({ status: "approved", planFile: project.path(FILE) });
		const { status, execResult } = await json("execute", WAITING);
		expect([status, worked, model.requests.length]).toEqual(["done", ["a", "b", "c"], 6]);
		expect(subjects(execResult.branch)).toEqual(TITLES);
	});

	test("the waiting one opens its gate in Pi", async () => {
		const { project, json, ...fixture } = await open("at-the-gate");
		const pi = await fixture.pi();
		pi.type(`/uview ${WAITING}`);
		await pi.choose(/Step 3 does not say what c\.txt is for/, /^Approve only/);
		await expect.poll(() => project.has(FILE)).toBe(true);
		expect((await json("status", WAITING)).status).toBe("approved");
	});

	test("the rejection's note reaches the planners of a later run", async () => {
		const { model, cli } = await open("at-the-gate", () => ({ status: 400 }));
		await cli("plan", "Write the digits", "--wait");
		expect(model.requests[0].text).toContain("No capitals, ever");
	});
});

describe("approvals", () => {
	test("an approved plan keeps its answer and the revisions that were seen", async () => {
		const api = await serve((await open("approvals")).project);
		const plan = await api.get("/plans/answered");
		expect(plan).toMatchObject({
			approval: "approved",
			questions: [{ resolved: true, decision: "Small letters, one to a file" }],
		});
		expect(plan.revisions).toHaveLength(2);
		const diff = await api.request(`/plans/answered/diff?from=${plan.revisions[0].revision}`);
		expect(await diff.text()).toMatch(/^\+.*Decision: Small letters, one to a file/m);
	});

	test("an approved plan runs with no new review, and its agents hear the answer", async () => {
		const { model, worked, ...fixture } = await open("approvals");
		const pi = await fixture.pi();
		pi.type("/plan:run checks answered");
		await pi.notice(/Plan complete/);
		expect(worked).toEqual(["a", "b", "c"]);
		expect(model.requests[0].text).toContain("Small letters, one to a file");
	});

	test("a changed plan does not run until it is reviewed, and the approved text can be restored", async () => {
		const { project, model, ...fixture } = await open("approvals");
		const api = await serve(project);
		expect((await api.get("/plans/changed")).approval).toBe("changed");
		const pi = await fixture.pi();
		pi.type("/plan:run checks changed");
		const review = await pi.dialog(/Changed since you approved it/);
		expect(review.title).toMatch(/-.*grep -q b b\.txt[\s\S]*\+.*test -f b\.txt/);
		review.choose(/^Restore/);
		await pi.dialog(/Review/);
		expect(await api.get("/plans/changed")).toMatchObject({
			approval: "approved",
			steps: [{}, { checks: ["grep -q b b.txt"] }, {}],
		});
		expect(model.requests).toEqual([]);
	});

	test("an unsound plan is executed only with the override, whether named as a run or as a file", async () => {
		const ID = "44413918";
		const { project, model, worked, cli, json } = await open("approvals");
		const run = await json("status", ID);
		expect(run).toMatchObject({ status: "approved", verification: { verdict: "unsound", rounds: 2 } });
		expect(existsSync(run.exportFile)).toBe(true);
		for (const target of [ID, "docs/plan/unsound/README.md"]) {
			const refusal = { code: 1, stderr: expect.stringContaining("PI_ALLOW_UNSOUND_EXEC") };
			expect(await cli("execute", target, "--yes")).toMatchObject(refusal);
		}
		expect(model.requests).toEqual([]);
		project.env.PI_ALLOW_UNSOUND_EXEC = "1";
		expect([(await json("execute", ID)).status, worked]).toEqual(["done", ["a", "b", "c"]]);
	});
});

describe("a completed and archived plan", () => {
	test("keeps the results of its checks and of its verification", async () => {
		const { project, checked } = await open("undo");
		expect(await checked()).toEqual([1, 2, 3]);
		expect(await (await serve(project)).get("/plans/letters")).toMatchObject({
			archived: true,
			approval: "approved",
			steps: [{ results: passed("a") }, { results: passed("b") }, { results: passed("c") }],
			verificationResults: [{ command: "cat a.txt b.txt c.txt", passed: true }],
		});
	});

	test("is undone step by step, back to the user's own uncommitted edit", async () => {
		const { project, marks, ...fixture } = await open("undo");
		const pi = await fixture.pi("-c");
		const undo = async () => {
			await pi.command("/plan:undo");
			return [marks(), project.read("a.txt"), project.has("b.txt"), project.has("c.txt")];
		};
		// Neither of these texts of a.txt is in the repo: only the checkpoints have them.
		expect(await undo()).toEqual(["xx ", "top\nmine\na\n", true, false]);
		expect([project.has(FILE), project.has(ARCHIVED)]).toEqual([true, false]);
		expect(await undo()).toEqual(["x  ", "top\nmine\na\n", false, false]);
		expect(await undo()).toEqual(["   ", "top\nmine\n", false, false]);
	});

	test("is completed again after an undo, by doing that step alone", async () => {
		const { project, worked, checked, ...fixture } = await open("undo");
		const pi = await fixture.pi("-c");
		await pi.command("/plan:undo");
		pi.type("/plan:run checks");
		await pi.notice(/Plan complete/);
		expect([worked, await checked(), project.has(ARCHIVED)]).toEqual([["c"], [1, 2, 3], true]);
	});

	test("refuses an undo that would lose a later edit", async () => {
		const { project, marks, ...fixture } = await open("undo");
		project.write({ "c.txt": "c, mine\n" });
		const pi = await fixture.pi("-c");
		await pi.command("/plan:undo");
		await pi.notice(/Nothing was undone: c\.txt/);
		expect([marks(), project.read("c.txt")]).toEqual(["xxx", "c, mine\n"]);
	});
});
