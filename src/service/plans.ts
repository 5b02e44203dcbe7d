// A plan together with its run. A plan has one run at a time, and knows it by id.
import { readPlan } from "../plan/file.ts";
import { fileOfPlan, listPlans, type PlanEntry, planPaths } from "../plan/folder.ts";
import { notePlanMoved, planId } from "../plan/identity.ts";
import { type Plan, parsePlan } from "../plan/parse.ts";
import { shortId } from "../run/ids.ts";
import { planFileOf } from "../run/plan-sync.ts";
import { progressOf, progressOfFile } from "../run/progress.ts";
import { idsInRun } from "../run/reconcile.ts";
import type { Run, RunSummary, StepProgress } from "../run/run.ts";
import type { RunLog, RunSnapshot } from "../run/store.ts";
import { settleUndo } from "../run/undo.ts";
import { upgradePlan } from "../run/upgrade/project-v1.ts";
import { summaryOf, viewOf } from "../run/view.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { load } from "../workspace/load.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Service } from "./service.ts";

export { describeProof } from "../run/progress.ts";

export interface PlanProgress {
	steps: StepProgress[];
	/** Counts the steps that are done on a run's branch too, whose boxes are not ticked. */
	progress: { done: number; blocked: number; total: number };
	/** Files that the agent changed and the plan does not name. */
	drift: string[];
	verificationResults: StepProgress["results"];
	run?: RunSummary;
	/** The branch that the work is on, if it is not in the user's checkout. */
	branch?: string;
	/** Whether the user's branch has that work, although the plan has yet to be ticked. */
	isMerged?: boolean;
}

/** A new plan may have been written where an old one was. It has none of that one's steps, and so none of its runs. */
function isAbout(log: RunLog, plan: Plan): boolean {
	const { run, execution } = log.state;
	if (run.status === "rejected") return false;
	if (!execution) {
		const drafted = new Set(parsePlan(run.plan?.text ?? "").steps.map(({ title }) => title));
		return plan.steps.some(({ title }) => drafted.has(title));
	}

	// A plan that is being worked on, or revised at the run's request, may change wholly.
	const awaitsRevision = run.status === "needs_input" && ["replan", "approval"].includes(execution.wait?.kind ?? "");
	return log.holder !== undefined || awaitsRevision || idsInRun(execution, plan).size > 0;
}

/** Newest first. */
export async function runsOfPlan({ store, workspace }: Service, file: string): Promise<RunLog[]> {
	await upgradePlan(store, workspace, file);
	const id = planId(workspace, file);
	const runs = await store.ofPlan(workspace.id, id);
	// A plan that was moved outside the plan folders can be found only by being named, as it is now.
	if (runs.length && !fileOfPlan(workspace, id)) notePlanMoved(workspace, id, file);
	return runs;
}

/** The run that executes the plan or, before that, the panel's run that made it. */
export async function runOfPlan(service: Service, file: string, plan?: Plan): Promise<RunLog | undefined> {
	const runs = await runsOfPlan(service, file);
	const text = runs.length ? (plan ?? readPlan(service.workspace, file)) : undefined;
	const own = runs.filter((log) => text && isAbout(log, text));
	const log = own.find(({ state }) => state.execution) ?? own[0];
	// Everything that looks at a plan comes by here, so a half-done undo is never seen.
	if (log) await settleUndo(service.workspace, log);
	return log;
}

/** Throws if a process other than this one holds the run. */
export function requireFree({ workspace }: Service, log: RunLog | undefined): void {
	const pid = log?.holder?.pid;
	if (!log || pid === undefined || pid === process.pid) return;

	const file = planFileOf(workspace, log.state);
	const subject = file ? displayPath(workspace.root, file) : "This plan";
	const id = shortId(log.id);
	const advice = log.status === "killed" ? "Its agent is finishing its turn." : `\`groundwork stop ${id}\` stops it.`;
	throw new GroundworkError(
		"conflict",
		`${subject} is already running in another process (${pid}), as run ${id}. ${advice}`,
	);
}

/** The log names the project and the plan as they were then. */
function whereabouts({ workspace }: Service, { state }: RunSnapshot): Pick<Run, "repoRoot" | "planFile"> {
	return { repoRoot: workspace.root, planFile: planFileOf(workspace, state) ?? state.run.planFile };
}

export function summarizeRun(service: Service, log: RunSnapshot): RunSummary {
	return { ...summaryOf(log), ...whereabouts(service, log) };
}

export function stepsOfRun({ state }: RunSnapshot): StepProgress[] {
	return state.execution ? progressOf(state.execution) : [];
}

export function viewRun(service: Service, log: RunSnapshot): Run {
	return { ...viewOf(log), ...whereabouts(service, log) };
}

export function progressIn(service: Service, plan: Plan, log: RunLog | undefined): PlanProgress {
	const execution = log?.state.execution;
	const isAtWork = log?.status === "executing";
	const steps = progressOfFile(plan, execution).map((step) => ({ ...step, working: step.working && isAtWork }));
	const having = (state: StepProgress["state"]): number => steps.filter((step) => step.state === state).length;
	return {
		steps,
		progress: { done: having("done"), blocked: having("blocked"), total: steps.length },
		drift: execution?.drift ?? [],
		verificationResults: execution?.verificationResults ?? [],
		run: log && summarizeRun(service, log),
		branch:
			execution?.checkout === "private" && !(execution.merged && log?.status === "done")
				? execution.output?.branch
				: undefined,
	};
}

/** Whether the user's last commit has all the work of a finished run, however it was merged. */
export async function isHome({ workspace }: Service, log: RunLog | undefined): Promise<boolean> {
	const { output } = log?.state.execution ?? {};
	if (!output || log?.status !== "done") return false;
	return (await load(() => import("../checkout/merge.ts"))).isMerged(
		workspace.root,
		output.tip ?? `refs/heads/${output.branch}`,
	);
}

export async function planProgress(service: Service, file: string, plan: Plan): Promise<PlanProgress> {
	const log = await runOfPlan(service, file, plan);
	const progress = progressIn(service, plan, log);
	return { ...progress, isMerged: progress.branch ? await isHome(service, log) : undefined };
}

export type ListedPlan = PlanEntry & Partial<PlanProgress>;

/** Active plans, then archived ones, newest first. */
export async function plansWithProgress(service: Service, paths = planPaths(service.workspace)): Promise<ListedPlan[]> {
	const listed: ListedPlan[] = [];
	for (const entry of listPlans(service.workspace, paths)) {
		// What is stored about one plan must not hide the others.
		const progress = entry.plan && (await planProgress(service, entry.file, entry.plan).catch(() => undefined));
		listed.push({ ...entry, ...(progress ?? (entry.plan && progressIn(service, entry.plan, undefined))) });
	}
	return listed;
}

export function describeProgress({ done, blocked, total }: PlanProgress["progress"]): string {
	return `${done}/${total} done${blocked ? `, ${blocked} blocked` : ""}`;
}
