// Merging from the hand-off. Its checks may take minutes, so the one that runs is shown, and can be stopped.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Merged, mergeRun } from "../../service/merge.ts";
import type { Service } from "../../service/service.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { textBlock } from "../screens/blocks.ts";
import { showPage } from "../screens/show-page.ts";

export async function mergeInSight(ctx: ExtensionContext, service: Service, id: string): Promise<Merged> {
	const [stopped, ended] = [new AbortController(), new AbortController()];
	let command = "";
	let redraw: (() => void) | undefined;
	let shown: Promise<void> | undefined;

	const page = () => ({
		title: "Your branch has moved, so the checks run on the result first",
		blocks: [textBlock(command, "mdCode", "$ ")],
		actions: [{ id: "stop", key: "s", label: "Stop", bar: true }],
	});
	const subscribe = (refresh: () => void): (() => void) => {
		redraw = refresh;
		return () => {};
	};
	const stop = (): void => stopped.abort(new GroundworkError("conflict", "Stopped. Nothing was merged."));
	const onCheck = (next: string): void => {
		command = next;
		redraw?.();
		if (ctx.mode === "tui") shown ??= showPage(ctx, page, { inline: true, signal: ended.signal, subscribe }).then(stop);
	};

	try {
		return await mergeRun(service, id, { onCheck, signal: stopped.signal });
	} finally {
		ended.abort();
		await shown;
	}
}
