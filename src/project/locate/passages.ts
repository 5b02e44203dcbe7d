// Cuts a file into passages of about ten lines: at definitions and blank lines, and around long comments.
import { type Bag, bagOf } from "../bags.ts";
import { kindOf } from "../kinds.ts";
import { type Definition, labelOf, type Outline, outlineOf } from "./outline.ts";

export interface Passage {
	/** Lines, counted from 1. */
	first: number;
	last: number;
	/** In characters, as it is quoted. */
	size: number;
	bag: Bag;
	definition?: Definition;
	/** The label of the definition, if that starts above this passage. */
	within?: string;
	/** The shares of its lines that are of each sort. */
	comments: number;
	imports: number;
	branches: number;
}

const [SHORTEST, SHORT, LONGEST] = [4, 7, 14];
const LONG_COMMENT = 5;
/** A longer line is generated, or data. */
const MAX_LINE_LENGTH = 1000;
const MAX_LINES = 50_000;

const IMPORT = /^(import|use|using|from|#include|require|\t"|const .*require\()/;
const BRANCH = /^\s*(\} )?(if|else|elif|for|match|switch|case|while|return)\b/;

/** The lines of a text as they are searched and quoted. */
export function linesOf(text: string): string[] {
	const lines = text.replace(/\r?\n$/, "").split(/\r?\n/);
	return lines.map((line) => (line.length > MAX_LINE_LENGTH ? `${line.slice(0, MAX_LINE_LENGTH)}…` : line));
}

function bordersLongComment({ isComment }: Outline, at: number): boolean {
	if (isComment[at] === isComment[at - 1]) return false;
	const start = isComment[at] ? at : Math.max(at - LONG_COMMENT, 0);
	return isComment.slice(start, start + LONG_COMMENT).every(Boolean);
}

export function passagesOf(file: string, text: string): Passage[] {
	const lines = text ? linesOf(text).slice(0, MAX_LINES) : [];
	const outline = outlineOf(file, lines);
	const { owners, isComment } = outline;
	const shortest = kindOf(file) === "doc" ? 1 : SHORTEST;

	const endsBefore = (at: number, length: number): boolean =>
		at === lines.length ||
		length >= LONGEST ||
		(length >= SHORT && !lines[at - 1]?.trim()) ||
		(length >= shortest && owners[at] !== undefined && owners[at] !== owners[at - 1]) ||
		(length >= shortest && bordersLongComment(outline, at));

	const passages: Passage[] = [];
	for (let from = 0, to = 1; to <= lines.length; to++) {
		if (!endsBefore(to, to - from)) continue;

		const own = lines.slice(from, to);
		const joined = own.join("\n");
		const shareOf = (pattern: RegExp): number => own.filter((line) => pattern.test(line)).length / own.length;
		const above = owners[from];
		passages.push({
			first: from + 1,
			last: to,
			size: joined.length + 1,
			bag: bagOf(joined),
			definition: owners[Math.floor((from + to) / 2)],
			within: above && above.line < from ? labelOf(above) : undefined,
			comments: isComment.slice(from, to).filter(Boolean).length / own.length,
			imports: shareOf(IMPORT),
			branches: shareOf(BRANCH),
		});
		from = to;
	}
	return passages;
}
