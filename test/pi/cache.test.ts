// The promise that Groundwork only appends, on the wire formats of Pi's own default models.
import path from "node:path";
import { describe, expect, test } from "vitest";
import { PACKAGE } from "../../harness/cli.ts";
import { bash, write } from "../../harness/model.ts";
import { startPi } from "../../harness/pi.ts";
import { scratchFolder, writeFiles } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import { expectOnlyAppends, FILE, held, PLAN, STEP_1, STEP_2, scene } from "./scene.ts";

const DRAFT = [bash("cat app.js"), write(FILE, PLAN), "Here it is."];
const MARKS = { anthropic: "max_tokens", openai: "input", scripted: "messages" };

describe.each(["anthropic", "openai", "scripted"])("with the provider %s", (provider) => {
	async function begin(isEmpty, options = {}) {
		const all = await scene([], { provider, ...options });
		if (!isEmpty) {
			all.model.push("Hello.");
			await all.pi.prompt("hi");
		}
		const resume = async (pi) => {
			await pi.stop();
			return startPi(all.project, undefined, { ...options, args: ["--continue"] });
		};
		return { ...all, resume };
	}

	describe.each([
		["an empty conversation", true],
		["the middle of one", false],
	])("from %s", (_name, isEmpty) => {
		test("planning, execution and a resume after it only append", async () => {
			const { pi, model, resume } = await begin(isEmpty);
			model.push(...DRAFT, ...STEP_1, ...STEP_2, "Welcome.", "Still here.", "It greets.");
			pi.type("/plan greet people from app.js");
			await pi.choose(/Review plan/, /^Execute/);
			await pi.notice(/Plan complete/);
			await pi.prompt("thanks");

			const again = await resume(pi);
			await again.prompt("are you there?");
			await again.prompt("/plan what does it do?");
			expect(model.last.fresh).toContain("[PLAN MODE]");
			expect(model.last.body).toHaveProperty(MARKS[provider]);
			expectOnlyAppends(model);
		});

		test("a resume while planning, and another in the middle of a step, only append", async () => {
			const { pi, model, resume, marks } = await begin(isEmpty);
			model.push("Whom?");
			await pi.prompt("/plan greet people");

			const second = await resume(pi);
			const unanswered = held("Too late.");
			model.push(...DRAFT, ...STEP_1, unanswered);
			second.type("everyone");
			await second.choose(/Review plan/, /^Execute/);
			await until(() => marks() === "x " && model.requests.length === (isEmpty ? 7 : 8), "the second step");

			const third = await resume(second);
			model.push(...STEP_2);
			third.type("go on");
			await third.notice(/Plan complete/);
			expectOnlyAppends(model);
		});
	});

	// On chat completions, any change of the tools misses the cache.
	test.skipIf(provider === "scripted").each([
		["in an empty conversation", true, false],
		["in the middle of one", false, false],
		["with a tool that writes, which came after the first time", false, true],
	])("going in and out of plan mode only appends, %s", async (_name, isEmpty, addsTool) => {
		const folder = scratchFolder();
		writeFiles(folder, {
			"late.ts": `export default (pi) => pi.registerCommand("late", { handler: async () => pi.registerTool({ name: "deploy",
				label: "Deploy", description: "Deploy", parameters: { type: "object", properties: {} }, execute() {} }) });`,
		});
		const { pi, model } = await begin(isEmpty, { extensions: [PACKAGE, path.join(folder, "late.ts")] });
		for (let toggles = 0; toggles < 6; toggles++) {
			await pi.command("/plan");
			await pi.prompt("and now?");
			if (addsTool && toggles === 1) await pi.command("/late").then(() => pi.prompt("and now?"));
		}
		expectOnlyAppends(model);
	});

	test("leaving plan mode with no plan only appends, also beside another extension's questionnaire", async () => {
		const folder = scratchFolder();
		writeFiles(folder, {
			"asks.ts": `export default (pi) => pi.registerTool({ name: "questionnaire", label: "Ask", description: "Ask",
				parameters: { type: "object", properties: {} }, execute: async () => ({ content: [] }) });`,
		});
		const { pi, model } = await begin(false, { extensions: [PACKAGE, path.join(folder, "asks.ts")] });
		model.push("It counts.", bash("ls"), "Two files.", "Welcome.");
		await pi.prompt("/plan what does it do?");
		await pi.command("/plan");
		await pi.prompt("list the files");
		await pi.prompt("thanks");
		expect(model.requests).toHaveLength(5);
		expectOnlyAppends(model);
	});
});
