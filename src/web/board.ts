// What the API and the pages work on: one project's runs and plans, and whoever acts on a decision about a plan.
import type { Answered } from "../plan/answers.ts";
import type { Step } from "../plan/parse.ts";
import type { StartOptions } from "../service/request.ts";
import type { Runs } from "../service/runs.ts";
import type { Settings } from "../workspace/settings.ts";

export interface Feedback {
	note: string;
	comments: { step: Step; text: string }[];
}

export interface SessionStatus {
	/** The file of the session's plan. */
	file?: string;
	/** Whether its loop is on, be it at work or paused. */
	executing: boolean;
	/** Whether that loop is a run that stops after each step for a person to accept it. */
	watched: boolean;
	idle: boolean;
}

/** The Pi session that the board was opened from. A method throws a conflict if the session cannot take it now. */
export interface PiSession {
	status(): SessionStatus;
	/** The model that a run started here plans with. */
	model(): Promise<Pick<StartOptions, "model" | "thinking">>;
	/** Closes the terminal's review, calls `decide`, and executes the plan in this session. */
	execute(file: string, decide: () => Promise<unknown>): Promise<void>;
	/** The same, with a session for each step. */
	run(file: string, decide: () => Promise<unknown>, watch?: Settings["watch"]): Promise<void>;
	refine(file: string, feedback: Feedback): Promise<void>;
	answer(file: string, decide: () => Promise<Answered[]>): Promise<void>;
	reject(file: string, decide: () => unknown, note: string): Promise<void>;
	stop(file: string): Promise<void>;
}

export interface Board {
	runs: Runs;
	/** Absent when the board stands alone. */
	pi?: PiSession;
}
