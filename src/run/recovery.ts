// Finds what an agent's tools had changed when their process died. Nobody saw them end, and the user may have edited
// files since, so in their checkout a change is judged by its time and by whether the step names its file.
import { lstatSync } from "node:fs";
import path from "node:path";
import { Tracker } from "../checkout/tracker.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { names } from "./drift.ts";
import { stepOf } from "./execution.ts";
import { executionOf } from "./plan-sync.ts";
import type { RunLog } from "./store.ts";

/** For so long after they began, the tools are taken to have been running. */
const TOOL_TIME_MS = 10_000;

/** `workspace` is the run's checkout. Call it only while no agent of the run is at work. */
export async function recoverChanges(log: RunLog, workspace: Workspace, planFile: string): Promise<void> {
	const execution = executionOf(log);
	const { beforeTools, current } = execution;
	if (!beforeTools) return;

	const tracker = new Tracker(workspace, planFile);
	await tracker.start(beforeTools);
	const measured = await tracker.stop([]);
	const step = stepOf(execution, current);

	const changes = measured.changes.flatMap((change, index) => {
		const name = measured.names[index] ?? "";
		const changedAt = lstatSync(path.resolve(workspace.root, name), { throwIfNoEntry: false })?.ctimeMs ?? Date.now();
		if (execution.checkout === "private" || changedAt < beforeTools.at + TOOL_TIME_MS) return change;
		// It belongs on the step's card, but undo must not take it.
		return step && names(step, name) ? { ...change, mixed: true } : [];
	});
	await log.append({ type: "recovered", by: "groundwork", changes });
}
