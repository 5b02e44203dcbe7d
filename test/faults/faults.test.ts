// Kill -9, and a full disk, at each stage of undo, commit and clean-up.
import { execSync } from "node:child_process";
import { existsSync, symlinkSync } from "node:fs";
import path from "node:path";
import { describe, expect, test, vi } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { commandsIn, runNode } from "../../harness/cli.ts";
import { bash } from "../../harness/model.ts";
import { createProject, scratchFolder, writeFiles } from "../../harness/project.ts";
import { plansWithProgress } from "../../src/service/plans.ts";
import { filesOf, LINES } from "../checkout/recorded.ts";
import { executing } from "../pi/scene.ts";
import { execute } from "../ways.ts";
import { OPERATIONS, openCopies, serviceAt } from "./operations.ts";

const PLAN = "# Plan: Greet\n\n## Plan:\n\n1. [ ] Greet\n   - Check: `grep -q hello new/hello.txt`\n";
const WORK = "mkdir new; echo hello > new/hello.txt; echo agent >> shared.txt; rm -r old; git mv app.js main.js";

/** Calls `verify` after the operation has failed at each stage in turn, starting from the same disk each time. */
async function atEachStage(project, operation, fault, verify) {
	const [base, saved] = [path.dirname(project.root), `${scratchFolder()}/saved`];
	execSync(`cp -a ${base} ${saved}`);
	await project.workspace();
	onCleanUp(() => vi.unstubAllEnvs());

	for (let stage = 1; ; stage++) {
		const { stdout, stderr } = await runNode(project, [
			path.join(import.meta.dirname, "operations.ts"),
			operation,
			`${stage}`,
			fault,
		]);
		expect(stderr).toBe("");
		const { wasReached = true, error } = stdout ? JSON.parse(stdout) : {};
		// Spares the five seconds after which a dead process's lock is taken over.
		execSync(`find ${project.home} -type d -name '*.lock' -exec touch -d '1 minute ago' {} +`);

		// This process keeps the logs that it has read, by their paths, and must not mistake the next stage's for them.
		symlinkSync(project.home, `${saved}-${stage}`);
		vi.stubEnv("HOME", `${saved}-${stage}`);
		await verify(await serviceAt(project.root), error).catch((failure) => {
			throw Object.assign(failure, { message: `At stage ${stage} (${error}): ${failure.message}` });
		});
		if (!wasReached) return stage;
		execSync(`rm -rf ${base}; cp -a ${saved} ${base}`);
	}
}

async function finishedInCheckout() {
	const files = { "shared.txt": LINES, "old/a.txt": "a" };
	const mine = ({ fresh }) => (fresh.includes("Greet") ? project.write({ "shared.txt": `mine\n${LINES}` }) : undefined);
	let before = {};
	const work = (request) => {
		mine(request);
		before = sources(project);
		return bash(WORK);
	};
	const { project, pi } = await executing([work, "[DONE:1]"], { plan: PLAN, files });
	await pi.notice(/Plan complete/);
	await pi.stop();
	return { project, before, after: sources(project) };
}

const sources = (project) =>
	Object.fromEntries(Object.entries(filesOf(project)).filter(([name]) => !name.startsWith("docs")));

describe.each(["kill", "full"])("with the fault %s at each stage", (fault) => {
	test("undo is whole or has not happened, and can be done again", async () => {
		const { project, before, after } = await finishedInCheckout();
		const seen = new Set();
		const stages = await atEachStage(project, "undo", fault, async (service, error) => {
			if (fault === "full") expect(sources(project)).toEqual(error.startsWith("Nothing was undone") ? after : before);

			await plansWithProgress(service);
			const [{ progress, archived }] = await plansWithProgress(service);
			const isStaged = project.git("diff", "--cached", "--name-only") !== "";
			const isDone = progress.done === 1;
			expect([sources(project), archived, isStaged]).toEqual([isDone ? after : before, isDone, isDone]);
			seen.add(isDone);

			if (isDone) await (await OPERATIONS.undo(service))();
			const [{ plan }] = await plansWithProgress(service);
			expect([sources(project), plan.steps[0].state]).toEqual([before, "open"]);
		});
		expect([stages > 10, seen.size]).toEqual([true, 2]);
	});

	test("a commit is made or not, the user's files stay, and it can be made again", async () => {
		const { project, after } = await finishedInCheckout();
		const stages = await atEachStage(project, "commit", fault, async (service) => {
			expect(sources(project)).toEqual(after);
			if (project.git("log", "--format=%s") === "Start\n") await (await OPERATIONS.commit(service))();

			expect(project.git("log", "--format=%s")).toBe("The work\nStart\n");
			expect(project.git("diff", "--cached")).toBe("");
			expect(project.git("diff", "--", ":!docs").match(/^[+-]\w+/gm)).toEqual(["+mine"]);
			project.git("fsck", "--no-dangling");
		});
		expect(stages).toBeGreaterThan(5);
	});

	test("a copy's work lands once, and the copy is removed only then", async () => {
		const project = createProject({ "app.js": "app\n", "old.txt": "old\n" });
		writeFiles(path.dirname(project.root), { "run/events.jsonl": "" });
		await project.workspace();
		const { top } = await (await openCopies(await serviceAt(project.root))).get(0);
		// The copy is put back with new times, so what was set up must not depend on them.
		execSync("sleep 0.05; echo work > work.txt; rm old.txt", { cwd: top });

		const stages = await atEachStage(project, "land", fault, async (service) => {
			await (await OPERATIONS.land(service))();
			expect(project.git("log", "--format=%s", "work", "--")).toBe("The work\nStart\n");
			expect(project.git("ls-tree", "--name-only", "work")).toBe("app.js\nwork.txt\n");
			expect([existsSync(top), project.git("status", "--short")]).toEqual([false, ""]);
		});
		expect(stages).toBeGreaterThan(8);
	});

	test("a copy that is behind takes in what has landed, and lands its own work once", async () => {
		const project = createProject({ "shared.txt": LINES, "old.txt": "old\n" });
		writeFiles(path.dirname(project.root), { "run/events.jsonl": "" });
		await project.workspace();
		const copies = await openCopies(await serviceAt(project.root));
		const [first, second] = [await copies.get(0), await copies.get(1)];
		execSync("sleep 0.05; sed -i '1i first' shared.txt; echo a > a.txt; rm old.txt", { cwd: first.top });
		execSync("echo second >> shared.txt; echo b > b.txt", { cwd: second.top });
		await first.land("The first");

		const stages = await atEachStage(project, "landSecond", fault, async (service) => {
			await (await OPERATIONS.landSecond(service))();
			expect(project.git("log", "--format=%s", "work", "--")).toBe("The second\nThe first\nStart\n");
			expect(project.git("ls-tree", "--name-only", "work")).toBe("a.txt\nb.txt\nshared.txt\n");
			expect(project.git("show", "work:shared.txt")).toBe(`first\n${LINES}second\n`);
		});
		expect(stages).toBeGreaterThan(10);
	});

	test("a merge is made or not, and the next one finishes it", async () => {
		const run = await execute("in a worktree", [bash("mkdir new; echo hello > new/hello.txt"), "[DONE:1]"], PLAN);
		await run.halted();

		await atEachStage(run.project, "merge", fault, async (service) => {
			await (await OPERATIONS.merge(service))();
			const [{ plan, archived }] = await plansWithProgress(service);
			expect([run.project.read("new/hello.txt"), plan.steps[0].state, archived]).toEqual(["hello\n", "done", true]);
			expect(run.project.git("log", "--format=%s")).toBe("Greet\nStart\n");
		});
	});

	test("prune keeps the branch and the log, and finishes the next time", async () => {
		const run = await execute(
			"in a worktree",
			[bash("mkdir new; echo hello > new/hello.txt"), "[DONE:1]", "Next?"],
			`${PLAN}2. [ ] Wait\n`,
		);
		const { execResult } = await run.halted();
		await run.cli("discard", run.id);

		await atEachStage(run.project, "prune", fault, async (service) => {
			await (await OPERATIONS.prune(service))();
			expect(existsSync(execResult.worktree)).toBe(false);
			expect(run.project.git("show", `${execResult.branch}:new/hello.txt`)).toBe("hello\n");
		});
		expect((await commandsIn(run.project).json("status", run.id)).steps[0].proof).toBe("proven");
	});
});
