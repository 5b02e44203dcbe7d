// The texts of a plan that a person was shown, and which of them they approved.
import { statSync } from "node:fs";
import path from "node:path";
import { arr, lit, num, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { withLock } from "../workspace/lock.ts";
import { readRecord, writeRecord } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { planStore, rememberPlan } from "./identity.ts";
import { type Plan, parsePlan } from "./parse.ts";
import { planText } from "./terms.ts";

const revisionSchema = obj({ text: str(), at: num({ description: "When it was written, in epoch milliseconds." }) });
const historySchema = obj({
	version: lit(1),
	seen: arr(revisionSchema, { description: "Oldest first." }),
	approval: opt(revisionSchema),
});

export type Revision = Static<typeof revisionSchema>;
export type History = Static<typeof historySchema>;

const MAX_REVISIONS = 30;
const MAX_HISTORY_CHARACTERS = 8_000_000;

const historyFile = (workspace: Workspace, file: string): string =>
	path.join(planStore(workspace, file), "revisions.json");

export function readHistory(workspace: Workspace, file: string): History {
	return readRecord(historyFile(workspace, file), { version: 1, schema: historySchema }) ?? { version: 1, seen: [] };
}

export function changeHistory(
	workspace: Workspace,
	file: string,
	change: (history: History) => void,
): Promise<History> {
	return withLock(`${planStore(workspace, file)}-revisions`, () => {
		rememberPlan(workspace, file);
		const history = readHistory(workspace, file);
		change(history);
		writeRecord(historyFile(workspace, file), history);
		return history;
	});
}

/** Notes that a person is being shown `plan`, and gives the revisions that they have seen, this one last. */
export async function markSeen(workspace: Workspace, file: string, plan: Plan): Promise<Revision[]> {
	const { seen } = await changeHistory(workspace, file, (history) => {
		const last = history.seen.at(-1);
		if (last && planText(parsePlan(last.text)) === planText(plan)) return;

		const kept = Math.max(2, Math.min(MAX_REVISIONS, Math.floor(MAX_HISTORY_CHARACTERS / plan.text.length)));
		history.seen = [...history.seen, { text: plan.text, at: statSync(file).mtimeMs }].slice(-kept);
	});
	return seen;
}

/** A unified diff without file names; empty when the texts are equal. */
export function diffText(before: string, after: string): string {
	const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, timeout: 2000 };
	const patch = createTwoFilesPatch("", "", before, after, undefined, undefined, options);
	return patch === undefined ? "@@ Too much changed to show as a diff. @@\n" : patch.slice(`${patch}@@`.indexOf("@@"));
}

export function diffRevisions(before: string, after: string): string {
	return diffText(planText(parsePlan(before)), planText(parsePlan(after)));
}
