// All that a run has changed. `workspace` is the user's, and outside git there is nothing to give.
import { readFile } from "node:fs/promises";
import { isWork } from "../checkout/changes.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { untangle } from "../checkout/snapshots/untangle.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { allChanges } from "./execution.ts";
import { executionOf } from "./plan-sync.ts";
import type { RunLog } from "./store.ts";

interface RunPatch {
	text: string;
	/** The paths in which the agent's lines cannot be told from someone else's. */
	mixed: string[];
}

export async function patchOf(workspace: Workspace, log: RunLog): Promise<RunPatch | undefined> {
	const execution = executionOf(log);
	const { checkout, output } = execution;
	if (checkout === "private")
		return { text: output?.patchPath ? await readFile(output.patchPath, "utf8") : "", mixed: [] };

	const snapshots = await Snapshots.open(workspace, log.folder);
	if (!snapshots) return undefined;
	const changes = await untangle(snapshots, allChanges(execution).filter(isWork));
	return {
		text: await snapshots.patch(changes, "--find-renames"),
		mixed: changes.flatMap(({ path, mixed }) => (mixed ? path : [])),
	};
}

export async function filesOf(workspace: Workspace, log: RunLog): Promise<FileDiff[] | undefined> {
	const patch = await patchOf(workspace, log);
	return (
		patch && readPatch(patch.text).map((file) => (patch.mixed.includes(file.path) ? { ...file, isMixed: true } : file))
	);
}
