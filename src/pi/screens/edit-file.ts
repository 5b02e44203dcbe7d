import { spawnSync } from "node:child_process";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { editPlan, readPlan } from "../../plan/file.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import type { CurrentPlan } from "../current-plan.ts";
import type { Session } from "../session.ts";

/** Lets the user edit the plan in their own editor or, lacking one or a terminal, in Pi's. */
export async function editPlanFile(
	session: Session,
	ctx: ExtensionContext,
	{ workspace, file, name }: CurrentPlan,
): Promise<void> {
	const editor = session.pi.getSettings().externalEditor || process.env.VISUAL || process.env.EDITOR;
	if (ctx.mode === "tui" && editor) {
		const status = await ctx.ui.custom<number | null>((tui, _theme, _keys, done) => {
			tui.stop();
			// The editor setting may carry flags; the path is passed as an argument and never read as shell text.
			const result = spawnSync("bash", ["-c", `${editor} "$1"`, "editor", file], { stdio: "inherit" });
			tui.start();
			tui.requestRender(true);
			done(result.status);
			return { render: () => [], invalidate: () => {} };
		});
		if (status !== 0) await session.tell(ctx, `The editor "${editor}" failed. Check $VISUAL and $EDITOR.`, "warning");
		return;
	}
	const { text } = readPlan(workspace, file);
	const edited = await ctx.ui.editor(`Edit ${name}`, text);
	if (edited === undefined) return;
	await editPlan(workspace, file, (now) => {
		if (now.text === text) return `${edited.trimEnd()}\n`.replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n");
		ctx.ui.setEditorText(edited);
		throw new GroundworkError(
			"conflict",
			`${name} changed while you edited it, so it was left alone. Your text is in the input box.`,
		);
	});
}
