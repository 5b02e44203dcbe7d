// What an agent's turn does to the state: it starts, runs tools, claims a step or gives up, and stops.
import { isDeliberate } from "../checkout/changes.ts";
import { type Event, setState } from "./evidence-fold.ts";
import { change, type Execution, recordOf } from "./execution.ts";
import { stepAtHand } from "./readiness.ts";
import { finishByHand } from "./work-fold.ts";

export function onAgentStarted(execution: Execution, { step, at }: Event<"agent-started">): void {
	execution.isAgentWorking = true;
	execution.isHeldForDoubt = false;
	execution.startedAt ??= at;
	execution.current = step;
	execution.verification.stage = "due";
	// Pi tries a failed request again by itself.
	if (execution.pause?.kind === "model-failed") execution.pause = undefined;
	if (!step) return;

	const { startedAt = at } = recordOf(execution, step);
	change(execution, step, { startedAt, hasMissedRevision: undefined, wasTakenOut: undefined });
}

/** A tool may change what no tree shows, such as the installed packages. */
export function onTools(execution: Execution): void {
	execution.known.clear();
	execution.hasRunTools = true;
	const step = stepAtHand(execution);
	if (step) change(execution, step, { hasBegun: true });
}

export function onClaimed(execution: Execution, { step, via, report }: Event<"claimed">): void {
	const others = execution.claims.filter((claim) => claim.step !== step);
	if (recordOf(execution, step).state !== "done") execution.claims = [...others, { step, via, report }];
	if (execution.approval !== "approved") execution.notices.push({ kind: "needs-approval" });
}

export function onBlocked(execution: Execution, { step, reason }: Event<"blocked">): void {
	// To a doubt or to the reviewer, "I cannot" is an answer like any other, and is shown with them.
	const isAnswer = execution.followUp !== undefined && execution.followUp.kind !== "commented";
	if (step) setState(execution, step, { state: "blocked", blocked: { by: "agent", reason } });
	else if (!isAnswer) execution.pause = { kind: "verification", reason };
}

/** The agent has had its turn at a doubt, or at what followed the last step. Its claim stands unless it says otherwise. */
function onChanceTaken(execution: Execution): void {
	const { notices, followUp, pause, claims } = execution;
	const asksAboutComments = followUp?.kind === "commented" && pause !== undefined;
	if (followUp && !notices.includes(followUp) && !asksAboutComments) execution.followUp = undefined;
	if (pause) return;

	const isPending = (step: string): boolean =>
		[...notices, ...claims].some((each) => "step" in each && each.step === step);
	for (const step of execution.lane ? [execution.lane] : execution.revision.ids) {
		const { state, mending } = recordOf(execution, step);
		if (state === "open" && mending === "offered" && !isPending(step))
			claims.push({ step, via: "standing", report: execution.answer });
	}
}

export function onAgentStopped(execution: Execution, outcome: Event<"agent-stopped">["outcome"]): void {
	const { rework, unfinished } = execution;
	execution.isAgentWorking = false;
	execution.activity = undefined;
	execution.rework = undefined;

	if (outcome === "completed") execution.stalls = execution.hasClaimed ? 0 : execution.stalls + 1;
	if (outcome === "aborted") execution.pause = { kind: "interrupted" };
	if (outcome === "error") execution.pause = { kind: "model-failed" };
	if (outcome === "lost") execution.notices.push({ kind: "interrupted" });
	if (outcome === "completed") onChanceTaken(execution);
	execution.hasClaimed = false;
	execution.isHeldForDoubt = false;

	// A person has ticked the step while its tools ran, and no later step has this lane.
	if (execution.lane && recordOf(execution, execution.lane).state === "done") finishByHand(execution, execution.lane);

	// What was changed after its check is part of the step, so the check runs again.
	if (rework && unfinished.some(isDeliberate) && recordOf(execution, rework).state === "done") {
		setState(execution, rework, { state: "open" });
		execution.claims.push({ step: rework, via: "marker" });
	}
}
