// A checkout that is a copy of the project outside the user's folder. It gets a commit for each step, and leaves a
// branch, a patch and, on request, a pull request.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Plan } from "../../plan/parse.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { askGit } from "../../workspace/git.ts";
import { displayPath, isInside, realPath } from "../../workspace/paths.ts";
import { writeAtomic } from "../../workspace/records.ts";
import { listSome } from "../../workspace/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Change } from "../changes.ts";
import { type Place, runCheck } from "../check.ts";
import type { Checkout, HandOver } from "../checkout.ts";
import { foldersAbove } from "../entries.ts";
import { forgetSecretFiles } from "../masking.ts";
import type { LeftOut, Output, Refusal, Stray } from "../outcomes.ts";
import { openPullRequest, remoteFor } from "../pull-request.ts";
import type { Shell } from "../shell.ts";
import { Recorder } from "../snapshots/recorder.ts";
import { Snapshots } from "../snapshots/store.ts";
import { targetsOf } from "../snapshots/targets.ts";
import { uncommittedFiles } from "../uncommitted.ts";
import { bringBelongings } from "./belongings.ts";
import { type SandboxKind, sandboxKind } from "./confinement.ts";
import { CopyShell } from "./copy-shell.ts";
import { passPushHook } from "./hooks.ts";
import { describeLacks } from "./lacks.ts";
import { findLeftOut, findUnsaved, land, patchFile, savePatch } from "./landing.ts";
import { type AgentsWork, agentsWork, Leftovers } from "./leftovers.ts";
import { watchCheckout } from "./reach.ts";
import type { Original } from "./scratch-copy.ts";
import { Worktree } from "./worktree.ts";

export interface PrivateCopyOptions {
	/** The user's own. */
	workspace: Workspace;
	plan: Plan;
	planFile?: string;
	/** A folder of this run's own, outside the project. */
	folder: string;
	branch: string;
	shell: Shell;
	openPullRequest?: boolean;
	/** What an earlier hand-off left. */
	earlier?: Output;
	signal: AbortSignal;
	/** All that the agents have changed so far. */
	changes(): Change[];
	onProgress(detail: string): Promise<void>;
	onOutput(output: Output): Promise<void>;
}

const SET_UP_SECONDS = 1800;

/** The user's own command, which may take things from their checkout, and so runs outside the sandbox. */
async function setUp(cwd: string, { workspace, shell, signal, onProgress }: PrivateCopyOptions): Promise<void> {
	const command = workspace.settings.worktreeSetup;
	mkdirSync(cwd, { recursive: true });
	if (!command) return;

	await onProgress("preparing the worktree");
	const { passed, outcome, output } = await runCheck(command, { cwd, shell, timeoutSeconds: SET_UP_SECONDS, signal });
	if (!passed) throw new GroundworkError("invalid", `The worktreeSetup command failed (${outcome}):\n${output}`);
}

export class PrivateCopy implements Checkout {
	readonly workspace: Workspace;
	readonly place: Place;
	readonly top: string;
	recorder?: Recorder;
	readonly #options: PrivateCopyOptions;
	readonly #tree: Worktree;
	readonly #shell: CopyShell;
	readonly #output: Output;
	/** The plan file's counterpart in the worktree, as it was checked out. */
	#planCopy?: { file: string; text: string };

	private constructor(options: PrivateCopyOptions, tree: Worktree, sandbox: SandboxKind) {
		const { workspace, folder, shell, earlier } = options;
		const { prUrl, wasDraft } = earlier ?? {};
		this.top = tree.copy.top;
		this.#options = options;
		this.#tree = tree;
		this.#shell = new CopyShell(tree, sandbox, {
			root: workspace.root,
			shell,
			writable: workspace.settings.writablePaths,
		});
		this.#output = { mode: prUrl ? "pr" : "patch", branch: tree.branch, worktree: this.top, prUrl, wasDraft };
		this.place = this.#shell.place;
		this.workspace = {
			...workspace,
			root: this.place.cwd,
			store: folder,
			planFolder: this.locate(workspace.planFolder),
			archiveFolder: this.locate(workspace.archiveFolder),
		};
	}

	/** Opening it again, after a failure or a crash, finds the work as it was left. */
	static async open(options: PrivateCopyOptions): Promise<PrivateCopy> {
		const folder = realPath(options.folder);
		const [tree, sandbox] = await Promise.all([
			Worktree.at(options.workspace.root, folder, options.branch),
			sandboxKind(folder),
		]);
		const copy = new PrivateCopy(options, tree, sandbox);
		await Promise.all([copy.#prepare(), copy.#noteUncommitted()]);
		await options.onOutput(copy.#output);
		return copy;
	}

	get original(): Original {
		const { copy, record, branch } = this.#tree;
		const head = { branch, commit: record.state.tip };
		const { layers, writable } = this.#shell;
		return { project: copy.project, place: this.place, copy: { top: this.top, head, layers, writable } };
	}

	locate(file: string): string {
		return this.#shell.locate(file);
	}

	reach(file: string, made?: "made"): Promise<string | undefined> {
		return this.#shell.reach(file, made);
	}

	findLeftOut(): Promise<LeftOut> {
		return findLeftOut(this.#tree, this.#work);
	}

	async watch(what: "tools" | "check"): Promise<(commands: string[]) => Promise<Stray | undefined>> {
		const { copy, record } = this.#tree;
		const { workspace, planFile } = this.#options;
		const isPlan = (name: string): boolean => {
			const file = path.join(copy.project.top, name);
			return file === planFile || isInside(workspace.planFolder, file);
		};
		const findStray = this.#shell.sandbox === "none" ? await watchCheckout(copy, { ...this.#work, isPlan }) : undefined;

		if (what === "check") record.beginSpan();
		return async (commands) => {
			this.#shell.endRemovedLayers();
			if (what === "check") record.endSpan();
			else await this.#claimAdded(commands);
			return findStray?.(commands.map((command) => this.place.redirection?.rewrite?.(command) ?? command));
		};
	}

	describeLacks(output: string): Promise<string | undefined> {
		return describeLacks(this.#tree.copy, this.#options, output);
	}

	async takePlanEdit(): Promise<string | undefined> {
		if (!this.#planCopy) return undefined;
		const { file, text } = this.#planCopy;
		const edited = existsSync(file) ? readFileSync(file, "utf8") : "";
		if (edited === text) return undefined;

		writeAtomic(file, text);
		return edited;
	}

	async land(title: string, pattern?: string): Promise<Refusal | undefined> {
		const { signal } = this.#options;
		const refusal = await land(this.#tree, { work: this.#work, title, pattern, place: this.place, signal });
		await this.#savePatch();
		return refusal;
	}

	/** Brings the patch up to date with all the work so far, committed or not. */
	publish(): Promise<void> {
		return this.#savePatch(this.#work);
	}

	/** Called when the run halts. */
	close(): Promise<void> {
		return this.#shell.close();
	}

	async handOver({ plan, body, isDraft, needed }: HandOver): Promise<void> {
		const { onProgress, onOutput, signal } = this.#options;
		const { copy, record, branch } = this.#tree;
		const output = this.#output;
		if (this.#options.openPullRequest) {
			await onProgress("opening a pull request");
			const remote = await remoteFor(copy.project.top);
			await this.#passPushHook(remote);
			output.prUrl = await openPullRequest(
				{ top: copy.project.top, branch, baseBranch: record.state.baseBranch },
				{ title: plan.title || branch, body, isDraft, url: output.prUrl, signal },
			);
			output.mode = "pr";
			output.wasDraft ||= isDraft;
			await onOutput(output);
		}

		const notes = [output.note];
		const { changes } = await this.findLeftOut();
		const rewritten = changes.flatMap(({ path: name, from }) => (from && !needed.includes(name) ? name : []));
		if (rewritten.length) notes.push(`Checks or the set-up changed ${listSome(rewritten)}, and that is not committed.`);

		const unsaved = [...new Set([...needed, ...(await findUnsaved(this.#tree, this.#work))])];
		if (unsaved.length) {
			notes.push(`The branch lacks ${listSome(unsaved)}, so the worktree is kept.`);
		} else {
			await this.#tree.remove();
			output.worktree = undefined;
		}
		output.note = notes.filter(Boolean).join(" ") || undefined;
		await onOutput(output);
	}

	get #work(): AgentsWork {
		const { plan, changes, workspace } = this.#options;
		return agentsWork(plan, changes(), this.#tree.copy.project.top, workspace.root);
	}

	async #prepare(): Promise<void> {
		const tree = this.#tree;
		const { copy, record } = tree;
		if (tree.isThere) {
			// A killed worker could not.
			await this.close();
			await tree.reopen();
			await tree.followBranch();
		} else {
			await tree.create(() => setUp(this.place.cwd, this.#options));
		}

		// Each time, since the user may have listed or installed what a check was missing.
		const before = new Leftovers(copy, structuredClone(record.state), this.#work);
		const layers = { names: record.state.layers, save: (names: string[]) => record.note({ layers: names }) };
		record.keepAlive();
		record.beginSpan();
		await bringBelongings(copy, this.#shell.sandbox, layers, (name) => before.isMereLeftover(name));
		record.endSpan();
		forgetSecretFiles();

		const snapshots = await Snapshots.open(this.workspace, copy.folder);
		this.recorder = snapshots && Recorder.of(snapshots);
		await this.#shell.open();
		await this.#findPlanCopy();
	}

	/** A remote may be a folder, to which the hook of Git LFS writes. */
	async #passPushHook(remote: string): Promise<void> {
		const { copy, record, branch } = this.#tree;
		const url = (await askGit(copy.project.top, ["remote", "get-url", "--push", remote])) ?? "";
		const place = path.isAbsolute(url) ? this.#shell.placeWith(url) : this.place;

		record.beginSpan();
		await passPushHook(copy, place, { remote, url, branch, signal: this.#options.signal }).finally(() =>
			record.endSpan(),
		);
	}

	/** What the agent gives to `git add` by name is work. `git add .` says nothing of the kind. */
	async #claimAdded(commands: string[]): Promise<void> {
		const targets = commands.flatMap((command) => targetsOf(command, this.place.cwd));
		const files = targets.flatMap(({ file, by }) => (by === "git add" ? this.locate(file) : []));
		const added = files.filter((file) => isInside(this.place.cwd, file)).map((file) => displayPath(this.top, file));
		if (added.length)
			await this.#tree.claim((name) => [name, ...foldersAbove(name)].some((each) => added.includes(each)));
	}

	async #noteUncommitted(): Promise<void> {
		const files = await uncommittedFiles(this.#options.workspace, this.#options.planFile);
		if (files.length)
			this.#output.note = `The worktree starts from your last commit, without your uncommitted work in ${listSome(files)}.`;
	}

	async #savePatch(work?: AgentsWork): Promise<void> {
		await savePatch(this.#tree, work);
		this.#output.patchPath = patchFile(this.#tree);
		await this.#options.onOutput(this.#output);
	}

	/** Read from git, since the file may hold an edit that a killed agent left. */
	async #findPlanCopy(): Promise<void> {
		const { planFile } = this.#options;
		if (!planFile || this.locate(planFile) === planFile) return;

		const file = this.locate(planFile);
		const { copy, record } = this.#tree;
		const name = `${record.state.base}:${displayPath(this.top, file)}`;
		const text = await copy.git(["cat-file", "--filters", name]).catch(() => undefined);
		const isLink = realPath(file) !== file;
		if (text !== undefined && !isLink) this.#planCopy = { file, text };
	}
}
