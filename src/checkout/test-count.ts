// Counts the tests that a check ran, from the summaries that test runners print. All of the output is read as it comes,
// since only its two ends are kept.
import { printable } from "../workspace/text.ts";
import type { TestCount } from "./check-result.ts";

/** What one line of a summary adds. */
type Reader = (match: RegExpExecArray) => Partial<TestCount>;

const OUTCOMES: Record<string, keyof TestCount> = {
	pass: "passed",
	passed: "passed",
	passing: "passed",
	xpassed: "passed",
	fail: "failed",
	failed: "failed",
	failing: "failed",
	cancelled: "failed",
	error: "failed",
	errors: "failed",
	skipped: "skipped",
	ignored: "skipped",
	pending: "skipped",
	todo: "skipped",
	xfailed: "skipped",
};

/** Reads "1 failed, 2 passed". */
const tallies: Reader = ({ input }) => {
	const count = { passed: 0, failed: 0, skipped: 0 };
	for (const [, number, word = ""] of input.matchAll(/(\d+) (\w+)/g)) {
		const outcome = Object.hasOwn(OUTCOMES, word) && OUTCOMES[word];
		if (outcome) count[outcome] += Number(number);
	}
	return count;
};
const none: Reader = () => ({});

// biome-ignore format: a table
const SUMMARIES: Record<string, [RegExp, Reader][]> = {
	vitest: [
		[/^Tests {2,}(\d+ \w+.*\(\d+\)|no tests)$/, tallies],
		[/^No test files found, exiting with code \d$/, none],
	],
	jest: [
		[/^Tests: +(\d+ \w+, )*\d+ total$/, tallies],
		[/^No tests found(, exiting with code \d| related to .*)$/, none],
	],
	node: [[/^[#ℹ] (pass|fail|cancelled|skipped|todo) (\d+)$/, ([, word = "", number]) => ({ [OUTCOMES[word] ?? ""]: Number(number) })]],
	mocha: [[/^\d+ (passing \(\d+m?[sm]\)|failing|pending)$/, tallies]],
	pytest: [
		[/^(=+ )?(no tests ran|\d+ [a-z ]+(, \d+ [a-z ]+)*) in \d+\.\d+s( \([\d:]+\))?( =+)?$/, tallies],
		[/^(=+ )?(\d+(\/\d+)? tests?|no tests) collected.* in \d+\.\d+s/, none],
	],
	unittest: [
		[/^Ran (\d+) tests? in \d+\.\d+s$/, ([, number]) => ({ passed: Number(number) })],
		[/^(?:OK|FAILED) \((\w[\w ]*=\d+.*)\)$/, ([, listed = ""]) => {
			const sum = (pattern: RegExp) => [...listed.matchAll(pattern)].reduce((total, [, n]) => total + Number(n), 0);
			const [failed, skipped] = [sum(/(?:^|, )(?:failures|errors)=(\d+)/g), sum(/(?:skipped|expected failures)=(\d+)/g)];
			return { passed: -failed - skipped, failed, skipped };
		}],
	],
	// Without -v, go tells only of packages.
	go: [
		[/^(ok|\?) +\t\S+\t.*\[no (tests to run|test files)\]$/, none],
		[/^ok +\t\S+\t(\d|\(cached\))/, () => ({ passed: 1 })],
		[/^--- FAIL: \S+ \(\d/, () => ({ failed: 1 })],
	],
	cargo: [[/^test result: (ok|FAILED)\. \d+ passed;/, tallies]],
};
const ROWS = Object.values(SUMMARIES).flat();

/** With a filter that matches nothing in a file, Node reports the file itself as a test that passed. */
const NODE_FILTER = /--test-(name-pattern|skip-pattern|only)\b/;
const NODE_FILE = /^(✔|ok \d+ -) \S+\.[cm]?[jt]s( \([\d.]+ms\))?$/;

const MAX_LINE = 500;

export class TestCounter {
	/** Undefined until a summary has been seen. */
	#count?: TestCount;
	#partial = "";
	#nodeFiles = 0;
	#isNodeFiltered: boolean;

	constructor(command: string) {
		this.#isNodeFiltered = NODE_FILTER.test(command);
	}

	read(output: string): void {
		const lines = (this.#partial + output).split("\n");
		this.#partial = lines.pop()?.slice(0, MAX_LINE + 1) ?? "";
		for (const line of lines) if (line.length <= MAX_LINE) this.#readLine(printable(line).trim());
	}

	end(): TestCount | undefined {
		this.read("\n");
		const notTests = this.#isNodeFiltered ? this.#nodeFiles : 0;
		return this.#count && { ...this.#count, passed: Math.max(0, this.#count.passed - notTests) };
	}

	#readLine(line: string): void {
		// npm prints the script that it runs.
		this.#isNodeFiltered ||= line.startsWith("> ") && NODE_FILTER.test(line);
		if (NODE_FILE.test(line)) this.#nodeFiles++;

		for (const [pattern, read] of ROWS) {
			const match = pattern.exec(line);
			if (!match) continue;
			const { passed = 0, failed = 0, skipped = 0 } = read(match);
			const sum = this.#count ?? { passed: 0, failed: 0, skipped: 0 };
			this.#count = { passed: sum.passed + passed, failed: sum.failed + failed, skipped: sum.skipped + skipped };
			return;
		}
	}
}
