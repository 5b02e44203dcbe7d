// The lines of a run's log. A line is only a proposal: `fold.ts` decides, from the lines before it, whether it counts.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import type { ProcessMark } from "../workspace/processes.ts";
import type { Config } from "./config.ts";
import type { Cost, ExecResult, PlanArtifact, Run, Task, Verification } from "./run.ts";

export const LOG_VERSION = 1;

/** What was asked for. It holds no key and no address: those come from the environment of whoever starts a worker. */
export interface RunRequest extends Pick<Run, "mode" | "prompt" | "repoRoot"> {
	seedPlan?: string;
	/** The model to use, and whether that is a name at the endpoint rather than one of Pi's. */
	model?: string;
	onEndpoint: boolean;
	/** The model that the environment named at the start. If it names another later, that is a correction. */
	envModel?: string;
	thinking?: string;
	panel: Config["panel"];
	ceiling?: number;
	prices: Config["prices"];
	timeoutMs: number;
	rubric?: string;
	baseline?: boolean;
}

export interface ExecutionRequest {
	/** The approved text, and so the only checks that may run. */
	text: string;
	openPullRequest?: boolean;
	testCmd?: string;
}

/** A plan file is executed at once, with no pipeline before it. */
export type FileExecution = ExecutionRequest & { file: string };

export type TaskLabel = Pick<Task, "name" | "stage" | "lens" | "round">;

/** What people, and tools on their behalf, decide. */
export type Decision = { by: string } & (
	| {
			type: "started";
			version: number;
			request: RunRequest;
			process: ProcessMark;
			execution?: FileExecution;
	  }
	| { type: "approved" | "stopped" }
	| { type: "rejected"; note?: string }
	| { type: "resumed"; attempt: number; process: ProcessMark; execution?: ExecutionRequest }
	| { type: "executing"; attempt: number; process: ProcessMark; execution: ExecutionRequest; override?: string }
	| { type: "refused"; reason: string }
	| { type: "saved"; planFile?: string; exportFile?: string; warning?: string }
);

/** What a worker reports. It counts only while the run is at work on the same attempt. */
export type Report =
	| { type: "spawned"; process: ProcessMark }
	| { type: "progress"; detail: string }
	| ({ type: "task" } & TaskLabel)
	| { type: "task-ended"; name: string; text?: string; error?: string }
	| { type: "call"; call: string; reserved: number }
	| { type: "reply"; call: string; task: string; model: string; cost: Cost; turn?: string; message?: AssistantMessage }
	| { type: "gate"; plan: PlanArtifact; verification: Verification; warnings: string[]; scores?: Run["scores"] }
	| { type: "worked"; result: ExecResult }
	| { type: "done" | "interrupted" }
	| { type: "failed"; error: string };

export type Proposal = Decision | (Report & { attempt: number });

/** `key` lets a writer find its own line. */
export type RunEvent = Proposal & { at: number; key: string };
