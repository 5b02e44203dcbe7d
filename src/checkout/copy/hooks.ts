// Runs the user's git hooks in a copy. Whatever they stash, format or add, they find only the copy's files.
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { quote } from "../../guard/shell/words.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { askGit, joinNul, splitNul } from "../../workspace/git.ts";
import { type Place, runCheck } from "../check.ts";
import type { CheckResult } from "../check-result.ts";
import { look } from "../entries.ts";
import type { Refusal } from "../outcomes.ts";
import { identityIn } from "../write-commit.ts";
import { hooksFolder, type ProjectCopy } from "./project-copy.ts";

const HOOKS = ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
const HOOK_SECONDS = 1800;

const MESSAGE_FILE = "GROUNDWORK_MESSAGE";
const IN_TOP = 'cd "$(git rev-parse --show-toplevel)"';
const COMMIT = `${IN_TOP} && git commit --quiet --allow-empty --no-gpg-sign --file=.git/${MESSAGE_FILE}`;
const TRY_MESSAGE = `${IN_TOP} && "$(git rev-parse --git-path hooks)/commit-msg" .git/${MESSAGE_FILE}`;

/** A hook that is not executable has refused nothing. */
const hasRefused = ({ passed, outcome }: CheckResult): boolean => !passed && outcome !== "exit 126";

function idOf(copy: ProjectCopy, name: string): Promise<string | undefined> {
	return askGit(copy.top, ["rev-parse", "-q", "--verify", name]);
}

export async function hasHooks(top: string): Promise<boolean> {
	const [folder, configured] = await Promise.all([
		hooksFolder(top),
		askGit(top, ["config", "--get-regexp", "^hook\\."]),
	]);
	return configured !== undefined || HOOKS.some((name) => existsSync(path.join(folder, name)));
}

export async function stagePaths(copy: ProjectCopy, paths: string[]): Promise<void> {
	// A file may have given way to a folder, whose own files are among the paths.
	const isPlainFolder = (name: string): boolean =>
		!!look(path.join(copy.top, name))?.isDirectory() && !look(path.join(copy.top, name, ".git"));
	const { gone = [], others = [] } = Object.groupBy(paths, (name) => (isPlainFolder(name) ? "gone" : "others"));

	const update = (flags: string[], names: string[]) =>
		copy.git(["update-index", ...flags, "-z", "--stdin"], { input: joinNul(names) });
	if (gone.length) await update(["--force-remove"], gone);
	if (others.length) await update(["--add", "--remove", "--replace"], others);
}

/**
 * Commits what is staged, which is `paths`, with the first of `messages` that the hooks accept. Gives what they said if
 * they refuse.
 */
export async function commitWithHooks(
	copy: ProjectCopy,
	place: Place,
	{ paths, messages, signal }: { paths: string[]; messages: string[]; signal?: AbortSignal },
): Promise<Refusal | undefined> {
	const [message = "", ...others] = messages;
	const env = { ...place.redirection?.env, ...(await identityIn(copy.top)) };
	const run = (command: string) => {
		writeFileSync(path.join(copy.top, ".git", MESSAGE_FILE), `${message}\n`);
		const redirection = { ...place.redirection, env };
		return runCheck(command, { ...place, redirection, timeoutSeconds: HOOK_SECONDS, signal });
	};

	const before = await copy.git(["write-tree"]);
	const [stash, parent] = await Promise.all([idOf(copy, "refs/stash"), idOf(copy, "HEAD")]);
	const hasStashed = async (): Promise<boolean> => (await idOf(copy, "refs/stash")) !== stash;

	let result = await run(COMMIT);
	// A formatting hook mends the files and fails, and passes the next time.
	if (!result.passed && !(await hasStashed())) {
		await stagePaths(copy, paths);
		if ((await copy.git(["write-tree"])) !== before) result = await run(COMMIT);
	}

	const flags = ["--root", "-r", "-z", "--name-only", "--no-commit-id"];
	const taken = new Set(result.passed ? splitNul(await copy.git(["diff-tree", ...flags, "HEAD"])) : []);
	const isInStash = paths.some((name) => !taken.has(name)) && (await hasStashed());
	if (isInStash || (result.passed && !taken.size)) {
		if (parent) await copy.git(["update-ref", "HEAD", parent]);
		await copy.git(["read-tree", "-u", "--reset", before.trim()]);
		return { output: `${result.output}\nThe hook stashed the work, or took all of it out of the commit.`.trim() };
	}
	if (result.passed) return undefined;
	if (result.outcome !== "exit 1") throw new Error(`git commit failed (${result.outcome}): ${result.output}`);

	const hasMessageHook = existsSync(path.join(await hooksFolder(copy.top), "commit-msg"));
	const tried = hasMessageHook ? await run(TRY_MESSAGE) : undefined;
	if (!tried || !hasRefused(tried)) return { output: result.output };

	const refusal = { output: tried.output.slice(-1000), message };
	if (!others.length) return refusal;
	const next = await commitWithHooks(copy, place, { paths, messages: others, signal });
	return next?.message ? refusal : next;
}

/** What the hooks have made of the commit. */
export async function lastCommit(copy: ProjectCopy): Promise<{ tree: string; message: string }> {
	const [tree = "", message = ""] = (await copy.git(["log", "-1", "--no-show-signature", "--format=%T%x00%B"])).split(
		"\0",
	);
	return { tree, message };
}

/** Throws if the `pre-push` hook refuses to have `branch` pushed to `remote`. */
export async function passPushHook(
	copy: ProjectCopy,
	place: Place,
	{ remote, url, branch, signal }: { remote: string; url: string; branch: string; signal: AbortSignal },
): Promise<void> {
	const { top } = copy.project;
	if (!existsSync(path.join(await hooksFolder(copy.top), "pre-push"))) return;

	const ref = `refs/heads/${branch}`;
	const [tip = "", pushed] = await Promise.all([
		askGit(top, ["rev-parse", "--verify", ref]),
		askGit(top, ["rev-parse", "-q", "--verify", `refs/remotes/${remote}/${branch}`]),
	]);
	const line = quote(`${ref} ${tip} ${ref} ${pushed ?? "0".repeat(tip.length)}`);
	const command = `${IN_TOP} && "$(git rev-parse --git-path hooks)/pre-push" ${quote(remote)} ${quote(url)} <<< ${line}`;
	const result = await copy.whilePushing(() => runCheck(command, { ...place, timeoutSeconds: HOOK_SECONDS, signal }));
	if (!hasRefused(result)) return;
	throw new GroundworkError("conflict", `Your pre-push hook refuses ${branch} (${result.outcome}):\n${result.output}`);
}
