// What a check, a hook or a person's tick does to a step. Nothing else marks one done.
import { joinChanges } from "../checkout/changes.ts";
import type { ExecutionEvent } from "./events.ts";
import {
	change,
	type Execution,
	MAX_FAILURES,
	type Notice,
	nextOpenStep,
	planOf,
	type RunStep,
	recordOf,
	stepOf,
	unsettledWork,
} from "./execution.ts";
import type { Claim, Proof, StepRecord } from "./execution-events.ts";
import { hasSameChecks, isSameWork } from "./reconcile.ts";
import { finishByHand, finishStep } from "./work-fold.ts";

export type Event<Type> = Extract<ExecutionEvent, { type: Type }> & { at: number };

const MAX_REPORT_LENGTH = 1500;
/** The agent has not just said that the step is done, so a failure costs it no try. */
const FREE_CLAIMS: Claim["via"][] = ["doubtful", "retry", "recheck"];

export function dropNotices(execution: Execution, isStale: (notice: Notice) => boolean): void {
	execution.notices = execution.notices.filter((notice) => !isStale(notice));
}

/** Whatever was pending about the step is then beside the point. */
export function setState(
	execution: Execution,
	id: string,
	fields: Pick<StepRecord, "state"> & Partial<StepRecord>,
): void {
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

export function onChecked(execution: Execution, { step, results, together, at }: Event<"checked">): void {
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

/** A tick that comes back, as after `git stash pop`, keeps its proof if nothing was done for the step meanwhile. */
function proofOfTick(execution: Execution, id: string): Proof {
	const { results } = recordOf(execution, id);
	const passed = results.filter((result) => result.passed).map(({ command }) => command);
	const isReworked = execution.unfinishedStep === id && execution.unfinished.length > 0;
	const hasPassed = passed.length > 0 && passed.join("\n") === stepOf(execution, id)?.checks.join("\n");
	return hasPassed && !isReworked ? "passed" : "hand";
}

export function onSet(execution: Execution, { step, state, reason }: Event<"set">): void {
	const blocked = state === "blocked" ? ({ by: "person", reason } as const) : undefined;
	setState(execution, step, { state, blocked, proof: state === "done" ? proofOfTick(execution, step) : undefined });
	if (state === "done") finishByHand(execution, step);
}

function failVerification(execution: Execution, notice: Notice): void {
	execution.verification.stage = "failed";
	execution.verification.failures += Number(notice.kind !== "validation-failed");
	execution.notices.push(notice);
}

export function onVerified(execution: Execution, { results, broken }: Event<"verified">): void {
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
export function onCommitRefused(execution: Execution, output: string): void {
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

/** What was claimed or checked is no evidence for a step that now asks for something else. */
export function dropStaleEvidence(execution: Execution, before: RunStep[]): void {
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
