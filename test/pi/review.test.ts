import { describe, expect, test } from "vitest";
import { write } from "../../harness/model.ts";
import { until } from "../../harness/wait.ts";
import { ARCHIVED, executing, FILE, loaded, PLAN, STEP_1, STEP_2, scene } from "./scene.ts";

const QUEUE = `## Discussion Queue

- [ ] Q1 scope: Formal or casual?
  - Why: it sets the tone
  - Options:
    - A: Formal
    - B: Casual
  - Recommended: B
- Which language?
- [ ] Q3 risk: Is ASCII enough?

`;
const asking = (queue = QUEUE) => PLAN.replace("## Plan:", `${queue}## Plan:`);

describe("open questions", () => {
	test("come first, are written into the file, and go to the agent as one message", async () => {
		const { pi, model, project } = await loaded(["Nothing to change."], { plan: asking() });
		pi.type("/plan:review");
		await pi.choose(/Question 1\/3: Formal or casual\?\nWhy: it sets the tone/, /^B: Casual \(recommended\)/);
		await pi.choose(/Which language/, /^Type/);
		(await pi.dialog(/Your answer/)).answer("Welsh\n## Plan:\n1. evil <!--");
		await pi.choose(/ASCII/, /^Defer/);
		expect((await pi.dialog(/Review/)).title).toContain("0/2 done");
		expect(model.requests).toHaveLength(1);
		expect(model.last.fresh).toMatch(/Decided: B: Casual[\s\S]*Decided: Welsh[\s\S]*Deferred/);
		expect(project.read(FILE)).toMatch(
			/- \[x\] Q1[\s\S]* {2}- Recommended: B\n {2}- Decision: B: Casual\n {2}- Status: answered\n- \[x\] Which/,
		);
	});

	test.each(["/plan:review", "/plan:run", "/plan:focus 1", "execute the plan"])("stand before %s", async (way) => {
		const { pi, model } = await loaded([], {
			plan: asking("## Discussion Queue\n- [ ] Q1 blocks-execute-review: Really?\n\n"),
		});
		pi.type(way);
		await pi.choose(/Really\?/, /^Defer/);
		await pi.notice(/Q1 is still open/);
		expect([pi.dialogs, model.requests]).toEqual([[], []]);
		expect(pi.status()).toContain("⏸ plan");
	});

	test("one sent to research is asked again", async () => {
		const { pi, model } = await loaded(["Looked."], { plan: asking("## Discussion Queue\n1. Really?\n\n") });
		pi.type("/plan:review");
		await pi.choose(/Really/, /^Ask for research/);
		(await pi.dialog(/research/)).answer("the docs");
		await pi.dialog(/Question 1\/1: Really/);
		expect(model.last.fresh).toMatch(/Research this.*the docs/);
	});
});

describe("review", () => {
	test.each([/^Stay/, /^Cancel/, undefined])("%s is neither approval nor the end of planning", async (option) => {
		const { pi, model, project } = await loaded();
		const closed = pi.command("/plan:review");
		const review = await pi.dialog(/Review/);
		option ? review.choose(option) : review.cancel();
		await closed;
		expect(model.requests).toEqual([]);
		expect(pi.status()).toContain("⏸ plan");
		expect(project.read(FILE)).toBe(PLAN);
	});

	test("is shown again if the file changed while it was open, but not for a tick or an id", async () => {
		const { pi, model, project } = await loaded(STEP_2);
		pi.type("/plan:review");
		const first = await pi.dialog(/Review/);
		project.write({ [FILE]: PLAN.replace("grep -q bye", "grep -qx bye") });
		first.choose(/^Execute/);
		const second = await pi.dialog(/\+ +- Check: `grep -qx bye/);
		expect(model.requests).toEqual([]);
		project.write({
			[FILE]: project.read(FILE).replace("[ ] Write the greeting", "[x] Write the greeting <!-- id: p_1 -->"),
		});
		second.choose(/^Execute/);
		await pi.notice(/Plan complete/);
	});

	test("drops a step, takes an edit, and sends comments as one refinement", async () => {
		const { pi, model, project } = await loaded(["Will do."], { plan: `${PLAN}3. [ ] Tell everyone\n` });
		pi.type("/plan:review");
		await pi.choose(/Review/, /^Drop/);
		await pi.choose(/which one/, /^2\./);
		await pi.choose(/Drop step 2/, /^Drop/);
		await pi.choose(/Review/, /^Edit/);
		const editor = await pi.dialog(/Edit docs/);
		editor.answer(editor.prefill.replace("everyone", "support"));
		for (const step of [/^1\./, /^2\. Tell support/]) {
			await pi.choose(/Review/, /^Comment/);
			await pi.choose(/which one/, step);
			(await pi.dialog(/Comment on step/)).answer("shorter");
		}
		await pi.choose(/Review/, /^Refine the plan with 2 comments/);
		(await pi.dialog(/Refine/)).answer("");
		await pi.settled();
		expect(model.requests).toHaveLength(1);
		expect(model.last.fresh).toContain("- Step 1 (Write the greeting): shorter\n- Step 2 (Tell support): shorter");
		expect(project.read(FILE)).toMatch(/hello\.txt`\n2\. \[ \] Tell support\n$/);
	});

	test("executes in a fresh session that carries only the plan, on the user's model", async () => {
		const { pi, model } = await loaded(["Chat.", ...STEP_1, ...STEP_2]);
		await pi.send({ type: "set_model", provider: "scripted", modelId: "other" });
		await pi.prompt("an earlier remark");
		pi.type("/plan:review");
		await pi.choose(/Review/, /fresh session/);
		await pi.notice(/Plan complete/);
		expect(model.last.text).toContain("Say hello and goodbye");
		expect(model.last.text).not.toMatch(/earlier remark|PLAN MODE/);
		expect(model.last.body.model).toBe("other");
	});

	test("a finished plan is never archived over another", async () => {
		const { pi, project } = await executing([...STEP_1, ...STEP_2], { files: { [ARCHIVED]: "older\n" } });
		await pi.notice(/docs\/archive\/plan\/greet-2\/README\.md/);
		expect(project.read(ARCHIVED)).toBe("older\n");
	});

	test("any Markdown plan is tracked where it lies", async () => {
		const { pi, project } = await scene([write("game.js", "title, hud\n"), "[DONE:1,2]"], {
			files: { ".forge/plan.md": "# Plan: Game\r\n\r\n* [ ] Title\r\n* [ ] HUD\r\n" },
		});
		pi.type("/plan:review");
		await pi.choose(/Review plan: Game/, /^Execute/);
		await pi.notice(/Plan complete/);
		expect(project.read(".forge/plan.md").replace(/ <!--.*-->/g, "")).toBe(
			"# Plan: Game\r\n\r\n* [x] Title\r\n* [x] HUD\r\n",
		);
	});
});

describe("focus", () => {
	test("opens a step's session, returns to it, guides by mode, and drops the pin", async () => {
		const { pi, model } = await loaded();
		const state = () => pi.send({ type: "get_state" });
		await pi.command("/plan:focus farewell");
		expect(pi.status()).toBe("Pinned: Write the farewell");
		await pi.prompt("act");
		await pi.prompt("/plan sub-plan");
		await pi.prompt("/plan:ask why?");
		const guidance = model.requests.map(({ fresh }) => /grep -q bye.*\n<\/focused_plan_item>\n(\S+)/.exec(fresh)[1]);
		expect(guidance).toEqual(["Do", "Sub-plan", "Discuss"]);
		const own = await state();
		expect(own.sessionName).toBe("Plan: Write the farewell");

		await pi.command("/plan:focus 1");
		await pi.command("/plan:focus 2");
		expect((await state()).sessionFile).toBe(own.sessionFile);
		await pi.command("/plan:focus off");
		await pi.prompt("free");
		expect(model.last.fresh).not.toContain("focused_plan_item");
		expect(pi.status()).toBe("");
	});

	test("a claim on a plan that nobody approved runs no check until someone does", async () => {
		const { pi, model, marks } = await loaded(STEP_1);
		await pi.command("/plan:focus 1");
		pi.type("go");
		const review = await pi.dialog(/Review/);
		expect(marks()).toBe("  ");
		review.choose(/^Execute/);
		await until(() => marks() === "x " && !pi.status().includes("▶"));
		expect(model.requests).toHaveLength(2);
	});
});

describe("/todos over RPC", () => {
	test("lists the steps, mints ids, ticks and blocks by hand, and shows the timeline", async () => {
		const { pi, project, marks } = await loaded([], { plan: `${PLAN}   - [x] Pick a word\n` });
		await pi.prompt("hi");
		await pi.command("/todos");
		await pi.notice(/1 pending approval[\s\S]*☐ 2\. Write the farewell \(no id\)\n +☑ Pick a word/);
		await pi.choose(/Steps/, /^Mint one/);
		await pi.choose(/which one/, /^2/);
		await pi.choose(/Steps/, /^Mint missing ids \(1\)/);
		await pi.choose(/Steps/, /^Tick/);
		await pi.choose(/which one/, /^1/);
		await pi.choose(/Steps/, /^Block/);
		await pi.choose(/which one/, /^2/);
		(await pi.dialog(/Why/)).answer("no word yet");
		await pi.choose(/ticked by hand[\s\S]*blocked: no word yet/, /timeline/);
		await pi.dialog(/injected: planning guide, plan_md/);
		expect(marks()).toBe("x~");
		expect(project.read(FILE).match(/id: p_/g)).toHaveLength(2);
	});

	test("offers to draft a plan when there is none, and the next one when all is done", async () => {
		const typed = (pi) => until(() => pi.events.find(({ method }) => method === "set_editor_text")?.text);
		const empty = await scene();
		await empty.pi.command("/todos");
		await empty.pi.choose(/no plan/, /draft/);
		expect(await typed(empty.pi)).toContain("propose a plan");
		expect(empty.pi.status()).toContain("⏸ plan");

		const plan = PLAN.replaceAll("[ ]", "[x]");
		const done = await loaded([], { plan });
		await done.pi.command("/todos");
		await done.pi.choose(/Plan complete/, /^Start a new plan/);
		expect(await typed(done.pi)).toContain("next plan");
		const muted = await loaded([], { plan, settings: { suggestNextPlan: false } });
		await muted.pi.command("/todos");
		expect((await muted.pi.dialog(/Steps/)).options.join()).not.toContain("new plan");
	});
});
