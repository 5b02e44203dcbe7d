import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applySplices } from "../../src/plan/edit.ts";
import { keepIdsInPlace } from "../../src/plan/ids.ts";
import { isRevision } from "../../src/plan/match.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { planInReply } from "../../src/plan/reply.ts";
import { addSubSteps, reviseFromReply } from "../../src/plan/revise.ts";
import { leftOutSteps, rewritePlan } from "../../src/plan/rewrite.ts";

const TEXT = `# Plan: Limits

My own prose.

## Discussion Queue

- [x] Q1: Which store?
  - Decision: Redis
  - Status: answered

## Plan:

1. [x] Add the user endpoint <!-- id: p_1 -->
   - Check: \`test -f a\`
2. [ ] Count attempts <!-- id: p_2 -->
   - Files: \`b.ts\`
   - Check: \`test -f b\`

## Verification

- \`npm test\`

## Risks

- My own risk
`;
const PLAN = parsePlan(TEXT);
const revise = (reply, plan = PLAN) => parsePlan(reviseFromReply(plan, planInReply(reply)).text);
const rewrite = (text) => parsePlan(rewritePlan(PLAN, text).text);
const leftOut = (text) => leftOutSteps(PLAN, parsePlan(text)).map(({ id }) => id);
const outline = ({ steps }) => steps.map(({ state, title, checks }) => `${state} ${title} ${checks}`.trim());

test.each(["Plan:", "# Plan: Limits\n\n## Steps"])("a summary under %j changes no byte", (heading) => {
	expect(revise(`${heading}\n1. Add the user endpoint\n2. Count attempts`).text).toBe(TEXT);
});

test.each([
	["1. add the user endpoint.\n2. **Count attempts**", []],
	["1. Add the user endpoint\n2. Limit tries <!-- id: p_2 -->", []],
	["1. Count attempts\n\nThe other steps are unchanged.", ["p_1"]],
	["1. Add the user endpoint\n2. Count the attempts", ["p_2"]],
	["1. [x] Add the user endpoint (done)\n2. Count attempts", ["p_1"]],
	["1. [x] Remove the user endpoint <!-- id: p_1 -->\n2. Count attempts", ["p_1"]],
])("only an id or the exact title keeps a step in %j", (steps, ids) => {
	expect(leftOut(`Plan:\n${steps}\n`)).toEqual(ids);
});

test("a reply keeps what it does not say of a step, reworded or not", () => {
	const reply =
		"Plan:\n- Add the user endpoint\n- Limit tries <!-- id: p_2 -->\n  - per address\n- Add the user profile endpoint";
	expect(outline(revise(reply))).toEqual([
		"done Add the user endpoint test -f a",
		"open Limit tries test -f b",
		"open Add the user profile endpoint",
	]);
});

test("a reply's sections go into the plan, and the rest stays", () => {
	const { text, verification } = revise(
		"Plan:\n1. Add the user endpoint\n2. Count attempts\n\nVerification:\n- `make`\n\nRisks:\n- Another\n\nOK?",
	);
	expect(verification.checks).toEqual(["npm test", "make"]);
	expect(text).toMatch(/My own prose[\s\S]*Decision: Redis[\s\S]*- My own risk\n- Another\n$/);
});

test("a whole document brings its prose, and loses no answer, check or risk", () => {
	const plan = revise(
		"# Plan: Limits\n\nNew prose.\n\n## Plan:\n\n1. Add the user endpoint\n2. Count attempts\n   - per address\n",
	);
	expect(outline(plan)).toEqual(["done Add the user endpoint test -f a", "open Count attempts test -f b"]);
	expect(plan).toMatchObject({ questions: [{ decision: "Redis" }], verification: { checks: ["npm test"] } });
	expect(plan.text).toMatch(/New prose[\s\S]*My own risk/);
});

test("a titled reply leaves out no prose and adds no chat", () => {
	const reply =
		"Here.\n\n# Plan: Limits\n\nPlan:\n1. Add the user endpoint\n2. Count attempts\n   - per address\n\n## Discussion Queue\n- [ ] Q2: Why?\n\nShall I?";
	const { text, questions } = revise(reply);
	expect(questions.map((question) => question.text)).toEqual(["Which store?", "Why?"]);
	expect(text).toMatch(/^# Plan: Limits\n\nMy own prose/);
});

test.each([
	"1. [x] Add the user endpoint\n2. [ ] Count attempts",
	"1. Add the user endpoint\n   - Already done.\n2. Count attempts",
	"1. [ ] Add the user endpoint\n   - Check: `true`\n2. [ ] Count attempts",
	"### Step 1: Count attempts\n\nText.\n\n### Step 2: Ship",
])("a finished step stays whole in the rewrite %j", (steps) => {
	expect(outline(rewrite(`## Plan:\n\n${steps}\n`)).slice(0, 2)).toEqual([
		"done Add the user endpoint test -f a",
		"open Count attempts",
	]);
});

test.each([
	["reworded", ["Count attempts <!-- id: p_2 -->", "Limit tries"], ["p_1", "p_2"]],
	[
		"reworded after a new step",
		["2. [ ] Count attempts <!-- id: p_2 -->", "2. [ ] New\n3. [ ] Limit"],
		["p_1", "new", "p_2"],
	],
	["whose id a new step took along", ["Count attempts", "Count attempts\n3. [ ] New"], ["p_1", "p_2", "new"]],
	["that is finished, with a new one after it", ["user endpoint", "user endpoint\n2. [ ] New"], ["p_1", "new", "p_2"]],
])("an edit keeps the id of a step %s", (_name, [from, to], ids) => {
	const { steps } = rewrite(keepIdsInPlace(PLAN, TEXT.replace(from, to)));
	expect(steps.map(({ id }) => (id.length > 3 ? "new" : id))).toEqual(ids);
});

test("a whole plan given again replaces the sections that it has", () => {
	const reply = (word) =>
		`# Plan: P\n\n## Context\n\nUse ${word}.\n\n## Plan\n\n1. Do it\n\n## Verification\n\n- \`make ${word}\`\n\nShall I start?`;
	const bare = ({ text }) => text.replace(/ <!--.*-->/, "");
	expect(bare(revise(reply("redis"), planInReply(reply("memory"))))).toBe(bare(planInReply(reply("redis"))));
	expect(planInReply(reply("redis")).text).not.toContain("Shall I");
});

test("a pinned step takes a reply's steps as its checklist", () => {
	const { steps } = parsePlan(applySplices(TEXT, addSubSteps(PLAN, "p_2", planInReply("Plan:\n1. One\n2. Two"))));
	expect(steps.map(({ subtasks }) => subtasks.length)).toEqual([0, 2]);
});

test("a decision outlives its section, and an id does not stray onto a new line", () => {
	const edited = TEXT.replace(/## Discussion[\s\S]*answered\n/, "").replace("Count attempts", "$&\n   - Per address");
	const { questions, text } = rewrite(edited);
	expect(questions).toMatchObject([{ decision: "Redis" }]);
	expect(text).toContain("Count attempts <!-- id: p_2 -->\n   - Per address\n");
});

test("a rewrite keeps the answers and ticks nothing", () => {
	const stale = TEXT.replace(/- \[x\] Q1.*\n.*\n.*\n/, "- [ ] Q1: Which store?\n").replace(
		"\n\n## V",
		"\n3. [x] New$&",
	);
	const plan = rewrite(stale);
	expect(plan.questions).toMatchObject([{ resolved: true, decision: "Redis" }]);
	expect(plan.steps.map(({ state }) => state)).toEqual(["done", "open", "open"]);
});

test("an answer that a model changes is put back", () => {
	const { text, restoredAnswers } = rewritePlan(PLAN, TEXT.replace("Redis", "Memory"));
	expect([text, restoredAnswers]).toEqual([TEXT, PLAN.questions]);
});

test.each([
	["a shared step and no title", "Plan:\n1. Add tests", true],
	["a shared step under the same title", "# Plan: limits.\n1. Add tests", true],
	["a shared id under another title", "# Plan: Export\n1. Other <!-- id: p_1 -->", true],
	["every step under another title", "# Plan: Export\n1. Limit\n2. Add tests\n3. Update the docs", true],
	["routine steps under another title", "# Plan: Export\n1. Dump\n2. Add tests\n3. Update the docs", false],
	["like steps", "Plan:\n1. Limit it\n2. Add the tests", false],
])("whether %s make a revision", (_name, text, expected) => {
	const plan = parsePlan("# Plan: Limits\n1. Limit <!-- id: p_1 -->\n2. Add tests\n3. Update the docs");
	expect(isRevision(plan, parsePlan(text))).toBe(expected);
});

test("whatever a model makes of the steps, the finished ones stay and no other is ticked", async () => {
	const step = fc.record({
		box: fc.constantFrom("", "[ ] ", "[x] "),
		title: fc.constantFrom("Add the user endpoint", "Remove the user endpoint", "Count attempts", "Ship"),
		id: fc.constantFrom("", " <!-- id: p_1 -->", " <!-- id: p_2 -->", " <!-- id: p_9 -->"),
		detail: fc.constantFrom("", "\n   - Check: `test -f a`", "\n   - More"),
	});
	const property = fc.property(fc.array(step, { minLength: 1, maxLength: 5 }), (steps) => {
		const list = steps.map(({ box, title, id, detail }, n) => `${n + 1}. ${box}${title}${id}${detail}`);
		const plan = rewrite(keepIdsInPlace(PLAN, `## Plan:\n\n${list.join("\n")}\n`));

		const done = plan.steps.filter(({ state }) => state === "done");
		expect(done).toMatchObject([{ id: "p_1", title: "Add the user endpoint", checks: ["test -f a"] }]);
		expect(plan.steps.map(({ title }) => title)).toEqual(expect.arrayContaining(steps.map(({ title }) => title)));
		expect(new Set(plan.steps.map(({ id }) => id).filter(Boolean)).size).toBe(plan.steps.length);
		expect(plan.questions).toMatchObject([{ decision: "Redis" }]);
	});
	await fc.assert(property, { seed: 20270102, numRuns: 500 });
});

test("in any style of file, a reply gives its steps in its order, each with the check that it had", async () => {
	const names = ["Alpha", "Beta", "Gamma", "Delta", "Omega"];
	const some = fc.shuffledSubarray(names, { minLength: 2 });
	const styles = fc.constantFrom("N. [ ] T\n   - C", "- [ ] T\n  - C", "* T\n\t- C", "### Step N: T\n\nText.\n\nC\n");
	const property = fc.property(some, some, styles, fc.constantFrom("\n", "\r\n"), (had, wanted, style, eol) => {
		const step = (name, n) =>
			style.replace(/\b[NTC]\b/g, (key) => ({ N: n + 1, T: name, C: `Check: \`ls ${name}\`` })[key]);
		const text = `# Title\n\n## Plan\n\n${had.map(step).join("\n")}\n\n## Risks\n\n- Mine\n`.replaceAll("\n", eol);
		const plan = revise(`Plan:\n${wanted.map((name, n) => `${n + 1}. ${name}`).join("\n")}`, parsePlan(text));
		expect(outline(plan)).toEqual(wanted.map((name) => `open ${name}${had.includes(name) ? ` ls ${name}` : ""}`));
		expect(plan.text.split(eol).join("")).toMatch(/^[^\r\n]*- Mine$/);
	});
	await fc.assert(property, { seed: 20270102, numRuns: 300 });
});
