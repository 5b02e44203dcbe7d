import path from "node:path";
import { realPath } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Journal, readJournal } from "../journal.ts";

/** What an execution in a worktree has left so far. */
export interface ExecResult {
	mode: "pr" | "patch";
	branch: string;
	/** The worktree, while there is work left in it. */
	worktree?: string;
	patchPath?: string;
	prUrl?: string;
	/** The plan's checks, taken together. `cmd` and `output` are the latest one's. */
	testGate: { ran: boolean; passed: boolean; cmd?: string; output: string };
	/** How many checks failed on the way. */
	repairs: number;
	note?: string;
}

/** The copy of the plan that keeps the progress of the execution in `folder`. */
export const planCopy = (folder: string): string => path.join(folder, "plan.md");

/** The check results and the drift of the execution in `folder`. */
export function executionJournal(workspace: Workspace, folder: string): Journal {
	const store = realPath(folder);
	return readJournal({ ...workspace, store }, planCopy(store));
}
