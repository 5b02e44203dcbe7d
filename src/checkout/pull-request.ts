// Pushes a worktree's branch and opens a pull request for it through `gh`.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { errorCode, GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";

interface PullRequest {
	/** The worktree, and the user's checkout. */
	top: string;
	source: string;
	branch: string;
	baseBranch: string;
	title: string;
	body: string;
	signal: AbortSignal;
}

/** Gives its address. */
export async function openPullRequest({
	top,
	source,
	branch,
	baseBranch,
	title,
	body,
	signal,
}: PullRequest): Promise<string> {
	const remotes = (await git(top, ["remote"])).split("\n").filter(Boolean);
	const remote = remotes.includes("origin") ? "origin" : remotes[0];
	if (!remote) throw new GroundworkError("invalid", "There is no git remote to open a pull request on.");
	// The pre-push hook is to see this work, but a relative address holds only in the user's checkout.
	const isRelative = (await git(top, ["remote", "get-url", remote])).startsWith(".");
	await git(isRelative ? source : top, ["push", "--quiet", "--set-upstream", remote, branch], { signal });
	const isShared = baseBranch && (await git(top, ["branch", "--remotes", "--list", `${remote}/${baseBranch}`]));
	const base = isShared ? ["--base", baseBranch] : [];
	const args = ["pr", "create", "--head", branch, ...base, "--title", title, "--body", body.slice(0, 30_000)];
	try {
		return (await promisify(execFile)("gh", args, { cwd: top, signal })).stdout.trim();
	} catch (error) {
		const reason = errorCode(error) === "ENOENT" ? "gh is not installed" : (error as { stderr?: string }).stderr;
		throw new GroundworkError("invalid", `${branch} is pushed, but no pull request was opened: ${reason}`);
	}
}
