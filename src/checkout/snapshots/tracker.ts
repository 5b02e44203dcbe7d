// Measures what an agent changes: for undo, for a step's diff and commit, and for drift.
// Only what changes while its tools run counts, so the user can go on editing while the model thinks.
import path from "node:path";
import { describeError } from "../../workspace/errors.ts";
import { describeNoRepo } from "../../workspace/git.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, isOfFolder, isRecorded, isWork } from "../changes.ts";
import { foldersAbove, look, stampOf } from "../entries.ts";
import type { Recorder, Snapshot } from "./recorder.ts";

/** What the tools of one reply are about to do. The paths are absolute. */
export interface Intent {
	/** The files that the file tools write. */
	files: string[];
	/** The files and folders that the shell commands plainly write. */
	targets: string[];
}

/** What the log keeps of the moment before the tools. `named` has the intent's paths, from the top. */
export interface BeforeTools {
	id: string;
	at: number;
	named: string[];
}

export interface Measured {
	changes: Change[];
	/** The files that a commit could hold and those that the file tools wrote, as the plan would name them. */
	names: string[];
}

export class Tracker {
	readonly #workspace: Workspace;
	readonly #recorder?: Recorder;
	readonly #planFile: () => string;
	#before?: Snapshot;
	#intent: Intent = { files: [], targets: [] };
	/** What the file tools have written, each with its stamp just after. */
	#written = new Map<string, string | undefined>();
	/** Why undo is off, if it is. The work goes on without it. */
	off?: string;

	/** Plans are no work, so `planFile` and the plan folder are left out. */
	constructor(workspace: Workspace, recorder: Recorder | undefined, planFile: () => string) {
		this.#workspace = workspace;
		this.#recorder = recorder;
		this.#planFile = planFile;
	}

	/** What changed before now is not the agent's work. */
	async start(intent: Intent): Promise<BeforeTools | undefined> {
		this.#intent = intent;
		this.#written = new Map();
		this.#before = undefined;
		this.off = this.#recorder ? undefined : await describeNoRepo(this.#workspace.root);
		try {
			this.#before = await this.#recorder?.take(this.#wanted());
			if (this.#before) await this.#recorder?.keepFiles(this.#before, this.#fromTop(intent.files));
		} catch (error) {
			this.off = describeError(error);
		}
		return this.#before && { id: this.#before.id, at: this.#before.at, named: this.#wanted() };
	}

	/** Called when a file tool has written `file`. */
	noteWritten(file: string): void {
		this.#written.set(file, this.#stampOf(file));
	}

	/** What has changed since `start`. */
	async stop(): Promise<Measured> {
		const changes = await this.#compare();
		const changed = changes.filter(isWork).map((change) => path.join(this.#top, change.path));
		const files = [...changed, ...[...this.#written.keys()].filter((file) => !this.#isPlan(file))];
		return { changes, names: [...new Set(files.map((file) => displayPath(this.#workspace.root, file)))] };
	}

	/** What has changed since the tools of a process that has died began. */
	recover({ named, ...before }: BeforeTools): Promise<Change[]> {
		this.#intent = { files: [], targets: named.map((name) => path.join(this.#top, name)) };
		this.#before = before;
		return this.#compare();
	}

	async #compare(): Promise<Change[]> {
		const [before, recorder] = [this.#before, this.#recorder];
		if (!before || !recorder) return [];
		try {
			const after = await recorder.take(this.#wanted());
			const all = await recorder.between(before, after);
			const changes = this.#attribute(all.filter((change) => !this.#isPlan(path.join(this.#top, change.path))));
			return await recorder.keep(changes, before, after);
		} catch (error) {
			this.off = describeError(error);
			return [];
		}
	}

	/** Marks what may be the user's. A new ignored file that no tool named is a by-product, and is left out. */
	#attribute(changes: Change[]): Change[] {
		const isAsWritten = ([file, stamp]: [string, string?]): boolean => this.#stampOf(file) === stamp;
		const written = [...this.#written].filter(isAsWritten).map(([file]) => file);
		const named = new Set(this.#fromTop([...written, ...this.#intent.targets]));
		const isNamed = (name: string): boolean => [name, ...foldersAbove(name)].some((each) => named.has(each));

		const files = changes
			.filter((change) => !isOfFolder(change))
			.map((change) => (change.staged || isNamed(change.path) ? change : { ...change, unsure: true }))
			.filter(({ from, unseen, unsure }) => from || !unseen || !unsure);

		// A folder goes with the files in it.
		const above = (some: Change[]): Set<string> => new Set(some.flatMap((change) => foldersAbove(change.path)));
		const aboveAny = above(files);
		const aboveSure = above([...files.filter(({ unsure }) => !unsure), ...[...named].map((name) => ({ path: name }))]);
		const folders = changes.filter(isOfFolder).flatMap((change) => {
			if (!isRecorded(change) && change.from && change.to && aboveSure.has(change.path)) return [];
			if (isNamed(change.path) || aboveSure.has(change.path)) return change;
			return aboveAny.has(change.path) || change.from ? { ...change, unsure: true } : [];
		});
		return [...folders, ...files];
	}

	#wanted(): string[] {
		return this.#fromTop([...this.#intent.files, ...this.#intent.targets, ...this.#written.keys()]);
	}

	#fromTop(files: string[]): string[] {
		const names = files.filter((file) => isInside(this.#top, file)).map((file) => displayPath(this.#top, file));
		return names.filter((name) => !name.split("/").includes(".git"));
	}

	#stampOf(file: string): string | undefined {
		const stat = look(file);
		return stat && stampOf(stat);
	}

	#isPlan(file: string): boolean {
		const { planFolder } = this.#workspace;
		return file === this.#planFile() || file === planFolder || isInside(planFolder, file);
	}

	get #top(): string {
		return this.#recorder?.snapshots.top ?? this.#workspace.root;
	}
}
