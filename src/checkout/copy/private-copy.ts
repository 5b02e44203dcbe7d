// A checkout that is a copy of the project outside the user's folder. It puts a commit on the run's branch for each step,
// and takes in those that other copies have put there.
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import type { Plan } from "../../plan/parse.ts";
import { askGit } from "../../workspace/git.ts";
import { displayPath, isInside, realPath } from "../../workspace/paths.ts";
import { writeAtomic } from "../../workspace/records.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { blobsOf, type Change } from "../changes.ts";
import type { Place } from "../check.ts";
import type { Checkout } from "../checkout.ts";
import { foldersAbove } from "../entries.ts";
import { forgetSecretFiles } from "../masking.ts";
import type { CaughtUp, LeftBehind, LeftOut, Refusal, Stray } from "../outcomes.ts";
import type { Shell } from "../shell.ts";
import { Recorder } from "../snapshots/recorder.ts";
import { Snapshots } from "../snapshots/store.ts";
import { targetsOf } from "../snapshots/targets.ts";
import { bringBelongings } from "./belongings.ts";
import { catchUp, finishMerge } from "./catch-up.ts";
import type { SandboxKind } from "./confinement.ts";
import { CopyShell } from "./copy-shell.ts";
import { passPushHook } from "./hooks.ts";
import { describeLacks } from "./lacks.ts";
import { findLeftOut, findUnsaved, land, savePatch, setWorkAside } from "./landing.ts";
import { carryHere, findLeftBehind } from "./left-behind.ts";
import { type AgentsWork, agentsWork, Leftovers } from "./leftovers.ts";
import { watchCheckout } from "./reach.ts";
import type { Original } from "./scratch-copy.ts";
import { type Server, serversAmong } from "./servers.ts";
import { setUp } from "./set-up.ts";
import type { Worktree } from "./worktree.ts";

export interface PrivateCopyOptions {
	/** The user's own. */
	workspace: Workspace;
	plan: Plan;
	planFile?: string;
	shell: Shell;
	signal: AbortSignal;
	/** All that the agents have changed so far, in the copy with this number. */
	changes(copy: number): Change[];
	/** The part of that which is for a step that has yet to land. */
	unfinished(copy: number): Change[];
	leftBehind(): LeftBehind[];
	onProgress(detail: string): Promise<void>;
	/** Called when the patch has been brought up to date. */
	onCommit(tip: string): Promise<void>;
}

interface Site {
	tree: Worktree;
	sandbox: SandboxKind;
	/** The run's first copy, unless it is this one. */
	first?: PrivateCopy;
	/** Runs one set-up at a time. */
	inTurn(work: () => Promise<void>): Promise<void>;
}

export class PrivateCopy implements Checkout {
	readonly workspace: Workspace;
	readonly place: Place;
	readonly top: string;
	readonly tree: Worktree;
	recorder?: Recorder;
	readonly #options: PrivateCopyOptions;
	readonly #site: Site;
	readonly #shell: CopyShell;
	/** The plan file's counterpart in the worktree, as it was checked out. */
	#planCopy?: { file: string; text: string };

	private constructor(options: PrivateCopyOptions, site: Site) {
		const { workspace, shell } = options;
		const { tree, sandbox } = site;
		this.top = tree.copy.top;
		this.tree = tree;
		this.#options = options;
		this.#site = site;
		this.#shell = new CopyShell(tree, sandbox, {
			root: workspace.root,
			shell,
			writable: workspace.settings.writablePaths,
		});
		this.place = this.#shell.place;
		this.workspace = {
			...workspace,
			root: this.place.cwd,
			store: tree.copy.runFolder,
			planFolder: this.locate(workspace.planFolder),
			archiveFolder: this.locate(workspace.archiveFolder),
		};
	}

	static async open(options: PrivateCopyOptions, site: Site): Promise<PrivateCopy> {
		const copy = new PrivateCopy(options, site);
		await copy.#prepare();
		return copy;
	}

	get commit(): string {
		return this.tree.record.state.tip;
	}

	get original(): Original {
		const { copy, record, branch } = this.tree;
		const head = { branch, commit: record.state.tip };
		const { layers, writable } = this.#shell;
		return { project: copy.project, place: this.place, writable, copy: { top: this.top, head, layers } };
	}

	locate(file: string): string {
		return this.#shell.locate(file);
	}

	reach(file: string, made?: "made"): Promise<string | undefined> {
		return this.#shell.reach(file, made);
	}

	findLeftOut(): Promise<LeftOut> {
		return findLeftOut(this.tree, this.#work);
	}

	findServers(): Server[] {
		return serversAmong(this.#shell.processes);
	}

	async watch(what: "tools" | "check"): Promise<(commands: string[]) => Promise<Stray | undefined>> {
		const { copy, record } = this.tree;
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
		return describeLacks(this.tree.copy, this.#options, output);
	}

	async takePlanEdit(): Promise<string | undefined> {
		if (!this.#planCopy) return undefined;
		const { file, text } = this.#planCopy;
		const edited = existsSync(file) ? readFileSync(file, "utf8") : "";
		if (edited === text) return undefined;

		writeAtomic(file, text);
		return edited;
	}

	async catchUp(report: (outcome: CaughtUp) => Promise<void>): Promise<void> {
		await catchUp(this.tree, this.#work, async (outcome) => {
			await this.recorder?.snapshots.keep(blobsOf(outcome.changes));
			await report(outcome);
		});
		const { leftBehind, unfinished } = this.#options;
		carryHere(this.tree, leftBehind(), unfinished(this.tree.number), this.#shell.sandbox);
	}

	async land(title: string, pattern?: string): Promise<Refusal | "behind" | undefined> {
		const { signal } = this.#options;
		const before = this.commit;
		const refusal = await land(this.tree, { work: this.#work, title, pattern, place: this.place, signal });
		if (!refusal) await this.#savePatch(this.commit === before ? await this.tree.findTip() : this.commit);
		return refusal;
	}

	async passOn(changes: Change[], since: number): Promise<LeftBehind | undefined> {
		// The doubts about the whole plan are looked for in the first copy, when this one may be gone.
		const [own, kept] = [this.recorder?.snapshots, this.#site.first?.recorder?.snapshots];
		for (const id of kept ? blobsOf(changes) : []) {
			const content = await own?.read(id);
			if (content) await kept?.put(content);
		}
		const paths = await findLeftBehind(this.tree.copy, changes, since);
		return paths.length ? { copy: this.tree.number, paths } : undefined;
	}

	/** Brings the patch up to date with all the work so far, committed or not. */
	publish(): Promise<void> {
		return this.#savePatch(this.commit, this.#work);
	}

	setWorkAside(): Promise<void> {
		return setWorkAside(this.tree, this.#work);
	}

	findUnsaved(): Promise<string[]> {
		return findUnsaved(this.tree, this.#work);
	}

	/** Ends what its agents have left running. */
	close(): Promise<void> {
		return this.#shell.close();
	}

	/** A remote may be a folder, to which the hook of Git LFS writes. */
	async passPushHook(remote: string): Promise<void> {
		const { copy, record, branch } = this.tree;
		const url = (await askGit(copy.project.top, ["remote", "get-url", "--push", remote])) ?? "";
		const place = path.isAbsolute(url) ? this.#shell.placeWith(url) : this.place;

		record.beginSpan();
		await passPushHook(copy, place, { remote, url, branch, signal: this.#options.signal }).finally(() =>
			record.endSpan(),
		);
	}

	get #work(): AgentsWork {
		const { plan, changes, workspace } = this.#options;
		return agentsWork(plan, changes(this.tree.number), this.tree.copy.project.top, workspace.root);
	}

	async #prepare(): Promise<void> {
		const { tree, first } = this.#site;
		const { copy, record } = tree;
		if (tree.isThere) {
			// A killed worker could not.
			await this.close();
			await tree.reopen(() => finishMerge(tree));
			if (first) record.note({ base: first.tree.record.state.base });
			else await tree.followMerge();
		} else {
			await tree.create(() => this.#setUp(), first?.tree);
		}

		// Each time, since the user may have listed or installed what a check was missing.
		const before = new Leftovers(copy, structuredClone(record.state), this.#work);
		const layers = { names: record.state.layers, save: (names: string[]) => record.note({ layers: names }) };
		record.keepAlive();
		record.beginSpan();
		await bringBelongings(copy, this.#shell.sandbox, layers, (name) => before.isMereLeftover(name));
		record.endSpan();
		forgetSecretFiles();

		const snapshots = await Snapshots.open(this.workspace, copy.folder, first?.recorder?.snapshots);
		this.recorder = snapshots && Recorder.of(snapshots);
		await this.#shell.open();
		await this.#findPlanCopy();
	}

	async #setUp(): Promise<void> {
		const { workspace, shell, signal, onProgress } = this.#options;
		const command = workspace.settings.worktreeSetup;
		mkdirSync(this.place.cwd, { recursive: true });
		if (!command) return;

		if (!this.#site.first) await onProgress("preparing the worktree");
		await this.#site.inTurn(() => setUp(this.place.cwd, { command, shell, signal }));
	}

	/** What the agent gives to `git add` by name is work. `git add .` says nothing of the kind. */
	async #claimAdded(commands: string[]): Promise<void> {
		const targets = commands.flatMap((command) => targetsOf(command, this.place.cwd));
		const files = targets.flatMap(({ file, by }) => (by === "git add" ? this.locate(file) : []));
		const added = files.filter((file) => isInside(this.place.cwd, file)).map((file) => displayPath(this.top, file));
		if (added.length)
			await this.tree.claim((name) => [name, ...foldersAbove(name)].some((each) => added.includes(each)));
	}

	async #savePatch(tip: string, work?: AgentsWork): Promise<void> {
		await savePatch(this.tree, tip, work);
		await this.#options.onCommit(tip);
	}

	/** Read from git, since the file may hold an edit that a killed agent left. */
	async #findPlanCopy(): Promise<void> {
		const { planFile } = this.#options;
		if (!planFile || this.locate(planFile) === planFile) return;

		const file = this.locate(planFile);
		const { copy, record } = this.tree;
		const name = `${record.state.base}:${displayPath(this.top, file)}`;
		const text = await copy.git(["cat-file", "--filters", name]).catch(() => undefined);
		const isLink = realPath(file) !== file;
		if (text !== undefined && !isLink) this.#planCopy = { file, text };
	}
}
