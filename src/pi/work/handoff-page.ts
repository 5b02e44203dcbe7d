// Draws a hand-off: the report, and then the diff, with a row for each file and each line.
import type { DiffLine, FileDiff } from "../../checkout/patch.ts";
import type { Comment } from "../../run/execution-events.ts";
import { type HandOff, type HandOffAction, SIGNS } from "../../service/handoff.ts";
import { headlineOf, sectionsOf } from "../../service/handoff-report.ts";
import { describeCost } from "../../service/report.ts";
import { count } from "../../workspace/text.ts";
import { joinBlocks, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";
import { fileBlock, isFolded, lineBlock, sectionBlocks } from "../screens/report-blocks.ts";

export type PageAction = HandOffAction | "close" | "note" | "fold" | "next" | "previous";

/** What a comment can be about. */
export interface Row {
	file: FileDiff;
	line?: DiffLine;
}

export interface Shown {
	handOff: HandOff;
	/** The paths that the user has folded or unfolded. */
	toggled: Set<string>;
	/** By `nameOfRow`. */
	comments: Map<string, Comment>;
	paged: boolean;
}

export function nameOfRow({ file, line }: Row): string {
	return line ? `${file.path}:${line.line} ${SIGNS[line.kind]}${line.text}` : file.path;
}

export function handOffPage({ handOff, toggled, comments, paged }: Shown): { page: Page<PageAction>; rows: Row[] } {
	const { title, files, cost, handOffActions } = handOff;
	const rows: Row[] = [];
	const asRow = (row: Row, block: Block): Block => {
		const comment = comments.get(nameOfRow(row));
		rows.push(row);
		return joinBlocks([block, ...(comment ? [textBlock(comment.text, "accent", "     » ")] : [])], nameOfRow(row));
	};
	const diff = (files ?? []).flatMap((file) => {
		const isOpen = isFolded(file) === toggled.has(file.path);
		const head = asRow({ file }, fileBlock(file, isOpen));
		const lines = isOpen ? file.lines : [];
		return [
			head,
			...lines.map((line) => (line.kind === "hunk" ? lineBlock(line) : asRow({ file, line }, lineBlock(line)))),
		];
	});

	const offers = (action: HandOffAction): boolean => handOffActions.includes(action);
	const send = comments.size ? `Send ${count(comments.size, "comment")}` : "Ask for changes";
	const hasRows = rows.length > 0;
	const actions: (Action<PageAction> | false)[] = [
		{ id: "close", key: "q", label: "Close", bar: true },
		offers("commit") && { id: "commit", key: "c", label: "Commit", bar: true },
		offers("merge") && { id: "merge", key: "g", label: "Merge", long: "Merge into your branch", bar: true },
		offers("comment") && { id: "comment", key: "r", label: send, bar: true },
		offers("review") && { id: "review", key: "v", label: "Review", long: "Have a model review it", bar: true },
		offers("accept") && { id: "accept", key: "a", label: "Accept the doubts", bar: true },
		hasRows && offers("comment") && { id: "note", key: "m", label: "comment", long: "Comment on a line", onRow: true },
		hasRows && { id: "fold", key: "o", label: "fold", long: "Fold or unfold a file", onRow: true },
		hasRows && paged && { id: "next", key: "n", label: "next file" },
		hasRows && paged && { id: "previous", key: "p", label: "previous" },
	];
	const page = {
		title: `Hand-off: ${title}`,
		facts: [headlineOf(handOff), describeCost(cost)],
		blocks: [...sectionBlocks(sectionsOf(handOff, { withFiles: true })), ...diff],
		actions: actions.flatMap((action) => action || []),
	};
	return { page, rows };
}
