// Tells the work in a private copy from what its set-up and its checks have left, by when a file was written. So nothing
// has to be known about the project's tools, and a person's edit in the copy is work too.
import { existsSync } from "node:fs";
import path from "node:path";
import type { Plan } from "../../plan/parse.ts";
import { names } from "../../plan/step-files.ts";
import { kindOf } from "../../project/kinds.ts";
import { listFolder } from "../../workspace/folders.ts";
import { askGit, git, splitNul } from "../../workspace/git.ts";
import { displayPath } from "../../workspace/paths.ts";
import { type Change, isOfFolder, partsOf } from "../changes.ts";
import { foldersAbove, look } from "../entries.ts";
import { LIST_DIRTY, listIgnored, readDirty } from "../repository.ts";
import { toolFolderAt } from "../tool-folders.ts";
import { isNewSecret } from "../uncommitted.ts";
import type { ProjectCopy } from "./project-copy.ts";
import type { Span, WorktreeState } from "./worktree-record.ts";

/** What the run knows of its agents' work. Paths are relative to the top. */
export interface AgentsWork {
	changes: Change[];
	isInPlan(name: string): boolean;
}

/** `root` is the project's, in the user's checkout of the repo at `top`. */
export function agentsWork(plan: Plan, changes: Change[], top: string, root: string): AgentsWork {
	const isInPlan = (name: string): boolean =>
		plan.steps.some((step) => names(step, displayPath(root, path.join(top, name))));
	return { changes, isInPlan };
}

const isDuring = (spans: Span[], time = 0): boolean =>
	spans.some(({ from, until = Infinity }) => from <= time && time <= until);

export class Leftovers {
	readonly #copy: ProjectCopy;
	readonly #state: WorktreeState;
	readonly #work: AgentsWork;
	readonly #changes: Map<string, Change>;

	constructor(copy: ProjectCopy, state: WorktreeState, work: AgentsWork) {
		this.#copy = copy;
		this.#state = state;
		this.#work = work;
		this.#changes = new Map(work.changes.flatMap((change) => (change.staged ? [] : [[change.path, change]])));
	}

	/** `entry` is what the last commit has for the path. */
	isLeftover(name: string, entry: string | undefined): boolean {
		const { spans, leftovers } = this.#state;
		const stat = look(path.join(this.#copy.top, name));
		const wasMadeThen = entry === undefined && isDuring(spans, stat?.birthtimeMs);
		const wasTouched = isDuring(spans, this.#changedAt(name)) || wasMadeThen || leftovers.includes(name);
		return wasTouched && !this.#isAgents(name, entry !== undefined);
	}

	/** Whether a commit may have the path, if it is no leftover. */
	async canBeCommitted(name: string, entry: string | undefined): Promise<boolean> {
		const folder = path.join(this.#copy.top, name);
		if (!existsSync(path.join(folder, ".git"))) return !isNewSecret({ path: name, from: entry });

		// A submodule's commit must be one that others can get.
		const declared = await askGit(this.#copy.top, ["config", "-z", "--file=.gitmodules", "--get-regexp", "\\.path$"]);
		const isDeclared = splitNul(declared ?? "").some((line) => line.endsWith(`\n${name}`));
		return isDeclared && !!(await askGit(folder, ["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"]));
	}

	/** The work that is not on the branch, and would go with the copy. */
	async findUnsaved(): Promise<string[]> {
		const unsaved = [...this.#changes.values()].filter(
			(change) => change.unseen && !change.unsure && !isOfFolder(change),
		);
		const found = unsaved.map((change) => change.path).filter((name) => look(path.join(this.#copy.top, name)));

		for (const folder of ["", ...(await this.#copy.submodules())]) {
			const top = path.join(this.#copy.top, folder);
			const inFolder = (name: string): string => path.posix.join(folder, name);
			const [dirty, ignored] = await Promise.all([git(top, LIST_DIRTY).then(readDirty), listIgnored(top)]);
			found.push(
				...dirty.map(inFolder).filter((name) => !this.#isMereLeftover(name) || this.#wasMadeByAgent(name)),
				...ignored
					.map(inFolder)
					.filter((name) => !found.some((each) => each.startsWith(`${name}/`)) && this.#holdsWork(name)),
				...(await this.#findOwnRefs(folder)),
			);
		}
		return [...new Set(found)];
	}

	/**
	 * A check may write to a file of the agent's, as a formatter does. It may also write what the agent's own run of the
	 * tests has written before, and that is still no work.
	 */
	#isAgents(name: string, isTracked: boolean): boolean {
		const change = this.#changes.get(name);
		if (!change) return false;
		const wasNamed = (partsOf(change) ?? []).some(({ unsure }) => !unsure);
		const isNewCode = !change.from && ["source", "test"].includes(kindOf(name));
		return isTracked || wasNamed || isNewCode || this.#work.isInPlan(name);
	}

	#wasMadeByAgent(name: string): boolean {
		const change = this.#changes.get(name);
		return change !== undefined && (!change.from || !change.unsure);
	}

	/** Nobody has changed it since a check or the set-up did. */
	#isMereLeftover(name: string): boolean {
		const whole = this.#state.spans.filter(({ wasCutShort }) => !wasCutShort);
		return isDuring(whole, this.#changedAt(name));
	}

	#holdsWork(name: string): boolean {
		const file = path.join(this.#copy.top, name);
		if (toolFolderAt(file) || this.#state.layers.includes(name)) return false;
		if (!look(file)?.isDirectory()) return !this.#isMereLeftover(name);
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

	/** For a file that is gone, when its folder last changed. */
	#changedAt(name: string): number | undefined {
		const nearest = [name, ...foldersAbove(name), ""].find((each) => look(path.join(this.#copy.top, each)));
		return look(path.join(this.#copy.top, nearest ?? ""))?.ctimeMs;
	}
}
