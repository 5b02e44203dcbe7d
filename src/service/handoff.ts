// What a person is given when a plan ends, and what they can do with it: comment, have it reviewed, accept it, commit it.
import type { CheckResult } from "../checkout/check-result.ts";
import { commitChanges } from "../checkout/commit.ts";
import { inProjectStyle } from "../checkout/commit-message.ts";
import { type FileDiff, readPatch } from "../checkout/patch.ts";
import { pendingChanges } from "../checkout/uncommitted.ts";
import { reopenPlan } from "../plan/folder.ts";
import type { Doubt } from "../run/doubts/doubt.ts";
import type { Decision } from "../run/events.ts";
import { type Execution, isAllDone, planOf } from "../run/execution.ts";
import type { Comment, ReviewFinding } from "../run/execution-events.ts";
import { shortId } from "../run/ids.ts";
import { executionOf, planFileOf } from "../run/plan-sync.ts";
import type { Run } from "../run/run.ts";
import { patchOf } from "../run/run-patch.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import type { Problem } from "../workspace/settings.ts";
import { oneLine } from "../workspace/text.ts";
import { targetOfRun } from "./execute.ts";
import { requireShortNote } from "./gate.ts";
import { decide, refusal } from "./launch.ts";
import { requirePerson } from "./person.ts";
import { viewRun } from "./plans.ts";
import type { PlannedCheck } from "./review.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";
import { requireCheckpoints, requireMessage } from "./steps.ts";

export { readPatch, SIGNS } from "../checkout/patch.ts";

export type HandOffAction = "comment" | "review" | "accept" | "commit";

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
	comments: Comment[];
	commentAnswer?: string;
	/** Null outside git. */
	files: FileDiff[] | null;
	/** On a branch: the subjects of its commits. */
	commits: string[];
	/** In the user's checkout: a message for the work that is not committed yet. */
	commitMessage?: string;
	handOffActions: HandOffAction[];
}

const MAX_COMMENTS = 200;

function reviewOf({ review }: Execution): HandOff["review"] {
	const { stage = "due", findings = [], answer, error } = review ?? {};
	return { isReviewed: findings.length > 0 || (stage !== "due" && !error), findings, answer, error };
}

const uncommitted = ({ workspace }: Service, { finished, unfinished }: Execution) =>
	pendingChanges(workspace.root, [...finished.flatMap(({ changes }) => changes), ...unfinished]);

async function commitMessageOf(service: Service, execution: Execution, title: string): Promise<string | undefined> {
	const pending = new Set((await uncommitted(service, execution)).map(({ path }) => path));
	if (!pending.size) return undefined;

	const ids = new Set(
		execution.finished.flatMap(({ steps, changes }) => (changes.some(({ path }) => pending.has(path)) ? steps : [])),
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
	const { checkout, revision, verification, waivers, comments, commentAnswer, drift } = execution;
	const { steps, doubts, cost, prompt, status } = viewRun(service, log);
	const plan = planOf(execution);
	const title = oneLine(plan.title || prompt);

	// What a run from before its project moved, or its store was cleared, has changed can no longer be shown.
	const patch = await patchOf(service.workspace, execution).catch(() => undefined);
	const isAtRest = isAllDone(execution) && (status === "done" || status === "needs_input");
	const canCommit = isAtRest && checkout === "own" && patch;
	const commitMessage = canCommit ? await commitMessageOf(service, execution, title) : undefined;
	const actions: (HandOffAction | false)[] = [
		isAtRest && "comment",
		isAtRest && patch !== undefined && "review",
		isAtRest && doubts.length > 0 && "accept",
		commitMessage !== undefined && "commit",
	];

	return {
		...{ title, steps, doubts, cost, drift, comments, commentAnswer, commitMessage },
		acceptedDoubts: verification.doubts.filter(({ isAccepted }) => isAccepted),
		finalChecks: isAllDone(execution) ? execution.verificationResults : [],
		waivedChecks: waivers.map(({ step, command }) => ({ step: revision.ids.indexOf(step) + 1 || undefined, command })),
		manualChecks: [
			...plan.steps.flatMap(({ number, manualChecks }) => manualChecks.map((text) => ({ step: number, text }))),
			...plan.verification.manual.map((text) => ({ text })),
		],
		problems: verification.broken,
		review: reviewOf(execution),
		files: patch === undefined ? null : readPatch(patch),
		commits: checkout === "private" ? await commitsOn(service, execution.output?.branch) : [],
		handOffActions: actions.flatMap((action) => action || []),
	};
}

export async function handOffOf(service: Service, id: string): Promise<HandOff> {
	return handOffIn(service, await openRun(service, id));
}

/** More work goes on the same branch, so that must still be there, and be free. */
async function requireBranch({ workspace }: Service, { output }: Execution): Promise<void> {
	const { branch = "", worktree = "" } = output ?? {};
	const listed = await git(workspace.root, ["branch", "--list", "--format=-%(worktreepath)", branch]);
	const checkedOutIn = listed.trim().slice(1);
	if (!listed) throw new GroundworkError("conflict", `The branch ${branch} is gone, so no more work can go on it.`);
	if (checkedOutIn && checkedOutIn !== worktree)
		throw new GroundworkError(
			"conflict",
			`${branch} is checked out in ${checkedOutIn}. Switch to another branch there first.`,
		);
}

/** Makes a finished run wait again, with more to do. The caller has it go on. */
async function reopen(service: Service, id: string, decision: Decision, verb: string): Promise<Run> {
	const { workspace } = service;
	const log = await openRun(service, id);
	const execution = executionOf(log);
	if (!isAllDone(execution) || !["done", "needs_input"].includes(log.status)) throw refusal(log, verb);
	if (execution.checkout === "private") await requireBranch(service, execution);
	await targetOfRun(service, log);

	await decide(service, log, decision, verb);
	const file = planFileOf(workspace, log.state);
	if (file && execution.checkout === "own")
		await log.append({ type: "saved", by: service.by, planFile: reopenPlan(workspace, file) });
	return viewRun(service, log);
}

/** Gives the agent more work. A comment on a line is sent with that line's text. */
export async function commentOnWork(service: Service, id: string, given: Comment[]): Promise<Run> {
	const written = given.filter(({ text }) => text.trim());
	if (!written.length) throw new GroundworkError("invalid", "Say what should change: there is no comment.");
	if (written.length > MAX_COMMENTS)
		throw new GroundworkError("limit", `Send at most ${MAX_COMMENTS} comments at a time.`);
	for (const { text } of written) requireShortNote(text);

	const { files } = await handOffOf(service, id);
	const comments = written.map(({ path, line, quote, text }) => {
		const lines = files?.find((file) => file.path === path)?.lines ?? [];
		const now = lines.find((each) => each.line === line && each.kind !== "hunk" && each.kind !== "removed");
		return { path, line, quote: (quote ?? now?.text)?.slice(0, 300), text: text.trim() };
	});
	return reopen(service, id, { type: "commented", comments }, "comment on");
}

export function askForReview(service: Service, id: string): Promise<Run> {
	return reopen(service, id, { type: "review-asked" }, "review");
}

export async function acceptDoubts(service: Service, id: string): Promise<Run> {
	requirePerson("accept a doubt");
	const log = await openRun(service, id);
	if (log.status === "executing") throw refusal(log, "accept the doubts of");
	if (!viewRun(service, log).doubts.length)
		throw new GroundworkError("invalid", `Run ${shortId(log.id)} has no open doubt.`);

	await decide(service, log, { type: "doubts-accepted" }, "accept the doubts of");
	return viewRun(service, log);
}

/** Commits what the run changed in the user's checkout, and nothing else. Gives the short hash. */
export async function commitWork(service: Service, id: string, message?: string): Promise<string> {
	const log = await openRun(service, id);
	const { commitMessage } = await handOffIn(service, log);
	if (!commitMessage)
		throw new GroundworkError("invalid", `Run ${shortId(log.id)} has no finished work to commit here.`);

	const changes = await uncommitted(service, executionOf(log));
	return commitChanges(await requireCheckpoints(service.workspace), changes, requireMessage(message ?? commitMessage));
}
