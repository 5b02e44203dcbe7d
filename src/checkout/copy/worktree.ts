// The life of a run's private copy: it is made from the run's branch, found again as it was left after a failure or a
// crash, and removed. The branch is in the user's repository, and nothing has it checked out.
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { GroundworkError } from "../../workspace/errors.ts";
import { listFolder, removeFolder } from "../../workspace/folders.ts";
import { askGit, describeNoRepo, git, NO_HOOKS, splitNul } from "../../workspace/git.ts";
import { look } from "../entries.ts";
import { isAncestor, isMerged } from "../merge.ts";
import { findRepository, LIST_DIRTY, type Repository, readDirty } from "../repository.ts";
import { layerScratch } from "./confinement.ts";
import { changedAt } from "./leftovers.ts";
import { ProjectCopy } from "./project-copy.ts";
import { WorktreeRecord } from "./worktree-record.ts";

async function requireRepository(root: string): Promise<Repository> {
	const repository = await findRepository(root);
	if (repository) return repository;
	throw new GroundworkError("invalid", `${root} can have no worktree: ${await describeNoRepo(root)}.`);
}

/** The commit that a worktree would start from. Throws if there is none. */
export async function startingCommit(root: string): Promise<string> {
	const head = await askGit((await requireRepository(root)).top, ["rev-parse", "--verify", "HEAD"]);
	if (head) return head;
	throw new GroundworkError("invalid", `${root} has no commits yet. Commit once, and a worktree can start from there.`);
}

/** Moving a branch under the user would change their checkout. `except` is a worktree of ours. */
export async function requireFreeBranch(root: string, branch: string, except?: string): Promise<void> {
	const checkedOutIn = (await git(root, ["branch", "--list", "--format=%(worktreepath)", branch])).trim();
	if (!checkedOutIn || checkedOutIn === except) return;
	throw new GroundworkError(
		"conflict",
		`${branch} is checked out in ${checkedOutIn}. Switch to another branch there first.`,
	);
}

export interface WhichCopy {
	branch: string;
	/** Among the copies of its run, from 0. */
	number?: number;
	/** The last commit that any of them has put on the branch. */
	lastTip?(): string | undefined;
}

export class Worktree {
	readonly copy: ProjectCopy;
	readonly record: WorktreeRecord;
	readonly branch: string;
	readonly ref: string;
	readonly number: number;
	readonly #lastTip: WhichCopy["lastTip"];

	private constructor(copy: ProjectCopy, { branch, number = 0, lastTip }: WhichCopy) {
		this.number = number;
		this.#lastTip = lastTip;
		this.copy = copy;
		this.record = new WorktreeRecord(copy.folder);
		this.branch = branch;
		this.ref = `refs/heads/${branch}`;
	}

	/** `root` is the user's project, and `folder` the run's own. Nothing is made yet. */
	static async at(root: string, folder: string, which: WhichCopy): Promise<Worktree> {
		return new Worktree(new ProjectCopy(await requireRepository(root), folder, which.number), which);
	}

	get isThere(): boolean {
		return this.record.state.isWhole && existsSync(this.copy.top);
	}

	/** Makes the copy from the branch. `setUp` gets it ready. The `first` copy of the run has made the branch, or is this. */
	async create(setUp: () => Promise<void>, first?: Worktree): Promise<void> {
		const { copy, record, branch } = this;
		await this.remove();
		if (first) record.note({ base: first.record.state.base, baseBranch: first.record.state.baseBranch });
		const tip = first ? await first.findTip() : await this.#startBranch();

		const fresh = { layers: [], spans: [], leftovers: [], claimed: [], conflicts: {}, hasCaughtUp: false, carried: 0 };
		record.note({ ...fresh, tip, landing: undefined, merging: undefined });
		record.beginSpan();
		await copy.createRepository({ branch, commit: tip });
		await copy.checkOut(tip);
		await setUp();
		record.endSpan();
		record.note({ isWhole: true });
	}

	/** Takes up the copy that is there. `mend` finishes what a crash has cut short, before anything counts as a person's edit. */
	async reopen(mend?: () => Promise<void>): Promise<void> {
		const { copy, record } = this;
		const leftAt = record.endLastAttempt();
		if (!record.state.tip) record.note({ tip: (await this.#branchTip()) ?? record.state.base });
		if (!existsSync(path.join(copy.top, ".git", "HEAD"))) await this.#replaceRepository();
		await copy.relink();
		// Only this run uses this index, so a lock on it was left by a killed process.
		for (const name of ["index", "HEAD", this.ref])
			rmSync(path.join(copy.top, ".git", `${name}.lock`), { force: true });

		await this.#findLanded();
		await mend?.();

		const wasGone = (name: string): boolean =>
			!look(path.join(copy.top, name)) && record.state.leftovers.includes(name);
		await this.claim((name) => changedAt(copy, name) > leftAt && !wasGone(name));
	}

	/** Marks those of the changed paths that `isMeant` holds of as work, whatever a check does to them. */
	async claim(isMeant: (name: string) => boolean): Promise<void> {
		// The agent may have committed them.
		const committed = await this.copy.git(["diff-index", "--cached", "--name-only", "-z", this.record.state.tip]);
		const names = [...readDirty(await this.copy.git(LIST_DIRTY)), ...splitNul(committed)].filter(isMeant);
		if (names.length) this.record.note({ claimed: [...new Set([...this.record.state.claimed, ...names])] });
	}

	/** Has a branch that the user has merged go on from their last commit. Each copy then catches up with that. */
	async followMerge(): Promise<void> {
		const { top } = this.copy.project;
		const [tip, head] = await Promise.all([this.findTip(), startingCommit(top)]);
		if (tip !== this.record.state.base && tip !== head && (await isMerged(top, tip))) await this.#startBranch();
	}

	/** Where the branch is. One that has been deleted is made again. */
	async findTip(): Promise<string> {
		const found = await this.#branchTip();
		const tip = found ?? this.#lastTip?.() ?? this.record.state.tip;
		if (!found) await this.setBranch(tip);
		return tip;
	}

	/** Once the record says so, a crash leaves only scraps, which the next call removes. */
	async remove(): Promise<void> {
		const { copy, record } = this;
		if (record.state.isWhole) record.note({ isWhole: false });
		for (const folder of [copy.top, copy.borrowed, layerScratch(copy)]) await removeFolder(folder);
		if (this.number) await removeFolder(copy.folder);
		this.#unlink();
	}

	async setBranch(commit: string): Promise<void> {
		const { top } = this.copy.project;
		if ((await this.#branchTip()) === commit) return;
		await requireFreeBranch(top, this.branch);
		await git(top, ["update-ref", "--create-reflog", this.ref, commit], { config: [NO_HOOKS] });
	}

	/** From the user's last commit. Once a branch is merged, more work on it starts from there again. */
	async #startBranch(): Promise<string> {
		const { record } = this;
		const { top } = this.copy.project;
		const found = record.exists ? await this.#branchTip() : undefined;
		const kept = found && !(await isMerged(top, found)) ? found : undefined;
		const tip = kept ?? (await startingCommit(top));
		if (!kept) record.note({ base: tip, baseBranch: (await git(top, ["branch", "--show-current"])).trim() });
		await this.setBranch(tip);
		return tip;
	}

	/** A commit that reached the branch just before a crash is this copy's own, and nothing to catch up with. */
	async #findLanded(): Promise<void> {
		const { copy, record, ref } = this;
		const { landing } = record.state;
		if (!landing) return;
		const hasLanded = await isAncestor(copy.project.top, landing, ref);
		if (hasLanded) await copy.git(["update-ref", ref, landing]);
		record.note({ landing: undefined, ...(hasLanded && { tip: landing }) });
	}

	#branchTip(): Promise<string | undefined> {
		return askGit(this.copy.project.top, ["rev-parse", "-q", "--verify", this.ref]);
	}

	/** Version 1 used a linked worktree, whose agent could move the branch. An agent may also have deleted `.git`. */
	async #replaceRepository(): Promise<void> {
		const { copy, record, branch } = this;
		const { tip } = record.state;
		const wasLinked = look(path.join(copy.top, ".git"))?.isFile();
		this.#unlink();
		if (wasLinked) await this.setBranch(tip);

		mkdirSync(copy.top, { recursive: true });
		await copy.createRepository({ branch, commit: tip });
		await copy.git(["update-ref", this.ref, tip]);
		await copy.git(["reset", "--quiet"]);
	}

	/** Makes the user's repository forget the linked worktree of version 1, and none of theirs. */
	#unlink(): void {
		const folder = path.join(this.copy.project.commonDir, "worktrees");
		for (const name of listFolder(folder)) {
			const file = path.join(folder, name, "gitdir");
			const isOurs = existsSync(file) && path.dirname(readFileSync(file, "utf8").trim()) === this.copy.top;
			if (isOurs) rmSync(path.join(folder, name), { recursive: true, force: true });
		}
	}
}
