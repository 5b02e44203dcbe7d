// The private copies of a run, and what they make together: a branch, a patch and, on request, a pull request. The first
// copy has the finished work. The others are for steps that run side by side, and each serves one step after another.
import { existsSync } from "node:fs";
import pLimit from "p-limit";
import type { Plan } from "../../plan/parse.ts";
import { realPath } from "../../workspace/paths.ts";
import { listSome } from "../../workspace/text.ts";
import type { Output } from "../outcomes.ts";
import { openPullRequest, remoteFor } from "../pull-request.ts";
import { uncommittedFiles } from "../uncommitted.ts";
import { sandboxKind } from "./confinement.ts";
import { copiesIn } from "./folders.ts";
import { patchFile, setAsideFolder } from "./landing.ts";
import { withoutCarried } from "./left-behind.ts";
import { PrivateCopy, type PrivateCopyOptions } from "./private-copy.ts";
import { Worktree } from "./worktree.ts";

/** How finished work is put before its reviewers. */
export interface HandOver {
	plan: Plan;
	/** The text of a pull request, and whether that is to be a draft. */
	body: string;
	isDraft: boolean;
	/** The files that the branch lacks and that a doubt is about. They keep a private copy. */
	needed: string[];
}

export interface RunCopiesOptions extends Omit<PrivateCopyOptions, "onCommit"> {
	/** A folder of this run's own, outside the project. */
	folder: string;
	branch: string;
	openPullRequest?: boolean;
	/** What an earlier process left. */
	earlier?: Output;
	onOutput(output: Output): Promise<void>;
}

export class RunCopies {
	readonly #options: RunCopiesOptions;
	readonly #folder: string;
	readonly #output: Output;
	readonly #opened = new Map<number, Promise<PrivateCopy>>();
	/** The user's set-up may use a database or a package store, as a check may. */
	readonly #setUps = pLimit(1);

	private constructor(options: RunCopiesOptions) {
		const { prUrl, wasDraft, tip } = options.earlier ?? {};
		this.#options = options;
		this.#folder = realPath(options.folder);
		this.#output = { mode: prUrl ? "pr" : "patch", branch: options.branch, tip, prUrl, wasDraft };
	}

	/** Opening them again, after a failure or a crash, finds the work as it was left. */
	static async open(options: RunCopiesOptions): Promise<RunCopies> {
		const copies = new RunCopies(options);
		const [first, files] = await Promise.all([copies.get(0), uncommittedFiles(options.workspace, options.planFile)]);

		const output = copies.#output;
		output.worktree = first.top;
		output.patchPath = existsSync(patchFile(first.tree)) ? options.earlier?.patchPath : undefined;
		if (files.length)
			output.note = `The worktree starts from your last commit, without your uncommitted work in ${listSome(files)}.`;
		await options.onOutput(output);
		return copies;
	}

	/** It is made, or taken up again, on first use. */
	get(number: number): Promise<PrivateCopy> {
		const copy = this.#opened.get(number) ?? this.#open(number);
		this.#opened.set(number, copy);
		return copy;
	}

	/** Makes copies that will soon be needed, one at a time. A failure shows when that copy is asked for. */
	async prepare(count: number): Promise<void> {
		for (let number = 1; number < count && !this.#options.signal.aborted; number++)
			await this.get(number).catch(() => {});
	}

	/** Called when the run halts. */
	async close(): Promise<void> {
		for (const copy of this.#opened.values()) await copy.then((opened) => opened.close()).catch(() => {});
	}

	async handOver({ plan, body, isDraft, needed }: HandOver): Promise<void> {
		const first = await this.get(0);
		const output = this.#output;
		if (this.#options.openPullRequest) await this.#openPullRequest(first, { plan, body, isDraft });

		const notes = [output.note];
		const [{ changes }, elsewhere] = await Promise.all([first.findLeftOut(), this.#removeOthers()]);
		const rewritten = changes.flatMap(({ path: name, from }) => (from && !needed.includes(name) ? name : []));
		if (rewritten.length) notes.push(`Checks or the set-up changed ${listSome(rewritten)}, and that is not committed.`);

		const setAside = setAsideFolder(first.tree);
		if (existsSync(setAside))
			notes.push(`What was begun for a step that was dropped or put off is a patch in ${setAside}.`);

		const unsaved = [...new Set([...needed, ...(await first.findUnsaved())])];
		if (unsaved.length) {
			notes.push(`The branch lacks ${listSome(unsaved)}, so the worktree is kept.`);
		} else {
			await first.tree.remove();
			output.worktree = undefined;
		}
		output.note = [...notes, ...elsewhere].filter(Boolean).join(" ") || undefined;
		await this.#options.onOutput(output);
	}

	async #open(number: number): Promise<PrivateCopy> {
		const { workspace, branch, onOutput } = this.#options;
		const first = number ? await this.get(0) : undefined;
		const [tree, sandbox] = await Promise.all([
			Worktree.at(workspace.root, this.#folder, { branch, number, lastTip: () => this.#output.tip }),
			sandboxKind(this.#folder),
		]);
		const onCommit = (tip: string): Promise<void> =>
			onOutput(Object.assign(this.#output, { tip, patchPath: patchFile(tree) }));
		return PrivateCopy.open({ ...this.#options, onCommit }, { tree, sandbox, first, inTurn: this.#setUps });
	}

	async #openPullRequest(first: PrivateCopy, { plan, body, isDraft }: Omit<HandOver, "needed">): Promise<void> {
		const { onProgress, onOutput, signal } = this.#options;
		const { copy, record, branch } = first.tree;
		const output = this.#output;
		await onProgress("opening a pull request");
		await first.passPushHook(await remoteFor(copy.project.top));
		output.prUrl = await openPullRequest(
			{ top: copy.project.top, branch, baseBranch: record.state.baseBranch },
			{ title: plan.title || branch, body, isDraft, url: output.prUrl, signal },
		);
		output.mode = "pr";
		output.wasDraft ||= isDraft;
		await onOutput(output);
	}

	/** Gives a note on each one that has to stay. */
	async #removeOthers(): Promise<string[]> {
		const notes = copiesIn(this.#folder)
			.filter(Boolean)
			.map(async (number) => {
				const copy = await this.get(number);
				const unsaved = withoutCarried(copy.tree.copy, await copy.findUnsaved(), this.#options.leftBehind());
				if (unsaved.length) return `The branch lacks ${listSome(unsaved)}, so ${copy.top} is kept.`;
				await copy.tree.remove();
				return "";
			});
		return Promise.all(notes);
	}
}
