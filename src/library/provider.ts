// The contract between the dispatcher and a backend. It is pi-ultraplan's, so providers written for that still fit.
import type { ExecResult, PlanArtifact } from "../run/run.ts";
import type { ExecuteOptions } from "../service/execute.ts";

export type Phase =
	| "idle"
	| "launching"
	| "running"
	| "needs_input"
	| "awaiting_approval"
	| "approved"
	| "executing"
	| "done"
	| "failed"
	| "killed";

export interface LaunchOpts {
	prompt: string;
	/** A draft to refine. */
	seedPlan?: string;
	mode: "plan" | "execute";
	model?: string;
	repoRoot?: string;
	/** Aborted when the job is stopped or times out. */
	signal: AbortSignal;
}

export interface PollResult {
	phase: Phase;
	/** The plan, from the gate on. */
	artifact?: PlanArtifact;
	/** Progress while running; else the reason for the phase. */
	detail?: string;
}

export type ExecuteOpts = ExecuteOptions;

export interface AgentProvider {
	readonly name: string;
	readonly defaultModel: string;
	/** Whether a job can start now, and if not, why. */
	checkEligibility(): Promise<{ ok: boolean; reasons: string[] }>;
	/** Starts a job and returns without waiting for it. */
	launch(opts: LaunchOpts): Promise<{ sessionId: string; url?: string }>;
	poll(sessionId: string): Promise<PollResult>;
	approve(sessionId: string): Promise<void>;
	reject(sessionId: string, note?: string): Promise<void>;
	/** Halts a job. It may be called for one that has already ended. */
	cancel(sessionId: string): Promise<void>;
	execute?(sessionId: string, opts?: ExecuteOpts): Promise<ExecResult>;
}
