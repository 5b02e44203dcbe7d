// A plan's checks as a person sees them, and what only a person may do to one: try it, rerun it, edit it or waive it.
import type { CheckResult } from "../checkout/check-result.ts";
import { findMissingPrograms } from "../checkout/missing-programs.ts";
import { approvePlan } from "../plan/approval.ts";
import { replaceCheck } from "../plan/check-edits.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import type { Plan } from "../plan/parse.ts";
import {
	checksOf,
	type Execution,
	failingChecks,
	isAllDone,
	isSameCheck,
	isWaived,
	standsInTheWay,
	VERIFICATION,
} from "../run/execution.ts";
import type { CheckName } from "../run/execution-events.ts";
import { executionOf } from "../run/plan-sync.ts";
import { idsInRun } from "../run/reconcile.ts";
import type { Run, RunningCheck } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { nameSteps } from "../run/waits.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { retryAgents, waitingAgents } from "./agents.ts";
import { isApprovedFor, resumeRun } from "./execute.ts";
import { decide, refusal } from "./launch.ts";
import { requirePerson } from "./person.ts";
import { asShown, nth, type Shown } from "./plan-edits.ts";
import { progressIn, runOfPlan, viewRun } from "./plans.ts";
import { type PlannedCheck, revisionOf } from "./review.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";
import { startTrials, trialOf } from "./trials.ts";

export { stopTrials, trialsEnded } from "./trials.ts";

export type CheckAction = "rerun" | "edit" | "waive" | "reinstate";

export interface CheckView extends PlannedCheck {
	/** `tried` at a person's request, `before` its step began, on a `claim` of it, or on the `final` tree. */
	latest?: CheckResult & { when: "tried" | "before" | "claim" | "final" };
	running?: Pick<RunningCheck, "startedAt" | "output"> & { isTrial?: boolean };
	/** Why it cannot run. */
	missing?: string;
	isWaived: boolean;
	/** Whether it passes although its step is not done, so that it cannot prove that step. */
	passesAlready: boolean;
	/** Whether the run cannot go on because it fails. */
	isInTheWay: boolean;
	actions: CheckAction[];
}

export interface PlanChecks extends Shown {
	checks: CheckView[];
}

/** Each check of the file, with its name in the run if that knows its step. */
function namedChecks(plan: Plan, execution: Execution | undefined): (PlannedCheck & { name?: CheckName })[] {
	const ids = execution && idsInRun(execution, plan);
	const named = (command: string, step: string | undefined) => (step ? { step, command } : undefined);
	return [
		...plan.steps.flatMap((step) =>
			step.checks.map((command) => ({ step: step.number, command, name: named(command, ids?.get(step)) })),
		),
		...plan.verification.checks
			.concat(execution?.testCmd || [])
			.map((command) => ({ command, name: named(command, execution && VERIFICATION) })),
	];
}

export async function checksOfPlan(service: Service, file: string): Promise<PlanChecks> {
	const plan = readPlan(service.workspace, file);
	const log = await runOfPlan(service, file, plan);
	const execution = log?.state.execution;
	const { steps, run } = progressIn(service, plan, log);
	const missing = await findMissingPrograms(service.workspace.root, service.shell, plan);
	const failing = execution && run?.status !== "done" ? failingChecks(execution) : [];
	const isFinal = execution && isAllDone(execution) && !execution.isAgentWorking && !execution.followUp;
	const finalResults = isFinal ? execution.verificationResults : [];

	const checks = namedChecks(plan, execution).map(({ name, step, command }): CheckView => {
		const { results = [], before = [] } = steps[(step ?? 0) - 1] ?? {};
		const tried = trialOf(file, command);
		const trial = tried && tried.startedAt > (run?.updatedAt ?? 0) ? tried : undefined;
		const sources = { tried: trial?.result ? [trial.result] : [], final: finalResults, claim: results, before };
		const [latest] = Object.entries(sources).flatMap(([when, some]) =>
			some.filter((result) => result.command === command).map((result) => ({ ...result, when: when as "tried" })),
		);

		const isOwnTurn = (execution?.checking?.step ?? name?.step) === name?.step;
		const inRun = run?.check?.command === command && isOwnTurn ? run.check : undefined;
		const inTrial =
			trial && !trial.result ? { startedAt: trial.startedAt, output: trial.output(), isTrial: true } : undefined;
		const isSetAside = !!name && !!execution && isWaived(execution, name);
		const isInTheWay = !!name && failing.some((each) => isSameCheck(each, name));

		const canTry = run?.status !== "executing" && run?.checkout !== "private";
		const isOpen = run?.status !== "done";
		const actions: (CheckAction | false)[] = [
			(!!inRun || canTry || (isInTheWay && run?.status === "needs_input")) && "rerun",
			isOpen && (step !== undefined || plan.verification.checks.includes(command)) && "edit",
			isOpen && !!name && (isSetAside ? "reinstate" : "waive"),
		];
		return {
			...{ step, command, latest, isInTheWay, isWaived: isSetAside, running: inRun ?? inTrial },
			passesAlready:
				!!latest?.passed && ["tried", "before"].includes(latest.when) && steps[(step ?? 0) - 1]?.state === "open",
			missing: missing.find((each) => each.step === step && each.command === command)?.reason,
			actions: actions.flatMap((action) => action || []),
		};
	});
	return { file, revision: revisionOf(plan), checks };
}

async function findCheck(service: Service, { file, revision }: Shown, check: PlannedCheck) {
	const plan = asShown(readPlan(service.workspace, file), revision);
	const log = await runOfPlan(service, file, plan);
	const found = namedChecks(plan, log?.state.execution).find(
		({ step, command }) => step === check.step && command === check.command,
	);
	if (found) return { plan, log, name: found.name };
	throw new GroundworkError("not-found", "The plan has no such check.");
}

/** The run, if it has stopped at a check that fails, and so should be told to go on once that is dealt with. */
function stoppedAtCheck(service: Service, log: RunLog | undefined): Run | undefined {
	const run = log && viewRun(service, log);
	return run?.actions.includes("retry") ? run : undefined;
}

/** Starts trying the checks that were `shown`, or some. Until a plan is executed, that is in a copy of the project. */
export async function tryChecks(service: Service, shown: Shown, only?: string[]): Promise<void> {
	requirePerson("have checks tried");
	const plan = asShown(readPlan(service.workspace, shown.file), shown.revision);
	const log = await runOfPlan(service, shown.file, plan);
	if (log?.status === "executing") throw new GroundworkError("conflict", "The run is at work. Stop it to try a check.");

	const commands = only ?? namedChecks(plan, undefined).map(({ command }) => command);
	const inCopy = !isApprovedFor(service, { file: shown.file, plan, log }) || !log?.state.execution;
	startTrials(service, shown.file, commands, inCopy);
}

// Each of these gives the run if the caller is to have it go on.

/** Starts a running check again, retries one that the run has stopped at, and tries any other. */
export async function rerunCheck(service: Service, shown: Shown, check: PlannedCheck): Promise<Run | undefined> {
	const { log, name } = await findCheck(service, shown, check);
	const execution = log?.state.execution;
	const isRunning = log?.holder && execution?.checking?.command === check.command;
	const isFailing = name && execution && standsInTheWay(execution, [name]);
	const stopped = isFailing ? stoppedAtCheck(service, log) : undefined;

	if (log && (isRunning || stopped)) await decide(service, log, { type: "rerun", command: check.command }, "rerun");
	else await tryChecks(service, shown, [check.command]);
	return stopped;
}

/** An empty `replacement` removes the check. A plan that was approved stays so, since a person wrote the change. */
export async function editCheck(
	service: Service,
	shown: Shown,
	check: PlannedCheck,
	replacement: string,
): Promise<Run | undefined> {
	requirePerson("edit a check");
	const { workspace } = service;
	const { plan, log } = await findCheck(service, shown, check);
	const wasApproved = isApprovedFor(service, { file: shown.file, plan, log });
	if (replacement.trim() === check.command) return undefined;

	const edited = await editPlan(workspace, shown.file, (now) => {
		const step = check.step === undefined ? undefined : nth(now.steps, check.step, "step");
		return replaceCheck(asShown(now, shown.revision), step, check.command, replacement.trim());
	});
	if (!wasApproved) return undefined;

	await approvePlan(workspace, shown.file, edited, { withoutIds: true });
	if (log?.state.execution)
		await decide(service, log, { type: "rerun", command: check.command, replacement: replacement.trim() }, "change");
	return stoppedAtCheck(service, log);
}

async function waive(service: Service, log: RunLog, checks: CheckName[]): Promise<Run | undefined> {
	requirePerson("waive a check");
	const isInTheWay = standsInTheWay(executionOf(log), checks);
	await decide(service, log, { type: "waived", checks }, "waive a check of");
	return isInTheWay ? stoppedAtCheck(service, log) : undefined;
}

/** Among the final checks a command runs once, so there it is waived for every step that has it. */
export async function waiveCheck(service: Service, shown: Shown, check: PlannedCheck): Promise<Run | undefined> {
	const { plan, log, name } = await findCheck(service, shown, check);
	const execution = log?.state.execution;
	if (!log || !execution || !name)
		throw new GroundworkError(
			"conflict",
			"Only a check of a plan that is being executed can be waived. Edit it instead.",
		);

	const alike = namedChecks(plan, execution).flatMap((each) => (each.command === check.command && each.name) || []);
	return waive(service, log, isAllDone(execution) ? alike : [name]);
}

export async function reinstateCheck(service: Service, shown: Shown, check: PlannedCheck): Promise<undefined> {
	const { log, name } = await findCheck(service, shown, check);
	if (!log || !name || !isWaived(executionOf(log), name))
		throw new GroundworkError("invalid", "That check is not waived.");
	if (log.status === "done") throw refusal(log, "reinstate a check of");
	await decide(service, log, { type: "reinstated", checks: [name] }, "reinstate a check of");
}

/** Waives the failing check that a run has stopped at or, given a step's number, that step's checks. The run goes on. */
export async function waiveAndResume(service: Service, id: string, number?: number): Promise<Run> {
	const log = await openRun(service, id);
	const execution = executionOf(log);
	// While the run is at work, whoever asks may be its agent.
	if (log.status === "executing" || log.status === "done") throw refusal(log, "waive a check of");

	const step = number === undefined ? undefined : nth(execution.revision.ids, number, "step");
	const checks = step ? checksOf(execution, step).map((command) => ({ step, command })) : failingChecks(execution);
	const none = step
		? `Step ${number} has no check to waive.`
		: "No check is failing. Name the step whose check to waive.";
	if (!checks.length) throw new GroundworkError("invalid", none);

	const steps = [...new Set(checks.map((check) => check.step))];
	if (steps.length > 1 && execution.lanes && !isAllDone(execution))
		throw new GroundworkError(
			"invalid",
			`The checks of ${nameSteps(execution, steps)} fail. Name the step that is meant.`,
		);

	await waive(service, log, checks);
	const agents = waitingAgents(service, log).filter((agent) => steps.includes(agent.step));
	return agents.length ? retryAgents(service, log, agents) : resumeRun(service, id);
}
