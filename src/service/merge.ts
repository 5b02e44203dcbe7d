// Brings a run's work home: into the user's branch, with the plan ticked and archived.
import path from "node:path";
import { type Place, runCheck } from "../checkout/check.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import { asCommit, inScratchCopy } from "../checkout/copy/scratch-copy.ts";
import { filesChangedBy, hasSameFiles, type Merge, makeMerge, planMerge } from "../checkout/merge.ts";
import { findRepository, type Repository } from "../checkout/repository.ts";
import { readPlan } from "../plan/file.ts";
import { archivedPlans, archivePlan } from "../plan/folder.ts";
import { isLockFile, isManifest } from "../project/kinds.ts";
import { type Execution, finalChecks, isAllDone, recordOf } from "../run/execution.ts";
import { shortId } from "../run/ids.ts";
import { executionOf, planFileOf, showTicks } from "../run/plan-sync.ts";
import { openDoubts } from "../run/progress.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { withLock } from "../workspace/lock.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { count, listSome, oneLine } from "../workspace/text.ts";
import { decide, refusal } from "./launch.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";

export interface Merged extends Pick<Merge, "branch" | "into" | "kind"> {
	commit: string;
	/** Those that were run again on the result. None if it is the very tree that the run checked. */
	checks: CheckResult[];
	/** What nobody has accepted. A check that failed in the run is among these, and is not run again. */
	doubts: string[];
	/** Where the plan is now, if it still has a file. */
	plan?: { name: string; isArchived: boolean };
}

export interface MergeOptions {
	onCheck?(command: string): void;
	signal?: AbortSignal;
}

const OUTPUT_SHOWN = 2000;

/** What has passed in the run: the checks of its finished steps and, once all are, the verification. */
function checksToRepeat(execution: Execution): string[] {
	const hasFailed = (command: string): boolean =>
		execution.verificationResults.some((result) => result.command === command && !result.passed);
	const due = finalChecks(execution).filter(
		({ step, command }) => (isAllDone(execution) || recordOf(execution, step).state === "done") && !hasFailed(command),
	);
	return [...new Set(due.map(({ command }) => command))];
}

async function describeFailure(top: string, merge: Merge, { command, outcome, output }: CheckResult): Promise<string> {
	const manifests = (await filesChangedBy(top, merge)).filter((name) => isManifest(name) || isLockFile(name));
	return [
		`Nothing was merged. With what ${merge.into} has now, \`${command}\` fails (${outcome}):`,
		output.slice(-OUTPUT_SHOWN).trimEnd(),
		manifests.length &&
			`It ran with the dependencies that you have installed, and the run changes ${listSome(manifests)}. Install what it adds, or have the setting worktreeSetup do that.`,
		`Mend that on ${merge.into} and merge again, or run \`git merge ${merge.branch}\` and mend it afterwards.`,
	]
		.filter(Boolean)
		.join("\n");
}

/** In a throwaway copy, confined as the run's own checks were. Throws if one fails. */
async function checkResult(
	{ workspace, shell }: Service,
	project: Repository,
	{ merge, commands }: { merge: Merge; commands: string[] },
	{ onCheck, signal }: MergeOptions,
): Promise<CheckResult[]> {
	const { checkTimeoutSeconds: timeoutSeconds, writablePaths, worktreeSetup } = workspace.settings;
	const runAll = async (place: Place): Promise<CheckResult[]> => {
		const results: CheckResult[] = [];
		for (const command of commands) {
			onCheck?.(command);
			const result = await runCheck(command, { ...place, timeoutSeconds, signal });
			if (!result.passed) throw new GroundworkError("conflict", await describeFailure(project.top, merge, result));
			results.push(result);
		}
		return results;
	};
	const original = { project, place: { cwd: workspace.root, shell }, writable: writablePaths };
	const setUp = worktreeSetup ? { command: worktreeSetup, root: workspace.root, shell, signal } : undefined;
	return commands.length ? inScratchCopy(original, asCommit(merge.tree, setUp), runAll) : [];
}

async function tickAndArchive({ workspace, by }: Service, log: RunLog): Promise<Merged["plan"]> {
	const execution = executionOf(log);
	const file = planFileOf(workspace, log.state);
	if (!file) return undefined;

	const steps = execution.revision.ids.filter((step) => recordOf(execution, step).state === "done");
	await showTicks(workspace, log, { file, steps, by });
	// The user may have added a step since.
	const isComplete = readPlan(workspace, file).steps.every(({ state }) => state === "done");
	const now = isComplete && log.status === "done" ? archivePlan(workspace, file) : file;
	await log.append({ type: "saved", by, planFile: now });
	return { name: displayPath(workspace.root, now), isArchived: isInside(archivedPlans(workspace), now) };
}

function requireMergeable(log: RunLog): { branch: string; tip?: string } {
	const { execution } = log.state;
	const id = shortId(log.id);
	if (execution?.checkout === "own") {
		const advice = `\`groundwork commit ${id}\` commits it.`;
		throw new GroundworkError("invalid", `The work of run ${id} is in your checkout already. ${advice}`);
	}
	const isFinished = log.status === "done" || (log.status === "needs_input" && execution?.wait?.kind === "chosen-done");
	if (isFinished && execution?.output) return execution.output;

	const { branch, tip } = execution?.output ?? {};
	const advice = tip && ` Finish it first, or take the steps that have landed with \`git merge ${branch}\`.`;
	throw new GroundworkError("conflict", refusal(log, "merge").message + (advice ?? ""));
}

/** Whatever goes wrong before the user's branch moves changes nothing. What is left after that, a second call finishes. */
export async function mergeRun(service: Service, id: string, options: MergeOptions = {}): Promise<Merged> {
	const log = await openRun(service, id);
	const { branch, tip } = requireMergeable(log);
	const project = await findRepository(service.workspace.root);
	if (!project) throw new GroundworkError("not-found", `${service.workspace.root} is no longer a git repository.`);

	const merge = await planMerge(project, branch, tip);
	const isChecked = merge.kind === "none" || (await hasSameFiles(project.top, merge, tip ?? merge.tip));
	const commands = isChecked ? [] : checksToRepeat(executionOf(log));
	const checks = await checkResult(service, project, { merge, commands }, options);

	return withLock(path.join(log.folder, "merge"), async () => {
		await log.refresh();
		requireMergeable(log);
		const commit = await makeMerge(project.top, merge);
		const plan = await tickAndArchive(service, log);
		// Until this is logged, merging stays on offer. A plan may be stashed, or on another branch.
		if (plan) await decide(service, log, { type: "merged", into: merge.into, commit }, "merge");
		const doubts = openDoubts(executionOf(log)).map(({ message }) => message);
		return { branch, into: merge.into, kind: merge.kind, commit, checks, doubts, plan };
	});
}

export function describeMerged({ branch, into, kind, commit, checks, doubts, plan }: Merged): string {
	const how =
		kind === "none"
			? `${into} has the work of ${branch} already.`
			: `Merged ${branch} into ${into} (${commit.slice(0, 7)}).`;
	return [
		how,
		checks.length && `${count(checks.length, "check")} ran again on the result, and passed.`,
		...doubts.map((message) => `Still in doubt: ${oneLine(message)}`),
		!plan && "The plan's file is not here. If it comes back, as from a stash, merge again to tick and archive it.",
		plan?.isArchived && `The plan is ticked, and archived as ${plan.name}.`,
		plan && !plan.isArchived && `The finished steps are ticked in ${plan.name}.`,
	]
		.filter(Boolean)
		.join("\n");
}
