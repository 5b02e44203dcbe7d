import { readFile } from "node:fs/promises";
import { joinChanges } from "../checkout/changes.ts";
import { Checkpoints } from "../checkout/checkpoints.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changesOf, type Execution } from "./execution.ts";

/** All that the run has changed, as a git patch; undefined outside git. `workspace` is the user's. */
export async function patchOf(workspace: Workspace, execution: Execution): Promise<string | undefined> {
	const { checkout, output, finished, unfinished } = execution;
	if (checkout === "private") return output?.patchPath ? readFile(output.patchPath, "utf8") : "";

	const checkpoints = await Checkpoints.open(workspace);
	return checkpoints?.patch(joinChanges(changesOf(finished), unfinished), "--find-renames");
}
