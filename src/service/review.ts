// What a person is shown when they decide on a plan, and what they may do. The terminal, the gate, the CLI and the
// board all draw this.
import { createHash } from "node:crypto";
import { findMissingPrograms } from "../checkout/missing-programs.ts";
import { type Approval, approvalObstacle, approvalOf } from "../plan/approval.ts";
import { readPlan } from "../plan/file.ts";
import { archivedPlans, planTitle } from "../plan/folder.ts";
import { openQuestions, type Plan, parsePlan } from "../plan/parse.ts";
import { diffRevisions, markSeen, type Revision, readHistory } from "../plan/revisions.ts";
import { type Finding, groundPlan } from "../project/grounding.ts";
import { planFileOf } from "../run/plan-sync.ts";
import type { Run } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { clip } from "../workspace/text.ts";
import { isApprovedFor } from "./execute.ts";
import { executionObstacle, worktreeObstacle } from "./obstacles.ts";
import { isHome, type PlanProgress, progressIn, runOfPlan, viewRun } from "./plans.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";
import { type Verdict, verdictIn, verdictObstacle, verdictOn } from "./verdict.ts";

/** Where a plan is in its life. */
export type Standing =
	| "at-gate"
	| "archived"
	| "no-steps"
	/** Pi's agent is at work on it, and not on its steps. */
	| "agent-busy"
	| "executing"
	/** Its run needs a person for something other than approval. */
	| "waiting"
	| "done-on-branch"
	| "questions"
	| "review";

/** A command, with the number of its step. One without belongs to the verification. */
export interface PlannedCheck {
	step?: number;
	command: string;
}

export interface Review extends PlanProgress {
	title: string;
	/** Absent at the gate, where the plan has no file yet. */
	file?: string;
	name?: string;
	plan: Plan;
	/** Names this text. A decision that gives another is refused. */
	revision: string;
	standing: Standing;
	run?: Run;
	approval: Approval;
	/** The revisions that a person has been shown, this one last. */
	seen: Revision[];
	/** The diff from the one before. */
	changes: string;
	/** What approval lets run. */
	checks: PlannedCheck[];
	/** Commands in prose, which run only once a person has accepted them. */
	suggestedChecks: PlannedCheck[];
	unclearChecks: Plan["unclearChecks"];
	findings: Finding[];
	verdict?: Verdict;
	/** Why each of these cannot be done now. One that is absent can. */
	obstacles: { approve?: string; execute?: string; worktree?: string };
}

export function revisionOf({ text }: { text: string }): string {
	return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

function checksOf(plan: Plan, { steps }: PlanProgress): Pick<Review, "checks" | "suggestedChecks" | "unclearChecks"> {
	const isLeft = (number: number): boolean => steps[number - 1]?.state !== "done";
	const left = plan.steps.filter(({ number }) => isLeft(number));
	const planned = (commands: string[], step?: number): PlannedCheck[] => commands.map((command) => ({ step, command }));
	return {
		checks: [...left.flatMap((step) => planned(step.checks, step.number)), ...planned(plan.verification.checks)],
		suggestedChecks: [
			...left.flatMap((step) => planned(step.suggestedChecks, step.number)),
			...planned(plan.verification.suggested),
		],
		unclearChecks: plan.unclearChecks.filter(({ step }) => isLeft(step)),
	};
}

function standingOf(
	service: Service,
	file: string,
	plan: Plan,
	log: RunLog | undefined,
	progress: PlanProgress,
): Standing {
	const session = service.session?.status();
	const { done, total } = progress.progress;
	if (isInside(archivedPlans(service.workspace), file)) return "archived";
	if (log?.status === "executing") return "executing";
	if (session?.file === file && !session.isIdle) return "agent-busy";
	if (openQuestions(plan).length > 0) return "questions";
	if (!plan.steps.length) return "no-steps";
	if (log?.status === "done" && progress.branch && done === total) return "done-on-branch";

	// A run that nobody holds and that waits for nothing in particular is taken up again by executing the plan.
	const wait = log?.status === "needs_input" ? log.state.execution?.wait?.kind : undefined;
	const isAtRest = !log?.holder && (wait === "paused" || wait === "undone");
	return wait && !isAtRest && isApprovedFor(service, { file, plan, log }) ? "waiting" : "review";
}

async function findingsOn({ workspace, shell }: Service, plan: Plan, writtenAt?: number): Promise<Finding[]> {
	const [missing, grounded] = await Promise.all([
		findMissingPrograms(workspace.root, shell, plan),
		groundPlan(workspace, plan, writtenAt),
	]);
	const cannotRun = missing.map(({ step, command, reason }): Finding => {
		const check = step ? `The check of step ${step}` : "A check of the verification";
		return { kind: "missing-program", step, message: `${check} cannot run: ${reason} (\`${clip(command, 80)}\`).` };
	});
	return [...cannotRun, ...grounded];
}

/** Reads a plan to show it, and notes that it was seen. */
export async function reviewPlan(service: Service, file: string): Promise<Review> {
	const { workspace } = service;
	const plan = readPlan(workspace, file);
	// A full or read-only disk is no reason to hide the plan.
	const seen = await markSeen(workspace, file, plan).catch(() => readHistory(workspace, file).seen);
	const before = seen.at(-2);

	const log = await runOfPlan(service, file, plan);
	const progress = progressIn(service, plan, log);
	const standing = standingOf(service, file, plan, log, progress);
	const approval: Approval = isApprovedFor(service, { file, plan, log })
		? { kind: "approved" }
		: approvalOf(workspace, file, plan);
	const verdict = await verdictOn(service, file, plan);

	const writtenAt = approval.kind === "none" ? seen.at(-1)?.at : undefined;
	const findings = standing === "archived" ? [] : await findingsOn(service, plan, writtenAt);
	const execute = await executionObstacle(service, { plan, log, verdict });
	return {
		...progress,
		isMerged: await isHome(service, log),
		...checksOf(plan, progress),
		title: planTitle(plan, file),
		file,
		name: displayPath(workspace.root, file),
		plan,
		revision: revisionOf(plan),
		standing,
		run: log && viewRun(service, log),
		approval,
		seen,
		changes: before ? diffRevisions(before.text, plan.text) : "",
		findings: findings.filter(({ step }) => !step || progress.steps[step - 1]?.state !== "done"),
		verdict,
		obstacles: {
			approve: approvalObstacle(plan),
			execute,
			worktree: execute ?? (await worktreeObstacle(service, { plan, file, log })),
		},
	};
}

/** The plan of a run at the gate. Approving only saves it, so nothing stands in the way of that. */
export async function reviewGate(service: Service, id: string): Promise<Review> {
	const log = await openRun(service, id);
	const run = viewRun(service, log);
	const plan = parsePlan(run.plan?.text ?? "");
	const progress = progressIn(service, plan, undefined);
	const verdict = run.verification && verdictIn(run.verification);
	const execute = verdictObstacle(verdict);
	return {
		...progress,
		...checksOf(plan, progress),
		title: plan.title,
		plan,
		revision: revisionOf(plan),
		standing: "at-gate",
		run,
		approval: { kind: "none" },
		seen: [],
		changes: "",
		findings: await findingsOn(service, plan),
		verdict,
		obstacles: { execute, worktree: execute },
	};
}

/** The diff from the revision `from` or, without one, from the one that was shown before this. */
export function changesSince({ seen, plan, changes }: Review, from?: string): { before?: Revision; diff: string } {
	if (!from) return { before: seen.at(-2), diff: changes };
	const before = seen.find((each) => revisionOf(each) === from);
	if (before) return { before, diff: diffRevisions(before.text, plan.text) };
	throw new GroundworkError("not-found", `Revision ${from} of this plan is not kept.`);
}

/** What executing a panel's run would execute: its plan file as that is now or, without one, the plan at the gate. */
export async function reviewOfRun(service: Service, id: string): Promise<Review> {
	const file = planFileOf(service.workspace, (await openRun(service, id)).state);
	return file ? reviewPlan(service, file) : reviewGate(service, id);
}
