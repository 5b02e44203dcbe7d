// What the review shows: the plan, what changed in it, what the repo says about it, and what approval lets run.
import { planTitle } from "../../plan/folder.ts";
import type { Plan, Step } from "../../plan/parse.ts";
import { stepTerms } from "../../plan/terms.ts";
import type { Finding } from "../../project/grounding.ts";
import { count } from "../../workspace/text.ts";
import { type CurrentPlan, progressText } from "../current-plan.ts";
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
export type ReviewAction =
	View | "execute" | "stay" | "refine" | "cancel" | "fresh" | "run" | "comment" | "drop" | "edit" | "restore";

export interface Shown {
	current: CurrentPlan;
	view: View;
	findings: Finding[];
	/** The diff from the approved text if the plan has left it, else from the revision that the user last saw. */
	changes: string;
	unapproved: boolean;
	comments: Map<Step, string>;
	/** Whether the review was opened to start a run. */
	forRun: boolean;
	/** Whether the page can switch views and scroll, as a dialog cannot. */
	paged: boolean;
}

function stepBlock(step: Step, { comments, findings }: Shown): Block {
	const { icon, color } = STATE_LOOK[step.state];
	const lead = `${icon} ${step.number}. `;
	const margin = " ".repeat(lead.length);
	const [first = "", ...rest] = stepTerms(step).trimEnd().split("\n");
	const indent = Math.min(...rest.filter(Boolean).map((line) => line.length - line.trimStart().length));
	const body = markdownBlock(
		[first.replace(/^(\d+)\./, "$1\\."), ...rest.map((line) => line.slice(indent))].join("\n"),
	);
	const comment = comments.get(step);
	const notes = [
		...(step.blocked ? [textBlock(step.blocked, "warning", `${margin}blocked: `)] : []),
		...findings
			.filter((finding) => finding.step === step.number)
			.map(({ message }) => textBlock(message, "warning", `${margin}! `)),
		...(comment ? [textBlock(comment, "accent", `${margin}» `)] : []),
	];
	const own: Block = {
		text: lead + body.text.replaceAll("\n", `\n${margin}`),
		render: (width, theme) =>
			body
				.render(Math.max(4, width - lead.length), theme)
				.filter((line) => line.trim())
				.map((line, index) => (index ? margin : theme.fg(color, lead)) + line),
	};
	return joinBlocks([own, ...notes], stepLabel(step));
}

function planBlocks(shown: Shown): Block[] {
	const { text, steps } = shown.current.plan;
	const prose = (from: number, to?: number): Block[] => {
		// The title is in the header already.
		const part = text
			.slice(from, to)
			.replace(from ? /^$/ : /^\ufeff?# .*/, "")
			.trim();
		return part ? [...(from ? [GAP] : []), markdownBlock(part), GAP] : [];
	};
	const end = (step?: Step): number => step?.lines.at(-1)?.next ?? 0;
	return [
		...steps.flatMap((step, index) => [...prose(end(steps[index - 1]), step.lines[0].start), stepBlock(step, shown)]),
		...prose(end(steps.at(-1))),
	];
}

function checksOf({ steps, verification }: Plan): { lead: string; command: string }[] {
	return [
		...steps.flatMap(({ number, checks, state }) =>
			state === "done" ? [] : checks.map((command) => ({ lead: `step ${number}`, command })),
		),
		...verification.checks.map((command) => ({ lead: "at end", command })),
	];
}

function checkBlocks(plan: Plan): Block[] {
	const checks = checksOf(plan).map(({ lead, command }) => textBlock(command, "mdCode", `${lead.padEnd(8)}$ `));
	const none = textBlock("None. Every step will be done on the agent's word.", "warning");
	return [headingBlock("Approval lets these checks run"), ...(checks.length ? checks : [none])];
}

function blocksOf(shown: Shown): Block[] {
	const { view, changes, unapproved, findings, current, paged } = shown;
	const heading = headingBlock(unapproved ? "Changed since you approved it" : "Changed since you last saw it");
	const diff = changes
		? [heading, diffBlock(changes), GAP]
		: [textBlock("Nothing has changed since you last saw this plan.", "muted")];
	if (paged && view === "changes") return diff;
	if (paged && view === "checks") return checkBlocks(current.plan);
	const general = findings.filter(({ step }) => !step).map(({ message }) => textBlock(message, "warning", "! "));
	const found = general.length ? [headingBlock("In the repository"), ...general, GAP] : [];
	// A dialog may be cut short, so what matters most comes first there.
	if (!paged) return [...(changes ? diff : []), ...checkBlocks(current.plan), GAP, ...found, ...planBlocks(shown)];
	return [...planBlocks(shown), ...found, ...checkBlocks(current.plan)];
}

export function reviewPage(shown: Shown): Page<ReviewAction> {
	const { current, view, changes, unapproved, findings, comments, forRun, paged } = shown;
	const { plan, file, name } = current;
	const toggle = (id: View, key: string): Action<ReviewAction> =>
		view === id ? { id: "plan", key, label: "plan" } : { id, key, label: id };
	const sends = comments.size ? ` with ${count(comments.size, "comment")}` : "";
	const onSteps: Action<ReviewAction>[] = [
		{ id: "comment", key: "m", label: "comment", long: "Comment on a step", onRow: true },
		{ id: "drop", key: "x", label: "drop step", long: "Drop a step", onRow: true },
	];
	return {
		title: `Review plan: ${planTitle(plan, file)}`,
		facts: [
			name,
			progressText(plan),
			`${count(checksOf(plan).length, "check")} will run`,
			findings.length && count(findings.length, "finding"),
			comments.size && count(comments.size, "comment"),
			changes && paged && view !== "changes" && "changed: d shows how",
		].flatMap((fact) => fact || []),
		blocks: blocksOf(shown),
		actions: [
			{
				id: "execute",
				key: "e",
				label: "Execute",
				long: forRun ? "Execute, a session for each step" : "Execute the plan",
				bar: true,
			},
			{ id: "stay", key: "s", label: "Stay", long: "Stay in plan mode", bar: true },
			{ id: "refine", key: "r", label: "Refine", long: `Refine the plan${sends}`, bar: true },
			{ id: "cancel", key: "c", label: "Cancel", bar: true },
			...(paged ? [toggle("changes", "d"), toggle("checks", "k")] : []),
			{ id: "fresh", key: "f", label: "fresh session", long: "Execute in a fresh session" },
			{ id: "run", key: "a", label: "run by step", long: "Run the plan, a session for each step" },
			...(view === "plan" || !paged ? onSteps : []),
			{ id: "edit", key: "o", label: "editor", long: "Edit the plan" },
			...(unapproved
				? [{ id: "restore" as const, key: "u", label: "restore approved", long: "Restore the approved plan" }]
				: []),
		],
	};
}
