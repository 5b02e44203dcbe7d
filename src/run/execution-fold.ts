// What each event does to an execution. Nothing here reads a file or a clock, and nothing else marks a step done.
import { joinChanges } from "../checkout/changes.ts";
import type { ExecutionEvent } from "./events.ts";
import {
	change,
	type Execution,
	isManual,
	isWatched,
	MAX_FAILURES,
	type Notice,
	nextOpenStep,
	planOf,
	type RunStep,
	recordOf,
	unsettledWork,
} from "./execution.ts";
import type { Claim, Start, StepRecord } from "./execution-events.ts";
import { hasSameChecks, isSameWork } from "./reconcile.ts";
import { addChanges, finishByHand, finishStep, settleAll, takeUp } from "./work-fold.ts";

type Event<Type> = Extract<ExecutionEvent, { type: Type }> & { at: number };

const MAX_REPORT_LENGTH = 1500;
/** The agent has not just said that the step is done, so a failure costs it no try. */
const FREE_CLAIMS: Claim["via"][] = ["doubtful", "retry", "recheck"];

function dropNotices(execution: Execution, isStale: (notice: Notice) => boolean): void {
	execution.notices = execution.notices.filter((notice) => !isStale(notice));
}

/** Whatever was pending about the step is then beside the point. */
function setState(execution: Execution, id: string, fields: Pick<StepRecord, "state"> & Partial<StepRecord>): void {
	change(execution, id, { proof: undefined, blocked: undefined, failures: 0, ...fields });
	execution.claims = execution.claims.filter(({ step }) => step !== id);
	execution.verification.stage = "due";
	dropNotices(execution, (notice) => "step" in notice && notice.step === id);
}

/** What is said after changes were asked for adds to the first report. */
function reportOn(execution: Execution, step: string, latest: string | undefined): string | undefined {
	const { report } = recordOf(execution, step);
	const isReworked = unsettledWork(execution).some(({ steps }) => steps.includes(step));
	if (!latest) return report;
	return (isReworked && report ? `${report} ${latest}` : latest).slice(0, MAX_REPORT_LENGTH);
}

function onChecked(execution: Execution, { step, results, together, at }: Event<"checked">): void {
	const claim = execution.claims.find((each) => each.step === step);
	const failed = results.find(({ passed }) => !passed);
	execution.claims = execution.claims.filter((each) => each !== claim);
	execution.lastCheck = results.at(-1) ?? execution.lastCheck;
	execution.failedChecks += Number(!!failed);

	if (!failed) {
		const proof = results.length ? "passed" : "word";
		const report = reportOn(execution, step, claim?.report);
		setState(execution, step, { state: "done", proof, results, report, wasUndone: undefined, endedAt: at });
		if (claim?.via !== "recheck") finishStep(execution, step, together);
		execution.hasClaimed = true;
		execution.current = execution.way.kind === "session" ? nextOpenStep(execution) : execution.current;
		if (execution.hold) execution.hold.hasStepEnded = true;
		return;
	}
	if (claim && FREE_CLAIMS.includes(claim.via)) {
		change(execution, step, { results });
		execution.notices.push({ kind: "check-failed", step, result: failed });
		return;
	}

	const failures = recordOf(execution, step).failures + 1;
	change(execution, step, { results, failures });
	if (failures >= MAX_FAILURES) {
		const reason = `its check failed ${failures} times: \`${failed.command}\` (${failed.outcome})`;
		setState(execution, step, { state: "blocked", blocked: { by: "check", reason } });
	}
	execution.hasClaimed = true;
	execution.notices.push({ kind: "check-failed", step, result: failed, triesLeft: MAX_FAILURES - failures });
	// "Done. Anything else?" rests on the claim, and is no question if the claim is false.
	if (execution.pause?.kind === "question") execution.pause = undefined;
}

function failVerification(execution: Execution, notice: Notice): void {
	execution.verification.stage = "failed";
	execution.verification.failures += Number(notice.kind !== "validation-failed");
	execution.notices.push(notice);
}

function onVerified(execution: Execution, { results, broken }: Event<"verified">): void {
	const { verification } = execution;
	const failed = results.find(({ passed }) => !passed);
	execution.verificationResults = results;
	execution.lastCheck = results.at(-1) ?? execution.lastCheck;
	execution.failedChecks += Number(!!failed);
	execution.stalls = 0;
	verification.broken = broken;
	dropNotices(execution, ({ kind }) => kind === "verification-failed");

	if (failed) {
		failVerification(execution, { kind: "verification-failed", result: failed });
	} else if (broken.length && !verification.hasToldOfBroken) {
		verification.hasToldOfBroken = true;
		failVerification(execution, { kind: "validation-failed", problems: broken });
	} else {
		verification.stage = "passed";
	}
}

/** The work goes back to its agent, unfinished. */
function onCommitRefused(execution: Execution, output: string): void {
	const refused = unsettledWork(execution);
	const steps = refused.flatMap((work) => work.steps);
	if (!steps.length) {
		failVerification(execution, { kind: "commit-refused", output });
		return;
	}

	execution.finished.length -= refused.length;
	execution.unfinished = [...refused.map((work) => work.changes), execution.unfinished].reduce(joinChanges);
	for (const step of steps) {
		const refusals = (recordOf(execution, step).refusals ?? 0) + 1;
		const reason = `a git hook refused its commit ${refusals} times: ${output.slice(-400)}`;
		const blocked = refusals >= MAX_FAILURES ? ({ by: "hook", reason } as const) : undefined;
		setState(execution, step, { state: blocked ? "blocked" : "open", blocked, refusals });
		execution.notices.push({ kind: "commit-refused", step, output });
	}
}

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
	execution.rework = isWatched(execution) ? unsettledWork(execution)[0]?.steps[0] : undefined;
}

function onAgentStopped(execution: Execution, outcome: Event<"agent-stopped">["outcome"]): void {
	const { rework, unfinished } = execution;
	execution.isAgentWorking = false;
	execution.rework = undefined;

	if (outcome === "completed") execution.stalls = execution.hasClaimed ? 0 : execution.stalls + 1;
	if (outcome === "aborted") execution.pause = { kind: "interrupted" };
	if (outcome === "error") execution.pause = { kind: "model-failed" };
	if (outcome === "lost") execution.notices.push({ kind: "interrupted" });
	execution.hasClaimed = false;

	// What was changed after its check is part of the step, so the check runs again.
	if (rework && unfinished.length && recordOf(execution, rework).state === "done") {
		setState(execution, rework, { state: "open" });
		execution.claims.push({ step: rework, via: "marker" });
	}
}

function onUndone(execution: Execution, count: number): void {
	const undone = execution.finished.splice(execution.finished.length - count);
	const { unfinishedStep: current = execution.current, unfinished } = execution;
	const begun = current && unfinished.length && recordOf(execution, current).state !== "done" ? [current] : [];
	for (const step of [...undone.flatMap((work) => work.steps), ...begun])
		setState(execution, step, { state: "open", results: [], wasUndone: true });

	execution.unfinished = [];
	execution.hasChanged = false;
	// What was set aside is the next thing to undo.
	takeUp(
		execution,
		execution.revision.ids.findLast((id) => recordOf(execution, id).setAside),
	);
	const kept = execution.finished.flatMap((work) => work.changes.map((each) => `/${each.path}`));
	execution.drift = execution.drift.filter((name) => kept.some((file) => file.endsWith(`/${name}`)));
}

/** What was claimed or checked is no evidence for a step that now asks for something else. */
function dropStaleEvidence(execution: Execution, before: RunStep[]): void {
	const earlier = new Map(before.map((step) => [step.id, step]));
	for (const step of planOf(execution).steps) {
		const was = earlier.get(step.id);
		const { state, proof, blocked } = recordOf(execution, step.id);
		if (!was || proof === "hand" || blocked?.by === "person") continue;

		if (state === "done" && step.checks.length && !hasSameChecks(step, was)) {
			setState(execution, step.id, { state: "open", results: [] });
			execution.claims.push({ step: step.id, via: "recheck" });
		} else if (state !== "done" && !isSameWork(step, was)) {
			setState(execution, step.id, { state: "open", results: [] });
		}
	}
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
export function restart(execution: Execution, { plan, way, checkout, testCmd, openPullRequest }: Start): void {
	if (checkout !== execution.checkout) {
		settleAll(execution);
		execution.unfinished = [];
		execution.beforeTools = undefined;
		for (const record of Object.values(execution.steps)) record.setAside = undefined;
		execution.baseline = undefined;
	}
	Object.assign(execution, { plan, way, checkout, testCmd, openPullRequest });
	// The user has chosen to go on without looking at each step.
	if (checkout === "own" && !isWatched(execution) && !isManual(execution)) settleAll(execution);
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
		case "set": {
			const { step, state, reason } = event;
			const blocked = state === "blocked" ? ({ by: "person", reason } as const) : undefined;
			setState(execution, step, { state, blocked, proof: state === "done" ? "hand" : undefined });
			if (state === "done") finishByHand(execution, step);
			break;
		}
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
			settleAll(execution);
			execution.wait = { kind: "paused" };
			break;
		case "changes-asked": {
			const step = unsettledWork(execution)[0]?.steps[0];
			if (!step) break;
			setState(execution, step, { state: "open" });
			execution.notices.push({ kind: "changes-asked", step, text: event.text });
			break;
		}
		case "undone":
			onUndone(execution, event.count);
			break;

		case "agent-started": {
			const hasMovedOn = execution.pause?.kind === "question" && event.step !== execution.current;
			execution.isAgentWorking = true;
			execution.current = event.step;
			execution.verification.stage = "due";
			// Pi tries a failed request again by itself, and a question that was passed over is not open any more.
			if (execution.pause?.kind === "model-failed" || hasMovedOn) execution.pause = undefined;
			if (!event.step) break;
			const { startedAt = event.at } = recordOf(execution, event.step);
			change(execution, event.step, { startedAt, hasMissedRevision: undefined });
			break;
		}
		case "agent-stopped":
			onAgentStopped(execution, event.outcome);
			break;
		case "tools-started":
			execution.beforeTools = event.checkpoint;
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
		case "claimed": {
			const { step, via, report } = event;
			const others = execution.claims.filter((claim) => claim.step !== step);
			if (recordOf(execution, step).state !== "done") execution.claims = [...others, { step, via, report }];
			if (execution.approval !== "approved") execution.notices.push({ kind: "needs-approval" });
			break;
		}
		case "blocked":
			setState(execution, event.step, { state: "blocked", blocked: { by: "agent", reason: event.reason } });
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
			break;

		case "checked":
			onChecked(execution, event);
			break;
		case "landed":
			if (execution.verification.stage === "passed") execution.verification.stage = "landed";
			settleAll(execution);
			break;
		case "commit-refused":
			onCommitRefused(execution, event.output);
			break;
		case "verified":
			onVerified(execution, event);
			break;
	}
}
