// Which commands in a plan are its checks. A check is a command in a `Check:` or under Verification, with at most a
// closed list of words around it. A `Check:` with other words beside its command is unclear. A command in other prose is
// only suggested. What merely looks like a command is asked about or suggested, and never run.
import { type Block, type Paragraph, readBlocks, readField } from "./fields.ts";
import { checkbox, LABEL, type Line, wording } from "./lines.ts";
import { isStepField } from "./outline.ts";

/** A `Check:` that does not run until a person says what it means, such as "`grep -rn old src` finds nothing". */
export interface UnclearCheck {
	/** The number of its step. */
	step: number;
	/** From 1. */
	line: number;
	/** The value as written. */
	text: string;
	/** What a fix makes checks of. Never empty. Of "`curl localhost` answers `200`", only the first span. */
	commands: string[];
	/** Whether it is a `Check:` line, an entry in a list under one, or the end of the step's title. */
	place: "field" | "list" | "title";
}

export interface FoundChecks {
	checks: string[];
	suggested: string[];
	/** What is asked for in words, and so is left to a person. */
	manual: string[];
	unclear: Omit<UnclearCheck, "step">[];
}

// The grammar. docs/plan-file.md lists these words in full.

const OUTCOME = /(?:(?:must|should) )?(?:pass(?:es)?|succeeds?|exits?(?: with)?(?: code| status)? 0)/.source;
const ALLOWED_WORDS = new RegExp(String.raw`\b(?:run|and|then|${OUTCOME})\b`, "gi");
const PUNCTUATION = /^[\s,;.:：&+()*_—–-]*$/;
/** What must stand between two commands. Without it, "`npm test` passes `a.test.ts`" would run both. */
const JOINER = /^\s*$|[,;.&+]|\b(?:and|then)\b/i;
/** The labels that leave the commands after them checks. */
const ALLOWED_LABEL =
	/^[*_]*(?:automated(?: checks| tests| verification)?|commands?|checks?|verify)[*_]* ?(?:[:：][*_]*\s*|$)/i;
const NOTE = /^[*_]*note[*_]* ?[:：]/i;
const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g;

interface Span {
	code: string;
	/** The words since the span before, or since the start. */
	before: string;
}

function splitSpans(written: string): { spans: Span[]; after: string } {
	const text = written.replace(/(\bexits?(?: with)?(?: code| status)?) `0`/gi, "$1 0");
	const spans: Span[] = [];
	let position = 0;
	for (const { 0: whole, 2: code = "", index } of text.matchAll(CODE_SPAN)) {
		if (code.trim()) spans.push({ code: code.trim(), before: text.slice(position, index) });
		position = index + whole.length;
	}
	return { spans, after: text.slice(position) };
}

const isAllowed = (words: string): boolean => PUNCTUATION.test(words.replace(ALLOWED_WORDS, ""));
const isJoined = ({ before }: Span): boolean => isAllowed(before) && JOINER.test(before);

/** The commands of a text that fits the grammar: two for "run `a`, then `b`", none for "run". Else undefined. */
export function plainCommands(text: string): string[] | undefined {
	const { spans, after } = splitSpans(text);
	const fits = isAllowed(after) && spans.every((span, index) => (index ? isJoined(span) : isAllowed(span.before)));
	return fits ? spans.map(({ code }) => code) : undefined;
}

// What looks like a command.

/** These are a command on their own. */
const RUNNERS = /pytest|tox|mypy|tsc|vitest|jest|rspec|rake|ctest|make(?! sure)|\.\/[\w/-]*\w(?:\.sh)?/.source;
/** These need an argument: `node` or `diff` alone is more often a name. */
const PROGRAMS = [
	"np[mx] pnpm yarn bunx? deno node tsx eslint biome python3? ruff uv poetry cargo cmake mvn gradle dotnet swift",
	"bundle ruby php composer mix flutter dart docker git grep rg diff cmp cat ls curl jq bash sh cd echo touch sleep",
	"groundwork",
].flatMap((row) => row.split(" "));
const SHAPES = [
	new RegExp(`^(?:${RUNNERS})(?: |$)`),
	new RegExp(String.raw`^(?:${PROGRAMS.join("|")}) [^\s=]`),
	/^go (?:test|build|vet|run)\b|^just [\w-]+$/,
	// `test -f a`, `[ -f a ]`, `./run.py all`, `gofmt -l .`
	/^(?:test|\[\[?) [-!"$]/,
	/^(?:\.\.?\/\S+|\S+\.sh) \S/,
	/^[a-z][\w-]* (?:\S+ )?--?[a-z]/,
];

function looksLikeCommand(code: string): boolean {
	const call = code.replace(/^(?:! +)?(?:\w+=\S* +)*/, "");
	return SHAPES.some((shape) => shape.test(call));
}

/** The command that a line without backticks seems to be: "npm test" for "run npm test" and for "npm test passes". */
export function bareCommand(line: string): string | undefined {
	const command = line.replace(/^run:? +/i, "").replace(new RegExp(String.raw` ${OUTCOME}\.?$`, "i"), "");
	return looksLikeCommand(command) ? command : undefined;
}

/** An unknown program counts if it has arguments and follows "run", as in "Run: `mytool verify`". */
function isCommandLike({ code, before }: Span): boolean {
	return looksLikeCommand(code) || (/\brun:? *$/i.test(before) && /^[a-z][\w./-]* \S/.test(code));
}

function commandsInProse(text: string): string[] {
	return splitSpans(text)
		.spans.filter(isCommandLike)
		.map(({ code }) => code);
}

/**
 * The commands that the value of a `Check:`, or a line under Verification, seems to name. They are the first likely
 * span and those joined to it, so "`npm test` and `make` are green; never `git push`" names two.
 */
function intendedCommands(value: string, { lines: [, ...wrapped] }: Paragraph): string[] {
	const { spans } = splitSpans(value);
	if (!spans.length) {
		const rest = wrapped.map(wording);
		const first = value.slice(0, value.length - rest.join(" ").length).trim();
		return bareCommand(first) ? [first, ...rest].flatMap((line) => bareCommand(line) ?? []) : [];
	}

	const opensWithCall = ({ code, before }: Span, index: number): boolean => !index && !before && code.includes(" ");
	const likely = spans.findIndex((span, index) => isCommandLike(span) || opensWithCall(span, index));
	const [first, ...later] = spans.slice(Math.max(likely, 0));
	const end = later.findIndex((span) => !isJoined(span) || !isCommandLike(span));
	return [first, ...later.slice(0, end < 0 ? undefined : end)].flatMap((span) => span?.code ?? []);
}

// Reading a plan.

const withoutLabel = ({ text }: Paragraph): string => text.replace(ALLOWED_LABEL, "");

/** A line such as `**Manual**` or "To roll back:", which heads what follows it without being a heading. */
function isLabel({ lines: [line], text }: Paragraph): boolean {
	return line.level === LABEL || (line.kind === "text" && /[:：]$/.test(text));
}

/** Whether `block` stands under `parent`, given that all the blocks between them do. */
function isUnder(block: Block, parent: Paragraph): boolean {
	const [line] = block.lines;
	const [head] = parent.lines;
	if (line.kind === "heading" && line.level < LABEL) return head.level > 0 && line.level > head.level;
	if (head.kind === "heading" && head.level < LABEL) return true;
	if (line.indent !== head.indent) return line.indent > head.indent || head.kind === "heading";

	// Side by side. A script belongs to what introduces it, and a bullet to the numbered item above it.
	if (block.kind === "script") return true;
	if (isLabel(parent)) return !/^[*_]*automated\b/i.test(block.text);
	return head.ordinal !== undefined && line.kind === "item" && line.ordinal === undefined;
}

/** The blocks of a list, and whether each stands under words of the writer's own, such as "Manual:". */
function* listEntries(source: string, lines: Line[]): Generator<{ block: Block; isQualified: boolean }> {
	let qualifier: Paragraph | undefined;
	for (const block of readBlocks(source, lines)) {
		if (qualifier && !isUnder(block, qualifier)) qualifier = undefined;
		yield { block, isQualified: qualifier !== undefined };
		if (block.kind === "paragraph" && !plainIn(block)) qualifier ??= block;
	}
}

/** The commands of a block that would be a check, were it in the right place. */
function plainIn(block: Block): string[] | undefined {
	return block.kind === "script" ? [block.text] : plainCommands(withoutLabel(block));
}

/** What a list entry that is no check suggests. */
function suggestedIn(block: Block): string[] {
	if (block.kind === "script") return [block.text];
	const value = withoutLabel(block);
	if (NOTE.test(value)) return [];
	return plainCommands(value) ?? (value.includes("`") ? commandsInProse(value) : intendedCommands(value, block));
}

/** What a list entry that is no check asks of a person. A label asks nothing, nor does a box that has been ticked. */
function manualIn(block: Block, value = block.text): string[] {
	const [line] = block.lines;
	const isHeading = block.kind === "paragraph" && (line.kind === "heading" || isLabel(block) || /[:：]$/.test(value));
	return isHeading || NOTE.test(value) || checkbox(line)?.mark === "x" ? [] : [value];
}

/** Reads the value of a `Check:`. One with no command in it, such as "looks right", is a note for a person. */
function readValue(found: FoundChecks, value: string, paragraph: Paragraph, place: UnclearCheck["place"]): void {
	const plain = plainCommands(value);
	if (plain) {
		found.checks.push(...plain);
		return;
	}
	const commands = NOTE.test(value) ? [] : intendedCommands(value, paragraph);
	if (commands.length) found.unclear.push({ line: paragraph.lines[0].index + 1, text: value, commands, place });
	else found.manual.push(...manualIn(paragraph, value));
}

/** A title may end in its check: "Add the limiter (Check: `npm test`)". */
function readTitle(found: FoundChecks, title: Paragraph): void {
	const [prose = ""] = title.text.split(/(?:^|[\s(])(?:Check|Note): *`/);
	found.suggested.push(...commandsInProse(prose));

	const value = /(?:^|[\s(])Check: *(`.*)/.exec(title.text)?.[1];
	if (value) readValue(found, value, title, "title");
}

function readCheckList(found: FoundChecks, source: string, lines: Line[]): void {
	for (const { block, isQualified } of listEntries(source, lines)) {
		if (isQualified) found.manual.push(...manualIn(block));
		if (isQualified) found.suggested.push(...suggestedIn(block));
		else if (block.kind === "script") found.checks.push(block.text);
		else readValue(found, withoutLabel(block), block, "list");
	}
}

function newSuggestions({ checks, suggested }: Pick<FoundChecks, "checks" | "suggested">): string[] {
	return [...new Set(suggested)].filter((command) => !checks.includes(command));
}

/** The lines under a field that has its value below it: a nested list or a fenced block. */
export function linesUnder(lines: Line[], field: Line): Line[] {
	const under: Line[] = [];
	let position = field.index - (lines[0]?.index ?? 0);
	for (let line = lines[++position]; line; line = lines[++position]) {
		if (line.kind === "blank" && !under.length) continue;
		const isListed = line.kind === "item" && field.kind !== "item" && !checkbox(line);
		const isNested = line.indent > field.indent && line.kind !== "blank";
		if (isStepField(line) || !(line.kind === "code" || isListed || isNested)) break;
		under.push(line);
	}
	return under;
}

/** The checks of a step, from its title and the lines after that. */
export function readStepChecks(source: string, title: Paragraph, lines: Line[]): FoundChecks {
	const found: FoundChecks = { checks: [], suggested: [], manual: [], unclear: [] };
	readTitle(found, title);

	let readUpTo = -1;
	let followsRun = false;
	for (const block of readBlocks(source, lines)) {
		const [line] = block.lines;
		if (line.index <= readUpTo) continue;

		const name = readField(line)?.name ?? "";
		if (block.kind === "script") {
			// Most blocks in a step are code to write.
			if (followsRun) found.suggested.push(block.text);
		} else if (name === "check" && plainIn(block)?.length === 0) {
			const under = linesUnder(lines, line);
			readCheckList(found, source, under);
			readUpTo = under.at(-1)?.index ?? readUpTo;
		} else if (name === "check") {
			readValue(found, withoutLabel(block), block, "field");
		} else if (!["files", "blocked", "note"].includes(name)) {
			found.suggested.push(...commandsInProse(block.text));
		}
		followsRun = /^run:?$/i.test(block.text);
	}
	return { ...found, suggested: newSuggestions(found) };
}

/** The checks among the lines under Verification. Nothing there is unclear: what is no check is suggested. */
export function readVerification(source: string, sections: Line[][]): Omit<FoundChecks, "unclear"> {
	const checks: string[] = [];
	const suggested: string[] = [];
	const manual: string[] = [];
	for (const { block, isQualified } of sections.flatMap((lines) => [...listEntries(source, lines)])) {
		const plain = isQualified ? undefined : plainIn(block);
		if (plain) checks.push(...plain);
		else suggested.push(...suggestedIn(block));
		if (!plain) manual.push(...manualIn(block));
	}
	return { checks, suggested: newSuggestions({ checks, suggested }), manual };
}

// Writing a check so that it reads back.

export function codeSpan(command: string): string {
	if (!command.includes("`")) return `\`${command}\``;
	const quotes = command.includes("``") ? "```" : "``";
	return `${quotes} ${command} ${quotes}`;
}

/** The lines of a `Check:` item that runs this command or script. */
export function checkLines(command: string): string[] {
	if (!command.includes("\n")) return [`- Check: ${codeSpan(command)}`];
	return ["- Check:", ...["```sh", ...command.split("\n"), "```"].map((line) => `  ${line}`)];
}

/** The same, for a list under Verification, where a command needs no label. */
export function verificationLines(command: string): string[] {
	return command.includes("\n") ? checkLines(command) : [`- ${codeSpan(command)}`];
}

export function describeUnclear({ step, line, text }: UnclearCheck): string {
	return `The check of step ${step}, on line ${line}, is ambiguous: "${text}".`;
}
