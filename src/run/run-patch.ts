// All that a run has changed. `workspace` is the user's, and outside git there is nothing to give.
import { readFile } from "node:fs/promises";
import { joinChanges } from "../checkout/changes.ts";
import { Checkpoints } from "../checkout/checkpoints.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import { untangle } from "../checkout/untangle.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changesOf, type Execution } from "./execution.ts";

interface RunPatch {
	text: string;
	/** The paths in which the agent's lines cannot be told from someone else's. */
	mixed: string[];
}

export async function patchOf(workspace: Workspace, execution: Execution): Promise<RunPatch | undefined> {
	const { checkout, output, finished, unfinished } = execution;
	if (checkout === "private")
		return { text: output?.patchPath ? await readFile(output.patchPath, "utf8") : "", mixed: [] };

	const checkpoints = await Checkpoints.open(workspace);
	if (!checkpoints) return undefined;
	const changes = await untangle(checkpoints, joinChanges(changesOf(finished), unfinished));
	return {
		text: await checkpoints.patch(changes, "--find-renames"),
		mixed: changes.flatMap(({ path, mixed }) => (mixed ? path : [])),
	};
}

export async function filesOf(workspace: Workspace, execution: Execution): Promise<FileDiff[] | undefined> {
	const patch = await patchOf(workspace, execution);
	return (
		patch && readPatch(patch.text).map((file) => (patch.mixed.includes(file.path) ? { ...file, isMixed: true } : file))
	);
}
