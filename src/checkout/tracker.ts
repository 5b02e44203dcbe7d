// Follows what an agent changes while it works on a plan: for undo, for a step's diff and commit, and for drift.
// Only what changes while its tools run counts, so the user can go on editing while the model thinks.
import path from "node:path";
import { changeJournal } from "../execute/journal.ts";
import { readPlan } from "../plan/file.ts";
import type { Plan } from "../plan/parse.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Checkpoint, Checkpoints, joinChanges } from "./checkpoints.ts";

/** Of `names`, those that the plan does not name. A plan that names no files leaves nothing to drift from. */
function findDrift(plan: Plan, names: string[]): string[] {
	const named = plan.steps.flatMap(({ files }) => files.map((file) => file.path.replace(/\/$/, "")));
	const covers = (each: string, name: string): boolean =>
		name === each || name.startsWith(`${each}/`) || (/[*{]/.test(each) && path.posix.matchesGlob(name, each));
	if (!named.length) return [];
	return names.filter((name) => !plan.text.includes(`\`${name}\``) && !named.some((each) => covers(each, name)));
}

export class Tracker {
	readonly #workspace: Workspace;
	readonly #file: string;
	#checkpoints?: Checkpoints;
	#last?: Checkpoint;
	#queue: Promise<void> = Promise.resolve();
	#drift: string[] = [];
	/** Set when the agent changes a file that is no drift. */
	workedOnPlan = false;
	/** Why undo is off, if it is. The work goes on without it. */
	off?: string;

	constructor(workspace: Workspace, file: string) {
		this.#workspace = workspace;
		this.#file = file;
	}

	open(): void {
		this.#enqueue(async () => {
			this.#checkpoints ??= await Checkpoints.open(this.#workspace);
			this.off = this.#checkpoints ? undefined : "this folder is not in a git repository";
		});
	}

	/** What changed before now is not the agent's work. */
	start(): void {
		this.#enqueue(async () => {
			this.#last = await this.#checkpoints?.take(this.#file);
		});
	}

	/** Credits the agent with what changed since `start`. `written` stands in where there is no git. */
	record(written: string[] = []): void {
		this.#enqueue(async () => {
			const [checkpoints, before] = [this.#checkpoints, this.#last];
			const { root, planFolder } = this.#workspace;
			const isWork = (file: string): boolean => file !== this.#file && !isInside(planFolder, file);
			const fileOf = (change: { path: string }): string => path.join(checkpoints?.top ?? root, change.path);
			this.#last = await checkpoints?.take(this.#file);
			const all = checkpoints && before && this.#last ? await checkpoints.between(before, this.#last) : [];
			const changes = all.filter((change) => isWork(fileOf(change)));
			const names = new Set([...changes.map(fileOf), ...written.filter(isWork)].map((file) => displayPath(root, file)));
			if (!names.size) return;
			const drift = findDrift(readPlan(this.#workspace, this.#file), [...names]);
			this.workedOnPlan ||= drift.length < names.size;
			await changeJournal(this.#workspace, this.#file, (journal) => {
				const known = new Set(journal.drift);
				const fresh = drift.filter((name) => !known.has(name));
				this.#drift = this.#drift.concat(fresh);
				journal.drift = journal.drift.concat(fresh);
				journal.unfinished = joinChanges(journal.unfinished, changes);
			});
		});
	}

	/** Resolves when all that was asked so far is recorded. */
	settled(): Promise<void> {
		return this.#queue;
	}

	/** Drift that has not been reported yet. */
	takeDrift(): string[] {
		return this.#drift.splice(0);
	}

	#enqueue(work: () => Promise<void>): void {
		this.#queue = this.#queue.then(work).catch((error: Error) => {
			this.off = error.message;
		});
	}
}
