// Where the steps of a run work: the user's own folder, or a private copy of it.

import type { Workspace } from "../workspace/workspace.ts";
import type { Change } from "./changes.ts";
import type { Place } from "./check.ts";
import type { Original } from "./copy/scratch-copy.ts";
import type { Server } from "./copy/servers.ts";
import type { CaughtUp, LeftBehind, LeftOut, Refusal, Stray } from "./outcomes.ts";
import type { Shell } from "./shell.ts";
import { Recorder } from "./snapshots/recorder.ts";
import { Snapshots } from "./snapshots/store.ts";

export interface Checkout {
	/** The project as the agent and the checks see it. */
	workspace: Workspace;
	place: Place;
	/** Both are absent outside git. */
	recorder?: Recorder;
	original?: Original;
	/** What an absolute path means to the agent. */
	locate(file: string): string;
	/**
	 * The file that a file tool is to use for `file`, so that it sees what the commands see. Undefined if they see none,
	 * unless it is to be `made`.
	 */
	reach(file: string, made?: "made"): Promise<string | undefined>;
	/** Called before the agent's tools, or a check, run. What it gives is called after them, with their commands. */
	watch(what: "tools" | "check"): Promise<(commands: string[]) => Promise<Stray | undefined>>;
	/** What the user's checkout has and this one lacks, for a check that has failed with `output`. */
	describeLacks(output: string): Promise<string | undefined>;
	findLeftOut(): Promise<LeftOut>;
	/** Those that the agent of a private copy has left running. */
	findServers(): Server[];
	/** If the checkout has its own copy of the plan and the agent changed it: gives that text, and restores the copy. */
	takePlanEdit(): Promise<string | undefined>;
	/** The commit of the run's branch that a private copy is at. */
	commit?: string;
	/** Takes in what has landed on that branch since, and calls `report` if there was any. */
	catchUp(report: (outcome: CaughtUp) => Promise<void>): Promise<void>;
	/** Puts all that has changed on the branch, unless it is `behind` that. `pattern` is a person's wording of the message. */
	land(title: string, pattern?: string): Promise<Refusal | "behind" | undefined>;
	/** Takes all that has not landed out of a private copy, and keeps it as a patch. */
	setWorkAside(): Promise<void>;
	/** Called when the `changes` of a step that began at `since` have landed, if other copies are to build on them. */
	passOn(changes: Change[], since: number): Promise<LeftBehind | undefined>;
}

/** The user's own folder. The work is where it belongs already, and committing it is up to them. */
export async function ownCheckout(workspace: Workspace, shell: Shell, runFolder: string): Promise<Checkout> {
	const snapshots = await Snapshots.open(workspace, runFolder);
	const place = { cwd: workspace.root, shell };
	return {
		workspace,
		place,
		recorder: snapshots && Recorder.of(snapshots),
		original: snapshots && { project: snapshots.repository, place },
		locate: (file) => file,
		reach: async (file) => file,
		findLeftOut: async () => ({ changes: [], withSecrets: [], outOfReach: [] }),
		watch: async () => async () => undefined,
		describeLacks: async () => undefined,
		takePlanEdit: async () => undefined,
		land: async () => undefined,
		findServers: () => [],
		catchUp: async () => {},
		setWorkAside: async () => {},
		passOn: async () => undefined,
	};
}
