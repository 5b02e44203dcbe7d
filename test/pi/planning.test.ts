import path from "node:path";
import { describe, expect, test } from "vitest";
import { PACKAGE, runNode } from "../../harness/cli.ts";
import { bash, call, startModel, tokens, write } from "../../harness/model.ts";
import { PI_PACKAGE, piArgs, startPi, useModel } from "../../harness/pi.ts";
import { createProject } from "../../harness/project.ts";
import { until } from "../../harness/wait.ts";
import {
	ARCHIVED,
	executing,
	expectOnlyAppends,
	FILE,
	held,
	loaded,
	PLAN,
	planning,
	STEP_1,
	STEP_2,
	scene,
} from "./scene.ts";

const extensions = [PACKAGE, path.join(import.meta.dirname, "extra-tools.ts")];
const ids = (text) => text.match(/p_[0-9a-f]{8}/g);

describe("the main job", () => {
	test.each([
		["from the start", true],
		["in mid-conversation", false],
	])("plans %s, executes, archives and plans again, only ever appending", async (_name, flagged) => {
		const { pi, model, project, marks } = await (flagged ? planning() : scene(["Hello."]));
		if (!flagged) await pi.prompt("hi");
		model.push(call("ls", {}), write("app.js", "hacked"), write(FILE, PLAN), "Here it is.", ...STEP_1, ...STEP_2);
		pi.type("/plan greet people");
		const review = await pi.dialog(/Review plan: Greet/);
		expect(review.options.slice(0, 4).map((option) => option.split(" ")[0])).toEqual([
			"Execute",
			"Stay",
			"Refine",
			"Cancel",
		]);
		expect(review.title).toContain("$ grep -q hello hello.txt");
		expect(model.last.text).toContain("app.js");
		expect(project.read("app.js")).toContain("export");
		expect(pi.status()).toContain("⏸ plan");
		expect(ids(project.read(FILE))).toHaveLength(2);

		review.choose(/^Execute/);
		await pi.notice(/Plan complete/);
		expect(marks(ARCHIVED)).toBe("xx");
		expect(project.has("docs/plan/greet")).toBe(false);
		expect(pi.status()).not.toContain("plan");

		model.push("Welcome.", "It greets.");
		await pi.prompt("thanks");
		expect(model.last.fresh).toContain("[NORMAL MODE]");
		await pi.prompt("/plan what does it do?");
		expect(model.last.fresh).toContain("[PLAN MODE]");
		expect(model.last.fresh).toContain("Write a plan to docs/plan/");
		expect(model.last.text.match(/First decide what the user wants/g)).toHaveLength(1);
		expectOnlyAppends(model);
		expect(pi.errors()).toEqual([]);
		expect(pi.dialogs).toEqual([]);
	});

	test("adds at most 300 tokens to a request while unused", async () => {
		const project = createProject({
			"AGENTS.md": "# Rules\n",
			"docs/README.md": "# Docs\n",
			"docs/spec/README.md": "# Spec\n",
		});
		const model = await startModel();
		useModel(project, model);
		for (const loads of [[], [PACKAGE]]) await runNode(project, piArgs({ extensions: loads, args: ["-p", "hi"] }));
		const [bare, ours] = model.requests.map(({ body }) => tokens(JSON.stringify([body.tools, body.messages])));
		expect(ours - bare).toBeGreaterThan(0);
		expect(ours - bare).toBeLessThanOrEqual(300);
	});
});

describe("plan mode", () => {
	test("takes the user's tools away and gives back exactly those, across a reload and with one that arrived", async () => {
		const { pi, model } = await scene([], { extensions });
		await pi.prompt("before");
		const before = model.last.tools;
		await pi.prompt("/dd:plan look");
		expect(model.last.tools).toEqual(expect.arrayContaining(["grep", "find", "ls", "questionnaire", "lookup"]));
		expect(model.last.tools).not.toContain("deploy");
		await pi.command("/reload-now");
		await pi.command("/arrive");
		await pi.prompt("again");
		expect(model.last.tools.filter((name) => /deploy|latecomer/.test(name))).toEqual([]);
		expect(pi.status()).toContain("⏸ plan");
		await pi.command("/plan");
		await pi.prompt("after");
		expect(model.last.tools.toSorted()).toEqual([...before, "latecomer"].sort());
		expect(model.last.fresh).toContain("[NORMAL MODE]");
	});

	test("a request turns it on, never off, and waits its turn while the agent is busy", async () => {
		const slow = held(bash("touch made"));
		const { pi, model, project } = await scene([slow, "Stopped.", "Planning."]);
		pi.type("work");
		await until(() => model.requests.length);
		await pi.command("/plan first");
		await pi.command("/plan second");
		slow.release();
		await pi.settled();
		expect(project.has("made")).toBe(false);
		expect(model.requests[1].fresh).toContain("[PLAN MODE]");
		expect(model.last.text).toMatch(/first[\s\S]*second/);
		expect(pi.status()).toContain("⏸ plan");
	});

	test("survives --continue, a fork and a move in the tree, and so does leaving it", async () => {
		const { pi, model, project } = await scene([], { extensions });
		await pi.prompt("normal");
		const normal = model.last.tools;
		await pi.prompt("/plan planning");
		await pi.stop();
		const next = await startPi(project, model, { extensions, args: ["--continue"] });
		expect(next.status()).toContain("⏸ plan");
		await next.prompt("more");
		expect(model.last.tools).not.toContain("deploy");

		const { messages } = await next.send({ type: "get_fork_messages" });
		await next.command(`/goto ${messages[0].entryId}`);
		expect(next.status()).not.toContain("plan");
		await next.prompt("elsewhere");
		expect(model.last.tools.toSorted()).toEqual(normal.toSorted());
		expect(model.last.text).not.toContain("[PLAN MODE]");

		await next.send({ type: "fork", entryId: messages[2].entryId });
		expect(next.status()).toContain("⏸ plan");
		await next.command("/plan");
		await next.stop();
		const last = await startPi(project, model, { extensions, args: ["--continue"] });
		await last.prompt("after");
		expect(model.last.tools.toSorted()).toEqual(normal.toSorted());
	});

	test("a path loads a plan with its progress, and a bad one says what is wrong", async () => {
		const { pi, model } = await loaded([], {
			plan: PLAN.replace("1. [ ]", "1. [x]"),
			files: { "notes.md": "Prose.\n" },
		});
		expect(pi.widget()).toMatch(/1\/2 done[\s\S]*☑ 1\. Write the greeting[\s\S]*☐ 2/);
		await pi.command("/plan notes.md");
		await pi.notice(/No steps found in notes\.md[\s\S]*## Plan:/);
		await pi.command("/plan docs/plan/gret");
		await pi.notice(/There is no plan "docs\/plan\/gret"/);
		expect(model.requests).toEqual([]);
	});

	test("loading a plan mends a repeated id and mints no other", async () => {
		const { project } = await loaded([], { plan: "- [ ] A <!-- id: p_1 -->\n- [ ] B <!-- id: p_1 -->\n- [ ] C\n" });
		expect(project.read(FILE)).toMatch(/A <!-- id: p_1 -->\n.*B <!-- id: p_\w{8} -->\n.*C\n/);
	});

	test("the agent sees the plan file once, and again when it has changed", async () => {
		const { pi, model, project } = await loaded();
		await pi.prompt("one");
		await pi.prompt("two");
		project.write({ [FILE]: PLAN.replace("Say hello", `${"Background. ".repeat(50)}\n`.repeat(30)) });
		await pi.prompt("three");
		expect(model.requests.map(({ fresh }) => fresh.includes("<plan_md"))).toEqual([true, false, true]);
		const sent = /<plan_md.*>\n([\s\S]*)<\/plan_md>/.exec(model.last.fresh)[1];
		expect(sent).toMatch(/^1\. \[ \] Write the greeting/);
		expect(sent.length).toBeLessThan(8192);
	});

	test("settings name a model for planning and another level for execution, and the user's comes back", async () => {
		const settings = { planningModel: "scripted/other", planningThinking: "high" };
		const { pi, model } = await planning([write(FILE, PLAN), "Done.", "[REPLAN no]", "Fine.", "Hi."], { settings });
		pi.type("greet");
		await pi.choose(/Review/, /^Execute/);
		await pi.settled();
		await pi.command("/plan");
		await pi.prompt("hi");
		const used = model.requests.map(({ body }) => `${body.model} ${body.reasoning_effort}`);
		expect(used).toEqual([
			"other high",
			"other high",
			"scripted-model undefined",
			"other high",
			"scripted-model undefined",
		]);
	});

	test("asking is read-only and saves no plan", async () => {
		const { pi, model, project } = await scene([write(FILE, PLAN), "Plan:\n1. One\n2. Two"]);
		await pi.prompt("/plan:ask why?");
		expect(model.requests[0].fresh).toContain("[ASK MODE]");
		expect(project.has("docs")).toBe(false);
		for (const command of ["/plan", "/plan:ask", "/plan:ask"]) await pi.command(command);
		expect(pi.status()).toContain("⏸ plan");
	});

	test.each([
		["print", ["--plan", "-p", "greet people"]],
		["print, by command", ["-p", "/plan greet people"]],
		["JSON", ["--dd-plan", "--mode", "json", "greet people"]],
	])("in %s mode the plan is saved, its path printed and nothing executed", async (_name, args) => {
		const project = createProject();
		const model = await startModel([call("questionnaire", { questions: ["Which?"] }), "Plan:\n1. One\n2. Two"]);
		useModel(project, model);
		const { code, stdout } = await runNode(project, piArgs({ args }));
		expect(code).toBe(0);
		expect(stdout).toContain("Plan saved: docs/plan/greet-people/README.md");
		expect(stdout).toContain("2. Two");
		expect(model.requests).toHaveLength(2);
		expect(model.last.fresh).toContain("No user is there");
	});
});

describe("the questionnaire", () => {
	test("offers options with the recommendation and free text, in the shapes that models send", async () => {
		const questions = [
			{ question: "Which store?", options: ["Redis", "Memory"], recommended: "Memory" },
			{ id: "b", prompt: "Which limit?", options: [{ value: "5", label: "Five", description: "strict" }] },
			{ question: "Anything else?" },
		];
		const { pi, model } = await planning([call("questionnaire", { questions })]);
		pi.type("go");
		await pi.choose(/Which store\? \(1\/3\)/, /^Memory \(recommended\)$/);
		const second = await pi.dialog(/Which limit/);
		expect(second.options[0]).toBe("Five: strict");
		second.choose(/^Type/);
		(await pi.dialog(/Which limit/)).answer("seven");
		(await pi.dialog(/Anything else/)).cancel();
		await pi.settled();
		expect(model.last.fresh).toMatch(/→ Memory\n.*\n→ seven\n.*\n→ The user cancelled/);
	});

	test("gives way to another extension's tool of its name", async () => {
		const example = path.join(PI_PACKAGE, "examples", "extensions", "questionnaire.ts");
		const { pi, model } = await planning([], { extensions: [PACKAGE, example] });
		await pi.prompt("hi");
		expect(model.last.tools.filter((name) => name === "questionnaire")).toHaveLength(1);
		expect(pi.errors()).toEqual([]);
	});
});

describe("the agent's plans", () => {
	test("a Plan: list in a reply is saved whole, revised in place, and never over another plan", async () => {
		const long = `Rename the ${"very ".repeat(30)}long thing`;
		const first = `Findings.\n\n**Plan:**\n1. ${long}\n  - a detail\n2. Implementation steps\n3. Test it\n\nRisks:\n1. None`;
		const taken = { "docs/plan/tidy-up/README.md": PLAN };
		const { pi, project } = await planning([first, `Plan:\n1. ${long}\n2. Test it\n3. Ship it`], { files: taken });
		pi.type("Tidy up");
		const review = await pi.dialog(/Review/);
		expect(review.title).toContain("0/2 done");
		const saved = project.read("docs/plan/tidy-up-2/README.md");
		expect(saved).toContain(`1. [ ] ${long} <!-- id: p_`);
		review.choose(/^Refine/);
		(await pi.dialog(/Refine/)).answer("also ship it");
		expect((await pi.dialog(/Review/)).title).toMatch(/Changed since you last saw it[\s\S]*\+3\. Ship it/);
		const revised = project.read("docs/plan/tidy-up-2/README.md");
		expect(ids(revised).slice(0, 2)).toEqual(ids(saved));
		expect(revised).toContain("Findings.");
		expect(project.read("docs/plan/tidy-up/README.md")).toBe(PLAN);
	});

	test("ids survive a rewrite that forgets them and an edit that does not know them", async () => {
		const edits = [{ oldText: "the farewell\n   - Files", newText: "the last farewell\n   - Files" }];
		const { pi, model, project } = await planning([write(FILE, PLAN), "Done."]);
		pi.type("greet");
		await pi.choose(/Review/, /^Stay/);
		const minted = ids(project.read(FILE));
		model.push(write(FILE, PLAN.replace("Say", "We say")), call("edit", { path: FILE, edits }), "Done.");
		pi.type("again");
		await pi.dialog(/Review/);
		expect(project.read(FILE)).toMatch(/We say[\s\S]*last farewell/);
		expect(ids(project.read(FILE))).toEqual(minted);
	});

	test("a write over someone else's plan is refused", async () => {
		const other = "# Plan: Other\n\n## Plan:\n1. [x] Something else\n";
		const { pi, model, project } = await planning([write(FILE, PLAN), "Oh."], { files: { [FILE]: other } });
		await pi.prompt("greet");
		expect(model.last.fresh).toContain("holds another plan");
		expect(project.read(FILE)).toBe(other);
	});

	test("another task is not written over the session's own plan", async () => {
		const { pi, model, project } = await loaded([write(FILE, "# Plan: Export\n\nPlan:\n1. Dump CSV\n"), "Oh."]);
		await pi.prompt("a separate plan: export");
		expect(model.last.fresh).toContain("holds another plan");
		expect(project.read(FILE)).toBe(PLAN);
	});

	test("a list beside a tool call is saved only if it is worked out", async () => {
		const sketch = bash("ls", "Plan:\n1. Look around\n2. Answer");
		const workedOut = bash("ls", "Plan:\n1. Look around\n   - Check: `true`");
		const { pi, project } = await planning([sketch, "The plan above stands.", workedOut, "That is all."]);
		await pi.prompt("what does it do?");
		expect(project.has("docs")).toBe(false);
		pi.type("change it");
		await pi.dialog(/Review[\s\S]*Look around/);
	});

	test("a plan that was written before an interrupt is reviewed after the next turn", async () => {
		const { pi, model } = await planning([write(FILE, PLAN), held(""), "It is written."]);
		pi.type("greet");
		await until(() => model.requests.length === 2);
		await pi.send({ type: "abort" });
		await pi.notice(/Plan saved/);
		pi.type("and?");
		expect((await pi.dialog(/Review/)).title).toContain("Greet");
	});

	test("a comment follows its step through an edit, and references in a refinement are looked up", async () => {
		const { pi, model, project } = await loaded([], { plan: PLAN.replace("farewell", "$& <!-- id: p_1 -->") });
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Comment/);
		await pi.choose(/./, /farewell/);
		(await pi.dialog(/Comment on step/)).answer("be brief");
		await pi.choose(/Review/, /^Stay/);
		project.write({ [FILE]: project.read(FILE).replace("the farewell", "the last farewell") });
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Refine the plan with 1/);
		(await pi.dialog(/Refine/)).answer("see [[app.js]]");
		await pi.settled();
		expect(model.last.fresh).toMatch(/Step 2 \(Write the last farewell\): be brief[\s\S]*app\.js/);
	});

	test("the first change to a loaded plan is shown as a diff", async () => {
		const { pi } = await loaded(["Plan:\n1. Write the greeting\n2. Write the farewell\n3. Tell support"]);
		pi.type("also tell support");
		expect((await pi.dialog(/Review/)).title).toMatch(/2 checks will run[\s\S]*\+3\. Tell support/);
	});

	test("review comes only after a new or changed plan", async () => {
		const answer = "It works so:\n1. One\n2. Two\n\nA plan would look like this example:\n```\nPlan:\n1. x\n```";
		const { pi, model, project } = await loaded([answer, write(FILE, PLAN), "Same.", "No."]);
		await pi.prompt("how does it work?");
		await pi.prompt("write it again");
		await pi.prompt("run tests");
		expect(model.requests).toHaveLength(4);
		expect(pi.dialogs).toEqual([]);
		expect(project.git("status", "--short")).toBe(` M ${FILE}\n`);
	});

	test("a write's result carries a mistaken path, once, and what is left shows in review", async () => {
		const mistaken = PLAN.replace("`hello.txt` (new)", "`src/app.js`");
		const { pi, model } = await planning([write(FILE, mistaken), write(FILE, `${mistaken}3. [ ] Rest\n`), "Done."]);
		pi.type("greet");
		expect((await pi.dialog(/Review/)).title).toMatch(/! .*src\/app\.js.*app\.js/);
		expect(model.requests[1].fresh).toContain("Step 1 names src/app.js");
		expect(model.last.text.match(/Step 1 names/g)).toHaveLength(1);
		expect(model.requests).toHaveLength(3);
	});

	test("a mistaken path in a reply goes back in a message, once", async () => {
		const mistaken = PLAN.replace("`hello.txt` (new)", "`src/app.js`");
		const { pi, model } = await planning([mistaken, mistaken]);
		pi.type("greet");
		await pi.dialog(/Review/);
		expect(model.last.fresh).toContain("Step 1 names src/app.js");
		expect(model.requests).toHaveLength(2);
	});

	test.each(["Run this plan", "실행하자"])("%s opens review, asking which plan if that is unclear", async (words) => {
		const files = { [FILE]: PLAN, "docs/plan/other/README.md": PLAN.replace("Greet", "Other") };
		const { pi, model } = await planning([], { files });
		pi.type(words);
		await pi.choose(/Which plan/, /^Other/);
		await pi.dialog(/Review plan: Other/);
		expect(model.requests).toEqual([]);
	});

	test("execution and its progress survive --continue", async () => {
		const { pi, model, project, marks } = await executing([...STEP_1, "Which word?"]);
		await pi.notice(/paused/);
		await pi.stop();
		const next = await startPi(project, model, { args: ["--continue"] });
		expect(next.widget()).toContain("1/2 done");
		model.push(...STEP_2);
		next.type("bye");
		await next.notice(/Plan complete/);
		expect(marks()).toBe("xx");
		expectOnlyAppends(model);
	});
});

describe("a request right after --plan, which Pi takes for the flag's value", () => {
	test("is planned", async () => {
		const { model, pi } = await scene(["What kind?"], { args: ["--plan", "add a helper"] });
		await pi.settled();
		expect(model.last.text).toMatch(/add a helper.*\[PLAN MODE\]/s);
	});

	test("is an error in print mode", async () => {
		const project = createProject();
		useModel(project, await startModel());
		const { code, stderr } = await runNode(project, piArgs({ args: ["-p", "--plan", "add a helper"] }));
		expect([code, stderr]).toEqual([2, expect.stringContaining("pi --plan -p")]);
	});
});
