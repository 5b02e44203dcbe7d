// A copy of a project that is a git repository of its own. It borrows the project's objects and has its settings and
// hooks, but its refs, its stash and its index are its own, and it cannot push.
import { createHash } from "node:crypto";
import {
	appendFileSync,
	cpSync,
	existsSync,
	mkdirSync,
	readFileSync,
	rmSync,
	symlinkSync,
	writeFileSync,
} from "node:fs";
import path from "node:path";
import { askGit, type GitOptions, git, gitBytes, NO_HOOKS } from "../../workspace/git.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import { idIn } from "../entries.ts";
import { entriesIn, findRepository, type Repository } from "../repository.ts";
import { folderOfCopy } from "./folders.ts";

/** Without a commit the branch is yet to be born, and without a branch the commit is checked out by itself. */
export interface Head {
	branch?: string;
	commit?: string;
}

/** What a repository needs of the original's folder, besides objects and refs. */
const CARRIED = ["info", "shallow", "git-crypt"];

const OWN_SETTINGS = `
[core]
	bare = false
	worktree = ..
	fsmonitor = false
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
[include]
	path = push.config
`;
const NO_PUSHING = '[url "/a-private-copy-does-not-push/"]\n\tpushInsteadOf = ""\n';

export async function headOf(top: string): Promise<Head> {
	const [branch, commit] = await Promise.all([
		askGit(top, ["branch", "--show-current"]),
		askGit(top, ["rev-parse", "-q", "--verify", "HEAD"]),
	]);
	return { branch: branch || undefined, commit };
}

export async function hooksFolder(top: string): Promise<string> {
	return (await git(top, ["rev-parse", "--path-format=absolute", "--git-path", "hooks"])).replace(/\n$/, "");
}

const largeFilesOf = ({ commonDir }: Repository): string => `lfs.storage=${path.join(commonDir, "lfs")}`;

function copyIfThere(from: string, to: string): void {
	if (existsSync(from)) cpSync(from, to, { recursive: true, verbatimSymlinks: true });
}

function readIfThere(file: string): string {
	return existsSync(file) ? readFileSync(file, "utf8") : "";
}

export class ProjectCopy {
	readonly project: Repository;
	/** The folder of its run, which holds that run's other copies too. */
	readonly runFolder: string;
	/** It holds the copy, and what the copy needs beside it. */
	readonly folder: string;
	readonly top: string;
	/** Links to the repositories whose objects it borrows. They follow a project that moves. */
	readonly borrowed: string;

	constructor(project: Repository, runFolder: string, number = 0) {
		const folder = folderOfCopy(runFolder, number);
		this.runFolder = runFolder;
		this.project = project;
		this.folder = folder;
		this.top = path.join(folder, "worktree");
		this.borrowed = path.join(folder, "borrowed");
	}

	/** Runs no hook, whatever has been done to the copy's settings. */
	gitBytes(args: string[], { env, config = [], ...options }: GitOptions = {}): Promise<Buffer> {
		return gitBytes(this.top, args, {
			...options,
			env: { GIT_DIR: path.join(this.top, ".git"), GIT_WORK_TREE: this.top, ...env },
			config: [NO_HOOKS, "core.fsmonitor=false", ...config],
		});
	}

	async git(args: string[], options?: GitOptions): Promise<string> {
		return (await this.gitBytes(args, options)).toString();
	}

	/** Makes its `.git`, and leaves the files alone. */
	createRepository(head: Head): Promise<void> {
		return this.#createRepository(this.project, this.top, head);
	}

	/** Writes the files of a tree, and of its submodules that the project has. */
	async checkOut(tree: string): Promise<void> {
		await this.#checkOut(this.project, this.top, tree);
	}

	/** Writes the files `names`, each ended by a NUL, as the index has them. */
	async checkOutPaths(names: string): Promise<void> {
		const config = [largeFilesOf(this.project)];
		if (names) await this.git(["checkout-index", "--force", "--index", "-z", "--stdin"], { input: names, config });
	}

	/** Points the links to where the project's objects are now. */
	async relink(): Promise<void> {
		this.#borrow(this.project, this.top);
		for (const name of await this.submodules()) {
			const original = await this.#submoduleOf(this.project, name);
			if (original) this.#borrow(original, path.join(this.top, name));
		}
	}

	async submodules(): Promise<string[]> {
		if (!existsSync(path.join(this.top, ".gitmodules"))) return [];
		const listed = await askGit(this.top, ["submodule", "--quiet", "foreach", "--recursive", 'echo "$displaypath"']);
		return listed?.split("\n").filter(Boolean) ?? [];
	}

	/** For the `pre-push` hook, which may itself upload something, as that of Git LFS does. */
	async whilePushing<T>(work: () => Promise<T>): Promise<T> {
		const file = path.join(this.top, ".git", "push.config");
		writeFileSync(file, "");
		return work().finally(() => writeFileSync(file, NO_PUSHING));
	}

	/** Has git ignore these paths in the copy. */
	exclude(names: string[]): void {
		const file = path.join(this.top, ".git", "info", "exclude");
		const patterns = names.map((name) => `/${name.replace(/[\\*?[\] ]/g, "\\$&")}`);
		const known = new Set(readIfThere(file).split("\n"));
		const fresh = patterns.filter((pattern) => !known.has(pattern));
		mkdirSync(path.dirname(file), { recursive: true });
		if (fresh.length) appendFileSync(file, `\n${fresh.join("\n")}\n`);
	}

	/** Gives the project the objects of `tree` that it lacks. It has those of the commit `parent`. */
	async send(tree: string, parent?: string): Promise<void> {
		const pack = await this.gitBytes(["pack-objects", "--quiet", "--stdout", "--revs", "--local"], {
			input: `${tree}\n${parent ? `^${parent}^{tree}\n` : ""}`,
		});
		await git(this.project.top, ["unpack-objects", "-q"], { input: pack });

		const large = path.join("lfs", "objects");
		const from = path.join(this.top, ".git", large);
		if (existsSync(from)) cpSync(from, path.join(this.project.commonDir, large), { recursive: true, force: false });
	}

	async #createRepository(original: Repository, top: string, { branch, commit }: Head): Promise<void> {
		const gitDir = path.join(top, ".git");
		const [hooks, refs] = await Promise.all([
			hooksFolder(original.top),
			git(original.top, [
				"for-each-ref",
				"--format=%(objectname) %(refname)",
				"refs/heads",
				"refs/remotes",
				"refs/tags",
			]),
		]);
		rmSync(gitDir, { recursive: true, force: true });
		for (const name of ["objects/info", "refs/heads"]) mkdirSync(path.join(gitDir, name), { recursive: true });
		for (const name of CARRIED) copyIfThere(path.join(original.commonDir, name), path.join(gitDir, name));
		copyIfThere(path.join(original.gitDir, "info"), path.join(gitDir, "info"));

		const isInGitDir = isInside(original.commonDir, hooks);
		if (isInGitDir) copyIfThere(hooks, path.join(gitDir, "hooks"));
		const hooksPath = isInGitDir ? ".git/hooks" : displayPath(original.top, hooks);
		const settings = [path.join(original.commonDir, "config"), path.join(original.gitDir, "config.worktree")]
			.map((file) => readIfThere(file).replace(/^\s*(pushurl|refStorage|worktreeConfig|worktree)\s*=.*$/gim, ""))
			.concat(
				OWN_SETTINGS,
				hooks === path.join(original.commonDir, "hooks") ? [] : `[core]\n\thooksPath = ${JSON.stringify(hooksPath)}\n`,
			);
		writeFileSync(path.join(gitDir, "config"), settings.join("\n"), { mode: 0o600 });

		writeFileSync(path.join(gitDir, "objects", "info", "alternates"), `${this.#borrow(original, top)}\n`);
		writeFileSync(path.join(gitDir, "push.config"), NO_PUSHING);
		writeFileSync(path.join(gitDir, "packed-refs"), refs);
		// Last, since without it this is no repository.
		writeFileSync(path.join(gitDir, "HEAD"), `${branch ? `ref: refs/heads/${branch}` : commit}\n`);
	}

	async #checkOut(original: Repository, top: string, tree: string): Promise<void> {
		const config = [NO_HOOKS, largeFilesOf(original)];
		await git(top, ["read-tree", "-u", "--reset", "--no-recurse-submodules", tree], { config });
		if (!existsSync(path.join(top, ".gitmodules"))) return;

		for (const [name, entry] of await entriesIn(top, tree)) {
			const submodule = entry.startsWith("160000") ? await this.#submoduleOf(original, name) : undefined;
			const commit = submodule && (await askGit(submodule.top, ["rev-parse", "--verify", `${idIn(entry)}^{commit}`]));
			if (!submodule || !commit) continue;
			await this.#createRepository(submodule, path.join(top, name), { commit });
			await this.#checkOut(submodule, path.join(top, name), commit);
		}
	}

	async #submoduleOf({ top }: Repository, name: string): Promise<Repository | undefined> {
		return existsSync(path.join(top, name, ".git")) ? findRepository(path.join(top, name)) : undefined;
	}

	/** Gives the folder from which the repository at `top` borrows objects. Git LFS finds its own beside that. */
	#borrow(original: Repository, top: string): string {
		const name = createHash("sha1").update(path.relative(this.top, top)).digest("hex").slice(0, 8);
		const link = path.join(this.borrowed, name);
		mkdirSync(this.borrowed, { recursive: true, mode: 0o700 });
		rmSync(link, { force: true });
		symlinkSync(path.dirname(original.objects), link, "junction");
		return path.join(link, path.basename(original.objects));
	}
}
