import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { bash, write } from "../../harness/model.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject } from "../../harness/project.ts";
import { done } from "../../harness/steps.ts";
import { until } from "../../harness/wait.ts";
import { FILE, held, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute } from "../ways.ts";
import { free, inParallel, part } from "../worker/side-by-side.ts";
import { launchBrowser, openPage, serve } from "./served.ts";

describe.skipIf(lacks("chromium"))("in a browser", () => {
	let browser: Browser;
	beforeAll(async () => {
		browser = await launchBrowser();
	});
	afterAll(() => browser.close());

	it("the hand-off folds a lock file, keeps a line's comment through a reload, and sends it", async () => {
		const lock = bash("seq 6000 > a.lock");
		const plan = PLAN.replace("(new)", "(new), `<b>.md`, `NOTES.md` (new)");
		const script = [lock, ...STEP_1, "<script>alert(1)</script> [DONE:1]", ...STEP_2];
		const run = await execute("in a worktree", [...script, write("bye.txt", "bye, you\n"), "Named."], plan);
		await run.halted();
		const page = await openPage(browser, (await serve(run.project)).link);
		await page.locator("#run-list").getByText("1 doubt").click();
		await page.shows("marks NOTES.md as new");
		await page.shows("<script>alert(1)</script>");
		expect(await page.getByText("+5999").count()).toBe(0);

		await page.getByText("+bye", { exact: true }).click();
		await page.locator("#line-note").fill("Say whom");
		await page.keyboard.press("Escape");
		await page.reload();
		await page.press("Ask for changes (1)");
		await page.press("Send");
		await page.shows("+bye, you");
		expect(run.model.requests[6].fresh).toMatch(/bye.txt:1: Say whom\n +\+bye/);

		await page.press("Accept the doubts");
		await page.shows("Doubts that you accepted");
		await page.locator("summary").getByText("a.lock").click();
		await page.follow("Show its 6001 lines");
		await page.shows("+5999");
		expect(page.faults).toEqual([]);
	});

	it("a run's page draws its graph live, steers one agent and stops another, and merges", async () => {
		const [claim, never] = [held(done()), held("unsent")];
		const scripts = { 1: [part(1)[0], claim, done()], 2: [never, ...part(2)] };
		const run = await inParallel([free, free, { after: [1, 2] }], scripts);
		await Promise.all([run.asked(1, 2), run.asked(2)]);
		const page = await openPage(browser, (await serve(run.project)).link);
		await page.locator("#run-list").getByText("Parts").click();
		const node = (name: string) => page.locator("#graph").getByRole("link", { name }).waitFor();
		await Promise.all([node("1. Part 1: thinking"), node("3. Part 3: after 1, 2")]);

		await page.locator("#agent-2").getByRole("button", { name: "Stop" }).click();
		await node("2. Part 2: needs you");
		await page.locator("#agent-1").getByRole("button", { name: "Steer" }).click();
		await page.locator("#tell-1-note").fill("Be brief");
		await page.press("Send");
		await until(() => run.events("steered").length);
		claim.release();
		await Promise.all([node("1. Part 1: proven"), page.shows("Step 2: you stopped its agent")]);
		expect(run.requestsOf(1)[2].fresh).toContain("Be brief");

		await page.press("Retry");
		await page.press("Merge");
		await page.shows("The plan is ticked, and archived");
		expect([run.project.read("part-3.txt"), page.faults]).toEqual(["3\n", []]);
	});

	it("review tries a check, shows it running, and edits it", async () => {
		const project = createProject({
			[FILE]: PLAN.replace("grep -q hello hello.txt", "expr 6 '*' 7; sleep 60; gone-tool"),
		});
		const page = await openPage(browser, (await serve(project)).link);
		await page.follow(FILE);
		await page.shows("gone-tool is not installed");
		await page.press("Try them all");
		await page.locator("[data-live] pre").getByText("42").waitFor();
		await page.press("Stop trying");
		await page.shows("when tried: stopped");

		await page.locator("#box-checks").getByRole("button", { name: "Edit" }).first().click();
		await page.locator("dialog[open] textarea").fill("grep -q hello hello.txt");
		await page.press("Save");
		await page.locator("#box-checks code").getByText("grep -q hello hello.txt").waitFor();
		expect([project.read(FILE), page.faults]).toEqual([PLAN, []]);
	});
});
