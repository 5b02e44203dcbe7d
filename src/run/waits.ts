// What a run is doing or waits for, in words for the user.
import type { CheckResult } from "../checkout/check-result.ts";
import { nameNumbers } from "../plan/graph.ts";
import { clip, count, listSome, oneLine } from "../workspace/text.ts";
import type { Doubt } from "./doubts/doubt.ts";
import { type Execution, MAX_FAILURES, recordOf, stepOf } from "./execution.ts";
import type { Wait } from "./execution-events.ts";
import { MAX_STALLS } from "./next.ts";
import { waitingSteps } from "./schedule.ts";

/** "step 2", "steps 2, 3". */
export function nameSteps({ revision }: Execution, ids: string[]): string {
	return nameNumbers(ids.map((id) => revision.ids.indexOf(id) + 1).filter(Boolean));
}

function describeDoubts(doubts: Doubt[]): string {
	return `${count(doubts.length, "doubt")}: ${clip(doubts.map(({ message }) => message).join(" "), 1000)}`;
}

/** A check may fail only because a private copy lacks something. */
function withLacks(text: string, results: CheckResult[]): string {
	const lacks = results.find((result) => result.lacks)?.lacks;
	return lacks ? `${text.replace(/\.$/, "")}. ${lacks.replace(/\.$/, "")}` : text;
}

export function describeWait(execution: Execution): string {
	const { wait = { kind: "paused" }, waitingStep } = execution;
	const isInLane = waitingStep !== undefined && wait.kind !== "blocked";
	const others = waitingSteps(execution).flatMap(({ step }) => (step === waitingStep ? [] : step));
	const also = others.length ? ` (also waiting: ${nameSteps(execution, others)})` : "";
	return (isInLane ? `${nameSteps(execution, [waitingStep])}: ` : "") + describeReason(execution, wait) + also;
}

export function describeReason(execution: Execution, wait: Wait): string {
	switch (wait.kind) {
		case "question":
			return `the agent has a question: ${clip(wait.text, 1000)}`;
		case "replan":
			return `the agent asks for a revised plan: ${clip(wait.reason, 1000)}`;
		case "blocked": {
			if (!wait.step) return "the steps that are left are blocked";
			const { blocked, results, before = [] } = recordOf(execution, wait.step);
			const reason = oneLine(blocked?.reason ?? "no reason given");
			return withLacks(`${nameSteps(execution, [wait.step])} is blocked: ${reason}`, results.length ? results : before);
		}
		case "approval":
			return "the plan needs your approval";
		case "review": {
			const doubts = wait.steps.flatMap((step) => recordOf(execution, step).doubts ?? []);
			const waits = `${nameSteps(execution, wait.steps)} ${wait.steps.length > 1 ? "wait" : "waits"} for your review`;
			return doubts.length ? `${waits}, with ${describeDoubts(doubts)}` : waits;
		}
		case "doubt":
			return `the checks pass, with ${describeDoubts(execution.verification.doubts)}`;
		case "verification": {
			const { lastCheck } = execution;
			const results = execution.verificationResults;
			if (wait.reason)
				return withLacks(`the agent cannot go on with the last checks: ${clip(wait.reason, 1000)}`, results);
			const cause =
				lastCheck && !lastCheck.passed
					? oneLine(lastCheck.command)
					: "a git hook or a conflict kept the work from being committed";
			return withLacks(`the verification failed ${MAX_FAILURES} times: ${cause}`, results);
		}
		case "strayed": {
			const { files, keptIn } = wait.stray;
			const kept = keptIn ? ` What was there before is in ${keptIn}.` : "";
			return `${listSome(files, 10)} changed in your own checkout while the run's commands ran, which have no sandbox here.${kept} If you changed that yourself, resume the run`;
		}
		case "commit-message":
			return `a git hook refuses the commit message "${clip(wait.message, 200)}": ${clip(wait.output, 500)}`;
		case "chosen-done": {
			const left = execution.revision.ids.filter((step) => recordOf(execution, step).state !== "done");
			return `the chosen steps are done; that leaves ${nameSteps(execution, left)}`;
		}
		case "halted":
			return "you stopped its agent";
		case "stalled":
			return `no progress in ${MAX_STALLS} turns`;
		case "interrupted":
			return "interrupted";
		case "model-failed":
			return "the model failed";
		case "undone":
			return "you undid some of its work";
		case "user-spoke":
			return "waiting for you, since you spoke during the step";
		case "paused":
			return "waiting for you";
	}
}

/** What the running check is for: "step 2", "before step 2" or "final checks". */
export function describeChecking(execution: Execution): string {
	const { step, isBefore, isInCopy } = execution.checking ?? {};
	if (isInCopy) return "in a copy, to see what made it pass";
	return step ? `${isBefore ? "before " : ""}${nameSteps(execution, [step])}` : "final checks";
}

const FOLLOW_UPS = {
	doubted: "looking at a doubt",
	reviewed: "answering the reviewer",
	commented: "working on your comments",
};

/** What the agent is at. */
export function describeWork(execution: Execution): string {
	const { current, followUp, revision } = execution;
	if (execution.lane) {
		const steps = execution.chosen ?? revision.ids;
		return `${steps.filter((id) => recordOf(execution, id).state === "done").length}/${steps.length} steps done`;
	}

	const step = followUp ? undefined : stepOf(execution, current);
	if (step) return `step ${step.number}/${revision.ids.length}: ${step.title}`;
	return followUp ? FOLLOW_UPS[followUp.kind] : "verifying";
}
