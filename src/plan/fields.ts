// `Name: value` lines under a step or a question, and the commands and paths in their values.
import { printable } from "../workspace/text.ts";
import { type Line, wording } from "./lines.ts";

export interface Field {
	/** In lower case, with its synonyms folded. */
	name: string;
	value: string;
}

export interface StepFile {
	path: string;
	/** Marked as a file that the step creates. */
	isNew: boolean;
}

const SYNONYMS: Record<string, string> = {
	checks: "check",
	verify: "check",
	file: "files",
	"target files": "files",
	recommendation: "recommended",
};

export function readField(line: Line): Field | undefined {
	if (line.kind === "code") return undefined;
	const match = /^[_*]?([a-z][a-z ]{0,24}?)[_*]? ?[:：][_*]?\s*(.*)$/i.exec(wording(line));
	const name = match?.[1]?.toLowerCase();
	return name ? { name: SYNONYMS[name] ?? name, value: match?.[2] ?? "" } : undefined;
}

const CODE_SPAN = /(?<!`)(`{1,3})(?!`)(.+?)(?<!`)\1(?!`)/g;
const PROGRAM =
	/^(?:\w+=\S* +)*(?:! +)?(?:\.{0,2}\/\S+|\S+\.sh|np[mx]|pnpm|yarn|bunx?|deno|node|tsc|tsx|vitest|jest|eslint|biome|python3?|pytest|ruff|mypy|uv|poetry|tox|go|cargo|make|just|cmake|ctest|mvn|gradle|dotnet|swift|bundle|rake|rspec|ruby|php|composer|mix|flutter|dart|docker|git|grep|rg|diff|cmp|cat|ls|curl|jq|bash|sh|cd|echo|touch|sleep|exit|true|false|groundwork|test(?= [-!"$])|\[\[?|[a-z][\w-]*(?= (?:\S+ )?--?[a-z]))(?: |$)/;

/** Words before a command, in its sentence, which say that it is not to be run now, or not by us. */
const NOT_NOW = new RegExp(
	[
		String.raw`(?:\b(?:not|never|avoid|no need)\b|n['’]t)(?!.*\b(?:forget|without)\b).*\b(?:run(?:ning)?|execut\w+|use|call|invoke)(?:\W|\b(?:n?or|and)\b)*$`,
		String.raw`(?:\b(?:no|not|never|avoid|instead of|rather than)|(?<!not |n['’]t )\bskip)\W*$`,
		String.raw`(?<!(?:check|see|verify|test) )\bif\b|\b(?:otherwise|in case|roll(?:ing)? ?back|to (?:revert|undo)|users? (?:\w+ )?runs?)\b`,
	].join("|"),
	"i",
);
const NEEDLESS = /^ (?:is|must|should)(?: not| never|n['’]t) (?:needed|necessary|required|be (?:run|used))/i;
/** Prose names these for other reasons than to have them checked: they change things. */
const NO_CHECK =
	/^(?:rm|git (?:push|pull|commit|add|reset|revert|restore|checkout|switch|clean|stash|merge|rebase|tag))(?: |$)|^\S+(?: run)? (?:publish|deploy)$/;

const SERVES = /^\S+(?: run)? (?:dev|start|serve|watch)$|\brunserver\b|^docker[ -]compose up$|^npx vite$/;
const BY_HAND = /^\W*manual|\bmanually\b|\bby hand\b/i;

/** The commands in a line. Prose is never run: "`curl …` answers `200`" holds one command, "looks right" none. */
export function commandsIn(value: string): string[] {
	const spans = [...value.matchAll(CODE_SPAN)];
	if (!spans.length)
		return PROGRAM.test(value) && !/^(make sure|go to|just \w+ \w+)|[a-z]\.$/.test(value) ? [value] : [];
	const isProse = /[^\s,;.&:+]/.test(
		value.replace(CODE_SPAN, "").replace(/\([^()]*\)|\b(run|and|then|pass(es)?|succeeds?)\b/gi, ""),
	);
	// What follows a server in a line needs that server, and so is done by hand too.
	if (isProse && (BY_HAND.test(value.replace(CODE_SPAN, "")) || spans.some((span) => SERVES.test(span[2] ?? ""))))
		return [];
	return spans.flatMap(({ 0: whole, 2: inner = "", index }) => {
		const span = inner.trim();
		const before = value
			.slice(0, index)
			.replace(CODE_SPAN, "§")
			.slice(-200)
			.replace(/.*[.;] /, "");
		if (!span || NOT_NOW.test(before) || NEEDLESS.test(value.slice(index + whole.length))) return [];
		const isCommand = PROGRAM.test(span) || (index === 0 && /^[a-z][\w./-]* \S/.test(span));
		return !isProse || (isCommand && !NO_CHECK.test(span)) ? [span] : [];
	});
}

/** The commands in a run of lines, a fenced shell block being one script. */
export function commandsInLines(lines: Line[], source: string): string[] {
	const commands: string[] = [];
	let fence: { opener: Line; script: string[] } | undefined;
	/** The heading or item under which the checks are by hand. */
	let manual: Line | undefined;
	for (const line of lines) {
		const isOutside = manual?.kind === "heading" ? line.kind === "heading" : line.indent <= (manual?.indent ?? 0);
		if (line.kind !== "blank" && line.kind !== "code" && (!manual || isOutside))
			manual = /^\W*manual/i.test(wording(line)) ? line : undefined;
		if (manual) continue;
		if (line.kind !== "code") {
			commands.push(...commandsIn(readField(line)?.name === "check" ? (readField(line)?.value ?? "") : wording(line)));
		} else if (!/^(```|~~~)/.test(line.text)) {
			const margin = Math.min(line.from - line.start, (fence?.opener.from ?? 0) - (fence?.opener.start ?? 0));
			fence?.script.push(printable(source.slice(line.start + margin, line.to)));
		} else if (!fence) {
			fence = { opener: line, script: [] };
		} else {
			const prompted = fence.script.filter((each) => each.startsWith("$ ")).map((each) => each.slice(2));
			const script = (prompted.length ? prompted : fence.script).join("\n").trim();
			if (script && /^[`~]+\s*(|sh|bash|zsh|shell|console)$/.test(fence.opener.text)) commands.push(script);
			fence = undefined;
		}
	}
	return commands;
}

const MARKED_NEW = /^\s*(?:[([—–-]\s*)?(?:new|creat|add(?:ed)?[)\]])/i;

/** The paths in a `Files:` value or in a line under it, such as "Create: `src/a.ts`". */
export function filesIn(value: string): StepFile[] {
	const quoted = value.includes("`");
	const allNew = /^(create|new)\b[^`/.]*:/i.test(value);
	// Remarks in brackets may quote names that are not files.
	const pattern = quoted ? /`([^`]+)`|\([^()]*\)/g : /(?<![^\s,;:])([^\s,;:()]*[./][^\s,;:()]*[\w/*])|\([^()]*\)/g;
	return [...value.matchAll(pattern)].flatMap((match) => {
		const written = match[1]?.trim();
		if (!written || /^(n\/a|e\.g|i\.e)$/i.test(written)) return [];
		const after = value.slice(match.index + match[0].length, match.index + match[0].length + 20);
		const path = written.replace(/ \(new\)$|(:\d+([-:,]\d+)*|#L\d+(-L?\d+)?)$/, "").replace(/^\.\//, "");
		return [{ path, isNew: allNew || written.endsWith("(new)") || MARKED_NEW.test(after) }];
	});
}
