// Finds what an agent's tools had changed when their process died. Nobody saw them end, and the user may have edited
// files since, so in their checkout a change is also judged by its time and by whether the step names its file.
import path from "node:path";
import type { Checkout } from "../checkout/checkout.ts";
import { look } from "../checkout/entries.ts";
import { Tracker } from "../checkout/snapshots/tracker.ts";
import { names } from "../plan/step-files.ts";
import { displayPath } from "../workspace/paths.ts";
import { stepOf } from "./execution.ts";
import { executionOf } from "./plan-sync.ts";
import type { RunLog } from "./store.ts";

/** For so long after they began, the tools are taken to have been running. */
const TOOL_TIME_MS = 10_000;

/** Call it only while no agent of the run is at work. */
export async function recoverChanges(
	log: RunLog,
	{ workspace, recorder }: Checkout,
	planFile: string,
	lane?: string,
): Promise<void> {
	const execution = executionOf(log, lane);
	const { beforeTools, current } = execution;
	if (!beforeTools || !recorder) return;

	const step = stepOf(execution, current);
	const measured = await new Tracker(workspace, recorder, () => planFile).recover(beforeTools);
	const changes = measured.flatMap((change) => {
		const file = path.join(recorder.snapshots.top, change.path);
		const changedAt = look(file)?.ctimeMs ?? (change.unsure ? Date.now() : 0);
		if (execution.checkout === "private" || changedAt < beforeTools.at + TOOL_TIME_MS) return change;
		const mayBeAgents = !change.unsure || (step && names(step, displayPath(workspace.root, file)));
		return mayBeAgents ? { ...change, unsure: true } : [];
	});
	await log.append({ type: "recovered", by: "groundwork", changes, step: lane });
}
