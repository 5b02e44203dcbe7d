// Why a plan cannot be executed now. Review shows these, and starting an execution enforces the same.
import { joinChanges } from "../checkout/changes.ts";
import { startingCommit } from "../checkout/copy/worktree.ts";
import { findUncommitted, uncommittedBasis } from "../checkout/uncommitted.ts";
import { approvalObstacle } from "../plan/approval.ts";
import type { Plan } from "../plan/parse.ts";
import { shortId } from "../run/ids.ts";
import { progressOfFile } from "../run/progress.ts";
import type { RunLog } from "../run/store.ts";
import { describeError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import { listSome } from "../workspace/text.ts";
import { isHome, requireFree } from "./plans.ts";
import type { Service } from "./service.ts";
import { type Verdict, verdictObstacle } from "./verdict.ts";

export interface Subject {
	plan: Plan;
	file?: string;
	/** The plan's run. */
	log?: RunLog;
	verdict?: Verdict;
}

async function messageOf(check: () => unknown): Promise<string | undefined> {
	try {
		await check();
		return undefined;
	} catch (error) {
		return describeError(error);
	}
}

function isAllDone({ plan, log }: Subject): boolean {
	return progressOfFile(plan, log?.state.execution).every(({ state }) => state === "done");
}

/** The work of a finished run in a worktree is on its branch, and must not be done a second time. */
async function branchObstacle(service: Service, subject: Subject): Promise<string | undefined> {
	const { workspace } = service;
	const { log } = subject;
	const branch = log?.state.execution?.output?.branch;
	if (!log || !branch || log.status !== "done") return undefined;

	const id = shortId(log.id);
	const afresh = `\`groundwork discard ${id}\` sets the run aside, so that the plan can be executed afresh.`;
	const isMerged = await isHome(service, log);
	const merge = `\`groundwork merge ${id}\` ${isMerged ? "ticks and archives the plan" : "brings that into yours"}.`;
	const where = isMerged ? "and your branch has the work" : `on the branch ${branch}`;
	if (isAllDone(subject)) return `Run ${id} has done this plan already, ${where}. ${merge} ${afresh}`;
	if (isMerged || (await git(workspace.root, ["branch", "--list", branch]))) return undefined;
	return `Run ${id} did some of this plan on the branch ${branch}, which is gone. Tick what you have merged. ${afresh}`;
}

/** Wherever it is to be executed. */
export async function executionObstacle(service: Service, subject: Subject): Promise<string | undefined> {
	const { plan, log, verdict } = subject;
	const isUnderWay = log?.state.execution?.approval === "approved" && log.state.execution.finished.length > 0;
	return (
		approvalObstacle(plan) ??
		(await messageOf(() => requireFree(service, log))) ??
		(await branchObstacle(service, subject)) ??
		(isUnderWay || log?.state.execution?.checkout === "private" ? undefined : verdictObstacle(verdict))
	);
}

/** A worktree starts from the last commit, so it would lack steps that were done in the checkout and not committed. */
async function uncommittedSteps({ workspace }: Service, { plan, log }: Subject): Promise<string | undefined> {
	const execution = log?.state.execution;
	if (!log || execution?.checkout !== "own") return undefined;

	const done = new Set(progressOfFile(plan, execution).flatMap(({ id, state }) => (state === "done" ? id : [])));
	const begun = { steps: [execution.unfinishedStep ?? ""], changes: execution.unfinished };
	const work = [...execution.finished, begun].filter(({ steps }) => steps.some((id) => done.has(id)));
	const [file] = await findUncommitted(workspace.root, work.map(({ changes }) => changes).reduce(joinChanges, []));
	if (!file) return undefined;
	const advice = `Commit that first, untick its step, or go on in your checkout with \`groundwork resume ${shortId(log.id)}\`.`;
	return `Steps of this plan were done in your checkout, and a worktree would lack ${file}. ${advice}`;
}

async function uncommittedWork({ workspace }: Service, { plan, file }: Subject): Promise<string | undefined> {
	const files = await uncommittedBasis(workspace, plan, file);
	if (!files.length) return undefined;
	const advice = "Commit that or stash it, or execute the plan in Pi.";
	return `This plan builds on uncommitted work in ${listSome(files)}, which a worktree would lack. ${advice}`;
}

/** What stands in the way of a worktree besides. */
export async function worktreeObstacle(service: Service, subject: Subject): Promise<string | undefined> {
	const { log } = subject;
	if (log?.state.execution?.checkout === "private") return undefined;
	if (isAllDone(subject)) return "This plan has no step left to do.";
	if (log?.holder) return `Run ${shortId(log.id)} has this plan in Pi. Stop it first.`;
	return (
		(await messageOf(() => startingCommit(service.workspace.root))) ??
		(await uncommittedSteps(service, subject)) ??
		uncommittedWork(service, subject)
	);
}
