// Brings what version 1 stored for a project into today's form, once. Its runs named their plans by path, and an
// execution in Pi was a journal and no run.
import { existsSync, renameSync } from "node:fs";
import path from "node:path";
import { lit, obj, opt, str } from "@earendil-works/pi-schema";
import { isApproved } from "../../plan/approval.ts";
import { readPlan } from "../../plan/file.ts";
import { archivedPlans, planName, planPaths, planTitle } from "../../plan/folder.ts";
import { planStore, rememberPlan } from "../../plan/identity.ts";
import type { Plan } from "../../plan/parse.ts";
import { planTerms } from "../../plan/terms.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { remember } from "../../workspace/identity.ts";
import { displayPath, isInside } from "../../workspace/paths.ts";
import { isAlive, markProcess } from "../../workspace/processes.ts";
import { readRecord, writeRecord } from "../../workspace/records.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Report } from "../events.ts";
import { unsettledWork } from "../execution.ts";
import { executionOf } from "../plan-sync.ts";
import { revisionOf } from "../reconcile.ts";
import type { RunLog, RunStore } from "../store.ts";
import { progressInJournal, readJournal } from "./journal-v1.ts";

const BY = "an upgrade";

const markerFile = ({ store }: Workspace): string => path.join(store, "format.json");

function isUpgraded(workspace: Workspace): boolean {
	return existsSync(markerFile(workspace));
}

/** The file that a run named or, if that was archived since, the archive's namesake with the run's steps. */
function findPlanFile(workspace: Workspace, { state }: RunLog): string | undefined {
	const { planFile } = state.run;
	if (!planFile || existsSync(planFile)) return planFile;
	return planPaths(workspace).find(({ file, archived }) => archived && planName(file) === planName(planFile))?.file;
}

/** Makes a run of the plan's journal, if it has one. Call it while no other run can start. */
async function importJournal(store: RunStore, workspace: Workspace, file: string): Promise<void> {
	const journalFile = path.join(planStore(workspace, file), "journal.json");
	const journal = readJournal(journalFile);
	if (!journal) return;
	if (journal.owner && isAlive(journal.owner) && journal.owner.pid !== process.pid) {
		const name = displayPath(workspace.root, file);
		throw new GroundworkError("conflict", `${name} is already running in an older Groundwork. Quit that Pi first.`);
	}

	const plan = readPlan(workspace, file);
	const revision = revisionOf(plan);
	const log = await store.create(workspace.id, {
		type: "started",
		by: BY,
		process: markProcess(),
		planFile: file,
		request: {
			mode: "execute",
			prompt: planTitle(plan, file),
			repoRoot: workspace.root,
			timeoutMs: workspace.settings.runTimeoutMinutes * 60_000,
		},
		start: {
			plan: rememberPlan(workspace, file),
			revision,
			isApproved: isApproved(workspace, file, plan),
			way: { kind: "session" },
			checkout: "own",
		},
	});
	await log.append({ type: "imported", by: BY, progress: progressInJournal(journal, plan, revision.ids, "own") });

	const isArchived = isInside(archivedPlans(workspace), file);
	const isComplete =
		plan.steps.every(({ state }) => state === "done") && journal.verification?.every(({ passed }) => passed);
	const isDone = isComplete && (isArchived || !unsettledWork(executionOf(log)).length);
	const ending: Report[] = isDone
		? [{ type: "done" }]
		: [{ type: "waiting", wait: { kind: "paused" } }, { type: "released" }];
	for (const event of ending) await log.append({ ...event, attempt: 1 });
	renameSync(journalFile, `${journalFile}.imported`);
}

/** For a plan outside the plan folder, whose journal can be found only from its file. */
export async function upgradePlan(store: RunStore, workspace: Workspace, file: string): Promise<void> {
	if (existsSync(path.join(planStore(workspace, file), "journal.json")))
		await store.exclusively(workspace.id, () => importJournal(store, workspace, file));
}

export async function upgradeProject(store: RunStore, workspace: Workspace): Promise<void> {
	if (isUpgraded(workspace)) return;
	const { runs } = await store.list(workspace.id, { limit: Infinity });
	const files = planPaths(workspace).map(({ file }) => file);
	const stored = existsSync(workspace.store) ? files.filter((file) => existsSync(planStore(workspace, file))) : [];
	// A project that has stored nothing gets no folder by being looked at.
	if (!runs.length && !stored.length) return;

	for (const log of runs.filter(({ state }) => !state.plan)) {
		const file = findPlanFile(workspace, log);
		if (file) await log.append({ type: "saved", by: BY, plan: rememberPlan(workspace, file) });
	}
	for (const file of stored) {
		rememberPlan(workspace, file);
		// A journal that is damaged or in use hides no other plan. Its own plan says so when it is opened.
		await upgradePlan(store, workspace, file).catch(() => {});
	}
	remember(workspace.root, workspace);
	writeRecord(markerFile(workspace), { version: 2 });
}

const verdictSchema = obj({ version: lit(1), terms: str(), verdict: opt(str()) });

/** The panel's verdict on a plan whose run is no longer there, for as long as the plan asks for the same work. */
export function storedVerdict(workspace: Workspace, file: string, plan: Plan): string | undefined {
	const record = readRecord(path.join(planStore(workspace, file), "verdict.json"), {
		version: 1,
		schema: verdictSchema,
	});
	return record?.terms.startsWith(`[${JSON.stringify(planTerms(plan))},`) ? record.verdict : undefined;
}
