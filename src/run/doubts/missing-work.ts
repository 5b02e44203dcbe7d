// Finds a step that was claimed without being done: nothing changed for it, or a file that it was to make is missing.
import { globSync, statSync } from "node:fs";
import path from "node:path";
import { isWork } from "../../checkout/changes.ts";
import type { StepFile } from "../../plan/fields.ts";
import { names } from "../../plan/step-files.ts";
import { kindOf } from "../../project/kinds.ts";
import { clip } from "../../workspace/text.ts";
import { type Execution, planOf, type RunStep, recordOf } from "../execution.ts";
import type { Work } from "../execution-events.ts";
import { changedLines, type Doubt, type Edit, firstLines, someOf } from "./doubt.ts";
import type { Evidence } from "./evidence.ts";

/** A name such as `migrations/<time>_add.sql`, which only describes a file. */
const PLACEHOLDER = /[<>$…]|\.\.\.(?!\w)|\b(?:X{3,}|N{3,}|YYYY)/;

const TO_DO = /^[ \t]*(?:\/\/|#) *(?:TODO|FIXME)\b.*\n/gm;

export function missingFiles({ root }: Evidence, step: RunStep): Doubt[] {
	const exists = ({ path: name }: StepFile): boolean =>
		!!statSync(path.resolve(root, name), { throwIfNoEntry: false }) ||
		(/[*?{]/.test(name) && globSync(name, { cwd: root }).length > 0);
	return step.files
		.filter((file) => file.isNew && !PLACEHOLDER.test(file.path) && !exists(file))
		.map(({ path: subject }) => ({
			kind: "missing-file",
			message: `The plan marks ${subject} as new, and there is no such file.`,
			subject,
		}));
}

/** Whether a file that the step names has changed where git does not see it. */
async function hasUnseenChange(evidence: Evidence, execution: Execution, step: RunStep): Promise<boolean> {
	if (!evidence.isInGit && !step.files.length) return execution.hasRunTools;
	const since = recordOf(execution, step.id).startedAt ?? execution.startedAt ?? 0;
	for (const { path: name } of step.files) {
		const changedAt = statSync(path.resolve(evidence.root, name), { throwIfNoEntry: false })?.ctimeMs;
		if (!evidence.isInGit && (changedAt ?? Infinity) >= since && execution.hasRunTools) return true;
		if (changedAt && changedAt >= since && (await evidence.isIgnored(name))) return true;
		// A person may have edited it in the worktree. It goes into the step's commit either way.
		if (execution.checkout === "private" && (await evidence.isUncommitted(name))) return true;
	}
	return false;
}

/** The work in which the agent wrote the step's files early: that of steps which do not name them. */
export function workDoneAhead(evidence: Evidence, execution: Execution, step: RunStep): Work[] {
	const { steps } = planOf(execution);
	return execution.finished.filter((work) =>
		work.changes.filter(isWork).some((change) => {
			const name = evidence.nameOf(change.path);
			return names(step, name) && !steps.some((other) => work.steps.includes(other.id) && names(other, name));
		}),
	);
}

/** Empty source files, and comments that put the work off, are no work. */
async function onlyPlaceholders(evidence: Evidence, { changes }: Work): Promise<Doubt[]> {
	if (changes.some((change) => !change.to || !["source", "test"].includes(kindOf(change.path)))) return [];
	const edits = await evidence.editsOf(changes);
	const withoutNotes = (text: string): string => text.replace(TO_DO, "").trim();
	const isPlaceholder = ({ isNew, before, after }: Edit): boolean =>
		(isNew || after.length > before.length) && withoutNotes(after) === withoutNotes(before);
	if (!edits.every(isPlaceholder)) return [];

	const message = `Nothing changed for this step but for empty files or TODO comments: ${someOf(edits.map((edit) => edit.path))}.`;
	return [{ kind: "nothing-changed", message, lines: firstLines(edits.flatMap(changedLines)) }];
}

export async function nothingChanged(
	evidence: Evidence,
	execution: Execution,
	step: RunStep,
	work: Work,
): Promise<Doubt[]> {
	const changed = work.changes.map((change) => evidence.nameOf(change.path));
	const isProven = !!recordOf(execution, step.id).before?.some(({ passed }) => !passed);
	const files = step.files.map((file) => file.path);
	// A plan may have guessed the wrong file. Another of the same kind is drift, and no doubt.
	const isLikeItsFiles = (name: string): boolean =>
		names(step, name) || (kindOf(name) !== "other" && files.some((file) => kindOf(file) === kindOf(name)));
	const hasOwnChange = isProven || !files.length ? changed.length > 0 : changed.some(isLikeItsFiles);
	if (hasOwnChange && !isProven) return onlyPlaceholders(evidence, work);
	if (hasOwnChange || files.some((file) => PLACEHOLDER.test(file) && changed.length)) return [];
	if (workDoneAhead(evidence, execution, step).length || (await hasUnseenChange(evidence, execution, step))) return [];

	const what = changed.length
		? `None of the step's files changed: ${someOf(files)}.`
		: "Nothing changed for this step.";
	const before = recordOf(execution, step.id).before?.length && !isProven ? " Its check passed before it began." : "";
	return [{ kind: "nothing-changed", message: what + before }];
}

export function unanswered({ isInGit }: Evidence, { rounds }: Execution): Doubt[] {
	const round = rounds.at(-1);
	if (!round || round.hasChanged || !isInGit) return [];
	const message = `Nothing changed in answer to the comment "${clip(round.comments[0]?.text ?? "", 60)}".`;
	return [{ kind: "nothing-changed", message, subject: "comments" }];
}

/** Git can mark no binary, deleted or renamed file, so to leave one as it is undoes what another step has landed. */
export function untouchedConflicts(execution: Execution, step: RunStep): Doubt[] {
	const files = [...new Set(recordOf(execution, step.id).untouchedConflicts?.flat())];
	const message = `This step and work that had landed both changed ${someOf(files)}. The conflict was left as it was, which may undo that work.`;
	return files.length ? [{ kind: "conflict", message }] : [];
}
