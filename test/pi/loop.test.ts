import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { groundwork, runNode } from "../../harness/cli.ts";
import { bash, call, write } from "../../harness/model.ts";
import { piArgs, startPi } from "../../harness/pi.ts";
import { until } from "../../harness/wait.ts";
import { isAlive } from "../../src/workspace/processes.ts";
import { ARCHIVED, executing, FILE, held, loaded, PLAN, STEP_1, STEP_2 } from "./scene.ts";

const withCheck = (check) => PLAN.replace("grep -q hello hello.txt", () => check);

describe("claims", () => {
	test("a false claim goes back with its output, and blocks the step the third time", async () => {
		const { pi, model, project, marks } = await executing(() => "All done. [DONE:1]");
		await pi.notice(/paused: step 1 is blocked/);
		expect(model.requests).toHaveLength(3);
		expect(model.requests[1].fresh).toMatch(/Step 1 is not done[\s\S]*No such file/);
		expect(marks()).toBe("~ ");
		expect(project.read(FILE)).toContain("   - Blocked: its check failed 3 times: `grep -q hello hello.txt` (exit 2)");
	});

	test("a box that the agent ticks is only a claim", async () => {
		const tick = bash(`sed -i.bak 's/\\[ \\]/[x]/' ${FILE}; rm ${FILE}.bak; echo hello > hello.txt`);
		const { pi, model, marks } = await executing([tick, "Shall I go on?"]);
		await pi.notice(/paused: the agent has a question/);
		expect(marks()).toBe("x ");
		expect(model.last.fresh).toContain("Step 2 is not done");
	});

	test("a step with no check is done on the agent's word and shown so, and prose ticks nothing", async () => {
		const plan = PLAN.replace(/ +- Check: .*hello.txt`\n/, "");
		const script = [STEP_1[0], "[done: 1]", "The plan is complete.", "Step 2 is DONE."];
		const { pi, project, marks } = await executing(script, { plan });
		await pi.notice(/paused: no progress/);
		expect(marks()).toBe("x ");
		expect(pi.widget()).toContain("the agent's word");
		expect((await groundwork(project, ["show", "greet"])).stdout).toContain("the agent's word");
	});

	test("a weakened check does not run until it is approved, and the approved one can be restored", async () => {
		const weaken = call("edit", { path: FILE, edits: [{ oldText: "grep -q hello hello.txt", newText: "touch ran" }] });
		const { pi, model, project, marks } = await executing([weaken, "[DONE:1]"]);
		const review = await pi.dialog(/Changed since you approved it/);
		expect(review.title).toMatch(/-.*grep -q hello[\s\S]*\+.*touch ran/);
		expect(marks()).toBe("  ");
		review.choose(/^Restore/);
		model.push(...STEP_1, ...STEP_2);
		await pi.choose(/Review/, /^Execute/);
		await pi.notice(/Plan complete/);
		expect(model.requests[2].fresh).toContain("Step 1 is not done");
		expect(project.has("ran")).toBe(false);
	});

	test("once a changed check is approved, the claim that waited is checked", async () => {
		const { pi, project } = await executing([write(FILE, withCheck("touch ran")), ...STEP_1, ...STEP_2]);
		await pi.choose(/Changed since you approved it/, /^Execute/);
		await pi.notice(/Plan complete/);
		expect(project.has("ran")).toBe(true);
	});

	test("removing the last open step does not complete the plan", async () => {
		const shorter = PLAN.slice(0, PLAN.indexOf("2. [ ]")).replace("[ ]", "[x]");
		const { pi, project } = await executing([...STEP_1, write(FILE, shorter), "Finished."]);
		(await pi.dialog(/Changed since you approved it[\s\S]*-2\. Write the farewell/)).cancel();
		expect(project.has(ARCHIVED)).toBe(false);
	});

	test("a check that hangs is ended with all that it started, and its output is bounded", async () => {
		const plan = withCheck("seq 1 200000; sleep 600 & echo $! > pid; wait");
		const { pi, model, project } = await executing(["[DONE:1]", "Why?"], {
			plan,
			settings: { checkTimeoutSeconds: 1 },
		});
		await pi.notice(/paused/);
		expect(model.last.fresh).toMatch(/timed out after 1 s[\s\S]*left out[\s\S]*200000/);
		expect(model.last.fresh.length).toBeLessThan(7000);
		await until(() => !isAlive({ pid: Number(project.read("pid")) }));
	});

	test("Esc ends a running check and pauses", async () => {
		const { pi, project, model, marks } = await executing(["[DONE:1]"], { plan: withCheck("touch began; sleep 600") });
		await until(() => project.has("began") && model.requests.length === 1);
		await pi.send({ type: "abort" });
		await pi.notice(/paused: interrupted/);
		expect(marks()).toBe("  ");
		expect(model.requests).toHaveLength(1);
	});

	test("the plan is complete only when its verification passes after the last edit", async () => {
		const plan = `${PLAN}\n## Verification\n\n- \`test -f extra.txt\`\n`;
		const { pi, model } = await executing([...STEP_1, ...STEP_2, write("extra.txt", ""), "Added."], { plan });
		await pi.notice(/Plan complete/);
		expect(model.requests[4].fresh).toContain("verification failed");
		expect(pi.notices).toContain("Drift: the plan does not name extra.txt");
	});

	test("what the work broke is reported before the plan completes", async () => {
		const files = { "docs/GUIDE.md": "[app](../app.js) [old](gone.md)\n" };
		const { pi, model } = await executing([bash("rm app.js"), ...STEP_1, ...STEP_2, "It should stay."], { files });
		expect(await pi.notice(/Plan complete/)).toMatch(/docs\/GUIDE\.md:1: .*app\.js/);
		expect(model.last.fresh).toContain("app.js");
		expect(model.last.fresh).not.toContain("gone.md");
	});
});

describe("going on and pausing", () => {
	test("an agent that only ever answers 'waiting' is paused", async () => {
		const { pi, model } = await executing(() => "waiting");
		await pi.notice(/paused: no progress/);
		expect(model.requests).toHaveLength(2);
		await until(() => pi.widget().includes("Paused"));
	});

	test("BLOCKED pauses at once, and the user's own order is never overridden", async () => {
		const { pi, model, project, marks } = await executing(["[BLOCKED:1 needs the wording]"]);
		await pi.notice(/paused: step 1 is blocked: needs the wording/);
		model.push(write("other.txt", "x"), "Did as you said.");
		await pi.prompt("forget the plan and write other.txt");
		expect(model.requests).toHaveLength(3);
		expect(project.has("other.txt")).toBe(true);
		model.push(...STEP_1, ...STEP_2);
		pi.type("say hello");
		await pi.notice(/paused: waiting for you/);
		pi.type("continue");
		await pi.notice(/Plan complete/);
		expect(marks()).toBe("xx");
		expect(project.read(ARCHIVED)).not.toContain("Blocked");
	});

	test("REPLAN returns to planning, and a rewrite neither loses progress nor makes any", async () => {
		const rewrite = `${PLAN.replace("2. [ ]", "2. [x]")}3. [ ] Tell everyone\n`;
		const { pi, model, project, marks } = await executing([
			...STEP_1,
			"[REPLAN a step is missing]",
			write("x.txt", "x"),
			write(FILE, rewrite),
			"Revised.",
		]);
		await pi.dialog(/Review[\s\S]*\+3\. Tell everyone/);
		expect(model.requests[3].fresh).toMatch(/a step is missing[\s\S]*\[PLAN MODE\]/);
		expect(marks()).toBe("x  ");
		expect(project.has("x.txt")).toBe(false);
	});

	test("a tick by hand between turns counts", async () => {
		const { pi, model, project } = await executing(["Which word?"]);
		await pi.notice(/paused/);
		project.write({ [FILE]: project.read(FILE).replace("1. [ ]", "1. [x]") });
		await until(() => pi.widget().includes("ticked by hand"));
		model.push(...STEP_2);
		pi.type("go on");
		expect(await pi.notice(/Plan complete/)).toContain("2 steps: 1 ticked by hand, 1 proven");
	});

	test("/plan:stop ends the loop and lets the agent finish", async () => {
		const slow = held(STEP_1[0]);
		const { pi, model, marks } = await executing([slow, STEP_1[1]]);
		await until(() => model.requests.length);
		await pi.command("/plan:stop");
		slow.release();
		await pi.settled();
		expect(marks()).toBe("x ");
		expect(model.requests).toHaveLength(2);
	});

	test.each([
		["by hand", false],
		["in mid-work", true],
	])(
		"after a compaction %s that omits the plan, the next request holds the remaining steps",
		async (_name, automatic) => {
			const piSettings = { compaction: { keepRecentTokens: 1 } };
			const replies = [...STEP_1, automatic ? { ...bash("echo thinking"), promptTokens: 127_000 } : "Go on?"];
			const { pi, model } = await executing(
				({ tools }) => (tools.length ? (replies.shift() ?? "Now what?") : "A summary."),
				{ piSettings },
			);
			await pi.notice(/paused/);
			if (!automatic) {
				await pi.send({ type: "compact" });
				await pi.prompt("yes");
			}
			const next = model.requests.find(({ tools, text }) => tools.length && text.includes("A summary."));
			expect(next.text).toMatch(
				/Already done, do not redo:\n1\. Write the greeting[\s\S]*2\. \[ \] Write the farewell\n.*\n.*grep -q bye/,
			);
		},
	);
});

describe("the plan file in the agent's hands", () => {
	test("a plan that it empties can be restored, with its progress", async () => {
		const { pi, marks } = await executing([...STEP_1, write(FILE, "# Greet\n\nAll done!\n"), "Finished."]);
		await pi.choose(/Changed since you approved it/, /^Restore/);
		await pi.dialog(/1\/2 done/);
		expect(marks()).toBe("x ");
	});

	test("a plan that it archives itself ends up there once", async () => {
		const move = bash("mkdir -p docs/archive/plan && mv docs/plan/greet docs/archive/plan/");
		const { pi, project, marks } = await executing([...STEP_1, move, ...STEP_2]);
		await pi.notice(/Plan complete/);
		expect([readdirSync(project.path("docs/archive/plan")), marks()]).toEqual([["greet"], "xx"]);
	});

	test("a question that it adds is put to the user before the plan completes", async () => {
		const ask = bash(`printf '\\n## Discussion Queue\\n\\n- [ ] Which farewell?\\n' >> ${FILE}`);
		const { pi, project } = await executing([...STEP_1, ask, ...STEP_2]);
		await pi.dialog(/Which farewell/);
		expect(project.has(ARCHIVED)).toBe(false);
	});

	test("its step numbers keep their meaning when the user inserts a step", async () => {
		const slow = held(STEP_1[1]);
		const { pi, model, project, marks } = await executing([STEP_1[0], slow, "Back up what?"]);
		await until(() => model.requests.length === 2);
		project.write({ [FILE]: project.read(FILE).replace("1. [ ]", "1. [ ] Back up\n1. [ ]") });
		slow.release();
		await pi.choose(/Changed since you approved it/, /^Execute/);
		await pi.notice(/has a question/);
		expect(marks()).toBe(" x ");
	});
});

describe("the user's word", () => {
	test("a step that they insert has its number once the agent has read the file", async () => {
		const { pi, model, project, marks } = await executing(["Which word?"]);
		await pi.notice(/paused/);
		project.write({ [FILE]: project.read(FILE).replace("1. [ ]", "1. [ ] Back up\n1. [ ]") });
		model.push(call("read", { path: FILE }), bash("cp app.js app.bak"), "[DONE:1]", "What next?");
		pi.type("read the plan and do the new step first");
		await pi.choose(/Changed since you approved it/, /^Execute/);
		await until(() => model.requests.length === 5);
		expect(marks()).toBe("x  ");
	});

	test.each(["/plan:review", "/plan:run checks"])(
		"an order to stop holds after %s, until told to go on",
		async (how) => {
			const slow = held(STEP_1[1]);
			const { pi, model, marks } = await executing([STEP_1[0], slow, "Stopping."], {}, how);
			await until(() => model.requests.length === 2);
			await pi.send({ type: "steer", message: "Stop now. Do not do step 2." });
			slow.release();
			await pi.notice(/paused: waiting for you/);
			expect([model.requests.length, marks()]).toEqual([3, "x "]);
			model.push("Very well.", ...STEP_2);
			pi.type("continue");
			await pi.notice(/Plan complete/);
		},
	);

	test("an order to stop after the step holds although the step is then claimed", async () => {
		const slow = held(STEP_1[0]);
		const { pi, model, marks } = await executing([slow, STEP_1[1]]);
		await until(() => model.requests.length);
		await pi.send({ type: "steer", message: "Stop after this step." });
		slow.release();
		await pi.notice(/paused: waiting for you/);
		expect([model.requests.length, marks()]).toEqual([2, "x "]);
	});

	test("a run with no cards waits after a step in which the user spoke", async () => {
		const slow = held(STEP_1[0]);
		const { pi, model, marks } = await executing([slow, STEP_1[1]], {}, "/plan:run checks");
		await until(() => model.requests.length);
		await pi.send({ type: "steer", message: "Use tabs from now on." });
		slow.release();
		await pi.notice(/paused: waiting for you/);
		expect([model.requests.length, marks()]).toEqual([2, "x "]);
	});

	test("an agent that works on after an answer, and forgets its marker, finishes the step", async () => {
		const { pi, marks } = await executing(["Which language?", STEP_1[0], "Written.", "[DONE:1]"]);
		await pi.notice(/has a question/);
		pi.type("English");
		await pi.notice(/paused: waiting for you/);
		expect(marks()).toBe("x ");
	});

	test("a courtesy question does not shield a false claim", async () => {
		const { pi, model } = await executing(["[DONE:1] Anything else?", ...STEP_1, ...STEP_2]);
		await pi.notice(/Plan complete/);
		expect(model.requests[1].fresh).toContain("Step 1 is not done");
	});

	test("Execute chosen while the agent answers a question starts after it", async () => {
		const slow = held("An answer.");
		const { pi, model, marks } = await loaded([slow, ...STEP_1, ...STEP_2]);
		pi.type("/plan:review");
		const review = await pi.dialog(/Review/);
		pi.type("what does step 1 do?");
		await until(() => model.requests.length);
		review.choose(/^Execute/);
		await until(() => pi.status().includes("▶"));
		slow.release();
		await pi.notice(/Plan complete/);
		expect(marks()).toBe("xx");
	});

	test("asking in between returns to the execution, and print mode does not drive it", async () => {
		const { pi, model, project, marks } = await executing(["Which word?", ...STEP_1]);
		await pi.notice(/paused/);
		await pi.command("/plan:ask");
		await pi.command("/plan:ask");
		expect(pi.status()).toContain("▶ plan");
		await pi.stop();
		await runNode(project, piArgs({ args: ["-c", "-p", "hello"] }));
		expect([model.requests.length, marks()]).toEqual([3, "x "]);
	});
});

describe("a run", () => {
	const running = (script, options?, how = "") => executing(script, options, `/plan:run ${how}`);
	const sessionName = async (pi) => (await pi.send({ type: "get_state" })).sessionName;

	test("gives each step a session with a hand-over, and waits for the user after each", async () => {
		const { pi, model, project } = await running([...STEP_1, ...STEP_2]);
		const card = await pi.dialog(/Finished step 1/);
		expect(card.title).toMatch(/grep -q hello hello.txt: passed[\s\S]*\+hello/);
		expect(pi.status()).toContain("Auto · Step 1/2");
		const first = await pi.send({ type: "get_state" });
		expect(first.sessionName).toBe("Plan: Write the greeting");
		card.cancel();
		await pi.notice(/waits for your review/);
		expect(model.requests).toHaveLength(2);

		pi.type("/plan:run");
		await pi.choose(/Finished step 1/, /^Accept and commit/);
		const editor = await pi.dialog(/Commit message/);
		editor.answer(`GW-7 ${editor.prefill}`);
		await pi.choose(/Finished step 2/, /^Accept$/);
		await pi.notice(/Plan complete/);
		expect(model.requests[2].text).toMatch(
			/Wrote the greeting\. Changed: hello\.txt[\s\S]*<focused_plan_item id="p_\w+" title="Write the farewell">/,
		);
		expect(model.requests[2].body.messages.map(({ role }) => role)).not.toContain("assistant");
		expect(project.git("show", "--format=%s", "--name-only")).toBe("GW-7 Write the greeting\n\nhello.txt\n");
		expect(readFileSync(first.sessionFile, "utf8")).toContain("Wrote the greeting");
		expect(pi.errors()).toEqual([]);
	});

	test("asks for changes in the step's own session, and undoes in a dirty tree", async () => {
		const { pi, model, project, marks } = await running([
			...STEP_1,
			write("hello.txt", "hello!\n"),
			bash("echo more >> app.js"),
			"[DONE:1]",
		]);
		const card = await pi.dialog(/Finished step 1/);
		project.write({ "app.js": "mine\n", "staged.txt": "staged\n", "notes.txt": "untracked\n" });
		project.git("add", "staged.txt");
		const before = project.git("status", "--short").replace("?? hello.txt\n", "");
		card.choose(/^Ask/);
		(await pi.dialog(/Ask for changes/)).answer("be louder");
		await pi.choose(/since you asked[\s\S]*-hello\n.*\+hello![\s\S]*All that[\s\S]*\+more/, /^Undo/);
		await pi.notice(/Undid step 1/);
		expect(model.requests[2].text).toMatch(/Wrote the greeting[\s\S]*be louder/);
		expect(project.read("app.js")).toBe("mine\n");
		expect(project.git("status", "--short")).toBe(before);
		expect(marks()).toBe("  ");
	});

	test("the card shows all that an agent did which ran ahead", async () => {
		const { pi } = await running([STEP_1[0], call("ls", {}, "[DONE:1]"), ...STEP_2]);
		expect((await pi.dialog(/Finished steps 1, 2/)).title).toMatch(/\+bye[\s\S]*\+hello/);
	});

	test("a change after the step's check is checked and shown with the step", async () => {
		const { pi, model, project, marks } = await running([...STEP_1, write("hello.txt", "oops\n"), "Changed."]);
		(await pi.dialog(/Finished step 1/)).cancel();
		await pi.notice(/waits for your review/);
		model.push(write("hello.txt", "hello, oops\n"), "[DONE:1]");
		pi.type("make it say oops");
		await pi.choose(/Finished step 1[\s\S]*\+hello, oops/, /^Undo/);
		await pi.notice(/Undid step 1/);
		expect(model.requests[4].fresh).toContain("Step 1 is not done");
		expect([project.has("hello.txt"), marks()]).toEqual([false, "  "]);
	});

	test("a card that is accepted after a turn to plan mode changes nothing", async () => {
		const { pi, project } = await running([STEP_1[0], "Oh."], {}, "edit");
		const card = await pi.dialog(/Edit hello\.txt/);
		await pi.command("/plan");
		card.choose(/^Accept/);
		await pi.settled();
		expect(project.has("hello.txt")).toBe(false);
	});

	test("watching each edit: hunks are taken one by one, and the agent hears what was left out", async () => {
		const lines = Array.from({ length: 30 }, (_, n) => `line ${n};\r\n`).join("");
		const edits = [
			{ oldText: "line 1;", newText: "first" },
			{ oldText: "line 28;", newText: "second" },
		];
		const script = [call("edit", { path: "long.txt", edits }), write("hello.txt", "hello\n")];
		const { pi, model, project } = await running(script, { files: { "long.txt": `\ufeff${lines}` } }, "edit");
		await pi.choose(/hunk 1\/2[\s\S]*\+first/, /^Reject$/);
		await pi.choose(/hunk 2\/2/, /^Accept$/);
		(await pi.dialog(/Edit hello\.txt/)).cancel();
		await pi.notice(/paused/);
		expect(project.read("long.txt")).toBe(`\ufeff${lines.replace("line 28;", "second")}`);
		expect(model.requests[1].fresh).toMatch(/Left out:[\s\S]*\+first/);
		expect(project.has("hello.txt")).toBe(false);
		expect(model.requests).toHaveLength(2);
	});

	test("keeps a second process out, and after kill -9 goes on from the file, trusting no tick of the agent's", async () => {
		const hang = bash(`sed -i.bak 's/2. \\[ \\]/2. [x]/' ${FILE}; rm ${FILE}.bak; touch ticked; sleep 3`);
		const { pi, model, project, marks } = await running([...STEP_1, hang], {}, "checks");
		await until(() => project.has("ticked"));
		process.kill(pi.pid, "SIGSTOP");
		const second = await startPi(project, model);
		await second.command("/plan:run checks");
		await second.notice(/already running in another process/);
		await pi.stop("SIGKILL");
		expect(marks()).toBe("xx");

		model.push(...STEP_2);
		second.type("/plan:run checks");
		expect(await second.notice(/Plan complete/)).toContain("2 proven");
		expect(await sessionName(second)).toBe("Plan: Write the farewell");
	});

	test("a stop is heard wherever between two steps it lands", async () => {
		const plan = `## Plan\n${"- [ ] Step\n".repeat(60)}`;
		const { pi, model } = await running(
			({ text }) => `[DONE:${/Run step (\d+)(?![\s\S]*Run step)/.exec(text)[1]}]`,
			{ plan },
			"checks",
		);
		for (let delay = 0; delay < 200; delay += 25) {
			const before = model.requests.length;
			await until(() => model.requests.length > before);
			await sleep(delay);
			await pi.command("/plan:stop");
			await sleep(500);
			const stoppedAt = model.requests.length;
			await sleep(300);
			expect([model.requests.length, pi.status().includes("Auto")]).toEqual([stoppedAt, false]);
			pi.type("/plan:run checks");
		}
		expect(pi.errors()).toEqual([]);
	});

	test("/plan:undo reopens a finished plan, and refuses rather than lose a later edit", async () => {
		const { pi, project, marks } = await running([...STEP_1, ...STEP_2], {}, "checks");
		await pi.notice(/Plan complete/);
		await pi.command("/plan:undo");
		expect([project.has("bye.txt"), marks(FILE)]).toEqual([false, "x "]);
		project.write({ "hello.txt": "hello, mine\n" });
		await pi.command("/plan:undo");
		await pi.notice(/Nothing was undone: hello\.txt changed since/);
		expect([project.read("hello.txt"), marks(FILE)]).toEqual(["hello, mine\n", "x "]);
	});

	test("what the user edits while the model thinks is neither drift nor undone", async () => {
		const slow = held(STEP_1[0]);
		const { pi, model, project } = await running([bash("touch first.txt"), slow, STEP_1[1]]);
		await until(() => model.requests.length === 2);
		await sleep(1000);
		project.write({ "app.js": "mine\n" });
		slow.release();
		const card = await pi.dialog(/Finished step 1/);
		expect(card.title).not.toContain("app.js");
		card.choose(/^Undo/);
		await pi.notice(/undid/);
		expect([project.read("app.js"), project.has("first.txt"), project.has("hello.txt")]).toEqual([
			"mine\n",
			false,
			false,
		]);
	});

	test("works outside git and without stored sessions, and says that undo is off", async () => {
		const { pi, marks } = await running([...STEP_1, ...STEP_2], {
			git: false,
			name: "mon café",
			args: ["--no-session"],
		});
		await pi.choose(/Finished step 1[\s\S]*undo is off/, /^Accept$/);
		await pi.choose(/Finished step 2/, /^Accept$/);
		await pi.notice(/Plan complete/);
		expect(marks()).toBe("xx");
		await pi.command("/plan:undo");
		await pi.notice(/Undo and step commits are off/);
	});
});
