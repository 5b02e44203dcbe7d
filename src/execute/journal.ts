// What the work on a plan has shown so far. The plan file says which steps are done; this says how they got there.
import path from "node:path";
import type { CheckResult } from "../checkout/check.ts";
import { type Change, joinChanges } from "../checkout/checkpoints.ts";
import { planStore } from "../plan/file.ts";
import type { Step } from "../plan/parse.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { displayPath } from "../workspace/paths.ts";
import { isAlive, markProcess, type ProcessMark } from "../workspace/processes.ts";
import { readRecord, writeRecord } from "../workspace/records.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface StepRecord {
	doneBy?: "check" | "word";
	results?: CheckResult[];
	/** Failed claims in a row. */
	failures?: number;
	/** What the agent said when it finished, for the sessions of later steps. */
	summary?: string;
	/** In a worktree: a reply whose claims were still being checked. */
	unjudged?: string;
	/** The file of the Pi session that is focused on it; empty if Pi stores no sessions. */
	session?: string;
}

/** Steps that were finished together, and what they changed. */
export interface Finished {
	steps: string[];
	changes: Change[];
	/** Whether a person has looked at it and let it stand. */
	accepted?: boolean;
}

export interface Journal {
	version: 1;
	steps: Record<string, StepRecord>;
	/** Oldest first. */
	finished: Finished[];
	/** Changes made for a step that is not done yet. */
	unfinished: Change[];
	/** Files that the agent changed and the plan does not name. */
	drift: string[];
	verification?: CheckResult[];
	/** What validation found before the work began. */
	problems?: Problem[];
	/** Set while an agent works: the steps known to be done. Any other tick is a claim, even after a crash. */
	trusted?: string[];
	owner?: ProcessMark;
}

export const journalFile = (workspace: Workspace, file: string): string =>
	path.join(planStore(workspace, file), "journal.json");

export function readJournal(workspace: Workspace, file: string): Journal {
	return readRecord<Journal>(journalFile(workspace, file), {
		version: 1,
		steps: {},
		finished: [],
		unfinished: [],
		drift: [],
	});
}

export function changeJournal(
	workspace: Workspace,
	file: string,
	change: (journal: Journal) => void,
): Promise<Journal> {
	return withLock(`${planStore(workspace, file)}-journal`, () => {
		const journal = readJournal(workspace, file);
		const before = JSON.stringify(journal);
		change(journal);
		if (JSON.stringify(journal) !== before) writeRecord(journalFile(workspace, file), journal);
		return journal;
	});
}

export function noteStep(journal: Journal, id: string, change: StepRecord): void {
	journal.steps[id] = { ...journal.steps[id], ...change };
}

/** Files the unfinished changes under a step, joined to the latest entry if `together` or if that is its own rework. */
export function finishStep(journal: Journal, id: string, together: boolean): void {
	const latest = journal.finished.at(-1);
	const earlier = together || (latest?.steps.includes(id) && !latest.accepted) ? journal.finished.pop() : undefined;
	const steps = [...new Set(earlier?.steps).add(id)];
	journal.finished.push({ steps, changes: joinChanges(earlier?.changes ?? [], journal.unfinished) });
	journal.unfinished = [];
}

/** How a done step came to be done, in words for the user. */
export function doneLabel(journal: Journal, { id, state }: Step): string | undefined {
	if (state !== "done") return undefined;
	const by = journal.steps[id ?? ""]?.doneBy;
	return by === "check" ? "check passed" : by === "word" ? "unchecked: the agent's word" : "ticked by hand";
}

/** Throws if another process works on the plan. */
export function requireUnheld(
	workspace: Workspace,
	file: string,
	{ owner }: Journal = readJournal(workspace, file),
): void {
	if (!owner || owner.pid === process.pid || !isAlive(owner)) return;
	const name = displayPath(workspace.root, file);
	throw new GroundworkError(
		"conflict",
		`${name} is already running in another process (${owner.pid}). Stop it there first.`,
	);
}

/** Makes this process the only one that works on the plan, until it lets go or dies. */
export function holdPlan(workspace: Workspace, file: string): Promise<Journal> {
	return changeJournal(workspace, file, (journal) => {
		requireUnheld(workspace, file, journal);
		journal.owner = markProcess();
	});
}

export function releasePlan(workspace: Workspace, file: string): Promise<Journal> {
	return changeJournal(workspace, file, (journal) => {
		if (journal.owner?.pid === process.pid) journal.owner = undefined;
	});
}
