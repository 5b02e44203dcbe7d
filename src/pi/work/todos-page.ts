// What `/todos` shows: the steps as they stand, or the timeline of this session.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { planTitle } from "../../plan/folder.ts";
import { openQuestions, type Step } from "../../plan/parse.ts";
import type { StepProgress } from "../../run/run.ts";
import { describeProgress, describeProof } from "../../service/plans.ts";
import { describeResultOfCheck } from "../../service/report.ts";
import { count } from "../../workspace/text.ts";
import { BRIEFING, type BriefingDetails } from "../briefing.ts";
import type { Followed } from "../current-plan.ts";
import { NOTE, type Note } from "../note.ts";
import { GAP, joinBlocks, STATE_LOOK, stepLabel, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page } from "../screens/page.ts";
import { type State, watchOf } from "../state.ts";

export type TodoAction =
	| "close"
	| "focus"
	| "run"
	| "retry"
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
	| "checks"
	| "handoff"
	| "new";

function stepBlock(step: Step, progress: StepProgress, pinned: boolean): Block {
	const { state, blocked, results, doubts } = progress;
	const { icon, color } = STATE_LOOK[state];
	const tags = [describeProof(progress), !step.id && "no id", pinned && "pinned"].filter(Boolean).join(", ");
	const failed = state === "open" ? results.find(({ passed }) => !passed) : undefined;
	return joinBlocks(
		[
			textBlock(`${stepLabel(step)}${tags && ` (${tags})`}`, color, `${icon} `),
			...step.subtasks.map(({ title, done }) =>
				textBlock(title, "muted", `    ${STATE_LOOK[done ? "done" : "open"].icon} `),
			),
			...doubts.flatMap(({ message, isAccepted }) => (isAccepted ? [] : textBlock(message, "warning", "    ! "))),
			...(blocked ? [textBlock(blocked, "warning", "    blocked: ")] : []),
			...(failed ? [textBlock(describeResultOfCheck(failed), "error", "    ✗ ")] : []),
		],
		stepLabel(step),
	);
}

export function todosPage(followed: Followed & { isApproved: boolean }, state: State): Page<TodoAction> {
	const { workspace, file, name, plan, focus, steps, progress, drift, run, branch, isApproved } = followed;
	// While executing, a step's review or the verification is still to come.
	const complete = state.mode.kind !== "executing" && progress.total > 0 && progress.done === progress.total;
	const pending = Number(!complete && !isApproved) + Number(run?.waiting?.kind === "review");
	const questions = openQuestions(plan).length;
	const missing = plan.steps.filter(({ id }) => !id).length;
	const suggests = complete && workspace.settings.suggestNextPlan;
	const actions: (Action<TodoAction> | false | 0 | undefined)[] = [
		suggests && { id: "new", key: "n", label: "Start a new plan", bar: true },
		{ id: "focus", key: "f", label: "Focus", long: "Focus on a step", bar: true, onRow: true },
		run?.waiting?.kind === "blocked" && {
			id: "retry",
			key: "y",
			label: "Retry",
			long: "Retry the blocked step",
			bar: true,
		},
		!complete && { id: "run", key: "r", label: "Run", long: "Run the plan", bar: true },
		state.mode.kind === "executing" && { id: "stop", key: "s", label: "Stop", long: "Stop the loop", bar: true },
		{ id: "review", key: "v", label: "Review", long: "Review the plan", bar: true },
		{ id: "tick", key: "x", label: "tick", long: "Tick or untick a step", onRow: true },
		{ id: "block", key: "b", label: "block", long: "Block or unblock a step", onRow: true },
		{ id: "checks", key: "k", label: "checks", long: "Show the checks" },
		!!run?.way && progress.done > 0 && { id: "handoff", key: "h", label: "hand-off", long: "Show the hand-off" },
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
			describeProgress(progress),
			branch && `on ${branch}`,
			watchOf(state) && focus && `Auto · Step ${focus.number}/${plan.steps.length}`,
			pending && count(pending, "pending approval"),
			questions && count(questions, "open question"),
		].flatMap((fact) => fact || []),
		blocks: [
			...(suggests ? [textBlock("Plan complete. Every step is done; draft the next plan?", "success"), GAP] : []),
			...steps.flatMap((known, index) =>
				plan.steps[index] ? stepBlock(plan.steps[index], known, known.number === focus?.number) : [],
			),
			...(drift.length ? [GAP, textBlock(drift.slice(0, 30).join(", "), "warning", "Drift: ")] : []),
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
