// Starting and resuming executions. Whichever screen asks, a plan's execution goes into the run that the plan has.

import { canMergeTrees } from "../checkout/merge-trees.ts";
import { requirePullRequests } from "../checkout/pull-request.ts";
import { approvalObstacle, approvePlan, isApproved } from "../plan/approval.ts";
import { readPlan, readSteps } from "../plan/file.ts";
import { archivedPlans, planTitle } from "../plan/folder.ts";
import { rememberPlan } from "../plan/identity.ts";
import { type Plan, parsePlan } from "../plan/parse.ts";
import { approvalTerms } from "../plan/terms.ts";
import type { RunRequest } from "../run/events.ts";
import { stepsToReview } from "../run/execution.ts";
import type { Start } from "../run/execution-events.ts";
import { expireSnapshots } from "../run/expiry.ts";
import { shortId } from "../run/ids.ts";
import { planFileOf, runsAsWritten } from "../run/plan-sync.ts";
import { progressOfFile } from "../run/progress.ts";
import { revisedEvent, revisionOf } from "../run/reconcile.ts";
import type { Run } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { markProcess } from "../workspace/processes.ts";
import { chooseSteps, requireJobs } from "./choice.ts";
import { keepPlan } from "./gate.ts";
import { decide, launch, nextLease, refusal } from "./launch.ts";
import { executionObstacle, worktreeObstacle } from "./obstacles.ts";
import { requireFree, runOfPlan, viewRun } from "./plans.ts";
import { workerRequest } from "./request.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";
import { verdictIn, verdictOn } from "./verdict.ts";

export interface ExecuteOptions {
	openPullRequest?: boolean;
	/** One more check, run after the plan's own. */
	testCmd?: string;
	/** How many steps may run at once. */
	jobs?: number;
	/** The only steps to do, such as "1-2, 5". */
	steps?: string;
	/** The model of a new run, and its thinking level. Default: Pi's. */
	model?: string;
	thinking?: string;
}

/** A plan as it is to be executed. It has no file if that has been deleted since it was approved. */
interface Target {
	file?: string;
	plan: Plan;
	log?: RunLog;
}

interface How extends Pick<Start, "way" | "checkout">, ExecuteOptions {
	/** Whether it is a request to execute, which is of all steps unless it names some. Otherwise an earlier choice holds. */
	isNew?: boolean;
	/** Whether one step has been told to go on, and those that wait for a person are to go on waiting. */
	othersWait?: boolean;
}

const IN_A_WORKTREE: How = { way: { kind: "unattended" }, checkout: "private", isNew: true };

/** Whether a person has approved what the plan now asks: for its file, at the gate of its run, or for that run. */
export function isApprovedFor({ workspace }: Service, { file, plan, log }: Target): boolean {
	const { execution, run } = log?.state ?? {};
	if (execution && runsAsWritten(execution, plan)) return true;
	if (file && isApproved(workspace, file, plan)) return true;
	const atGate = !execution && run?.plan ? parsePlan(run.plan.text) : undefined;
	return atGate !== undefined && !approvalObstacle(plan) && approvalTerms(atGate) === approvalTerms(plan);
}

/** Takes the lease of the plan's run for this process, making the run if there is none. Call it `exclusively`. */
export async function takeRun(service: Service, target: Target, how: How, request: () => RunRequest): Promise<RunLog> {
	const { store, workspace, by } = service;
	const { file, plan, log } = target;
	const before = log?.state.execution;
	if (!before) await expireSnapshots(store).catch(() => {});

	const revision = revisionOf(plan, before);
	const numbers = how.steps === undefined ? undefined : chooseSteps(plan, how.steps, progressOfFile(plan, before));
	const earlierChoice = how.isNew ? undefined : before?.chosen;
	const canMerge = how.checkout === "private" && (await canMergeTrees(workspace.root));
	const start: Start = {
		plan: file ? rememberPlan(workspace, file) : log?.state.plan,
		revision,
		jobs: canMerge ? requireJobs(how.jobs ?? before?.jobs ?? workspace.settings.jobs) : undefined,
		chosen: numbers?.map((number) => revision.ids[number - 1] ?? "") ?? earlierChoice,
		isApproved: isApprovedFor(service, target),
		way: how.way,
		checkout: how.checkout,
		testCmd: how.testCmd ?? before?.testCmd,
		openPullRequest: how.openPullRequest ?? before?.openPullRequest,
		isReviewed: how.way.kind === "unattended" && workspace.settings.reviewWork,
	};
	if (!log)
		return store.create(workspace.id, {
			type: "started",
			by,
			process: markProcess(),
			request: request(),
			start,
			planFile: file,
		});

	await log.reap();
	requireFree(service, log);
	if (before && start.isApproved && !runsAsWritten(before, plan))
		await decide(service, log, revisedEvent(before, plan, revision), "execute");
	const override = !before && log.state.run.verification?.sound === false ? "PI_ALLOW_UNSOUND_EXEC=1" : undefined;
	await decide(
		service,
		log,
		{ type: "executing", ...nextLease(log), start, override, othersWait: how.othersWait },
		"execute",
	);
	return log;
}

/** Throws unless the plan may be executed as it is, in that checkout. */
export async function requireExecutable(service: Service, target: Target, checkout: Start["checkout"]): Promise<void> {
	const { file, plan, log } = target;
	const { verification } = log?.state.run ?? {};
	const verdict = file ? await verdictOn(service, file, plan) : verification && verdictIn(verification);
	const subject = { plan, file, log, verdict };
	const obstacle =
		(await executionObstacle(service, subject)) ??
		(checkout === "private" && (await worktreeObstacle(service, subject)));
	if (obstacle) throw new GroundworkError("conflict", obstacle);
	if (isApprovedFor(service, target)) return;

	const name = file ? displayPath(service.workspace.root, file) : "The plan";
	const advice = log ? `\`groundwork resume ${shortId(log.id)}\` shows it and asks again.` : "Review it again.";
	throw new GroundworkError("conflict", `${name} has changed since it was approved. ${advice}`);
}

/** The audit shows an execution that was refused, too. */
async function inWorker(service: Service, find: () => Promise<Target>, how: How): Promise<Run> {
	// Finding a plan's run may have to take the lock that `launch` holds, but only the first time.
	await find();
	const begin = async (): Promise<RunLog> => {
		const target = await find();
		const opensPullRequest =
			how.checkout === "private" && (how.openPullRequest ?? target.log?.state.execution?.openPullRequest);
		const check = async (): Promise<void> => {
			await requireExecutable(service, target, how.checkout);
			if (opensPullRequest) await requirePullRequests(service.workspace.root);
		};
		await check().catch(async (error: unknown) => {
			await target.log?.append({ type: "refused", by: service.by, reason: describeError(error) });
			throw error;
		});
		const prompt = planTitle(target.plan, target.file ?? "plan");
		return takeRun(service, target, how, () => ({
			...workerRequest(service.workspace, { prompt, model: how.model, thinking: how.thinking }),
			mode: "execute",
		}));
	};
	return viewRun(service, await launch(service, begin));
}

export async function targetOfFile(service: Service, file: string): Promise<Target> {
	const plan = readSteps(service.workspace, file);
	return { file, plan, log: await runOfPlan(service, file, plan) };
}

/** The plan that a run would execute now: its file as it is or, if that is gone, the text that the run has. */
export async function targetOfRun(service: Service, log: RunLog): Promise<Target> {
	const { workspace } = service;
	const { execution } = log.state;
	const refused = (reason: string) =>
		new GroundworkError("conflict", `Cannot execute run ${shortId(log.id)}: ${reason}`);
	if (log.status === "rejected" && execution) throw refused("it was discarded.");
	if (!execution && log.status !== "approved")
		throw refused(`it is not approved, but ${log.status.replace("_", " ")}.`);
	if (!execution) await keepPlan(service, log);

	const file = planFileOf(workspace, log.state);
	if (!file && execution?.checkout === "own")
		throw refused("its plan file is gone. If you moved it, `groundwork show <file>` finds it again.");
	if (!file) return { plan: parsePlan(execution?.revision.text ?? log.state.run.plan?.text ?? ""), log };
	if (isInside(archivedPlans(workspace), file) && !log.state.run.planFile?.startsWith(archivedPlans(workspace)))
		throw refused(`its plan was finished or rejected, and is in ${displayPath(workspace.root, file)}.`);

	const plan = readPlan(workspace, file);
	const current = await runOfPlan(service, file, plan);
	if (current?.state.execution && current.id !== log.id)
		throw refused(`its plan has another run, ${shortId(current.id)}.`);
	return { file, plan, log };
}

/** Executes a plan in a worktree. It must have been approved as it stands. */
export function executePlan(service: Service, file: string, options: ExecuteOptions = {}): Promise<Run> {
	return inWorker(service, () => targetOfFile(service, file), { ...IN_A_WORKTREE, ...options });
}

/** Approves the text that was `shown` and executes it in a worktree. Without notes, the file is left as it is. */
export async function approveAndExecute(
	service: Service,
	file: string,
	shown: Plan,
	{ notes, ...options }: ExecuteOptions & { notes?: string[] } = {},
): Promise<Run> {
	await approvePlan(service.workspace, file, shown, { notes, withoutIds: true });
	return executePlan(service, file, options);
}

/** Executes an approved run in a worktree. */
export async function executeRun(service: Service, id: string, options: ExecuteOptions = {}): Promise<Run> {
	const log = await openRun(service, id);
	return inWorker(service, () => targetOfRun(service, log), { ...IN_A_WORKTREE, ...options });
}

/** Tells the Pi that stays with a waiting run to go on. */
async function continueInPi(service: Service, log: RunLog): Promise<void> {
	const target = await targetOfRun(service, log);
	if (log.status !== "needs_input") throw refusal(log, "resume");
	if (!isApprovedFor(service, target)) await requireExecutable(service, { ...target, log: undefined }, "own");
	await decide(service, log, { type: "continued" }, "resume");
}

/** Goes on with a run where it was: a panel from its log, an execution in its checkout. Blocked steps are tried again. */
export async function resumeRun(
	service: Service,
	id: string,
	options: Pick<How, "jobs" | "othersWait"> = {},
): Promise<Run> {
	const log = await openRun(service, id);
	await log.reap();
	const { execution } = log.state;
	if (execution && log.status === "done") throw refusal(log, "resume");

	if (!execution) {
		const take = async (): Promise<RunLog> => {
			await decide(service, log, { type: "resumed", ...nextLease(log) }, "resume");
			return log;
		};
		await launch(service, take);
	} else if (log.holder) {
		await continueInPi(service, log);
	} else if (execution.checkout === "own" && service.session) {
		const target = await targetOfRun(service, log);
		const verify = () => requireExecutable(service, target, "own");
		const { way } = execution;
		if (way.kind === "sessions") await service.session.run(target.file ?? "", verify, way.watch);
		else await service.session.execute(target.file ?? "", verify);
	} else if (execution.checkout === "own" && stepsToReview(execution).length) {
		const advice = "`/plan:run` in Pi, or the board, shows it.";
		throw new GroundworkError(
			"conflict",
			`Run ${shortId(log.id)} has finished work for you to review first. ${advice}`,
		);
	} else {
		return inWorker(service, () => targetOfRun(service, log), {
			...options,
			way: { kind: "unattended" },
			checkout: execution.checkout,
		});
	}
	return viewRun(service, log);
}

/** The run's plan file, if it has changed so that a person must approve it again. */
export async function planToApprove(service: Service, id: string): Promise<Plan | undefined> {
	const log = await openRun(service, id);
	if (!log.state.run.planFile) return undefined;
	const target = await targetOfRun(service, log);
	return isApprovedFor(service, target) ? undefined : target.plan;
}
