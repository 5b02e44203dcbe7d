// A person's approval of a plan, bound to the steps, checks, order, answers and notes that they were shown. Every screen
// approves through `approvePlan`, and no tool of a model leads there without a person's choice.
import { GroundworkError } from "../workspace/errors.ts";
import { count } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { describeUnclear } from "./checks.ts";
import { applySplices, setStepState } from "./edit.ts";
import { editPlan } from "./file.ts";
import { mintIds } from "./ids.ts";
import { addNotes } from "./notes.ts";
import { EXPECTED_SHAPE, openQuestions, type Plan, parsePlan } from "./parse.ts";
import { changeHistory, diffText, readHistory } from "./revisions.ts";
import { approvalTerms, planText } from "./terms.ts";

const MAX_NAMED = 10;

export type Approval = { kind: "none" } | { kind: "approved" } | { kind: "changed"; diff: string };

export interface ApprovalOptions {
	/** What the user has to tell the agents. It is written into the plan. */
	notes?: string[];
	/** Mint no ids, for work that is to leave the user's checkout alone. */
	withoutIds?: boolean;
}

/** Why the plan cannot be approved as it is, if it cannot. */
export function approvalObstacle(plan: Plan): string | undefined {
	if (!plan.steps.length) return `There is nothing to approve. ${EXPECTED_SHAPE}`;

	const open = openQuestions(plan).length;
	if (open) return `The plan has ${count(open, "open question")}. Answer or defer first, in review or in the file.`;

	if (plan.order.problems.length) return plan.order.problems.slice(0, MAX_NAMED).join("\n");

	const unclear = plan.unclearChecks.filter(({ step }) => plan.steps[step - 1]?.state !== "done");
	if (!unclear.length) return undefined;
	const advice = "Leave only commands in backticks there, which pass by exiting 0, or fix it in review.";
	return [...unclear.slice(0, MAX_NAMED).map(describeUnclear), advice].join("\n");
}

/** It is a conflict if the file is no longer the text that was `shown`. */
export async function approvePlan(
	workspace: Workspace,
	file: string,
	shown: Plan,
	{ notes = [], withoutIds }: ApprovalOptions = {},
): Promise<Plan> {
	const plan = await editPlan(workspace, file, (now) => {
		if (planText(now) !== planText(shown))
			throw new GroundworkError("conflict", "The plan changed while you were reading it. Review it again.");
		const obstacle = approvalObstacle(now);
		if (obstacle) throw new GroundworkError("invalid", obstacle);
		return [...(withoutIds ? [] : mintIds(now)), ...addNotes(now, notes)];
	});

	await changeHistory(workspace, file, (history) => {
		history.approval = { text: plan.text, at: Date.now() };
	});
	return plan;
}

/** Writes the user's note into the plan. The approval takes in that note, and no other change to the file. */
export async function addApprovedNote(workspace: Workspace, file: string, note: string): Promise<void> {
	await editPlan(workspace, file, (now) => addNotes(now, [note]));
	await changeHistory(workspace, file, ({ approval }) => {
		if (approval) approval.text = applySplices(approval.text, addNotes(parsePlan(approval.text), [note]));
	});
}

/** The engine asks after every reply, and the approved text seldom changes. */
let lastApproved: { text: string; terms: string } | undefined;

export function approvalOf(workspace: Workspace, file: string, plan: Plan): Approval {
	const text = readHistory(workspace, file).approval?.text;
	if (text === undefined) return { kind: "none" };
	if (text === plan.text) return { kind: "approved" };

	if (lastApproved?.text !== text) lastApproved = { text, terms: approvalTerms(parsePlan(text)) };
	const terms = approvalTerms(plan);
	return terms === lastApproved.terms
		? { kind: "approved" }
		: { kind: "changed", diff: diffText(lastApproved.terms, terms) };
}

/** Whether the plan's checks may run. */
export function isApproved(workspace: Workspace, file: string, plan: Plan): boolean {
	return approvalOf(workspace, file, plan).kind === "approved" && !approvalObstacle(plan);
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
			const kept = step.id ? current.get(step.id) : undefined;
			const state = kept?.state ?? (done.includes(step.id ?? "") ? "done" : step.state);
			return setStepState(approved, step, state, (kept ?? step).blocked);
		});
		return applySplices(approved.text, states);
	});
}
