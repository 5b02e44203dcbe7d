import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applySplices } from "../../src/plan/edit.ts";
import { isRevision, titlesAgree } from "../../src/plan/match.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { planInReply } from "../../src/plan/reply.ts";
import { addSubSteps, reviseFromReply } from "../../src/plan/revise.ts";
import { rewritePlan } from "../../src/plan/rewrite.ts";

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
const revise = (reply, plan = PLAN) => parsePlan(reviseFromReply(plan, planInReply(reply)));
const outline = ({ steps }) => steps.map(({ state, title, checks }) => `${state} ${title} ${checks}`.trim());

test.each(["Plan:", "# Plan: Limits\n\n## Steps"])("a summary under %j changes no byte", (heading) => {
	expect(revise(`${heading}\n1. Add the user endpoint\n2. Count attempts`).text).toBe(TEXT);
});

test("a list of what is left keeps the finished step, and a like title is not taken for it", () => {
	expect(outline(revise("Plan:\n- Count attempts\n  - per address\n- Add the user profile endpoint"))).toEqual([
		"done Add the user endpoint test -f a",
		"open Count attempts test -f b",
		"open Add the user profile endpoint",
	]);
});

test("a reply's sections go into the plan, and the rest stays", () => {
	const { text, verification } = revise(
		"Plan:\n1. Count attempts\n\nVerification:\n- `make`\n\nRisks:\n- Another\n\nOK?",
	);
	expect(verification.checks).toEqual(["npm test", "make"]);
	expect(text).toMatch(/My own prose[\s\S]*Decision: Redis[\s\S]*- My own risk\n- Another\n$/);
});

test("a whole document brings its prose, and loses no answer, check or risk", () => {
	const plan = revise("# Plan: Limits\n\nNew prose.\n\n## Plan:\n\n1. Count attempts\n   - per address\n");
	expect(outline(plan)).toEqual(["done Add the user endpoint test -f a", "open Count attempts test -f b"]);
	expect(plan).toMatchObject({ questions: [{ decision: "Redis" }], verification: { checks: ["npm test"] } });
	expect(plan.text).toMatch(/New prose[\s\S]*My own risk/);
});

test("a titled reply leaves out no prose and adds no chat", () => {
	const reply =
		"Here.\n\n# Plan: Limits\n\nPlan:\n1. Count attempts\n   - per address\n\n## Discussion Queue\n- [ ] Q2: Why?\n\nShall I?";
	const { text, questions } = revise(reply);
	expect(questions.map((question) => question.text)).toEqual(["Which store?", "Why?"]);
	expect(text).toMatch(/^# Plan: Limits\n\nMy own prose/);
});

test.each([
	"1. [x] Add the user endpoint\n2. [ ] Count attempts",
	"1. Add the user endpoint\n   - Already done.\n2. Count attempts",
	"1. ~~Add the user endpoint~~ (done)\n2. Count attempts",
	"1. [x] Create the route for users\n2. [ ] Count attempts",
	"### Step 1: Count attempts\n\nText.\n\n### Step 2: Ship",
])("a finished step stays whole in the rewrite %j", (steps) => {
	expect(outline(parsePlan(rewritePlan(PLAN, `## Plan:\n\n${steps}\n`))).slice(0, 2)).toEqual([
		"done Add the user endpoint test -f a",
		"open Count attempts",
	]);
});

test("a word exchanged makes other work, and another plan", () => {
	expect(outline(revise("Plan:\n1. Add the order endpoint\n2. Count attempts"))).toEqual([
		"done Add the user endpoint test -f a",
		"open Add the order endpoint",
		"open Count attempts test -f b",
	]);
	const [csv, pdf] = ["CSV", "PDF"].map((name) =>
		parsePlan(`# Plan: Add ${name} export\n1. Write the ${name} exporter`),
	);
	expect([isRevision(csv, pdf), titlesAgree(csv, pdf)]).toEqual([false, false]);
});

const LONG = parsePlan(
	`## Plan:\n${["Add an in-memory limiter", "Use the limiter in the login route", "Add tests for the limiter"]
		.map((title, n) => `${n + 1}. [ ] ${title} <!-- id: p_${n} -->\n   - Check: \`ls ${n}\`\n`)
		.join("")}`,
);

test("titles said again in other words change nothing", () => {
	const recap =
		"Plan:\n1. Add the limiter\n2. Wire the limiter into the login route (unchanged)\n3. Write limiter tests";
	expect([isRevision(LONG, planInReply(recap)), revise(recap, LONG).text]).toEqual([true, LONG.text]);
});

test.each([
	"Plan:\n1. Add the limiter\n2. Use the limiter in the login route — now 429 after ten tries, not five\n3. Add tests",
	"Plan:\n2. Use the limiter in the login route\n   - now 429\n\nThe other steps are unchanged.",
])("every step keeps its check through %j", (reply) => {
	const { steps, text } = revise(reply, LONG);
	expect([steps.flatMap(({ checks }) => checks), text]).toEqual([
		["ls 0", "ls 1", "ls 2"],
		expect.stringContaining("429"),
	]);
});

test("a whole plan given again replaces the sections that it has", () => {
	const reply = (word) =>
		`# Plan: P\n\n## Context\n\nUse ${word}.\n\n## Plan\n\n1. Do it\n\n## Verification\n\n- \`make ${word}\`\n\nLet me know!`;
	const bare = ({ text }) => text.replace(/ <!--.*-->/, "");
	expect(bare(revise(reply("redis"), planInReply(reply("memory"))))).toBe(bare(planInReply(reply("redis"))));
	expect(planInReply(reply("redis")).text).not.toContain("Let me know");
});

test("a pinned step takes a reply's steps as its checklist", () => {
	const { steps } = parsePlan(applySplices(TEXT, addSubSteps(PLAN, "p_2", planInReply("Plan:\n1. One\n2. Two"))));
	expect(steps.map(({ subtasks }) => subtasks.length)).toEqual([0, 2]);
});

test("a decision outlives its section, and an id does not stray onto a new line", () => {
	const edited = TEXT.replace(/## Discussion[\s\S]*answered\n/, "").replace("Count attempts", "$&\n   - Per address");
	const { questions, text } = parsePlan(rewritePlan(PLAN, edited));
	expect(questions).toMatchObject([{ decision: "Redis" }]);
	expect(text).toContain("Count attempts <!-- id: p_2 -->\n   - Per address\n");
});

test("a rewrite keeps the answers and ticks nothing", () => {
	const stale = TEXT.replace(/- \[x\] Q1.*\n.*\n.*\n/, "- [ ] Q1: Which store?\n").replace(
		"\n\n## V",
		"\n3. [x] New$&",
	);
	const plan = parsePlan(rewritePlan(PLAN, stale));
	expect(plan.questions).toMatchObject([{ resolved: true, decision: "Redis" }]);
	expect(plan.steps.map(({ state }) => state)).toEqual(["done", "open", "open"]);
	expect(parsePlan(rewritePlan(undefined, TEXT)).steps[0].state).toBe("open");
});

test("steps that every plan has do not make one plan a revision of another", () => {
	const plan = (first) => parsePlan(`Plan:\n1. ${first}\n2. Add tests\n3. Update the docs`);
	expect(isRevision(plan("Add a rate limiter"), plan("Build a CSV exporter"))).toBe(false);
	expect(isRevision(plan("Add a rate limiter"), plan("Add a sliding rate limiter"))).toBe(true);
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
