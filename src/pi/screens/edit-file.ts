import { spawnSync } from "node:child_process";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readPlan } from "../../plan/file.ts";
import { replaceText } from "../../service/plan-edits.ts";
import { revisionOf } from "../../service/review.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import type { CurrentPlan } from "../current-plan.ts";
import type { Session } from "../session.ts";

/** Lets the user edit the plan in their own editor or, lacking one or a terminal, in Pi's. */
export async function editPlanFile(
	session: Session,
	ctx: ExtensionContext,
	{ service, workspace, file, name }: CurrentPlan,
): Promise<void> {
	const editor = session.pi.getSettings().externalEditor || process.env.VISUAL || process.env.EDITOR;
	if (ctx.mode === "tui" && editor) {
		const status = await ctx.ui.custom<number | null>((tui, _theme, _keys, done) => {
			tui.stop();
			// The editor setting may carry flags; the path is passed as an argument and never read as shell text.
			const result = spawnSync(service.shell.program, ["-c", `${editor} "$1"`, "editor", file], { stdio: "inherit" });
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
	await replaceText(service, { file, revision: revisionOf({ text }) }, `${edited.trimEnd()}\n`).catch(
		(error: unknown) => {
			ctx.ui.setEditorText(edited);
			throw new GroundworkError("conflict", `${describeError(error)} Your text is in the input box.`);
		},
	);
}
