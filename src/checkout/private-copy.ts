// A checkout that is a git worktree outside the user's folder. It gets a commit for each step, and leaves a branch, a
// patch and, on request, a pull request.
import { existsSync, readFileSync, statSync } from "node:fs";
import path from "node:path";
import { bool, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { Plan } from "../plan/parse.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { git, gitTop, splitNul } from "../workspace/git.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Place, runCheck } from "./check.ts";
import type { Checkout, HandOver, Refusal } from "./checkout.ts";
import { redirect } from "./redirection.ts";
import type { Shell } from "./shell.ts";
import { Worktree } from "./worktree.ts";

/** Where the work is. `worktree` is there while work is left in it. */
export const outputSchema = obj({
	mode: oneOf(["pr", "patch"]),
	branch: str(),
	worktree: opt(str()),
	patchPath: opt(str()),
	prUrl: opt(str()),
	/** Whether the pull request was ever made a draft. */
	wasDraft: opt(bool()),
	note: opt(str()),
});
export type Output = Static<typeof outputSchema>;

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
	onProgress(detail: string): Promise<void>;
	onOutput(output: Output): Promise<void>;
}

const SET_UP_SECONDS = 1800;

const namedFiles = ({ steps }: Plan): string[] => steps.flatMap(({ files }) => files.map((file) => file.path));

async function setUp(cwd: string, { workspace, shell, signal, onProgress }: PrivateCopyOptions): Promise<void> {
	const command = workspace.settings.worktreeSetup;
	if (!command) return;

	await onProgress("preparing the worktree");
	const { passed, outcome, output } = await runCheck(command, { cwd, shell, timeoutSeconds: SET_UP_SECONDS, signal });
	if (!passed) throw new GroundworkError("invalid", `The worktreeSetup command failed (${outcome}):\n${output}`);
}

/** What the user's checkout has and the worktree lacks. */
async function describeLacks({ workspace, plan }: PrivateCopyOptions, top: string): Promise<string | undefined> {
	const [dirty, others] = await Promise.all([
		git(workspace.root, ["status", "--porcelain", "--untracked-files=no"]),
		git(workspace.root, ["ls-files", "-z", "--others", "--exclude-standard"]),
	]);
	const named = new Set(namedFiles(plan));
	const untracked = splitNul(others).filter((file) => named.has(file));
	const lacksSubmodules = !workspace.settings.worktreeSetup && existsSync(path.join(top, ".gitmodules"));

	const lacks = [
		dirty && "your uncommitted changes",
		untracked.length && `the untracked ${untracked.join(", ")}`,
		lacksSubmodules && "submodules, which worktreeSetup can fetch",
	].filter(Boolean);
	return lacks.length ? `The worktree starts from your last commit, without ${lacks.join(", or ")}.` : undefined;
}

export class PrivateCopy implements Checkout {
	readonly workspace: Workspace;
	readonly place: Place;
	readonly #options: PrivateCopyOptions;
	readonly #tree: Worktree;
	readonly #output: Output;
	/** The plan file's counterpart in the worktree, as it was checked out. */
	#planCopy?: { file: string; text: string };

	/** When each file that the plan names was last changed in the user's checkout, as of before the agent's tools. */
	#stamps = new Map<string, number | undefined>();

	private constructor(options: PrivateCopyOptions, tree: Worktree, note: string | undefined) {
		const { workspace, folder, shell, earlier } = options;
		const { prUrl, wasDraft } = earlier ?? {};
		this.place = { cwd: tree.root, shell };
		this.#options = options;
		this.#tree = tree;
		this.#output = { mode: prUrl ? "pr" : "patch", branch: tree.branch, worktree: tree.top, prUrl, wasDraft, note };
		this.workspace = {
			...workspace,
			root: tree.root,
			store: folder,
			planFolder: this.#counterpart(workspace.planFolder),
			archiveFolder: this.#counterpart(workspace.archiveFolder),
		};
	}

	/** Opening it again, after a failure or a crash, finds the work as it was left. */
	static async open(options: PrivateCopyOptions): Promise<PrivateCopy> {
		const tree = await Worktree.open({
			source: options.workspace.root,
			folder: realPath(options.folder),
			branch: options.branch,
			setUp: (root) => setUp(root, options),
		});
		const copy = new PrivateCopy(options, tree, await describeLacks(options, tree.top));
		const { workspace, shell } = options;
		copy.place.redirection = await redirect((await gitTop(workspace.root)) ?? workspace.root, tree.top, shell);
		await copy.#findPlanCopy();
		await options.onOutput(copy.#output);
		return copy;
	}

	get top(): string {
		return this.#tree.top;
	}

	beforeTools(): void {
		this.#tree.beforeAgent();
		this.#stamps = this.#stampUsersFiles();
	}

	afterTools(written: string[]): string[] {
		if (written.length) this.#tree.noteWritten(written);
		return [...this.#stampUsersFiles()].flatMap(([name, stamp]) => (stamp === this.#stamps.get(name) ? [] : name));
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
		const refusal = await this.#tree.commit(title, pattern);
		await this.publish();
		return refusal;
	}

	/** Brings the patch up to date with all the work so far, committed or not. */
	async publish(): Promise<void> {
		await this.#tree.savePatch();
		this.#output.patchPath = this.#tree.patch;
		await this.#options.onOutput(this.#output);
	}

	async handOver({ plan, body, isDraft }: HandOver): Promise<void> {
		const { prUrl } = this.#output;
		const { openPullRequest, onProgress, onOutput, signal } = this.#options;
		const tree = this.#tree;
		if (openPullRequest) {
			await onProgress("opening a pull request");
			this.#output.prUrl = await tree.openPullRequest({
				title: plan.title || tree.branch,
				body,
				isDraft,
				url: prUrl,
				signal,
			});
			this.#output.mode = "pr";
			this.#output.wasDraft ||= isDraft;
		}

		const ignored = await tree.ignoredWork(namedFiles(plan));
		if (ignored.length) {
			await tree.detach();
			const kept = `Git ignores ${ignored.join(", ")}, so that work is only in the worktree.`;
			this.#output.note = [this.#output.note, kept].filter(Boolean).join(" ");
		} else {
			await tree.remove();
			this.#output.worktree = undefined;
		}
		await onOutput(this.#output);
	}

	#stampUsersFiles(): Map<string, number | undefined> {
		const { workspace, plan } = this.#options;
		const stamp = (name: string): number | undefined => {
			const file = path.resolve(workspace.root, name);
			const stat = isInside(workspace.root, file) && existsSync(file) ? statSync(file) : undefined;
			return stat?.isFile() ? stat.mtimeMs : undefined;
		};
		return new Map(namedFiles(plan).map((name) => [name, stamp(name)]));
	}

	#counterpart(file: string): string {
		const { root } = this.#options.workspace;
		return isInside(root, file) ? path.join(this.#tree.root, path.relative(root, file)) : file;
	}

	/** Read from git, since the file may hold an edit that a killed agent left. */
	async #findPlanCopy(): Promise<void> {
		const { planFile } = this.#options;
		if (!planFile || this.#counterpart(planFile) === planFile) return;

		const file = this.#counterpart(planFile);
		const name = path.relative(this.top, file).split(path.sep).join("/");
		const text = await git(this.top, ["cat-file", "--filters", `${this.#tree.base}:${name}`]).catch(() => undefined);
		const isLink = realPath(file) !== file;
		if (text !== undefined && !isLink) this.#planCopy = { file, text };
	}
}
