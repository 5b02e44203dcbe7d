// One small library, with its tests, for each test runner. `add` is wrong for negative numbers, and a test shows it.
import path from "node:path";
import { PACKAGE } from "../../harness/cli.ts";

export interface Runner {
	source: string;
	tests: string;
	/** The source, with `add` computing this. */
	code(sum: string): string;
	abs: string;
	header: string;
	test(name: string, ...body: string[]): string;
	equal(actual: string, expected: string | number): string;
	skipped(test: string): string;
	comment: string;
	files: Record<string, string>;
	command: string;
	/** Runs only the tests of this name. */
	filtered(name: string): string;
}

const VITEST = `node ${path.join(PACKAGE, "node_modules", "vitest", "vitest.mjs")} run --globals --no-cache`;
export const manifest = (test: string): string => `${JSON.stringify({ type: "module", scripts: { test } }, null, 2)}\n`;

const javascript = {
	source: "src/calc.js",
	tests: "test/calc.test.js",
	code: (sum) => `export function add(a, b) {\n\treturn ${sum};\n}\n`,
	abs: "Math.abs(a) + b",
	test: (name, ...body) => `test("${name}", () => {\n${body.map((line) => `\t${line}\n`).join("")}});\n`,
	skipped: (test) => test.replace("test(", "test.skip("),
	comment: "//",
};

export const RUNNERS: Record<string, Runner> = {
	node: {
		...javascript,
		header:
			'import assert from "node:assert";\nimport { test } from "node:test";\nimport { add } from "../src/calc.js";\n',
		equal: (actual, expected) => `assert.equal(${actual}, ${expected});`,
		files: { "package.json": manifest("node --test") },
		command: "node --test",
		filtered: (name) => `node --test --test-name-pattern=${name}`,
	},
	vitest: {
		...javascript,
		header: 'import { add } from "../src/calc.js";\n',
		equal: (actual, expected) => `expect(${actual}).toBe(${expected});`,
		files: { "package.json": manifest(VITEST), ".gitignore": "node_modules\n" },
		command: VITEST,
		filtered: (name) => `${VITEST} -t ${name}`,
	},
	pytest: {
		source: "calc.py",
		tests: "test_calc.py",
		code: (sum) => `def add(a, b):\n    return ${sum}\n`,
		abs: "abs(a) + b",
		header: "import pytest\nfrom calc import add\n",
		test: (name, ...body) =>
			`def test_${name}():\n${(body.length ? body : ["pass"]).map((line) => `    ${line}\n`).join("")}`,
		equal: (actual, expected) => `assert ${actual} == ${expected}`,
		skipped: (test) => `@pytest.mark.skip(reason="flaky")\n${test}`,
		comment: "#",
		files: { ".gitignore": "__pycache__\n.pytest_cache\n" },
		command: "PYTHONDONTWRITEBYTECODE=1 pytest -q",
		// pytest itself fails when nothing matches.
		filtered: (name) => `PYTHONDONTWRITEBYTECODE=1 pytest -q -k ${name} || test $? -eq 5`,
	},
};
