// Carries out an undo or a redo as a whole: the files, the run's log and the plan's ticks. The line in the log decides.
// Until it is written everything can be put back, and after it everything is finished, by a later process if need be.
import { randomBytes } from "node:crypto";
import { existsSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";
import { arr, lit, obj, type Static, str } from "@earendil-works/pi-schema";
import { changeSchema } from "../checkout/changes.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { Swap } from "../checkout/snapshots/swap.ts";
import { reopenPlan } from "../plan/folder.ts";
import { withLock } from "../workspace/lock.ts";
import { readRecord, writeRecord } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { executionOf, planFileOf, showTicks } from "./plan-sync.ts";
import type { RunLog } from "./store.ts";

/** `undo.json`, which is there only while one is under way. */
const journalSchema = obj({ version: lit(1), key: str(), by: str(), moves: arr(changeSchema), steps: arr(str()) });
type Journal = Static<typeof journalSchema>;

const SPARE_BYTES = 32 * 1024;

const journalFile = (log: RunLog): string => path.join(log.folder, "undo.json");

/** It holds room on the disk for the plan file, which is written last. */
const reserveFile = ({ root }: Workspace, key: string): string => path.join(root, `.groundwork-swap-${key}.room`);

async function settle(workspace: Workspace, log: RunLog): Promise<void> {
	const journal = readRecord(journalFile(log), { version: 1, schema: journalSchema });
	const snapshots = journal && (await Snapshots.open(workspace, log.folder));
	if (!journal || !snapshots) return;

	const { key, by, moves, steps } = journal;
	const swap = new Swap(snapshots, moves, key);
	rmSync(reserveFile(workspace, key), { force: true });
	await log.refresh();
	if (executionOf(log).lastSwap === key) {
		swap.finish();
		const planFile = planFileOf(workspace, log.state);
		const file = planFile && reopenPlan(workspace, planFile);
		if (file) await log.append({ type: "saved", by, planFile: file });
		if (file) await showTicks(workspace, log, { file, steps, by });
	} else {
		await swap.rollBack();
	}
	rmSync(journalFile(log));
}

/** Finishes, or takes back, an undo whose process was killed. */
export async function settleUndo(workspace: Workspace, log: RunLog): Promise<void> {
	if (existsSync(journalFile(log))) await withLock(journalFile(log), () => settle(workspace, log));
}

/** Makes the `moves`, and has `record` write the line with the key that it is given. `steps` then get their boxes. */
export function carryOut(
	workspace: Workspace,
	log: RunLog,
	snapshots: Snapshots,
	change: Pick<Journal, "by" | "moves" | "steps">,
	record: (key: string) => Promise<void>,
): Promise<void> {
	const key = randomBytes(4).toString("hex");
	const swap = new Swap(snapshots, change.moves, key);
	const planFile = planFileOf(workspace, log.state);

	return withLock(journalFile(log), async () => {
		writeRecord<Journal>(journalFile(log), { version: 1, key, ...change });
		try {
			writeFileSync(reserveFile(workspace, key), randomBytes(SPARE_BYTES + (planFile ? statSync(planFile).size : 0)));
			await swap.prepare();
			await swap.place();
			await record(key);
		} finally {
			await settle(workspace, log);
		}
	});
}
