// The tools of background runs. Only `ultraplan_plan` is declared until the others are of use.
import type { Session } from "../session.ts";
import { isReadOnly } from "../state.ts";

const text = { type: "string" };
const sessionId = text;
const task = {
	type: "object",
	properties: { id: text, prompt: text, repoRoot: text, rubric: text },
	required: ["id", "prompt"],
};

/** The first parameter of each is required, but for those in OPTIONAL. */
export const TOOLS = {
	plan: ["Plan with a background model panel, if the user asks to.", { prompt: text }],
	status: ["Show a background run and its plan, or list the runs.", { sessionId }],
	reject: ["Reject a run's plan, if the user asks to. Later runs see the note.", { sessionId, note: text }],
	stop: ["Stop a run.", { sessionId }],
	audit: ["List the latest decisions on runs.", { limit: { type: "integer", minimum: 1 } }],
	approve: ["Ask the user to approve a run's plan.", { sessionId }],
	execute: [
		"Execute an approved run in a git worktree.",
		{ sessionId, openPullRequest: { type: "boolean" }, testCmd: text },
	],
	eval: [
		"Ask the user to let a judge score the panel on tasks.",
		{ tasks: { type: "array", items: task }, baseline: { type: "boolean" } },
	],
} as const;
export type ToolName = keyof typeof TOOLS;

export const OPTIONAL = ["status", "audit"];
export const NOT_WHILE_PLANNING = ["approve", "execute", "eval"];

/** Declares the other tools, all at once since each change misses the prompt cache. */
export function offerTools({ pi, state }: Session): void {
	const active = pi.getActiveTools();
	const wanted = Object.keys(TOOLS).filter(
		(name) => name !== "plan" && !(isReadOnly(state) && NOT_WHILE_PLANNING.includes(name)),
	);
	const missing = wanted.map((name) => `ultraplan_${name}`).filter((name) => !active.includes(name));
	if (missing.length > 0 && active.includes("ultraplan_plan")) pi.setActiveTools([...active, ...missing]);
}
