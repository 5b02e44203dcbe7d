import { TITLE } from "../checkout/commit-message.ts";
import type { ExecutionEvent } from "./events.ts";
import {
	dropNotices,
	dropStaleEvidence,
	type Event,
	noteResults,
	onChecked,
	onCommitRefused,
	onReinstated,
	onRerun,
	onSet,
	onWaived,
	setState,
} from "./evidence-fold.ts";
import {
	change,
	changesOf,
	type Execution,
	isAttended,
	isManual,
	isWatched,
	nextOpenStep,
	planOf,
	recordOf,
	stepsToReview,
	unsettledWork,
} from "./execution.ts";
import type { Start } from "./execution-events.ts";
import {
	acceptDoubts,
	failVerification,
	fileUnfinished,
	onCommented,
	onReplied,
	onReviewed,
	onVerified,
} from "./final-fold.ts";
import { onAgentStarted, onAgentStopped, onBlocked, onClaimed, onTools } from "./turn-fold.ts";
import { onRedone, onUndone } from "./undo-fold.ts";
import { addChanges, addToLastWork, disown, settleAll } from "./work-fold.ts";

function onUserSpoke(execution: Execution, isContinue: boolean): void {
	const isAnswer = execution.pause?.kind === "question";
	// The user cut that check short, and has now said what to do instead.
	if (execution.pause?.kind === "interrupted" && !isContinue) execution.claims = [];
	if (isContinue) {
		goOn(execution);
		return;
	}

	execution.pause = undefined;
	execution.stalls = 0;
	execution.verification.failures = 0;
	execution.hold = { isAnswer, hasWorked: false, hasStepEnded: false };
	execution.rework = isAttended(execution) ? unsettledWork(execution)[0]?.steps[0] : undefined;
	forgetFailures(execution);
}

/** A person may have mended their cause outside the tree, as by starting a database. */
function forgetFailures({ known }: Execution): void {
	for (const [command, { passed }] of known) if (!passed) known.delete(command);
}

function onRevised(execution: Execution, { revision, isNewWork }: Event<"revised">): void {
	const before = planOf(execution).steps;
	execution.revision = revision;
	dropStaleEvidence(execution, before);
	execution.approval = "approved";
	execution.claims = execution.claims.filter(({ step }) => revision.ids.includes(step));
	dropNotices(execution, ({ kind }) => kind === "needs-approval");
	if (!isNewWork) return;

	dropNotices(execution, ({ kind }) => kind === "revised" || kind === "not-revised");
	execution.notices.push({ kind: "revised" });
	for (const step of revision.ids.filter((id) => id in execution.conversations))
		change(execution, step, { hasMissedRevision: true });
	execution.verification.stage = "due";
	if (execution.pause?.kind === "replan") execution.pause = undefined;
}

/** A person has said to go on. Steps that the run blocked get another try; those blocked by hand stay so. */
export function goOn(execution: Execution): void {
	if (execution.pause?.kind === "replan") execution.notices.push({ kind: "not-revised" });
	execution.pause = undefined;
	execution.hold = undefined;
	execution.stalls = 0;
	execution.verification.failures = 0;
	if (execution.verification.stage === "failed") execution.verification.stage = "due";
	forgetFailures(execution);

	// The person has been shown the doubts, or has chosen to go on without looking at each step. The doubts stand.
	if (execution.wait?.kind === "doubt") execution.verification.hasUnseenDoubts = false;
	const passesOver = execution.checkout === "own" && !isWatched(execution) && !isManual(execution);
	if (passesOver && stepsToReview(execution).length) settleAll(execution);

	for (const step of execution.revision.ids) {
		const by = recordOf(execution, step).blocked?.by;
		if (!by || by === "person") continue;
		setState(execution, step, { state: "open", refusals: 0 });
		execution.notices.push({ kind: "retry", step });
		// The agent's claim stands, and the cause may have been mended. Trying that costs no model call.
		if (by !== "agent") execution.claims.push({ step, via: "retry" });
	}
	if (execution.way.kind === "session") execution.current = nextOpenStep(execution);
}

/** The execution goes on, maybe in another way. What was changed in the user's checkout is not a private copy's. */
export function restart(execution: Execution, start: Start): void {
	const { plan, way, checkout, testCmd, openPullRequest } = start;
	if (checkout !== execution.checkout) {
		settleAll(execution);
		execution.unfinished = [];
		execution.beforeTools = undefined;
		execution.undone = [];
		for (const record of Object.values(execution.steps)) record.setAside = undefined;
		execution.baseline = undefined;
		execution.earlierWork = execution.finished.length;
	}
	Object.assign(execution, { plan, way, checkout, testCmd, openPullRequest });
	if (start.isReviewed) execution.review ??= { stage: "due", findings: [] };
	execution.checking = undefined;
	goOn(execution);
}

export function applyToExecution(execution: Execution, event: ExecutionEvent & { at: number }): void {
	switch (event.type) {
		case "imported":
			Object.assign(execution, event.progress);
			execution.lastCheck = [
				...Object.values(execution.steps).flatMap((step) => step.results),
				...execution.verificationResults,
			].at(-1);
			break;
		case "revised":
			onRevised(execution, event);
			break;
		case "edited":
			if (execution.approval === "approved") execution.approval = "changed";
			break;
		case "boxes":
			Object.assign(execution.boxes, event.boxes);
			break;
		case "set":
			onSet(execution, event);
			break;
		case "conversation":
			execution.conversations[event.of] = event.conversation;
			break;
		case "baseline":
			execution.baseline = event.problems;
			break;

		case "user-spoke":
			onUserSpoke(execution, event.isContinue);
			break;
		case "answered": {
			const question = execution.pause?.kind === "question" ? execution.pause.text : undefined;
			execution.notices.push({ kind: "answered", question, text: event.text });
			break;
		}
		case "accepted":
			acceptDoubts(execution, stepsToReview(execution), false);
			settleAll(execution);
			execution.wait = { kind: "paused" };
			break;
		case "changes-asked": {
			const step = unsettledWork(execution)[0]?.steps[0];
			if (!step) break;
			setState(execution, step, { state: "open", shown: changesOf(unsettledWork(execution)) });
			execution.notices.push({ kind: "changes-asked", step, text: event.text });
			break;
		}
		case "waived":
			onWaived(execution, event);
			break;
		case "rerun":
			onRerun(execution, event);
			break;
		case "reworded":
			execution.commitMessage = event.message;
			break;
		case "reinstated":
			onReinstated(execution, event);
			break;
		case "doubts-accepted":
			acceptDoubts(execution, execution.revision.ids, true);
			break;
		case "commented":
			onCommented(execution, event);
			break;
		case "review-asked":
			execution.review = { stage: "due", findings: [] };
			execution.verification.stage = "due";
			fileUnfinished(execution);
			break;
		case "undone":
			onUndone(execution, event);
			break;
		case "redone":
			onRedone(execution, event);
			break;
		case "disowned":
			disown(execution, event.files, event.within);
			break;
		case "reformatted":
			addToLastWork(execution, event.changes);
			break;

		case "agent-started":
			onAgentStarted(execution, event);
			break;
		case "agent-stopped":
			onAgentStopped(execution, event.outcome);
			break;
		case "tools-started":
			onTools(execution);
			execution.beforeTools = event.before;
			break;
		case "tools-ended":
			execution.beforeTools = undefined;
			break;
		case "recovered":
			if (execution.beforeTools && event.changes.length) addChanges(execution, event.changes);
			execution.beforeTools = undefined;
			break;
		case "changed":
			addChanges(execution, event.changes);
			execution.beforeTools = undefined;
			execution.drift = execution.drift.concat(event.drift);
			if (execution.hold) execution.hold.hasWorked ||= event.isOnPlan;
			break;
		case "strayed":
			execution.pause = { kind: "strayed", stray: event.stray };
			break;
		case "claimed":
			onClaimed(execution, event);
			break;
		case "blocked":
			onBlocked(execution, event);
			break;
		case "asked":
			execution.pause ??= { kind: "question", text: event.text };
			break;
		case "replan":
			execution.pause = { kind: "replan", reason: event.reason };
			break;
		case "noticed":
			execution.notices.push(event.remark);
			break;
		case "told":
			execution.notices = [];
			execution.answer = undefined;
			break;
		case "replied":
			onReplied(execution, event);
			break;

		case "checking": {
			const { step, command, isBefore, isInCopy, at } = event;
			execution.checking = { step, command, isBefore, isInCopy, startedAt: at };
			break;
		}
		case "tried":
			noteResults(execution, event.results);
			if (event.step) change(execution, event.step, { before: event.results });
			break;
		case "checked":
			onChecked(execution, event);
			break;
		case "landed":
			if (execution.verification.stage === "passed") execution.verification.stage = "landed";
			// A message that is not a pattern was for that commit alone.
			if (!execution.commitMessage?.includes(TITLE)) execution.commitMessage = undefined;
			settleAll(execution);
			break;
		case "commit-refused":
			if (event.message) execution.pause = { kind: "commit-message", message: event.message, output: event.output };
			else if (unsettledWork(execution).length) onCommitRefused(execution, event.output);
			else failVerification(execution, { kind: "commit-refused", output: event.output });
			break;
		case "verified":
			onVerified(execution, event);
			break;
		case "reviewed":
			onReviewed(execution, event);
			break;
	}
}
