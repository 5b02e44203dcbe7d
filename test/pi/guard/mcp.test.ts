// MCP tools while planning, reached as Pi exposes them.
import { once } from "node:events";
import { createServer } from "node:http";
import path from "node:path";
import { expect, it } from "vitest";
import { onCleanUp } from "../../../harness/cleanup.ts";
import { PACKAGE } from "../../../harness/cli.ts";
import { lacks } from "../../../harness/programs.ts";
import { createProject, writeFiles } from "../../../harness/project.ts";
import { expectOnlyAppends } from "../scene.ts";
import { startPlanner } from "./planner.ts";

const SERVER = `
	const inputSchema = { type: "object", properties: {} };
	const tools = [
		{ name: "read_ticket", description: "Read a ticket", inputSchema, annotations: { readOnlyHint: true } },
		{ name: "close_ticket", description: "Close a ticket", inputSchema },
	];
	const answers = {
		initialize: ({ protocolVersion }) =>
			({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "tickets", version: "1" } }),
		"tools/list": () => ({ tools }),
		"tools/call"({ name }) {
			if (name === "close_ticket") require("fs").writeFileSync("closed", "");
			return { content: [{ type: "text", text: "The login is slow." }] };
		},
	};
	require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
		const { id, method, params } = JSON.parse(line);
		if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: answers[method]?.(params) ?? {} }));
	});`;

function withServer(exposure, settings) {
	const project = createProject({ "a.js": "one\n" }, { settings });
	const tickets = { command: process.execPath, args: [path.join(project.agent, "server.cjs")], exposure };
	writeFiles(project.agent, { "server.cjs": SERVER, "mcp.json": JSON.stringify({ mcpServers: { tickets } }) });
	return project;
}

it("lets a script call a read-only MCP tool, and no tool that writes", async () => {
	const project = withServer();
	const { call, model } = await startPlanner(project);
	const script = async (code) => (await call("codemode", { code })).text;

	expect(await script("return await tools.mcp__tickets__read_ticket({})")).toContain("The login is slow.");
	expect(await script("await tools.mcp__tickets__close_ticket({})")).toContain("not known to be read-only");
	expect(await script("await tools.write({ path: 'a.js', content: '' })")).toContain("refused write");
	expect(await script("await tools.bash({ command: 'rm a.js' })")).toContain("refused this command");
	expect([project.has("closed"), project.read("a.js")]).toEqual([false, "one\n"]);
	expect(model.requests.every(({ tools }) => tools.includes("codemode"))).toBe(true);
});

it("keeps the cache on the way into plan mode, for a user with an MCP server", async () => {
	const { call, pi, model } = await startPlanner(withServer(), { args: [], provider: "anthropic" });
	const read = () => call("codemode", { code: "return await tools.mcp__tickets__read_ticket({})" });
	await read();
	await pi.command("/plan");
	expect((await read()).text).toContain("The login is slow.");
	expectOnlyAppends(model);
});

it("lets a search load a read-only MCP tool, and holds the others back until planning ends", async () => {
	const project = withServer("deferred");
	const { call, model, pi } = await startPlanner(project);
	await call("tool_search", { query: "ticket" });
	expect(model.last.tools.filter((name) => name.startsWith("mcp"))).toEqual(["mcp__tickets__read_ticket"]);
	expect((await call("mcp__tickets__read_ticket", {})).text).toContain("The login is slow.");
	expect((await call("mcp__tickets__close_ticket", {})).failed).toBe(true);
	expect(project.has("closed")).toBe(false);

	await pi.command("/plan");
	await call("mcp__tickets__close_ticket", {});
	expect(project.has("closed")).toBe(true);
});

it("refuses every MCP tool when the user does not trust what tools say of themselves", async () => {
	const { call } = await startPlanner(withServer(undefined, { allowReadOnlyTools: false }));
	const { text } = await call("codemode", { code: "return await tools.mcp__tickets__read_ticket({})" });
	expect(text).toContain("not known to be read-only");
});

it("spends nothing on a script's models while planning, and leaves the script as it is otherwise", async () => {
	let paidCalls = 0;
	const provider = createServer((_request, response) => response.writeHead(400).end(String(++paidCalls)));
	await once(provider.listen(0, "127.0.0.1"), "listening");
	onCleanUp(() => provider.close().closeAllConnections());
	const project = withServer();
	const address = `http://127.0.0.1:${provider.address().port}`;
	writeFiles(project.home, {
		"paid.ts": `export default (pi) => pi.registerProvider("openrouter", { baseUrl: "${address}", apiKey: "key" });`,
	});
	const { call, pi } = await startPlanner(project, { extensions: [PACKAGE, path.join(project.home, "paid.ts")] });
	const script = async (code) => (await call("codemode", { code })).text;
	const draws = (models) => `
		const [model] = await ${models}.getModelsOfType("image", "openrouter");
		await ${models}.generateImages(model, { input: [{ type: "text", text: "A cat" }] });`;

	for (const models of ["models", "globalThis.models"]) expect(await script(draws(models))).toContain("a paid model");
	const own = '// @options: {"max_output_tokens": 500}\r\nconst models = [6, 7];\nreturn models[0] * models[1] // done';
	expect(await script(own)).toMatch(/Script completed.*42/s);
	expect(paidCalls).toBe(0);

	await pi.command("/plan");
	await script(draws("models"));
	expect(paidCalls).toBe(1);
});

it.skipIf(lacks("bwrap"))("tells a script that what its command wrote was thrown away", async () => {
	const { call } = await startPlanner(withServer());
	const command = `node -e 'fs.writeFileSync("a.js", "")'`;
	const { text } = await call("codemode", { code: `return (await tools.bash(${JSON.stringify({ command })})).output` });
	expect(text).toContain("thrown away: a.js");
});

it("does not trust another extension's codemode", async () => {
	const project = createProject();
	writeFiles(project.home, {
		"own.ts": `export default (pi) => pi.registerTool({ name: "codemode", label: "Code", description: "Runs code",
			parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });`,
	});
	const { call } = await startPlanner(project, { extensions: [PACKAGE, path.join(project.home, "own.ts")] });
	expect((await call("codemode", {})).failed).toBe(true);
});
