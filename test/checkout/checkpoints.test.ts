import { chmodSync, rmSync, statSync, utimesSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { createProject, snapshot } from "../../harness/project.ts";
import { joinChanges } from "../../src/checkout/changes.ts";
import { Checkpoints } from "../../src/checkout/checkpoints.ts";
import { commitChanges } from "../../src/checkout/commit.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");

async function setUp(files = {}, options = {}) {
	const project = createProject({ "shared.txt": LINES, "old.txt": "old\n", ...files }, options);
	const workspace = await project.workspace();
	return {
		project,
		open: (folder = "") =>
			(folder ? openWorkspace(project.path(folder)) : Promise.resolve(workspace)).then(Checkpoints.open),
	};
}

async function changesOf(checkpoints, work) {
	const before = await checkpoints.take();
	work();
	return checkpoints.between(before, await checkpoints.take());
}

test("undo restores every kind of change in a dirty tree, and git's own folder is never written", async () => {
	const { project, open } = await setUp({ "sub/a.txt": "a\n", "run.sh": "" });
	project.write({ "shared.txt": `mine\n${LINES}`, "staged.txt": "staged\n", "private é.txt": "secret\n" });
	project.git("add", "staged.txt");
	chmodSync(project.path("private é.txt"), 0o600);
	const before = snapshot(project.root);
	const checkpoints = await open("sub");
	const changes = await changesOf(checkpoints, () => {
		project.write({
			"shared.txt": "agent\n",
			"private é.txt": "x",
			"deep/new/*.bin": Buffer.from([0, 255]),
			"staged.txt": "",
		});
		rmSync(project.path("old.txt"));
		chmodSync(project.path("run.sh"), 0o755);
	});
	expect(changes).toHaveLength(6);
	await checkpoints.revert(changes);
	expect(snapshot(project.root)).toEqual(before);
	expect(statSync(project.path("private é.txt")).mode & 0o777).toBe(0o600);
});

test("undo leaves alone the files that a change to .gitignore only brought into sight", async () => {
	const { project, open } = await setUp({ ".gitignore": ".env\n", ".env": "KEY=1\n" });
	await sleep(100);
	const checkpoints = await open();
	await checkpoints.revert(await changesOf(checkpoints, () => project.write({ ".gitignore": "" })));
	expect([project.read(".env"), project.read(".gitignore")]).toEqual(["KEY=1\n", ".env\n"]);
});

test("undo refuses after a later edit, a remade file, or someone's edit between the agent's", async () => {
	const { project, open } = await setUp();
	const checkpoints = await open();
	const removal = await changesOf(checkpoints, () => rmSync(project.path("old.txt")));
	const first = await changesOf(checkpoints, () => project.write({ "shared.txt": "agent\n" }));
	project.write({ "shared.txt": "agent\nmine\n", "old.txt": "remade\n" });
	await expect(checkpoints.revert(first)).rejects.toThrow(/shared\.txt changed since/);
	await expect(checkpoints.revert(removal)).rejects.toThrow(/old\.txt changed since/);
	const second = await changesOf(checkpoints, () => project.write({ "shared.txt": "agent\nmine\nagent\n" }));
	await expect(checkpoints.revert(joinChanges(first, second))).rejects.toThrow(/shared\.txt/);
	expect(project.read("shared.txt")).toBe("agent\nmine\nagent\n");
});

test("a file that was only touched is no change", async () => {
	const { project, open } = await setUp();
	expect(await changesOf(await open(), () => utimesSync(project.path("old.txt"), 1, 1))).toEqual([]);
});

test("a step's commit holds its own changes only, even in a file that the user has edited", async () => {
	const { project, open } = await setUp();
	project.write({ "shared.txt": `staged\n${LINES}`, "theirs.txt": "theirs\n" });
	project.git("add", "shared.txt", "theirs.txt");
	project.write({ "shared.txt": `staged\nunstaged\n${LINES}`, "loose.txt": "loose\n" });
	const checkpoints = await open();
	const changes = await changesOf(checkpoints, () => {
		project.write({ "shared.txt": `${project.read("shared.txt")}agent\n`, "new.txt": "new\n" });
		rmSync(project.path("old.txt"));
	});
	await commitChanges(checkpoints, changes, "The step");
	const added = (...args) => project.git(...args).match(/^[+-]\w+/gm);
	expect(added("show")).toEqual(["+new", "-old", "+agent"]);
	expect(added("diff", "--cached")).toEqual(["+staged", "+theirs"]);
	expect(added("diff")).toEqual(["+unstaged"]);
	expect(() => project.git("fsck", "--no-dangling", "--no-progress")).not.toThrow();
});

test("a commit that would carry the user's work is refused, with nothing changed", async () => {
	const { project, open } = await setUp();
	project.write({ "mine.txt": "mine\n" });
	const checkpoints = await open();
	const changes = await changesOf(checkpoints, () => project.write({ "mine.txt": "mine\nagent\n" }));
	const before = snapshot(project.root);
	await expect(commitChanges(checkpoints, changes, "The step")).rejects.toThrow(/tangled.*mine\.txt/);
	expect(snapshot(project.root)).toEqual(before);
});

test("a repo with no commits and a linked worktree work alike", async () => {
	const { project, open } = await setUp({}, { git: false });
	project.git("init", "-q");
	const checkpoints = await open();
	await commitChanges(checkpoints, await changesOf(checkpoints, () => project.write({ "first.txt": "1\n" })), "First");
	project.git("worktree", "add", "-q", "linked");
	const linked = await open("linked");
	await commitChanges(linked, await changesOf(linked, () => project.write({ "linked/second.txt": "2\n" })), "Second");
	expect(project.git("ls-tree", "--name-only", "linked")).toBe("first.txt\nsecond.txt\n");
});

test("opening the checkpoints again never hides the repo's objects from a git that is at work", async () => {
	const { project, open } = await setUp();
	const alternates = `${(await project.workspace()).store}/checkpoints/objects/info/alternates`;
	await open();
	utimesSync(alternates, 1, 1);
	await open();

	expect(statSync(alternates).mtimeMs).toBe(1000);
});
