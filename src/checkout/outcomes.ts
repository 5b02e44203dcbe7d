// What a private copy reports. The run's log holds these, so they are apart from the code that makes them.
import { arr, bool, int, obj, oneOf, opt, type Static, type StaticObject, str } from "@earendil-works/pi-schema";
import { type Change, changeSchema } from "./changes.ts";

/** What a git hook said. `message` is given if it is the commit's message that it refuses. */
export interface Refusal {
	output: string;
	message?: string;
}

/** What came of taking the branch's new commits into a copy. */
export const caughtUp = {
	/** Some of the files that those commits changed. */
	files: arr(str()),
	/** Those that the copy's work has changed too, and what that work now does to them. */
	merged: arr(str()),
	changes: arr(changeSchema),
	/** The paths of each conflict. */
	conflicts: arr(arr(str())),
	/** What git said about them. Absent for earlier conflicts that have not been settled. */
	detail: opt(str()),
};
export type CaughtUp = StaticObject<typeof caughtUp>;

/** What a step has made in its copy and no commit holds, such as installed packages. The other copies need it too. */
export const leftBehindSchema = obj({ copy: int(), paths: arr(str()) });
export type LeftBehind = Static<typeof leftBehindSchema>;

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
	/** The last commit that was put on it. */
	tip: opt(str()),
	worktree: opt(str()),
	patchPath: opt(str()),
	prUrl: opt(str()),
	/** Whether the pull request was ever made a draft. */
	wasDraft: opt(bool()),
	note: opt(str()),
});
export type Output = Static<typeof outputSchema>;
