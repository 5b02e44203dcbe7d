// What follows the last step: the final checks, the reviewer, and the comments of a person who has the hand-off.
import { dropNotices, type Event, noteResults } from "./evidence-fold.ts";
import { change, type Execution, isManual, recordOf } from "./execution.ts";
import type { Notice } from "./notices.ts";

export function failVerification(execution: Execution, notice: Notice): void {
	execution.verification.stage = "failed";
	execution.verification.failures += Number(notice.kind !== "validation-failed");
	execution.notices.push(notice);
}

/** The agent is to do more before the plan is complete. */
function followUp(execution: Execution, notice: NonNullable<Execution["followUp"]>): void {
	execution.followUp = notice;
	execution.notices.push(notice);
	execution.verification.stage = "due";
}

function takeDoubts(execution: Execution, { doubts = [], standing = {} }: Event<"verified">): void {
	const { verification } = execution;
	for (const [step, left] of Object.entries(standing)) change(execution, step, { doubts: left });

	const earlier = new Map(verification.doubts.map((doubt) => [doubt.message, doubt]));
	verification.doubts = doubts.map((doubt) => earlier.get(doubt.message) ?? doubt);

	// A person's tick is not the agent's to mend, and no news to that person.
	const news = doubts.filter(({ kind, message }) => kind !== "failing-tick" && !earlier.has(message));
	if (!news.length || isManual(execution)) return;
	verification.hasUnseenDoubts = true;
	if (!verification.hasToldOfDoubts) followUp(execution, { kind: "doubted", doubts: news });
	verification.hasToldOfDoubts = true;
}

export function onVerified(execution: Execution, event: Event<"verified">): void {
	const { results, broken, doubts } = event;
	const { verification, review } = execution;
	// There are doubts, if only none, once every check that had to pass has passed.
	const failed = doubts ? undefined : results.findLast(({ passed }) => !passed);
	execution.verificationResults = results;
	execution.lastCheck = results.at(-1) ?? execution.lastCheck;
	execution.stalls = 0;
	verification.broken = broken;
	verification.endedAt = event.at;
	const hasPassed = (command: string): boolean => verification.passed.some((each) => each.command === command);
	verification.passed.push(...results.filter(({ passed, command }) => passed && !hasPassed(command)));
	noteResults(execution, results);
	dropNotices(execution, ({ kind }) => kind === "verification-failed");

	if (failed) {
		execution.failedChecks++;
		verification.failed.push(failed);
		failVerification(execution, { kind: "verification-failed", result: failed });
	} else if (broken.length && !verification.hasToldOfBroken) {
		verification.hasToldOfBroken = true;
		failVerification(execution, { kind: "validation-failed", problems: broken });
	} else {
		verification.stage = "passed";
		takeDoubts(execution, event);
		// What the agent changed in answer is reviewed again, so that only what is left is shown.
		if (review?.stage === "answering") review.stage = execution.hasChanged ? "due" : "done";
	}
}

export function onReviewed(execution: Execution, { findings, error }: Event<"reviewed">): void {
	const earlier = execution.review ?? { findings: [] };
	const isFirst = !earlier.findings.length;
	const stage = findings?.length && isFirst ? "answering" : "done";
	execution.review = { ...earlier, stage, findings: findings ?? earlier.findings, error };

	if (stage === "done" || !findings) return;
	execution.hasChanged = false;
	followUp(execution, { kind: "reviewed", findings });
}

/** What was changed after the last step is a piece of work of its own from now on. */
export function fileUnfinished(execution: Execution): void {
	if (execution.unfinished.length) execution.finished.push({ steps: [], changes: execution.unfinished, settled: true });
	execution.unfinished = [];
}

export function onCommented(execution: Execution, { comments }: Event<"commented">): void {
	const unheard = execution.followUp?.kind === "commented" ? execution.followUp.comments : [];
	fileUnfinished(execution);
	execution.rounds.push({ comments, hasChanged: false });
	execution.review = undefined;
	execution.verification.hasToldOfDoubts = false;
	dropNotices(execution, ({ kind }) => kind === "commented" || kind === "reviewed");
	followUp(execution, { kind: "commented", comments: [...unheard, ...comments] });
}

export function onReplied(execution: Execution, { text }: Event<"replied">): void {
	const { followUp: asked, review, rounds, verification } = execution;
	const about = asked && { doubted: verification, reviewed: review, commented: rounds.at(-1) }[asked.kind];
	execution.answer = text;
	if (about) about.answer = text;
}

export function acceptDoubts(execution: Execution, steps: string[], ofPlan: boolean): void {
	const accepted = <T>(doubts: T[]): T[] => doubts.map((doubt) => ({ ...doubt, isAccepted: true }));
	for (const step of steps) {
		const { doubts } = recordOf(execution, step);
		if (doubts?.length) change(execution, step, { doubts: accepted(doubts) });
	}
	if (ofPlan) execution.verification.doubts = accepted(execution.verification.doubts);
}
