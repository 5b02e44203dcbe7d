// `Name: value` lines under a step or a question, and what their values hold: paragraphs, scripts and paths.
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

/** A line with the lines that it wraps onto. `text` is their wording, joined. */
export interface Paragraph {
	kind: "paragraph";
	lines: [Line, ...Line[]];
	text: string;
}

/** What a fenced shell block holds. */
export interface Script {
	kind: "script";
	lines: [Line, ...Line[]];
	text: string;
}

export type Block = Paragraph | Script;

const FENCE = /^(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})\s*(.*)$/;
const SHELL = /^(|sh|bash|zsh|shell|console)$/;

function wrapsOnto({ lines, text }: Paragraph, line: Line): boolean {
	const [first] = lines;
	const isAdjacentText = line.kind === "text" && line.index === first.index + lines.length;
	if (!isAdjacentText || readField(line) || /[:：]$/.test(text) || line.text.startsWith("|")) return false;
	return first.kind === "item" ? line.indent > first.indent : first.kind === "text";
}

/** Where some lines start with a `$ ` prompt, the others are output. */
function scriptOf(source: string, lines: Script["lines"], margin: number): string {
	const rows = lines.slice(1).map((line) => printable(source.slice(Math.min(line.from, line.start + margin), line.to)));
	const prompted = rows.filter((row) => row.startsWith("$ ")).map((row) => row.slice(2));
	return (prompted.length ? prompted : rows).join("\n").trim();
}

/** The shell blocks among these lines. One that is commented out, or never closed, is no script. */
function readScripts(source: string, lines: Line[]): Script[] {
	const scripts: Script[] = [];
	let open: { mark: string; language: string; lines: Script["lines"] } | undefined;
	let inComment = false;

	for (const line of lines) {
		const [, mark = "", language = ""] = FENCE.exec(line.text) ?? [];
		if (line.kind !== "code") {
			open = undefined;
		} else if (inComment || (!open && line.text.startsWith("<!--"))) {
			inComment = !line.text.includes("-->");
		} else if (!open) {
			open = mark ? { mark, language, lines: [line] } : undefined;
		} else if (language || !mark.startsWith(open.mark)) {
			open.lines.push(line);
		} else {
			const [opener] = open.lines;
			const text = scriptOf(source, open.lines, opener.from - opener.start + opener.text.indexOf(open.mark));
			if (text && SHELL.test(open.language)) scripts.push({ kind: "script", lines: open.lines, text });
			open = undefined;
		}
	}
	return scripts;
}

/** The paragraphs and shell scripts among these lines, in order. */
export function readBlocks(source: string, lines: Line[]): Block[] {
	const paragraphs: Paragraph[] = [];
	for (const line of lines) {
		const last = paragraphs.at(-1);
		if (last && wrapsOnto(last, line)) {
			last.lines.push(line);
			last.text += ` ${wording(line)}`;
		} else if (line.kind === "text" || line.kind === "item" || line.kind === "heading") {
			paragraphs.push({ kind: "paragraph", lines: [line], text: wording(line) });
		}
	}
	return [...paragraphs, ...readScripts(source, lines)].sort((a, b) => a.lines[0].index - b.lines[0].index);
}

/** What follows a path that the step creates: "(new)", "- new file", "[added]". */
const MARKED_NEW = /^\s*(?:new\b|[([—–-]\s*(?:(?:new|created?)\b|add(?:ed)?[)\]]))/i;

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
