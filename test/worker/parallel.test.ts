// Which steps run when, and what holds for all agents together.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { commandsIn } from "../../harness/cli.ts";
import { bash, call } from "../../harness/model.ts";
import { createProject } from "../../harness/project.ts";
import { done, planOfSteps, stepIn } from "../../harness/steps.ts";
import { until } from "../../harness/wait.ts";
import { FILE, held } from "../pi/scene.ts";
import { free, inParallel, part } from "./side-by-side.ts";

const heldPart = (number) => {
	const [work, claim] = part(number);
	const gate = held(work);
	return Object.assign([gate, claim], { release: gate.release });
};
const report = (status, text) => call("report_step", { status, text });

test("a step starts when what it needs has landed, whatever else is running, and each is one commit", async () => {
	const slow = heldPart(2);
	const steps = [free, free, { after: [1], check: "test -f part-1.txt -a -f part-3.txt" }, { after: [2, 3] }];
	const run = await inParallel(steps, { 2: slow });
	await run.landed(3);
	expect(run.started()).not.toContain(4);
	expect((await run.status()).agents).toContainEqual(
		expect.objectContaining({ number: 2, state: "working", activity: "thinking" }),
	);
	expect(run.requestsOf(3)[0].text).toContain("Made part 1.");

	slow.release();
	const { code, stderr } = await run.command;
	expect([code, await run.outcome()]).toEqual([0, "done: proven, proven, proven, proven"]);
	expect(stderr).toContain("Order: 1, 2 → 3 → 4 (up to 2 side by side)");
	expect(stderr).toContain("2. started: Part 2");
	expect(await run.commits()).toEqual(["Part 1", "Part 3", "Part 2", "Part 4"]);

	const { execResult, tasks } = await run.status();
	expect(readFileSync(execResult.patchPath, "utf8").match(/^diff/gm)).toHaveLength(4);
	expect(existsSync(path.join(path.dirname(execResult.patchPath), "copies", "1"))).toBe(false);
	expect(tasks.slice(0, 4).every(({ usd }) => usd > 0)).toBe(true);
	expect(run.project.git("status", "--short")).toBe("");
});

test("the longest chain goes first, a step may need a later one, and --jobs is the limit", async () => {
	const run = await inParallel([free, { after: [4] }, free, { after: [3] }], {}, { flags: ["--jobs", "1"] });
	await run.halted();
	expect(run.model.requests.map(stepIn)).toEqual([3, 3, 4, 4, 1, 1, 2, 2]);
});

test("steps that name the same file take turns", async () => {
	const add = (line) => bash(`echo ${line} >> src/app.txt`);
	const first = held(add("one"));
	const steps = [
		{ ...free, files: "`src/app.txt`", check: "grep -q one src/app.txt" },
		{ ...free, files: "`src/`", check: "grep -q two src/app.txt" },
		free,
	];
	const run = await inParallel(
		steps,
		{ 1: [first, done()], 2: [add("two"), done()] },
		{ files: { "src/app.txt": "" } },
	);
	await run.landed(3);
	expect(run.started()).not.toContain(2);
	first.release();
	await run.halted();
	expect(await run.read("src/app.txt")).toBe("one\ntwo\n");
});

test("a blocked step and a question hold up only what needs them, and each is answered by itself", async () => {
	const steps = [free, { after: [1] }, free, free, { after: [4] }];
	const run = await inParallel(steps, {
		1: [bash("echo half > half.txt"), report("blocked", "No key."), ...part(1)],
		3: [report("question", "Which colour?"), ...part(3)],
	});
	expect(await run.outcome()).toBe("needs_input: blocked, open, open, proven, proven");
	const { stdout, stderr } = await run.command;
	expect(stdout).toContain("the agent has a question: Which colour?");
	expect(stderr).toContain("--step 3");
	expect(await run.commits()).toEqual(["Part 4", "Part 5"]);

	await run.cli("answer", run.id, "--step", "3", "Blue");
	expect(await run.outcome()).toBe("needs_input: blocked, open, proven, proven, proven");
	expect(run.requestsOf(3)[1].fresh).toContain("The user says: Blue");
	expect(run.requestsOf(1)).toHaveLength(2);

	expect((await run.cli("retry", run.id)).code).toBe(0);
	expect(await run.read("half.txt")).toBe("half\n");
});

test("while the others work, one agent is answered, one steered, and one stopped and sent on", async () => {
	const [claim, never, slow] = [held(done()), held("unsent"), heldPart(4)];
	const run = await inParallel([free, free, free, free], {
		1: [report("question", "Which colour?"), ...part(1)],
		2: [part(2)[0], claim, bash("echo more >> part-2.txt"), done()],
		3: [part(3)[0], never, done()],
		4: slow,
	});
	await run.waits(1);
	const answering = run.cli("answer", run.id, "Blue");
	await run.landed(1);

	await run.asked(2, 2);
	expect((await run.cli("steer", run.id, "2", "Add a line")).code).toBe(0);
	claim.release();
	await run.landed(2);
	expect(run.requestsOf(2)[2].fresh).toContain("Add a line");
	expect((await run.cli("steer", run.id, "2", "Too late")).stderr).toContain("No agent is at work on step 2");

	await run.asked(3, 2);
	await run.cli("stop", run.id, "3");
	await until(() => run.requestsOf(3)[1].aborted);
	expect((await run.waits(3)).activity).toBe("you stopped its agent");
	expect(run.requestsOf(4)[0].aborted).toBe(false);
	const retrying = run.cli("retry", run.id, "3");
	await run.landed(3);

	slow.release();
	expect([(await answering).code, (await retrying).code]).toEqual([0, 0]);
	expect(await run.read("part-2.txt")).toBe("2\nmore\n");
});

test("a plan that is given an order in mid-run goes side by side, and its half-done step keeps its work", async () => {
	const slow = heldPart(2);
	const run = await inParallel([{}, {}, {}], { 1: [part(1)[0], report("question", "Go on?"), done()], 2: slow });
	await run.halted();
	run.edit("2. [ ] Part 2\n", "2. [ ] Part 2\n     - After: none\n");
	run.edit("3. [ ] Part 3\n", "3. [ ] Part 3\n     - After: 1\n");
	const resumed = run.cli("resume", run.id, "--yes");
	await run.landed(3);
	slow.release();
	expect([(await resumed).code, await run.commits()]).toEqual([0, ["Part 1", "Part 3", "Part 2"]]);
});

test.each([
	["side by side", [free, free, free], 2],
	["one at a time", [{}, {}, {}], 1],
])("%s, the half-done work of dropped steps is kept, and none of it lands", async (_name, steps, count) => {
	const half = (number) => [bash(`echo half > half-${number}.txt`), report("blocked", "No key.")];
	// Without its fellows, the last step is step 1.
	const run = await inParallel(steps, { 1: [...half(1), part(3)[0], done()], 2: half(2) });
	await run.halted();
	run.project.write({ [FILE]: run.project.read(FILE).replace(/1\. \[ \].*(?=3\. \[ \])/s, "") });

	const { status, execResult, files, drift } = await run.json("resume", run.id, "--yes");
	expect([status, await run.commits(), files.length, drift]).toEqual(["done", ["Part 3"], 1, []]);
	const [, folder] = /a patch in (\S+)\.$/.exec(execResult.note);
	const patches = readdirSync(folder).map((name) => readFileSync(path.join(folder, name), "utf8"));
	expect(patches).toEqual(Array(count).fill(expect.stringContaining("+++ b/half-")));
});

test("in one copy, a half-done step that is put off stays out of the next commit, and its agent is told", async () => {
	const half = [bash("echo half > half.txt"), report("blocked", "No key.")];
	const run = await inParallel([{}, {}], { 1: [...half, ...part(1)] });
	await run.halted();
	const { execResult } = await run.json("execute", "greet", "--yes", "--steps", "2");
	expect(run.project.git("diff", "--name-only", "main", execResult.branch)).toBe("part-2.txt\n");

	expect((await run.json("resume", run.id)).execResult.note).toContain("is a patch in");
	expect(run.requestsOf(1)[2].fresh).toContain("your earlier changes were taken out");
});

test("waiving has one step go on, and an agent that has begun hears of a new note", async () => {
	const claims = (number) => [part(number)[0], done(), done(), done()];
	const steps = [{ ...free, check: "false" }, { ...free, check: "exit 2" }, free];
	const run = await inParallel(steps, { 1: claims(1), 2: claims(2), 3: [report("question", "Which?"), ...part(3)] });
	await run.halted();
	expect((await run.cli("waive", run.id)).stderr).toContain("The checks of steps 1, 2 fail. Name the step");
	await run.cli("waive", run.id, "2");
	expect([await run.outcome(), run.requestsOf(3).length]).toEqual(["needs_input: blocked, waived, open", 1]);

	await run.cli("execute", "greet", "--yes", "--steps", "3", "--note", "Spell it colour");
	expect(await run.outcome()).toBe("needs_input: blocked, waived, proven");
	expect(run.requestsOf(3)[1].fresh).toContain("Spell it colour");
});

test("an agent can claim, block and change files for no step but its own", async () => {
	const slow = heldPart(1);
	const twice = { calls: [...done().calls, ...bash("echo late > late.txt").calls] };
	const wrong = call("report_step", { step: 1, status: "blocked", text: "Mine is the first." });
	const run = await inParallel([free, free], { 1: slow, 2: [part(2)[0], "[DONE:1]", wrong, twice] });
	await run.landed(2);
	expect(
		run
			.requestsOf(2)
			.slice(2, 4)
			.map(({ fresh }) => fresh),
	).toEqual([expect.stringContaining("Yours is step 2"), expect.stringContaining("Yours is step 2")]);
	slow.release();
	expect(await run.outcome()).toBe("done: proven, proven");
	expect(run.project.git("ls-tree", "-r", "--name-only", (await run.status()).execResult.branch)).not.toContain("late");
});

test.each(["stop", "kill -9"])(
	"%s ends every agent, and resuming repeats no landed step and no paid reply",
	async (how) => {
		const unanswered = (number) => [part(number)[0], held("unsent"), done()];
		const run = await inParallel([free, free, free, { after: [1, 2, 3] }], { 2: unanswered(2), 3: unanswered(3) });
		await Promise.all([run.landed(1), run.asked(2, 2), run.asked(3, 2)]);

		if (how === "stop") await run.cli("stop", run.id);
		else process.kill(run.events("spawned").at(-1).process.pid, "SIGKILL");
		await until(() => [2, 3].every((step) => run.requestsOf(step)[1].aborted));
		await run.command;

		expect((await run.cli("resume", run.id)).code).toBe(0);
		expect([1, 2, 3, 4].map((step) => run.requestsOf(step).length)).toEqual([2, 3, 3, 2]);
		expect((await run.commits()).sort()).toEqual(["Part 1", "Part 2", "Part 3", "Part 4"]);
	},
);

test("a provider that serves one request at a time fails no agent", async () => {
	let [isBusy, refusals] = [false, 0];
	const limited = (replies) => async () => {
		if (isBusy) {
			refusals++;
			return { status: 429, headers: { "retry-after": "0.05" } };
		}
		isBusy = true;
		await new Promise((resolve) => setTimeout(resolve, 400));
		isBusy = false;
		return replies.shift();
	};
	const scripts = Object.fromEntries([1, 2, 3].map((step) => [step, Array(200).fill(limited(part(step)))]));
	const run = await inParallel([free, free, free], scripts);
	expect(await run.outcome()).toBe("done: proven, proven, proven");
	expect(refusals).toBeGreaterThan(4);
});

test("a rate limit that one agent meets holds for all", async () => {
	const [refusal, work] = [held({ status: 429, headers: { "retry-after": "100" } }), held(part(2)[0])];
	const run = await inParallel([free, free], { 1: [refusal], 2: [work, done()] });
	await Promise.all([run.asked(1), run.asked(2)]);
	refusal.release();
	await until(() => run.events("reply").length);
	work.release();

	await until(async () => run.events("changed").length && (await run.status()).agents[1].activity === "thinking");
	expect([run.requestsOf(1).length, run.requestsOf(2).length]).toEqual([1, 1]);
	await run.cli("stop", run.id);
});

test("the cost ceiling holds for all agents together", async () => {
	const costly = () => Array(30).fill({ ...bash("true"), promptTokens: 2000 });
	const prepare = ({ env }) => Object.assign(env, { PI_COST_CEILING_USD: "0.06" });
	const run = await inParallel([free, free, free], { 1: costly(), 2: costly(), 3: costly() }, { prepare });
	const { status, error, cost } = await run.halted();
	expect([status, cost.usd <= 0.06, cost.usd > 0.02]).toEqual(["failed", true, true]);
	expect(error).toContain("cost ceiling");
});

test("when one agent's model fails, the others finish their steps", async () => {
	const slow = heldPart(2);
	const run = await inParallel([free, free], { 1: [{ status: 400, text: "Too long" }, ...part(1)], 2: slow });
	await Promise.all([run.asked(1), run.asked(2)]);
	slow.release();
	expect(await run.outcome()).toBe("failed: open, proven");
	expect((await run.cli("resume", run.id)).code).toBe(0);
});

test.each([
	["an order", [free, { after: [1] }, free]],
	["none", [{}, {}, {}]],
])("--steps runs only those, in a plan with %s, and the rest later", async (_name, steps) => {
	const run = await inParallel(steps, {}, { flags: ["--steps", "1-2"] });
	expect([(await run.command).code, await run.outcome()]).toEqual([0, "needs_input: proven, proven, open"]);
	expect((await run.status()).waiting.message).toBe("the chosen steps are done; that leaves step 3");

	expect((await run.cli("merge", run.id)).stdout).toContain("The finished steps are ticked");
	run.project.commit("Mine");
	expect((await run.cli("execute", "greet", "--yes")).code).toBe(0);
	expect((await run.cli("merge", run.id)).stdout).toContain("archived");
	expect(run.project.git("log", "--format=%s")).toBe("Part 3\nMine\nPart 2\nPart 1\nStart\n");
});

test.each([
	[[{ after: [2] }, {}], [], "The order has a circle: step 1 is after 2 is after 1."],
	[[free, { after: [5] }], [], 'Step 2 is after "5", but there is no such step.'],
	[[free, {}, {}], ["--steps", "3"], "The chosen steps need steps 1, 2 first. Choose 1-3 instead."],
	[[free, {}], ["--steps", "1-9"], "There is no step 9"],
	[[free, {}], ["--steps", ""], "names no steps"],
	[[free, {}], ["--jobs", "0"], "a whole number above 0"],
	[[free, {}], ["--jobs", "99"], "At most 32"],
])("%j with %j is refused before anything runs", async (steps, flags, message) => {
	const { cli, json } = commandsIn(createProject({ [FILE]: planOfSteps(steps) }));
	const { code, stderr } = await cli("execute", "greet", "--yes", ...flags);
	expect([code, (await json("status")).runs]).toEqual([1, []]);
	expect(stderr).toContain(message);
});
