import { TITLE } from "../checkout/commit-message.ts";
import { notesOf } from "../plan/notes.ts";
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
	messageFor,
	planOf,
	recordOf,
	stepsToReview,
	unsettledWork,
} from "./execution.ts";
import {
	acceptDoubts,
	failVerification,
	fileUnfinished,
	onCommented,
	onReplied,
	onReviewed,
	onVerified,
} from "./final-fold.ts";
import { onAssigned, onCaughtUp, openLanes } from "./lane-fold.ts";
import { allLanes, inLane } from "./lanes.ts";
import { forgetFailures, goOn, onAnswered, retryStep } from "./resume-fold.ts";
import { onAgentStarted, onAgentStopped, onBlocked, onClaimed, onTools } from "./turn-fold.ts";
import { onRedone, onUndone } from "./undo-fold.ts";
import { addChanges, addToLastWork, disown, dropStaleDrift, settleAll } from "./work-fold.ts";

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

/** A new agent finds the notes in its brief. An unattended one that has begun is told, unless they are its own answer. */
function passOnNotes(execution: Execution, known: string[]): void {
	const fresh = notesOf(planOf(execution)).filter((note) => !known.includes(note));
	for (const { current = "", notices } of execution.way.kind === "unattended" ? allLanes(execution) : []) {
		const hasBegun = current in execution.conversations && recordOf(execution, current).state !== "done";
		const notes = fresh.filter((note) => !notices.some((each) => each.kind === "answered" && note.endsWith(each.text)));
		if (hasBegun && notes.length) notices.push({ kind: "noted", notes });
	}
}

function onRevised(execution: Execution, { revision, isNewWork }: Event<"revised">): void {
	const before = planOf(execution);
	execution.revision = revision;
	dropStaleEvidence(execution, before.steps);
	passOnNotes(execution, notesOf(before));
	execution.approval = "approved";
	for (const lane of allLanes(execution)) lane.claims = lane.claims.filter(({ step }) => revision.ids.includes(step));
	dropNotices(execution, ({ kind }) => kind === "needs-approval");
	if (!isNewWork) return;

	dropNotices(execution, ({ kind }) => kind === "revised" || kind === "not-revised");
	execution.notices.push({ kind: "revised" });
	for (const step of revision.ids.filter((id) => id in execution.conversations))
		change(execution, step, { hasMissedRevision: true });
	execution.verification.stage = "due";
	for (const lane of allLanes(execution)) if (lane.pause?.kind === "replan") lane.pause = undefined;
}

function onLanded(execution: Execution, { leftBehind }: Event<"landed">): void {
	if (execution.verification.stage === "passed") execution.verification.stage = "landed";
	if (messageFor(execution)?.includes(TITLE) === false) execution.commitMessage = undefined;
	execution.merged = undefined;
	if (leftBehind) execution.leftBehind.push(leftBehind);
	settleAll(execution);
	openLanes(execution);
}

/** An event about a step belongs in that step's lane, wherever it was noticed. */
export function applyToExecution(whole: Execution, event: ExecutionEvent & { at: number; lane?: string }): void {
	const execution = inLane(whole, ("step" in event && event.step) || event.lane);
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
		case "answered":
			onAnswered(execution, event);
			break;
		case "steered":
			execution.notices.push({ kind: "steered", text: event.text });
			retryStep(execution, event.step);
			break;
		case "halted":
			execution.pause = { kind: "halted" };
			break;
		case "retried":
			retryStep(execution, event.step);
			break;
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
			execution.rewordedIn = execution.waitingStep;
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

		case "assigned":
			onAssigned(execution, event);
			break;
		case "doing":
			execution.activity = event.activity;
			break;
		case "agent-started":
			onAgentStarted(execution, event);
			break;
		case "agent-stopped":
			onAgentStopped(execution, event.outcome);
			openLanes(execution);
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
			execution.notices = execution.notices.slice(event.count ?? Infinity);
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
		case "set-aside":
			if (execution.unfinishedStep) change(execution, execution.unfinishedStep, { wasTakenOut: true });
			Object.assign(execution, { unfinished: [], hasChanged: false });
			dropStaleDrift(execution);
			break;
		case "caught-up":
			onCaughtUp(execution, event);
			break;
		case "landed":
			onLanded(execution, event);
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
