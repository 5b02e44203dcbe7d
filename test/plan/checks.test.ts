import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createProject } from "../../harness/project.ts";
import { runCheck } from "../../src/checkout/check.ts";
import {
	acceptSuggested,
	CHECK_MEANINGS,
	type CheckMeaning,
	fixCheck,
	replaceCheck,
} from "../../src/plan/check-edits.ts";
import { applySplices } from "../../src/plan/edit.ts";
import { parsePlan } from "../../src/plan/parse.ts";
import { summarize } from "../../src/plan/summary.ts";

const withStep = (lines: string) => parsePlan(`Plan:\n1. Step\n${lines.replace(/^/gm, "   ")}\n2. Next\n`);
const withVerification = (lines: string) => parsePlan(`## Plan\n1. Step\n\n## Verification\n\n${lines}\n`);
const edit = (plan, splices) => parsePlan(applySplices(plan.text, splices));
const fix = (plan, meaning) => edit(plan, fixCheck(plan, plan.unclearChecks[0], meaning));

describe("a Check:", () => {
	test.each([
		["- Check: `a`, then `b --x`", ["a", "b --x"]],
		["- Check: Run `a` and `b` (must pass).", ["a", "b"]],
		["- Check: `a` exits 0; `b` exits with code `0`", ["a", "b"]],
		["- **Check:** ``grep '`' x``", ["grep '`' x"]],
		["Verify: `a` succeeds", ["a"]],
		["- Check: `a` and\n  `b`", ["a", "b"]],
		["- Checks:\n  - `a`\n  - `b` passes\n  - looks right", ["a", "b"]],
		["- Check:\n  ```sh\n  cd x\n  make\n  ```", ["cd x\nmake"]],
		["- Check: run\n  ```console\n  $ make\n  ok\n  ```", ["make"]],
		["- Check: `true \u001b[8m\u202eshown`", ["true shown"]],
	])("%j runs %j", (lines, checks) => {
		expect(withStep(lines)).toMatchObject({ steps: [{ checks, suggestedChecks: [] }, {}], unclearChecks: [] });
	});

	test.each([
		["`grep -rn oldName src` finds nothing", ["grep -rn oldName src"]],
		["`gofmt -l .` prints nothing", ["gofmt -l ."]],
		["the README mentions `docker system prune -af`", ["docker system prune -af"]],
		["run `npm test`; no need to test manually", ["npm test"]],
		["passes if `npm test` exits 0", ["npm test"]],
		["`npm test` exits 1", ["npm test"]],
		["`npm test` (not `npm run all`)", ["npm test"]],
		["`npm test` passes `a.test.ts`", ["npm test"]],
		["`npm test` 실패", ["npm test"]],
		["`curl -s localhost` answers `200`", ["curl -s localhost"]],
		["`curl -s localhost` → `200`", ["curl -s localhost"]],
		["`200` comes from `curl -s localhost`", ["curl -s localhost"]],
		["`npm test` and `make` are green; never `git push`", ["npm test", "make"]],
		["`src/a.ts` exports `b`", ["src/a.ts"]],
		["npm test", ["npm test"]],
		["run npm test passes", ["npm test"]],
		["node version is printed in the footer", ["node version is printed in the footer"]],
	])("%j is unclear, and seems to name %j", (text, commands) => {
		expect(withStep(`- Check: ${text}`)).toMatchObject({
			steps: [{ checks: [], suggestedChecks: [] }, {}],
			unclearChecks: [{ step: 1, line: 3, text, commands }],
		});
	});

	test.each([
		["- Check: `grep -r old src`\n  finds nothing", 3],
		["- Check:\n  - `grep -r old src` finds nothing", 4],
	])("is unclear in %j too", (lines, line) => {
		expect(withStep(lines).unclearChecks).toMatchObject([{ line, text: "`grep -r old src` finds nothing" }]);
	});

	test.each([
		"- Check: looks right",
		"- Check: make sure it works",
		"- Check: none",
		"- Note: `npm test` is slow",
		"```\n- Check: `rm -r x`\n```",
		"- Check:\n  <!--\n  ```sh\n  make\n  ```\n  -->",
	])("%j runs, asks and suggests nothing", (lines) => {
		expect(withStep(lines)).toMatchObject({ steps: [{ checks: [], suggestedChecks: [] }, {}], unclearChecks: [] });
	});

	test("may end a title", () => {
		const plan = parsePlan("Plan:\n1. One (Check: `make`)\n2. Two. Check: `make` is quiet");
		expect(plan).toMatchObject({ steps: [{ checks: ["make"] }, { checks: [] }], unclearChecks: [{ step: 2 }] });
	});
});

test.each([
	["- Run: `pytest x`\n- Test: `npm test` is green, as `pytest x` is", ["pytest x", "npm test"]],
	["Run: `mytool verify`", ["mytool verify"]],
	["Run:\n```sh\nmake\n```\nWrite this:\n```sh\necho hi\n```", ["make"]],
	["- Checks:\n  - Manual:\n    - `node client.js`", ["node client.js"]],
	["- Run `npm test`\n- Check: `npm test`", []],
	["- Edit `src/a.ts`, `./src/b.ts`, `bin/c.sh`, `/api/login`, `node`, `true`, `const a = 1` and `f(x)`", []],
])("a step with %j suggests %j", (lines, suggested) => {
	expect(withStep(lines).steps[0].suggestedChecks).toEqual(suggested);
});

test.each([
	["- [ ] Run `a`\n- Check: `b` passes\n\n```sh\nc\n```", ["a", "b", "c"], []],
	["Running `npm run db:reset` would wipe the data, so leave it alone.", [], ["npm run db:reset"]],
	["Whatever happens, never\n`npm run db:reset`", [], ["npm run db:reset"]],
	["- npm test\n- It looks right in `src/a.ts`", [], ["npm test"]],
	["- Check: `gofmt -l .` prints nothing", [], ["gofmt -l ."]],
	["- Rollback:\n  - `a`\n- `b`", ["b"], ["a"]],
	["Manual:\n- `a`\n\nAutomated:\n- `b`", ["b"], ["a"]],
	["### Von Hand\nCommands:\n- `a`\n### Commands\n- `b`", ["b"], ["a"]],
	["If it goes wrong, reset it.\n\n```sh\na\n```", [], ["a"]],
	["**Rollback**\n\nRun:\n```sh\na\n```", [], ["a"]],
	["1. Rollback\n- `a`\n2. `b`", ["b"], ["a"]],
	["Run:\n```sh\na\n```", ["a"], []],
	["- `make`\n- `make` takes a minute", ["make"], []],
])("the verification %j runs %j and suggests %j", (lines, checks, suggested) => {
	expect(withVerification(lines)).toMatchObject({ verification: { checks, suggested }, unclearChecks: [] });
});

test("the summary has what is unclear and what is suggested", () => {
	const summary = summarize(parsePlan("Plan:\n1. Run `make`\n   - Check: npm test\n\n## Verification\nTry `tox`."));
	expect(summary).toMatchObject({ steps: [{ suggestedChecks: ["make"] }], suggestedVerification: ["tox"] });
	expect(summary.unclearChecks).toEqual([{ step: 1, line: 3, text: "npm test" }]);
});

describe("a fix", () => {
	test.each([
		["passes", "- Check: `grep -r old src`\n- Note: `grep -r old src` finds nothing"],
		["silent", '- Check: `test -z "$(grep -r old src 2>&1)"`\n- Note: `grep -r old src` finds nothing'],
		["fails", "- Check: `! grep -r old src`\n- Note: `grep -r old src` finds nothing"],
		["note", "- Note: `grep -r old src` finds nothing"],
	])("as %s keeps the writer's words", (meaning, lines) => {
		expect(fix(withStep("- Check: `grep -r old src` finds nothing"), meaning).text).toBe(withStep(lines).text);
	});

	test("needs no note where only the backticks were missing", () => {
		expect(fix(withStep("- Check: npm test"), "passes").text).toBe(withStep("- Check: `npm test`").text);
	});

	test("is refused when the line has changed", () => {
		const [unclear] = withStep("- Check: npm test").unclearChecks;
		expect(() => fixCheck(withStep("- Check: npm ci"), unclear, "passes")).toThrow(/changed meanwhile/);
	});

	test.each([
		["silent", "grep new a.txt", true],
		["silent", "grep old a.txt", false],
		["silent", "grep new missing.txt", false],
		["silent", "cat missing.txt | cat", false],
		["silent", "grep 'new' a.txt # it's gone", true],
		["silent", "(true) && echo `echo`x", false],
		["fails", "grep new a.txt", true],
		["fails", "true && false", true],
		["fails", "false; true", false],
	])("as %s of %j passes: %s", async (meaning, command, passed) => {
		const [check] = fix(withStep(`- Check: \`\` ${command} \`\` says so`), meaning).steps[0].checks;
		const cwd = createProject({ "a.txt": "old\n" }).path(".");
		expect(await runCheck(check, { cwd, shell: { program: "bash" }, timeoutSeconds: 10 })).toMatchObject({ passed });
	});
});

test("an accepted check stands where it runs", () => {
	const plan = withVerification("### Manual\n\n- `npm start`");
	const accepted = edit(plan, acceptSuggested(plan, undefined, "npm start"));
	expect(accepted.text).toBe(withVerification("- `npm start`\n\n### Manual\n\n- `npm start`").text);
	expect(acceptSuggested(accepted, undefined, "npm start")).toEqual([]);
});

describe("in a plan of any shape", () => {
	const seeded = { seed: 20270102, numRuns: Number(process.env.FUZZ_RUNS ?? 300) };
	const details = fc.constantFrom(
		"- Check: `grep -rn old src` finds nothing",
		"- **Verify:** `curl -s x` answers `200`  ",
		"Check: npm test",
		"**Check: `make` is quiet**",
		"Check: `make` prints:",
		"- Check: `make a`\n  is quiet",
		"- [ ] Check: ``echo `date` `` is today",
		"- Checks:\n  - `a`\n  - `npm test` and `tox` are green\n  1. npm run e2e\n  - `b`",
		"- Check: `true`",
		"- Files: `src/a.ts`",
		"Run: `pytest x`",
		"- Run:\n  ```sh\n  cd x\n  make\n  ```",
		"Some words.",
		"",
	);
	const verification = fc.constantFrom(
		"- `npm test`",
		"Never run `npm run db:reset`.",
		"### Manual\n- `npm start`",
		"- Rollback:\n  ```sh\n  cd x\n  make undo\n  ```",
		"",
	);
	const plans = fc
		.record({
			eol: fc.constantFrom("\n", "\r\n"),
			marker: fc.constantFrom("N. [ ] ", "N) ", "- [ ] ", "### Step N: ", "## Task N: "),
			indent: fc.constantFrom("   ", "\t"),
			steps: fc.array(
				fc.record({
					title: fc.constantFrom("Add it", "Run `make all`", "Drop it (Check: `grep -r x .` finds nothing)"),
					lines: fc.array(details, { maxLength: 3 }),
				}),
				{ minLength: 2, maxLength: 3 },
			),
			last: fc.array(verification, { maxLength: 3 }),
		})
		.map(({ eol, marker, indent, steps, last }) => {
			const margin = marker.startsWith("#") ? "" : indent;
			const written = steps.flatMap(({ title, lines }, index) => [
				`${marker.replace("N", String(index + 1))}${title} <!-- id: p_${index} -->`,
				...lines.map((line) => line.replace(/^(?=.)/gm, margin)),
			]);
			return parsePlan(["## Plan", ...written, "", "## Verification", ...last].join("\n").replaceAll("\n", eol));
		});
	const stepsOf = ({ steps }) => steps.map(({ id, state, title }) => [id, state, title.replace("Check:", "Note:")]);
	const lineEnds = ({ text }) => new Set(text.match(/\r?\n/g));

	test("a fix settles its line and leaves the steps as they were", async () => {
		const meanings = fc.constantFrom(...(Object.keys(CHECK_MEANINGS) as CheckMeaning[]));
		const property = fc.property(plans, meanings, (plan, meaning) => {
			for (const unclear of plan.unclearChecks) {
				const fixed = edit(plan, fixCheck(plan, unclear, meaning));
				const others = plan.unclearChecks.filter((each) => each !== unclear);
				const [before, after] = [plan, fixed].map(({ steps }) => steps[unclear.step - 1]);

				expect(stepsOf(fixed)).toEqual(stepsOf(plan));
				expect(fixed.unclearChecks.map(({ text }) => text)).toEqual(others.map(({ text }) => text));
				expect(after.checks.length - before.checks.length).toBe(meaning === "note" ? 0 : unclear.commands.length);
				expect(before.suggestedChecks).toEqual(expect.arrayContaining(after.suggestedChecks));
				expect(lineEnds(fixed)).toEqual(lineEnds(plan));
			}
		});
		await fc.assert(property, seeded);
	});

	test("an accepted command is a check, and no longer suggested", async () => {
		const property = fc.property(plans, (plan) => {
			const partOf = ({ steps, verification }, step) =>
				step ? { ...steps[step.number - 1], suggested: steps[step.number - 1].suggestedChecks } : verification;
			for (const step of [...plan.steps, undefined]) {
				for (const command of partOf(plan, step).suggested) {
					const accepted = edit(plan, acceptSuggested(plan, step, command));

					expect(stepsOf(accepted)).toEqual(stepsOf(plan));
					expect(partOf(accepted, step).checks).toContain(command);
					expect(partOf(accepted, step).suggested).not.toContain(command);
					expect(lineEnds(accepted)).toEqual(lineEnds(plan));
				}
			}
		});
		await fc.assert(property, seeded);
	});

	test.each([
		["at the margin of a bullet list", "## Plan\n- One\n- Check: `make` is quiet\n- Two\n"],
		["that makes an item a step", "## Phase 1\n1. One\n   - Check: `make` is quiet\n## Phase 2\n2. Two\n"],
	])("a check %s can be fixed", (_name, text) => {
		for (const meaning of Object.keys(CHECK_MEANINGS)) {
			const fixed = fix(parsePlan(text), meaning);
			expect(fixed).toMatchObject({ steps: [{ title: "One" }, { title: "Two" }], unclearChecks: [] });
		}
	});
});

describe("a person's edit of a check", () => {
	const SCRIPT = "- Check:\n     ```sh\n     a\n     b\n     ```";
	const planWith = (check) =>
		`## Plan:\n\n1. One\n   ${check}\n2. Two\n   - Check: \`a\`\n\n## Verification\n\n- \`a\`\n- Look\n`;

	test.each([
		["- Check: `a`", "a", "c `d`", ["c `d`"]],
		["- Check: `z`, then `a`", "a", "c", ["z", "c"]],
		["- Check: `z`, `a`", "a", "", ["z"]],
		["- Check: `a`", "a", "c\nd", ["c\nd"]],
		["- Check: `a`", "a", "", []],
		[SCRIPT, "a\nb", "c", ["c"]],
		[SCRIPT, "a\nb", "c\nd", ["c\nd"]],
		[SCRIPT, "a\nb", "", []],
	])("in %j, of %j to %j, changes no other", (written, from, to, checks) => {
		const plan = parsePlan(planWith(written).replaceAll("\n", "\r\n"));
		const edited = parsePlan(applySplices(plan.text, replaceCheck(plan, plan.steps[0], from, to)));

		expect([...edited.steps, edited.verification].map((each) => each.checks)).toEqual([checks, ["a"], ["a"]]);
	});
});
