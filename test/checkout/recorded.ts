// A project whose changes are recorded as an agent's are, with no Pi in between.
import { createProject, scratchFolder, snapshot } from "../../harness/project.ts";
import { commitChanges } from "../../src/checkout/commit.ts";
import { Recorder } from "../../src/checkout/snapshots/recorder.ts";
import { Snapshots } from "../../src/checkout/snapshots/store.ts";
import { Swap } from "../../src/checkout/snapshots/swap.ts";
import { planTakeBack } from "../../src/checkout/snapshots/take-back.ts";
import { Tracker } from "../../src/checkout/snapshots/tracker.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";

export const LINES = Array.from({ length: 20 }, (_, n) => `line ${n}\n`).join("");

export const filesOf = (project) => snapshot(project.root, (name) => name.split("/").includes(".git"));

export function projectWith(files = {}, options = {}) {
	return createProject({ "shared.txt": LINES, "old.txt": "old\n", ...files }, options);
}

export async function record(project, folder = "") {
	await project.workspace();
	const workspace = await openWorkspace(project.path(folder));
	const snapshots = await Snapshots.open(workspace, scratchFolder());
	const tracker = new Tracker(workspace, Recorder.of(snapshots), () => "");
	return {
		snapshots,
		/** `named` are the paths that the tools say they write. */
		async changesOf(work, named = [], mentions = []) {
			await tracker.start({ files: [], targets: named.map(project.path), mentions });
			await work();
			tracker.noteEnded();
			const { changes } = await tracker.stop();
			if (tracker.off) throw new Error(tracker.off);
			return changes;
		},
		async takeBack(changes, overwrites = false) {
			const plan = await planTakeBack(snapshots, changes, overwrites);
			if (plan.overlapping.length && !overwrites) return plan;
			const swap = new Swap(snapshots, plan.moves, "test");
			try {
				await swap.prepare();
				await swap.place();
			} catch (error) {
				await swap.rollBack();
				throw error;
			}
			swap.finish();
			return plan;
		},
		commit: (changes, message = "The step") =>
			commitChanges(snapshots, { cwd: workspace.root, shell: { program: "bash" } }, changes, message),
	};
}
