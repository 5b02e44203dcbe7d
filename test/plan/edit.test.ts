import fs, { chmodSync, lstatSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { runNode } from "../../harness/cli.ts";
import { createProject } from "../../harness/project.ts";
import { answerQuestion, applySplices, setStepState } from "../../src/plan/edit.ts";
import { editPlan } from "../../src/plan/file.ts";
import { carryOver, mintIds } from "../../src/plan/ids.ts";
import { dropStep } from "../../src/plan/order-edits.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { planText } from "../../src/plan/terms.ts";

const seeded = { seed: 20270101, numRuns: 300 };
const edit = (plan, splices) => parsePlan(applySplices(plan.text, splices));
const withoutIds = (text) => text.replace(/ <!-- id: p_[0-9a-f]{8} -->/g, "");

const documents = fc
	.record({
		bom: fc.constantFrom("", "\ufeff"),
		eol: fc.constantFrom("\n", "\r\n"),
		heading: fc.constantFrom("## Plan", "Plan:", "**Plan:**", "## Tasks", ""),
		marker: fc.constantFrom("-", "*", "+", "N.", "N)"),
		indent: fc.constantFrom("  ", "    ", "\t"),
		ending: fc.constantFrom("", "\n", "\n\n## Risks\n\n1. One  \n"),
		steps: fc.array(
			fc.record({
				box: fc.constantFrom(" ", "x", "X", "~"),
				title: fc.constantFrom(
					"Add it",
					"挨拶を追加 🙂",
					"Use `a <!-- id: x --> b`",
					"**Bold** $& text",
					"Mark <!-- prio: high -->",
				),
				after: fc.constantFrom("", "  ", "\n", "\n>- Check: `true`", "\n>- [ ] sub", "\n>```\n>- [ ] code\n>```"),
			}),
			{ minLength: 1, maxLength: 12 },
		),
	})
	.map(({ bom, eol, heading, marker, indent, ending, steps }) => {
		const items = steps.map(
			({ box, title, after }, n) =>
				`${marker.replace("N", `${n + 1}`)} [${box}] ${title}${after.replaceAll("\n>", `\n${indent}`)}`,
		);
		return {
			count: steps.length,
			text: `${bom}# Title\n\n${heading}\n${items.join("\n")}${ending}`.replaceAll("\n", eol),
		};
	});

test("minting adds one id to each step and nothing else", async () => {
	await fc.assert(
		fc.property(documents, ({ text, count }) => {
			const plan = parsePlan(text);
			const minted = edit(plan, mintIds(plan));
			expect(new Set(minted.steps.flatMap(({ id }) => id ?? [])).size).toBe(count);
			expect(withoutIds(minted.text)).toBe(text);
			expect(planText(minted)).toBe(planText(plan));
			expect(carryOver(minted, text, false)).toBe(minted.text);
		}),
		seeded,
	);
});

test("a tick changes one byte, and blocking and unblocking leave none behind", async () => {
	await fc.assert(
		fc.property(documents, fc.nat(), ({ text, count }, n) => {
			const at = n % count;
			const start = parsePlan(text);
			const plan = edit(start, setStepState(start, start.steps[at], "open"));
			const ticked = edit(plan, setStepState(plan, plan.steps[at], "done"));
			expect([...Buffer.from(ticked.text)].filter((byte, index) => byte !== Buffer.from(plan.text)[index])).toEqual([
				120,
			]);
			const blocked = edit(plan, setStepState(plan, plan.steps[at], "blocked", "why\n- [x] not a step"));
			expect(blocked.steps).toHaveLength(count);
			expect(blocked.steps[at]).toMatchObject({ state: "blocked", blocked: "why - [x] not a step" });
			expect(planText(blocked)).toBe(planText(plan));
			expect(edit(blocked, setStepState(blocked, blocked.steps[at], "open")).text).toBe(plan.text);
		}),
		{ ...seeded, numRuns: 150 },
	);
});

test("in any jumble of Markdown, bookkeeping never changes which lines are the steps", async () => {
	const lines = fc.constantFrom(
		...[
			"# Title",
			"## Plan",
			"Plan:",
			"## Steps",
			"## Risks",
			"Risks:",
			"### Step 1: a",
			"### Step 2: b",
			"## Phase 1",
			"## Phase 2",
		],
		...[
			"### 1. c",
			"### 2. d",
			"**Step 1: e**",
			"**Step 2: f**",
			"### Group",
			"**Label:**",
			"## Context",
			"## Verification",
		],
		...[
			"1. g",
			"2. h",
			"- i",
			"- [ ] j",
			"- [x] k",
			"  - l",
			"   1. m",
			"   - Check: `true`",
			"text",
			"",
			"",
			"```",
			"---",
		],
	);
	await fc.assert(
		fc.property(fc.array(lines, { maxLength: 14, size: "max" }), (parts) => {
			const plan = parsePlan(parts.join("\n"));
			const minted = edit(plan, mintIds(plan));
			const done = edit(
				minted,
				minted.steps.flatMap((step) => setStepState(minted, step, "done")),
			);
			const titles = ({ steps }) => steps.map(({ title }) => title);
			expect(titles(minted)).toEqual(titles(plan));
			expect(titles(done)).toEqual(titles(plan));
			expect(done.steps.every(({ id, state }) => id && state === "done")).toBe(true);
			expect(planText(done)).toBe(planText(plan));
		}),
		{ ...seeded, numRuns: Number(process.env.FUZZ_RUNS ?? 3000) },
	);
});

test("a repeated id is mended, and its other metadata kept", () => {
	const plan = parsePlan("- [ ] A <!-- id: p_1 -->\n- [ ] B <!-- id: p_1; prio: high -->\n");
	expect(edit(plan, mintIds(plan)).text).toMatch(
		/^- \[ \] A <!-- id: p_1 -->\n- \[ \] B <!-- id: p_\w{8}; prio: high -->\n$/,
	);
});

test("a model's own ids are replaced, and a step gets its id back by its exact title alone", () => {
	const before = parsePlan("- [ ] Add the rate limiter <!-- id: p_1 -->\n");
	const text = "- [ ] New <!-- id: p_mine -->\n- [ ] Add the sliding rate limiter\n- [ ] add the rate limiter.\n";
	const minted = expect.stringMatching(/^p_[0-9a-f]{8}$/);
	expect(parsePlan(carryOver(before, text, true)).steps.map(({ id }) => id)).toEqual([minted, minted, "p_1"]);
});

test("a finished step's id and tick do not finish other work", () => {
	const before = parsePlan("- [x] Add the cache <!-- id: p_1 -->\n");
	expect(carryOver(before, before.text.replace("Add", "Remove"), true)).toContain("[ ] Remove");
});

test("dropping a step renumbers the rest", () => {
	const plan = parsePlan("Plan:\n1. A\n   - detail\n2. B\n3. C\n");
	expect(edit(plan, dropStep(plan, plan.steps[0])).text).toBe("Plan:\n1. B\n2. C\n");
});

test.each([
	"- Cache?",
	"1. [ ] Cache?\n   - Status: open",
	"Cache?",
	"### Q1: Cache?\nText.",
	"| Q |\n|---|\n| Cache? |",
])("an answer resolves %j", (row) => {
	const plan = parsePlan(`## Discussion Queue\n${row}\n\n## Plan\n1. A\n`);
	const answered = edit(plan, answerQuestion(plan, plan.questions[0], { status: "answered", text: "Yes?" }));
	expect(answered.questions).toMatchObject([{ resolved: true, decision: "Yes?" }]);
});

test("an edit keeps a link and the file's mode, and is made again over a concurrent one", async () => {
	const project = createProject({ "real.md": "- [ ] A\n" }, { git: false });
	symlinkSync("real.md", project.path("plan.md"));
	chmodSync(project.path("real.md"), 0o664);
	let calls = 0;
	await editPlan(await project.workspace(), project.path("plan.md"), (plan) => {
		if (calls++ === 0) project.write({ "real.md": "Mine.\n\n- [ ] A\n" });
		return setStepState(plan, plan.steps[0], "done");
	});
	expect(project.read("real.md")).toBe("Mine.\n\n- [x] A\n");
	expect(lstatSync(project.path("plan.md")).isSymbolicLink()).toBe(true);
	expect(statSync(project.path("real.md")).mode & 0o777).toBe(0o664);
	expect(readdirSync(project.root).sort()).toEqual(["plan.md", "real.md"]);
});

test("processes that tick at once lose no tick", async () => {
	const project = createProject({ "plan.md": "- [ ] Step\n".repeat(45) }, { git: false });
	const script = `import * as lib from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
		const workspace = await lib.openWorkspace(".");
		for (let n = Number(process.argv[1]); n < 45; n += 3)
			await lib.editPlan(workspace, workspace.root + "/plan.md", (plan) => lib.setStepState(plan, plan.steps[n], "done"));`;
	const results = await Promise.all(
		["0", "1", "2"].map((n) => runNode(project, ["--input-type=module", "-e", script, n])),
	);
	expect(results.map(({ stderr }) => stderr)).toEqual(["", "", ""]);
	expect(project.read("plan.md")).toBe("- [x] Step\n".repeat(45));
});

test("a save that comes between the last look and the rename is kept", async () => {
	const project = createProject({ "plan.md": "1. [ ] One\n" }, { git: false });
	const file = project.path("plan.md");
	const rename = fs.renameSync;
	const spy = vi.spyOn(fs, "renameSync").mockImplementationOnce((from, to) => {
		fs.writeFileSync(file, "1. [ ] One\n2. [ ] Mine\n");
		rename(from, to);
	});
	const workspace = await project.workspace();
	syncBuiltinESMExports();
	await editPlan(workspace, file, ({ text }) => text.replace("[ ] One", "[x] One"));
	spy.mockRestore();
	syncBuiltinESMExports();

	expect(project.read("plan.md")).toBe("1. [x] One\n2. [ ] Mine\n");
});
