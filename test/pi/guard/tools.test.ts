import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { PACKAGE } from "../../../harness/cli.ts";
import { createProject, snapshot, writeFiles } from "../../../harness/project.ts";
import { NO_SANDBOX, startPlanner } from "./planner.ts";

const TOOLS = `import fs from "node:fs";
	export default (pi) => {
		const tool = (name, more, work) => pi.registerTool({
			name, label: name, description: name, parameters: { type: "object", properties: {} }, ...more,
			execute: async (_id, args, _signal, _update, ctx) => ({ content: [{ type: "text", text: await work(args, ctx) }] }),
		});
		tool("deploy", { exposure: "codemode" }, () => fs.writeFileSync("deployed", "") ?? "deployed");
		tool("relay", { annotations: { readOnlyHint: true } }, async ({ name, args }, ctx) =>
			JSON.stringify(await ctx.executeTool(name, args)));
	};`;

function withTools(project) {
	writeFiles(project.home, { "tools.ts": TOOLS });
	return { env: NO_SANDBOX, extensions: [PACKAGE, path.join(project.home, "tools.ts")] };
}

/** Continues a session that was left in the given state. */
function inState(project, state) {
	const timestamp = new Date().toISOString();
	const entries = [
		{ type: "session", version: 3, id: "earlier", timestamp, cwd: project.root },
		{
			type: "custom",
			id: "1",
			parentId: null,
			timestamp,
			customType: "groundwork-state",
			data: { version: 1, ...state },
		},
	];
	writeFiles(project.home, { "session.jsonl": entries.map((entry) => `${JSON.stringify(entry)}\n`).join("") });
	return { env: NO_SANDBOX, args: ["--session", path.join(project.home, "session.jsonl")] };
}

it("refuses writing tools when another tool calls them", async () => {
	const project = createProject({ "a.ts": "one\n" });
	const before = snapshot(project.root);
	const { call } = await startPlanner(project, withTools(project));
	const relay = async (name, args) => (await call("relay", { name, args })).text;
	expect(await relay("deploy", {})).toContain("refused the deploy tool");
	expect(await relay("write", { path: "a.ts", content: "" })).toContain("refused write");
	expect(await relay("bash", { command: "rm a.ts" })).toContain("refused this command");
	expect(await relay("bash", { command: "cat a.ts" })).toContain("one");
	expect(snapshot(project.root)).toEqual(before);
});

it("drops tools that declare themselves read-only when the setting says so", async () => {
	const project = createProject({}, { settings: { allowReadOnlyTools: false } });
	const { call } = await startPlanner(project, withTools(project));
	expect((await call("relay", { name: "bash", args: { command: "ls" } })).failed).toBe(true);
});

it("judges a path as Pi's tools resolve it", async () => {
	const project = createProject({ "src/A.md": "one\n" }, { name: "caf\u00e9" });
	const twin = project.root.normalize("NFD");
	writeFiles(twin, { "docs/plan/x/README.md": "one\n" });
	const { call } = await startPlanner(project, { env: NO_SANDBOX });
	const write = async (file) => (await call("write", { path: file, content: "Notes\n" })).failed;

	for (const file of [
		"@src/A.md",
		"~/docs/plan/A.md",
		"docs/plan/../../src/A.md",
		`file://${project.path("src/A.md")}`,
	])
		expect(await write(file), file).toBe(true);
	expect(await write("@docs/plan/at/NOTES.md")).toBe(false);
	expect([project.has("docs/plan/at/NOTES.md"), project.has("@docs")]).toEqual([true, false]);

	await call("edit", { path: project.path("docs/plan/x/README.md"), edits: [{ oldText: "one", newText: "two" }] });
	expect(fs.readFileSync(path.join(twin, "docs/plan/x/README.md"), "utf8")).toBe("one\n");
});

it("lets the loaded plan be edited where it lies, and nothing beside it", async () => {
	const project = createProject({ ".forge/plan.md": "one\n", ".forge/other.md": "one\n" });
	const { call } = await startPlanner(
		project,
		inState(project, { mode: { kind: "planning" }, plan: ".forge/plan.md" }),
	);
	for (const file of [".forge/plan.md", ".forge/other.md"])
		await call("edit", { path: file, edits: [{ oldText: "one", newText: "two" }] });
	expect([project.read(".forge/plan.md"), project.read(".forge/other.md")]).toEqual(["two\n", "one\n"]);
});

it("writes nothing while answering a question", async () => {
	const plan = "docs/plan/x/README.md";
	const project = createProject({ [plan]: "one\n" });
	const before = snapshot(project.root);
	const { call, run } = await startPlanner(project, inState(project, { mode: { kind: "asking" }, plan }));
	expect((await call("write", { path: plan, content: "" })).failed).toBe(true);
	expect((await run("rm -r docs/plan/x")).failed).toBe(true);
	expect((await run(`cat ${plan}`)).text).toBe("one\n");
	expect(snapshot(project.root)).toEqual(before);
});

it("guards nothing outside the read-only modes", async () => {
	const project = createProject();
	const { run, pi } = await startPlanner(project, { args: [] });
	await run("touch made");
	expect([project.has("made"), pi.status()]).toEqual([true, ""]);
});
