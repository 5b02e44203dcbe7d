import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../../workspace/text.ts";
import { GAP, textBlock } from "./blocks.ts";
import { showPage } from "./show-page.ts";

interface Question {
	title: string;
	notes?: string[];
	options: string[];
	/** The option that the cursor starts on. */
	start?: number;
	signal?: AbortSignal;
}

/** One of `options`, by its index. Unlike Pi's own list, this wraps, scrolls and ignores keys that were typed ahead. */
export async function pick(
	ctx: ExtensionContext,
	{ title, notes = [], options, start = 0, signal }: Question,
): Promise<number | undefined> {
	if (ctx.mode !== "tui") {
		const labels = options.map(oneLine);
		const index = labels.indexOf(
			(await ctx.ui.select([title, ...notes].map(oneLine).join("\n"), labels, { signal })) ?? "",
		);
		return index < 0 ? undefined : index;
	}
	const rows = options.map((option) => ({ ...textBlock(oneLine(option)), row: option }));
	const blocks = [...notes.map((note) => textBlock(note, "muted")), ...(notes.length ? [GAP] : []), ...rows];
	const page = { title, blocks, actions: [{ id: "pick", key: "enter", label: "choose" }] };
	return (await showPage(ctx, () => page, { inline: true, signal, position: { row: start } }))?.row;
}
