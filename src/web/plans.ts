// The plans that the server shows, and what it shows of one. A name in a request only ever picks from the project's
// list; it is never made into a path.
import { createHash } from "node:crypto";
import { type Journal, readJournal } from "../execute/journal.ts";
import { readPlan } from "../plan/file.ts";
import { listPlans, type PlanEntry, planName, planPaths } from "../plan/folder.ts";
import type { Plan } from "../plan/parse.ts";
import { type Approval, approvalOf, diffRevisions, markSeen, type Revision, readHistory } from "../plan/revisions.ts";
import { type Finding, groundPlan } from "../project/grounding.ts";
import type { Run, RunSummary } from "../run/run.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside, realPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Board } from "./board.ts";

export interface PlanPlace {
	file: string;
	/** What stands for it in an address: its name, which outlasts archiving, or its path if the name is taken. */
	key: string;
	path: string;
	archived: boolean;
}

export interface PlanDetail extends PlanPlace {
	plan: Plan;
	revision: string;
	/** The revisions that a person has been shown, this one last. */
	seen: Revision[];
	approval: Approval;
	journal: Journal;
	findings: Finding[];
}

const RECENT_RUNS = 20;

export function revisionOf({ text }: { text: string }): string {
	return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** A cloned repo can link a plan to any file. A folder outside the project counts only if the settings name it. */
function isOwn({ root, planFolder, archiveFolder }: Workspace, file: string): boolean {
	const named = [planFolder, archiveFolder].filter((folder) => !isInside(root, folder)).map(realPath);
	try {
		const real = realPath(file);
		return /\.md$/i.test(real) && [root, ...named].some((folder) => isInside(folder, real));
	} catch {
		return false;
	}
}

export function planPlaces({ runs: { workspace }, pi }: Board): PlanPlace[] {
	const found = planPaths(workspace).filter(({ file }) => isOwn(workspace, file));
	const loaded = pi?.status().file;
	if (loaded && !found.some(({ file }) => file === loaded)) found.push({ file: loaded, archived: false });
	const names = new Set<string>();
	return found.map(({ file, archived }) => {
		const [name, path] = [planName(file), displayPath(workspace.root, file)];
		const key = names.has(name) ? path : name;
		names.add(name);
		return { file, key, path, archived };
	});
}

export function findPlace(board: Board, key: string): PlanPlace {
	const place = planPlaces(board).find((each) => each.key === key || each.path === key);
	if (place) return place;
	throw new GroundworkError("not-found", `This project has no plan "${key}". It may have been moved or deleted.`);
}

/** Active plans, then archived ones, newest first. */
export function planEntries(board: Board): (PlanEntry & PlanPlace)[] {
	const places = new Map(planPlaces(board).map((place) => [place.file, place]));
	const entries = listPlans(board.runs.workspace, [...places.values()]);
	return entries.map((entry) => ({ ...entry, ...(places.get(entry.file) as PlanPlace) }));
}

/** `plan`, if it is the text that the caller was shown. */
export function asShown(plan: Plan, revision: string): Plan {
	if (revisionOf(plan) === revision) return plan;
	throw new GroundworkError(
		"conflict",
		"The plan has changed since you loaded it, so nothing was done. Read it again.",
	);
}

/** Reads a plan to show it, and notes that it was seen. */
export async function showPlan({ runs: { workspace } }: Board, place: PlanPlace): Promise<PlanDetail> {
	const { file } = place;
	const plan = readPlan(workspace, file);
	// A full or read-only disk is no reason to hide the plan.
	const seen = await markSeen(workspace, file, plan).catch(() => readHistory(workspace, file).seen);
	const approval = approvalOf(workspace, file, plan);
	const writtenAt = approval.kind === "none" ? seen.at(-1)?.at : undefined;
	const findings = place.archived ? [] : await groundPlan(workspace, plan, writtenAt);
	const journal = readJournal(workspace, file);
	return { ...place, plan, revision: revisionOf(plan), seen, approval, journal, findings };
}

/** The run that is at work on the plan, else a recent one that made or executed it. */
export function runOfPlan({ runs }: Board, file: string): Run | undefined {
	const isOfPlan = ({ planFile }: RunSummary): boolean => planFile === file;
	const found = runs.unfinished().find(isOfPlan) ?? runs.list({ limit: RECENT_RUNS }).runs.find(isOfPlan);
	return found && runs.get(found.sessionId);
}

/** The diff from the revision `from` or, without one, from the one that was shown before this. */
export function changesSince({ seen, plan }: PlanDetail, from?: string): { before?: Revision; diff: string } {
	const before = from ? seen.find((each) => revisionOf(each) === from) : seen.at(-2);
	if (from && !before) throw new GroundworkError("not-found", `Revision ${from} of this plan is not kept.`);
	return { before, diff: before ? diffRevisions(before.text, plan.text) : "" };
}
