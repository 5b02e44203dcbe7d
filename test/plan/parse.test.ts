import { describe, expect, test } from "vitest";
import { MAX_PLAN_BYTES, parsePlan } from "../../src/plan/parse.ts";
import { planInReply } from "../../src/plan/reply.ts";

const titles = (text) => parsePlan(text).steps.map(({ title }) => title);

const OURS = `# Plan: Rate-limit login

Goal.

## Discussion Queue

- [ ] Q1 scope: Limit per address or per account?
  - Why: offices share one address
  - Options:
    - A: Per address
    - B: Per account
  - Recommended: B

## Plan:

1. [x] Add a limiter <!-- id: p_3f9a1c2e -->
   - Files: \`src/limiter.ts\` (new), \`test/limiter.test.ts\`
   - Check: \`npm test -- limiter\`
2. [ ] Use it <!-- id: p_77b0d4aa; prio: high -->
   - [ ] Answer 429
3. [~] Tell support
   - Blocked: needs the limits agreed

## Verification

- \`npm test\`

## Risks

1. Lock-outs
`;

describe("Groundwork's own format", () => {
	test.each([
		["as written", OURS],
		["with CRLF and a byte order mark", `\ufeff${OURS.replaceAll("\n", "\r\n")}`],
		["with CR", OURS.replaceAll("\n", "\r")],
		["with tabs", OURS.replace(/^ +/gm, (spaces) => "\t".repeat(Math.floor(spaces.length / 2)))],
		["with other bullets and [X]", OURS.replace(/^( *)- /gm, "$1* ").replace("[x]", "[X]")],
		["with blank lines and trailing spaces", OURS.replaceAll("\n", "  \n\n")],
		["with no blank lines", OURS.replace(/\n+/g, "\n")],
		["with details indented too little", OURS.replace(/^ {3}/gm, "  ")],
		["with bold labels for headings", OURS.replace(/^## (.*?):?$/gm, "**$1:**")],
		["with no-break spaces", OURS.replace(/(?<=\w) (?=\w)/g, "\u00a0")],
		["with colour codes", OURS.replace(/^\d.*/gm, "\u001b[32m$&\u001b[0m")],
		["with front matter", `---\ntitle: x\nsteps:\n- one\n---\n${OURS}`],
	])("%s", (_name, text) => {
		expect(parsePlan(text)).toMatchObject({
			title: "Rate-limit login",
			steps: [
				{
					id: "p_3f9a1c2e",
					title: "Add a limiter",
					state: "done",
					checks: ["npm test -- limiter"],
					files: [
						{ path: "src/limiter.ts", isNew: true },
						{ path: "test/limiter.test.ts", isNew: false },
					],
				},
				{ id: "p_77b0d4aa", title: "Use it", state: "open", subtasks: [{ title: "Answer 429", done: false }] },
				{ title: "Tell support", state: "blocked", blocked: "needs the limits agreed" },
			],
			questions: [
				{
					id: "Q1",
					type: "scope",
					text: "Limit per address or per account?",
					why: "offices share one address",
					options: [
						{ key: "A", recommended: false },
						{ key: "B", text: "Per account", recommended: true },
					],
					resolved: false,
				},
			],
			verification: { checks: ["npm test"] },
		});
	});
});

describe("finding the steps", () => {
	test.each([
		["a list straight under a label", "Some analysis.\nPlan:\n1. One\n2. Two\nRisks:\n1. Risk"],
		["a later list in any language", "## Plan\n1) One\n2) Two\n\nRiesgos posibles:\n1. Riesgo"],
		["the last Plan section", "Plan:\n1. Old\n\nOn second thought.\n\nPlan:\n1. One\n2. Two"],
		["a fenced example first", "```\nPlan:\n1. No\n```\n## Plan\n1. One\n2. Two"],
		["a fence inside a Markdown fence", "## Task 1: One\n```md\n```sh\nx\n```\n## Task 9: No\n```\n## Task 2: Two"],
		["a fence left open in a step", "Plan:\n1. [ ] One\n   ```\n   code\n2. [ ] Two"],
		["a commented-out step", "Plan:\n1. One\n<!--\n2. No\n-->\n2. Two"],
		["prose between the items", "Plan:\n\n1. One\n\nSome words.\n\n2. Two\n\nDone."],
		["details at the margin", "Plan:\n1. One\n- detail\n2. Two\n- detail"],
		["nested numbers", "Plan:\n1. One\n   1. a\n   2. b\n2. Two"],
		["plain bullets", "**Plan**\n- One\n- Two"],
		["groups that count afresh", "## Plan\n### Backend\n1. One\n### Frontend\n1. Two\n### Risks\n1. Risk"],
		[
			"template labels",
			"Plan:\n1. Target files and rationale\n2. Implementation steps\n   - One\n   - Two\n3. Verification method",
		],
		["step headings", "# T\n## Context\n1. Fact\n2. Fact\n### Step 1: One\n1. a\n### Step 2: Two"],
		["bold steps", "Plan:\n\n**Step 1: One**\nText.\n\n**Step 2: Two**\nText.\n\n**Risks:**\n1. Risk"],
		["headings in other languages", "## Этап 1 — One\n## Этап 2 — Two"],
		["headings that count in CJK", "## 第一步：One\n## 第二步：Two"],
		["headings with the number first", "## 1단계: One\n## 2단계: Two"],
		["lettered phases", "## Phase A: One\n## Phase B: Two"],
		["options before the steps", "## Option 1: No\n## Option 2: No\n## Steps\n1. One\n2. Two"],
		["a numbered document", "# T\n## 1. Overview\n## 2. Implementation steps\n1. One\n2. Two\n## 3. Risks"],
		["numbered sub-tasks at the margin", "## Tasks\n- [ ] 1. One\n- [ ]* 1.1 Sub\n- [ ] 2. Two"],
		["phases that only group checked steps", "## Phase 1\n1. One\n   - Check: `true`\n## Phase 2\n2. Two"],
		[
			"checkboxes anywhere, but not criteria",
			"## Soon\n- [ ] One\n## Later\n+ [ ] Two\n## Acceptance criteria\n- [ ] No",
		],
		["boxes under several numbered headings", "## 1. One\n- [ ] a\n## 2. Two\n- [ ] b"],
		["boxes beyond the section named for steps", "## Implementation\n- [ ] One\n## Tests\n- [ ] Two"],
		["tasks straight after the preamble", "## Success criteria\n- ok\n### Task 1: One\n### Task 2: Two"],
		["underlined headings", "Title\n=====\n\nPlan\n----\n1. One\n2. Two\n\nRisks\n-----\n1. Risk"],
	])("%s", (_name, text) => {
		expect(titles(text)).toEqual(["One", "Two"]);
	});

	test.each([
		"",
		"Just prose.",
		"## Problem\n1. It crashes\n2. Twice",
		"## Fix plan\n**Option A:** x\n- pro\n\n**Option B:** y",
	])("%j has none", (text) => {
		expect(titles(text)).toEqual([]);
	});

	test.each(["[]", "[-]", "[?]", "[/]", "[xx]", "[ x?]", "[x](link)", "\\[x]", "[✗]"])("%s is not done", (box) => {
		expect(parsePlan(`- [ ] First\n- ${box} Second`).steps.map(({ state }) => state)).toEqual(["open", "open"]);
	});

	test("a heading is done when all the boxes under it are", () => {
		const { steps } = parsePlan("## 1. A\n- [x] a\n## 2. B\n- [x] b\n- [-] c\n## 3. C\ntext");
		expect(steps.map(({ state }) => state)).toEqual(["done", "open", "open"]);
	});

	test("only a reply that presents a plan is one", () => {
		expect(planInReply("It works so:\n1. One\n2. Two")).toBeUndefined();
		expect(planInReply("Here's my plan:\n1. One")?.text).toBe("Here's my plan:\n1. [ ] One\n");
		expect(planInReply("```markdown\n# Plan: X\n\n## Plan:\n1. One\n```")?.title).toBe("X");
	});

	test("a plan past the limits is refused", () => {
		expect(() => parsePlan("x\n".repeat(MAX_PLAN_BYTES))).toThrow(/at most 4 MiB/);
		expect(() => parsePlan(`ok\n- ${"x".repeat(30_000)}`)).toThrow(/Line 2/);
	});
});

describe("the Discussion Queue", () => {
	const queue = (rows) => parsePlan(`## Discussion Queue\n\n${rows}\n\n## Plan\n1. Step`).questions;

	test.each([
		["- [x] Q1: Done?", true],
		["- [ ] Why not?\n  - Status: answered", true],
		["1. Risky?\n   - **Status:** `accepted_risk`", true],
		["- Later?\n  - Status: Deferred", true],
		["- [x] Q1 scope blocks-execute-review: Later?\n  - Status: deferred", false],
		["- [ ] Q1 [blocks-execute-review] Later?\n  - Status: deferred", false],
		["- [ ] Looked?\n  - Status: research_requested", false],
		["- [ ] Odd?\n  - Status: unanswered", false],
		["- [?] garbled", false],
		["- None of the clients send a key yet, so decide whether to require one", false],
		["- [ ] None\n  of the clients send a key yet", false],
		["- Nothing limits the retries", false],
		["- No open questions except the store", false],
		["Should we cache it?", false],
		["### Q1: Cache?\n- Why: speed", false],
		["| Id | Question |\n|---|---|\n| 1 | Cache? |", false],
	])("%j is one question, resolved: %s", (rows, resolved) => {
		expect(queue(rows)).toMatchObject([{ resolved }]);
	});

	test.each([
		"",
		"None.",
		"- No open questions",
		"_Nothing so far_",
		"- N/A",
		"- [ ] (none)",
		"- **None.**\n\nAll agreed.",
	])("%j holds no question", (rows) => {
		expect(queue(rows)).toEqual([]);
	});

	test("a question that is one long word is read", () => {
		expect(queue(`- ${"a".repeat(5000)}`)[0].text).toHaveLength(5000);
	});

	test("a recommendation may stand in an option's text", () => {
		const [{ options }] = queue("- Store?\n  - Redis (not recommended)\n  - Memory (recommended)");
		expect(options).toMatchObject([{ recommended: false }, { text: "Memory", recommended: true }]);
	});
});

test.each([
	"## Prerequisites\n- [x] Backup\n\n## Procedure\n1. One\n2. Two\n",
	"# TODO\n\n- One\n- Two\n",
	"## Tareas\n- [ ] One\n- [ ] Two\n\n## Criterios de aceptación\n- [ ] Funciona\n",
])("the steps of %j are the work", (text) => {
	expect(parsePlan(text).steps.map(({ title }) => title)).toEqual(["One", "Two"]);
});
