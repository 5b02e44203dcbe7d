// What the service asks of the Pi session that a board was opened from.
import type { Answered } from "../plan/answers.ts";
import type { Step } from "../plan/parse.ts";
import type { Settings } from "../workspace/settings.ts";

export interface Feedback {
	note: string;
	comments: { step: Step; text: string }[];
}

/** A method throws a conflict if the session cannot take it now, and then has not called `decide`. */
export interface PiSession {
	/** The file of the session's plan, and whether its agent is at rest. */
	status(): { file?: string; isIdle: boolean };
	/** The model that a run started here plans with. */
	model(): Promise<{ model?: string; thinking?: string }>;
	/** Closes the terminal's review, calls `decide`, and executes the plan in this session. */
	execute(file: string, decide: () => Promise<unknown>): Promise<void>;
	/** The same, with a session for each step. */
	run(file: string, decide: () => Promise<unknown>, watch?: Settings["watch"]): Promise<void>;
	refine(file: string, feedback: Feedback): Promise<void>;
	answer(file: string, decide: () => Promise<Answered[]>): Promise<void>;
	reject(file: string, decide: () => Promise<unknown>, note: string): Promise<void>;
}
