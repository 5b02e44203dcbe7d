// What an agent has yet to be told. `prompts.ts` puts it into words.
import type { CheckResult } from "../checkout/check-result.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Doubt } from "./doubts/doubt.ts";
import type { Comment, Remark, ReviewFinding } from "./execution-events.ts";

/** More work for the agent, after the last step. */
export type FollowUp =
	| { kind: "doubted"; step?: string; doubts: Doubt[] }
	| { kind: "reviewed"; findings: ReviewFinding[] }
	| { kind: "commented"; comments: Comment[] };

export type Notice =
	| Remark
	| FollowUp
	| { kind: "waived"; command: string }
	| { kind: "check-edited"; command: string; replacement: string }
	/** `triesLeft` is absent for a doubtful claim, which costs no try. */
	| { kind: "check-failed"; step: string; result: CheckResult; triesLeft?: number }
	| { kind: "commit-refused"; step?: string; output: string }
	| { kind: "changes-asked"; step: string; text: string }
	/** `files` have come into its copy from the branch. */
	| { kind: "caught-up"; step: string; files: string[] }
	/** Without git's `detail`, it is an earlier conflict whose markers are still there. */
	| { kind: "conflict"; step?: string; files: string[]; detail?: string }
	/** A person has spoken while the agent works. Its step is not done until it has heard that. */
	| { kind: "steered"; text: string }
	| { kind: "noted"; notes: string[] }
	| { kind: "retry"; step: string }
	| { kind: "verification-failed"; result: CheckResult }
	| { kind: "validation-failed"; problems: Problem[] }
	| { kind: "answered"; question?: string; text: string }
	| { kind: "needs-approval" | "revised" | "not-revised" | "interrupted" };

/** Whether the agent said that it was finished and has yet to hear that it is not. */
export function isFailure({ kind }: Notice): boolean {
	return ["check-failed", "doubted", "commit-refused", "conflict", "verification-failed", "validation-failed"].includes(
		kind,
	);
}
