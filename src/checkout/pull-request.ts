// Pushes a worktree's branch and opens a pull request for it through `gh`.
import { existsSync } from "node:fs";
import path from "node:path";
import { errorCode, GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import { runProgram } from "../workspace/programs.ts";

interface Branch {
	/** The user's checkout. */
	top: string;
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

export async function remoteFor(top: string): Promise<string> {
	const remotes = (await git(top, ["remote"])).split("\n").filter(Boolean);
	const remote = remotes.includes("origin") ? "origin" : remotes[0];
	if (remote) return remote;
	throw new GroundworkError("invalid", "There is no git remote to open a pull request on. Add one, or do without.");
}

/** Throws if the work could be done and its pull request then not be opened, for want of a remote or of `gh`. */
export async function requirePullRequests(top: string): Promise<void> {
	await remoteFor(top);
	const folders = process.env.PATH?.split(path.delimiter) ?? [];
	if (folders.some((folder) => ["gh", "gh.exe"].some((name) => existsSync(path.join(folder, name))))) return;
	throw new GroundworkError("invalid", "A pull request needs gh, which is not installed. Install it, or do without.");
}

/** Gives its address. The `pre-push` hook is to see this work, so it has run in the copy by now. */
export async function openPullRequest(
	{ top, branch, baseBranch }: Branch,
	{ title, body, isDraft, url, signal }: PullRequest,
): Promise<string> {
	const remote = await remoteFor(top);
	await git(top, ["push", "--quiet", "--no-verify", "--set-upstream", remote, branch], { signal });
	const isShared = baseBranch && (await git(top, ["branch", "--remotes", "--list", `${remote}/${baseBranch}`]));
	const base = isShared ? ["--base", baseBranch] : [];
	if (url) {
		await updatePullRequest(top, { url, body, isDraft, signal });
		return url;
	}
	const args = ["create", "--head", branch, ...base, ...(isDraft ? ["--draft"] : []), "--title", title];
	return gh(
		top,
		[...args, "--body", body.slice(0, MAX_BODY)],
		`${branch} is pushed, but no pull request was opened`,
		signal,
	);
}

/** It may be made a draft again. To mark it as ready is up to a person. */
export async function updatePullRequest(
	cwd: string,
	{ url, body, isDraft, signal }: { url: string; body: string; isDraft?: boolean; signal?: AbortSignal },
): Promise<void> {
	const failure = `${url} was not brought up to date`;
	if (isDraft) await gh(cwd, ["ready", url, "--undo"], failure, signal);
	await gh(cwd, ["edit", url, "--body", body.slice(0, MAX_BODY)], failure, signal);
}

async function gh(cwd: string, args: string[], failure: string, signal?: AbortSignal): Promise<string> {
	try {
		return (await runProgram("gh", ["pr", ...args], { cwd, signal })).stdout.trim();
	} catch (error) {
		const reason = errorCode(error) === "ENOENT" ? "gh is not installed" : (error as { stderr?: string }).stderr;
		throw new GroundworkError("invalid", `${failure}: ${reason}`);
	}
}
