import { chmodSync, existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { groundwork } from "../../harness/cli.ts";
import { bash, write } from "../../harness/model.ts";
import { useModel } from "../../harness/pi.ts";
import { scratchFolder, snapshot, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { archivePlan } from "../../src/plan/folder.ts";
import { isAlive } from "../../src/workspace/processes.ts";
import { DRAFT, executor, KEY, setUp } from "../panel/panel-model.ts";
import { HOLDER } from "../ways.ts";
import { addRemote, ghCall } from "./remote.ts";

const checkout = (project) => snapshot(project.root, (name) => name.startsWith(".git"));
const subjects = (project, branch) => project.git("log", "--format=%s", `main..${branch}`).trim().split("\n").reverse();

describe("execution in a worktree", () => {
	it("commits each step of an approved run, opens a pull request, and leaves the checkout alone", async () => {
		const settings = { worktreeSetup: "echo ready > installed.txt" };
		const { model, project, plan, cli, json } = await setUp(
			{
				execute: (request) =>
					request.fresh.includes("Run step 1")
						? {
								calls: [
									...write(`${project.home}/stray.txt`, "x").calls,
									...bash("cat installed.txt; env").calls,
									...executor(request).calls,
								],
							}
						: undefined,
			},
			{},
			{ settings, name: "my prøject" },
		);
		addRemote(project);
		const { id } = await plan();
		expect((await cli("execute", id)).stderr).toContain("not approved");
		await cli("approve", id);
		project.write({ "src/users.js": "// mine\n" });
		const before = checkout(project);

		const { status, error, execResult } = await json("execute", id, "--pr");
		expect([status, error]).toEqual(["done", undefined]);
		expect(execResult).toMatchObject({
			mode: "pr",
			testGate: { ran: true, passed: true },
			note: expect.stringContaining("uncommitted"),
		});
		expect(subjects(project, `origin/${execResult.branch}`)).toEqual(["Add a limiter", "Use it"]);
		expect(project.git("diff", "--name-only", "main", execResult.branch)).toBe("src/limiter.js\nsrc/login.js\n");
		expect(ghCall(project)).toContain(`--head ${execResult.branch}`);
		expect(checkout(project)).toEqual(before);
		expect(model.at("execute")[1].text).toMatch(/Only files in the worktree[\s\S]*ready/);
		expect(model.at("execute")[1].text).not.toContain(KEY);
		expect(model.last.text).not.toContain("Run step 1");
		project.git("apply", execResult.patchPath);
		expect(project.read("src/limiter.js")).toBe("one\n");
	});

	it("keeps failed work, opens no pull request, and resumes from the failed step", async () => {
		let able = false;
		const { model, project, json } = await setUp(
			{ execute: ({ text }) => (text.includes("Run step 2") && !able ? "[DONE:2]" : undefined) },
			{ PI_BASE_URL: "", PI_API_KEY: "" },
		);
		useModel(project, model);
		addRemote(project);
		project.write({ "todo.md": DRAFT });
		const failed = await json("execute", "todo.md", "--yes", "--pr");
		expect(failed).toMatchObject({ status: "needs_input", error: expect.stringContaining("check failed 3 times") });
		expect(existsSync(path.join(failed.execResult.worktree, "src/limiter.js"))).toBe(true);
		expect(ghCall(project)).toBe(false);

		able = true;
		const done = await json("resume", failed.id);
		expect(done).toMatchObject({ status: "done", execResult: { mode: "pr" } });
		expect(subjects(project, done.execResult.branch)).toEqual(["Add a limiter", "Use it"]);
		expect(model.requests.filter(({ fresh }) => fresh.includes("Run step 1"))).toHaveLength(1);
		expect(project.read("todo.md")).toBe(DRAFT);
	});

	it("works in a subfolder and runs --test-cmd", async () => {
		const { project } = await setUp({
			execute: ({ fresh }) =>
				fresh.includes("Run step")
					? write("a.txt", "a")
					: fresh.includes("verification failed")
						? bash("touch b.txt")
						: "Finished. [DONE:1]",
		});
		project.write({ "src/docs/plan/a/README.md": "## Plan:\n\n1. Write a\n   - Check: `test -f a.txt`\n" });
		const args = ["execute", "a", "--yes", "--json", "--test-cmd", "test -f b.txt"];
		const { execResult } = JSON.parse((await groundwork(project, args, { cwd: project.path("src") })).stdout);
		expect(project.git("diff", "--name-only", "main", execResult.branch)).toBe("src/a.txt\nsrc/b.txt\n");
	});

	it.each(["kill -9", "stop"])("leaves no command running after %s, and resumes with the work kept", async (how) => {
		const pids = path.join(scratchFolder(), "pids");
		const hang = bash(`echo kept > half.txt; sleep 60 & echo ${HOLDER} $! > ${pids}; wait`);
		const { project, cli, json } = await setUp({
			execute: ({ fresh }) => (fresh.includes("Run step 2") && !existsSync(pids) ? hang : undefined),
		});
		project.write({ "todo.md": DRAFT });
		const executing = json("execute", "todo.md", "--yes");
		const [worker, sleeper] = (await until(() => existsSync(pids) && readFileSync(pids, "utf8")))
			.split(" ")
			.map(Number);
		const { id } = (await json("status")).runs[0];
		if (how === "stop") await cli("stop", id);
		else process.kill(worker, "SIGKILL");
		expect((await executing).status).toBe(how === "stop" ? "killed" : "interrupted");
		await until(() => !isAlive({ pid: sleeper }) && !isAlive({ pid: worker }), undefined, 20_000);
		const { execResult } = await json("resume", id);
		expect(subjects(project, execResult.branch)).toEqual(["Add a limiter", "Use it"]);
		expect(project.git("show", `${execResult.branch}:half.txt`)).toBe("kept\n");
	});

	it("loses no work to another branch, to the set-up's folder or to .gitignore", async () => {
		const calls = [
			...bash("git checkout -qb other; echo mine > tools/mine.js; git add -A; git commit -qm own").calls,
			...write("build/kept.js", "kept").calls,
		];
		const { project, json } = await setUp(
			{
				execute: (request) =>
					request.fresh.includes("Run step 1") ? { calls: [...calls, ...executor(request).calls] } : undefined,
			},
			{},
			{ settings: { worktreeSetup: "mkdir tools; touch tools/dep; echo churn >> src/users.js" } },
		);
		project.write({ "todo.md": DRAFT });
		const { execResult } = await json("execute", "todo.md", "--yes");
		expect(project.git("diff", "--name-only", "main", execResult.branch)).toBe(
			"src/limiter.js\nsrc/login.js\ntools/mine.js\n",
		);
		expect(execResult.note).toContain("lacks build/kept.js");
		expect(readFileSync(path.join(execResult.worktree, "build/kept.js"), "utf8")).toBe("kept");
		expect(subjects(project, execResult.branch)).toEqual(["Add a limiter", "Use it"]);
		project.git("checkout", "-q", execResult.branch);
	});

	it("keeps an ignored folder that the plan names, and brings the earlier steps back if the agent leaves them behind", async () => {
		const wander = bash("git checkout -qb other main; echo // limiter >> src/login.js");
		const { project, json } = await setUp({
			execute: ({ fresh }) =>
				fresh.includes("Run step 1")
					? bash("mkdir -p build/conf; touch build/conf/a src/limiter.js")
					: fresh.includes("Run step 2")
						? wander
						: undefined,
		});
		project.write({ "todo.md": DRAFT.replace("(new)", "(new), `build/conf/` (new)") });
		const { execResult } = await json("execute", "todo.md", "--yes");
		expect(execResult.note).toContain("lacks build/conf/a");
		expect(project.git("diff", "--name-only", "main", execResult.branch)).toBe("src/limiter.js\nsrc/login.js\n");
	});

	it("counts a tick by hand on resume, and still opens the pull request that was asked for", async () => {
		const { model, project, json } = await setUp();
		addRemote(project);
		project.git("push", "-q", "origin", "main");
		project.write({ "todo.md": DRAFT.replace("grep -q limiter", "grep -q typo") });
		const { id } = await json("execute", "todo.md", "--yes", "--pr");
		const before = model.requests.length;
		project.write({ "todo.md": project.read("todo.md").replace("2. Use", "2. [x] Use") });
		expect([(await json("execute", id)).status, model.requests.length]).toEqual(["done", before]);
		expect(ghCall(project)).toContain("--base main");
	});

	it("passes the project's hooks: their patterns work, a refusal goes to the agent, and the style is kept", async () => {
		const { model, project, json } = await setUp({
			execute: ({ fresh }) =>
				fresh.includes("hook refused")
					? bash("echo tidy > src/limiter.js")
					: fresh.includes("Run step 2")
						? bash("echo // limiter >> src/login.js; git commit -qa --amend --no-verify --no-edit")
						: undefined,
		});
		for (const subject of ["fix: one", "feat(api): two"]) project.commit(subject);
		const lint = `#!/bin/sh\n! git diff --cached -- '*.js' | grep '^+one'\n`;
		project.write({ ".git/hooks/pre-commit": lint });
		chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
		project.write({ "todo.md": DRAFT });
		const { status, execResult } = await json("execute", "todo.md", "--yes");
		expect([status, subjects(project, execResult.branch)]).toEqual(["done", ["feat: add a limiter", "feat: use it"]]);
		expect(model.requests.find(({ fresh }) => fresh.includes("hook refused")).fresh).toContain("+one");
	});

	it("runs --test-cmd however the plan ends, and says which files the worktree lacks", async () => {
		const { project, json } = await setUp();
		project.write({ "todo.md": `${DRAFT}\n\`\`\`js\nopen`, "new.js": "" });
		expect(await json("execute", "todo.md", "--yes", "--test-cmd", "exit 7")).toMatchObject({
			error: expect.stringContaining("verification failed 3 times: exit 7"),
			execResult: { note: expect.stringContaining("uncommitted work in new.js") },
		});
	});

	it("goes on with a corrected plan once that is approved, and never does a step that the user blocked", async () => {
		const { model, project, cli, json } = await setUp();
		const blocked = DRAFT.replace("\n\n## Verification", "\n3. [~] Tell legal$&");
		project.write({ "todo.md": blocked.replace("grep -q limiter", "grep -q typo") });
		const { id } = await json("execute", "todo.md", "--yes");
		project.write({ "todo.md": blocked });
		expect((await cli("resume", id)).stderr).toContain("has changed since it was approved");
		expect((await cli("execute", id)).stderr).toMatch(/\$ grep -q limiter[\s\S]*--yes/);
		const { error, execResult } = await json("execute", id, "--yes");
		expect([error, (await json("resume", id)).error]).toEqual([expect.stringContaining("are blocked"), error]);
		expect(subjects(project, execResult.branch)).toEqual(["Add a limiter", "Use it"]);
		expect(model.requests.filter(({ fresh }) => /Run step [13]/.test(fresh))).toHaveLength(1);
	});

	it("after a stop in a check, runs the check again and not the agent", async () => {
		const began = path.join(scratchFolder(), "began");
		const { model, project, cli, json } = await setUp();
		const check = `grep -q limiter src/login.js && { test -f ${began} || { touch ${began}; sleep 60; }; }`;
		project.write({ "todo.md": DRAFT.replace("grep -q limiter src/login.js", check) });
		const executing = json("execute", "todo.md", "--yes");
		await until(() => existsSync(began));
		const { id } = (await json("status")).runs[0];
		await cli("stop", id);
		await executing;
		expect([(await json("resume", id)).status, model.requests.length]).toEqual(["done", 4]);
	});

	it("refuses a run whose plan has gone to the archive", async () => {
		const { project, plan, cli, json } = await setUp();
		const { id, planFile } = await json("approve", (await plan()).id);
		archivePlan(await project.workspace(), planFile);
		expect((await cli("execute", id)).stderr).toContain("finished or rejected");
	});

	it("stops at the cost ceiling", async () => {
		const env = { PI_COST_JSON: '{"default": {"inPer1k": 0.01, "outPer1k": 0.01}}', PI_COST_CEILING_USD: "0.2" };
		const { project, json } = await setUp({ execute: bash("true") }, env);
		project.write({ "todo.md": DRAFT });
		const run = await json("execute", "todo.md", "--yes");
		expect(run.error).toContain("ceiling");
		expect(run.cost.usd).toBeGreaterThan(0);
		expect(run.cost.usd).toBeLessThanOrEqual(0.2);
	});

	it("plans without git, and says why there can be no worktree there or before a first commit", async () => {
		const { project, plan, cli, json } = await setUp({}, {}, { git: false });
		const { id } = await json("approve", (await plan()).id);
		expect((await cli("execute", id)).stderr).toContain("not in a git repository");
		project.git("init", "-q");
		expect((await cli("execute", id)).stderr).toContain("no commits yet");
	});

	it("refuses what is unasked, unanswered, unsound or changed since approval", async () => {
		const { model, project, plan, cli, json } = await setUp({ verify: "NEEDS_REVISION" });
		const refusal = async (...args) => {
			const { code, stderr } = await cli("execute", ...args);
			return code === 1 && stderr;
		};
		project.write({ "todo.md": DRAFT, "asks.md": `${DRAFT}\n## Discussion Queue\n\n- [ ] Q1: Which?\n` });
		expect(await refusal("todo.md")).toMatch(/\$ test -f src\/limiter.js[\s\S]*--yes/);
		expect(await refusal("asks.md", "--yes")).toContain("1 open question");
		const { id, planFile } = await json("approve", (await plan()).id);
		expect(await refusal(id)).toContain("PI_ALLOW_UNSOUND_EXEC=1");
		expect(await refusal(planFile, "--yes")).toContain("PI_ALLOW_UNSOUND_EXEC=1");
		project.env.PI_ALLOW_UNSOUND_EXEC = "1";
		writeFiles("/", { [planFile]: readFileSync(planFile, "utf8").replace("grep -q", "grep -v") });
		expect(await refusal(id)).toContain("changed since it was approved");
		expect((await cli("audit")).stdout).toContain("exec.blocked");
		expect(model.at("execute")).toEqual([]);
	});
});
