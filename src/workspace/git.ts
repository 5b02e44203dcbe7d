import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import path from "node:path";
import { describeError } from "./errors.ts";

export interface GitOptions {
	input?: string | Buffer;
	env?: NodeJS.ProcessEnv;
	/** Settings for this call, such as `core.hooksPath=/dev/null`. */
	config?: string[];
	signal?: AbortSignal;
	/** An exit status that is an answer, and no failure. */
	mayExitWith?: number;
}

export const NO_HOOKS = "core.hooksPath=/dev/null";
/** Whatever reads git's index otherwise starts the program that the repo names for watching its files. */
export const NO_MONITOR = "core.fsmonitor=false";
/** `-c` cannot set a key that holds an equals sign. `--config-env` can, from a variable. */
const EMPTY_VARIABLE = "GROUNDWORK_EMPTY";

/** Runs git and gives its output. Paths are never patterns, and a read never takes the user's index lock. */
export function gitBytes(cwd: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
	const { input, env, config = [], signal, mayExitWith = 0 } = options;
	const settings = ["core.quotePath=false", ...config].flatMap((setting) => ["-c", setting]);
	return new Promise((resolve, reject) => {
		const child = execFile(
			"git",
			["--literal-pathspecs", "--no-optional-locks", ...settings, ...args],
			{
				cwd,
				env: { ...process.env, GIT_TERMINAL_PROMPT: "0", [EMPTY_VARIABLE]: "", ...env },
				maxBuffer: 2 ** 31,
				encoding: "buffer",
				signal,
				windowsHide: true,
			},
			(error, stdout, stderr) =>
				error && error.code !== mayExitWith
					? reject(new Error(`git ${args[0]} failed: ${`${stderr}`.trim() || `${stdout}`.trim() || error.message}`))
					: resolve(stdout),
		);
		// Git may exit before it has read its input; its status then says why.
		child.stdin?.on("error", () => {}).end(input);
	});
}

export async function git(cwd: string, args: string[], options?: GitOptions): Promise<string> {
	return (await gitBytes(cwd, args, options)).toString();
}

/** For a command that prints one line, or fails if it has no answer. */
export function askGit(cwd: string, args: string[], options?: GitOptions): Promise<string | undefined> {
	return git(cwd, args, options).then(
		(output) => output.replace(/\n$/, ""),
		() => undefined,
	);
}

/** Options for git that turn off its filters, which it runs to compare a file, and which may write, as LFS does. */
export async function withoutFilters(cwd: string): Promise<string[]> {
	const keys = await git(cwd, ["config", "-z", "--name-only", "--get-regexp", "^filter[.]"], { mayExitWith: 1 });
	return splitNul(keys).map((key) => `--config-env=${key}=${EMPTY_VARIABLE}`);
}

/** The top of the work tree that holds `cwd`; undefined outside git, or without the program. */
export function gitTop(cwd: string): Promise<string | undefined> {
	return askGit(cwd, ["rev-parse", "--show-toplevel"]);
}

/** Git's own words, if `cwd` is in a repository that it will not open, as when another user owns it. */
export async function whyGitRefuses(cwd: string): Promise<string | undefined> {
	for (let folder = cwd; !existsSync(path.join(folder, ".git")); folder = path.dirname(folder))
		if (folder === path.dirname(folder)) return undefined;
	return git(cwd, ["rev-parse", "--show-toplevel"]).then(
		() => undefined,
		(error) => describeError(error).replace(/\s+/g, " "),
	);
}

/** Why `gitTop` found nothing. */
export async function describeNoRepo(cwd: string): Promise<string> {
	return (await whyGitRefuses(cwd)) ?? "this folder is not in a git repository";
}

/** Splits the output of a `-z` command. */
export function splitNul(output: string): string[] {
	return output.split("\0").filter(Boolean);
}

/** The input of a `-z` command. */
export function joinNul(names: string[]): string {
	return names.map((name) => `${name}\0`).join("");
}

/** Whether the latest stash holds changes to `file`, and the file has had none since. */
export async function isStashed(root: string, file: string): Promise<boolean> {
	const differs = (...commits: string[]): Promise<string> =>
		git(root, ["diff", "--name-only", ...commits, "--", file]).catch(() => "");
	return (await differs("refs/stash^", "refs/stash")) !== "" && (await differs("refs/stash^")) === "";
}
