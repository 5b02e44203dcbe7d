import { execSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { snapshot } from "../../harness/project.ts";
import { pendingChanges } from "../../src/checkout/uncommitted.ts";
import { filesOf, LINES, projectWith, record } from "./recorded.ts";

const linesIn = (project, ...args) => project.git(...args).match(/^[+-]\w+/gm);
const append = (project, name, text) => project.write({ [name]: project.read(name) + text });

function addHook(project, name, script) {
	project.write({ [name]: `#!/bin/sh\n${script}\n` });
	chmodSync(project.path(name), 0o755);
}

/** The user has a staged and an unstaged hunk in the step's file, and other files besides. */
async function stepBesideUser(project) {
	project.write({ "shared.txt": `staged\n${LINES}`, "theirs.txt": "theirs\n" });
	project.git("add", "shared.txt", "theirs.txt");
	project.write({ "shared.txt": `staged\nunstaged\n${LINES}`, "loose.txt": "loose\n" });
	const recorded = await record(project);
	const changes = await recorded.changesOf(() => {
		append(project, "shared.txt", "agent\n");
		project.write({ "new.txt": "new\n" });
		rmSync(project.path("old.txt"));
	});
	return { ...recorded, changes };
}

function expectUsersWorkAsItWas(project) {
	expect(linesIn(project, "diff", "--cached")).toEqual(["+staged", "+theirs"]);
	expect(linesIn(project, "diff")).toEqual(["+unstaged"]);
	expect([project.read("loose.txt"), project.git("stash", "list")]).toEqual(["loose\n", ""]);
	expect(() => project.git("fsck", "--no-dangling", "--no-progress")).not.toThrow();
}

test("a step's commit holds its own changes only, even in a file that the user has edited", async () => {
	const project = projectWith();
	const { commit, changes } = await stepBesideUser(project);
	await commit(changes);
	expect(linesIn(project, "show")).toEqual(["+new", "-old", "+agent"]);
	expectUsersWorkAsItWas(project);
});

describe.each(["on", "off"])(
	"with the sandbox %s, the user's hunks are neither held nor disturbed by a hook that",
	(sandbox) => {
		const FORMAT = "sed -i s/agent/AGENT/ shared.txt";
		test.each([
			["formats and adds again", `${FORMAT}; git add shared.txt`],
			["adds everything", `${FORMAT}; git add -A`],
			["formats and fails once", `grep -q agent shared.txt || exit 0; ${FORMAT}; exit 1`],
			["stashes and cleans", `git stash -qk; ${FORMAT}; git add -u; git checkout -q .; git clean -qfd`],
		])("%s", async (_name, script) => {
			if (sandbox === "off") process.env.GROUNDWORK_SANDBOX = "off";
			const project = projectWith();
			addHook(project, ".git/hooks/pre-commit", script);
			const { commit, changes, snapshots } = await stepBesideUser(project);
			const { reformatted } = await commit(changes).finally(() => delete process.env.GROUNDWORK_SANDBOX);

			expect(linesIn(project, "show")).toEqual(["+new", "-old", "+AGENT"]);
			expectUsersWorkAsItWas(project);
			expect(await pendingChanges(snapshots, [...changes, ...reformatted])).toEqual([]);
		});
	},
);

test("husky's hooks run with the project's dependencies, may reword the message, and may refuse", async () => {
	const project = projectWith({ ".gitignore": "node_modules/\n" });
	project.write({ ".husky/_/.gitignore": "*" });
	project.git("config", "core.hooksPath", ".husky/_");
	addHook(
		project,
		"node_modules/.bin/lint",
		'grep -q GW "$1" || { echo "Name the ticket"; exit 1; }; echo Linted >> "$1"',
	);
	addHook(project, ".husky/_/commit-msg", 'node_modules/.bin/lint "$1"');
	const { commit, changes } = await stepBesideUser(project);
	const before = [filesOf(project), project.git("status", "--short")];

	await expect(commit(changes)).rejects.toThrow(/Nothing was committed.*Name the ticket/s);
	expect([filesOf(project), project.git("status", "--short")]).toEqual(before);
	await commit(changes, "GW-7 Step");
	expect(project.git("log", "-1", "--format=%B").trim()).toBe("GW-7 Step\nLinted");
});

test("a hook that stashes the work, or empties the commit, refuses it, and one that drops a file deletes none", async () => {
	const project = projectWith();
	const { commit, changes } = await stepBesideUser(project);
	const before = filesOf(project);
	for (const script of ["git stash -q", "git reset -q --hard"]) {
		addHook(project, ".git/hooks/pre-commit", script);
		await expect(commit(changes)).rejects.toThrow(/stashed the work, or took all/);
	}

	addHook(project, ".git/hooks/pre-commit", "git rm -qf new.txt; git checkout -q HEAD shared.txt");
	expect((await commit(changes)).dropped).toEqual(["new.txt", "shared.txt"]);
	expect([linesIn(project, "show"), filesOf(project)]).toEqual([["-old"], before]);
});

test("a hook that adds everything does not get what only an uncommitted rule ignores", async () => {
	const project = projectWith();
	project.write({ ".gitignore": "settings.py\n", "settings.py": "mine" });
	addHook(project, ".git/hooks/pre-commit", "git add -A");
	const { commit, changes } = await stepBesideUser(project);
	await commit(changes);
	expect(project.git("show", "--name-only", "--format=")).toBe("new.txt\nold.txt\nshared.txt\n");
});

test.each(["mv draft.txt moved.txt", "cp draft.txt moved.txt", "sed s/line.3/agent/ shared.txt > moved.txt"])(
	"the user's draft is not committed after %s",
	async (command) => {
		const project = projectWith();
		project.write({ "draft.txt": "mine\n", "shared.txt": `${LINES}my line\n` });
		const { commit, changesOf } = await record(project);
		await expect(commit(await changesOf(() => execSync(command, { cwd: project.root })))).rejects.toThrow(
			/moved\.txt is made from your uncommitted/,
		);
	},
);

test("a copy of a committed file is the agent's, although the user has one too", async () => {
	const project = projectWith();
	project.write({ "mine.txt": LINES });
	const { commit, changesOf } = await record(project);
	await commit(await changesOf(() => project.write({ "copy.txt": LINES })));
	expect(project.git("show", "--name-only", "--format=")).toBe("copy.txt\n");
});

test("a commit has what git's filters and line ends make of the files", async () => {
	const project = projectWith({ ".gitattributes": "*.nb filter=strip\n", "crlf.bat": "a\r\n" });
	project.git("config", "filter.strip.clean", "sed /output/d");
	project.git("config", "core.autocrlf", "true");
	project.write({ "a.nb": "code\noutput\n", "b.txt": "b\r\n" });
	project.commit();
	const { commit, changesOf, snapshots } = await record(project);
	const changes = await changesOf(() => {
		for (const name of ["a.nb", "b.txt", "crlf.bat"])
			append(project, name, name === "a.nb" ? "more\noutput\n" : "c\r\n");
	});
	await commit(changes);

	const committed = ["a.nb", "b.txt", "crlf.bat"].map((name) => project.git("show", `HEAD:${name}`));
	expect(committed).toEqual(["code\nmore\n", "b\nc\n", "a\r\nc\r\n"]);
	expect([project.git("diff", "HEAD"), await pendingChanges(snapshots, changes)]).toEqual(["", []]);
});

test("a new secret file is left out, and named", async () => {
	const project = projectWith();
	const { commit, changesOf } = await record(project);
	const { secrets } = await commit(await changesOf(() => project.write({ ".env": "A=1", ".env.example": "A=" })));
	expect([secrets, project.git("show", "--name-only", "--format=")]).toEqual([[".env"], ".env.example\n"]);
});

test("a commit is signed as the user's are, and a key that cannot sign changes nothing", async () => {
	const project = projectWith();
	execSync("ssh-keygen -q -t ed25519 -N '' -f key", { cwd: project.home });
	for (const setting of ["commit.gpgSign true", "gpg.format ssh", "user.signingKey /nowhere"])
		project.git("config", ...setting.split(" "));
	const { commit, changes } = await stepBesideUser(project);
	const before = project.git("status", "--short");

	await expect(commit(changes)).rejects.toThrow(/could not be signed/);
	expect(project.git("status", "--short")).toBe(before);
	project.git("config", "user.signingKey", `${project.home}/key`);
	await commit(changes);
	expect(project.git("cat-file", "commit", "HEAD")).toContain("gpgsig");
});

test("a commit that would carry the user's work is refused, with nothing changed", async () => {
	const project = projectWith();
	project.write({ "mine.txt": "mine\n" });
	const { commit, changesOf } = await record(project);
	const changes = await changesOf(() => append(project, "mine.txt", "agent\n"));
	const before = snapshot(project.root);
	await expect(commit(changes)).rejects.toThrow(/tangled.*mine\.txt/);
	expect(snapshot(project.root)).toEqual(before);
});

test.each(["sha1", "sha256"])("a %s repo with no commits and its linked worktree work alike", async (hash) => {
	const project = projectWith({}, { git: false });
	project.git("init", "-q", `--object-format=${hash}`);
	addHook(project, ".git/hooks/commit-msg", 'echo Hooked >> "$1"');
	const first = await record(project);
	await first.commit(await first.changesOf(() => project.write({ "first.txt": "1\n" })), "First");
	project.git("worktree", "add", "-q", "linked");
	const linked = await record(project, "linked");
	await linked.commit(await linked.changesOf(() => project.write({ "linked/second.txt": "2\n" })), "Second");

	expect(project.git("ls-tree", "--name-only", "linked")).toBe("first.txt\nsecond.txt\n");
	expect(project.git("log", "--format=%s", "linked", "--")).toBe("Second Hooked\nFirst Hooked\n");
});
