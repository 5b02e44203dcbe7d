// Tells the work in a private copy from what its set-up and its checks have left, by when a file was written. So nothing
// has to be known about the project's tools, and a person's edit in the copy is work too.
import path from "node:path";
import type { Plan } from "../../plan/parse.ts";
import { names } from "../../plan/step-files.ts";
import { extensionOf, isLockFile, isManifest, kindOf } from "../../project/kinds.ts";
import { listFolder } from "../../workspace/folders.ts";
import { askGit, git } from "../../workspace/git.ts";
import { displayPath } from "../../workspace/paths.ts";
import { isPlainlyTools, toolFolderAt } from "../../workspace/tool-folders.ts";
import { type Change, isOfFolder, partsOf } from "../changes.ts";
import { foldersAbove, look } from "../entries.ts";
import { LIST_DIRTY, listIgnored, readDirty } from "../repository.ts";
import type { ProjectCopy } from "./project-copy.ts";
import type { Span, WorktreeState } from "./worktree-record.ts";

/** What the run knows of its agents' work. Paths are relative to the top. */
export interface AgentsWork {
	changes: Change[];
	/** A step may name a file by its folder or a pattern, or else `by name`. */
	isInPlan(name: string, how?: "by name"): boolean;
}

/** `root` is the project's, in the user's checkout of the repo at `top`. */
export function agentsWork(plan: Plan, changes: Change[], top: string, root: string): AgentsWork {
	const isInPlan = (name: string, how?: "by name"): boolean => {
		const file = displayPath(root, path.join(top, name));
		return plan.steps.some((step) => (how ? step.files.some((each) => each.path === file) : names(step, file)));
	};
	return { changes, isInPlan };
}

/** For a file that is gone, when its folder last changed. */
export function changedAt({ top }: ProjectCopy, name: string): number {
	const nearest = [name, ...foldersAbove(name), ""].find((each) => look(path.join(top, each)));
	return look(path.join(top, nearest ?? ""))?.ctimeMs ?? 0;
}

const isDuring = (spans: Span[], time = 0): boolean =>
	spans.some(({ from, until = Infinity }) => from <= time && time <= until);

export class Leftovers {
	readonly #copy: ProjectCopy;
	readonly #state: WorktreeState;
	readonly #work: AgentsWork;
	readonly #changes: Map<string, Change>;
	readonly #tools = new Map<string, boolean>();

	constructor(copy: ProjectCopy, state: WorktreeState, work: AgentsWork) {
		this.#copy = copy;
		this.#state = state;
		this.#work = work;
		this.#changes = new Map(work.changes.flatMap((change) => (change.staged ? [] : [[change.path, change]])));
	}

	/** `committed` has the entries of the last commit. */
	isLeftover(name: string, committed: Map<string, string>): boolean {
		const { spans, leftovers, claimed } = this.#state;
		const isTracked = committed.has(name);
		if (!isTracked && this.isAmongTools(name)) return !this.#wasNamed(name);
		if (claimed.includes(name) || this.#belongsToWork(name, committed)) return false;

		const wasMadeThen = !isTracked && isDuring(spans, look(path.join(this.#copy.top, name))?.birthtimeMs);
		const wasTouched = isDuring(spans, changedAt(this.#copy, name)) || wasMadeThen || leftovers.includes(name);
		return wasTouched && !this.#isAgents(name, committed);
	}

	/** The files in submodules and among the dependencies that the agent has meant to change. No branch can have those. */
	async findOutOfReach(): Promise<string[]> {
		const submodules = await this.#copy.submodules();
		const isBeyond = (folder: string): boolean =>
			submodules.includes(folder) || toolFolderAt(path.join(this.#copy.top, folder)) === "dependencies";
		return this.#unseenWork().filter((name) => foldersAbove(name).some(isBeyond));
	}

	/** The work that is not on the branch, and would go with the copy. */
	async findUnsaved(): Promise<string[]> {
		const found = this.#unseenWork();
		const mayBeWork = (name: string): boolean =>
			!this.isMereLeftover(name) || this.#wasMadeByAgent(name) || this.#state.claimed.includes(name);

		for (const folder of ["", ...(await this.#copy.submodules())]) {
			const top = path.join(this.#copy.top, folder);
			const inFolder = (name: string): string => path.posix.join(folder, name);
			const [dirty, ignored] = await Promise.all([git(top, LIST_DIRTY).then(readDirty), listIgnored(top)]);
			found.push(
				...dirty.map(inFolder).filter((name) => mayBeWork(name) && !this.isAmongTools(name)),
				...ignored
					.map(inFolder)
					.filter((name) => !found.some((each) => each.startsWith(`${name}/`)) && this.#holdsWork(name)),
				...(await this.#findOwnRefs(folder)),
			);
		}
		return [...new Set(found)];
	}

	/** What a check writes and the work is not whole without: a file of the plan, a lock file, a test's snapshot. */
	#belongsToWork(name: string, committed: Map<string, string>): boolean {
		const isTracked = committed.has(name);
		if (this.#work.isInPlan(name, isTracked ? undefined : "by name") || /(^|\/)__snapshots__\//.test(name)) return true;
		const isBeside = (other: string): boolean =>
			path.posix.dirname(name) === "." || other.startsWith(`${path.posix.dirname(name)}/`);
		// A project that has committed a manifest and no lock file keeps none.
		const needsIt = (other: string): boolean =>
			isManifest(other) && isBeside(other) && (isTracked || !committed.has(other));
		return isLockFile(name) && [...this.#changes.keys(), ...this.#state.claimed].some(needsIt);
	}

	/**
	 * A check may write to a file of the agent's, as a formatter does. It may also write what the agent's own run of the
	 * tests has written before, and that is still no work.
	 */
	#isAgents(name: string, committed: Map<string, string>): boolean {
		const change = this.#changes.get(name);
		if (!change) return false;
		if (this.#wasNamed(name) || committed.has(name) || this.#work.isInPlan(name)) return true;

		// What the agent has generated is code, or lies among committed files of its kind.
		const [folder, extension] = [path.posix.dirname(name), extensionOf(name)];
		const isAlike = (other: string): boolean =>
			path.posix.dirname(other) === folder && extensionOf(other) === extension;
		const isAmongItsKind = (): boolean => folder !== "." && [...committed.keys()].some(isAlike);
		return !change.from && (["source", "test"].includes(kindOf(name)) || isAmongItsKind());
	}

	/** Whether a file tool wrote it, or a command that plainly does. */
	#wasNamed(name: string): boolean {
		const change = this.#changes.get(name);
		return change !== undefined && (partsOf(change) ?? []).some(({ unsure }) => !unsure);
	}

	/** What the agent has meant to write where git does not look. */
	#unseenWork(): string[] {
		const changes = [...this.#changes.values()].filter(
			(change) => change.unseen && !change.unsure && !isOfFolder(change),
		);
		return changes.map((change) => change.path).filter((name) => look(path.join(this.#copy.top, name))?.isFile());
	}

	isAmongTools(name: string): boolean {
		return [...foldersAbove(name).reverse(), name].some((each) => {
			if (!this.#tools.has(each)) this.#tools.set(each, isPlainlyTools(path.join(this.#copy.top, each)));
			return this.#tools.get(each);
		});
	}

	#wasMadeByAgent(name: string): boolean {
		const change = this.#changes.get(name);
		return change !== undefined && (!change.from || !change.unsure);
	}

	/** Nobody has changed it since a check or the set-up did. */
	isMereLeftover(name: string): boolean {
		const whole = this.#state.spans.filter(({ wasCutShort }) => !wasCutShort);
		return isDuring(whole, changedAt(this.#copy, name));
	}

	#holdsWork(name: string): boolean {
		const file = path.join(this.#copy.top, name);
		if (toolFolderAt(file) || this.#state.layers.includes(name)) return false;
		if (!look(file)?.isDirectory()) return !this.isMereLeftover(name);
		return listFolder(file).some((inside) => this.#holdsWork(`${name}/${inside}`));
	}

	/** A stash, or a branch with commits that the project lacks. */
	async #findOwnRefs(folder: string): Promise<string[]> {
		const listed = await git(path.join(this.#copy.top, folder), [
			"for-each-ref",
			"--format=%(objectname) %(refname:short)",
			"refs/heads",
			"refs/stash",
		]);
		const answers = await askGit(
			path.join(this.#copy.project.top, folder),
			["cat-file", "--batch-check=%(objectname) %(rest)"],
			{ input: listed },
		);
		const known = new Set(answers?.split("\n"));
		const own = listed.split("\n").filter((line) => line && !known.has(line));
		return own.map(
			(line) => `git's ${line.replace(/^\w+ /, "").replace(/^(?!stash$)/, "branch ")}${folder && ` in ${folder}`}`,
		);
	}
}
