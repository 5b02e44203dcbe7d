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
