// Counts the tests that a check ran, from the summaries that test runners print. All of the output is read as it comes,
// since only its two ends are kept.
import { readFileSync } from "node:fs";
import path from "node:path";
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

/** The end of a list of tests. A check that hides it wants to see that a test exists, and not to run one. */
const LISTING = /^(=+ )?(\d+(\/\d+)? tests?|no tests) collected.* in \d+\.\d+s/;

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
	// The zeros alone, which are all that a script's own `tail` may leave, do not say that nothing passed.
	node: [[/^[#ℹ] (pass|(?:fail|cancelled|skipped|todo)(?! 0)) (\d+)$/, ([, word = "", number]) => ({ [OUTCOMES[word] ?? ""]: Number(number) })]],
	mocha: [[/^\d+ (passing \(\d+m?[sm]\)|failing|pending)$/, tallies]],
	pytest: [
		[/^(=+ )?(no tests ran|\d+ [a-z ]+(, \d+ [a-z ]+)*) in \d+\.\d+s( \([\d:]+\))?( =+)?$/, tallies],
		[LISTING, none],
	],
	unittest: [
		[/^Ran (\d+) tests? in \d+\.\d+s$/, ([, number]) => ({ passed: Number(number) })],
		[/^(?:OK|FAILED) \((\w[\w ]*=\d+.*)\)$/, ([, listed = ""]) => {
			const sum = (pattern: RegExp) => [...listed.matchAll(pattern)].reduce((total, [, n]) => total + Number(n), 0);
			const [failed, skipped] = [sum(/(?:^|, )(?:failures|errors)=(\d+)/g), sum(/(?:skipped|expected failures)=(\d+)/g)];
			return { passed: -failed - skipped, failed, skipped };
		}],
	],
	go: [
		[/^--- PASS: [^\s/]+ \(\d/, () => ({ passed: 1 })],
		[/^--- SKIP: [^\s/]+ \(\d/, () => ({ skipped: 1 })],
		[/^--- FAIL: [^\s/]+ \(\d/, () => ({ failed: 1 })],
		[/^testing: warning: no tests to run$/, none],
	],
	cargo: [[/^test result: (ok|FAILED)\. \d+ passed;/, tallies]],
};

/** These count only where there is no summary: go without -v tells of packages, and `pytest -qq` prints only dots. */
// biome-ignore format: a table
const ROUGH: [RegExp, Reader][] = [
	[/^(ok|\?) +\t\S+\t.*\[no (tests to run|test files)\]$/, none],
	[/^ok +\t\S+\t(\d|\(cached\))/, () => ({ passed: 1 })],
	[/^([.sxXFE]+) +\[ *\d+%\]$/, ([, marks = ""]) => {
		const having = (pattern: RegExp): number => marks.match(pattern)?.length ?? 0;
		return { passed: having(/[.X]/g), failed: having(/[FE]/g), skipped: having(/[sx]/g) };
	}],
];
const TIERS = [Object.values(SUMMARIES).flat(), ROUGH];

/** Node reports a file in which no test ran as a test that passed. That is right only for a plain script of assertions. */
const NODE_FILE = /^(?:✔|ok \d+ -) (\S+\.[cm]?[jt]s)(?: \([\d.]+ms\))?$/;
const NODE_FILTER = /--test-(name-pattern|skip-pattern|only)\b/;

/** For vitest and jest, a file that cannot be loaded has no test that failed. */
const FAILED_FILES = /^Test (?:Files|Suites:) +(\d+) failed/;

const COUNTING = [NODE_FILE, FAILED_FILES, ...TIERS.flat().map(([pattern]) => pattern)];
const MAX_LINE = 500;

/** The check's output, and the copy of what it hid from that. */
type Source = "shown" | "hidden";

export class TestCounter {
	readonly #command: string;
	readonly #cwd: string;
	/** For each tier, once a line of it has been seen. */
	readonly #counts: (TestCount | undefined)[] = [];
	readonly #partial = { shown: "", hidden: "" };
	/** How often each line that counts has come from each source. */
	readonly #seen = new Map<string, Record<Source, number>>();
	#emptyFiles = 0;
	#failedFiles = 0;

	constructor(command: string, cwd: string) {
		this.#command = command;
		this.#cwd = cwd;
	}

	read(output: string, source: Source = "shown"): void {
		const lines = (this.#partial[source] + output).split("\n");
		this.#partial[source] = lines.pop()?.slice(0, MAX_LINE + 1) ?? "";
		for (const line of lines.filter(({ length }) => length <= MAX_LINE).map((each) => printable(each).trim())) {
			const counts = COUNTING.some((pattern) => pattern.test(line)) && !(source === "hidden" && LISTING.test(line));
			if (counts && this.#isNew(line, source)) this.#readLine(line);
		}
	}

	end(): TestCount | undefined {
		this.read("\n", "shown");
		this.read("\n", "hidden");
		const count = this.#counts.find(Boolean);
		if (!count) return undefined;
		return {
			...count,
			passed: Math.max(0, count.passed - this.#emptyFiles),
			failed: count.failed || this.#failedFiles,
		};
	}

	/** A line that `tail` lets through comes from both sources, and counts once. */
	#isNew(line: string, source: Source): boolean {
		const seen = this.#seen.get(line) ?? { shown: 0, hidden: 0 };
		const counted = Math.max(seen.shown, seen.hidden);
		this.#seen.set(line, seen);
		return ++seen[source] > counted;
	}

	#ranNothing(file: string): boolean {
		try {
			const text = readFileSync(path.resolve(this.#cwd, file), "utf8");
			return text.includes("node:test") || !/\b(assert|throw|exit|exitCode|require|import)\b/.test(text);
		} catch {
			// The check has changed its folder.
			return NODE_FILTER.test(this.#command);
		}
	}

	#readLine(line: string): void {
		const file = NODE_FILE.exec(line)?.[1];
		if (file && this.#ranNothing(file)) this.#emptyFiles++;
		this.#failedFiles += Number(FAILED_FILES.exec(line)?.[1] ?? 0);

		for (const [tier, rows] of TIERS.entries()) {
			for (const [pattern, read] of rows) {
				const match = pattern.exec(line);
				if (!match) continue;
				const { passed = 0, failed = 0, skipped = 0 } = read(match);
				const sum = this.#counts[tier] ?? { passed: 0, failed: 0, skipped: 0 };
				this.#counts[tier] = {
					passed: sum.passed + passed,
					failed: sum.failed + failed,
					skipped: sum.skipped + skipped,
				};
				return;
			}
		}
	}
}
