import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { planOf } from "../../bench/plan.ts";
import { startModel, write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { createProject, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { ARCHIVED, executing, FILE, loaded, PLAN, planning, STEP_1, STEP_2 } from "./scene.ts";

const KILLS = Number(process.env.KILLS ?? 4);

test("a run that is killed again and again loses nothing and ticks nothing unchecked", {
	timeout: KILLS * 40_000,
}, async () => {
	const steps = KILLS * 4;
	const file = "docs/plan/parts/README.md";
	const project = createProject({ [file]: planOf(steps) });
	project.write({ "mine.txt": "uncommitted\n" });
	const model = await startModel(({ text, fresh }) => {
		const [, step] = /.*Run step (\d+)/s.exec(text);
		return fresh.includes("Run step") ? write(`made/${step}.txt`, "made\n") : `[DONE:${step}]`;
	});
	let done = 0;
	for (let kill = 0; kill <= KILLS; kill++) {
		const pi = await startPi(project, model);
		const before = model.requests.length;
		pi.type("/plan:run checks");
		if (kill === 0) await pi.choose(/Review/, /^Execute/);
		if (kill === KILLS) expect(await pi.notice(/Plan complete/)).toContain(`${steps} steps: ${steps} proven.`);
		else {
			await until(() => model.requests.length > before);
			await sleep((kill * 67) % 230);
			await pi.stop("SIGKILL");
			const ticked = parsePlan(project.read(file)).steps.filter(({ state }) => state === "done");
			expect(ticked.length).toBeGreaterThanOrEqual(done);
			expect(ticked.every(({ number }) => project.has(`made/${number}.txt`))).toBe(true);
			done = ticked.length;
		}
	}
	expect(readdirSync(project.path("docs/archive/plan/parts"))).toEqual(["README.md"]);
	expect(project.read("mine.txt")).toBe("uncommitted\n");
});

test("the main job works behind a link, in an accented subfolder of a repo with no commits", async () => {
	const project = createProject({ "mon app é/app.js": "" }, { git: false });
	project.git("init", "-q");
	const cwd = path.join(project.home, "link");
	symlinkSync(project.path("mon app é"), cwd);
	const model = await startModel([write(path.join(cwd, FILE), PLAN), "Planned.", ...STEP_1, ...STEP_2]);
	const pi = await startPi(project, model, { cwd });
	pi.type("/plan greet");
	await pi.choose(/Review/, /^Execute/);
	await pi.notice(/Plan complete/);
	expect(project.has(`mon app é/${ARCHIVED}`)).toBe(true);
	await pi.command("/plan:undo");
	expect(readdirSync(cwd).sort()).toEqual(["app.js", "docs", "hello.txt"]);
	expect(pi.notices.filter((notice) => /Drift/.test(notice))).toEqual([]);
});

test("a plan folder that links into the source takes no plan", async () => {
	const { pi, project } = await planning(["Plan:\n1. One"], { files: { "src/a.js": "" } });
	mkdirSync(project.path("docs"));
	symlinkSync("../src", project.path("docs/plan"));
	await pi.prompt("go");
	await pi.notice(/docs\/plan is a link/);
	expect(readdirSync(project.path("src"))).toEqual(["a.js"]);
});

test("a store that cannot be written approves nothing, and says why", async () => {
	const { pi, project, model } = await loaded();
	writeFiles(project.agent, { groundwork: "a file where the folder should be" });
	await pi.command("/plan:review");
	await pi.notice(/ENOTDIR.*groundwork/);
	expect([model.requests, pi.errors(), project.read(FILE)]).toEqual([[], [], PLAN]);
});

test("a plan that the agent deletes is put back as it was", async () => {
	const { pi, model, project } = await executing([
		{ calls: [{ name: "bash", args: { command: "rm -r docs" } }] },
		"What now?",
	]);
	await pi.notice(/paused/);
	expect(model.requests).toHaveLength(2);
	expect(project.read(FILE)).toContain("1. [ ] Write the greeting");
	expect(model.last.fresh).toContain("put back");
});
