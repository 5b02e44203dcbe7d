// What a check, a hook or a person's tick does to a step. Nothing else marks one done.
import { joinChanges } from "../checkout/changes.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import type { Doubt } from "./doubts/doubt.ts";
import type { ExecutionEvent } from "./events.ts";
import {
	change,
	checksOf,
	type Execution,
	isAttended,
	isManual,
	isSameCheck,
	MAX_FAILURES,
	planOf,
	type RunStep,
	recordOf,
	standsInTheWay,
	stepOf,
	unsettledWork,
	VERIFICATION,
} from "./execution.ts";
import type { Claim, Proof, StepRecord } from "./execution-events.ts";
import { allLanes, inLane, type Lane } from "./lanes.ts";
import type { Notice } from "./notices.ts";
import { nextOpenStep } from "./readiness.ts";
import { hasSameChecks, isSameWork } from "./reconcile.ts";
import { finishByHand, finishStep } from "./work-fold.ts";

export type Event<Type> = Extract<ExecutionEvent, { type: Type }> & { at: number };

const MAX_REPORT_LENGTH = 2000;
/** The agent has not just said that the step is done, so a failure costs it no try. */
const FREE_CLAIMS: Claim["via"][] = ["doubtful", "retry", "recheck", "standing"];

/** A step's record before any work on it. */
export const NO_EVIDENCE: Partial<StepRecord> = {
	results: [],
	before: undefined,
	hasBegun: undefined,
	failed: undefined,
	doubts: undefined,
	mending: undefined,
	shown: undefined,
};

export function dropNotices(execution: Execution, isStale: (notice: Notice) => boolean): void {
	for (const lane of allLanes(execution)) lane.notices = lane.notices.filter((notice) => !isStale(notice));
}

/** Whatever was pending about the step is then beside the point. */
export function setState(
	execution: Execution,
	id: string,
	fields: Pick<StepRecord, "state"> & Partial<StepRecord>,
): void {
	change(execution, id, { proof: undefined, blocked: undefined, failures: 0, ...fields });
	const lane = inLane(execution, id);
	lane.claims = lane.claims.filter(({ step }) => step !== id);
	execution.verification.stage = "due";
	dropNotices(execution, (notice) => "step" in notice && notice.step === id);
}

/** What is said after changes were asked for, or about a doubt, adds to the first report. */
function reportOn(execution: Execution, step: string, latest: string | undefined): string | undefined {
	const { report, mending } = recordOf(execution, step);
	const isReworked = mending === "offered" || unsettledWork(execution).some(({ steps }) => steps.includes(step));
	if (!latest) return report;
	const earlier = isReworked && report && report !== latest ? `${report.slice(0, MAX_REPORT_LENGTH)} Later: ` : "";
	return earlier + latest.slice(0, MAX_REPORT_LENGTH);
}

/** A check has ended, and these results may be reused. */
export function noteResults(execution: Execution, results: CheckResult[]): void {
	execution.checking = undefined;
	for (const result of results) execution.known.set(result.command, result);
}

/** The proof of a step whose checks have given these passes. */
function proofOf(execution: Execution, id: string, results: CheckResult[]): Proof {
	const commands = results.map(({ command }) => command);
	const { before = [] } = recordOf(execution, id);
	if (checksOf(execution, id).length < (stepOf(execution, id)?.checks.length ?? 0)) return "waived";
	if (!results.length) return "word";
	const proves = ({ command, passed }: CheckResult): boolean =>
		!passed && commands.includes(command) && !passedMeanwhile(execution, id, command);
	return before.some(proves) ? "proven" : "passed";
}

/** Whether the check has passed for a step that ran beside this one, and so without this one's work. */
function passedMeanwhile(execution: Execution, id: string, command: string): boolean {
	const { startedAt = Infinity } = recordOf(execution, id);
	const others = execution.lane ? Object.entries(execution.steps).filter(([step]) => step !== id) : [];
	return others.some(
		([, { state, endedAt = 0, results }]) =>
			state === "done" && endedAt > startedAt && results.some((result) => result.command === command),
	);
}

function onPassed(execution: Execution, claim: Claim | undefined, event: Event<"checked">): void {
	const { step, results, together, doubts = [], at } = event;
	const earlier = recordOf(execution, step);
	const report = reportOn(execution, step, claim?.report);
	const accepted = new Map(earlier.doubts?.flatMap((doubt) => (doubt.isAccepted ? [[doubt.message, doubt]] : [])));
	const open = doubts.filter(({ message }) => !accepted.has(message));
	execution.hasClaimed = true;

	if (execution.notices.some(({ kind }) => kind === "steered")) {
		change(execution, step, { results, report });
		return;
	}

	const isRecheck = claim?.via === "recheck";
	if (open.length && !earlier.mending && !isRecheck && !isManual(execution)) {
		setState(execution, step, { state: "open", results, report, mending: "offered" });
		execution.notices.push({ kind: "doubted", step, doubts: open });
		if (execution.pause?.kind === "question") execution.pause = undefined;
		return;
	}

	setState(execution, step, {
		...{ state: "done", proof: proofOf(execution, step, results), results, report, wasUndone: undefined, endedAt: at },
		doubts: doubts.map((doubt) => accepted.get(doubt.message) ?? doubt),
		mending: earlier.mending && "used",
	});
	const isHeld = open.length > 0 && isAttended(execution) && !isRecheck;
	if (!isRecheck) finishStep(execution, step, together, isHeld);
	execution.isHeldForDoubt ||= isHeld;
	execution.current = execution.way.kind === "session" ? nextOpenStep(execution) : execution.current;
	if (execution.hold) execution.hold.hasStepEnded = true;
}

export function onChecked(execution: Execution, event: Event<"checked">): void {
	const { step, results } = event;
	const claim = execution.claims.find((each) => each.step === step);
	const failed = results.find(({ passed }) => !passed);
	execution.claims = execution.claims.filter((each) => each !== claim);
	execution.lastCheck = results.at(-1) ?? execution.lastCheck;
	noteResults(execution, results);
	if (!failed) {
		onPassed(execution, claim, event);
		return;
	}

	execution.failedChecks++;
	change(execution, step, { failed, mending: recordOf(execution, step).mending && "used" });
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

/** A tick that comes back, as after `git stash pop`, keeps its proof if nothing was done for the step meanwhile. */
function proofOfTick(execution: Execution, id: string): Proof {
	const { results, mending } = recordOf(execution, id);
	const passed = results.filter((result) => result.passed).map(({ command }) => command);
	const isReworked = execution.unfinishedStep === id && execution.unfinished.length > 0;
	const hasPassed = passed.length > 0 && passed.join("\n") === checksOf(execution, id).join("\n");
	return hasPassed && !isReworked && mending !== "offered" ? proofOf(execution, id, results) : "hand";
}

/** The step's doubts, with those about `command` accepted or open again. */
function doubtsOn(execution: Execution, step: string, command: string, isAccepted: boolean): Doubt[] | undefined {
	return recordOf(execution, step).doubts?.map((doubt) =>
		doubt.subject === command ? { ...doubt, isAccepted } : doubt,
	);
}

export function onWaived(execution: Execution, { checks }: Event<"waived">): void {
	const isInTheWay = standsInTheWay(execution, checks);
	execution.waivers.push(...checks);
	execution.interventions++;
	for (const { step, command } of checks) {
		const { state, proof } = recordOf(execution, step);
		const isChecked = state === "done" && proof !== "hand";
		if (isChecked) change(execution, step, { proof: "waived", doubts: doubtsOn(execution, step, command, true) });
		dropNotices(execution, (notice) => "result" in notice && notice.result.command === command);
		const isOfOpenStep = step !== VERIFICATION && state !== "done";
		inLane(execution, isOfOpenStep ? step : undefined).notices.push({ kind: "waived", command });
	}
	if (isInTheWay && execution.verification.stage === "failed") execution.verification.stage = "due";
}

/** A step that was finished without the check has to pass it now. */
export function onReinstated(execution: Execution, { checks }: Event<"reinstated">): void {
	for (const { step, command } of checks) {
		execution.waivers = execution.waivers.filter((each) => !isSameCheck(each, { step, command }));
		dropNotices(execution, (notice) => notice.kind === "waived" && notice.command === command);
		const { proof, results } = recordOf(execution, step);
		if (proof !== "waived") continue;

		if (results.some((result) => result.command === command && result.passed)) {
			const doubts = doubtsOn(execution, step, command, false);
			change(execution, step, { proof: proofOf(execution, step, results), doubts });
		} else {
			setState(execution, step, { state: "open" });
			inLane(execution, step).claims.push({ step, via: "recheck" });
		}
	}
	if (execution.verification.stage !== "failed") execution.verification.stage = "due";
}

/** A step that its agent gave up on, after this check had failed its claim, is checked again before the agent is asked. */
export function onRerun(execution: Execution, { command, replacement }: Event<"rerun">): void {
	execution.known.delete(command);
	execution.interventions++;
	const isOfOpenStep = ({ lane }: Lane): boolean => !lane || recordOf(execution, lane).state !== "done";
	if (replacement !== undefined)
		for (const { notices } of allLanes(execution).filter(isOfOpenStep))
			notices.push({ kind: "check-edited", command, replacement });

	for (const step of execution.revision.ids) {
		const { blocked, results } = recordOf(execution, step);
		const hasFailed = results.some((result) => result.command === command && !result.passed);
		if (blocked?.by === "agent" && hasFailed) change(execution, step, { blocked: { ...blocked, by: "check" } });
	}
}

export function onSet(execution: Execution, { step, state, reason }: Event<"set">): void {
	const blocked = state === "blocked" ? ({ by: "person", reason } as const) : undefined;
	setState(execution, step, { state, blocked, proof: state === "done" ? proofOfTick(execution, step) : undefined });
	if (state === "done") finishByHand(execution, step);
}

/** Makes the work that has yet to land unfinished again, and gives its steps. */
export function takeBackUnsettled(execution: Execution): string[] {
	const taken = unsettledWork(execution);
	execution.finished = execution.finished.filter((work) => !taken.includes(work));
	execution.unfinished = [...taken.map((work) => work.changes), execution.unfinished].reduce(joinChanges);
	return taken.flatMap((work) => work.steps);
}

/** A step that could not land goes back to its agent or, after too many times, is blocked. */
export function sendBack(
	execution: Execution,
	step: string,
	by: "hook" | "check",
	why: (times: number) => string,
): void {
	const refusals = (recordOf(execution, step).refusals ?? 0) + 1;
	const blocked = refusals >= MAX_FAILURES ? { by, reason: why(refusals) } : undefined;
	setState(execution, step, { state: blocked ? "blocked" : "open", blocked, refusals });
}

export function onCommitRefused(execution: Execution, output: string): void {
	for (const step of takeBackUnsettled(execution)) {
		sendBack(execution, step, "hook", (times) => `a git hook refused its commit ${times} times: ${output.slice(-400)}`);
		execution.notices.push({ kind: "commit-refused", step, output });
	}
}

/** What was claimed or checked is no evidence for a step that now asks for something else. */
export function dropStaleEvidence(execution: Execution, before: RunStep[]): void {
	const earlier = new Map(before.map((step) => [step.id, step]));
	for (const step of planOf(execution).steps) {
		const was = earlier.get(step.id);
		const { state, proof, blocked } = recordOf(execution, step.id);
		if (!was || proof === "hand" || blocked?.by === "person") continue;

		if (state === "done" && step.checks.length && !hasSameChecks(step, was)) {
			setState(execution, step.id, { state: "open", results: [] });
			inLane(execution, step.id).claims.push({ step: step.id, via: "recheck" });
		} else if (state !== "done" && !isSameWork(step, was)) {
			setState(execution, step.id, { state: "open", ...NO_EVIDENCE });
		} else if (state !== "done" && !hasSameChecks(step, was)) {
			change(execution, step.id, { before: undefined });
		}
	}
}
