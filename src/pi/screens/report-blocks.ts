// Blocks for finished work: the items of a report, and a diff by file.
import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import type { DiffLine, FileDiff } from "../../checkout/patch.ts";
import { describeFile, SIGNS } from "../../service/handoff.ts";
import { type Item, type Section, TONE_MARKS } from "../../service/handoff-report.ts";
import { oneLine } from "../../workspace/text.ts";
import { GAP, headingBlock, joinBlocks, textBlock } from "./blocks.ts";
import type { Block } from "./page.ts";

const TONES: Record<Item["tone"], ThemeColor> = { good: "success", warn: "warning", bad: "error", plain: "text" };
const LINE_COLORS: Record<DiffLine["kind"], ThemeColor> = {
	hunk: "accent",
	added: "toolDiffAdded",
	removed: "toolDiffRemoved",
	same: "toolDiffContext",
};
const MAX_OPEN_LINES = 2000;

export function itemBlock({ tone, text, notes = [], quote = [] }: Item): Block {
	return joinBlocks([
		textBlock(oneLine(text), TONES[tone], `${TONE_MARKS[tone]} `),
		...notes.map((note) => textBlock(note, "muted", "  ")),
		...quote.map((line) => textBlock(line, "mdCode", "    ")),
	]);
}

export function sectionBlocks(sections: Section[]): Block[] {
	return sections.flatMap(({ heading, items }) => [headingBlock(heading), ...items.map(itemBlock), GAP]);
}

export function isFolded({ folded, lines }: FileDiff): boolean {
	return folded !== undefined || lines.length > MAX_OPEN_LINES;
}

export function fileBlock(file: FileDiff, isOpen: boolean): Block {
	return headingBlock(oneLine(`${isOpen ? "▾" : "▸"} ${describeFile(file)}`));
}

export function lineBlock({ kind, text, line }: DiffLine): Block {
	return textBlock(text, LINE_COLORS[kind], kind === "hunk" ? "" : `${String(line).padStart(4)} ${SIGNS[kind]}`);
}

export function diffBlocks(files: FileDiff[], unfold: boolean): Block[] {
	return files.flatMap((file) => {
		const isOpen = unfold || !isFolded(file);
		return [fileBlock(file, isOpen), ...(isOpen ? file.lines.map(lineBlock) : [])];
	});
}
