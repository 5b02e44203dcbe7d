// Which of a step's doubts still hold when the plan ends. Later work may have mended some.
import { isWork, joinChanges } from "../../checkout/changes.ts";
import type { CheckResult } from "../../checkout/check-result.ts";
import { allChanges, changesOf, type Execution, type RunStep, recordOf } from "../execution.ts";
import type { Doubt, DoubtedLine, Edit } from "./doubt.ts";
import type { Evidence } from "./evidence.ts";
import { missingFiles } from "./missing-work.ts";

function isStillSo({ path: file, sign, text }: DoubtedLine, edits: Edit[]): boolean {
	const edit = edits.find((each) => each.path === file);
	if (!edit) return false;
	const [before = 0, after = 0] = [edit.before, edit.after].map((side) => side.split(text.trim()).length - 1);
	return sign === "+" ? after > before : after === 0 || after < before;
}

/** `results` are those of the final checks. */
export async function standingDoubts(
	evidence: Evidence,
	execution: Execution,
	step: RunStep,
	results: CheckResult[],
): Promise<Doubt[]> {
	const { finished, unfinished } = execution;
	const later = finished.slice(finished.findLastIndex(({ steps }) => steps.includes(step.id)) + 1);
	const changedLater = new Set(joinChanges(changesOf(later), unfinished).map((change) => change.path));

	const standing: Doubt[] = [];
	const record = recordOf(execution, step.id);
	for (const doubt of record.doubts ?? []) {
		const { kind, subject, lines = [] } = doubt;
		const files = new Set(lines.map((line) => line.path));
		const [then, now] = [record.results, results].map((some) => some.find(({ command }) => command === subject)?.tests);

		let isMended = false;
		if (kind === "missing-file") {
			isMended = !missingFiles(evidence, step).some((each) => each.subject === subject);
		} else if (!files.size) {
			isMended = now?.failed === 0 && now.passed > (then?.passed ?? 0);
		} else if ([...files].some((file) => changedLater.has(file))) {
			const changes = allChanges(execution).filter((change) => isWork(change) && files.has(change.path));
			const edits = await evidence.editsOf(changes);
			isMended = !lines.some((line) => isStillSo(line, edits));
		}
		if (!isMended) standing.push(doubt);
	}
	return standing;
}
