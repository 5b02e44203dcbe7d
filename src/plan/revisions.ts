// The texts of a plan that a person was shown, and which of them they approved.
import { statSync } from "node:fs";
import path from "node:path";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { readRecord, writeRecord } from "../workspace/records.ts";
import { count } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { applySplices, setStepState } from "./edit.ts";
import { editPlan, planStore } from "./file.ts";
import { mintIds } from "./ids.ts";
import { EXPECTED_SHAPE, openQuestions, type Plan, parsePlan } from "./parse.ts";
import { planTerms, planText } from "./terms.ts";

export interface Revision {
	text: string;
	/** When this text was written, in epoch milliseconds. */
	at: number;
}

export interface History {
	version: 1;
	/** Oldest first. */
	seen: Revision[];
	approval?: Revision;
}

const MAX_REVISIONS = 30;
const MAX_HISTORY_CHARACTERS = 8_000_000;

const historyFile = (workspace: Workspace, file: string): string =>
	path.join(planStore(workspace, file), "revisions.json");

export function readHistory(workspace: Workspace, file: string): History {
	return readRecord<History>(historyFile(workspace, file), { version: 1, seen: [] });
}

function changeHistory(workspace: Workspace, file: string, change: (history: History) => void): Promise<History> {
	return withLock(`${planStore(workspace, file)}-revisions`, () => {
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
function diffText(before: string, after: string): string {
	const options = { context: 3, headerOptions: FILE_HEADERS_ONLY, timeout: 2000 };
	const patch = createTwoFilesPatch("", "", before, after, undefined, undefined, options);
	return patch === undefined ? "@@ Too much changed to show as a diff. @@\n" : patch.slice(`${patch}@@`.indexOf("@@"));
}

export function diffRevisions(before: string, after: string): string {
	return diffText(planText(parsePlan(before)), planText(parsePlan(after)));
}

/**
 * Records a person's approval of the text that they were `shown`, and mints the ids that the work needs. It is a
 * conflict if the file has changed since. No model tool may lead here without a person's choice.
 */
export async function approvePlan(workspace: Workspace, file: string, shown: Plan): Promise<Plan> {
	const plan = await editPlan(workspace, file, (now) => {
		if (planText(now) !== planText(shown)) {
			throw new GroundworkError("conflict", "The plan changed while you were reading it. Review it again.");
		}
		if (!now.steps.length) throw new GroundworkError("invalid", `There is nothing to approve. ${EXPECTED_SHAPE}`);
		const open = openQuestions(now).length;
		if (open)
			throw new GroundworkError("invalid", `The plan has ${count(open, "open question")}. Answer or defer first.`);
		return mintIds(now);
	});
	await changeHistory(workspace, file, (history) => {
		history.approval = { text: plan.text, at: Date.now() };
	});
	return plan;
}

export type Approval = { kind: "none" } | { kind: "approved" } | { kind: "changed"; diff: string };

/** Whether the steps, checks and verification of `plan` are the approved ones. */
export function approvalOf(workspace: Workspace, file: string, plan: Plan): Approval {
	const { approval } = readHistory(workspace, file);
	if (!approval) return { kind: "none" };
	if (approval.text === plan.text) return { kind: "approved" };
	const approved = parsePlan(approval.text);
	const terms = (each: Plan): string => {
		// Spelled out as well, so that no trick of layout can change what runs and leave the text alike.
		const checks = [...each.steps, each.verification].flatMap((part) => part.checks);
		return `${planTerms(each)}\nCommands that run:\n${checks.map((check) => `  $ ${check}\n`).join("")}`;
	};
	const [before, after] = [terms(approved), terms(plan)];
	return before === after ? { kind: "approved" } : { kind: "changed", diff: diffText(before, after) };
}

/**
 * Puts the approved text back, with the progress that the file has now; of the steps that it has lost, those in `done`
 * are ticked. What it replaces stays among the revisions.
 */
export async function restoreApproved(workspace: Workspace, file: string, done: string[]): Promise<void> {
	const { approval } = readHistory(workspace, file);
	if (!approval) return;
	const approved = parsePlan(approval.text);
	await editPlan(workspace, file, (now) => {
		const current = new Map(now.steps.map((step) => [step.id, step]));
		const states = approved.steps.flatMap((step) => {
			const kept = current.get(step.id);
			const state = kept?.state ?? (done.includes(step.id ?? "") ? "done" : step.state);
			return setStepState(approved, step, state, (kept ?? step).blocked);
		});
		return applySplices(approved.text, states);
	});
}
