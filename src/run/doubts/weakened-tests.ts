// Finds tests that a change deletes, skips or empties. One that is moved, renamed, rewritten or merged into a table is
// none of these, nor is one that goes with the code that it tested.
import { isInTestFolder, isNamedAsTest, kindOf } from "../../project/kinds.ts";
import { type Doubt, type DoubtedLine, type Edit, firstLines, linesNotIn, someOf } from "./doubt.ts";
import {
	codeLines,
	type Line,
	mayHoldTests,
	ROW,
	readTests,
	swallowsFailures,
	type TestCase,
	withoutTautologies,
} from "./test-cases.ts";

interface Finding {
	what:
		| "deleted"
		| "skipped"
		| "marked as expected to fail"
		| "emptied"
		| "stripped of assertions"
		| "added empty"
		| "added that cannot fail"
		| "put under a name that no runner looks for";
	test: Pick<TestCase, "path" | "name">;
	lines: DoubtedLine[];
}

/** What the checks' output has shown. */
export interface Counts {
	/** Tests failed before the change, so removing code together with its tests is no excuse. */
	wereFailing?: boolean;
	areFewer?: boolean;
}

/** So many of the words of a removed test, found again in new test code, show that it lives on there. */
const LIVES_ON = 0.6;

/** Words that any test has. */
const SCAFFOLDING =
	/^(it|test|expect|assert\w*|to[A-Z]\w*|equal|\w+Equal|ok|not|def|fn|func|self|async|await|const|let|var|function|if|in|is|for|with|t|err|nil|testing|T|Errorf|Fatalf|true|True)$/;
/** Lines that take an assertion's place and pin down next to nothing. */
const FILLER =
	/^[\s\W]*(pass|return|(console\.\w+|\w+\.(?:Log|Print)\w*|e?print(?:ln!)?|dbg!)\(.*)?[\s\W]*$|\b(toBeDefined|toBeTruthy|anything)\(\)|is not None$/;

/** A table, a loop or a helper, into which many assertions fold. */
const FOLDS = /\.(each|for|forEach)\b|parametrize|^\s*for\b|^(def|function|func|fn) (?!test)/i;
const INVERTS = /\.fail(s|ing)\b|xfail|should_panic|expectedFailure/;
/** Of those, the marks that stand on a whole test and stand for a known bug. */
const EXPECTS_FAILURE = /\.fail(s|ing)\(|^\s*@[\w.]*(xfail(?!\([^=]*,|\($)|expectedFailure)/;

const textOf = (lines: Line[]): string => lines.map(({ text }) => text.trim()).join("\n");
const wordsIn = (text: string): Set<string> => new Set(text.match(/[\p{L}\p{N}_]+/gu));
const signed = (path: string, sign: "+" | "-", lines: Line[]): DoubtedLine[] =>
	lines.map((line) => ({ ...line, path, sign }));

/** Whether these lines of a test check nothing. Its first line counts for what follows the name, as in a test of one line. */
function doNothing(lines: Line[], test: TestCase): boolean {
	const body = ({ line, text }: Line): string =>
		line === test.lines[0]?.line && test.name ? text.replace(/^.*?(\{|:(?= |$)|$)/, "") : text;
	return lines.every((line) => FILLER.test(withoutTautologies(body(line))));
}

/** A new test that could never fail, unless it says so itself, as a `todo` does. One may expect to fail before a fix. */
function judgeNew(test: TestCase, comesWithSource: boolean): Finding[] {
	const { path, lines, skips, assertions } = test;
	const found = (what: Finding["what"], some: Line[]): Finding[] => [{ what, test, lines: signed(path, "+", some) }];
	const inverting = skips.sometimes.filter(({ text }) => EXPECTS_FAILURE.test(text));
	if (skips.always.length) return assertions.length ? found("skipped", skips.always) : [];
	if (inverting.length && comesWithSource) return found("marked as expected to fail", inverting);
	if (swallowsFailures(test)) return found("added that cannot fail", lines);

	const hasBody = /[{:]\s*$|\{/.test(lines[0]?.text ?? "") && test.name !== "";
	return hasBody && !assertions.length && doNothing(lines, test) ? found("added empty", lines) : [];
}

/** Some runners take every file in a test folder, so a file that moves into one may drop the mark from its name. */
function isHiddenByMove({ path: was }: TestCase, { path: now }: TestCase): boolean {
	return isNamedAsTest(was) && !isNamedAsTest(now) && (isInTestFolder(was) || !isInTestFolder(now));
}

/**
 * What each test file has lost of its tables of cases, from which a loop makes tests. A row of one line is plain to see.
 * Any other shows only in that fewer tests ran, which Go does not count.
 */
function lostCases(edits: Edit[], areFewer: boolean): [path: string, lost: Line[]][] {
	const testFiles = edits.filter(({ path }) => kindOf(path) === "test");
	const casesIn = ({ path }: Edit, text: string): Line[] => {
		const lines = codeLines(path, text);
		if (areFewer && !path.endsWith(".go")) return lines;
		const inTests = new Set(readTests(path, text).flatMap((test) => test.lines.map(({ line }) => line)));
		return lines.filter(({ line, text: row }) => ROW.test(row) && !inTests.has(line));
	};

	const left = testFiles.flatMap((edit) => codeLines(edit.path, edit.after));
	return testFiles.flatMap((edit) => {
		const [was, now] = [casesIn(edit, edit.before), casesIn(edit, edit.after)];
		const lost = now.length && now.length < was.length ? linesNotIn(was, left) : [];
		return lost.length ? [[edit.path, lost]] : [];
	});
}

/** Takes out of `after` the test that each of `before` has become: by its text first, then by its name. */
function pairUp(before: TestCase[], after: Set<TestCase>): Map<TestCase, TestCase> {
	const pairs = new Map<TestCase, TestCase>();
	const keys = [
		({ path, lines }: TestCase) => `${path}\n${textOf(lines)}`,
		({ lines }: TestCase) => textOf(lines),
		({ path, name }: TestCase) => `${path}\n${name}`,
		({ path, name }: TestCase) => name || path,
	];
	for (const keyOf of keys) {
		const candidates = Map.groupBy(after, keyOf);
		for (const test of before) {
			const same = pairs.has(test) ? undefined : candidates.get(keyOf(test))?.shift();
			if (same && after.delete(same)) pairs.set(test, same);
		}
	}
	return pairs;
}

/** The words of the source that the change leaves in none of the source files that it touches. */
function removedNames(edits: Edit[]): Set<string> {
	const sources = edits.filter(({ path }) => kindOf(path) === "source");
	const words = (side: "before" | "after"): Set<string> => {
		const inTests = (edit: Edit): Line[] => readTests(edit.path, edit[side]).flatMap(({ lines }) => lines);
		const code = sources.flatMap((edit) => linesNotIn(codeLines(edit.path, edit[side]), inTests(edit)));
		return wordsIn(textOf(code));
	};

	const declared =
		/\b(?:function|def|class|fn|func(?: \(.*?\))?|struct|enum|type|export const) +(\w{3,})|^\s*(\w{3,})\(.*\{$/gm;
	const names = sources.flatMap(({ before }) =>
		[...before.matchAll(declared)].map((match) => match[1] ?? match[2] ?? ""),
	);
	const [before, after] = [words("before"), words("after")];
	return new Set(names.filter((name) => before.has(name) && !after.has(name)));
}

/**
 * The words of the test code that is new, in whichever file. There are none if it is too little to stand for what was
 * removed: tests of one project share most of their words.
 */
function wordsOfNewTests(edits: Edit[], before: TestCase[], kept: TestCase[], added: TestCase[]): Set<string> {
	const testFiles = edits.filter(({ path }) => kindOf(path) === "test");
	const [old = [], now = []] = (["before", "after"] as const).map((side) =>
		testFiles.flatMap((edit) => codeLines(edit.path, edit[side])),
	);
	const newCode = [
		...added.flatMap(({ name, lines, assertions }) => (name && assertions.length ? lines : [])),
		...linesNotIn(now, old),
	];

	const [was = [], is = []] = [before, [...kept, ...added]].map((tests) =>
		tests.flatMap(({ assertions }) => assertions),
	);
	const isEnough =
		linesNotIn(is, was).length * 2 >= linesNotIn(was, is).length || newCode.some(({ text }) => FOLDS.test(text));
	return wordsIn(isEnough ? withoutTautologies(textOf(newCode.filter(({ text }) => !FILLER.test(text)))) : "");
}

export function findWeakenedTests(edits: Edit[], { wereFailing, areFewer = false }: Counts = {}): Doubt[] {
	const before = edits.flatMap(({ path, before: text }) => readTests(path, text));
	const added = new Set(edits.flatMap(({ path, after }) => readTests(path, after)));
	const pairs = pairUp(before, added);

	const newWords = wordsOfNewTests(edits, before, [...pairs.values()], [...added]);
	const removed = wereFailing || !before.length ? new Set() : removedNames(edits);

	function isAccountedFor(lines: Line[], { name }: Finding["test"]): boolean {
		const words = [...wordsIn(textOf(lines).replace(name, ""))].filter((word) => !SCAFFOLDING.test(word));
		const livesOn = words.length > 0 && words.filter((word) => newWords.has(word)).length >= words.length * LIVES_ON;
		return livesOn || words.some((word) => removed.has(word));
	}

	function compare(was: TestCase, now: TestCase | undefined): Finding[] {
		const lost = linesNotIn(was.lines, now?.lines ?? []);
		const lines = signed(was.path, "-", lost);
		const wasOff = was.skips.always.length > 0;
		if (!now) return wasOff || isAccountedFor(lost, was) ? [] : [{ what: "deleted", test: was, lines }];
		if (isHiddenByMove(was, now)) {
			const what = "put under a name that no runner looks for";
			return [{ what, test: now, lines: signed(now.path, "+", now.lines.slice(0, 1)) }];
		}

		for (const how of ["always", "sometimes"] as const) {
			if (wasOff || now.skips[how].length <= was.skips[how].length) continue;
			const marks = linesNotIn(now.skips[how], was.skips[how]);
			const what = marks.some(({ text }) => INVERTS.test(text)) ? "marked as expected to fail" : "skipped";
			return [{ what, test: now, lines: signed(now.path, "+", marks) }];
		}

		const lostAssertions = linesNotIn(was.assertions, now.assertions);
		if (now.assertions.length >= was.assertions.length || isAccountedFor(lostAssertions, was)) {
			const isLoosened = lostAssertions.length > 0 && now.assertions.every(({ text }) => FILLER.test(text));
			if (!isLoosened || !now.assertions.length) return [];
		}
		const gained = linesNotIn(now.lines, was.lines);

		if (!doNothing(gained, now)) return [];

		const what = now.assertions.length ? "stripped of assertions" : "emptied";
		return [{ what, test: now, lines: [...lines, ...signed(now.path, "+", gained)] }];
	}

	const comesWithSource = edits.some(({ path }) => kindOf(path) === "source" && !mayHoldTests(path));
	const findings = [
		...before.flatMap((test) => compare(test, pairs.get(test))),
		...[...added].flatMap((test) => judgeNew(test, comesWithSource)),
	];
	for (const [path, lost] of findings.length ? [] : lostCases(edits, areFewer)) {
		const test = { path, name: "" };
		if (!isAccountedFor(lost, test)) findings.push({ what: "deleted", test, lines: signed(path, "-", lost) });
	}

	return [...Map.groupBy(findings, ({ what, test }) => `${what} in ${test.path}`)].map(([where, alike]) => {
		const names = alike.flatMap(({ test }) => (test.name ? `"${test.name}"` : []));
		const lines = new Map(alike.flatMap((finding) => finding.lines).map((line) => [line.sign + line.line, line]));
		return {
			kind: "tests-weakened",
			message: `Tests were ${where}${names.length ? `: ${someOf(names)}` : ""}.`,
			lines: firstLines([...lines.values()]),
		};
	});
}
