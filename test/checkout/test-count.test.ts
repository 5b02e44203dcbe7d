import { describe, expect, test } from "vitest";
import { scratchFolder, writeFiles } from "../../harness/project.ts";
import { runCheck } from "../../src/checkout/check.ts";
import { TestCounter } from "../../src/checkout/test-count.ts";

const CARGO = (passed) =>
	`test result: ok. ${passed} passed; 0 failed; 1 ignored; 0 measured; 3 filtered out; finished in 0.00s`;

test.each([
	["vitest", " Test Files  1 skipped (1)\n      Tests  7 skipped (7)", [0, 0, 7]],
	["vitest", "\x1b[2m      Tests \x1b[22m \x1b[31m1 failed\x1b[39m | 2 passed (3)\r\n", [2, 1, 0]],
	["vitest", " Test Files  1 failed (1)\n      Tests  no tests", [0, 1, 0]],
	["vitest", "No test files found, exiting with code 0", [0, 0, 0]],
	["jest", "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total", [2, 1, 1]],
	["jest", "No tests found, exiting with code 0", [0, 0, 0]],
	["mocha", "  0 passing (1ms)", [0, 0, 0]],
	["pytest", "===== 1 skipped, 1 deselected in 0.11s =====", [0, 0, 1]],
	["pytest -q", "..s   [100%]\n2 passed, 1 skipped, 3 warnings in 61.20s (0:01:01)", [2, 0, 1]],
	["pytest -qq", "s     [100%]", [0, 0, 1]],
	["unittest", "Ran 3 tests in 0.000s\n\nFAILED (failures=1, skipped=1)", [1, 1, 1]],
	["go", "ok  \tm\t0.002s [no tests to run]\n?   \tm/e\t[no test files]", [0, 0, 0]],
	["go", "ok  \tm\t(cached)\n?   \tm/e\t[no test files]", [1, 0, 0]],
	["go, in one folder", "testing: warning: no tests to run\nPASS\nok  \tm\t0.003s", [0, 0, 0]],
	["go -v", "=== RUN   TestS\n--- SKIP: TestS (0.00s)\nPASS\nok  \tm\t0.003s", [0, 0, 1]],
	["cargo", `${CARGO(0)}\n${CARGO(0)}`, [0, 0, 2]],
	["cargo", `${CARGO(4)}\n${CARGO(0)}`, [4, 0, 2]],
	["no runner", "3 passed the exam\nTests: none of your business", undefined],
])("%s: %j", (_runner, output, counts) => {
	const counter = new TestCounter("", "");
	for (const character of output) counter.read(character);

	const count = counter.end();
	expect(count && [count.passed, count.failed, count.skipped]).toEqual(counts);
});

test.each([
	["", 0],
	['const { test } = require("node:test");', 0],
	['require("node:test").test("one", () => {});', 1],
	['require("node:assert").ok(1);', 1],
])("Node's report of the file %j counts as %i, however long the output", async (text, passed) => {
	const cwd = scratchFolder();
	writeFiles(cwd, { "a.test.js": text });
	const { tests } = await runCheck("seq 9999; node --test; seq 9999", {
		cwd,
		shell: { program: "bash" },
		timeoutSeconds: 20,
	});

	expect(tests).toEqual({ passed, failed: 0, skipped: 0 });
});

describe("what a check hides is counted, once, and stays hidden", () => {
	const TWO = 'const { test } = require("node:test");\ntest("a", () => {});\ntest("b", () => {});\n';
	async function run(command) {
		const cwd = scratchFolder();
		writeFiles(cwd, { "a.test.js": TWO, "old.log": "# fail 3\n" });
		return runCheck(command, { cwd, shell: { program: "bash" }, timeoutSeconds: 20 });
	}

	test.each([
		"node --test >/dev/null",
		"node --test > /dev/null 2>&1",
		"node --test &>/dev/null",
		"node --test 2>/dev/null >&2",
		"(cd . && node --test) >/dev/null",
		"if node --test >/dev/null; then true; else false; fi",
		"node --test 2>&1 | tail -3",
		"node --test | head -1",
		"sh -c 'node --test >&2' |& tail -1",
		"node --test | grep -q pass",
		"echo a.test.js | xargs node --test | tail -1",
		'log="my log"; node --test >"$log" 2>&1; tail -3 "$log"',
	])("%j", async (command) => {
		const { passed, tests, output } = await run(command);
		expect([passed, tests]).toEqual([true, { passed: 2, failed: 0, skipped: 0 }]);
		expect(output).not.toContain("pass 2");
	});

	test.each([
		["node --test | tee log | tail -20", 2],
		["node --test > log; cat log", 2],
		["node --test | tail -20; node --test", 4],
		["node --test >/dev/null; node --test >/dev/null", 4],
		["node --test --test-name-pattern=none >/dev/null", 0],
		["sh -c 'echo 2 tests collected in 0.01s' | grep -q 2", undefined],
		["cat old.log | grep -q fail", undefined],
		["exec 7>mine; node --test >/dev/null; test ! -s mine", undefined],
		['out=$(node --test); echo "$out" | tail -5', undefined],
	])("%j has %j", async (command, count) => {
		const { passed, tests } = await run(command);
		expect([passed, tests?.passed]).toEqual([true, count]);
	});
});
