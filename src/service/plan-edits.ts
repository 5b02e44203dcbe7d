// What a person changes in a plan while reviewing it. Each edit names the revision that it was made to, so that none
// overwrites a newer one.
import { restoreApproved } from "../plan/approval.ts";
import { acceptSuggested, type CheckMeaning, fixCheck } from "../plan/check-edits.ts";
import type { Splice } from "../plan/edit.ts";
import { editPlan } from "../plan/file.ts";
import { mintIds } from "../plan/ids.ts";
import { addNotes } from "../plan/notes.ts";
import { dropStep } from "../plan/order-edits.ts";
import type { Plan } from "../plan/parse.ts";
import { progressOf } from "../run/progress.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { requireShortNote } from "./gate.ts";
import { runOfPlan } from "./plans.ts";
import { type PlannedCheck, revisionOf } from "./review.ts";
import type { Service } from "./service.ts";

/** A plan as a person saw it. */
export interface Shown {
	file: string;
	revision: string;
}

/** `plan`, if it is the text that the caller was shown. */
export function asShown(plan: Plan, revision: string): Plan {
	if (revisionOf(plan) === revision) return plan;
	throw new GroundworkError(
		"conflict",
		"The plan has changed since you loaded it, so nothing was done. Read it again.",
	);
}

export function nth<T>(items: T[], position: number, noun: string): T {
	const item = items[position - 1];
	if (item) return item;
	throw new GroundworkError("invalid", `The plan has no ${noun} ${position}.`);
}

function edit(
	{ workspace }: Service,
	{ file, revision }: Shown,
	change: (plan: Plan) => Splice[] | string,
): Promise<Plan> {
	return editPlan(workspace, file, (now) => change(asShown(now, revision)));
}

/** A text box gives every line a bare line feed. Each line gets back the end that it had. */
function withLineEnds({ text }: Plan, edited: string): string {
	if (!text.includes("\r") || edited.includes("\r")) return edited;
	const lines = [...text.matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g)];
	const alike = Map.groupBy(lines.toReversed(), ([, line]) => line);
	return edited.replace(/([^\n]*)(\n|$)/g, (_all, line: string, end: string) =>
		end ? line + (alike.get(line)?.pop()?.[2] || lines[0]?.[2]) : line,
	);
}

export function replaceText(service: Service, shown: Shown, text: string): Promise<Plan> {
	return edit(service, shown, (plan) => withLineEnds(plan, text));
}

export function mintMissingIds(service: Service, shown: Shown): Promise<Plan> {
	return edit(service, shown, (plan) => mintIds(plan));
}

export function removeStep(service: Service, shown: Shown, number: number): Promise<Plan> {
	return edit(service, shown, (plan) => {
		if (plan.steps.length === 1) throw new GroundworkError("invalid", "A plan keeps at least one step.");
		return dropStep(plan, nth(plan.steps, number, "step"));
	});
}

export function addNote(service: Service, shown: Shown, note: string): Promise<Plan> {
	requireShortNote(note);
	return edit(service, shown, (plan) => addNotes(plan, [note]));
}

/** Says what the ambiguous check on `line` means. */
export function clarifyCheck(service: Service, shown: Shown, line: number, meaning: CheckMeaning): Promise<Plan> {
	return edit(service, shown, (plan) => {
		const unclear = plan.unclearChecks.find((each) => each.line === line);
		if (unclear) return fixCheck(plan, unclear, meaning);
		throw new GroundworkError("invalid", `Line ${line} holds no ambiguous check.`);
	});
}

/** Makes a check of a command that the plan's prose suggests. */
export function acceptCheck(service: Service, shown: Shown, { step, command }: PlannedCheck): Promise<Plan> {
	return edit(service, shown, (plan) => {
		const owner = step === undefined ? undefined : nth(plan.steps, step, "step");
		const suggested = owner?.suggestedChecks ?? plan.verification.suggested;
		if (suggested.includes(command)) return acceptSuggested(plan, owner, command);
		throw new GroundworkError("invalid", "The plan suggests no such check there.");
	});
}

/** Puts the approved text back, with the progress that has been made. */
export async function restorePlan(service: Service, file: string): Promise<void> {
	const execution = (await runOfPlan(service, file))?.state.execution;
	const steps = execution?.checkout === "own" ? progressOf(execution) : [];
	const done = steps.flatMap(({ id, state }) => (id && state === "done" ? [id] : []));
	await restoreApproved(service.workspace, file, done);
}
