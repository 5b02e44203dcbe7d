// The sections and the top-level lists of a document.
import { isAfterLine } from "./after.ts";
import { readField } from "./fields.ts";
import { type Numbering, numbering, type Role, roleOf } from "./headings.ts";
import { checkbox, LABEL, type Line, wording } from "./lines.ts";

export interface Section {
	heading: Line;
	role?: Role;
	numbered?: Numbering;
	parent?: Section;
	/** The index of the first line after it. */
	end: number;
}

/** Sibling items of one kind, with nothing but their own content between them. */
export interface List {
	items: Line[];
	ordered: boolean;
	/** Whether any item has a checkbox or an id. */
	marked: boolean;
	section?: Section;
}

export interface Outline {
	lines: Line[];
	title?: Line;
	sections: Section[];
	lists: List[];
	/** For each item of those lists, the index of the line after it. */
	ends: Map<Line, number>;
}

const ID_COMMENT = /`[^`]*`|(<!--(?:[^<>]*?[;\s])?id:\s*)([\w.-]*\w)[^<>]*?-->/g;

/** A line's id and the offset of it. */
export function idOf(line: Line): { id: string; at: number } | undefined {
	if (!line.text.includes("<!--")) return undefined;
	for (const { 1: before, 2: id, index } of line.text.matchAll(ID_COMMENT)) {
		if (before && id) return { id, at: line.from + index + before.length };
	}
	return undefined;
}

/** Whether a line is one of a step's own fields, and so never a step or the end of one. */
export function isStepField(line: Line): boolean {
	if (checkbox(line) || line.ordinal !== undefined) return false;
	return /^(files|check|blocked)$/.test(readField(line)?.name ?? "") || isAfterLine(line);
}

/** A `Plan` heading takes in the numbered headings that follow it, even those at its own level or above. */
function adopts(open: Section, next: Section): boolean {
	const gathers = (open.role === "plan" || open.role === "steps") && !open.numbered;
	if (gathers && open.heading.level === LABEL && next.heading.level === LABEL && !next.role) return true;
	return open.role === "plan" && gathers && next.numbered !== undefined;
}

function findSections(lines: Line[], title: Line | undefined): Section[] {
	const sections: Section[] = [];
	let open: Section | undefined;
	for (const heading of lines) {
		if (heading.kind !== "heading" || (heading.level === LABEL && isStepField(heading))) continue;
		const role = roleOf(heading);
		const section: Section = {
			heading,
			role: heading === title && role !== "plan" && role !== "questions" ? undefined : role,
			numbered: numbering(wording(heading)),
			end: lines.length,
		};
		while (open && open.heading.level >= heading.level && !adopts(open, section)) {
			open.end = heading.index;
			open = open.parent;
		}
		section.parent = open;
		sections.push(section);
		open = section;
	}
	return sections;
}

/** "1.1 …" after "1. …" is a sub-task, even at the same indentation. */
function isSubNumbered(line: Line, parent: Line): boolean {
	const number = /^(\d+)\.\d/.exec(wording(line))?.[1];
	return number !== undefined && new RegExp(`^${number}\\.? `).test(wording(parent));
}

function belongsToItem(line: Line, list: List, item: Line, previous: Line | undefined): boolean {
	if (line.kind === "blank" || line.kind === "code" || isStepField(line)) return true;
	const isNextNumber = item.ordinal !== undefined && line.ordinal === item.ordinal + 1 && line.indent < item.indent + 2;
	if (line.indent > item.indent + 1 && !isNextNumber) return true;
	if (line.kind === "text") return previous?.kind !== "blank" && line.indent >= item.indent;
	if (line.kind !== "item") return false;
	// Bullets straight under a numbered item are its details, however they are indented.
	return list.ordered
		? line.ordinal === undefined && !(checkbox(line) && previous?.kind === "blank")
		: isSubNumbered(line, item);
}

/** The top-level lists among `lines`, and the index of the line after each item. */
export function findLists(lines: Line[], sections: Section[] = []): Pick<Outline, "lists" | "ends"> {
	const sectionAt = new Map(sections.map((section) => [section.heading, section]));
	const lists: List[] = [];
	const ends = new Map<Line, number>();
	let section: Section | undefined;
	let list: List | undefined;
	for (const [position, line] of lines.entries()) {
		const item = list?.items.at(-1);
		section = sectionAt.get(line) ?? section;
		if (list && item && !sectionAt.has(line) && belongsToItem(line, list, item, lines[position - 1])) {
			ends.set(item, line.index + 1);
		} else if (line.kind !== "item" || (isStepField(line) && readField(line)?.value)) {
			list = undefined;
		} else {
			const ordered = line.ordinal !== undefined;
			const restarts = line.ordinal === 1 && (item?.ordinal ?? 0) > 1 && lines[position - 1]?.kind === "blank";
			if (!list || list.ordered !== ordered || restarts) {
				list = { items: [], ordered, marked: false, section };
				lists.push(list);
			}
			list.items.push(line);
			list.marked ||= checkbox(line) !== undefined || idOf(line) !== undefined;
			ends.set(line, line.index + 1);
		}
	}
	return { lists, ends };
}

export function outline(lines: Line[]): Outline {
	const first = lines.find((line) => line.kind === "heading" && line.level < LABEL);
	const isTitle = first && (first.level === 1 || /^plan\s*[:：—–-]\s*\S/i.test(wording(first)));
	const title = isTitle && !numbering(wording(first))?.number.match(/^[01]$/) ? first : undefined;
	const sections = findSections(lines, title);
	return { lines, title, sections, ...findLists(lines, sections) };
}

/** A section and those around it, innermost first. */
export function lineage(section: Section | undefined): Section[] {
	return section ? [section, ...lineage(section.parent)] : [];
}
