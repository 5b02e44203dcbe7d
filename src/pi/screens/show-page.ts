// Shows a page, in the terminal or as dialogs. Cancel, an abort or a missing UI gives no action.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine, printable } from "../../workspace/text.ts";
import type { Choice, Page, PageOptions } from "./page.ts";
import { PageView } from "./page-view.ts";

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
