// Undo, redo and step commits as a user of Pi meets them. `test/checkout/` has the kinds of file.
import { execSync } from "node:child_process";
import { existsSync, utimesSync } from "node:fs";
import path from "node:path";
import { expect, test, vi } from "vitest";
import { commandsIn } from "../../harness/cli.ts";
import { bash, write } from "../../harness/model.ts";
import { scratchFolder } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { expireSnapshots } from "../../src/run/expiry.ts";
import { fileStore } from "../../src/run/files/store.ts";
import { ARCHIVED, executing, held, loaded, PLAN, STEP_1, STEP_2 } from "./scene.ts";

const ONE_STEP = PLAN.replace(/2\. \[ \].*/s, "");

/** The user saves two files while the agent's test command runs. */
async function savedDuringTests(command = "/plan:review") {
	const folder = scratchFolder();
	const tests = bash(`touch ${folder}/begun; until test -f ${folder}/saved; do sleep 0.05; done`);
	const scene = await executing([STEP_1[0], tests, STEP_1[1]], { plan: ONE_STEP }, command);
	await until(() => existsSync(`${folder}/begun`));
	scene.project.write({ "app.js": "mine\n", "notes.md": "mine\n" });
	execSync(`touch ${folder}/saved`);
	return scene;
}

test("undo asks about what was saved during a command, and takes no answer for a no", async () => {
	const { project, pi, marks } = await savedDuringTests();
	await pi.notice(/Plan complete/);
	pi.type("/plan:undo");
	(await pi.dialog(/app\.js, notes\.md changed while/)).cancel();
	await pi.notice(/Nothing was undone/);
	expect([marks(), project.has("hello.txt")]).toEqual(["x", true]);

	pi.type("/plan:undo");
	await pi.choose(/changed while/, /^Leave/);
	expect(await pi.notice(/Undid step 1/)).toContain("may be yours is left in app.js, notes.md");
	expect([marks(), project.has("hello.txt"), project.read("app.js"), project.read("notes.md")]).toEqual([
		" ",
		false,
		"mine\n",
		"mine\n",
	]);
});

test("redo brings back what undo replaced, with the step's tick and its proof", async () => {
	const { project, pi, marks } = await savedDuringTests();
	await pi.notice(/Plan complete/);
	pi.type("/plan:undo");
	await pi.choose(/changed while/, /each file/);
	await pi.choose(/^app\.js/, /^Leave/);
	await pi.choose(/^notes\.md/, /^Undo/);
	expect(await pi.notice(/Undid step 1/)).toContain("/plan:redo");
	expect([project.read("app.js"), project.has("notes.md")]).toEqual(["mine\n", false]);

	await pi.command("/plan:redo");
	expect([marks(), project.read("hello.txt"), project.read("notes.md")]).toEqual(["x", "hello\n", "mine\n"]);
	expect((await commandsIn(project).json("show", "greet")).steps[0].proof).toBe("proven");
	await pi.command("/plan:redo");
	await pi.notice(/no undo to take back/);

	pi.type("/plan:run checks");
	await until(() => project.has(ARCHIVED));
});

test("a step's commit asks too, shows the lines, and does not ask again about what is the user's", async () => {
	const { project, pi } = await savedDuringTests("/plan:run step");
	await pi.choose(/Finished step 1/, /commit/);
	(await pi.dialog(/Commit message/)).answer("Greet");
	await pi.choose(/changed while.*app\.js\n {2}-export.*\n {2}\+mine/s, /for good/);
	await pi.notice(/Plan complete/);
	expect(project.git("show", "--name-only", "--format=")).toBe("hello.txt\n");

	await pi.command("/plan:undo");
	expect([await pi.notice(/Undid/), project.read("notes.md")]).toEqual([
		expect.stringContaining("Its commit stays"),
		"mine\n",
	]);
});

test("the command leaves out what may be the user's unless it is told", async () => {
	const { project, pi } = await savedDuringTests();
	await pi.notice(/Plan complete/);
	const { cli, json } = commandsIn(project);
	const { id } = (await json("status")).runs[0];
	expect((await cli("commit", id)).stdout).toContain("leaves out what may be yours in app.js, notes.md");
	expect((await cli("commit", id)).stderr).toContain("may have changed app.js, notes.md yourself");
	await cli("commit", id, "--all");
	expect(project.git("show", "--name-only", "--format=")).toBe("app.js\nnotes.md\n");
});

test("a later edit is overwritten only by force, is kept, and can be had even when redo no longer fits", async () => {
	const { project, pi, marks } = await executing([...STEP_1, ...STEP_2]);
	await pi.notice(/Plan complete/);
	project.write({ "bye.txt": "bye, mine\n" });
	await pi.command("/plan:undo");
	await pi.notice(/Nothing was undone: bye\.txt.*force/);
	await pi.command("/plan:undo force");
	await pi.command("/plan:undo");
	expect([marks(), project.has("bye.txt")]).toEqual(["  ", false]);

	await pi.command("/plan:redo");
	project.write({ "bye.txt": "another\n" });
	await pi.command("/plan:redo");
	const [, folder] = /are in (.*)\.$/.exec(await pi.notice(/Nothing was redone/));
	expect([marks(), project.read("bye.txt")]).toEqual(["x ", "another\n"]);
	expect(execSync(`cat ${folder}/bye.txt`, { encoding: "utf8" })).toBe("bye, mine\n");
});

test("an ignored file that the file tools overwrite comes back and is in no diff; one that cannot is named", async () => {
	const script = [
		write("data/7.txt", "agent"),
		bash("find data -name 9.txt -delete; node -e \"fs.writeFileSync('logs/deep/1.txt', '')\""),
		...STEP_1,
	];
	const { project, pi } = await loaded(script, { plan: ONE_STEP, files: { ".gitignore": "data/\nlogs/\nquiet/\n" } });
	for (const folder of ["data", "logs/deep", "quiet"])
		project.write(Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`${folder}/${n}.txt`, "mine"])));
	pi.type("/plan:review");
	await pi.choose(/Review/, /^Execute/);
	await pi.notice(/Plan complete/);
	const { json } = commandsIn(project);
	const { files } = await json("handoff", (await json("status")).runs[0].id);
	expect(files.map((file) => file.path)).toEqual(["hello.txt"]);

	await pi.command("/plan:undo");
	expect(await pi.notice(/Undid step 1/)).toContain("Not restored, since no snapshot holds it: data/, logs/. ");
	expect(project.read("data/7.txt")).toBe("mine");
});

test("undo says so if some of the step could not be recorded", async () => {
	const store = "$(echo ~/.pi/ultraplan/sessions/*/snapshots)";
	const script = [
		bash(`echo agent > app.js; mv ${store} ~/away; touch ${store.replace("/snapshots", "")}/snapshots`),
		bash(`rm ${store}`),
		...STEP_1,
	];
	const { project, pi } = await executing(script, { plan: ONE_STEP });
	await pi.notice(/Plan complete/);
	await pi.command("/plan:undo");
	expect(await pi.notice(/Undid/)).toContain("no snapshot holds it: all that some of its tools changed");
	expect(project.has("hello.txt")).toBe(false);
});

test("a finished run keeps only what undo needs, for its owner alone, until it expires or is pruned", async () => {
	const rewrite = bash("head -c 3000000 /dev/urandom > data.bin");
	const start = held(rewrite);
	const { project, pi } = await executing([start, ...Array(9).fill(rewrite), ...STEP_1], { plan: ONE_STEP });
	execSync("for name in data untouched; do head -c 3000000 /dev/urandom > $name.bin; done", { cwd: project.root });
	start.release();
	await pi.notice(/Plan complete/);
	const { json } = commandsIn(project);
	const { items, freedBytes } = await json("prune", "--dry-run");
	expect(Math.round(freedBytes / 1e6)).toBe(6);
	const stores = [path.join(project.agent, "groundwork"), path.join(project.home, ".pi", "ultraplan")];
	expect(execSync(`find ${stores.join(" ")} -perm /077`, { encoding: "utf8" })).toBe("");

	vi.stubEnv("HOME", project.home);
	const [{ path: folder }] = items;
	utimesSync(folder, 1, 1);
	await expireSnapshots(fileStore);
	expect(existsSync(folder)).toBe(true);
	const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 15 * 24 * 3600 * 1000);
	await expireSnapshots(fileStore).finally(() => clock.mockRestore());
	vi.unstubAllEnvs();
	expect(existsSync(folder)).toBe(false);

	await pi.command("/plan:undo");
	await pi.notice(/Nothing was undone: the snapshots of this work have expired/);
	expect([project.has("hello.txt"), (await json("status")).runs[0].status]).toEqual([true, "done"]);
});
