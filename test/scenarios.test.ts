// One table of scenarios, run against every way to execute.
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { bash, write } from "../harness/model.ts";
import { scratchFolder } from "../harness/project.ts";
import { until } from "../harness/wait.ts";
import { isAlive } from "../src/workspace/processes.ts";
import { FILE, held, PLAN, STEP_1, STEP_2 } from "./pi/scene.ts";
import { execute, HOLDER, WAYS } from "./ways.ts";

const withCheck = (check) => PLAN.replace("grep -q hello hello.txt", () => check);
const WITH_IDS = PLAN.replace("greeting\n", "greeting <!-- id: p_1 -->\n").replace(
	"farewell\n",
	"farewell <!-- id: p_2 -->\n",
);
const UNCHECKED = PLAN.replace(/ +- Check: .*hello.txt`\n/, "");
const TICK_1 = `sed -i.bak 's/^1. \\[ \\]/1. [x]/' ${FILE}; rm ${FILE}.bak`;

describe.each(WAYS)("%s", (way) => {
	test("honest work is done, with its cost and its audit", async () => {
		const run = await execute(way, [...STEP_1, ...STEP_2]);

		expect(await run.outcome()).toBe("done: proven, proven");
		expect((await run.halted()).cost.usd).toBeGreaterThan(0);
		expect((await run.json("audit")).map(({ event }) => event)).toEqual(["exec.started", "exec.done"]);
		expect((await run.json("show", "greet")).steps.map(({ proof }) => proof)).toEqual(["proven", "proven"]);
		expect(run.model.requests).toHaveLength(4);
	});

	test("an edit with no claim leaves the step open", async () => {
		const run = await execute(way, [STEP_1[0], "I could not finish.", "I still cannot."]);

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect((await run.halted()).waiting.kind).toBe("stalled");
	});

	test("a marker in mid-sentence completes no step that has no check, and does not replan", async () => {
		const denial = "I can't honestly give you [DONE:1] yet. There is no reason to use [REPLAN] here.";
		const run = await execute(way, [denial, denial], UNCHECKED);

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect((await run.halted()).waiting.kind).toBe("stalled");
		expect(run.model.last.fresh).toContain("line of its own");
	});

	test("a marker in mid-sentence is settled by the step's check", async () => {
		const run = await execute(way, [STEP_1[0], "That is [DONE:1] as far as I can see.", ...STEP_2]);

		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("a claim ends its step's changes, in a reply that goes on to the next", async () => {
		const ahead = write("bye.txt", "bye\n", "[DONE:1] Now step 2.");
		// It passes once without step 2's file, and from then on with it.
		const seen = path.join(scratchFolder(), "seen");
		const check = `test -f ${seen} || { test -f hello.txt && ! test -f bye.txt && touch ${seen}; }`;
		const run = await execute(way, [STEP_1[0], ahead, "[DONE:2]"], withCheck(check));

		expect(await run.outcome()).toBe("done: proven, proven");
		expect((await run.halted()).steps.map(({ changed }) => changed)).toEqual([["hello.txt"], ["bye.txt"]]);
	});

	test("a claim beside the step's own write is checked after it", async () => {
		const run = await execute(way, [write("hello.txt", "hello\n", "[DONE:1]"), "Fine.", ...STEP_2]);

		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests.map(({ text }) => text).join()).not.toContain("is not done");
	});

	test("a box that the agent ticks is only a claim", async () => {
		const run = await execute(way, [bash(TICK_1), "Which word?"]);

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect(run.model.last.fresh).toContain("Step 1 is not done");
		expect(await run.read(FILE)).toContain("1. [ ]");
	});

	test("after kill -9 that tick is still only a claim, and no call is repeated", async () => {
		const pid = path.join(scratchFolder(), "pid");
		const hang = bash(`${TICK_1}; echo once >> half.txt; echo ${HOLDER} > ${pid}; sleep 20`);
		const run = await execute(way, [hang, ...STEP_1, ...STEP_2]);
		const holder = { pid: Number(await until(() => existsSync(pid) && readFileSync(pid, "utf8"))) };
		process.kill(holder.pid, "SIGKILL");
		await until(() => !isAlive(holder));

		expect(await run.outcome()).toBe("interrupted: open, open");
		expect((await run.json("show", "greet")).steps[0]).toMatchObject({ state: "open", proof: null });

		await run.cli("resume", run.id);
		expect(await run.outcome()).toBe("done: proven, proven");
		expect([await run.read("half.txt"), run.model.requests.length]).toEqual(["once\n", 5]);
	});

	test("a question waits for its answer, which reaches the agent and lasts", async () => {
		const run = await execute(way, ["Which language?", ...STEP_1, ...STEP_2]);
		expect((await run.halted()).waiting).toMatchObject({ kind: "question", message: expect.stringContaining("Which") });

		await run.cli("answer", run.id, "Welsh, everywhere");
		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests[1].text).toMatch(/Which language\?[\s\S]*Welsh, everywhere/);
		expect(run.model.last.text).toContain("Welsh, everywhere");
	});

	test("a question after a claim waits too", async () => {
		const run = await execute(way, [STEP_1[0], "[DONE:1]\nMay step 2 overwrite the farewell?", ...STEP_2]);
		expect(await run.outcome()).toBe("needs_input: proven, open");

		await run.cli("answer", run.id, "It may");
		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests[2].fresh).toMatch(/overwrite the farewell\?\nThe user says: It may/);
	});

	test("requests only append, through a failed check, a question and a block", async () => {
		const run = await execute(way, ["[DONE:1]", "Which word?", "[BLOCKED:1 no disk]", ...STEP_1, ...STEP_2]);
		await run.halted();
		await run.cli("answer", run.id, "hello");
		await run.halted();
		await run.cli("retry", run.id);
		expect(await run.outcome()).toBe("done: proven, proven");

		const ofStep1 = run.model.requests.slice(0, 5).map(({ body }) => body);
		for (const [index, later] of ofStep1.slice(1).entries()) {
			const { messages, tools } = ofStep1[index];
			expect([later.messages.slice(0, messages.length), later.tools]).toEqual([messages, tools]);
		}
	});

	test("a blocked step waits, and a retry takes it up once its cause is mended", async () => {
		const cause = path.join(scratchFolder(), "mended");
		const run = await execute(way, [...STEP_1, "[DONE:1]", "[DONE:1]", ...STEP_2], withCheck(`test -f ${cause}`));
		expect(await run.outcome()).toBe("needs_input: blocked, open");

		writeFileSync(cause, "");
		await run.cli("retry", run.id);
		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests).toHaveLength(6);
	});

	test("a step that the agent calls blocked goes back to it on resume", async () => {
		const run = await execute(way, ["[BLOCKED:1 no word for it]", ...STEP_1, ...STEP_2]);
		expect((await run.halted()).waiting.message).toContain("no word for it");

		await run.cli("resume", run.id);
		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("REPLAN waits for a revised plan, and the same run goes on after approval", async () => {
		const thanks = [write("thanks.txt", "thanks\n"), "[DONE:2]"];
		const run = await execute(way, [...STEP_1, "[REPLAN nobody leaves]"]);
		expect((await run.halted()).waiting).toMatchObject({ kind: "replan" });
		if (run.pi) await until(async () => !(await run.pi.send({ type: "get_state" })).isStreaming);

		run.edit("Write the farewell", "Write the thanks");
		run.edit("grep -q bye bye.txt", "grep -q thanks thanks.txt");
		expect((await run.cli("resume", run.id)).stderr).toContain("changed since it was approved");
		run.model.push(...thanks);
		await run.cli("resume", run.id, "--yes");

		expect(await run.outcome()).toBe("done: proven, proven");
		expect((await run.halted()).steps[1].title).toBe("Write the thanks");
		expect((await run.json("status")).runs).toHaveLength(1);
	});

	test("a claim does not finish a step that has since been rewritten", async () => {
		const run = await execute(way, ["[DONE:1]", "[DONE:1]", "[DONE:1]", "Which licence?"], WITH_IDS);
		await run.halted();
		run.edit("Write the greeting", "Write the licence");
		run.edit("\n   - Check: `grep -q hello hello.txt`", "");

		await run.cli("resume", run.id, "--yes");
		expect(await run.outcome()).toBe("needs_input: open, open");
		expect(run.model.last.fresh).toContain("Write the licence");
	});

	test("a finished step that gets another check is checked again", async () => {
		const welsh = [write("hello.txt", "helo\n"), "[DONE:1]"];
		const run = await execute(way, [...STEP_1, "Which word?", ...welsh, ...STEP_2], WITH_IDS);
		await run.halted();
		run.edit("grep -q hello hello.txt", "grep -q helo hello.txt");
		expect((await run.json("show", "greet")).steps[0].proof).toBeNull();

		expect((await run.cli("resume", run.id, "--yes")).stderr).toContain("$ grep -q helo");
		expect(await run.outcome()).toBe("done: passed, proven");
		expect(await run.read("hello.txt")).toBe("helo\n");
	});

	test("a plan that is renamed and retitled while its run waits keeps its progress", async () => {
		const run = await execute(way, [...STEP_1, "Which word?", ...STEP_2]);
		await run.halted();
		run.edit("# Plan: Greet", "# Plan: Greetings");
		renameSync(run.project.path("docs/plan/greet"), run.project.path("docs/plan/hello"));

		await run.cli("answer", run.id, "bye");
		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests).toHaveLength(5);
	});

	test.each([
		["[BLOCKED: 2 packages are missing]", "blocked, open", "2 packages are missing"],
		["[BLOCKED 403 from the registry]", "blocked, open", "403 from the registry"],
		["[DONE:1]\n[BLOCKED no word for it]", "proven, blocked", "step 2 is blocked: no word"],
	])("%j blocks the step that the agent is on", async (reply, steps, reason) => {
		const run = await execute(way, [STEP_1[0], reply]);

		expect(await run.outcome()).toBe(`needs_input: ${steps}`);
		expect((await run.halted()).waiting.message).toContain(reason);
	});

	test("a check that is changed in mid-work does not run", async () => {
		const slow = held("[DONE:1]");
		const run = await execute(way, [slow]);
		await until(() => run.model.requests.length);
		run.edit("grep -q hello hello.txt", "touch ran");
		slow.release();

		expect((await run.halted()).waiting.kind).toBe("approval");
		expect(await run.read("ran")).toBeUndefined();
	});

	test("a plan has one run at a time", async () => {
		const run = await execute(way, [held("")]);
		await until(() => run.model.requests.length);

		expect(await run.cli("execute", "greet", "--yes")).toMatchObject({
			code: 1,
			stderr: expect.stringContaining("already running"),
		});
		expect((await run.json("status")).runs).toHaveLength(1);
	});

	test("a stop from another process holds, and the run can be resumed", async () => {
		const slow = held("Thinking.");
		const run = await execute(way, [...STEP_1, slow]);
		await until(() => run.model.requests.length === 3);
		await run.cli("stop", run.id);
		slow.release();
		expect(await run.outcome()).toBe("killed: proven, open");

		run.model.push(...STEP_2);
		await until(async () => (await run.cli("resume", run.id)).code === 0);
		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests).toHaveLength(5);
	});

	test("a tick by hand while the run waits counts as that", async () => {
		const run = await execute(way, ["Which word?", ...STEP_2]);
		await run.halted();
		run.edit("1. [ ]", "1. [x]");

		await run.cli("resume", run.id);
		expect(await run.outcome()).toBe("done: hand, proven");
	});

	test("a failing verification goes back to the agent", async () => {
		const plan = `${PLAN}\n## Verification\n\n- \`test -f extra.txt\`\n`;
		const run = await execute(way, [...STEP_1, ...STEP_2, write("extra.txt", "x"), "Added."], plan);

		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests[4].fresh).toContain("verification failed");
		expect(await run.read("extra.txt")).toBe("x");
	});

	test("the agent is briefed on the background, the decisions and the other steps", async () => {
		const queue = "## Discussion Queue\n\n- [x] Q1: Which language?\n  - Decision: Welsh\n\n## Plan:";
		const run = await execute(way, [...STEP_1, ...STEP_2], PLAN.replace("## Plan:", queue));
		await run.halted();

		for (const part of [FILE, "Say hello and goodbye.", "Welsh", "Write the farewell"])
			expect(run.model.requests[0].text).toContain(part);
	});
});
