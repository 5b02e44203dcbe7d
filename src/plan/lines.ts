// Markdown as classified lines with their offsets. People and models nest by eye: sub-items indented too little, a
// label straight under a list, a fence inside a fence. CommonMark files each of those elsewhere than its writer meant,
// so structure is left to indentation here and no tree is built.
import { printable } from "../workspace/text.ts";

export interface Line {
	kind: "blank" | "text" | "code" | "rule" | "item" | "heading";
	/** Position among the lines, from 0. */
	index: number;
	/** Offsets of the line's start, of its marker, of its content, of that content's end, and of the next line. */
	start: number;
	markerAt: number;
	from: number;
	to: number;
	next: number;
	indent: number;
	/** The content: what follows the list marker or the hashes, checkbox and comments included. */
	text: string;
	/** 1 to 6 for a heading, `LABEL` for a line that stands as one, else 0. */
	level: number;
	/** The written number of an ordered item. */
	ordinal?: number;
}

/** The level of `**Plan:**`, `Risks:` or `Step 1: …` on a line of its own. */
export const LABEL = 7;

/** A longer item or heading is refused. Longer prose, an embedded image say, is passed over like code. */
export const MAX_LINE_LENGTH = 10_000;

const FENCE = /^(`{3,}(?!.*`)|~{3,})\s*(\S*)/;
const ITEM = /^(?:[-*+•]|(\d{1,9})[.)])(?:[ \t\u00a0]+|$|(?=\[.?\]))|^(\d{1,9})[．、][ \t]*/;
const HEADING = /^(#{1,6})(?:[ \t\u00a0]+|$)/;
const LABEL_TEXT = /^(?:(\*\*|__)(?:(?!\1).)+\1[:：]?|[^|>].{0,100}[:：]|plan|(?:\*\*)?(?:step|phase|task) \d+\b.*)$/i;
const BOX = /^\[([^[\]]{0,3})\](?![(:[])\*?[ \t\u00a0]*/;

/** The checkbox that a line starts with: what it holds, and how many characters it takes up. */
export function checkbox({ kind, text }: Pick<Line, "kind" | "text">): { mark: string; length: number } | undefined {
	const match = kind === "item" || kind === "heading" ? BOX.exec(text) : null;
	// `[P]` and `[US1]` are tags. An odd mark such as `[-]` is a box, and an open one.
	if (!match || /[\da-wyz]/i.test(match[1] ?? "")) return undefined;
	return { mark: (match[1] ?? "").trim().toLowerCase(), length: match[0].length };
}

/** A line's words: no checkbox, comments or bold, and nothing that a screen would hide, so a check runs as shown. */
export function wording(line: Pick<Line, "kind" | "text">): string {
	const text = printable(line.text.slice(checkbox(line)?.length)).replaceAll("\u00a0", " ");
	return text.replace(/(`[^`]*`)|<!--[^<]*?-->|\*\*/g, (_all, code?: string) => code ?? "").trim();
}

/** Tells, line by line, whether the text is inside a fence or a comment. */
function createHider(): (text: string, indent: number) => boolean {
	let fences: { mark: string; info: string; indent: number }[] = [];
	let inComment = false;
	return (text, indent) => {
		if (inComment || (!fences.length && text.startsWith("<!--"))) {
			inComment = !text.includes("-->");
			return true;
		}
		// A fence may open straight after a list marker.
		const [, mark, info = ""] = FENCE.exec(fences.length ? text : text.replace(ITEM, "")) ?? [];
		const open = fences.at(-1);
		if (!open) {
			if (mark) fences.push({ mark, info, indent });
			return mark !== undefined;
		}
		if (mark?.startsWith(open.mark)) {
			if (!info) fences.pop();
			else if (/^(md|markdown)$/i.test(open.info)) fences.push({ mark, info, indent });
		} else if (indent < open.indent && /^(\d+\.|-) \[.\] /.test(text)) {
			// A fence left open inside one step must not swallow the steps after it.
			fences = [];
			return false;
		}
		return true;
	};
}

function classify(line: Line, previous: Line | undefined): void {
	const marker = HEADING.exec(line.text) ?? ITEM.exec(line.text);
	if (/^(?:={3,}|-{3,}|\*{3,}|_{3,}|(?:[-*] ){2,}[-*])$/.test(line.text)) {
		line.kind = "rule";
	} else if (marker) {
		line.from += marker[0].length;
		line.text = line.text.slice(marker[0].length);
		const hashes = marker[0].startsWith("#");
		line.kind = hashes ? "heading" : "item";
		if (hashes) line.level = marker[1]?.length ?? 0;
		else if (marker[1] ?? marker[2]) line.ordinal = Number(marker[1] ?? marker[2]);
	} else if (line.text.length > MAX_LINE_LENGTH) {
		line.kind = "code";
	} else if (line.indent < 2 && line.text.length < 500) {
		const bare = line.text.slice(checkbox({ kind: "heading", text: line.text })?.length).replace(/<!--.*-->$/, "");
		if (LABEL_TEXT.test(bare.trim())) Object.assign(line, { kind: "heading", level: LABEL });
	}
	const underlines = line.kind === "rule" && /^[=-]+$/.test(line.text) && previous?.indent === 0;
	if (underlines && (previous.kind === "text" || previous.level === LABEL)) {
		Object.assign(previous, { kind: "heading", level: line.text.startsWith("=") ? 1 : 2 });
	}
}

export function scanLines(source: string): Line[] {
	const lines: Line[] = [];
	const isHidden = createHider();
	const frontMatter = /^\ufeff?---\r?\n[\w-]+:[\s\S]*?\n---[ \t]*(?=\r?\n|$)/.exec(source)?.[0].length ?? 0;
	// A byte order mark, or the colour codes of text pasted from a terminal, may stand before a line.
	for (const match of source.matchAll(
		/(\ufeff?(?:[^\P{Cc}\s]\[[\d;]*m)*)([ \t\u00a0\u3000]*)([^\r\n]*)(?:\r\n|\r|\n|$)/gu,
	)) {
		const [all, bom = "", space = "", rest = ""] = match;
		if (!all) break;
		const text = rest.trimEnd();
		const start = match.index + bom.length;
		const from = start + space.length;
		const indent = space.replaceAll("\t", "    ").replaceAll("\u3000", "  ").length;
		const next = match.index + all.length;
		const line: Line = {
			kind: "text",
			index: lines.length,
			start,
			markerAt: from,
			from,
			to: from + text.length,
			next,
			indent,
			text,
			level: 0,
		};
		if (start < frontMatter || isHidden(text, indent)) line.kind = "code";
		else if (!text) line.kind = "blank";
		else classify(line, lines.at(-1));
		lines.push(line);
	}
	return lines;
}
