// Draws a review: the plan, what changed in it, what the repo and the panel say about it, and what approval lets run.

import { nameNumbers } from "../../plan/graph.ts";
import { afterFields } from "../../plan/order.ts";
import type { Step } from "../../plan/parse.ts";
import { stepTerms } from "../../plan/terms.ts";
import { describeNeeds, describeOrder, dueSteps } from "../../service/order-report.ts";
import { describeProgress, describeProof } from "../../service/plans.ts";
import { describeVerdict } from "../../service/report.ts";
import type { PlannedCheck, Review } from "../../service/review.ts";
import { count } from "../../workspace/text.ts";
import {
	diffBlock,
	GAP,
	headingBlock,
	joinBlocks,
	markdownBlock,
	STATE_LOOK,
	stepLabel,
	textBlock,
} from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";

export type View = "plan" | "changes" | "checks";
export type Execute = "execute" | "fresh" | "run" | "background";
export type Edit = "drop" | "edit" | "restore" | "fix" | "suggested" | "note";
export type ReviewAction = View | Execute | Edit | "stay" | "refine" | "cancel" | "comment" | "try" | "steps";

export interface Shown {
	review: Review;
	view: View;
	/** Whether the diff is from the approved text, and not from the revision that the user saw last. */
	isSinceApproval: boolean;
	comments: Map<Step, string>;
	/** The numbers of the only steps that are to be done. */
	chosen?: number[];
	/** Why the last thing that the user asked for was not done. In a terminal, the page covers the notice of that. */
	refusal?: string;
	/** What Execute does. */
	purpose: Exclude<Execute, "fresh">;
	/** Whether the page can switch views and scroll, as a dialog cannot. */
	paged: boolean;
}

/** Whether a run is at work on the plan in the background, and needs this text approved to go on. */
export function isChangeToLiveRun({ standing, branch, approval }: Review): boolean {
	return standing === "executing" && branch !== undefined && approval.kind !== "approved";
}

/** These come first, since they would stop the run at its end. */
const cannotRun = ({ kind, step }: Review["findings"][number]): boolean => kind === "missing-program" && !step;

function stepBlock(step: Step, review: Review, comment: string | undefined): Block {
	const progress = review.steps[step.number - 1];
	const { state, blocked } = progress ?? step;
	const { icon, color } = STATE_LOOK[state];
	const lead = `${icon} ${step.number}. `;
	const margin = " ".repeat(lead.length);

	const [first = "", ...rest] = stepTerms(step).trimEnd().split("\n");
	const indent = Math.min(...rest.filter(Boolean).map((line) => line.length - line.trimStart().length));
	const body = markdownBlock(
		[first.replace(/^(\d+)\./, "$1\\."), ...rest.map((line) => line.slice(indent))].join("\n"),
	);
	const own: Block = {
		text: lead + body.text.replaceAll("\n", `\n${margin}`),
		render: (width, theme) =>
			body
				.render(Math.max(4, width - lead.length), theme)
				.filter((line) => line.trim())
				.map((line, index) => (index ? margin : theme.fg(color, lead)) + line),
	};

	const warnings = review.findings.filter((finding) => finding.step === step.number).map(({ message }) => message);
	const proof = progress && describeProof(progress);
	// Where its line gives ids, or it has none, its numbers are spelled out.
	const isPlain = afterFields(step).some(({ references }) => references?.join() === step.after.join());
	const needs = !isPlain && describeNeeds(review.plan, step);
	const notes = [
		...(needs ? [textBlock(needs, "muted", margin)] : []),
		...(proof ? [textBlock(proof, "muted", `${margin}done: `)] : []),
		...(blocked ? [textBlock(blocked, "warning", `${margin}blocked: `)] : []),
		...warnings.map((warning) => textBlock(warning, "warning", `${margin}! `)),
		...(comment ? [textBlock(comment, "accent", `${margin}» `)] : []),
	];
	return joinBlocks([own, ...notes], stepLabel(step));
}

function planBlocks(review: Review, comments: Shown["comments"]): Block[] {
	const { text, steps } = review.plan;
	const prose = (from: number, to?: number): Block[] => {
		// The title is in the header already.
		const part = from
			? text.slice(from, to).trim()
			: text
					.slice(0, to)
					.replace(/^\ufeff?# .*/, "")
					.trim();
		return part ? [...(from ? [GAP] : []), markdownBlock(part), GAP] : [];
	};
	const end = (step?: Step): number => step?.lines.at(-1)?.next ?? 0;
	return [
		...steps.flatMap((step, index) => [
			...prose(end(steps[index - 1]), step.lines[0].start),
			stepBlock(step, review, comments.get(step)),
		]),
		...prose(end(steps.at(-1))),
	];
}

export const checkLabel = ({ step }: PlannedCheck): string => (step ? `step ${step}` : "at end");

/** Spelled out, since rendered Markdown can hide what would run. */
function checkBlocks({ checks, suggestedChecks }: Review): Block[] {
	const block = (check: PlannedCheck): Block => textBlock(check.command, "mdCode", `${checkLabel(check).padEnd(8)}$ `);
	const none = textBlock("None. Every step will be done on the agent's word.", "warning");
	const suggested = [
		GAP,
		headingBlock("Suggested checks, which run only if you accept them"),
		...suggestedChecks.map(block),
	];
	return [
		headingBlock("Approval lets these checks run"),
		...(checks.length ? checks.map(block) : [none]),
		...(suggestedChecks.length ? suggested : []),
	];
}

/** What to know before reading: the panel's verdict, where the work is, and what stands in the way. */
function standingBlocks(review: Review, chosen?: number[]): Block[] {
	const { verdict, obstacles, branch, run, findings, plan, steps } = review;
	const order = describeOrder(plan, dueSteps(steps, chosen));
	const blocks = [
		...(verdict ? describeVerdict(verdict) : []).map((line, index) =>
			textBlock(line, index === 0 && verdict?.verdict === "sound" ? "muted" : "warning"),
		),
		...(branch && run?.status !== "done" ? [textBlock(`Its run goes on in a worktree, on ${branch}.`, "muted")] : []),
		...(order ? [textBlock(order, "muted", "Order: ")] : []),
		...findings.filter(cannotRun).map(({ message }) => textBlock(message, "warning", "! ")),
		...(obstacles.execute && !isChangeToLiveRun(review)
			? [textBlock(obstacles.execute, "error", "Cannot execute: ")]
			: []),
	];
	return blocks.length ? [...blocks, GAP] : [];
}

/** The whole review on one page. A dialog may be cut short, so what matters most comes first there. */
export function reviewBlocks(
	review: Review,
	{ paged, chosen, comments = new Map() }: Pick<Shown, "paged"> & Partial<Shown>,
): Block[] {
	const general = review.findings
		.filter((finding) => !finding.step && !cannotRun(finding))
		.map(({ message }) => textBlock(message, "warning", "! "));
	const found = general.length ? [headingBlock("In the repository"), ...general, GAP] : [];
	const body = paged
		? [...planBlocks(review, comments), ...found, ...checkBlocks(review)]
		: [...checkBlocks(review), GAP, ...found, ...planBlocks(review, comments)];
	return [...standingBlocks(review, chosen), ...body];
}

function changesOf({ review: { approval, changes }, isSinceApproval }: Shown): string {
	return isSinceApproval && approval.kind === "changed" ? approval.diff : changes;
}

function blocksOf(shown: Shown): Block[] {
	const { review, view, isSinceApproval, paged } = shown;
	const changes = changesOf(shown);
	const heading = headingBlock(isSinceApproval ? "Changed since you approved it" : "Changed since you last saw it");
	const diff = changes ? [heading, diffBlock(changes), GAP] : [];

	if (!paged) return [...diff, ...reviewBlocks(review, shown)];
	if (view === "checks") return checkBlocks(review);
	if (view === "changes")
		return changes ? diff : [textBlock("Nothing has changed since you last saw this plan.", "muted")];
	return reviewBlocks(review, shown);
}

const EXECUTE_LABELS: Record<Shown["purpose"], string> = {
	execute: "Execute the plan",
	run: "Execute, a session for each step",
	background: "Execute the plan in the background",
};

function actionsOf({ review, view, isSinceApproval, comments, purpose, paged }: Shown): Action<ReviewAction>[] {
	const toggle = (id: View, key: string): Action<ReviewAction> =>
		view === id ? { id: "plan", key, label: "plan" } : { id, key, label: id };
	const sends = comments.size ? ` with ${count(comments.size, "comment")}` : "";
	const showsSteps = view === "plan" || !paged;
	const isInWorktree = purpose === "background";

	const actions: (Action<ReviewAction> | false)[] = [
		{
			id: "execute",
			key: "e",
			label: "Execute",
			long: EXECUTE_LABELS[purpose],
			bar: true,
		},
		{ id: "stay", key: "s", label: "Stay", long: "Stay in plan mode", bar: true },
		{ id: "refine", key: "r", label: "Refine", long: `Refine the plan${sends}`, bar: true },
		{ id: "cancel", key: "c", label: "Cancel", bar: true },
		purpose !== "background" && {
			id: "background",
			key: "b",
			label: "Background",
			long: "Run in the background",
			bar: true,
		},
		review.unclearChecks.length > 0 && { id: "fix", key: "y", label: "fix check", long: "Fix the ambiguous check" },
		paged && toggle("changes", "d"),
		paged && toggle("checks", "k"),
		review.checks.length > 0 && !review.branch && { id: "try", key: "t", label: "try checks", long: "Try the checks" },
		!isInWorktree && { id: "fresh", key: "f", label: "fresh session", long: "Execute in a fresh session" },
		!isInWorktree && { id: "run", key: "a", label: "run by step", long: "Run the plan, a session for each step" },
		review.steps.length > 1 && { id: "steps", key: "p", label: "pick steps", long: "Pick the steps to do" },
		{ id: "note", key: "n", label: "note", long: "Add a note for every step" },
		review.suggestedChecks.length > 0 && {
			id: "suggested",
			key: "g",
			label: "accept check",
			long: "Accept a suggested check",
		},
		showsSteps && { id: "comment", key: "m", label: "comment", long: "Comment on a step", onRow: true },
		showsSteps && { id: "drop", key: "x", label: "drop step", long: "Drop a step", onRow: true },
		{ id: "edit", key: "o", label: "editor", long: "Edit the plan" },
		isSinceApproval && { id: "restore", key: "u", label: "restore approved", long: "Restore the approved plan" },
	];
	return actions.flatMap((action) => action || []);
}

export function reviewPage(shown: Shown): Page<ReviewAction> {
	const { review, view, comments, chosen, purpose, paged } = shown;
	const { title, name, progress, checks, findings } = review;
	const facts = [
		name,
		describeProgress(progress),
		chosen && (chosen.length ? `only ${nameNumbers(chosen)}` : "the picked steps are gone"),
		purpose === "background" && "in the background",
		`${count(checks.length, "check")} will run`,
		findings.length && count(findings.length, "finding"),
		comments.size && count(comments.size, "comment"),
		changesOf(shown) && paged && view !== "changes" && "changed: d shows how",
	];
	return {
		title: `Review plan: ${title}`,
		facts: facts.flatMap((fact) => fact || []),
		blocks: [...(shown.refusal ? [textBlock(shown.refusal, "error"), GAP] : []), ...blocksOf(shown)],
		actions: actionsOf(shown),
	};
}
