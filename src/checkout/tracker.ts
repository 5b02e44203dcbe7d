// Measures what an agent changes: for undo, for a step's diff and commit, and for drift.
// Only what changes while its tools run counts, so the user can go on editing while the model thinks.
import path from "node:path";
import { describeError } from "../workspace/errors.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Change } from "./changes.ts";
import { type Checkpoint, Checkpoints } from "./checkpoints.ts";

export interface Measured {
	changes: Change[];
	/** The same files, as the plan would name them. Outside git: those that the file tools wrote. */
	names: string[];
}

export class Tracker {
	readonly #workspace: Workspace;
	readonly #planFile: string;
	#before?: { checkpoints: Checkpoints; checkpoint: Checkpoint };
	/** Why undo is off, if it is. The work goes on without it. */
	off?: string;

	/** Plans are no work, so `planFile` and the plan folder are left out. */
	constructor(workspace: Workspace, planFile: string) {
		this.#workspace = workspace;
		this.#planFile = planFile;
	}

	/** What changed before now, or before the checkpoint `from`, is not the agent's work. */
	async start(from?: Checkpoint): Promise<Checkpoint | undefined> {
		this.#before = undefined;
		try {
			const checkpoints = await Checkpoints.open(this.#workspace);
			this.off = checkpoints ? undefined : "this folder is not in a git repository";
			if (checkpoints) this.#before = { checkpoints, checkpoint: from ?? (await checkpoints.take(this.#planFile)) };
		} catch (error) {
			this.off = describeError(error);
		}
		return this.#before?.checkpoint;
	}

	/** What has changed since `start`. */
	async stop(written: string[]): Promise<Measured> {
		const { root, planFolder } = this.#workspace;
		const top = this.#before?.checkpoints.top ?? root;
		const isWork = (file: string): boolean => file !== this.#planFile && !isInside(planFolder, file);

		const changes = (await this.#compare()).filter((change) => isWork(path.join(top, change.path)));
		const files = [...changes.map((change) => path.join(top, change.path)), ...written.filter(isWork)];
		return { changes, names: [...new Set(files.map((file) => displayPath(root, file)))] };
	}

	async #compare(): Promise<Change[]> {
		if (!this.#before) return [];
		const { checkpoints, checkpoint } = this.#before;
		try {
			return await checkpoints.between(checkpoint, await checkpoints.take(this.#planFile));
		} catch (error) {
			this.off = describeError(error);
			return [];
		}
	}
}
