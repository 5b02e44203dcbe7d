// What a person is handed when a plan ends, and what they can do with it.
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { bash, call, review, write } from "../../harness/model.ts";
import { writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { executing, FILE, held, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute, WAYS } from "../ways.ts";
import { addRemote, ghCall } from "../worker/remote.ts";

const MANUAL = `${PLAN}   - Check: it reads well\n\n## Verification\n\n- \`true\`\n- [ ] Read it aloud\n- [x] Ask legal\n`;
const NOTHING = ["[DONE:2]", "It was there already. [DONE:2]"];
const IDLE_PLAN = PLAN.replace("`bye.txt` (new)", "`app.js`").replace("grep -q bye bye.txt", "true");
const MISSING = { kind: "missing", step: 2, text: "The farewell has no name in it." };
const inWorktree = (script, plan = PLAN, options = {}) => execute("in a worktree", script, plan, options);
const reviewing =
	(...replies) =>
	(_project, model) =>
		model.reviewer.push(...replies);

describe.each(WAYS)("%s", (way) => {
	test("the report has proofs, reports, drift, what is left to check, and the diff by file", async () => {
		const more = bash("seq 9000 > package-lock.json; mv app.js main.js");
		const warning = `WARNING: it does not handle NaN. ${"It greets. ".repeat(60)}[DONE:1]`;
		const run = await execute(way, [more, STEP_1[0], warning, ...STEP_2], MANUAL);

		const done = await run.halted();
		expect(done).toMatchObject({
			doubts: [],
			steps: [{ proof: "proven", report: expect.stringContaining("WARNING") }, { proof: "proven" }],
			manualChecks: [{ step: 2, text: "it reads well" }, { text: "Read it aloud" }],
			review: { isReviewed: way === "in a worktree" },
			files: [
				{ path: "bye.txt", status: "added", lines: [{ kind: "hunk" }, { kind: "added", line: 1, text: "bye" }] },
				{ path: "hello.txt" },
				{ path: "main.js", from: "app.js", status: "renamed" },
				{ path: "package-lock.json", folded: "lock file", added: 9000 },
			],
		});
		expect(done.drift).toContain("package-lock.json");

		const { stdout } = await run.cli("handoff", run.id);
		expect(stdout).toMatch(/WARNING[\s\S]*Read it aloud[\s\S]*Cost: \$[\s\S]*\+hello[\s\S]*app.js → main.js/);
		expect(stdout).not.toContain("+8999");
		if (run.pi) expect(await run.pi.notice(/Plan complete/)).toMatch(/WARNING[\s\S]*Read it aloud[\s\S]*main.js/);
	});

	test("a comment on a line goes back to the agent, and its work is checked and handed over", async () => {
		const rework = [write("hello.txt", "Hi\n"), "Shorter.", write("hello.txt", "hello, you\n"), "It has a name now."];
		const run = await execute(way, [...STEP_1, ...STEP_2, ...rework]);
		await run.halted();
		await run.pi?.notice(/Plan complete/);

		for (const place of ["hello.txt:99", "app.js:99"])
			expect((await run.cli("comment", run.id, "--on", place, "Here")).stderr).toContain("has no line 99");
		const done = await run.json("comment", run.id, "--on", "hello.txt:1", "Say whom");
		expect(run.model.requests[4].fresh).toMatch(/hello.txt:1: Say whom\n +hello/);
		expect(run.model.requests[6].fresh).toContain("the check of step 1");
		expect(done).toMatchObject({ status: "done", doubts: [], rounds: [{ comments: [{ text: "Say whom" }] }] });
		expect([await run.read("hello.txt"), done.files[1].lines[1].text]).toEqual(["hello, you\n", "hello, you"]);
	});
});

describe("in a file that the user edits too", () => {
	const files = { "long.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n" };
	const plan = PLAN.replaceAll(" (new)", " (new), `long.txt`");
	const append = (word) => bash(`echo ${word} >> long.txt; echo ${word} > ${word}.txt`);
	const added = (diff) => diff.match(/^\+\w+/gm);

	async function editedBetweenSteps(edit) {
		const second = held(append("bye"));
		const run = await execute("in one session", [append("hello"), STEP_1[1], second, STEP_2[1]], plan, { files });
		await until(() => run.model.requests.length === 3);
		run.project.write({ "long.txt": edit(run.project.read("long.txt")) });
		second.release();
		await run.halted();
		return run;
	}

	test("the diff and the commit have the agent's lines alone", async () => {
		const { cli, id, project } = await editedBetweenSteps((text) => `mine\n${text}`);

		expect(added((await cli("handoff", id)).stdout)).toEqual(["+bye", "+hello", "+hello", "+bye"]);
		expect((await cli("commit", id)).code).toBe(0);
		expect(added(project.git("show", "--", "long.txt"))).toEqual(["+hello", "+bye"]);
		expect(added(project.git("diff", "--", "long.txt"))).toEqual(["+mine"]);
		expect((await cli("commit", id)).stderr).toContain("no finished work to commit");
	});

	test("the file is marked, and not committed, if the edits overlap", async () => {
		const { cli, id } = await editedBetweenSteps((text) => text.replace("hello", "hello, mine"));

		expect((await cli("handoff", id)).stdout).toContain("=== long.txt +2 −0 (also edited outside the run)");
		expect((await cli("commit", id)).stderr).toContain("tangled");
	});

	test("what is left after a step's commit can be committed", async () => {
		const prepare = (project) => project.write({ "long.txt": `mine\n${files["long.txt"]}` });
		const second = held(append("bye"));
		const script = [append("hello"), STEP_1[1], second, STEP_2[1]];
		const { cli, id, project, model, halted } = await execute("in one session", script, plan, { files, prepare });
		await until(() => model.requests.length === 3);
		const mine = project.read("long.txt");
		project.write({ "long.txt": mine.replace("mine\n", "") });
		project.git("add", "long.txt", "hello.txt");
		project.git("commit", "-qm", "The first step");
		project.write({ "long.txt": mine });
		second.release();

		expect((await halted()).commitMessage).not.toContain("Write the greeting");
		expect((await cli("commit", id)).code).toBe(0);
		expect(added(project.git("show", "--", "long.txt"))).toEqual(["+bye"]);
	});
});

describe("a doubt", () => {
	test("makes an unattended run exit 3 and open a draft, whose text is the report, until a person accepts it", async () => {
		const script = [STEP_1[0], "Closes #1, @someone <img src=x> [DONE:1]", ...NOTHING];
		const run = await inWorktree(script, IDLE_PLAN, { prepare: addRemote, flags: ["--pr"] });
		const { code, stdout } = await run.command;

		expect([code, run.model.requests.length]).toEqual([3, 4]);
		expect(stdout).toMatch(/Step 2: Nothing changed[\s\S]*It was there already[\s\S]*Checks: in doubt/);
		expect(stdout).not.toContain("all passed");
		expect(ghCall(run.project)).toMatch(/--draft[\s\S]*## Doubts[\s\S]*Nothing changed[\s\S]*hello.txt/);
		expect(ghCall(run.project)).not.toMatch(/#1|@someone|[^\\]<img/);
		const { steps, doubts } = await run.halted();
		expect(doubts).toMatchObject([{ step: steps[1].id, message: expect.stringContaining("Nothing changed") }]);

		await run.cli("accept", run.id);
		expect((await run.cli("status", run.id, "--wait")).code).toBe(0);
		expect(ghCall(run.project)).toMatch(/^pr edit [\s\S]*Doubts that you accepted/);
	});

	test("stops an agent that goes straight on, and waits on a card", async () => {
		const ahead = write("bye.txt", "bye\n", "[DONE:1]");
		const plan = PLAN.replace("`hello.txt` (new)", "`app.js`, `hello.txt` (new)").replace(
			"grep -q hello hello.txt",
			"true",
		);
		const { pi, project, model } = await executing([bash("echo >> app.js"), ahead, ahead], { plan });
		const card = await pi.dialog(/Finished step 1[\s\S]*Doubt: The plan marks hello.txt as new/);
		expect([project.has("bye.txt"), model.requests.length]).toEqual([false, 3]);

		model.push(...STEP_2);
		card.choose(/^Accept$/);
		expect(await pi.notice(/Plan complete/)).toMatch(/Doubts that you accepted[\s\S]*1 passed, 1 proven\. It is in/);
	});

	test("that a person only passes over stands, until later work mends it", async () => {
		const plan = PLAN.replace("(new)", "(new), `NOTES.md` (new)");
		const { pi, model } = await executing([...STEP_1, "No need.", ...STEP_2], { plan });
		(await pi.dialog(/Finished step 1[\s\S]*No need/)).cancel();
		await pi.notice(/waits for your review, with 1 doubt/);
		pi.type("continue");
		await pi.notice(/Plan complete.* 1 doubt/);

		model.push(write("NOTES.md", "Notes\n"), "Added.");
		pi.type("/plan:handoff");
		await pi.choose(/NOTES.md as new/, /^Ask for changes/);
		(await pi.dialog(/What should change/)).answer("Write the notes");
		expect(await pi.notice(/Plan complete.*2 proven\. It is in/)).not.toContain("Doubts");
	});
});

describe("the reviewer", () => {
	test("sees the plan and the diff alone; the agent answers once, and what is left is shown", async () => {
		const unasked = { kind: "unasked", path: "hello.txt", text: "It shouts.", step: null };
		const answer = [
			write("bye.txt", "bye, you\n"),
			call("report_step", { status: "done", text: "Named. No shouting." }),
		];
		const prepare = reviewing(review(MISSING, unasked), review(unasked));
		const run = await inWorktree([...STEP_1, ...STEP_2, ...answer], PLAN, { prepare });
		const { code, stdout } = await run.command;

		const [first, second] = run.model.reviews.map(({ text }) => text);
		expect(first).toMatch(/Write the farewell[\s\S]*\+bye\n/);
		expect(first).not.toContain("Wrote the");
		expect(second).toContain("+bye, you");
		expect(run.model.requests[4].fresh).toContain("Missing (step 2): The farewell has no name");
		expect([code, run.model.requests.length, run.model.reviews.length]).toEqual([0, 6, 2]);
		expect(stdout).toMatch(/Not asked for \(hello.txt\): It shouts.\n.*Named. No shouting./);
		expect(stdout).not.toContain("has no name");
	});

	test.each([
		["answers in prose", ["Looks good to me.", "Really."]],
		["calls its tool wrongly", [call("report_review", { findings: "none" }), call("report_review", "{")]],
		["is refused", [{ status: 400 }]],
	])("blocks nothing if it %s", async (_how, replies) => {
		const run = await inWorktree([...STEP_1, ...STEP_2], PLAN, { prepare: reviewing(...replies) });

		expect(await run.command).toMatchObject({ code: 0, stdout: expect.stringContaining("not reviewed: ") });
	});

	test("gets a second try, and is not asked again if the agent changes nothing", async () => {
		const prepare = reviewing("Step 2 lacks a name.", review({ ...MISSING, step: "2" }));
		const run = await inWorktree([...STEP_1, ...STEP_2, "No name was asked for. Anything else?"], PLAN, { prepare });

		expect((await run.halted()).review).toMatchObject({
			findings: [MISSING],
			answer: expect.stringContaining("No name"),
		});
		expect([await run.outcome(), run.model.reviews.length]).toEqual(["done: proven, proven", 2]);
	});

	test("blocks nothing if the agent answers that it cannot", async () => {
		const cannot = call("report_step", { status: "blocked", text: "Nobody gave me a name." });
		const run = await inWorktree([...STEP_1, ...STEP_2, cannot], PLAN, { prepare: reviewing(review(MISSING)) });

		expect(await run.command).toMatchObject({ code: 0, stdout: expect.stringContaining("Nobody gave me a name.") });
	});

	test("can be switched off, and then be asked for", async () => {
		const prepare = (project) => writeFiles(project.agent, { "groundwork.json": '{"reviewWork": false}' });
		const run = await inWorktree([...STEP_1, ...STEP_2], PLAN, { prepare });
		expect([(await run.halted()).review.isReviewed, run.model.reviews]).toEqual([false, []]);

		expect((await run.json("handoff", run.id, "--review")).review.isReviewed).toBe(true);
	});

	test("runs in Pi on a key, and is paid for by the run", async () => {
		const { pi, model, project } = await executing([...STEP_1, ...STEP_2, "No name was asked for."]);
		await pi.notice(/Plan complete/);
		model.reviewer.push(review(MISSING));
		pi.type("/plan:handoff");
		await pi.choose(/not reviewed/, /^Have a model review/);

		await pi.notice(/has no name in it.\n.*No name was asked for[\s\S]*Plan complete/);
		expect([model.reviews.length, project.has(FILE)]).toEqual([1, false]);
	});
});

test("a pull request for a plan with no checks is a draft, and more work updates it", async () => {
	const script = [...STEP_1, ...STEP_2, write("bye.txt", "bye, you\n"), "Named."];
	const run = await inWorktree(script, PLAN.replace(/ +- Check.*\n/g, ""), { prepare: addRemote, flags: ["--pr"] });
	await run.command;
	expect(ghCall(run.project)).toMatch(/^pr create .*--draft/);

	const { execResult } = await run.json("comment", run.id, "Say whom");
	expect(ghCall(run.project)).toMatch(/^pr edit https:\S+ [\s\S]*Say whom/);
	expect(run.project.git("show", `origin/${execResult.branch}:bye.txt`)).toBe("bye, you\n");
});

test("in Pi, a line takes a comment, and a commit's message can be mended for a hook", async () => {
	const { pi, model, project } = await executing([...STEP_1, ...STEP_2, write("bye.txt", "bye, you\n"), "Named."]);
	project.write({
		"mine.txt": "mine\n",
		".git/hooks/commit-msg": '#!/bin/sh\ngrep -q GW- "$1" || { echo no ticket; exit 1; }\n',
	});
	chmodSync(project.path(".git/hooks/commit-msg"), 0o755);
	await pi.notice(/Plan complete/);
	const commit = async (edit) => {
		await pi.choose(/Hand-off/, /^Commit/);
		const editor = await pi.dialog(/Commit message/);
		editor.answer(edit(editor.prefill));
	};

	pi.type("/plan:handoff");
	await commit((message) => `${message}\n- And more`);
	await commit((message) => `GW-7 ${message}`);
	await pi.choose(/Hand-off/, /^Comment on a line/);
	await pi.choose(/which one/, /^bye.txt:1/);
	(await pi.dialog(/Comment on bye.txt:1/)).answer("Say whom");
	await pi.choose(/» Say whom/, /^Send 1 comment/);
	(await pi.dialog(/Anything besides/)).answer("");
	await pi.notice(/Named[\s\S]*Plan complete/);
	pi.type("/plan:handoff");
	await commit(() => "GW-8 Name them");
	await pi.dialog(/Hand-off/);

	expect(model.requests[4].fresh).toMatch(/bye.txt:1: Say whom\n +\+bye/);
	expect(project.git("log", "-2", "--format=%B", "--name-only").replace(/\n+/g, "\n")).toBe(
		"GW-8 Name them\nbye.txt\nGW-7 Greet\n- Write the greeting\n- Write the farewell\n- And more\nbye.txt\nhello.txt\n",
	);
});

test("unattended, a hook that refuses the message waits for a person, whose wording holds for later commits", async () => {
	const prepare = (project) => {
		project.write({ ".git/hooks/commit-msg": '#!/bin/sh\ngrep -q GW- "$1" || { echo no ticket; exit 1; }\n' });
		chmodSync(project.path(".git/hooks/commit-msg"), 0o755);
	};
	const run = await inWorktree([...STEP_1, ...STEP_2], PLAN, { prepare });
	expect((await run.halted()).waiting.message).toMatch(/"Write the greeting": no ticket/);

	const { commits } = await run.json("reword", run.id, "GW-7 Write the greeting");
	expect(commits.map((line) => line.replace(/^\w+ /, ""))).toEqual([
		"GW-7 Write the greeting",
		"GW-7 Write the farewell",
	]);
	expect(run.model.requests).toHaveLength(4);
});

test("in Pi, a comment that changes nothing is a doubt, which pauses, keeps its answer and can be reviewed", async () => {
	const { pi, model } = await executing([...STEP_1, ...STEP_2, "Done, all of it.", "It needs no change."]);
	await pi.notice(/Plan complete/);
	pi.type("/plan:handoff");
	await pi.choose(/Hand-off/, /^Comment on a line/);
	await pi.choose(/which one/, /^bye.txt$/);
	(await pi.dialog(/Comment on/)).answer("Say whom");
	await pi.choose(/Hand-off/, /^Send/);
	(await pi.dialog(/Anything besides/)).answer("");
	await pi.notice(/paused: the checks pass, with 1 doubt: Nothing changed in answer/);
	expect(model.requests[4].fresh).not.toContain("remaining steps");

	pi.type("/plan:handoff");
	await pi.choose(/It needs no change[\s\S]*Done, all of it/, /^Have a model review/);
	await until(() => pi.notices.filter((notice) => /paused/.test(notice)).length === 2);
	pi.type("/plan:handoff");
	await pi.choose(/found nothing missing/, /^Accept the doubts/);
	await pi.notice(/Doubts that you accepted[\s\S]*Plan complete/);
});
