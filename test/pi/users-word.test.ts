// What the user says at approval, on a card or in mid-step, and what an agent in a fresh session hears of it.
import { describe, expect, test } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { bash, write } from "../../harness/model.ts";
import { until } from "../../harness/wait.ts";
import { DRAFT, setUp } from "../panel/panel-model.ts";
import { ARCHIVED, executing, FILE, held, loaded, PLAN, planning, STEP_1, STEP_2 } from "./scene.ts";

const running = (script) => executing(script, {}, "/plan:run step");

describe("a note", () => {
	test("on a card is written into the plan, and the next step's session hears it", async () => {
		const { pi, model, project } = await running([...STEP_1, "Documented it. [DONE:1]", ...STEP_2]);
		await pi.choose(/Finished step 1/, /^Ask/);
		(await pi.dialog(/Ask for changes/)).answer("from now on, add a @param line");
		await pi.choose(/Finished step 1/, /^Accept$/);
		await pi.dialog(/Finished step 2/);

		expect(model.requests[3].body.messages.map(({ role }) => role)).not.toContain("assistant");
		expect(model.requests[3].text).toContain("add a @param line");
		expect(model.requests[3].text).toContain("Wrote the greeting. Later: Documented it.");
		expect(project.read(FILE)).toMatch(/## Review notes[\s\S]*add a @param line/);
	});

	test("at approval in Pi stays in the finished plan", async () => {
		const { pi, model, project } = await loaded([...STEP_1, ...STEP_2]);
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Add a note/);
		(await pi.dialog(/note/i)).answer("Use tabs");
		await pi.choose(/Review[\s\S]*Use tabs/, /^Execute the plan/);
		await pi.notice(/Plan complete/);

		expect(model.requests[0].fresh).toContain("Use tabs");
		expect(project.read(ARCHIVED)).toContain("Use tabs");
	});

	test("at approval in the shell reaches every step", async () => {
		const { project, model, json } = await setUp();
		project.write({ "todo.md": DRAFT });

		expect((await json("execute", "todo.md", "--yes", "--note", "Use tabs")).status).toBe("done");
		expect(model.requests.map(({ text }) => text.includes("Use tabs"))).toEqual([true, true, true, true]);
		expect(project.read("todo.md")).toContain("Use tabs");
	});
});

test("the agent is told of an undo on a card", async () => {
	const { pi, model } = await running([...STEP_1, ...STEP_1]);
	await pi.choose(/Finished step 1/, /^Undo/);
	await pi.notice(/you undid/);
	pi.type("/plan:run");
	await pi.dialog(/Finished step 1/);

	expect(model.requests[2].text).toMatch(/user undid/);
});

test("a focused step gets the brief of any other, and does not finish a plan whose step awaits review", async () => {
	const { pi, model, project } = await running([...STEP_1, ...STEP_2]);
	(await pi.dialog(/Finished step 1/)).cancel();
	await pi.notice(/waits for your review/);
	await pi.command("/plan:focus 2");
	await pi.prompt("Do it");

	for (const part of [FILE, "Say hello and goodbye.", "Wrote the greeting. Changed: hello.txt"])
		expect(model.requests[2].text).toContain(part);
	expect([project.has(FILE), project.has(ARCHIVED)]).toEqual([true, false]);

	pi.type("/plan:run step");
	await pi.choose(/Finished steps 1, 2/, /^Accept$/);
	await pi.notice(/Plan complete/);
});

describe("what is typed in mid-step", () => {
	async function steered(message, replies = [STEP_1[1], ...STEP_2]) {
		const slow = held(STEP_1[0]);
		const all = await executing([slow, ...replies]);
		await until(() => all.model.requests.length);
		await all.pi.send({ type: "steer", message });
		slow.release();
		return all;
	}

	test.each(["do not execute the plan", "stop the run", "do only steps 1 and 2", "Also add a pause button"])(
		"%j makes the loop wait at the end of the step",
		async (message) => {
			const { pi, model, marks } = await steered(message);
			await pi.notice(/paused: waiting for you/);
			expect([model.requests.length, marks()]).toEqual([2, "x "]);
		},
	);

	test("is done, although the agent claims the step in the same breath", async () => {
		const both = bash("echo comment >> hello.txt", "Added the comment.\n[DONE:1]");
		const { pi, model, project, marks } = await steered("also add a comment", [both, both, "Finished."]);
		await pi.notice(/paused: waiting for you/);

		expect(model.requests[2].fresh).toContain("claim has not counted");
		expect([project.read("hello.txt"), marks()]).toEqual(["hello\ncomment\n", "x "]);
	});

	test.each([
		["a command", [bash("echo bye > bye.txt", "[DONE:1] Now step 2."), "[DONE:1]"]],
		["a write", [write("bye.txt", "bye", "[DONE:1] Now step 2.")]],
	])("keeps %s for the next step from running", async (_kind, replies) => {
		const { pi, project, marks } = await steered("stop after this step", replies);
		await pi.notice(/paused: waiting for you/);

		expect([project.has("bye.txt"), marks()]).toEqual([false, "x "]);
	});

	test("a bare continue does not", async () => {
		const { pi, marks } = await steered("Continue.");
		await pi.notice(/Plan complete/);
		expect(marks()).toBe("xx");
	});
});

describe("an ambiguous check", () => {
	const UNCLEAR = PLAN.replace("`grep -q hello hello.txt`", "`grep -n old app.js` finds nothing");

	test("goes back to the agent once, and then to review", async () => {
		const { pi, model } = await planning([write(FILE, UNCLEAR), write(FILE, `${UNCLEAR}\n`), "Written."]);
		pi.type("Plan a greeting");

		expect((await pi.dialog(/Review/)).title).toContain("line 9");
		expect(model.requests.map(({ fresh }) => fresh.includes("would not run"))).toEqual([false, true, false]);
	});

	test("is fixed with one choice, and then fails while the work is undone", async () => {
		const script = ["[DONE:1]", write("app.js", "new\n"), ...STEP_1, ...STEP_2];
		const { pi, model } = await loaded(script, { plan: UNCLEAR, files: { "app.js": "old\n" } });
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Fix the ambiguous/);
		await pi.choose(/What does the check/, /print nothing/);
		await pi.choose(/Review/, /^Execute the plan/);
		await pi.notice(/Plan complete/);

		expect(model.requests[1].fresh).toContain("Step 1 is not done");
	});

	test("is refused by --yes, which names the line", async () => {
		const { project, model } = await loaded([], { plan: UNCLEAR });
		const { code, stderr } = await groundwork(project, ["execute", "greet", "--yes"]);

		expect([code, model.requests.length]).toEqual([1, 0]);
		expect(stderr).toMatch(/line 9/i);
	});
});

test("a command in prose runs only once it is accepted", async () => {
	const plan = `${PLAN}\n## Verification\n\nRunning \`touch wiped\` would be bad. Try \`touch tried\` instead.\n`;
	const { pi, project } = await loaded([...STEP_1, ...STEP_2], { plan });
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Accept a suggested/);
	await pi.choose(/Which command/, /touch tried/);
	await pi.choose(/Review/, /^Execute the plan/);
	await pi.notice(/Plan complete/);

	expect([project.has("tried"), project.has("wiped")]).toEqual([true, false]);
});
