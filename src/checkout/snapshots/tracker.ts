// Measures what an agent changes: for undo, for a step's diff and commit, and for drift.
// Only what changes while its tools run counts, so the user can go on editing while the model thinks.
import path from "node:path";
import { describeError } from "../../workspace/errors.ts";
import { describeNoRepo } from "../../workspace/git.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, isWork } from "../changes.ts";
import { look, stampOf } from "../entries.ts";
import { attribute, type Signs } from "./attribution.ts";
import type { Recorder, Snapshot } from "./recorder.ts";

/** What the tools of one reply are about to do. The paths are absolute. */
export interface Intent {
	/** The files that the file tools write. */
	files: string[];
	/** The files and folders that the shell commands plainly write. */
	targets: string[];
	/** The commands, and the files that the step names. */
	mentions: string[];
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

const TIMELY_MS = 400;

/** Stands for all that the tools changed while recording failed, as on a full disk. Undo then says so. */
export const NOT_RECORDED: Change = { path: ".", from: "040755 ?before", to: "040755 ?after", unseen: true };

export class Tracker {
	readonly #workspace: Workspace;
	readonly #recorder?: Recorder;
	readonly #planFile: () => string;
	#before?: Snapshot;
	#intent: Intent = { files: [], targets: [], mentions: [] };
	/** What the file tools have written, each with its stamp just after. */
	#written = new Map<string, string | undefined>();
	/** When the tools began, and when each ended. Absent where nobody else writes, or nobody saw them end. */
	#moments?: number[];
	/** Why undo is off, if it is. The work goes on without it. */
	off?: string;

	/** Plans are no work, so `planFile` and the plan folder are left out. */
	constructor(workspace: Workspace, recorder: Recorder | undefined, planFile: () => string) {
		this.#workspace = workspace;
		this.#recorder = recorder;
		this.#planFile = planFile;
	}

	/** What changed before now is not the agent's work. */
	async start(intent: Intent, checkout: "own" | "private" = "own"): Promise<BeforeTools | undefined> {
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
		this.#moments = checkout === "own" ? [Date.now()] : undefined;
		return this.#before && { id: this.#before.id, at: this.#before.at, named: this.#wanted() };
	}

	/** Called when a tool has ended. A file tool gives the `file` that it has written. */
	noteEnded(file?: string): void {
		this.#moments?.push(Date.now());
		if (file) this.#written.set(file, this.#stampOf(file));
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
		this.#intent = { files: [], targets: named.map((name) => path.join(this.#top, name)), mentions: [] };
		this.#before = before;
		return this.#compare();
	}

	async #compare(): Promise<Change[]> {
		const [before, recorder] = [this.#before, this.#recorder];
		if (!recorder) return [];
		if (!before) return [NOT_RECORDED];
		try {
			const after = await recorder.take(this.#wanted());
			const all = await recorder.between(before, after);
			const changes = all.filter((change) => !this.#isPlan(path.join(this.#top, change.path)));
			return await recorder.keep(attribute(changes, this.#signs()), before, after);
		} catch (error) {
			this.off = describeError(error);
			return [NOT_RECORDED];
		}
	}

	#signs(): Signs {
		const { root } = this.#workspace;
		const isAsWritten = ([file, stamp]: [string, string?]): boolean => this.#stampOf(file) === stamp;
		const words = new Set(this.#intent.mentions.flatMap((text) => text.match(/[\p{L}\p{N}_.@/+-]+/gu) ?? []));
		const moments = this.#moments;
		return {
			written: new Set(this.#fromTop([...this.#written].filter(isAsWritten).map(([file]) => file))),
			targets: new Set(this.#fromTop(this.#intent.targets)),
			isMentioned: (name) => {
				const file = path.join(this.#top, name);
				return [file, displayPath(root, file), `./${displayPath(root, file)}`].some((word) => words.has(word));
			},
			isTimely: (name) => {
				const changedAt = look(path.join(this.#top, name))?.ctimeMs;
				return !changedAt || !moments || moments.some((moment) => Math.abs(changedAt - moment) < TIMELY_MS);
			},
		};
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
