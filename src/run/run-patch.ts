import { readFile } from "node:fs/promises";
import { type Change, joinChanges } from "../checkout/changes.ts";
import { Checkpoints } from "../checkout/checkpoints.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changesOf, type Execution } from "./execution.ts";

const netChanges = ({ finished, unfinished }: Execution): Change[] => joinChanges(changesOf(finished), unfinished);

/** All that the run has changed, as a git patch; undefined outside git. `workspace` is the user's. */
export async function patchOf(workspace: Workspace, execution: Execution): Promise<string | undefined> {
	const { checkout, output } = execution;
	if (checkout === "private") return output?.patchPath ? readFile(output.patchPath, "utf8") : "";

	const checkpoints = await Checkpoints.open(workspace);
	return checkpoints?.patch(netChanges(execution), "--find-renames");
}

/** The same, file by file. */
export async function filesOf(workspace: Workspace, execution: Execution): Promise<FileDiff[] | undefined> {
	const patch = await patchOf(workspace, execution);
	if (patch === undefined) return undefined;

	const mixed = new Set(netChanges(execution).flatMap(({ path, mixed }) => (mixed ? path : [])));
	return readPatch(patch).map((file) => (mixed.has(file.path) ? { ...file, isMixed: true } : file));
}
