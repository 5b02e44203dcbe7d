import { execFile } from "node:child_process";

export interface GitOptions {
	input?: string | Buffer;
	env?: NodeJS.ProcessEnv;
	signal?: AbortSignal;
}

/** Runs git and gives its output. Paths are never patterns, and a read never takes the user's index lock. */
export function git(cwd: string, args: string[], { input, env, signal }: GitOptions = {}): Promise<string> {
	// The user's hooks would inherit it.
	const literal = /^(commit|push|checkout|worktree)$/.test(args[0] ?? "") ? [] : ["--literal-pathspecs"];
	return new Promise((resolve, reject) => {
		const child = execFile(
			"git",
			[...literal, "--no-optional-locks", "-c", "core.quotePath=false", ...args],
			{ cwd, env: { ...process.env, GIT_TERMINAL_PROMPT: "0", ...env }, maxBuffer: 1 << 29, signal },
			(error, stdout, stderr) =>
				error
					? reject(new Error(`git ${args[0]} failed: ${stderr.trim() || stdout.trim() || error.message}`))
					: resolve(stdout),
		);
		// Git may exit before it has read its input; its status then says why.
		child.stdin?.on("error", () => {}).end(input);
	});
}

/** The top of the work tree that holds `cwd`; undefined outside git, or without the program. */
export function gitTop(cwd: string): Promise<string | undefined> {
	return git(cwd, ["rev-parse", "--show-toplevel"]).then(
		(output) => output.replace(/\n$/, ""),
		() => undefined,
	);
}

/** Splits the output of a `-z` command. */
export function splitNul(output: string): string[] {
	return output.split("\0").filter(Boolean);
}

/** Whether the latest stash holds changes to `file`, and the file has had none since. */
export async function isStashed(root: string, file: string): Promise<boolean> {
	const differs = (...commits: string[]): Promise<string> =>
		git(root, ["--literal-pathspecs", "diff", "--name-only", ...commits, "--", file]).catch(() => "");
	return (await differs("refs/stash^", "refs/stash")) !== "" && (await differs("refs/stash^")) === "";
}
