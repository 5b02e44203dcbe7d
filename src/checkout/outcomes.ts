// What a private copy reports. The run's log holds these, so they are apart from the code that makes them.
import { arr, bool, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Change } from "./changes.ts";

/** What a git hook said. `message` is given if it is the commit's message that it refuses. */
export interface Refusal {
	output: string;
	message?: string;
}

/** What a private copy has and its branch will not get. */
export interface LeftOut {
	/** Each goes from the entry that the branch has. */
	changes: Change[];
	/** The files that hold the value of a secret variable. */
	withSecrets: string[];
	/** The files in submodules and dependencies that the agent has changed. */
	outOfReach: string[];
}

/** What changed in the user's checkout while the commands of a private copy ran, and where its old contents are. */
export const straySchema = obj({ files: arr(str()), keptIn: opt(str()) });
export type Stray = Static<typeof straySchema>;

/** Where the work is. `worktree` is there while work is left in it. */
export const outputSchema = obj({
	mode: oneOf(["pr", "patch"]),
	branch: str(),
	worktree: opt(str()),
	patchPath: opt(str()),
	prUrl: opt(str()),
	/** Whether the pull request was ever made a draft. */
	wasDraft: opt(bool()),
	note: opt(str()),
});
export type Output = Static<typeof outputSchema>;
