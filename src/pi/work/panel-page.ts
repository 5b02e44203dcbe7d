// What the panel shows: the steps as they stand, or the timeline of this session.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { lastWork } from "../../execute/by-hand.ts";
import { doneLabel, type Journal, readJournal } from "../../execute/journal.ts";
import { planTitle } from "../../plan/folder.ts";
import { openQuestions, type Step } from "../../plan/parse.ts";
import { approvalOf } from "../../plan/revisions.ts";
import { count } from "../../workspace/text.ts";
import { BRIEFING, type BriefingDetails } from "../briefing.ts";
import { type CurrentPlan, progressText } from "../current-plan.ts";
import type { Note } from "../events.ts";
import { GAP, joinBlocks, STATE_LOOK, stepLabel, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";
import { type State, watchOf } from "../state.ts";
import { NOTE, resultText } from "./notes.ts";

export type PanelAction =
	| "close"
	| "focus"
	| "run"
	| "stop"
	| "review"
	| "tick"
	| "block"
	| "edit"
	| "undo"
	| "mint"
	| "mint-one"
	| "unpin"
	| "timeline"
	| "new";

function stepBlock(step: Step, journal: Journal, pinned: boolean): Block {
	const { icon, color } = STATE_LOOK[step.state];
	const tags = [doneLabel(journal, step), !step.id && "no id", pinned && "pinned"].filter(Boolean).join(", ");
	const failed =
		step.state === "open" ? journal.steps[step.id ?? ""]?.results?.find(({ passed }) => !passed) : undefined;
	return joinBlocks(
		[
			textBlock(`${stepLabel(step)}${tags && ` (${tags})`}`, color, `${icon} `),
			...step.subtasks.map(({ title, done }) =>
				textBlock(title, "muted", `    ${STATE_LOOK[done ? "done" : "open"].icon} `),
			),
			...(step.blocked ? [textBlock(step.blocked, "warning", "    blocked: ")] : []),
			...(failed ? [textBlock(resultText(failed), "error", "    ✗ ")] : []),
		],
		stepLabel(step),
	);
}

export function panelPage({ workspace, file, name, plan, focus }: CurrentPlan, state: State): Page<PanelAction> {
	const journal = readJournal(workspace, file);
	const work = lastWork(workspace, file);
	const unreviewed = watchOf(state) && watchOf(state) !== "checks" && work && !work.accepted;
	// While executing, a step's review or the verification is still to come.
	const complete =
		state.mode.kind !== "executing" && plan.steps.length > 0 && plan.steps.every((step) => step.state === "done");
	const pending =
		Number(!complete && approvalOf(workspace, file, plan).kind !== "approved") + Number(Boolean(unreviewed));
	const questions = openQuestions(plan).length;
	const missing = plan.steps.filter(({ id }) => !id).length;
	const suggests = complete && workspace.settings.suggestNextPlan;
	const actions: (Action<PanelAction> | false | 0 | undefined)[] = [
		suggests && { id: "new", key: "n", label: "Start a new plan", bar: true },
		{ id: "focus", key: "f", label: "Focus", long: "Focus on a step", bar: true, onRow: true },
		!complete && { id: "run", key: "r", label: "Run", long: "Run the plan", bar: true },
		state.mode.kind === "executing" && { id: "stop", key: "s", label: "Stop", long: "Stop the loop", bar: true },
		{ id: "review", key: "v", label: "Review", long: "Review the plan", bar: true },
		{ id: "tick", key: "x", label: "tick", long: "Tick or untick a step", onRow: true },
		{ id: "block", key: "b", label: "block", long: "Block or unblock a step", onRow: true },
		{ id: "edit", key: "o", label: "editor", long: "Edit the plan" },
		{ id: "undo", key: "u", label: "undo", long: "Undo the last step" },
		missing && { id: "mint", key: "m", label: `Mint missing ids (${missing})` },
		missing && { id: "mint-one", key: "i", label: "mint one id", long: "Mint one id", onRow: true },
		focus && { id: "unpin", key: "p", label: "drop pin", long: "Drop the pin" },
		{ id: "timeline", key: "t", label: "timeline", long: "Show the timeline" },
	];
	return {
		title: `Steps: ${planTitle(plan, file)}`,
		facts: [
			name,
			progressText(plan),
			watchOf(state) && focus && `Auto · Step ${focus.number}/${plan.steps.length}`,
			pending && count(pending, "pending approval"),
			questions && count(questions, "open question"),
		].flatMap((fact) => fact || []),
		blocks: [
			...(suggests ? [textBlock("Plan complete. Every step is done; draft the next plan?", "success"), GAP] : []),
			...plan.steps.map((step) => stepBlock(step, journal, step.number === focus?.number)),
			...(journal.drift.length ? [GAP, textBlock(journal.drift.slice(0, 30).join(", "), "warning", "Drift: ")] : []),
		],
		actions: actions.flatMap((action) => action || []),
	};
}

export function timelinePage(branch: SessionEntry[]): Page<"back"> {
	const blocks = branch.flatMap((entry): Block[] => {
		const lead = `${new Date(entry.timestamp).toTimeString().slice(0, 8)}  `;
		if (entry.type === "custom" && entry.customType === NOTE)
			return [textBlock((entry.data as Note).text, (entry.data as Note).tone, lead)];
		if (entry.type === "message" && entry.message.role === "user") return [textBlock("your message", "text", lead)];
		if (entry.type === "compaction") return [textBlock("compaction", "text", lead)];
		if (entry.type !== "custom_message" || !entry.customType.startsWith("groundwork-")) return [];
		const what =
			entry.customType === BRIEFING
				? (entry.details as BriefingDetails).parts.join(", ")
				: entry.customType.replace("groundwork-", "");
		return [textBlock(`injected: ${what} (${JSON.stringify(entry.content).length} characters)`, "muted", lead)];
	});
	return {
		title: "Timeline of this session",
		blocks: blocks.length ? blocks : [textBlock("Nothing has been injected or checked in this session yet.", "muted")],
		actions: [{ id: "back", key: "t", label: "back", long: "Back" }],
	};
}
