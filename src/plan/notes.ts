// What the user told the agents when approving a plan or looking at a step: the items under `## Review notes`.
import { oneLine } from "../workspace/text.ts";
import { lineEnd, type Splice } from "./edit.ts";
import { type Line, scanLines, wording } from "./lines.ts";
import type { Plan } from "./parse.ts";

const HEADING = "Review notes";

/** The heading, and the lines up to the next one. */
function sectionOf({ text }: Plan): Line[] {
	if (!text.includes(HEADING)) return [];
	const lines = scanLines(text).filter(({ kind }) => kind !== "blank");
	const start = lines.findLastIndex((line) => line.kind === "heading" && wording(line) === HEADING);
	if (start < 0) return [];

	const end = lines.findIndex((line, index) => index > start && line.kind === "heading");
	return lines.slice(start, end < 0 ? undefined : end);
}

/** Where the notes begin in the text, if they are the last of it. */
export function startOfClosingNotes(plan: Plan): number | undefined {
	const section = sectionOf(plan);
	const isLast = !plan.text.slice(section.at(-1)?.next).trim();
	return isLast ? section[0]?.start : undefined;
}

export function notesOf(plan: Plan): string[] {
	return sectionOf(plan)
		.slice(1)
		.map(({ text }) => text);
}

/** Adds those that the plan does not have yet. Each stays one line of text, whatever it holds. */
export function addNotes(plan: Plan, notes: string[]): Splice[] {
	const known = notesOf(plan);
	const added = notes
		.map((note) => oneLine(note).replaceAll("<!--", "&lt;!--"))
		// A box or a fence at the start would make it a task, or hide what follows.
		.map((note) => note.replace(/^(\[|```|~~~)/, "\\$1"))
		.filter((note) => note && !known.includes(note));
	if (!added.length) return [];

	const last = sectionOf(plan).at(-1);
	const at = last?.to ?? plan.text.trimEnd().length;
	const lines = [...(last ? [] : ["", `## ${HEADING}`, ""]), ...added.map((note) => `- ${note}`)];
	return [{ from: at, to: at, insert: ["", ...lines].join(lineEnd(plan.text)) }];
}
