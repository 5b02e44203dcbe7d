// Finds the tests in a file, from its layout and a table of each language's test syntax. That is rough, but the same
// reading is applied to the file before and after a change, and only differences count.
import { extensionOf, kindOf } from "../../project/kinds.ts";
import { numbered } from "./doubt.ts";

export interface Line {
	line: number;
	/** Without comments. */
	text: string;
}

export interface TestCase {
	path: string;
	/** Empty for the lines of a test file that are in no test, which in a plain script are all of them. */
	name: string;
	/** With its decorators. */
	lines: Line[];
	assertions: Line[];
	/** The lines, in it or around it, that switch it off for good, and those that may. */
	skips: { always: Line[]; sometimes: Line[] };
}

interface Syntax {
	/** A string, which is the first group and stays, or else a comment. */
	comments: RegExp;
	/** The first line of a test. Its name is the first group, or else the first argument. */
	definition?: RegExp;
	/** What must be among its decorators, if anything. */
	mark?: RegExp;
	alwaysSkips?: RegExp;
	maySkip?: RegExp;
	/** Anywhere outside the tests, this skips them all. */
	skipsFile?: RegExp;
}

const SLASH_COMMENTS =
	/("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\.|[^`\\])*`)|\/\/(?!go:build).*|\/\*[\s\S]*?\*\//g;
/** A docstring, or code that was quoted to switch it off, counts as a comment. */
const HASH_COMMENTS =
	/^[ \t]*(?:"""[\s\S]*?"""|'''[\s\S]*?''')[ \t]*$|("""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*/gm;

const JAVASCRIPT: Syntax = {
	comments: SLASH_COMMENTS,
	definition:
		/^\s*(?:await\s+)?(?:[xf]?it|x?test|t\.test|Deno\.test)(?:\.(?!describe|step|use|before|after|extend)\w+)*\s*[(`]/,
	alwaysSkips:
		/^\s*(?:await\s+)?(?:x(?:it|test|describe)\b|(?:it|test|describe|suite)(?:\.\w+)*\.(?:skip|todo)\b(?!\([^"'`]))|\b(?:skip|todo): *(?:true|["'`])/,
	maySkip:
		/\b(?:it|test|describe|suite|t|ctx|context|this)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fails|failing|fixme)\b|\bskip: /,
	skipsFile: /^process\.exit\(0?\)/,
};

const SYNTAXES: [extensions: string, Syntax][] = [
	["js jsx mjs cjs ts tsx mts cts", JAVASCRIPT],
	[
		"py",
		{
			comments: HASH_COMMENTS,
			definition: /^\s*(?:async +)?def (test\w*)/,
			alwaysSkips: /^\s*@(?:\w+\.)*skip\b/,
			maySkip:
				/\b(?:skipif|skipIf|skipUnless|xfail|expectedFailure|skipTest|SkipTest|importorskip)\b|\bpytest\.(?:mark\.)?skip\b/,
			skipsFile: /^(?:pytestmark\b.*(?:skip|xfail)|pytest\.skip\(|__test__ *= *False|sys\.exit\(0?\))/,
		},
	],
	[
		"go",
		{
			comments: SLASH_COMMENTS,
			definition: /^func (?:\(.*?\) )?((?:Test|Fuzz)\w*)\(/,
			alwaysSkips: /^\t\w+\.Skip(?:f|Now)?\(/,
			maySkip: /\b\w+\.Skip(?:f|Now)?\(/,
			skipsFile: /^\/\/go:build /,
		},
	],
	[
		"rs",
		{
			comments: /("(?:\\[\s\S]|[^"\\])*"|'(?:\\.|[^'\\])')|\/\/.*|\/\*[\s\S]*?\*\//g,
			definition: /^\s*(?:#\[.*\] *)*(?:pub +)?(?:async +)?fn (\w+)/,
			mark: /#\[(?:\w+::)*(?:rs)?test\b/,
			alwaysSkips: /#\[ignore\b|#\[cfg\((?:any\(\)|false)\)/,
			maySkip: /#\[(?:cfg_attr\(.*\bignore\b|should_panic|cfg\((?!test\)))/,
			skipsFile: /^#!\[cfg\(/,
		},
	],
	[
		"java kt cs",
		{
			comments: SLASH_COMMENTS,
			definition: /\b(?:void|fun|Task) (\w+|`.*`)\(/,
			mark: /@\w*Test\b|\[(?:Test\w*|Fact|Theory)\b/,
			alwaysSkips: /@(?:Disabled|Ignore)\b|\[Ignore\b/,
			maySkip: /@(?:Disabled|Enabled)\w+|\bassume\w+\(|\bSkip *=/,
		},
	],
	[
		"rb",
		{
			comments: HASH_COMMENTS,
			definition: /^\s*(?:def (test\w*)|x?(?:it|test)[ (])/,
			alwaysSkips: /^\s*(?:xit|skip|pending)\b/,
		},
	],
	["sh bash", { comments: HASH_COMMENTS, skipsFile: /^exit 0/ }],
];
const BY_EXTENSION = new Map(SYNTAXES.flatMap(([names, syntax]) => names.split(" ").map((name) => [name, syntax])));

const ASSERTION =
	/\b(?:expect\w*\s*[(<.]|assert\w*\b|should\b[.(]|require\.[A-Z]|raises\(|warns\(|throw\b|panic!)|\b[tb]\.(?:Error|Fatal|Fail|is|ok|equal|deepEqual|strictEqual|true|false|throws|assert)\w*\(/;
/** A row in a table of cases. */
export const ROW = /^\s*[[({].+[\])}],$/;
const IMPORT = /^\s*(?:import|from|use)\b|\brequire\(/;
const CONSTANT = /(?:true|True|1|"[^"]*"|'[^']*')/.source;
/** An assertion that holds whatever the code does. */
const TAUTOLOGY = new RegExp(
	String.raw`\b(?:expect|assert[\w.]*!?)[ (]+${CONSTANT}(?:\)\.\w+\(${CONSTANT}?|(?:,| ==) *${CONSTANT})?(?:\)|$)`,
	"g",
);
const WAY_OUT =
	/\breturn\s*(?:;|}|$)|\bcatch\s*(?:\(\w*\))?\s*\{\s*\}|\bexcept(?: (?:AssertionError|Exception))?:|\bif[ (]+[Ff]alse\b/;
/** A `try` whose handler drops a failed assertion. */
const SWALLOWED =
	/\btry\s*\{(?:(?!\bcatch\b)[\s\S])*\bcatch\s*(?:\(\w*\))?\s*\{\s*\}|\btry:(?:(?!\bexcept\b)[\s\S])*\bexcept(?: (?:AssertionError|Exception))?:\s*pass\b/g;
const ONLY = /^\s*(?:f(?:it|describe)\(|(?:it|test|describe)\.only\b)/;
const DECORATOR = /^\s*(?:@|#\[|\[[A-Z])/;
const CLOSER = /^\s*(?:[)\]}`]|end$)/;

const indentOf = ({ text }: Line): number => text.search(/\S/);

export const withoutTautologies = (text: string): string => text.replace(TAUTOLOGY, "");

function isAssertion({ text }: Line): boolean {
	return (ASSERTION.test(withoutTautologies(text)) && !IMPORT.test(text)) || ROW.test(text);
}

/** Whether it has assertions, and none whose failure would be noticed. */
export function swallowsFailures({ lines, assertions }: TestCase): boolean {
	const rest = lines
		.map(({ text }) => text)
		.join("\n")
		.replace(SWALLOWED, "");
	return assertions.length > 0 && !numbered(rest).some(isAssertion);
}

/** The lines that hold code. In a language that the table lacks, all that are not blank. */
export function codeLines(path: string, text: string): Line[] {
	const comments = BY_EXTENSION.get(extensionOf(path))?.comments;
	const code = comments ? text.replace(comments, (all, string) => string ?? all.replace(/.+/g, "")) : text;
	return numbered(code).filter((line) => line.text);
}

/** The index of the first decorator of the definition at `index`, or else that index. */
function startOf(lines: Line[], index: number): number {
	const indent = indentOf(lines[index] as Line);
	let start = index;
	for (let at = index - 1, line = lines[at]; line; line = lines[--at]) {
		if (indentOf(line) === indent && DECORATOR.test(line.text)) start = at;
		else if (indentOf(line) <= indent && !CLOSER.test(line.text)) break;
	}
	return start;
}

function endOf(lines: Line[], index: number): number {
	const indent = indentOf(lines[index] as Line);
	const isInside = (line: Line | undefined): boolean =>
		line !== undefined && (indentOf(line) > indent || (indentOf(line) === indent && CLOSER.test(line.text)));
	let end = index + 1;
	while (isInside(lines[end])) end++;
	return end;
}

function nameOf(definition: RegExpExecArray, lines: Line[]): string {
	const text = lines.map((line) => line.text.trim()).join(" ");
	// In `it.each([…])("name", …)` the name follows the table.
	const hasTable = /\.(each|for)\b/.test(definition.input);
	const call = hasTable ? text.replace(/^.*?[)`]\((?= ?["'`])/, "(") : text;
	const literal = /^[^"'`(]*\(? ?(["'`])((?:\\.|(?!\1)[^\\])*)\1 ?(?:[,)]|do\b)/.exec(call)?.[2];
	const computed = /\( ?(.*?), (?:async |function\b|\(|\w+ =>)/.exec(call)?.[1];
	return definition[1] ?? literal ?? computed ?? definition.input.trim();
}

/** Rust keeps tests in its source files. */
export function mayHoldTests(path: string): boolean {
	return kindOf(path) === "test" || extensionOf(path) === "rs";
}

export function readTests(path: string, text: string): TestCase[] {
	const syntax = BY_EXTENSION.get(extensionOf(path));
	if (!syntax || !mayHoldTests(path)) return [];
	const lines = codeLines(path, text);
	const outside: Line[] = [];
	const found: { name: string; own: Line[]; around: Line[] }[] = [];
	/** The suites, classes or modules that the current line is in, each with its decorators. */
	const open: { indent: number; head: Line[] }[] = [];

	for (let index = 0, line = lines[0]; line; line = lines[++index]) {
		while ((open.at(-1)?.indent ?? -1) >= indentOf(line) && !CLOSER.test(line.text)) open.pop();
		const definition = syntax.definition?.exec(line.text);
		const opensBlock = indentOf(lines[index + 1] ?? line) > indentOf(line) && !CLOSER.test(line.text);
		const head = definition || opensBlock ? lines.slice(startOf(lines, index), index + 1) : [];

		if (definition && (!syntax.mark || head.some(({ text: each }) => syntax.mark?.test(each)))) {
			const body = lines.slice(index, endOf(lines, index));
			outside.length -= head.length - 1;
			const own = [...head.slice(0, -1), ...body];
			found.push({ name: nameOf(definition, body), own, around: open.flatMap((block) => block.head) });
			index += body.length - 1;
		} else {
			outside.push(line);
			if (opensBlock) open.push({ indent: indentOf(line), head });
		}
	}

	const matching = (some: Line[], pattern: RegExp | undefined): Line[] =>
		some.filter((line) => pattern?.test(line.text));
	const only = matching(lines, ONLY);
	const fileSkips = matching(outside, syntax.skipsFile);
	const tests = found.map(({ name, own, around }): TestCase => {
		const scope = [...around, ...own];
		const always = [...matching(scope, syntax.alwaysSkips), ...(matching(scope, ONLY).length ? [] : only)];
		const sometimes = [...fileSkips, ...matching(scope, syntax.maySkip), ...matching(own, WAY_OUT)];
		return { path, name, lines: own, assertions: own.filter(isAssertion), skips: { always, sometimes } };
	});
	if (kindOf(path) !== "test" || tests.length) return tests;

	const assertions = outside.filter(isAssertion);
	const script = { path, name: "", lines: outside, assertions, skips: { always: [], sometimes: fileSkips } };
	return assertions.length ? [script] : [];
}
