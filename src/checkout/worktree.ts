// A git worktree and branch for one execution, outside the user's checkout. Opening it again, after a failure or a
// crash, finds the work as it was left.
import { existsSync, mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { arr, bool, lit, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { git, gitTop, splitNul } from "../workspace/git.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { readRecord, writeRecord } from "../workspace/records.ts";
import { type Change, changeSchema, readChanges } from "./changes.ts";
import type { Refusal } from "./checkout.ts";
import { asConventional, inProjectStyle, objectionTo, TITLE } from "./commit-message.ts";
import { openPullRequest, type PullRequest } from "./pull-request.ts";

/** Written once the worktree is ready for the first step. */
const preparedSchema = obj({
	version: lit(1),
	base: str(),
	/** The branch that the user was on. */
	baseBranch: str(),
	/** What the set-up command changed. A file is no part of the work while it stays as that left it. */
	setUp: arr(changeSchema),
	/** The files that the agent wrote with its file tools. */
	written: arr(str()),
	/** False while the worktree is being removed or made again, when missing files are no work. */
	isWhole: bool(),
	/** Our last commit, while an agent may add its own. */
	tip: opt(str()),
});
type Prepared = Static<typeof preparedSchema>;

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

/** Whether the last commit has all of the branch's work. After a squash, merging the branch would change nothing. */
async function isMerged(root: string, branch: string): Promise<boolean> {
	const ref = `refs/heads/${branch}`;
	const ask = (...args: string[]): Promise<string | undefined> => git(root, args).catch(() => undefined);
	if ((await ask("merge-base", "--is-ancestor", ref, "HEAD")) !== undefined) return true;
	return (await ask("merge-tree", "--write-tree", "HEAD", ref)) === (await git(root, ["rev-parse", "HEAD^{tree}"]));
}

export class Worktree {
	readonly top: string;
	/** The project's root inside the worktree. */
	readonly root: string;
	readonly branch: string;
	readonly patch: string;
	readonly #source: string;
	readonly #record: string;
	#tip = "";
	#prepared: Prepared = { version: 1, base: "HEAD", baseBranch: "", setUp: [], written: [], isWhole: false };

	private constructor({ source, folder, branch }: WorktreeOptions, prefix: string) {
		this.top = path.join(folder, "worktree");
		this.root = path.resolve(this.top, prefix);
		this.branch = branch;
		this.patch = path.join(folder, "changes.patch");
		this.#source = source;
		this.#record = path.join(folder, "worktree.json");
	}

	static async open(options: WorktreeOptions): Promise<Worktree> {
		const { source, branch, setUp } = options;
		const tree = new Worktree(options, (await git(source, ["rev-parse", "--show-prefix"])).replace(/\n$/, ""));
		const before = readRecord(tree.#record, { version: 1, schema: preparedSchema });
		tree.#prepared = before ?? tree.#prepared;
		tree.#tip = before?.tip ?? "";
		if (before?.isWhole && existsSync(path.join(tree.top, ".git"))) {
			// The two point at each other by path, and the project may have moved.
			await git(source, ["worktree", "repair", tree.top]);
			// Only this execution uses this index, so a lock on it was left by a killed process.
			rmSync(path.resolve(tree.top, (await git(tree.top, ["rev-parse", "--git-path", "index.lock"])).trim()), {
				force: true,
			});
			return tree;
		}

		// Once a branch is merged, more work on it starts from the user's last commit again.
		const kept = before && (await isMerged(source, branch)) ? undefined : before;
		const base = kept?.base ?? (await startingCommit(source));
		if (!kept) tree.#tip = "";
		await tree.remove();
		await git(source, ["worktree", "add", "--quiet", ...(kept ? [tree.top, branch] : ["-B", branch, tree.top, base])]);
		mkdirSync(tree.root, { recursive: true });
		await setUp(tree.root);
		const baseBranch = kept?.baseBranch ?? (await git(source, ["branch", "--show-current"])).trim();
		Object.assign(tree.#prepared, { base, baseBranch });
		const changes = await tree.#stageAll();
		await tree.#unstage(changes);
		tree.#note({ setUp: changes, isWhole: true });
		return tree;
	}

	/** The commit that the work started from. */
	get base(): string {
		return this.#prepared.base;
	}

	async hasChanges(): Promise<boolean> {
		await this.#stage();
		return (await git(this.top, ["diff", "--cached", "--name-only"])) !== "";
	}

	/** Commits all that has changed, if anything has, with the user's hooks. `pattern` is a person's wording. */
	async commit(title: string, pattern: string = TITLE): Promise<Refusal | undefined> {
		if (!(await this.hasChanges())) return undefined;
		const styled = await inProjectStyle(this.top, title);
		const message = pattern.replaceAll(TITLE, () => styled);
		try {
			// A formatting hook mends the files and fails, and passes the next time. One for messages may want their form.
			await this.#commit(message)
				.catch(() => this.#commit(message))
				.catch(() => this.#commit(pattern.replaceAll(TITLE, () => asConventional(styled))));
			return undefined;
		} catch (error) {
			const hooks = path.resolve(this.top, (await git(this.top, ["rev-parse", "--git-path", "hooks"])).trim());
			const hasHook = ["pre-commit", "commit-msg"].some((name) => existsSync(path.join(hooks, name)));
			if (error instanceof GroundworkError || !hasHook) throw error;

			const objection = await objectionTo(message, this.top, path.join(hooks, "commit-msg"), `${this.patch}.message`);
			return objection === undefined ? { output: describeError(error).slice(-4000) } : { output: objection, message };
		}
	}

	async #commit(message: string): Promise<void> {
		// A hook may have changed the files.
		if (!(await this.hasChanges())) return;
		const known = await git(this.top, ["var", "GIT_COMMITTER_IDENT"]).catch(() => "");
		const [name, email] = ["Groundwork", "groundwork@localhost"];
		const env = {
			GIT_AUTHOR_NAME: name,
			GIT_AUTHOR_EMAIL: email,
			GIT_COMMITTER_NAME: name,
			GIT_COMMITTER_EMAIL: email,
		};
		await git(this.top, ["commit", "--quiet", "--file=-"], {
			input: message,
			env: known ? {} : env,
		});
		this.#tip = await this.#commitOf("HEAD");
		this.#note({ tip: undefined });
	}

	/** Writes all the work so far, committed or not, as one patch for `git apply`. */
	async savePatch(): Promise<void> {
		await this.#stage();
		this.#note({ tip: undefined });
		await git(this.top, [
			"diff-index",
			"--cached",
			"--patch",
			"--binary",
			"--find-renames",
			`--output=${this.patch}`,
			this.#prepared.base,
		]);
	}

	/** Pushes the branch and gives the address of its pull request. */
	openPullRequest(request: PullRequest): Promise<string> {
		const { top, branch } = this;
		return openPullRequest({ top, branch, source: this.#source, baseBranch: this.#prepared.baseBranch }, request);
	}

	beforeAgent(): void {
		this.#note({ tip: this.#tip || undefined });
	}

	/** `files` are absolute. */
	noteWritten(files: string[]): void {
		this.#note({ written: [...new Set([...this.#prepared.written, ...files])] });
	}

	#note(change: Partial<Prepared>): void {
		writeRecord(this.#record, Object.assign(this.#prepared, change));
	}

	/** Of the files that were written and the paths `named`, the ones that git ignores, and that so are on no branch. */
	async ignoredWork(named: string[]): Promise<string[]> {
		const files = [...new Set([...this.#prepared.written, ...named.map((name) => path.resolve(this.root, name))])];
		const present = files.filter((file) => isInside(this.top, file) && existsSync(file));
		if (!present.length) return [];
		const list = async (...flags: string[]): Promise<string[]> =>
			splitNul(await git(this.root, ["ls-files", "-z", ...flags, "--", ...present]));
		const [tracked, ignored] = await Promise.all([list(), list("--others", "--ignored", "--exclude-standard")]);
		const holds = (names: string[], name: string): boolean => names.some((each) => `${each}/`.startsWith(`${name}/`));
		// A folder with tracked files often has ignored ones too, which are no work.
		return present
			.map((file) => displayPath(this.root, file))
			.filter((name) => holds(ignored, name) && !holds(tracked, name));
	}

	/** Frees the branch to be checked out, and keeps the files. */
	async detach(): Promise<void> {
		await git(this.top, ["checkout", "--quiet", "--detach"]);
	}

	/** Removes the worktree, which frees its branch to be checked out. */
	async remove(): Promise<void> {
		if (this.#prepared.isWhole) this.#note({ isWhole: false });
		rmSync(this.top, { recursive: true, force: true });
		// Not `prune`, which would also forget the user's own worktrees on a disk that is not mounted.
		await git(this.#source, ["worktree", "remove", "--force", "--force", this.top]).catch(() => {});
	}

	/** The work goes on our branch, after our last commit, whatever the agent has switched to or committed. */
	async #stageAll(): Promise<Change[]> {
		const ref = `refs/heads/${this.branch}`;
		this.#tip ||= await this.#commitOf(ref);
		await git(this.top, ["add", "--all"]);
		await git(this.top, ["merge-base", "--is-ancestor", this.#tip, "HEAD"]).catch(() => this.#requireEarlierWork());
		await git(this.top, ["symbolic-ref", "HEAD", ref]);
		await git(this.top, ["update-ref", ref, this.#tip]);
		return readChanges(await git(this.top, ["diff-index", "--cached", "-z", "HEAD"]));
	}

	/** An amended commit keeps what the earlier steps changed; a move to an older one does not. */
	async #requireEarlierWork(): Promise<void> {
		const changed = async (...what: string[]): Promise<string[]> =>
			splitNul(await git(this.top, ["diff", "--name-only", "--no-renames", "-z", this.#prepared.base, ...what]));
		const now = new Set(await changed());
		if ((await changed(this.#tip)).every((name) => now.has(name))) return;
		await git(this.top, ["reset", "--quiet"]);
		const advice = `Run \`git switch --merge --detach ${this.#tip.slice(0, 12)}\` in the worktree, and resume.`;
		throw new GroundworkError("conflict", `The agent moved to a commit that lacks the earlier steps. ${advice}`);
	}

	async #commitOf(ref: string): Promise<string> {
		return (await git(this.top, ["rev-parse", "--verify", ref])).trim();
	}

	async #unstage(changes: Change[]): Promise<void> {
		const removed = `0 ${"0".repeat(this.#prepared.base.length)}`;
		const input = changes.map(({ path: name, from = removed }) => `${from}\t${name}\0`).join("");
		if (input) await git(this.top, ["update-index", "-z", "--index-info"], { input });
	}

	async #stage(): Promise<void> {
		const left = new Set(this.#prepared.setUp.map(({ path: name, to }) => `${to} ${name}`));
		await this.#unstage((await this.#stageAll()).filter(({ path: name, to }) => left.has(`${to} ${name}`)));
	}
}
