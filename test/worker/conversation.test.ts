// An unattended agent: its report tool, its stored conversation, and the screens from which a person helps it on.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { call, write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { scratchFolder } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { isAlive } from "../../src/workspace/processes.ts";
import { DRAFT, setUp } from "../panel/panel-model.ts";
import { FILE, held, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute, HOLDER } from "../ways.ts";
import { serve } from "../web/served.ts";

const report = (status, text = "Did it.") => call("report_step", { status, text });
const inWorktree = (script) => execute("in a worktree", script);

describe.each(["with a session for each step", "in a worktree"] as const)("the report tool %s", (way) => {
	test("answers with the check, and a pass costs no further request", async () => {
		const run = await execute(way, [
			report("done"),
			STEP_1[0],
			report("done", "Said hello."),
			STEP_2[0],
			report("done"),
		]);

		expect(await run.outcome()).toBe("done: proven, proven");
		expect(run.model.requests[1].body.messages.at(-1)).toMatchObject({
			role: "tool",
			content: expect.stringMatching(/not done[\s\S]*grep -q hello/),
		});
		expect(run.model.requests[3].text).toContain("Said hello.");
		expect(run.model.requests).toHaveLength(5);
	});

	test("refuses a status that it does not know", async () => {
		const run = await execute(way, [STEP_1[0], report("finished"), report("question", "Is it right?")]);

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect((await run.halted()).waiting).toMatchObject({
			kind: "question",
			message: expect.stringContaining("right?"),
		});
	});

	test("ends the step's changes where it stands among the calls", async () => {
		const calls = [STEP_1[0], report("done"), write("late.txt", "x")].flatMap((reply) => reply.calls);
		const run = await execute(way, [{ calls }, "Stopping.", ...STEP_2]);

		expect((await run.halted()).steps[0]).toMatchObject({ proof: "proven", changed: ["hello.txt"] });
	});
});

test("a worker that is killed between two calls goes on in the same conversation, which can be read", async () => {
	const pid = path.join(scratchFolder(), "pid");
	const edit = call("bash", { command: `echo hello >> hello.txt; echo ${HOLDER} > ${pid}` });
	const run = await inWorktree([edit, held(""), "[DONE:1]", ...STEP_2]);
	await until(() => run.model.requests.length === 2);
	const worker = { pid: Number(readFileSync(pid, "utf8")) };
	process.kill(worker.pid, "SIGKILL");
	await until(() => !isAlive(worker));

	await run.cli("resume", run.id);
	expect(await run.outcome()).toBe("done: proven, proven");
	expect(await run.read("hello.txt")).toBe("hello\n");
	const [lost, resumed] = run.model.requests.slice(1).map(({ body }) => body.messages);
	expect(resumed.slice(0, lost.length)).toEqual(lost);

	expect((await run.cli("conversation", run.id, "1")).stdout).toMatch(
		/Run step 1[\s\S]*echo hello >>[\s\S]*\[DONE:1\]/,
	);
	const transcripts = await (await serve(run.project)).get(`/conversation/${run.id}`);
	expect(transcripts.map(({ name }) => name)).toEqual(["step 1", "step 2"]);
});

test("a run that is stopped during its set-up can be resumed", async () => {
	const [begun, ready] = ["begun", "ready"].map((name) => path.join(scratchFolder(), name));
	const worktreeSetup = `touch ${begun}; test -f ${ready} || sleep 60`;
	const { project, cli, json } = await setUp({}, {}, { settings: { worktreeSetup } });
	project.write({ "todo.md": DRAFT });
	const executing = json("execute", "todo.md", "--yes");
	await until(() => existsSync(begun));
	const { id } = (await json("status")).runs[0];
	await cli("stop", id);

	expect(await executing).toMatchObject({ status: "killed", actions: ["resume", "discard"] });
	writeFileSync(ready, "");
	expect((await json("resume", id)).status).toBe("done");
});

describe("a run that waits", () => {
	test("is answered and retried over HTTP", async () => {
		const run = await inWorktree(["Which word?", "[BLOCKED:1 no disk]", ...STEP_1, ...STEP_2]);
		await run.halted();
		const server = await serve(run.project);

		expect((await server.post(`/answer/${run.id}`, { text: " " })).status).toBe(400);
		await server.post(`/answer/${run.id}`, { text: "Say hello" });
		expect((await run.halted()).actions[0]).toBe("retry");
		await server.post(`/retry/${run.id}`);
		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("takes one of several answers that race, and writes down no other", async () => {
		const run = await inWorktree(["Which word?", held("")]);
		await run.halted();
		const server = await serve(run.project);
		const texts = ["alpha", "beta", "gamma"];

		const replies = await Promise.all(texts.map((text) => server.post(`/answer/${run.id}`, { text })));
		const taken = texts.filter((_text, index) => replies[index].status === 200);
		expect(taken).toHaveLength(1);
		expect(texts.filter((text) => run.project.read(FILE).includes(text))).toEqual(taken);
	});

	test("is answered from Pi", async () => {
		const run = await inWorktree(["Which word?", ...STEP_1, ...STEP_2]);
		await run.halted();
		const pi = await startPi(run.project, run.model);

		pi.type(`/uview ${run.id}`);
		await pi.choose(/Which word\?/, /^Answer/);
		(await pi.dialog(/Answer run/)).answer("Say hello");
		await until(() => run.model.requests.length > 1);
		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("tells the agent that asked for a revision its new number, and takes no claim under the old one", async () => {
		const stale = call("report_step", { step: 1, status: "done", text: "Did it." });
		const cleared = [write("ahem.txt", "ahem\n"), report("done")];
		const run = await inWorktree([report("replan", "Too early."), ...cleared, STEP_1[0], stale, report("done")]);
		expect((await run.halted()).tasks).toMatchObject([{ state: "waiting" }]);
		run.edit("1. [ ] Write the greeting", "1. [ ] Clear the throat\n2. [ ] Write the greeting");
		run.model.push(...STEP_2.with(1, "[DONE:3]"));

		await run.cli("resume", run.id, "--yes");
		expect(await run.outcome()).toBe("done: word, proven, proven");
		const [, inserted, , resumed, , corrected] = run.model.requests.map(({ fresh }) => fresh);
		expect(inserted).not.toContain("revised");
		expect(resumed).toMatch(/now step 2 of 3[\s\S]*Clear the throat/);
		expect(corrected).toContain("Yours is step 2");
		expect((await run.json("audit")).map(({ event }) => event).join()).toMatch(/waiting,exec.revised,exec.resumed/);
	});

	test("for a revised plan goes on when the board approves one", async () => {
		const run = await inWorktree([...STEP_1, "[REPLAN nobody leaves]", write("bye.txt", "bye"), "[DONE:2]"]);
		await run.halted();
		run.edit("Write the farewell", "Write a short farewell");

		expect((await (await serve(run.project)).decide("greet", "approve")).body.sessionId).toBe(run.id);
		expect(await run.outcome()).toBe("done: proven, proven");
	});
});
