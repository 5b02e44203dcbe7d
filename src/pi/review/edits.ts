// The dialogs through which the user changes a plan in review.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { CHECK_MEANINGS, type CheckMeaning } from "../../plan/check-edits.ts";
import type { Step } from "../../plan/parse.ts";
import { acceptCheck, addNote, clarifyCheck, removeStep, restorePlan } from "../../service/plan-edits.ts";
import type { Review } from "../../service/review.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { stepLabel } from "../screens/blocks.ts";
import { editPlanFile } from "../screens/edit-file.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { checkLabel, type Edit } from "./review-page.ts";

interface Editing {
	session: Session;
	ctx: ExtensionContext;
	current: CurrentPlan;
	review: Review;
	/** The step under the cursor. */
	step?: Step;
}

const shownIn = ({ current, review }: Editing) => ({ file: current.file, revision: review.revision });

export const EDITS: Record<Edit, (editing: Editing) => Promise<unknown>> = {
	edit: ({ session, ctx, current }) => editPlanFile(session, ctx, current),
	restore: ({ current }) => restorePlan(current.service, current.file),

	async note(editing) {
		const note = await editing.ctx.ui.editor("A note for every step. It is written into the plan.");
		if (note) await addNote(editing.current.service, shownIn(editing), note);
	},

	async drop(editing) {
		const { ctx, current, step } = editing;
		if (!step) return;
		const choice = await pick(ctx, { title: `Drop step ${stepLabel(step)}?`, options: ["Drop it", "Keep it"] });
		if (choice === 0) await removeStep(current.service, shownIn(editing), step.number);
	},

	async fix(editing) {
		const { ctx, current, review } = editing;
		const [unclear] = review.unclearChecks;
		if (!unclear) return;
		const meanings = Object.keys(CHECK_MEANINGS) as CheckMeaning[];
		const choice = await pick(ctx, {
			title: `What does the check of step ${unclear.step} mean?`,
			notes: [`It says: ${unclear.text}`, ...unclear.commands.map((command) => `$ ${command}`)],
			options: Object.values(CHECK_MEANINGS),
		});
		const meaning = meanings[choice ?? -1];
		if (meaning) await clarifyCheck(current.service, shownIn(editing), unclear.line, meaning);
	},

	async suggested(editing) {
		const { ctx, current, review } = editing;
		const options = review.suggestedChecks.map((check) => `${checkLabel(check)}: ${check.command}`);
		const check =
			review.suggestedChecks[(await pick(ctx, { title: "Which command is to be a check?", options })) ?? -1];
		if (check) await acceptCheck(current.service, shownIn(editing), check);
	},
};
