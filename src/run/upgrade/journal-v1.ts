// Version 1 kept the progress of an execution in `journal.json`, beside the plan's revisions. This reads it.
import { arr, bool, int, lit, map, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import { changeSchema } from "../../checkout/changes.ts";
import { checkResultSchema } from "../../checkout/check-result.ts";
import type { Plan } from "../../plan/parse.ts";
import { readRecord } from "../../workspace/records.ts";
import { noProgress } from "../execution.ts";
import type { Progress, StepRecord } from "../execution-events.ts";
import { readMarkers } from "../markers.ts";

const results = arr(checkResultSchema);
const stepSchema = obj({
	doneBy: opt(oneOf(["check", "word"])),
	results: opt(results),
	failures: opt(int()),
	summary: opt(str()),
	/** A reply whose claims were still being checked. */
	unjudged: opt(str()),
	session: opt(str()),
});
const schema = obj({
	version: lit(1),
	steps: map(stepSchema),
	finished: arr(obj({ steps: arr(str()), changes: arr(changeSchema), accepted: opt(bool()) })),
	unfinished: arr(changeSchema),
	drift: arr(str()),
	verification: opt(results),
	problems: opt(arr(obj({ file: str(), line: int(), message: str() }))),
	/** Set while an agent worked: the steps that were known to be done. */
	trusted: opt(arr(str())),
	owner: opt(obj({ pid: int(), started: opt(str()) })),
});
export type Journal = Static<typeof schema>;

export function readJournal(file: string): Journal | undefined {
	return readRecord(file, { version: 1, schema });
}

function recordOf(
	{ state, blocked }: Plan["steps"][number],
	checkout: "own" | "private",
	old: Static<typeof stepSchema> = {},
): StepRecord {
	const { doneBy, results: checked = [], failures = 0, summary } = old;
	const record = { state, results: checked, failures, report: summary };
	if (state === "done") return { ...record, proof: doneBy === "check" ? "passed" : (doneBy ?? "hand") };
	if (state === "open") return record;
	// No person could reach a worktree's copy of the plan.
	const blocker = checkout === "own" ? "person" : "agent";
	const by = checked.some(({ passed }) => !passed) ? "check" : blocker;
	return { ...record, blocked: { by, reason: blocked } };
}

/** `plan` is the file whose boxes the journal explained, and `ids` are those of its steps. */
export function progressInJournal(journal: Journal, plan: Plan, ids: string[], checkout: "own" | "private"): Progress {
	const { steps, trusted } = journal;
	const progress = noProgress();
	for (const [index, step] of plan.steps.entries()) {
		const id = ids[index] ?? "";
		const isOnlyClaimed = step.state === "done" && trusted?.includes(id) === false;
		const { unjudged = "", session } = steps[id] ?? {};

		progress.steps[id] = recordOf(isOnlyClaimed ? { ...step, state: "open" } : step, checkout, steps[id]);
		if (checkout === "own") progress.boxes[id] = step.state;
		if (session) progress.conversations[id] = { file: session, isUnattended: false };
		if (isOnlyClaimed) progress.claims.push({ step: id, via: "tick" });
		else if (readMarkers(unjudged).done.includes(String(step.number)))
			progress.claims.push({ step: id, via: "marker" });
	}

	// In a worktree `accepted` meant committed. In Pi only a step with a session of its own had a card to accept.
	const isSettled = ({ steps: together, accepted }: Journal["finished"][number]): boolean =>
		accepted === true || (checkout === "own" && together.every((id) => steps[id]?.session === undefined));
	const finished = journal.finished.map((work, index, all) => ({
		steps: work.steps,
		changes: work.changes,
		settled: isSettled(work) || (checkout === "own" && index < all.length - 1),
	}));
	return {
		...progress,
		finished,
		unfinished: journal.unfinished,
		drift: journal.drift,
		verificationResults: journal.verification ?? [],
		baseline: journal.problems,
	};
}
