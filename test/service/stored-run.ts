import { tally } from "../../src/panel/tally.ts";
import { addToIndex, newRunId } from "../../src/run/files/locations.ts";
import { RunLog } from "../../src/run/files/log.ts";
import { markProcess } from "../../src/workspace/processes.ts";
import { DRAFT } from "../panel/panel-model.ts";

/** Stores a run that waits at the gate with a sound plan, and gives its id. */
export function storeRun(repoRoot: string, time = Date.now(), text = DRAFT): string {
	const request = { mode: "plan", prompt: "Rate-limit login", repoRoot, prices: {}, timeoutMs: 60_000 };
	const log = RunLog.create(newRunId(repoRoot, time), {
		type: "started",
		version: 1,
		by: "test",
		process: markProcess(),
		request,
	});
	const verification = tally([{ lens: "security", sound: true, issues: [], blocking: false }], [], 0);
	log.append({ type: "gate", attempt: 1, plan: { text }, verification, warnings: [] });
	addToIndex(".open", log.id);
	return log.id;
}
