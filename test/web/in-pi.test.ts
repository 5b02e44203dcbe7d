import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { bash, call, startModel, write } from "../../harness/model.ts";
import { lacks } from "../../harness/programs.ts";
import { createProject } from "../../harness/project.ts";
import { startTerminal } from "../../harness/terminal.ts";
import { until } from "../../harness/wait.ts";
import { ARCHIVED, FILE, held, loaded, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { client, LINK, launchBrowser, openPage } from "./served.ts";

async function withBoard(script, options?) {
	const scene = await loaded(script, options);
	await scene.pi.command("/plan:board");
	return { ...scene, board: client(LINK.exec(await scene.pi.notice(LINK))[0]) };
}

async function browse(link) {
	const browser = await launchBrowser();
	onCleanUp(() => browser.close());
	const page = await openPage(browser, link);
	await page.follow("Greet");
	return page;
}

describe("/plan:board", () => {
	it("keeps the token from the agent, the checks and the disk, and the agent from approving", async () => {
		const token = "token-5f1c9e77";
		const plan = PLAN.replace("grep -q hello hello.txt", "env; false");
		const { board, model, pi, project } = await withBoard([], { plan, env: { GROUNDWORK_TOKEN: token } });
		const { revision } = await board.get("/plans/greet");
		model.push(
			bash("env"),
			call("read", { path: `/proc/${pi.pid}/environ` }),
			bash(`curl -s ${board.origin}/plans/greet`),
			bash(`curl -s -d '{"revision": "${revision}"}' ${board.origin}/plans/greet/approve`),
			"I could not.",
		);
		await pi.prompt("Look around");
		expect(model.last.text).toContain("Open the link");
		expect([board.token, (await board.get("/plans/greet")).approval]).toEqual([token, "none"]);

		model.push(bash("env"), "[DONE:1]", "Shall I go on?");
		await board.decide("greet", "approve");
		await pi.notice(/paused/);
		expect((await board.get("/plans/greet")).steps[0].results[0].output).toContain("HOME=");
		const files = readdirSync(path.dirname(project.root), { recursive: true, withFileTypes: true });
		const stored = files
			.filter((each) => each.isFile())
			.map((each) => readFileSync(path.join(each.parentPath, each.name)));
		expect(stored.join()).toContain("Look around");
		expect(stored.join() + JSON.stringify(model.requests)).not.toContain(token);
	});

	it("sends answers, comments and a rejection to the session, also after it was replaced", async () => {
		const busy = held("Noted.");
		const plan = `${PLAN}\n## Discussion Queue\n\n- [ ] Q1: Which language?\n- [ ] Q2: How loud?\n`;
		const { board, model, pi, project } = await withBoard([busy, "Revised.", "Hello."], { plan });
		const answers = ["Welsh", "Softly"].map((text, index) => ({ question: index + 1, status: "answered", text }));
		await board.decide("greet", "answers", { answers });
		await until(() => model.last);
		expect(model.last.fresh).toMatch(/Decided: Welsh[\s\S]*Decided: Softly/);
		expect((await board.decide("greet", "approve")).body.error).toMatch(/agent is working/);
		busy.release();
		await pi.dialog(/Review/);

		await pi.send({ type: "new_session" });
		await board.decide("greet", "refine", { note: "Shorter", comments: [{ step: 2, text: "Wave too" }] });
		await until(() => model.requests.length === 2);
		expect(model.last.text).toContain("Shorter\n- Step 2 (Write the farewell): Wave too");
		await until(async () => (await board.decide("greet", "reject", { note: "Not needed" })).status === 200);
		await pi.prompt("Hi");
		expect([project.has(ARCHIVED), model.last.text]).toEqual([true, expect.stringContaining("Not needed")]);
		expect(pi.errors()).toEqual([]);

		await pi.stop();
		await expect(fetch(`${board.origin}/health`)).rejects.toThrow();
	});

	it.skipIf(lacks("chromium"))("drives the loop across its sessions with Run, Accept and Stop", async () => {
		const second = held("Let me think.");
		const script = [write("extra.txt", "x"), ...STEP_1, second, ...STEP_2];
		const { board, pi, marks, model } = await withBoard(script);
		const page = await browse(board.link);
		await page.press("Run step by step");
		await page.shows("What step 1 changed");
		await page.shows("Drift: the plan does not name extra.txt");
		await page.shows(/✓ passed/);
		await page.press("Stop");
		await pi.notice(/loop has stopped/);
		pi.notices.length = 0;
		await page.press("Run step by step");
		await page.press("Accept and go on");
		await until(() => model.requests.length === 4);
		await page.shows("Executing in Pi");
		await page.press("Stop");
		await pi.notice(/loop has stopped/);
		second.release();
		await page.shows("Run step by step");
		expect([marks(), model.requests.length]).toEqual(["x ", 4]);

		await board.decide("greet", "run", { watch: "checks" });
		await page.shows("This plan is in the archive.");
		expect([marks(), pi.errors(), page.faults]).toEqual(["xx", [], []]);
	});

	it("stops a run that is changing sessions", async () => {
		const plan = `# Plan: Greet\n\n${Array.from({ length: 100 }, (_, index) => `${index + 1}. [ ] Part ${index}\n`).join("")}`;
		const { board, model } = await withBoard(({ text }) => `[DONE:${/Run step (\d+)/.exec(text)[1]}]`, { plan });
		for (const delay of [0, 10, 20, 35, 50]) {
			const before = model.requests.length;
			await until(async () => (await board.decide("greet", "run", { watch: "checks" })).status === 200);
			await until(() => model.requests.length > before);
			await sleep(delay);
			expect((await board.post("/plans/greet/stop")).status).toBe(200);
			expect((await board.post("/plans/greet/stop")).status).toBe(409);
		}
	});

	it.skipIf(lacks("tmux"))("closes the terminal's review on approval, also after /reload", async () => {
		const project = createProject({ [FILE]: PLAN });
		const terminal = await startTerminal(project, await startModel([...STEP_1, ...STEP_2]));
		await terminal.submit("/plan:board");
		const board = client(LINK.exec(await terminal.shows(LINK))[0]);
		await terminal.submit("/reload");
		await terminal.shows(/Reloaded/i);
		await terminal.submit("/plan:review");
		await terminal.shows("Review plan: Greet");
		expect((await board.decide("greet", "approve")).status).toBe(200);
		expect(await terminal.shows("Plan complete")).not.toContain("Review plan");
	});
});
