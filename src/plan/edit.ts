// Edits to a plan, as splices. Every byte outside a splice stays.
import { oneLine } from "../workspace/text.ts";
import { readField } from "./fields.ts";
import { checkbox, type Line } from "./lines.ts";
import type { Plan, Step, StepState } from "./parse.ts";
import type { Question, QuestionStatus } from "./questions.ts";

export interface Splice {
	from: number;
	to: number;
	insert: string;
}

export function applySplices(text: string, splices: Splice[]): string {
	let result = "";
	let position = 0;
	for (const { from, to, insert } of splices.toSorted((a, b) => a.from - b.from)) {
		result += text.slice(position, from) + insert;
		position = Math.max(position, to);
	}
	return result + text.slice(position);
}

export function lineEnd(text: string): string {
	return /\r\n|\r|\n/.exec(text)?.[0] ?? "\n";
}

export const MARKS: Record<StepState, string> = { open: " ", done: "x", blocked: "~" };

function setBox(line: Line, mark: string): Splice {
	if (!checkbox(line)) return { from: line.from, to: line.from, insert: `[${mark}] ` };
	return { from: line.from + 1, to: line.from + line.text.indexOf("]"), insert: mark };
}

/** The offset of a line's line break, past any trailing spaces. */
function endOf(text: string, line: Line): number {
	return line.to + text.slice(line.to, line.next).replace(/[\r\n]+$/, "").length;
}

/** Removes lines that follow each other, and that some other line comes before. */
export function removeLines(text: string, [first, ...rest]: Line[]): Splice[] {
	if (!first) return [];
	const before = first.start - (text.startsWith("\r\n", first.start - 2) ? 2 : 1);
	return [{ from: before, to: endOf(text, rest.at(-1) ?? first), insert: "" }];
}

/** Adds the line `written` under a step or a question, in the style of those that it has. */
export function addField(text: string, [first, ...rest]: Step["lines"], written: string): Splice[] {
	const sibling = rest.find((line) => line.kind === "item" && line.ordinal === undefined && line.indent > first.indent);
	const nested = first.kind === "item" ? text.slice(first.start, first.from).replace(/\S/g, " ") : "";
	const margin = sibling && first.kind === "item" ? text.slice(sibling.start, sibling.from) : `${nested}- `;
	// Under a heading, whose end may be far off; else after the last line, unless that is in a fence left open.
	const at = endOf(text, first.kind === "heading" || rest.at(-1)?.kind === "code" ? first : (rest.at(-1) ?? first));
	return [{ from: at, to: at, insert: `${lineEnd(text)}${margin}${written}` }];
}

/** Sets, adds or removes a field of a step or a question. The value stays one line of text, whatever it holds. */
function setField(text: string, lines: Step["lines"], name: string, value: string | undefined): Splice[] {
	const existing = lines.slice(1).findLast((line) => readField(line)?.name === name.toLowerCase());
	if (value === undefined) return removeLines(text, existing ? [existing] : []);
	const written = `${name}: ${oneLine(value).replaceAll("<!--", "&lt;!--")}`;
	return existing ? [{ from: existing.from, to: existing.to, insert: written }] : addField(text, lines, written);
}

export function setStepState({ text }: Plan, step: Step, state: StepState, reason?: string): Splice[] {
	const [first, ...rest] = step.lines;
	const keepsNote = state !== "blocked" && step.state !== "blocked";
	const note = keepsNote ? [] : setField(text, step.lines, "Blocked", state === "blocked" ? reason : undefined);
	if (state === step.state) return note;
	// Tools that number their headings keep progress in the boxes below them.
	const boxes =
		first.kind === "heading" && state === "done" ? rest.filter((line) => line.kind === "item" && checkbox(line)) : [];
	const own = boxes.length && !checkbox(first) ? [] : [first];
	return [...[...own, ...boxes].map((line) => setBox(line, MARKS[state])), ...note];
}

export interface Answer {
	status: Exclude<QuestionStatus, "open">;
	/** The decision, or what to research or revise. */
	text?: string;
}

export function answerQuestion({ text }: Plan, { lines }: Question, answer: Answer): Splice[] {
	const decided = answer.status === "answered" || answer.status === "accepted_risk";
	return [
		...(decided && lines[0].kind === "item" ? [setBox(lines[0], "x")] : []),
		...(answer.text ? setField(text, lines, decided ? "Decision" : "Note", answer.text) : []),
		...setField(text, lines, "Status", answer.status),
	];
}
