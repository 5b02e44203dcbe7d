import { tally } from "../../src/panel/tally.ts";
import { newRunId } from "../../src/run/files/locations.ts";
import { LogFile } from "../../src/run/files/log.ts";
import { identify } from "../../src/workspace/identity.ts";
import { markProcess } from "../../src/workspace/processes.ts";
import { DRAFT } from "../panel/panel-model.ts";

/** Stores a run that waits at the gate with a sound plan, and gives its id. */
export function storeRun(repoRoot: string, time = Date.now(), text = DRAFT): string {
	const request = { mode: "plan", prompt: "Rate-limit login", repoRoot, prices: {}, timeoutMs: 60_000 };
	const log = LogFile.create(newRunId(identify(repoRoot).id, time), {
		type: "started",
		by: "test",
		process: markProcess(),
		request,
	});
	const verification = tally([{ lens: "security", sound: true, issues: [], blocking: false }], [], 0);
	const plan = { text, model: "scripted", provider: "test", createdAt: time };
	log.appendSync({ type: "gate", attempt: 1, plan, verification, warnings: [] });
	return log.id;
}
