import { type Change, joinChanges, unsureFiles } from "../checkout/changes.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import { inProjectStyle } from "../checkout/commit-message.ts";
import type { FileDiff } from "../checkout/patch.ts";
import { Snapshots } from "../checkout/snapshots/store.ts";
import { pendingChanges } from "../checkout/uncommitted.ts";
import type { Doubt } from "../run/doubts/doubt.ts";
import { type Execution, failingChecks, isAllDone, planOf, type Round } from "../run/execution.ts";
import type { ReviewFinding } from "../run/execution-events.ts";
import { executionOf } from "../run/plan-sync.ts";
import type { Run } from "../run/run.ts";
import { filesOf } from "../run/run-patch.ts";
import type { RunLog } from "../run/store.ts";
import { git } from "../workspace/git.ts";
import type { Problem } from "../workspace/settings.ts";
import { oneLine } from "../workspace/text.ts";
import { viewRun } from "./plans.ts";
import type { PlannedCheck } from "./review.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";

export { describeFile, readPatch, SIGNS, tagsOf } from "../checkout/patch.ts";

export type HandOffAction = "comment" | "review" | "accept" | "commit" | "merge";

export interface HandOff extends Pick<Run, "steps" | "doubts" | "cost"> {
	title: string;
	/** The doubts about what followed the last step that a person has accepted. A step has its own. */
	acceptedDoubts: Doubt[];
	finalChecks: CheckResult[];
	waivedChecks: PlannedCheck[];
	/** What the plan leaves for a person to check. */
	manualChecks: { step?: number; text: string }[];
	drift: string[];
	/** What validation finds that it did not before. */
	problems: Problem[];
	/** `answer` is the agent's, and `error` says why a review that was asked for failed. */
	review: { isReviewed: boolean; findings: ReviewFinding[]; answer?: string; error?: string };
	/** The user's comments, and the agent's answer to each round of them. */
	rounds: Round[];
	/** What the agent said to the doubts about what followed the last step. */
	doubtAnswer?: string;
	/** Null outside git, and once the snapshots have expired. */
	files: FileDiff[] | null;
	/** On a branch: the subjects of its commits. */
	commits: string[];
	/** In the user's checkout: a message for the work that is not committed yet. */
	commitMessage?: string;
	/** The files of that work which the user may have saved while a command of the agent ran. */
	unsure: string[];
	handOffActions: HandOffAction[];
}

function reviewOf({ review }: Execution): HandOff["review"] {
	const { stage = "due", findings = [], answer, error } = review ?? {};
	return { isReviewed: findings.length > 0 || (stage !== "due" && !error), findings, answer, error };
}

/** In the order in which they were made. */
export async function uncommitted({ workspace }: Service, log: RunLog): Promise<Change[]> {
	const { finished, unfinished } = executionOf(log);
	const snapshots = await Snapshots.open(workspace, log.folder);
	return snapshots ? pendingChanges(snapshots, [...finished.flatMap(({ changes }) => changes), ...unfinished]) : [];
}

async function commitMessageOf(
	service: Service,
	execution: Execution,
	title: string,
	pending: Set<Change>,
): Promise<string | undefined> {
	if (!joinChanges([], [...pending]).length) return undefined;

	const ids = new Set(
		execution.finished.flatMap(({ steps, changes }) => (changes.some((change) => pending.has(change)) ? steps : [])),
	);
	const titles = planOf(execution).steps.flatMap((step) => (ids.has(step.id) ? `- ${oneLine(step.title)}` : []));
	return inProjectStyle(service.workspace.root, `${title}\n\n${titles.join("\n")}`.trim());
}

async function commitsOn({ workspace }: Service, branch: string | undefined): Promise<string[]> {
	const range = `HEAD..refs/heads/${branch}`;
	const log = branch ? await git(workspace.root, ["log", "--reverse", "--format=%h %s", range]).catch(() => "") : "";
	return log.split("\n").filter(Boolean);
}

export async function handOffIn(service: Service, log: RunLog): Promise<HandOff> {
	const execution = executionOf(log);
	const { checkout, revision, verification, waivers, rounds, drift } = execution;
	const run = viewRun(service, log);
	const { steps, doubts, cost, prompt, status } = run;
	const plan = planOf(execution);
	const title = oneLine(plan.title || prompt);

	// Once its snapshots have expired, what a run has changed can no longer be shown.
	const files = await filesOf(service.workspace, log).catch(() => undefined);
	const isAtRest = isAllDone(execution) && (status === "done" || status === "needs_input");
	const canCommit = isAtRest && checkout === "own" && files?.length;
	const pending = canCommit ? await uncommitted(service, log) : [];
	const commitMessage = await commitMessageOf(service, execution, title, new Set(pending));
	const actions: (HandOffAction | false)[] = [
		isAtRest && "comment",
		isAtRest && files !== undefined && !failingChecks(execution).length && "review",
		isAtRest && doubts.length > 0 && "accept",
		commitMessage !== undefined && "commit",
		run.actions.includes("merge") && "merge",
	];

	return {
		...{ title, steps, doubts, cost, drift, rounds, commitMessage },
		doubtAnswer: verification.doubts.length ? verification.answer : undefined,
		acceptedDoubts: verification.doubts.filter(({ isAccepted }) => isAccepted),
		finalChecks: isAllDone(execution) ? execution.verificationResults : [],
		waivedChecks: waivers.map(({ step, command }) => ({ step: revision.ids.indexOf(step) + 1 || undefined, command })),
		manualChecks: [
			...plan.steps.flatMap(({ number, manualChecks }) => manualChecks.map((text) => ({ step: number, text }))),
			...plan.verification.manual.map((text) => ({ text })),
		],
		problems: verification.broken,
		review: reviewOf(execution),
		files: files ?? null,
		unsure: unsureFiles(joinChanges([], pending)),
		commits: checkout === "private" ? await commitsOn(service, execution.output?.branch) : [],
		handOffActions: actions.flatMap((action) => action || []),
	};
}

export async function handOffOf(service: Service, id: string): Promise<HandOff> {
	return handOffIn(service, await openRun(service, id));
}
