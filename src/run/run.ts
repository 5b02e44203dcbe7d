// What is known of a run. Where the pi-ultraplan package has a name for a status or a field, that name is kept.
import type { ExecResult } from "../execute/worktree/result.ts";

export type { ExecResult };

export type Status =
	| "running"
	| "awaiting_approval"
	| "approved"
	| "rejected"
	| "executing"
	| "done"
	| "failed"
	| "killed"
	/** Its process died. `resume` goes on from the log. */
	| "interrupted";

export type Stage = "plan" | "synthesize" | "verify" | "repair" | "baseline" | "judge" | "execute";

export interface Cost {
	usd: number;
	promptTokens: number;
	completionTokens: number;
	/** The part of `promptTokens` that the provider had cached. */
	cachedTokens: number;
	/** Whether a model without a price was used, so that `usd` is too low. */
	unpriced: boolean;
}

/** One model's piece of work: a planner, the synthesis, a verifier in one round, a repair, an executed step. */
export interface Task {
	/** Unique in its run, such as `verify:security:2`. */
	name: string;
	stage: Stage;
	lens?: string;
	round?: number;
	state: "running" | "done" | "failed";
	model?: string;
	startedAt: number;
	endedAt?: number;
	usd: number;
	/** The model's final reply: for a planner, its draft. */
	text?: string;
	error?: string;
}

export interface Vote {
	lens: string;
	sound: boolean;
	issues: string[];
	/** Whether the verifier called one of its issues blocking. */
	blocking: boolean;
}

/** What the last round of verifiers made of the plan at the gate. */
export interface Verification {
	verdict: "sound" | "unsound" | "unverified";
	sound: boolean;
	/** The number of repairs. */
	rounds: number;
	repaired: boolean;
	votes: Vote[];
	mistakenPaths: string[];
}

export interface PlanArtifact {
	/** An ordinary plan, in Markdown. */
	text: string;
	model: string;
	provider: string;
	createdAt: number;
}

export interface Score {
	score: number;
	dimensions: Record<string, number>;
	rationale: string;
	mistakenPaths: number;
}

export interface RunSummary {
	sessionId: string;
	status: Status;
	/** `execute` is a run made for a plan file, and `eval` one that ends with a score instead of the gate. */
	mode: "plan" | "execute" | "eval";
	prompt: string;
	repoRoot: string;
	model?: string;
	/** Once approved: the plan in the plan folder. */
	planFile?: string;
	/** What it is doing now, such as `planning 1/3`. */
	progress?: string;
	error?: string;
	rejectNote?: string;
	cost: Cost;
	startedAt: number;
	updatedAt: number;
}

export interface Run extends RunSummary {
	/** The number of its latest update. Follow it from here to miss nothing. */
	seq: number;
	tasks: Task[];
	drafts: { lens: string; text: string }[];
	plan?: PlanArtifact;
	verification?: Verification;
	/** What else to know at the gate: lost lenses, a fallback, the ceiling. */
	planWarnings: string[];
	/** The copy of the plan that approval exported. */
	exportFile?: string;
	execResult?: ExecResult;
	scores?: { panel: Score; baseline?: Score };
}

/** What followers of a run are told. `seq` counts from 1 and is the same in every process. */
export type RunUpdate = { seq: number; sessionId: string } & (
	| { type: "ready" | "killed" }
	| { type: "phase"; phase: Status; detail?: string }
	| { type: "progress"; detail: string; task?: string }
	| { type: "gate" | "approved"; plan: PlanArtifact }
	| { type: "failed"; reason: string }
);

export interface AuditEntry {
	ts: number;
	event: string;
	sessionId: string;
	/** Who decided, and through what: `ana (cli)`. */
	by: string;
	detail?: string;
}

/** Whether a process should be at work on it. */
export function isWorking(status: Status): boolean {
	return status === "running" || status === "executing";
}

/** Whether it is at work, or waits for the user to decide or to resume. */
export function isUnfinished({ status }: { status: Status }): boolean {
	return isWorking(status) || status === "awaiting_approval" || status === "interrupted";
}

/** A stop is final while planning, but work in a worktree can be taken up again. */
export function isResumable({ status, execResult }: Run): boolean {
	return status === "interrupted" || status === "failed" || (status === "killed" && !!execResult);
}
