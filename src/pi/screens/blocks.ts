// The blocks that pages are made of. All text passes through `printable` here, so none of it can drive the terminal.
import { getMarkdownTheme, type ThemeColor } from "@earendil-works/pi-coding-agent";
import { Markdown, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Step, StepState } from "../../plan/parse.ts";
import { oneLine, printable } from "../../workspace/text.ts";
import type { Block } from "./page.ts";

export const STATE_LOOK: Record<StepState, { icon: string; color: ThemeColor }> = {
	open: { icon: "☐", color: "text" },
	done: { icon: "☑", color: "success" },
	blocked: { icon: "⊘", color: "warning" },
};

export const stepLabel = ({ number, title }: Pick<Step, "number" | "title">): string => `${number}. ${oneLine(title)}`;

/** Wrapped text, with `lead` before its first line and as much space before the others. */
export function textBlock(raw: string, color: ThemeColor = "text", lead = ""): Block {
	const text = printable(raw).replaceAll("\t", "   ");
	const margin = " ".repeat(visibleWidth(lead));
	return {
		text: lead + text.replaceAll("\n", `\n${margin}`),
		render: (width, theme) =>
			wrapTextWithAnsi(text, Math.max(4, width - margin.length)).map((line, index) =>
				theme.fg(color, (index ? margin : lead) + line),
			),
	};
}

export const GAP: Block = textBlock("");

export function headingBlock(text: string): Block {
	return { text, render: (_width, theme) => [theme.bold(theme.fg("mdHeading", text))] };
}

export function markdownBlock(raw: string): Block {
	const text = printable(raw);
	return { text, render: (width) => new Markdown(text, 0, 0, getMarkdownTheme()).render(width) };
}

export function diffBlock(diff: string): Block {
	const colors: Record<string, ThemeColor> = { "+": "toolDiffAdded", "-": "toolDiffRemoved", "@": "accent" };
	const lines = printable(diff)
		.trimEnd()
		.split("\n")
		.filter((line) => !/^(index \w+\.\.|--- (a\/|\/dev)|\+\+\+ (b\/|\/dev))/.test(line));
	return joinBlocks(
		lines.map((line) =>
			line.startsWith("diff --git")
				? headingBlock(line.replace(/^.* "?b\//, ""))
				: textBlock(line.slice(1), colors[line.charAt(0)] ?? "toolDiffContext", line.charAt(0)),
		),
	);
}

export function joinBlocks(blocks: Block[], row?: string): Block {
	return {
		row,
		text: blocks.map(({ text }) => text).join("\n"),
		render: (width, theme) => blocks.flatMap((block) => block.render(width, theme)),
	};
}
