import { expect, it } from "vitest";
import { call, startModel } from "../../../harness/model.ts";
import { startPi } from "../../../harness/pi.ts";
import { createProject } from "../../../harness/project.ts";
import { until } from "../../../harness/wait.ts";

const DOCS = {
	"AGENTS.md": "Always use tabs here.",
	"docs/README.md": "# The map",
	"docs/spec/PLAN_MODE.md": "# Planning\nThe guard refuses writes.",
	"docs/spec/LOGIN.md": "",
};
const PLANNING = { args: ["--plan"], piSettings: { compaction: { keepRecentTokens: 1 } } };
const isSummary = ({ tools }) => tools.length === 0;

/** A reply that waits until it is let go. */
function gated(reply) {
	const { promise, resolve } = Promise.withResolvers();
	return { reply: () => promise.then(() => reply), letGo: resolve };
}

it("offers project_load tersely where there are docs, and repeats nothing", async () => {
	const load = (args) => call("project_load", args);
	const model = await startModel([load({}), load({}), load({ focus: "guard" }), "Loaded."]);
	const pi = await startPi(createProject(DOCS), model);
	await pi.prompt("Tell me about [[LOGIN]]");
	const [first, map, again, focused] = model.requests;
	expect(first.text).not.toContain("References in this request");
	const ours = first.body.tools.filter((tool) => /^(graph_impact|project_load)$/.test(tool.function.name));
	expect(ours.map((tool) => JSON.stringify(tool).length <= 230)).toEqual([true, true]);
	expect(map.fresh).toMatch(/AGENTS.md \(you have it already\).*> # The map.*PLAN_MODE.md: Planning/s);
	expect(map.fresh).not.toContain("tabs");
	expect(again.fresh).toContain("map already");
	expect(focused.fresh).toBe("## Excerpts\ndocs/spec/PLAN_MODE.md:1\n> # Planning\n> The guard refuses writes.");
	expect(focused.body.tools).toEqual(first.body.tools);
});

it("keeps a conversation's tools when docs appear later", async () => {
	const project = createProject({ "docs/plan/a/README.md": "" });
	const model = await startModel();
	const pi = await startPi(project, model);
	await pi.prompt("Hello");
	await pi.stop();
	project.write(DOCS);
	await (await startPi(project, model, { args: ["--continue"] })).prompt("Again");
	expect(model.requests.map(({ tools }) => tools.includes("project_load"))).toEqual([false, false]);
});

it("adds references to a planning request, and to one queued behind it", async () => {
	const first = gated("Thinking.");
	const model = await startModel([first.reply, "More."]);
	const pi = await startPi(createProject(DOCS), model, PLANNING);
	pi.type("What does [[LOGIN]] say?");
	await until(() => model.requests.length);
	await pi.send({ type: "prompt", message: "And PLAN_MDOE?", streamingBehavior: "followUp" });
	first.letGo();
	await pi.settled();
	expect(model.requests).toHaveLength(2);
	expect(model.requests[0].fresh).toContain("- [[LOGIN]]:\n  - docs/spec/LOGIN.md");
	expect(model.requests[1].fresh).toMatch(/And PLAN_MDOE\?.*docs\/spec\/PLAN_MODE.md/s);
});

it("compacts a crowded context before planning goes on, also for a queued request and when that fails", async () => {
	let next = { text: "Fine.", promptTokens: 60_000 };
	let summary = "The summary.";
	const model = await startModel((request) =>
		isSummary(request) ? summary : typeof next === "function" ? next() : next,
	);
	const pi = await startPi(createProject(DOCS), model, PLANNING);
	const summaries = () => pi.events.filter(({ type }) => type === "compaction_start").length;
	await pi.prompt("One");
	next = { text: "Fine.", promptTokens: 80_000 };
	await pi.prompt("Two");
	expect(summaries()).toBe(0);

	next = "Fine.";
	await pi.prompt("Three, about [[LOGIN]]");
	expect(summaries()).toBe(1);
	expect(model.requests.find(isSummary).text).toContain("[DONE:n]");
	expect(model.last.text).toMatch(/The summary.*Three.*docs\/spec\/LOGIN.md/s);

	const busy = gated({ text: "Fine.", promptTokens: 90_000 });
	let turns = 0;
	next = () => (turns++ ? busy.reply() : { ...call("ls", {}), promptTokens: 90_000 });
	pi.type("Four");
	await until(() => turns === 2);
	await pi.send({ type: "prompt", message: "Five", streamingBehavior: "followUp" });
	summary = { status: 400, text: "No summary today" };
	busy.letGo();
	await until(() => !isSummary(model.last) && model.last.fresh.includes("Five"));
	expect(summaries()).toBe(2);
	expect(pi.errors()).toEqual([]);
});
