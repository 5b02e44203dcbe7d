import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject } from "../../harness/project.ts";
import { against, DRAFT, executor, lensOf, setUp } from "../panel/panel-model.ts";
import { FILE, held, PLAN } from "../pi/scene.ts";
import { launchBrowser, openPage, serve } from "./served.ts";

describe.skipIf(lacks("chromium"))("the board in a browser", () => {
	let browser: Browser;
	beforeAll(async () => {
		browser = await launchBrowser();
	});
	afterAll(() => browser.close());

	async function openPlan(text = PLAN, project = createProject(), options = {}) {
		const server = await serve(project);
		const page = await openPage(browser, server.link, options);
		await page.shows("No plans yet");
		project.write({ [FILE]: text });
		await page.follow(FILE);
		await page.waitForURL(/plans\/greet/);
		return { project, server, page };
	}

	it("gives another port nothing that opens the board, and keeps working in a new tab and after a reload", async () => {
		const { server, page } = await openPlan();
		const received = [];
		const other = createServer(({ headers }, response) => {
			received.push(headers.cookie, headers.authorization, headers.referer);
			response.writeHead(200, { "content-type": "text/html" }).end("<p>Dev server");
		});
		onCleanUp(() => other.close());
		await once(other.listen(0, "127.0.0.1"), "listening");

		const address = page.url();
		await page.goto(`http://127.0.0.1:${other.address().port}/`);
		expect([received.filter(Boolean), await page.evaluate("localStorage.length")]).toEqual([[], 0]);
		expect(await page.context().cookies()).toEqual([]);

		const tab = await page.context().newPage();
		await tab.goto(address);
		await tab.reload();
		expect([await tab.title(), tab.url().includes(server.token)]).toEqual(["Greet · Groundwork", false]);
		await (await openPage(browser, address)).shows("This board needs its link");
	});

	it("starts a run, watches it, approves it, and stops and resumes its execution", async () => {
		const [slow, work] = [held(DRAFT), held(undefined)];
		const { project } = await setUp({
			plan: (request) => (lensOf(request) === "scale" ? slow() : undefined),
			verify: (request) => (lensOf(request) === "feasibility" ? against("Nothing tests the window.") : undefined),
			execute: (request) => work().then(() => executor(request)),
		});
		const page = await openPage(browser, (await serve(project)).link);
		await page.getByLabel("What to plan").fill("Rate-limit login");
		await page.press("Start a run");
		await page.shows("planning 2/3");
		const nodes = () => page.locator(".node").allInnerTexts();
		expect(await nodes()).toContainEqual(expect.stringMatching(/scale\s*running/));
		expect(await nodes()).toContainEqual(expect.stringMatching(/adversary\s*done\s+[\d.]+ s\s+· \$0\.\d+/));
		await page.follow(/adversary/);
		await page.shows("Count attempts per address.");

		slow.release();
		await page.shows("feasibility: Nothing tests the window.");
		expect(await page.locator("#task-plan-adversary").getAttribute("open")).toBe("");
		await page.press("Approve");
		await page.press("Execute in a worktree");
		await page.shows("step 1/2");
		await page.press("Stop");
		await page.shows("Stopped");
		work.release();
		await page.press("Resume");
		await page.shows("The work is on");
		expect(await page.locator("ins").allInnerTexts()).toEqual(["+one", "+// limiter"]);
		expect([project.has("src/limiter.js"), page.faults]).toEqual([false, []]);
	});

	it("answers a question and comments by keyboard, and keeps the comment through a change and a reload", async () => {
		const { project, model } = await setUp();
		const queue = "\n## Discussion Queue\n\n- [ ] Q1: Which language?\n  - Options:\n    - A: Dutch\n    - B: Welsh\n";
		const { page } = await openPlan(PLAN + queue, project);
		await page.press("Save answers");
		await page.shows("Choose or type an answer first.");
		await page.getByLabel("B: Welsh").check();
		await page.press("Save answers");
		await page.shows("Run in a worktree");
		expect(project.read(FILE)).toContain("Decision: B: Welsh");

		await page.keyboard.type("jjcSay it ");
		project.write({ [FILE]: project.read(FILE).replace("1. [ ] Write", "1. [ ] Knock\n1. [ ] Write") });
		await page.shows("This plan changed while it was open.");
		await page.keyboard.type("twice");
		await page.reload();
		const asked = page.waitForEvent("dialog").then((dialog) => dialog.dismiss().then(() => dialog.message()));
		await page.press("Approve");
		expect(await asked).toMatch(/comments have not been sent/);
		await page.press("Refine (1)");
		await page.getByRole("textbox", { name: "What should change?" }).fill("Be polite");
		await page.keyboard.press("Control+Enter");
		await page.shows("Needs your decision");
		expect(model.at("plan")[0].text).toContain('Be polite\n- On step 3, "Write the farewell": Say it twice');
		expect(page.faults).toEqual([]);
	});

	it("runs a plan file in a worktree", async () => {
		const { project } = await setUp();
		const { page } = await openPlan(DRAFT, project);
		await page.press("Mint missing ids (2)");
		await page.getByText("Mint missing").waitFor({ state: "detached" });
		await page.press("Run in a worktree");
		await page.shows("Checks: all passed");
		const [download] = await Promise.all([page.waitForEvent("download"), page.follow("Download the patch")]);
		expect(readFileSync(await download.path(), "utf8")).toContain("+++ b/src/limiter.js");
		expect(project.git("log", "--format=%s", "--branches=groundwork/*")).toBe("Use it\nAdd a limiter\nStart\n");
	});

	it("shows a worktree's check results on the plan's steps, and retries from there", async () => {
		let able = false;
		const { project } = await setUp({
			execute: ({ text }) => (text.includes("Run step 2") && !able ? "[DONE:2]" : undefined),
		});
		const { page } = await openPlan(DRAFT, project);
		const planUrl = page.url();
		await page.press("Run in a worktree");
		await page.shows("check failed 3 times");
		await page.goto(planUrl);
		expect(await page.locator(".step .check").allInnerTexts()).toEqual([
			expect.stringContaining("✓ passed"),
			expect.stringContaining("✗ exit 1"),
		]);
		able = true;
		await page.press("Retry");
		await page.shows(/^Done$/);
	});

	it("fixes an ambiguous check, runs with a note, answers the agent and opens its conversation", async () => {
		const { project, model } = await setUp({
			execute: ({ text }) => (text.includes("Ten a minute") ? undefined : "How many tries?"),
		});
		const { page } = await openPlan(DRAFT.replace("limiter.js`\n2.", "limiter.js` is happy\n2."), project);
		expect(await page.getByRole("button", { name: "Run in a worktree" }).count()).toBe(0);
		await page.press("It must pass (exit 0)");
		await page.getByLabel("A note for every step").fill("Use tabs");
		await page.press("Run in a worktree");

		await page.press("Answer");
		await page.getByLabel("What should the agent know?").last().fill("Ten a minute");
		await page.press("Send and go on");
		await page.shows("The work is on");
		await page.getByRole("link", { name: "Conversation" }).first().click();
		await page.shows("How many tries?");
		expect(model.last.text).toContain("Use tabs");
		expect(page.faults).toEqual([]);
	});

	it("discards a run only once that is confirmed", async () => {
		const { project, json } = await setUp({ execute: "Which one?" });
		const { page } = await openPlan(DRAFT, project);
		await page.press("Run in a worktree");
		await page.press("Discard the run");
		expect((await json("status")).runs[0].status).toBe("needs_input");

		page.once("dialog", (dialog) => dialog.accept());
		await page.press("Discard the run");
		await page.shows("This run has ended.");
	});

	it("drops a choice whose option has changed, and keeps a comment whose step has", async () => {
		const queue = "\n## Discussion Queue\n\n- [ ] Q1: Which language?\n  - Options:\n    - A: Dutch\n";
		const { page, project } = await openPlan(PLAN + queue);
		await page.getByLabel("A: Dutch").check();
		await page.getByText("Comment", { exact: true }).first().click();
		await page.getByLabel("Comment on step 1").fill("Be warm");
		project.write({ [FILE]: (PLAN + queue).replace("Dutch", "Welsh").replace("Write the greeting", "Knock") });
		await page.shows("Your comment is now in the note");
		expect(await page.getByLabel("A: Welsh").isChecked()).toBe(false);
		expect(await page.locator("#refine-note").inputValue()).toBe("Be warm\n");
	});

	it("saves an edit that is sent before the page's scripts have come", async () => {
		const { project, page } = await openPlan();
		const scripts = Promise.withResolvers();
		await page.route("**/assets/forms.js", (route) => scripts.promise.then(() => route.continue()));
		await page.follow("Edit");
		await page.getByLabel("The plan's text").fill(PLAN.replace("Say hello", "Wave"));
		await page.press("Save");
		scripts.resolve();

		await page.waitForURL(/view=plan/, { timeout: 15_000 });
		expect(project.read(FILE)).toContain("Wave");
	});

	it("saves an edit but never over a newer file, shows the diff, and tells when the server is gone", async () => {
		const { project, page, server } = await openPlan();
		const source = page.getByLabel("The plan's text");
		await page.follow("Edit");
		await source.fill(PLAN.replace("Say hello", "Wave"));
		await page.press("Save");
		await page.waitForURL(/view=plan/);
		await page.follow("Changes");
		await page.shows("+Wave and goodbye.");

		await page.follow("Edit");
		await source.fill("My words");
		project.write({ [FILE]: PLAN.replace("Say hello", "Nod") });
		await page.shows("This plan changed while it was open.");
		await page.press("Save");
		await page.shows("so nothing was done");
		expect([await source.inputValue(), project.read(FILE)]).toEqual(["My words", expect.stringContaining("Nod")]);
		await server.stop();
		await page.shows("Disconnected");
	});

	it("keeps a plan's HTML, links and images inert, and fits a phone", async () => {
		const markup = `<script>document.title = "ran"</script> <img src="/x" onerror="document.title = 'ran'">
[link](javascript:alert(1)) [near](/sessions) ![picture](http://127.0.0.1:1/a.png) ${"wide".repeat(100)}`;
		const text = `${PLAN.replace("Greet", "</title><b>Greet</b>").replace("Say hello", markup)}   - </textarea><b>x</b>\n`;
		const { page, server } = await openPlan(text, undefined, { viewport: { width: 360, height: 700 } });
		await page.shows('<script>document.title = "ran"</script>');
		expect(await page.locator("main :is(script, img, b, .prose a[href])").count()).toBe(0);
		expect(await page.evaluate("[document.title, document.documentElement.scrollWidth]")).toEqual([
			"</title><b>Greet</b> · Groundwork",
			360,
		]);
		await page.follow("Edit");
		expect([await page.getByLabel("The plan's text").inputValue(), page.faults]).toEqual([text, []]);
		await page.goto(`${server.origin}/board/plans/gone`);
		await page.shows('This project has no plan "gone"');
	});
});
