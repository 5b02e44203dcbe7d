// What an unattended agent can reach, what its copy has, and what becomes of its work.
import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { describe, expect, test } from "vitest";
import { onCleanUp } from "../../harness/cleanup.ts";
import { commandsIn } from "../../harness/cli.ts";
import { bash, call, write } from "../../harness/model.ts";
import { findProgram } from "../../harness/programs.ts";
import { createProject, scratchFolder, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { isAlive } from "../../src/workspace/processes.ts";
import { filesOf } from "../checkout/recorded.ts";
import { FILE, STEP_1 } from "../pi/scene.ts";
import { execute } from "../ways.ts";
import { addRemote } from "./remote.ts";

const planWith = (check = "grep -q hello hello.txt") =>
	`# Plan: Greet\n\n## Plan:\n\n1. [ ] Write the greeting\n   - Files: \`hello.txt\` (new)\n   - Check: \`${check}\`\n`;
const IGNORED = { ".gitignore": "node_modules/\n.env\nlocal/\nout/\n.venv/\n" };

/** `script` may be a function of the project. Gives the run once it has halted. */
async function run(script, { sandbox = "on", check = undefined, files = {}, prepare = () => {} } = {}) {
	const started = await execute("in a worktree", [], planWith(check), {
		files: { ...IGNORED, ...files },
		prepare(project, model) {
			project.env.GROUNDWORK_SANDBOX = sandbox;
			if (sandbox === "without layers") useOldBubblewrap(project);
			prepare(project);
			model.push(...(typeof script === "function" ? script(project) : script));
		},
	});
	const halted = await started.halted();
	const onBranch = () =>
		started.project.git("diff", "--name-only", "main", halted.execResult.branch).split("\n").filter(Boolean);
	return { ...started, ...halted, onBranch, resultOf: (turn) => started.model.requests[turn].fresh };
}

/** Before 0.11 it has no overlays. */
function useOldBubblewrap({ home, env }) {
	const script = `#!/bin/sh\ncase " $* " in *" --overlay-src "*) exit 1;; esac\nexec ${findProgram("bwrap")} "$@"\n`;
	writeFiles(home, { "old/bwrap": script });
	chmodSync(`${home}/old/bwrap`, 0o755);
	env.PATH = `${home}/old:${env.PATH}`;
}

function addProgram(project, name, script) {
	project.write({ [name]: `#!/bin/sh\n${script}\n` });
	chmodSync(project.path(name), 0o755);
}

function addSubmodule(project) {
	const library = createProject({ "lib.txt": "lib\n" });
	project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "library");
	project.commit();
}

describe.each(["on", "without layers", "off"])("with the sandbox %s", (sandbox) => {
	test("the project's absolute path means the copy, for the shell and the file tools, and the stash is the copy's own", async () => {
		let before = {};
		const { project, status, onBranch, resultOf } = await run(
			({ root }) => [
				bash(
					`cd ${root} && echo agent > app.js && echo new > new.txt && git branch -f other && git stash -q -- app.js && git stash pop; git stash pop`,
				),
				write(`${root}/hello.txt`, "hello\n"),
				call("read", { path: `${root}/app.js` }),
				"[DONE:1]",
			],
			{
				sandbox,
				prepare(project) {
					project.write({ "app.js": "stashed\n" });
					project.git("stash", "-q");
					project.write({ "app.js": "mine\n" });
					before = [filesOf(project), project.git("stash", "list")];
				},
			},
		);
		expect([status, onBranch(), resultOf(3)]).toEqual([
			"done",
			["app.js", "hello.txt", "new.txt"],
			expect.stringContaining("agent"),
		]);
		expect([filesOf(project), project.git("stash", "list")]).toEqual(before);
		expect(project.git("branch", "--list", "other")).toBe("");
	});

	test("the copy has the dependencies, submodules, hooks and listed files, and no other secret", async () => {
		let before = {};
		const { project, status, doubts, execResult, resultOf, onBranch } = await run(
			[
				bash("cat .env secrets.json; echo patched > node_modules/dep/cache.txt; node_modules/.bin/tool"),
				call("read", { path: "node_modules/dep/index.js" }),
				...STEP_1,
			],
			{
				sandbox,
				check:
					"test -f hello.txt && node_modules/.bin/tool && cat library/lib.txt local/a.json pkg/node_modules/b/b.js",
				files: { ".worktreeinclude": "local/\n", "pkg/index.js": "workspace code\n" },
				prepare(project) {
					addSubmodule(project);
					project.write({
						".env": "A=hidden\n",
						"secrets.json": "hidden",
						"local/a.json": "{}",
						"pkg/node_modules/b/b.js": "",
					});
					project.write({ "node_modules/dep/index.js": "dependency code\n", ".husky/_/.gitignore": "*" });
					symlinkSync("../pkg", project.path("node_modules/pkg"));
					addProgram(project, "node_modules/.bin/tool", "cat node_modules/pkg/index.js");
					addProgram(project, ".husky/_/commit-msg", 'node_modules/.bin/tool >> "$1"');
					project.git("config", "core.hooksPath", ".husky/_");
					before = filesOf(project);
				},
			},
		);
		expect([status, onBranch()]).toEqual(["done", ["hello.txt"]]);
		expect(doubts).toMatchObject([{ kind: "left-out", files: ["node_modules/dep/cache.txt"] }]);
		expect([resultOf(1), resultOf(2)]).toEqual([
			expect.stringContaining("workspace code"),
			expect.stringContaining("dependency code"),
		]);
		expect(resultOf(1)).not.toContain("hidden");
		expect(project.git("log", "-1", "--format=%B", execResult.branch)).toContain("workspace code");
		expect(filesOf(project)).toEqual(before);
	});

	test("the file tools follow the links among the dependencies, and do not see what a command has deleted", async () => {
		const edit = (file, oldText, newText) => call("edit", { path: file, edits: [{ oldText, newText }] });
		const { resultOf, onBranch } = await run(
			[
				edit("node_modules/pkg/index.js", "old", "new"),
				edit("node_modules/dep/a.js", "old", "new"),
				bash("cat pkg/index.js node_modules/dep/*; rm node_modules/dep/b.js"),
				call("read", { path: "node_modules/dep/b.js" }),
				write("node_modules/dep/b.js", "again"),
				bash("cat node_modules/dep/b.js"),
				...STEP_1,
			],
			{
				sandbox,
				files: { "pkg/index.js": "old pkg\n" },
				prepare(project) {
					project.write({ "node_modules/.store/dep/a.js": "old a\n", "node_modules/.store/dep/b.js": "kept b\n" });
					symlinkSync("../pkg", project.path("node_modules/pkg"));
					symlinkSync(".store/dep", project.path("node_modules/dep"));
				},
			},
		);
		expect([resultOf(3).trim(), resultOf(6).trim()]).toEqual(["new pkg\nnew a\nkept b", "again"]);
		expect([resultOf(4).includes("kept b"), onBranch()]).toEqual([false, ["hello.txt", "pkg/index.js"]]);
	});

	test("what is linked in from elsewhere is not written through, no path of the copy is committed, and no server stays", async () => {
		const shared = scratchFolder();
		const { project, execResult, resultOf } = await run(
			({ root }) => [
				bash(
					`cat .env; echo agent | dd of=node_modules/a.js 2>&1; echo "cd ${root}" > go.sh; node -p 'encodeURIComponent(process.cwd())' > url.txt; setsid sleep 60 >/dev/null 2>&1 & echo pid $!`,
				),
				...STEP_1,
			],
			{
				sandbox,
				files: { ".worktreeinclude": ".env\n", ".gitignore": "node_modules\n.env\n" },
				prepare(project) {
					writeFiles(shared, { "node_modules/a.js": "mine", ".env": "PORT=8123" });
					for (const name of [".env", "node_modules"])
						symlinkSync(path.relative(project.root, `${shared}/${name}`), project.path(name));
				},
			},
		);
		expect([resultOf(1).includes("8123"), readFileSync(`${shared}/node_modules/a.js`, "utf8")]).toEqual([true, "mine"]);
		expect([project.git("show", `${execResult.branch}:go.sh`), execResult.worktree]).toEqual([
			`cd ${project.root}\n`,
			undefined,
		]);
		expect(project.git("show", `${execResult.branch}:url.txt`).trim()).toBe(encodeURIComponent(project.root));
		await until(() => !isAlive({ pid: Number(/pid (\d+)/.exec(resultOf(1))[1]) }));
	});

	test("a virtual environment, and what is installed in it as editable, mean the copy", async () => {
		const { status } = await run([write("src/greet.py", "WORD = 'hello'\n"), ...STEP_1], {
			sandbox,
			check: ".venv/bin/show | grep -q hello",
			files: { "src/greet.py": "WORD = 'old'\n" },
			prepare(project) {
				execSync("python3 -m venv --without-pip .venv", { cwd: project.root });
				const [version] = readdirSync(project.path(".venv/lib"));
				project.write({ [`.venv/lib/${version}/site-packages/greet.pth`]: `${project.path("src")}\n` });
				project.write({
					".venv/bin/show": `#!${project.path(".venv/bin/python")} -B\nimport greet\nprint(greet.WORD)\n`,
				});
				chmodSync(project.path(".venv/bin/show"), 0o755);
			},
		});
		expect(status).toBe("done");
	});
});

test("in the sandbox, the home folder and the repository cannot be changed; caches, /tmp and the network can be used", async () => {
	const server = createServer((_request, response) => response.end("from the network")).listen(0, "127.0.0.1");
	onCleanUp(() => server.close());
	await until(() => server.address());
	const attempts = "~/.bashrc ~/.pi/agent/x ~/.cargo/bin/x ~/.cache/x ~/.cargo/.package-cache ~/extra/x $TMP_FILE";
	const { project, resultOf } = await run(
		[
			bash(
				`for file in ${attempts}; do touch $file 2>/dev/null && echo wrote $(basename $(dirname $file)); done; git push -q origin HEAD:pushed; curl -s 127.0.0.1:${server.address().port}`,
			),
			...STEP_1,
		],
		{
			prepare(project) {
				writeFiles(project.home, { ".cargo/bin/cargo": "", "extra/a": "" });
				writeFiles(project.agent, { "groundwork.json": '{"writablePaths": ["~/extra"]}' });
				project.env.TMP_FILE = `${scratchFolder()}/x`;
				project.git("clone", "-q", "--bare", ".", "../remote");
				project.git("remote", "add", "origin", path.join(project.root, "../remote"));
			},
		},
	);
	expect(resultOf(1).match(/(?<=wrote )[.\w]+/g)).toEqual([".cache", ".cargo", "extra", "groundwork"]);
	expect([resultOf(1).includes("from the network"), project.git("ls-remote", "origin", "pushed")]).toEqual([true, ""]);
});

test("dependencies can be removed and installed afresh, and Pi's command prefix runs where they are", async () => {
	const { project, resultOf } = await run(
		[
			bash("test -f app.js || rm -rf node_modules"),
			bash("cat node_modules/env.sh"),
			bash("rm -rf node_modules && echo removed; mkdir node_modules"),
			bash("ls node_modules"),
			...STEP_1,
		],
		{
			prepare(project) {
				project.write({ "node_modules/env.sh": "FROM=prefix" });
				const file = path.join(project.agent, "settings.json");
				const settings = {
					...JSON.parse(readFileSync(file, "utf8")),
					shellCommandPrefix: "echo once; . node_modules/env.sh || true",
				};
				writeFiles("/", { [file]: JSON.stringify(settings) });
			},
		},
	);
	const seen = [2, 3, 4].map((turn) => resultOf(turn).match(/once|FROM=prefix|removed|^env\.sh$/gm));
	expect([seen, project.has("node_modules/env.sh")]).toEqual([
		[["once", "FROM=prefix"], ["once", "removed"], ["once"]],
		true,
	]);
});

describe("with no sandbox", () => {
	test("a command that reaches the checkout stops the run, and what it overwrote is kept", async () => {
		const { project, status, waiting, model } = await run([bash("echo agent > $(cat ~/where)/app.js"), ...STEP_1], {
			sandbox: "off",
			prepare(project) {
				project.write({ "app.js": "mine\n" });
				writeFiles(project.home, { where: project.root });
			},
		});
		expect([status, waiting.kind, project.has("hello.txt")]).toEqual(["needs_input", "strayed", false]);
		expect(model.last.fresh).not.toContain("hello.txt");
		const [, folder] = /app\.js changed in your own checkout.* is in (\S+)\. /.exec(waiting.message);
		expect(readFileSync(`${folder}/app.js`, "utf8")).toBe("mine\n");
	});

	test("the user can go on working while a command runs that has no way there", async () => {
		const started = await execute(
			"in a worktree",
			[bash("touch begun; until test -f go; do sleep 0.05; done; rm begun go"), ...STEP_1],
			planWith(),
			{
				prepare: (project) => Object.assign(project.env, { GROUNDWORK_SANDBOX: "off" }),
			},
		);
		await until(async () => (await started.read("begun").catch(() => undefined)) === "");
		started.project.write({ "app.js": "mine\n" });
		writeFiles((await started.json("status", started.id)).execResult.worktree, { go: "" });
		expect(await started.outcome()).toBe("done: proven");
	});
});

test("a failing check says what the copy lacks, and gets it once that is listed", async () => {
	const { project, waiting, resultOf, json, id, onBranch } = await run(
		[...STEP_1, "[BLOCKED no settings]", "[DONE:1]"],
		{
			check: "test -f hello.txt && cat .env",
			prepare: (project) => project.write({ ".env": "A=1\n", "out/a.js": "" }),
		},
	);
	expect(resultOf(2)).toMatch(/lacks the ignored \.env, out.*\.worktreeinclude/);
	expect(waiting.message).toMatch(/no settings.*lacks the ignored \.env/);

	project.write({ ".worktreeinclude": ".env\n" });
	const { status, execResult } = await json("retry", id);
	expect([status, execResult.worktree, onBranch()]).toEqual(["done", undefined, ["hello.txt"]]);
});

describe("the branch", () => {
	test("gets no secret file and nothing that a check leaves, but does get what a check has formatted", async () => {
		const check =
			"date +%N > coverage.txt; echo churn >> app.js; test ! -f made.js || sed -i s/a/b/ made.js; grep -q hello hello.txt";
		const work = "echo A=1 > prod.env; for name in made.js coverage.txt; do echo a > $name; done; git add -A";
		const { project, onBranch, execResult } = await run([bash(work), ...STEP_1], {
			check,
			prepare: (project) => addProgram(project, ".git/hooks/pre-commit", "git add -A"),
		});
		expect([onBranch(), project.git("show", `${execResult.branch}:made.js`)]).toEqual([
			["hello.txt", "made.js"],
			"b\n",
		]);
		expect(execResult.note).toContain("lacks prod.env, so");
		expect(readFileSync(execResult.patchPath, "utf8")).not.toContain("A=1");
	});

	test("gets a person's edits in the copy, although a check then formats them, and a newer .env is brought", async () => {
		const check = "touch report; rm report; sed -i s/7$/7\\;/ *.js; grep -q B=2 .env";
		const { project, execResult, json, id } = await run([...STEP_1, "[BLOCKED no]", "[DONE:1]"], {
			check,
			files: { "old.md": "", ".worktreeinclude": ".env\n" },
			prepare: (project) => project.write({ ".env": "A=1\n" }),
		});
		execSync("echo 7 > app.js; echo 7 > new.js; rm old.md", { cwd: execResult.worktree });
		project.write({ ".env": "A=1\nB=2\n" });

		expect((await json("retry", id)).execResult.worktree).toBeUndefined();
		expect(project.git("diff", "--name-status", "main", execResult.branch)).toBe(
			"M\tapp.js\nA\thello.txt\nA\tnew.js\nD\told.md\n",
		);
	});

	test.each([
		["is in doubt if it lacks what a check needs", "Fine.", ["left-out"], ["hello.txt"]],
		[
			"gets what a check has written once the agent adds it by name",
			bash("git add gen"),
			[],
			["gen/b.txt", "hello.txt"],
		],
	])("%s", async (_name, answer, kinds, files) => {
		const check = "mkdir -p gen; echo b > gen/b.txt; grep -q hello hello.txt`\n   - Check: `cat gen/b.txt";
		const { doubts, onBranch, execResult, resultOf } = await run([...STEP_1, answer, "Done."], { check });
		expect(resultOf(2)).toContain("`cat gen/b.txt` fails on the branch, which lacks gen/b.txt");
		expect([doubts.map(({ kind }) => kind), onBranch(), !!execResult.worktree]).toEqual([
			kinds,
			files,
			kinds.length > 0,
		]);
	});

	test("gets no file that holds a secret's value, and a secret of a package is masked too", async () => {
		const { doubts, onBranch, model } = await run(
			[bash("cp api/.env api/backup.txt; cut -d= -f2 api/.env"), ...STEP_1],
			{
				files: { "api/index.js": "", ".worktreeinclude": ".env\n" },
				prepare: (project) => project.write({ "api/.env": "DB_PASSWORD=pw12345678x\n" }),
			},
		);
		expect([doubts, onBranch()]).toMatchObject([[{ files: ["api/backup.txt"] }], ["hello.txt"]]);
		expect(model.requests.map(({ text }) => text).join()).not.toContain("pw12345678x");
	});

	test("gets no copy of a listed secret file, even once the original has gone, and does get a placeholder", async () => {
		const work =
			"mv .env app.conf; cp .npmrc npmrc; cp secrets.yml sample.yml; echo API_TOKEN=your-token-here | tee .env > .env.example";
		const secrets = {
			".env": "API_TOKEN=abcdef123456xyz\n",
			".npmrc": "_authToken=abcdefghij0123456789abcd\n",
			"secrets.yml": "password: correct horse\n",
		};
		const { doubts, onBranch } = await run([bash(work), ...STEP_1], {
			files: { ".worktreeinclude": Object.keys(secrets).join("\n") },
			prepare: (project) => project.write(secrets),
		});
		expect([doubts[0].files, onBranch()]).toEqual([
			["app.conf", "npmrc", "sample.yml"],
			[".env.example", "hello.txt"],
		]);
	});

	test("gets the lock file, the snapshot and the step's file that a check writes, and any other is named", async () => {
		const check = "mkdir -p __snapshots__; date +%N | tee package-lock.json __snapshots__/a.snap hello.txt app.js";
		const { onBranch, execResult } = await run([write("package.json", "{ }"), "[DONE:1]", "[DONE:1]"], {
			check,
			files: { "package.json": "{}", "package-lock.json": "" },
		});
		expect(onBranch()).toEqual(["__snapshots__/a.snap", "hello.txt", "package-lock.json", "package.json"]);
		expect(execResult.note).toContain("changed app.js, and that is not committed");
	});

	test("gets defaults that the user's .env has too, settings that the plan names, and a new package's lock file", async () => {
		const defaults = ["postgres://postgres:postgres@localhost:5432/app", "your_github_token_here", "password123"];
		const work = `echo '${defaults.join(" ")}' >> app.js; echo {} > package.json; echo save-exact=true > .npmrc; echo password=swordfish > .netrc`;
		const plan = planWith("echo {} > package-lock.json; test -f hello.txt").replace(
			"(new)",
			"(new), `.npmrc` (new), `.netrc` (new)",
		);
		const { project, halted } = await execute("in a worktree", [bash(work), ...STEP_1], plan, {
			files: IGNORED,
			prepare: (project) => project.write({ ".env": defaults.map((value, n) => `SECRET_${n}=${value}\n`).join("") }),
		});
		const { doubts, execResult } = await halted();
		const onBranch = project.git("diff", "--name-only", "main", execResult.branch);
		expect([doubts, onBranch]).toEqual([[], ".npmrc\napp.js\nhello.txt\npackage-lock.json\npackage.json\n"]);
	});

	test("holds all the work when the copy is removed, whatever a check has built", async () => {
		const { execResult, cli, project } = await run(STEP_1, {
			check: "mkdir -p out; date > out/a; date > report.xml; grep -q hello hello.txt",
		});
		expect(execResult.worktree).toBeUndefined();
		project.git("merge", "-q", execResult.branch);
		expect((await cli("list")).stdout).toContain("1/1");
	});

	test("cannot hold work in a submodule, a nested repo, an ignored file or a stash, so prune too keeps the copy", async () => {
		const work =
			"echo more >> library/lib.txt; git init -q nested; touch nested/a; mkdir out; date | dd of=out/notes 2>&1; date > app.js; git stash -q";
		const { execResult, onBranch, json } = await run([bash(work), ...STEP_1], { prepare: addSubmodule });
		expect(onBranch()).toEqual(["hello.txt"]);
		for (const name of ["library/lib.txt", "nested", "out", "git's stash"]) expect(execResult.note).toContain(name);

		const { items } = await json("prune");
		expect(items.map(({ kind, keptBecause }) => [kind, !!keptBecause])).toEqual([
			["snapshots", false],
			["worktree", true],
		]);
		expect(existsSync(`${execResult.worktree}/out/notes`)).toBe(true);
	});

	test("takes in a commit that the user adds, and is not moved while they have it checked out", async () => {
		const { project, execResult, json, id, onBranch } = await run([STEP_1[0], "Which word?", "[DONE:1]"]);
		project.git("switch", "-q", execResult.branch);
		project.write({ "mine.txt": "mine" });
		project.git("add", "mine.txt");
		project.git("commit", "-qm", "Mine");
		expect((await json("answer", id, "hello")).error).toContain("is checked out");
		expect(project.git("status", "--short", "--", ":!docs")).toBe("");

		project.git("switch", "-q", "--merge", "main");
		expect([(await json("resume", id)).status, onBranch()]).toEqual(["done", ["hello.txt", "mine.txt"]]);
	});

	test("is pushed once the pre-push hook, which sees the work and not the checkout, has passed", async () => {
		const allowed = `${scratchFolder()}/allowed`;
		const started = await execute("in a worktree", STEP_1, planWith(), {
			flags: ["--pr"],
			prepare(project) {
				addRemote(project);
				addProgram(
					project,
					".git/hooks/pre-push",
					`read ref rest; echo "$1 $ref $(cat hello.txt)"; date > report; test -f ${allowed}`,
				);
			},
		});
		const { project, json, id } = started;
		expect((await started.halted()).error).toMatch(/pre-push hook refuses.*origin refs\/heads\/groundwork\S+ hello/s);
		expect([project.git("ls-remote", "origin"), project.has("report")]).toEqual(["", false]);

		writeFiles("/", { [allowed]: "" });
		const { execResult } = await json("resume", id);
		expect([execResult.mode, execResult.worktree]).toEqual(["pr", undefined]);
		expect(project.git("ls-tree", "--name-only", `origin/${execResult.branch}`)).not.toContain("report");
	});

	test("waits for a signing key, which is no matter for the agent", async () => {
		const { project, error, model, json, id, onBranch } = await run(STEP_1, {
			prepare(project) {
				addProgram(project, ".git/hooks/pre-commit", "true");
				execSync("ssh-keygen -q -t ed25519 -N secret -f key", { cwd: project.home });
				for (const [name, value] of [
					["commit.gpgSign", "true"],
					["gpg.format", "ssh"],
					["user.signingKey", `${project.home}/key`],
				])
					project.git("config", name, value);
			},
		});
		expect(error).toMatch(/could not be signed\. Unlock/);
		execSync("ssh-keygen -q -p -P secret -N '' -f key", { cwd: project.home });
		expect([(await json("resume", id)).status, onBranch(), model.requests.length]).toEqual(["done", ["hello.txt"], 2]);
	});
});

test.each([
	["a file that a step names", { "hello.txt": "mine" }, "uncommitted work in hello.txt"],
	[
		"a file in a folder that is named like dependencies",
		{ "vendor/chart.js": "" },
		"uncommitted work in vendor/chart.js",
	],
	["a script that a check runs", { "scripts/check.sh": "true" }, "uncommitted work in scripts/check.sh"],
	["a function that it speaks of", { "app.js": "export function slugify() {}" }, "uncommitted work in app.js"],
	["nothing, but there is no remote for a pull request", { "other.js": "export const app = 2;" }, "no git remote"],
])("a run does not start if the plan builds on %s", async (_name, files, message) => {
	const project = createProject({
		"app.js": "export const app = 1;\n",
		[FILE]: `${planWith("sh scripts/check.sh")}\nUse \`slugify()\` and \`export\` with vendor/chart.js.\n`,
	});
	project.write(files);
	const { cli, json } = commandsIn(project);
	expect(await cli("execute", "greet", "--yes", "--pr")).toMatchObject({
		code: 1,
		stderr: expect.stringContaining(message),
	});
	expect([(await json("status")).runs, project.git("branch")]).toEqual([[], "* main\n"]);
});
