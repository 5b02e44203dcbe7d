// Every screen is a page: a title, blocks that scroll, and actions. One description serves the terminal and, where Pi
// has only dialogs, `select`. Cancel, an abort or a missing UI gives no action.
import type { ExtensionContext, Theme } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../../workspace/text.ts";
import { PageView, type Position } from "./page-view.ts";

export interface Block {
	render(width: number, theme: Theme): readonly string[];
	/** The block as plain text, for dialogs. */
	text: string;
	/** Present on a block that the cursor can rest on: its name in a list of choices. */
	row?: string;
}

export interface Action<T> {
	id: T;
	key: string;
	/** Short, for the terminal. */
	label: string;
	/** In full, for dialogs. */
	long?: string;
	/** On the action bar, rather than among the key hints. */
	bar?: boolean;
	/** It acts on the row under the cursor. */
	onRow?: boolean;
}

export interface Page<T> {
	title: string;
	/** Short facts that stay in sight under the title. */
	facts?: string[];
	blocks: Block[];
	actions: Action<T>[];
}

export interface Choice<T> {
	action: T;
	/** The cursor's place among the blocks that are rows. */
	row: number;
}

export interface PageOptions {
	signal?: AbortSignal;
	/** Pass the same object again to reopen a page where it was. */
	position?: Position;
	/** Take the editor's place instead of the whole terminal. */
	inline?: boolean;
	/** Called with a function that redraws the page; gives the function that stops calling it. */
	subscribe?(refresh: () => void): () => void;
}

const MAX_DIALOG_CHARACTERS = 60_000;

export function plainText({ title, facts = [], blocks }: Page<unknown>): string {
	const text = printable([oneLine(title), ...facts, "", ...blocks.map((block) => block.text)].join("\n")).trimEnd();
	return text.length > MAX_DIALOG_CHARACTERS
		? `${text.slice(0, MAX_DIALOG_CHARACTERS)}\n[Too long to show whole.]`
		: text;
}

async function showAsDialogs<T>(
	ctx: ExtensionContext,
	page: Page<T>,
	signal?: AbortSignal,
): Promise<Choice<T> | undefined> {
	const labels = page.actions.map(({ label, long }) => long ?? label);
	const rows = page.blocks.flatMap(({ row }) => (row === undefined ? [] : oneLine(row)));
	for (;;) {
		const label = await ctx.ui.select(plainText(page), labels, { signal });
		const action = page.actions[labels.indexOf(label ?? "")];
		if (!action?.onRow) return action && { action: action.id, row: 0 };
		const row = rows.indexOf((await ctx.ui.select(`${label}: which one?`, rows, { signal })) ?? "");
		if (row >= 0) return { action: action.id, row };
	}
}

export async function showPage<T>(
	ctx: ExtensionContext,
	describe: () => Page<T>,
	options: PageOptions = {},
): Promise<Choice<T> | undefined> {
	if (!ctx.hasUI || options.signal?.aborted) return undefined;
	const page = describe();
	if (ctx.mode !== "tui") return showAsDialogs(ctx, page, options.signal);
	const typing = ctx.ui.getEditorText() !== "";
	return ctx.ui.custom<Choice<T> | undefined>(
		(tui, theme, keybindings, done) =>
			new PageView({ ...options, describe, page, typing, tui, theme, keybindings, done }),
		{
			overlay: !options.inline,
			overlayOptions: { width: "100%", maxHeight: "100%", anchor: "top-left" },
			blocked: { kind: "question", message: oneLine(page.title) },
		},
	);
}
