import { describe, expect, it } from "vitest";
import { bash, call, startModel, write } from "../../../harness/model.ts";
import { startPi } from "../../../harness/pi.ts";
import { lacks } from "../../../harness/programs.ts";
import { createProject } from "../../../harness/project.ts";
import { startTerminal } from "../../../harness/terminal.ts";
import { until } from "../../../harness/wait.ts";
import { executing, loaded, STEP_1, STEP_2 } from "../scene.ts";

const FILES = {
	".gitignore": "dist/",
	"src/login.ts": "",
	"src/app.ts": 'import "./login.ts";',
	"test/login.test.ts": "",
	"lone.ts": "",
};
const COMMIT = "git add -A && git -C . commit -qm Work";

async function start(options = {}) {
	const project = createProject(FILES, options);
	const model = await startModel();
	const pi = await startPi(project, model);
	const run = (...replies) => {
		model.push(...replies, "Done.");
		return pi.prompt("Go on");
	};
	return { project, model, pi, run, commits: () => Number(project.git("rev-list", "--count", "HEAD")) };
}

it("holds a commit once, with the report, for what the agent changed in any way", async () => {
	const { project, model, pi, run, commits } = await start();
	project.write({ "mine.ts": "the user's own work" });
	await run(
		write("src/login.ts", "1"),
		write("NOTES.md", "1"),
		write("dist/out.js", "1"),
		bash("echo 1 > lone.ts; git add -A"),
	);
	expect(pi.status()).toContain("impact: 2 pending");
	expect(model.requests).toHaveLength(5);
	expect(model.last.text.match(/Impact not yet checked/g)).toHaveLength(1);

	await run(bash(COMMIT));
	expect(model.last.fresh).toMatch(/Held once.*test\/login.test.ts: tests src\/login.ts/s);
	expect([commits(), pi.status()]).toEqual([1, ""]);
	await run(bash(COMMIT));
	expect([commits(), pi.status()]).toEqual([2, ""]);

	// Nothing is related, so nothing is held.
	await run(write("fresh.ts", "2"), bash(COMMIT));
	expect([commits(), pi.status()]).toEqual([3, ""]);

	// An edit and its commit in one reply.
	await run({ calls: [...write("src/login.ts", "2").calls, ...bash(COMMIT).calls] }, bash(COMMIT));
	expect(model.requests.at(-2).fresh).toContain("Held once");
	expect(commits()).toBe(4);

	// What a checkout brings is no change; what one command edits and commits is.
	await run(bash("git checkout -q HEAD~1"), bash("git checkout -q main"));
	expect(pi.status()).toBe("");
	await run(bash("rm src/login.ts && git commit -qam Remove"), bash("git push"));
	expect(model.last.fresh).toMatch(/Held once.*src\/app.ts: imports it/s);
	expect(pi.errors()).toEqual([]);
});

it("clears what graph_impact or /impact-check has shown, and remembers the rest", async () => {
	const { project, model, pi, run } = await start();
	await run(
		write("src/login.ts", "1"),
		write("lone.ts", "1"),
		call("graph_impact", { path: project.path("src/login.ts") }),
	);
	expect(model.last.fresh).toContain("tests:\n  - test/login.test.ts: tests it");
	await pi.stop("SIGKILL");

	const resumed = await startPi(project, model, { args: ["--continue"] });
	expect(resumed.status()).toContain("impact: 1 pending");
	project.write({ "staged.py": "", ".env.json": "" });
	project.git("add", "staged.py");
	const requests = model.requests.length;
	await resumed.command("/impact-check");
	expect([resumed.status(), model.requests.length]).toEqual(["", requests]);
	await resumed.prompt("And?");
	expect(model.last.fresh).toContain("changed:\n  - lone.ts\n  - staged.py\n  - src/login.ts\ndocs");
});

it.each(["a plan is executed", "a step is pinned"])(
	"sends no reminder while %s, and still holds a commit once",
	async (name) => {
		const script = [write("src/login.ts", "1"), bash(COMMIT), bash(COMMIT), "Which word?"];
		const isPinned = name === "a step is pinned";
		const { project, model, pi } = await (isPinned ? loaded : executing)(script, { files: FILES });
		if (isPinned) {
			await pi.command("/plan:focus 1");
			pi.type("do it");
		}
		await until(() => model.requests.length >= script.length);

		expect(model.requests[2].fresh).toContain("Held once");
		expect(project.git("log", "-1", "--format=%s")).toBe("Work\n");
		expect(model.last.text).not.toContain("Impact not yet checked");
	},
);

it("reminds after a plan only of what changes after it", async () => {
	const { model, pi } = await executing([write("src/login.ts", "1"), ...STEP_1, ...STEP_2], { files: FILES });
	await pi.notice(/Plan complete/);

	model.push(call("read", { path: "lone.ts" }), write("lone.ts", "1"), "Done.");
	await pi.prompt("One more thing");
	expect(model.requests.at(-2).text).not.toContain("Impact not yet checked");
	expect(model.last.fresh).toContain("Impact not yet checked");
});

it("says nothing of a change that affects no other file, and names those that one does", async () => {
	const { model, run, commits } = await start();
	await run(write("lone.ts", "1"), write("src/app.ts", 'import "./login.ts"; // 1'), bash(COMMIT));
	expect(model.last.text).not.toMatch(/Impact|Held/);
	expect(commits()).toBe(2);

	await run(write("lone.ts", "2"), write("src/login.ts", "1"), bash("ls"));
	expect(model.last.text.match(/may affect .*?\. /g)).toEqual([expect.stringContaining("test/login.test.ts")]);
});

it("sees the shell's changes without git", async () => {
	const { pi, run } = await start({ git: false });
	await run(bash("echo 1 > src/login.ts; rm lone.ts"));
	expect(pi.status()).toContain("impact: 2 pending");
});

it("is off when the setting says so", async () => {
	const { model, pi, run, commits } = await start({ settings: { commitGate: false } });
	await run(write("src/login.ts", "1"), bash(COMMIT));
	expect([commits(), pi.status()]).toEqual([2, ""]);
	expect(model.last.text).not.toContain("Impact");
});

describe.skipIf(lacks("tmux"))("in a terminal", () => {
	it("collapses a long report until Pi's key expands it", async () => {
		const users = Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`src/user${n}.ts`, 'import "./login"']));
		const model = await startModel([call("graph_impact", { files: ["src/login.ts"] }), "Seen."]);
		const terminal = await startTerminal(createProject({ ...FILES, ...users }), model, { rows: 50 });
		await terminal.submit("What is affected?");
		const collapsed = await terminal.shows(/9 more lines, ctrl\+o to expand/);
		expect(collapsed).not.toContain("user9.ts");
		terminal.press("C-o");
		await terminal.shows("user9.ts");
	});
});
