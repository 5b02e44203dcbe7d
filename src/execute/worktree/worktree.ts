// A git worktree and branch for one execution, outside the user's checkout. Opening it again, after a failure or a
// crash, finds the work as it was left.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { errorCode, GroundworkError } from "../../workspace/errors.ts";
import { git, gitTop, splitNul } from "../../workspace/git.ts";
import { readRecord, writeRecord } from "../../workspace/records.ts";

/** Written once the worktree is ready for the first step. */
interface Prepared {
	version: 1;
	base: string;
	/** What the set-up command left that git does not ignore. It is no part of the work. */
	leftOut: string[];
}

export interface WorktreeOptions {
	/** The project's root in the user's checkout. */
	source: string;
	/** A folder of this execution's own. */
	folder: string;
	branch: string;
	/** Installs dependencies in the new project root. */
	setUp(root: string): Promise<void>;
}

/** The commit that a worktree would start from. Throws if there is none. */
export async function startingCommit(root: string): Promise<string> {
	if (!(await gitTop(root)))
		throw new GroundworkError("invalid", `${root} is not in a git repository, so it can have no worktree.`);
	const head = await git(root, ["rev-parse", "--verify", "HEAD"]).catch(() => "");
	if (head) return head.trim();
	throw new GroundworkError("invalid", `${root} has no commits yet. Commit once, and a worktree can start from there.`);
}

export class Worktree {
	readonly top: string;
	/** The project's root inside the worktree. */
	readonly root: string;
	readonly branch: string;
	readonly patch: string;
	readonly #source: string;
	#prepared: Prepared = { version: 1, base: "HEAD", leftOut: [] };

	private constructor({ source, folder, branch }: WorktreeOptions, prefix: string) {
		this.top = path.join(folder, "worktree");
		this.root = path.resolve(this.top, prefix);
		this.branch = branch;
		this.patch = path.join(folder, "changes.patch");
		this.#source = source;
	}

	static async open(options: WorktreeOptions): Promise<Worktree> {
		const { source, folder, branch, setUp } = options;
		const tree = new Worktree(options, (await git(source, ["rev-parse", "--show-prefix"])).replace(/\n$/, ""));
		const record = path.join(folder, "worktree.json");
		const before = existsSync(record) ? readRecord(record, tree.#prepared) : undefined;
		if (before && existsSync(path.join(tree.top, ".git"))) {
			tree.#prepared = before;
			// Only this execution uses this index, so a lock on it was left by a killed process.
			rmSync(path.resolve(tree.top, (await git(tree.top, ["rev-parse", "--git-path", "index.lock"])).trim()), {
				force: true,
			});
			return tree;
		}
		const base = before?.base ?? (await startingCommit(source));
		await tree.remove();
		await git(source, [
			"worktree",
			"add",
			"--quiet",
			...(before ? [tree.top, branch] : ["-B", branch, tree.top, base]),
		]);
		mkdirSync(tree.root, { recursive: true });
		await setUp(tree.root);
		const untracked = await git(tree.top, ["ls-files", "-z", "--others", "--exclude-standard", "--directory"]);
		tree.#prepared = { version: 1, base, leftOut: splitNul(untracked).filter((name) => !tree.#isOwnFolder(name)) };
		writeRecord(record, tree.#prepared);
		return tree;
	}

	async hasChanges(): Promise<boolean> {
		await this.#stage();
		return (await git(this.top, ["diff", "--cached", "--name-only"])) !== "";
	}

	/** Commits all that has changed, if anything has, with the user's hooks. */
	async commit(message: string): Promise<void> {
		if (!(await this.hasChanges())) return;
		const known = await git(this.top, ["var", "GIT_COMMITTER_IDENT"]).catch(() => "");
		const [name, email] = ["Groundwork", "groundwork@localhost"];
		const env = {
			GIT_AUTHOR_NAME: name,
			GIT_AUTHOR_EMAIL: email,
			GIT_COMMITTER_NAME: name,
			GIT_COMMITTER_EMAIL: email,
		};
		await git(this.top, ["commit", "--quiet", "--file=-"], { input: message, env: known ? {} : env });
	}

	/** Writes all the work so far, committed or not, as one patch for `git apply`. */
	async savePatch(): Promise<void> {
		await this.#stage();
		await git(this.top, [
			"diff-index",
			"--cached",
			"--patch",
			"--binary",
			`--output=${this.patch}`,
			this.#prepared.base,
		]);
	}

	/** Pushes the branch and gives the address of its new pull request. */
	async openPullRequest(title: string, body: string, signal: AbortSignal): Promise<string> {
		const remotes = (await git(this.top, ["remote"])).split("\n").filter(Boolean);
		const remote = remotes.includes("origin") ? "origin" : remotes[0];
		if (!remote) throw new GroundworkError("invalid", "There is no git remote to open a pull request on.");
		await git(this.#source, ["push", "--quiet", "--set-upstream", remote, this.branch], { signal });
		const args = ["pr", "create", "--head", this.branch, "--title", title, "--body", body.slice(0, 30_000)];
		try {
			return (await promisify(execFile)("gh", args, { cwd: this.top, signal })).stdout.trim();
		} catch (error) {
			const reason = errorCode(error) === "ENOENT" ? "gh is not installed" : (error as { stderr?: string }).stderr;
			throw new GroundworkError("invalid", `${this.branch} is pushed, but no pull request was opened: ${reason}`);
		}
	}

	/** Removes the worktree, which frees its branch to be checked out. */
	async remove(): Promise<void> {
		rmSync(this.top, { recursive: true, force: true });
		// Not `prune`, which would also forget the user's own worktrees on a disk that is not mounted.
		await git(this.#source, ["worktree", "remove", "--force", "--force", this.top]).catch(() => {});
	}

	/** A project whose folder was never committed starts empty in the worktree. */
	#isOwnFolder(name: string): boolean {
		return `${this.root}${path.sep}`.startsWith(path.join(this.top, name));
	}

	async #stage(): Promise<void> {
		await git(this.top, ["add", "--all"]);
		const input = this.#prepared.leftOut.join("\0");
		if (input) await git(this.top, ["reset", "--quiet", "--pathspec-from-file=-", "--pathspec-file-nul"], { input });
	}
}
