// What a person does with finished work: comment on it, have it reviewed, accept its doubts, or commit it.
import { joinChanges } from "../checkout/changes.ts";
import { requireFreeBranch } from "../checkout/copy/worktree.ts";
import { updatePullRequest } from "../checkout/pull-request.ts";
import { reopenPlan } from "../plan/folder.ts";
import type { Decision } from "../run/events.ts";
import { allChanges, type Execution, failingChecks, isAllDone } from "../run/execution.ts";
import type { Comment } from "../run/execution-events.ts";
import { shortId } from "../run/ids.ts";
import { executionOf, planFileOf } from "../run/plan-sync.ts";
import type { Run } from "../run/run.ts";
import { filesOf } from "../run/run-patch.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import { withQuotes } from "./comments.ts";
import { type Commit, commitInCheckout, requireSnapshots, requireStored, type Vouch } from "./commits.ts";
import { targetOfRun } from "./execute.ts";
import { requireShortNote } from "./gate.ts";
import { handOffIn, uncommitted } from "./handoff.ts";
import { pullRequestText } from "./handoff-report.ts";
import { decide, refusal } from "./launch.ts";
import { requirePerson } from "./person.ts";
import { viewRun } from "./plans.ts";
import { openRun } from "./runs.ts";
import type { Service } from "./service.ts";

const MAX_COMMENTS = 200;

/** More work goes on the same branch, so that must still be there, and be free. */
async function requireBranch({ workspace }: Service, { output }: Execution): Promise<void> {
	const { branch = "", worktree } = output ?? {};
	if (!(await git(workspace.root, ["branch", "--list", branch])))
		throw new GroundworkError("conflict", `The branch ${branch} is gone, so no more work can go on it.`);
	await requireFreeBranch(workspace.root, branch, worktree);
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

	const log = await openRun(service, id);
	const { files } = await handOffIn(service, log);
	const comments = await withQuotes(service, executionOf(log), files ?? [], written);
	return reopen(service, id, { type: "commented", comments }, "comment on");
}

export async function askForReview(service: Service, id: string): Promise<Run> {
	if (failingChecks(executionOf(await openRun(service, id))).length)
		throw new GroundworkError("conflict", "The work is reviewed once its final checks pass, or are waived.");
	return reopen(service, id, { type: "review-asked" }, "review");
}

/** Commits what the run changed in the user's checkout, and nothing else. */
export async function commitWork(
	service: Service,
	id: string,
	{ message, vouch }: { message?: string; vouch: Vouch },
): Promise<Commit> {
	const log = await openRun(service, id);
	const { commitMessage, files } = await handOffIn(service, log);
	if (!files) {
		// One of these says why there is no diff.
		const entries = allChanges(executionOf(log)).flatMap(({ from, to }) => [from, to]);
		await requireStored(await requireSnapshots(service.workspace, log.folder), entries, "committed");
		await filesOf(service.workspace, log);
	}
	if (!commitMessage)
		throw new GroundworkError("invalid", `Run ${shortId(log.id)} has no finished work to commit here.`);

	const changes = joinChanges([], await uncommitted(service, log));
	return commitInCheckout(service, log, changes, { message: message ?? commitMessage, vouch, within: "all" });
}

export async function acceptDoubts(service: Service, id: string): Promise<Run> {
	requirePerson("accept a doubt");
	const log = await openRun(service, id);
	if (log.status === "executing") throw refusal(log, "accept the doubts of");
	if (!viewRun(service, log).doubts.length)
		throw new GroundworkError("invalid", `Run ${shortId(log.id)} has no open doubt.`);

	await decide(service, log, { type: "doubts-accepted" }, "accept the doubts of");
	const url = executionOf(log).output?.prUrl;
	if (url)
		await updatePullRequest(service.workspace.root, { url, body: pullRequestText(await handOffIn(service, log)) });
	return viewRun(service, log);
}
