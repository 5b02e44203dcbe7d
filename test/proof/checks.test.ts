// When checks run, what they prove, and what a person can do to one.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { commandsIn, groundwork } from "../../harness/cli.ts";
import { bash, call, write } from "../../harness/model.ts";
import { startPi, useModel } from "../../harness/pi.ts";
import { createProject, scratchFolder, snapshot, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { executing, FILE, held, loaded, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute, WAYS } from "../ways.ts";
import { serve } from "../web/served.ts";

const FIRST = "grep -q hello hello.txt";
const withCheck = (check) => PLAN.replace(FIRST, () => check);
const verifiedBy = (check, plan = PLAN) => `${plan}\n## Verification\n\n- \`${check}\`\n`;
const scratchFile = () => path.join(scratchFolder(), "file");
const lines = (file) => (existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : []);

describe.each(WAYS)("%s", (way) => {
	test("a check runs while the model thinks, in the agent's shell, and never twice on one tree", async () => {
		const log = scratchFile();
		const suite = `echo "$FROM_PREFIX $(ls *.txt 2>/dev/null | wc -l)" >> ${log}`;
		const plan = verifiedBy(
			suite,
			PLAN.replace(/grep -q.*txt/g, () => suite),
		);
		const first = held(STEP_1[0]);
		const prepare = (project, model) => useModel(project, model, { shellCommandPrefix: "export FROM_PREFIX=files" });
		const run = await execute(way, [first, STEP_1[1], ...STEP_2], plan, { prepare });
		await until(() => lines(log).length);
		first.release();

		expect(await run.outcome()).toBe("done: passed, passed");
		expect(lines(log)).toEqual(["files 0", "files 1", "files 2"]);
	});

	test("the agent's first change waits for a slow check, so that the proof is true", async () => {
		const run = await execute(way, [...STEP_1, ...STEP_2], withCheck(`sleep 1; ${FIRST}`));

		expect(await run.outcome()).toBe("done: proven, proven");
	});

	test("a result is not reused once a tool may have changed what git ignores", async () => {
		const plan = withCheck("test ! -f ignored").replace("`hello.txt` (new)", "`app.js`");
		const run = await execute(way, [bash("touch ignored"), "[DONE:1]", "Why?"], plan, {
			files: { ".gitignore": "ignored\n" },
		});

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect(run.model.last.fresh).toContain("its check failed");
	});

	test("a check that a later step outdates is waived by a person, and never by the agent", async () => {
		const self = `${process.execPath} ${path.resolve("bin/groundwork.js")}`;
		const waive = bash(`cd $PROJECT; id=$(${self} status | cut -d' ' -f1); env -u PI_SESSION_ID ${self} waive $id`);
		const script = [...STEP_1, ...STEP_2, waive, "[BLOCKED step 2 is meant to add that file]"];
		const run = await execute(way, script, withCheck(`${FIRST} && test ! -f bye.txt`), {
			prepare: (project) => Object.assign(project.env, { PROJECT: project.root }),
		});
		expect((await run.halted()).waiting).toEqual({
			kind: "verification",
			message: expect.stringContaining("is meant"),
		});
		expect(run.model.requests[4].fresh).toContain("the check of step 1");
		expect(run.model.last.fresh).toMatch(/Cannot waive|is unreadable/);
		const asAgent = await groundwork(run.project, ["waive", run.id], { env: { PI_SESSION_ID: "1" } });
		expect(asAgent.stderr).toContain("Only a person");

		const { code, stdout } = await run.cli("waive", run.id);
		expect([code, await run.outcome(), run.model.requests.length]).toEqual([0, "done: waived, proven", 6]);
		expect(stdout).not.toContain("all passed");
	});

	test("a running check shows its command and its output, and can be edited or waived there and then", async () => {
		const slow = (name) => `test -f ${name}.txt && echo still going && sleep 60`;
		const plan = withCheck(slow("hello")).replace("grep -q bye bye.txt", slow("bye"));
		const run = await execute(way, [...STEP_1, ...STEP_2], plan);
		const board = await serve(run.project);
		const running = (name) =>
			until(async () => {
				const { check } = await run.json("status", run.id);
				return check?.command === slow(name) && check.output && check;
			});
		const act = async (action, step, more) => {
			const { revision, checks } = await board.get("/plans/greet/checks");
			expect(checks[step - 1].running.output).toBe("still going");
			await board.post(`/plans/greet/checks/${action}`, { revision, step, command: checks[step - 1].command, ...more });
		};

		expect(await running("hello")).toMatchObject({ subject: "step 1", output: "still going" });
		if (run.pi) await until(() => /0:0\d checking, step 1: \$ test -f hello.*\n +still going/.test(run.pi.widget()));
		await act("edit", 1, { replacement: FIRST });
		await running("bye");
		await act("waive", 2);

		expect(await run.outcome()).toBe("done: passed, waived");
		expect(run.model.requests).toHaveLength(4);
	});
});

describe("in a worktree, a check tests the worktree", () => {
	const inWorktree = (script, plan, options) => execute("in a worktree", script, plan, options);

	test("although it names the project by its absolute path", async () => {
		const prepare = (project) => project.write({ [FILE]: withCheck(`cd ${project.root} && node --check app.js`) });
		const run = await inWorktree([STEP_1[0], write("app.js", "const = ;\n"), "[DONE:1]", "Why?"], PLAN, {
			prepare,
		});

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect(run.model.last.fresh).toContain("SyntaxError");
	});

	test("although Python has the project installed as editable", async () => {
		const prepare = (project) => {
			const site = project.git("-c", "alias.site=!python3 -m site --user-site; true", "site").trim();
			writeFiles(site, { "greet.pth": `${project.path("src")}\n` });
		};
		const script = [STEP_1[0], write("src/greet.py", "def (\n"), "[DONE:1]", "Why?"];
		const files = { "src/greet.py": "WORD = 1\n" };
		const run = await inWorktree(script, withCheck("python3 -B -c 'import greet'"), { files, prepare });

		expect(await run.outcome()).toBe("needs_input: open, open");
		expect(run.model.last.fresh).toContain("SyntaxError");
	});

	test("and a step that is ticked but not done is a doubt", async () => {
		const prepare = (project) => project.write({ [FILE]: PLAN.replace("1. [ ]", "1. [x]") });
		const run = await inWorktree(STEP_2, PLAN, { prepare });

		expect((await run.command).code).toBe(3);
		expect((await run.halted()).doubts.map(({ kind }) => kind)).toEqual(["missing-file", "failing-tick"]);
	});
});

test("Pi shows the check that a background run is at", async () => {
	const run = await execute("in a worktree", STEP_1, withCheck("echo warming up; sleep 60"));
	const pi = await startPi(run.project);

	await until(() => /0:0\d checking, before step 1: \$ echo warming up; sleep 60\n +warming up/.test(pi.widget()));
	expect((await run.json("stop", run.id)).status).toBe("killed");
	await until(() => !pi.widget().includes("checking"));
});

describe("review", () => {
	test("shows the proof of a step that is done", async () => {
		const { pi } = await loaded([], { plan: PLAN.replace("1. [ ]", "1. [x]") });
		pi.type("/plan:review");

		expect((await pi.dialog(/Review/)).title).toMatch(/done: ticked by hand\n.*2\. /);
	});

	test("says when a check's program or script is missing, unless a step makes it", async () => {
		const checks = [
			"no-such-bun run lint",
			"npm run lint",
			"npm test",
			"bash scripts/gone.sh",
			"cd sub && ./run.sh",
			"node made.js",
			"npm run local",
			"no-such-bun lint || true",
			"node dist/cli.js",
		];
		const scripts = { test: "no-such-runner --all", local: "installed" };
		const project = createProject({
			"package.json": JSON.stringify({ scripts }),
			"node_modules/.bin/installed": "",
			"sub/run.sh": "",
			[FILE]: `## Plan:\n\n1. Make it\n   - Files: \`made.js\` (new)\n\n## Verification\n\n${checks.map((check) => `- \`${check}\`\n`).join("")}`,
		});
		const { cli, json } = commandsIn(project);

		expect((await json("checks", "greet")).flatMap(({ missing }) => missing ?? [])).toEqual([
			"no-such-bun is not installed",
			'package.json has no script "lint"',
			"no-such-runner is not installed",
			"scripts/gone.sh does not exist",
		]);
		expect((await cli("execute", "greet")).stderr).toContain("cannot run: no-such-bun is not installed");
	});

	test.each([
		["a branch", []],
		["a detached head", ["checkout", "-q", "--detach"]],
		["a branch with no commit", ["checkout", "-q", "--orphan", "fresh"]],
	])("tries a check that uses git on %s, in a repository of its own", async (_where, setUp) => {
		const plan = withCheck("git status --short mine.txt && git config user.name Trial && git remote");
		const project = createProject({ [FILE]: plan });
		if (setUp.length) project.git(...setUp);
		project.write({ "mine.txt": "uncommitted\n" });
		const config = project.read(".git/config");

		const [{ latest }] = await commandsIn(project).json("checks", "greet", "--try");
		expect([latest.passed, latest.output.trim()]).toEqual([true, "?? mine.txt"]);
		expect(project.read(".git/config")).toBe(config);
	});

	test("tries the checks on request, in a copy, and lets one be edited", async () => {
		const plan = withCheck("cat .env mine.txt; touch left-behind; false");
		const { pi, project } = await loaded([], { plan, files: { ".gitignore": ".env\n" } });
		project.write({ ".env": "ignored\n", "mine.txt": "uncommitted\n" });
		const before = snapshot(project.root);
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Try the checks/);

		const page = await pi.dialog(/^Checks/);
		expect(page.title).toMatch(/when tried: exit 1.*\n +ignored\n +uncommitted[\s\S]*bye.txt: No such file/);
		expect(snapshot(project.root)).toEqual(before);
		page.choose(/^Edit/);
		await pi.choose(/which one/, /^step 1/);
		(await pi.dialog(/as it is to run/)).answer(FIRST);
		await pi.choose(/^Checks/, /^Close/);
		await pi.dialog(/Review/);
		expect(project.read(FILE)).toBe(PLAN);
	});
});

describe("in Pi, a check that has stopped the run", () => {
	async function stoppedAt(check) {
		const all = await executing([...STEP_1, ...STEP_2, "I cannot.", "Nor now."], { plan: verifiedBy(check) });
		await all.pi.notice(/verification failed 3 times.*\/plan:checks/);
		all.pi.type("/plan:checks");
		return all;
	}

	test.each([
		["Waive", undefined, /no-such-linter: waived/],
		["Edit", "true", /✓ true: passed/],
		["Edit", "", /bye.txt: passed/],
	])("goes on after %s %j, with no new approval and no request", async (action, text, shown) => {
		const { pi, model } = await stoppedAt("no-such-linter");
		await pi.choose(/exit 127[\s\S]*not found/, new RegExp(`^${action}`));
		await pi.choose(/which one/, /^at end/);
		if (text !== undefined) (await pi.dialog(/as it is to run/)).answer(text);

		expect(await pi.notice(/Plan complete/)).toMatch(shown);
		expect(model.requests).toHaveLength(6);
	});

	test("is run again, although the tree is the same", async () => {
		const cause = scratchFile();
		const { pi } = await stoppedAt(`test -f ${cause}`);
		writeFileSync(cause, "");
		await pi.choose(/^Checks/, /^Run a check again/);
		await pi.choose(/which one/, /^at end/);

		expect(await pi.notice(/Plan complete/)).toContain("2 proven");
	});
});

test.each([
	["while the plan is executed", "[DONE:1]", false],
	["after /plan:stop", "[DONE:1]", true],
	["in the report tool, after /plan:stop", call("report_step", { status: "done", text: "Done." }), true],
])("Esc ends a check %s, and nothing shows it as running or starts it again", async (_when, claim, isStopped) => {
	const log = scratchFile();
	const plan = withCheck(`${FIRST} && echo >> ${log} begun && sleep 60`);
	const { pi, project } = await executing([STEP_1[0], "Go on?", claim], { plan }, "/plan:run step");
	await pi.notice(/paused/);
	if (isStopped) await pi.command("/plan:stop");
	pi.type("yes");
	await until(() => lines(log).length);
	await pi.send({ type: "abort" });
	await pi.settled();

	const [run] = (await commandsIn(project).json("status")).runs;
	expect([run.check, lines(log).length, pi.widget()]).toEqual([undefined, 1, expect.not.stringContaining("checking")]);
});

test("a waiver can be taken back, and the step then has to pass", async () => {
	const run = await execute(
		"in a worktree",
		[...STEP_1, "[DONE:1]", "[DONE:1]", "Which word?", "Why?"],
		withCheck("false"),
	);
	await run.halted();
	await run.cli("waive", run.id);
	expect(await run.outcome()).toBe("needs_input: waived, open");

	await (await serve(run.project)).decide("greet", "checks/reinstate", { step: 1, command: "false" });
	await run.cli("resume", run.id);
	expect(await run.outcome()).toBe("needs_input: open, open");
});

test("waiving a check that passes, and taking that back, changes nothing", async () => {
	const run = await execute("in a worktree", [...STEP_1, ...STEP_2, "[BLOCKED no linter]"], verifiedBy("false"));
	await run.halted();
	const board = await serve(run.project);
	for (const action of ["waive", "reinstate"])
		await board.decide("greet", `checks/${action}`, { step: 1, command: FIRST });

	expect([await run.outcome(), run.model.requests.length]).toEqual(["needs_input: proven, proven", 5]);
	expect((await run.cli("handoff", run.id, "--review")).stderr).toContain("once its final checks pass");
	expect((await run.json("waive", run.id)).status).toBe("done");
});

test("a check that its agent gave up on is run again without the agent", async () => {
	const cause = scratchFile();
	const command = `test -f ${cause}`;
	const run = await execute("in a worktree", [...STEP_1, "[BLOCKED:1 no database]", ...STEP_2], withCheck(command));
	await run.halted();
	writeFileSync(cause, "");
	await (await serve(run.project)).decide("greet", "checks/rerun", { step: 1, command });

	expect([await run.outcome(), run.model.requests.length]).toEqual(["done: proven, proven", 5]);
});

describe("a check that could not run before its step", () => {
	const files = { ".gitignore": "node_modules\n" };
	const install = "mkdir -p node_modules/.bin; echo true > node_modules/.bin/lint; chmod +x node_modules/.bin/lint";

	test.each([
		["node_modules/.bin/lint", install, "passed"],
		["test -d node_modules", install, "passed"],
		["./made.sh", "echo true > made.sh; chmod +x made.sh", "proven"],
	])("%j is tried without the step's changes", async (check, command, proof) => {
		const run = await execute("in a worktree", [bash(command), ...STEP_1, ...STEP_2], withCheck(check), { files });

		expect(await run.outcome()).toBe(`done: ${proof}, proven`);
	});

	test("is shown while it runs in the copy", async () => {
		const check = "node_modules/.bin/lint; test -f hello.txt || { echo without; sleep 60; }";
		const run = await execute("in a worktree", [bash(install), ...STEP_1], withCheck(check), { files });

		const isShown = ({ subject, output } = {}) => /^in a copy/.test(subject) && output === "without";
		await until(async () => isShown((await run.json("status", run.id)).check));
		expect((await run.json("stop", run.id)).status).toBe("killed");
	});
});
