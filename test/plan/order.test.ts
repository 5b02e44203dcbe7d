import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderDraft } from "../../src/panel/draft.ts";
import { applyRepair, applySynthesis, listDrafts, readDraft } from "../../src/panel/patch.ts";
import { approvalObstacle } from "../../src/plan/approval.ts";
import { applySplices } from "../../src/plan/edit.ts";
import { allNeededBy, chainLengths, stagesOf } from "../../src/plan/graph.ts";
import { dropStep } from "../../src/plan/order-edits.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { reviseFromReply } from "../../src/plan/revise.ts";
import { rewritePlan } from "../../src/plan/rewrite.ts";
import { approvalTerms } from "../../src/plan/terms.ts";

/** Each row is a title, and what its After: line says. */
const written = (...rows) =>
	`Plan:\n${rows.map(([title, after], index) => `${index + 1}. ${title}\n${after ? `    - After: ${after}\n` : ""}`).join("")}`;
const orderOf = (text) => {
	const { steps } = parsePlan(text);
	return steps
		.map(({ title, after }) => `${title}<${after.map((number) => steps[number - 1].title).join("")}`)
		.join(" ");
};

test.each([
	["1, 3", [1, 3]],
	["1 3", [1, 3]],
	["step 1 and step 3.", [1, 3]],
	["Steps 1–3", [1, 2, 3]],
	["1 - 2", [1, 2]],
	["#1 & #2", [1, 2]],
	["`p_a`, 3", [1, 3]],
	["[1, 2]", [1, 2]],
	["1 (the types), 2 (the store)", [1, 2]],
	["2 — it needs the store", [2]],
	["**2**", [2]],
	["5", [5]],
	["none", []],
	["None.", []],
	["(none)", []],
	["—", []],
	["\n      - 1\n      - Step 2", [1, 2]],
])("After: %s", (value, after) => {
	const plan = parsePlan(written(["A <!-- id: p_a -->"], ["B"], ["C"], ["D", value], ["E", "none"]));
	expect(plan.order.problems).toEqual([]);
	expect(plan.steps.map((step) => step.after)).toEqual([[], [1], [2], after, []]);
	expect(plan.steps[3].suggestedChecks).toEqual([]);
});

test.each([
	"Plan:\r\n1. A\r\n2. B\r\n3. C\r\n   **After:** 1\r\n4. D\r\n",
	"Plan:\n1. A\n2. B\n3. C\nAfter: 1\n4. D\n",
	"Plan:\n1. A\n2. B\n3. C\n- after：1\n4. D\n",
	"# X\n\n### Step 1: A\n\n### Step 2: B\n\n### Step 3: C\n\n**After:** Step 1\n\n### Step 4: D\n",
	"Plan:\n1. A\n1. B\n1. C\n   - After: 1\n1. D\n",
	"Plan:\n2. A\n4. B\n5. C\n   - After: 2\n6. D\n",
	"# X\n\n### Task 1.1: A\n\n### Task 1.2: B\n\n### Task 2.1: C\n\n- After: 1.1\n\n### Task 2.2: D\n",
])("the line is read in any layout, by the numbers that the text has: %j", (text) => {
	expect(orderOf(text)).toBe("A< B<A C<A D<C");
});

test.each([
	"   - Before: 500\n   - After: 429\n",
	"   - After: the route returns 429\n",
	"   After:\n   ```js\n   limit(2)\n   ```\n",
])("words about a change give no order: %j", (details) => {
	const plan = parsePlan(`Plan:\n1. A\n2. B\n${details}3. C\n`);
	expect(plan.order).toMatchObject({ isGiven: false, problems: [] });
	expect(plan.steps.map(({ after }) => after)).toEqual([[], [1], [2]]);
});

test.each([
	[written(["A"], ["B", "7"]), 'Step 2 is after "7", but there is no such step. Give a number from 1 to 2'],
	[written(["A"], ["B", "p_gone"]), 'Step 2 is after "p_gone", but there is no such step'],
	[written(["A"], ["B", "0"]), "no such step"],
	[written(["A"], ["B", "1-99999999"]), "no such step"],
	[written(["A"], ["B", "2"]), "Step 2 is after itself"],
	[written(["A", "3"], ["B"], ["C"], ["D"]), "circle: step 1 is after 3 is after 2 is after 1"],
	[written(["A", "none"], ["B", "the types are in"]), 'Step 2 has "After: the types are in"'],
	["Plan:\n1. A\n2. B\n2. C\n3. D\n4. E\n   - After: 3\n", "it is unclear which is 3"],
])("an order that cannot be followed keeps the plan from approval: %j", (text, message) => {
	expect(approvalObstacle(parsePlan(text))).toContain(message);
});

test("approval binds the order, also when only the ids change places", () => {
	const terms = (first, second) =>
		approvalTerms(parsePlan(written([`A <!-- id: ${first} -->`], [`B <!-- id: ${second} -->`, "none"], ["C", "p_1"])));
	expect(terms("p_1", "p_2")).not.toBe(terms("p_2", "p_1"));
	expect(terms("p_1", "p_2")).toBe(terms("p_1", "p_3"));
});

test("Depends on: counts only in a plan that has After:", () => {
	const text = "Plan:\n1. A\n2. B\n3. C\n   - Depends on: 1\n";
	expect([orderOf(text), orderOf(`${text}4. D\n   - After: 1\n`)]).toEqual(["A< B<A C<B", "A< B<A C<A D<A"]);
});

test("stages and chains", () => {
	const { steps } = parsePlan(written(["A"], ["B", "1"], ["C", "none"], ["D", "2, 3"], ["E", "1"]));
	expect(stagesOf(steps).map((stage) => stage.map(({ title }) => title).join(""))).toEqual(["AC", "BE", "D"]);
	expect(chainLengths(steps)).toEqual([3, 2, 2, 1, 1]);
});

test("dropping any step of any graph leaves the others needing what they did", () => {
	const graph = fc.array(fc.option(fc.uniqueArray(fc.nat(9), { maxLength: 3 })), { minLength: 2, maxLength: 12 });
	const needs = (text) => {
		const { steps } = parsePlan(text);
		const titles = (number) => [...allNeededBy(steps, [number])].map((each) => steps[each - 1].title).sort();
		return Object.fromEntries(steps.map(({ title, number }) => [title, titles(number)]));
	};
	const property = fc.property(graph, fc.nat(), fc.boolean(), (rows, pick, hasHeadings) => {
		const lines = rows.map((after, index) => {
			const earlier = after?.filter((each) => each < index).map((each) => each + 1);
			return [`T${index}`, earlier && (earlier.join(", ") || "none")];
		});
		const text = hasHeadings ? written(...lines).replace(/^(\d+)\. /gm, "### Step $1: ") : written(...lines);
		const plan = parsePlan(text);
		const gone = plan.steps[pick % rows.length];
		const dropped = applySplices(text, dropStep(plan, gone));

		const { [gone.title]: _gone, ...expected } = needs(text);
		for (const title in expected) expected[title] = expected[title].filter((each) => each !== gone.title);
		expect(needs(dropped)).toEqual(expected);
		expect(parsePlan(dropped).order.problems).toEqual([]);
	});
	fc.assert(property, { seed: 15, numRuns: 300 });
});

test("a reply that adds and moves steps by their titles alone keeps what each needed", () => {
	const current = parsePlan(written(["Types", "none"], ["Store", "1"], ["Docs", "none"], ["Route", "2, 3"]));
	const reply = parsePlan(written(["Setup", "none"], ["Docs"], ["Types"], ["Store"], ["Route"], ["Tests", "5"]));
	expect(orderOf(reviseFromReply(current, reply).text)).toBe(
		"Setup< Docs< Types< Store<Types Route<DocsStore Tests<Route",
	);
});

test("a finished step that is put back does not shift what the others need", () => {
	const previous = parsePlan(written(["[ ] A", "none"], ["[x] Done", "none"], ["[ ] B", "1"], ["[ ] C", "3"]));
	const { text } = rewritePlan(previous, written(["[ ] A", "none"], ["[ ] B"], ["[ ] C", "2"]));
	expect(orderOf(text)).toBe("A< Done< B<A C<B");
});

const DRAFTS = [
	written(["T", "none"], ["X", "1"], ["Y", "1"], ["Z", "2, 3"]),
	written(["T", "none"], ["W", "1"], ["V", "2"]),
].map((text) => readDraft(text, "request"));
const synthesized = (...steps) => orderOf(renderDraft(applySynthesis(DRAFTS, JSON.stringify({ steps }))));

test("the panel's synthesis keeps the order of the steps that it picks, and is safe where nobody has said", () => {
	expect(listDrafts(DRAFTS)).toContain("A4. Z\n    - After: A2, A3");
	expect(synthesized("A1", "B2", "A3", "A2", "A4")).toBe("T< W<T Y<T X<T Z<YX");
	expect(synthesized("A1", "A2", "A3", "B3")).toBe("T< X<T Y<T V<XY");
	expect(synthesized("A1", "A2", { title: "N" }, "A3")).toBe("T< X<T N<X Y<N");
	expect(synthesized("A1", "A2", { title: "N", needs: ["A1"] }, { id: "A3", needs: [] })).toBe("T< X<T N<T Y<");
});

test("a repair that adds and removes steps keeps the order", () => {
	const patch = { add: [{ after: "", title: "S", needs: [] }], amend: [{ id: "P2", title: "R" }], remove: ["P3"] };
	expect(orderOf(renderDraft(applyRepair(DRAFTS[0], JSON.stringify(patch))))).toBe("S< T< R<T Z<SR");
});
