// Pushes a worktree's branch and opens a pull request for it through `gh`.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { errorCode, GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";

interface Branch {
	/** The worktree, and the user's checkout. */
	top: string;
	source: string;
	branch: string;
	baseBranch: string;
}

export interface PullRequest {
	title: string;
	body: string;
	isDraft: boolean;
	/** If it has been opened already, it is brought up to date. */
	url?: string;
	signal: AbortSignal;
}

/** GitHub takes 65,536 characters, and Windows half as many on a command line. */
const MAX_BODY = 30_000;

/** Gives its address. */
export async function openPullRequest(
	{ top, source, branch, baseBranch }: Branch,
	{ title, body, isDraft, url, signal }: PullRequest,
): Promise<string> {
	const remotes = (await git(top, ["remote"])).split("\n").filter(Boolean);
	const remote = remotes.includes("origin") ? "origin" : remotes[0];
	if (!remote) throw new GroundworkError("invalid", "There is no git remote to open a pull request on.");
	// The pre-push hook is to see this work, but a relative address holds only in the user's checkout.
	const isRelative = (await git(top, ["remote", "get-url", remote])).startsWith(".");
	await git(isRelative ? source : top, ["push", "--quiet", "--set-upstream", remote, branch], { signal });
	const isShared = baseBranch && (await git(top, ["branch", "--remotes", "--list", `${remote}/${baseBranch}`]));
	const base = isShared ? ["--base", baseBranch] : [];
	const text = ["--title", title, "--body", body.slice(0, MAX_BODY)];
	const gh = async (...args: string[]): Promise<string> =>
		(await promisify(execFile)("gh", ["pr", ...args], { cwd: top, signal })).stdout.trim();

	try {
		if (!url) return await gh("create", "--head", branch, ...base, ...(isDraft ? ["--draft"] : []), ...text);
		if (isDraft) await gh("ready", url, "--undo");
		await gh("edit", url, ...text);
		return url;
	} catch (error) {
		const reason = errorCode(error) === "ENOENT" ? "gh is not installed" : (error as { stderr?: string }).stderr;
		throw new GroundworkError(
			"invalid",
			`${branch} is pushed, but no pull request was ${url ? "updated" : "opened"}: ${reason}`,
		);
	}
}
