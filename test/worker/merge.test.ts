// `groundwork merge`: the work of a run comes home, or nothing changes.
import { expect, test } from "vitest";
import { snapshot } from "../../harness/project.ts";
import { ARCHIVED, FILE, PLAN, STEP_1, STEP_2 } from "../pi/scene.ts";
import { execute } from "../ways.ts";

async function finished(plan = PLAN, options = {}) {
	const run = await execute("in a worktree", [...STEP_1, ...STEP_2], plan, options);
	const { execResult, actions } = await run.halted();
	const { project } = run;
	const state = () => [
		snapshot(project.root, (name) => name.startsWith(".git/")),
		project.git("log", "--format=%H"),
		project.git("status", "--short"),
	];

	/** Gives what it says. */
	async function refused() {
		const before = state();
		const { code, stderr } = await run.cli("merge", run.id);
		expect([code, state()]).toEqual([1, before]);
		return stderr;
	}
	return { ...run, branch: execResult.branch, actions, refused };
}

test("it fast-forwards, ticks and archives the plan, and leaves other uncommitted work alone", async () => {
	const { project, cli, json, id, actions } = await finished();
	project.write({ "app.js": "staged\n", "notes.txt": "mine\n" });
	project.git("add", "app.js");
	expect(actions).toContain("merge");

	expect(await json("merge", id)).toMatchObject({ kind: "fast-forward", into: "main", checks: [] });
	expect(project.git("log", "--format=%s")).toBe("Write the farewell\nWrite the greeting\nStart\n");
	expect([project.has(FILE), project.read(ARCHIVED)]).toEqual([false, PLAN.replaceAll("[ ]", "[x]")]);
	expect(project.git("status", "--short", "--", ":!docs")).toBe("M  app.js\n?? notes.txt\n");
	expect((await json("show", ARCHIVED)).steps.map(({ proof }) => proof)).toEqual(["proven", "proven"]);
	expect((await cli("merge", id)).stdout).toContain("main has the work of");
});

test("if the user's branch has moved, the checks run on the result first", async () => {
	const { project, json, id, refused } = await finished(`${PLAN}\n## Verification\n\n- \`grep -q "= 1" app.js\`\n`);
	project.write({ "app.js": "export const app = 2;\n" });
	project.commit("Break it");
	// What is not committed is no part of the result.
	project.write({ "app.js": "export const app = 1;\n" });
	expect(await refused()).toContain('With what main has now, `grep -q "= 1" app.js` fails');

	project.commit("Mend it");
	project.write({ "more.js": "" });
	project.commit("More");
	const { kind, checks } = await json("merge", id);
	expect([kind, checks.length, project.read("bye.txt"), project.has("more.js")]).toEqual(["commit", 3, "bye\n", true]);
});

test("a conflict changes nothing and says what to do, and that works", async () => {
	const { project, cli, id, branch, refused } = await finished();
	project.write({ "hello.txt": "hello, world\n" });
	project.commit("Greet too");
	expect(await refused()).toContain(`conflicts with main in hello.txt. Run \`git merge ${branch}\``);

	expect(() => project.git("merge", branch)).toThrow();
	expect(await refused()).toContain("A merge is under way");
	project.write({ "hello.txt": "hello, world\n" });
	project.commit("Merge");
	expect([(await cli("merge", id)).code, project.has(ARCHIVED)]).toEqual([0, true]);
});

test("it changes nothing where the user has uncommitted work, or is on no branch", async () => {
	const { project, branch, refused } = await finished();
	project.git("config", "merge.autoStash", "true");
	project.write({ "bye.txt": "mine\n" });
	expect(await refused()).toContain("You have uncommitted work in bye.txt");
	project.write({ ".git/info/exclude": "bye.txt\n" });
	expect(await refused()).toContain("You have uncommitted work in bye.txt");

	project.git("switch", "-q", "--detach");
	expect(await refused()).toContain("on no branch");
	project.git("switch", "-q", "main");
	project.git("branch", "-D", branch);
	expect(await refused()).toContain(`The branch ${branch} is gone. \`git branch ${branch} `);
});

test.each([[[]], [["--squash"]]])("after a plain git merge %j, the plan shows as done", async (flags) => {
	const { project, cli, json, id, branch } = await finished();
	project.git("merge", ...flags, branch);
	project.commit("Merged");
	project.git("branch", "-D", branch);

	expect(await json("list")).toMatchObject([{ done: 2, total: 2, isMerged: true }]);
	expect((await cli("list")).stdout).toContain("2/2  Greet (merged)");
	expect((await cli("execute", "greet", "--yes")).stderr).toContain("your branch has the work");
	expect([(await json("merge", id)).kind, project.has(ARCHIVED)]).toEqual(["none", true]);
});

test("a plan that was away during the merge is ticked by the next", async () => {
	const { project, cli, json, id } = await finished();
	project.git("rm", "-q", FILE);
	expect((await cli("merge", id)).stdout).toContain("The plan's file is not here");
	project.git("checkout", "HEAD", FILE);
	expect((await json("status", id)).actions).toContain("merge");
	expect((await json("merge", id)).plan.isArchived).toBe(true);
});

test("a plan that has got another step is ticked and stays", async () => {
	const { project, cli, id, edit } = await finished();
	edit("2. [ ] Write the farewell", "2. [ ] Wave\n3. [ ] Write the farewell");
	await cli("merge", id);
	expect(project.read(FILE).match(/\[.\] \w+/g)).toEqual(["[x] Write", "[ ] Wave", "[x] Write"]);
});

test("a run that is not finished is not merged", async () => {
	const run = await execute("in a worktree", [...STEP_1, "[BLOCKED:2 no]"]);
	await run.halted();
	expect([(await run.cli("merge", run.id)).stderr, run.project.has("hello.txt")]).toEqual([
		expect.stringContaining("it is waiting for you"),
		false,
	]);
});
