import { chmodSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { PACKAGE } from "../../harness/cli.ts";
import { startModel, write } from "../../harness/model.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject, writeFiles } from "../../harness/project.ts";
import { openTerminal, startTerminal } from "../../harness/terminal.ts";
import { until } from "../../harness/wait.ts";
import { FILE, held, PLAN, STEP_1, STEP_2 } from "./scene.ts";

/** Waits for a screen, and then as a person would before deciding. */
async function read(terminal, text) {
	await terminal.shows(text);
	await sleep(600);
	return terminal.screen();
}

describe.skipIf(lacks("tmux"))("in a real terminal", () => {
	test.each([
		[60, "fullscreen"],
		[200, "regular"],
	])("the review fits %i columns (%s), keeps escape codes inert, scrolls and executes", async (columns, tuiMode) => {
		const prose = `\u001b]0;owned\u0007\u001b[2J\u001b[31m${"挨拶を追加する🙂".repeat(30)}\n\n${"- filler\n".repeat(40)}`;
		const plan = PLAN.replace("Say hello and goodbye.", prose).replace("the greeting", "the 挨拶\u001b[5m");
		const project = createProject();
		const model = await startModel([write(FILE, plan), "Done.", ...STEP_1, ...STEP_2]);
		const terminal = await startTerminal(project, model, { columns, rows: 24, piSettings: { tuiMode } });
		terminal.press("C-M-p");
		await terminal.shows("⏸ plan");
		await terminal.submit("greet people");
		const top = (await read(terminal, "Review plan: Greet")).split("\n");
		expect(top[0]).toContain("Review plan: Greet");
		expect(top.join("\n")).toMatch(/挨拶を追加する[\s\S]*Execute \(e\) +Stay \(s\) +Refine \(r\) +Cancel \(c\)/);
		expect(top.join("\n")).not.toContain("owned");
		terminal.press("End");
		await terminal.shows("step 2  $ grep -q bye bye.txt");
		terminal.press("Right", "Tab");
		await terminal.shows("›Refine");
		terminal.press("Left", "Left", "Enter");
		await terminal.shows("Plan complete");
		expect(project.read("bye.txt")).toBe("bye\n");
	});

	test("keys typed while the review appears do not approve it", async () => {
		const ending = held("Done.");
		const model = await startModel([write(FILE, PLAN), ending]);
		const terminal = await startTerminal(createProject(), model, { args: ["--plan"] });
		await terminal.submit("greet people");
		await until(() => model.requests.length === 2);
		terminal.type("one more");
		ending.release();
		for (let after = 0; after < 10; after += terminal.screen().includes("Review plan") ? 1 : 0) {
			terminal.press("e");
			await sleep(50);
		}
		terminal.press("Enter", "Escape");
		await terminal.shows("one more");
		expect(model.requests).toHaveLength(2);
		expect(terminal.screen()).toContain("⏸ plan");
	});

	test("a path completes with Tab, $EDITOR edits the plan, and the change is one key away", async () => {
		const project = createProject({ [FILE]: PLAN });
		const editor = path.join(project.home, "editor");
		writeFiles(project.home, { editor: '#!/bin/sh\necho "3. [ ] Tell everyone" >> "$1"\n' });
		chmodSync(editor, 0o755);
		const terminal = await startTerminal(project, await startModel(), { env: { EDITOR: editor } });
		terminal.type("/plan gre");
		await terminal.shows(FILE);
		terminal.press("Tab");
		await terminal.shows(`/plan ${FILE}`);
		terminal.press("Enter");
		await terminal.shows("Loaded");
		await terminal.submit("/plan:review");
		await read(terminal, "Review plan");
		terminal.press("o");
		await read(terminal, "d shows how");
		terminal.press("d");
		expect(await terminal.shows("Changed since you last saw it")).toContain("+3. Tell everyone");
	});

	test("the widget shows a window of a long plan, and /todos follows the file and ticks by hand", async () => {
		const steps = Array.from({ length: 40 }, (_, n) => `- [${n < 20 ? "x" : " "}] Task ${n + 1}\n`).join("");
		const project = createProject({ [FILE]: `# Plan: Long\n\n${steps}` });
		const terminal = await startTerminal(project, await startModel(), { columns: 60, rows: 24 });
		await terminal.submit(`/plan ${FILE}`);
		expect(await terminal.shows("18 earlier, 16 more")).toContain("☐ 21. Task 21");
		await terminal.submit("/todos");
		await terminal.shows("Mint missing ids (40)");
		await terminal.shows("▌ ☐ 21. Task 21");
		project.write({ [FILE]: project.read(FILE).replace("Task 21", "Renamed") });
		await terminal.shows("▌ ☐ 21. Renamed");
		terminal.press("x");
		await terminal.shows("21/40 done");
		expect(project.read(FILE)).toMatch(/- \[x\] Renamed <!-- id: p_/);
	});

	test("with no model configured, starting runs the demo to its end", async () => {
		const terminal = openTerminal(createProject(), [process.execPath, path.join(PACKAGE, "demo", "start.ts")]);
		for (const screen of ["DEMO: a scripted model", "Question 1/1", "Review plan"]) {
			await read(terminal, screen);
			terminal.press("Enter");
		}
		expect(await terminal.shows("Plan complete")).toContain("4 proven");
	});

	test("the demo runs its steps side by side, and merges them", async () => {
		const terminal = openTerminal(createProject(), [process.execPath, path.join(PACKAGE, "demo", "start.ts")]);
		for (const [screen, key] of [
			["DEMO: a scripted model", "Enter"],
			["Question 1/1", "Enter"],
			["Order: 1, 4 → 2, 3", "b"],
		]) {
			await read(terminal, screen);
			terminal.press(key);
		}
		await terminal.shows(/▸ +1\. Add a sliding.*\n.*▸ +4\. Describe the limit/);
		await terminal.shows("4 steps: 4 proven");
		await terminal.submit("/plan:handoff");
		await read(terminal, "Merge (g)");
		terminal.press("g");
		expect(await terminal.shows("The plan is ticked, and archived")).toContain("into main");
	});
});
