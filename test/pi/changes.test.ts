// In the user's own checkout: whose a change or a tick is, through crashes, stashes and other sessions.
import { existsSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { bash } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { scratchFolder } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { serve } from "../web/served.ts";
import { executing, FILE, STEP_1, STEP_2 } from "./scene.ts";

const mark = (box) => bash(`sed -i.bak 's/^1. \\[ \\]/1. [${box}]/' ${FILE}; rm ${FILE}.bak`);
const files = (project) => ["hello.txt", "bye.txt"].filter(project.has);
const runOf = async (project) => JSON.parse((await groundwork(project, ["status", "--json"])).stdout).runs[0];

describe("undo", () => {
	test("after kill -9 in a tool takes back what that tool did", async () => {
		const begun = path.join(scratchFolder(), "begun");
		const { pi, project } = await executing([...STEP_1, bash(`echo half > bye.txt; touch ${begun}; sleep 2`)]);
		await until(() => existsSync(begun));
		await pi.stop("SIGKILL");

		await (await startPi(project, undefined, { args: ["-c"] })).command("/plan:undo");
		expect(files(project)).toEqual(["hello.txt"]);
	});

	test("of a step leaves the work of one that was ticked by hand", async () => {
		const { pi, project } = await executing([STEP_1[0], "Is that right?", ...STEP_2]);
		await pi.notice(/paused/);
		project.write({ [FILE]: project.read(FILE).replace("1. [ ]", "1. [x]") });
		pi.type("continue");
		await pi.notice(/Plan complete/);

		await pi.command("/plan:undo");
		expect(files(project)).toEqual(["hello.txt"]);
	});

	test("of a step leaves the work of a blocked one, which is undone next", async () => {
		const { pi, project } = await executing([STEP_1[0], "[BLOCKED:1 no key]", ...STEP_2]);
		await pi.notice(/paused/);
		await pi.prompt("skip it and do step 2");

		await pi.command("/plan:undo");
		expect(files(project)).toEqual(["hello.txt"]);
		await pi.command("/plan:undo");
		expect(files(project)).toEqual([]);
	});
});

test("an agent's git stash can be popped", async () => {
	const work = bash("echo hello > hello.txt; echo '// step 1' >> app.js");
	const { pi, project } = await executing([work, "[DONE:1]", bash("git stash"), bash("git stash pop"), ...STEP_2]);
	await pi.notice(/Plan complete/);

	expect([project.git("stash", "list"), project.read("app.js")]).toEqual(["", expect.stringContaining("step 1")]);
});

test("a step keeps its proof through the user's git stash and pop", async () => {
	const { pi, project } = await executing([...STEP_1, "Which word?", "It is noon.", ...STEP_2]);
	await pi.notice(/paused/);
	project.git("stash", "-u");
	await pi.prompt("what time is it");
	project.git("stash", "pop");
	pi.type("continue");

	expect(await pi.notice(/Plan complete/)).toContain("2 proven");
});

test("a box that the agent marks as blocked makes the run wait", async () => {
	const { pi, marks } = await executing([mark("~"), "I cannot do it."]);
	await pi.notice(/paused: step 1 is blocked/);

	expect(marks()).toBe("~ ");
});

test("a tick by the agent of a second Pi is taken back", async () => {
	const { pi, project, model, marks } = await executing(["Which word?", mark("x"), "Ticked."]);
	await pi.notice(/paused/);
	await (await startPi(project, undefined, { args: ["-c"] })).prompt("do step 1");

	expect([marks(), model.last.fresh]).toEqual(["  ", expect.stringContaining("taken back")]);
});

test("a waiting run goes on in its session after Pi is restarted, when the board answers it", async () => {
	const { pi, project } = await executing(["Which word?", ...STEP_1], {}, "/plan:run step");
	await pi.notice(/paused/);
	await pi.stop();
	const again = await startPi(project, undefined, { args: ["-c"] });

	await (await serve(project)).post(`/answer/${(await runOf(project)).id}`, { text: "hello" });
	expect((await again.dialog(/Finished step 1/)).title).toContain("+hello");
});

test("resume from the shell does not pass over a card", async () => {
	const { pi, project } = await executing(STEP_1, {}, "/plan:run step");
	(await pi.dialog(/Finished step 1/)).cancel();
	await pi.notice(/paused/);
	await pi.stop();

	expect(await groundwork(project, ["resume", (await runOf(project)).id])).toMatchObject({
		code: 1,
		stderr: expect.stringContaining("to review first"),
	});
});
