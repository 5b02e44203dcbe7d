// The agents of an unattended run, as onlookers see them.
import path from "node:path";
import { folderOfCopy } from "../checkout/copy/folders.ts";
import { clip } from "../workspace/text.ts";
import { type Execution, recordOf, stepOf, unsettledWork } from "./execution.ts";
import { isWorking, type RunAgent } from "./run.ts";
import { begunLanes, waitingSteps } from "./schedule.ts";
import type { RunSnapshot } from "./store.ts";
import { describeReason } from "./waits.ts";

type Doing = Pick<RunAgent, "state" | "activity">;

function doingIn(lane: Execution, step: string): Doing {
	const { checking, claims, isAgentWorking, activity } = lane;
	if (checking?.step === step) {
		const when = checking.isBefore ? "first check" : "check";
		return { state: "checking", activity: `${when}: $ ${clip(checking.command, 120)}` };
	}
	if (unsettledWork(lane).length || recordOf(lane, step).state === "done")
		return { state: "checking", activity: "landing" };
	if (claims.length) return { state: "queued", activity: "waiting for its turn to be checked" };
	if (isAgentWorking) return { state: "working", activity: activity ?? "thinking" };
	return { state: "queued", activity: "about to start" };
}

/** Where the steps run one by one, a run that waits says why itself. */
function lanesAtWork(execution: Execution, isAtWork: boolean): Execution[] {
	if (execution.lanes) return begunLanes(execution);
	const isOnStep = execution.current !== undefined && recordOf(execution, execution.current).state === "open";
	return isAtWork && isOnStep && execution.way.kind === "unattended" ? [execution] : [];
}

export function agentsOf({ status, state: { execution } }: RunSnapshot): RunAgent[] {
	if (!execution || status === "done" || status === "rejected") return [];
	const isAtWork = isWorking(status);
	const waits = new Map(waitingSteps(execution).map(({ step, wait }) => [step, wait]));

	return lanesAtWork(execution, isAtWork).flatMap((lane): RunAgent[] => {
		const step = stepOf(execution, lane.current);
		const { usd = 0, startedAt, state, blocked } = recordOf(execution, lane.current ?? "");
		const wait = waits.get(lane.current ?? "");
		if (!step || blocked?.by === "person" || (!wait && !isAtWork)) return [];

		const doing: Doing = wait
			? { state: "waiting", activity: describeReason(execution, wait) }
			: doingIn(lane, step.id);
		if (lane.notices.some(({ kind }) => kind === "steered")) doing.activity = `(has yet to hear you) ${doing.activity}`;
		const whileOpen: RunAgent["actions"] = state === "open" ? ["steer", "stop"] : [];
		const first = execution.output?.worktree;
		return [
			{
				...{ step: step.id, number: step.number, title: step.title, ...doing, usd, startedAt },
				worktree: first && path.join(folderOfCopy(path.dirname(first), lane.copy ?? 0), path.basename(first)),
				actions: wait ? ["answer", "retry"] : whileOpen,
			},
		];
	});
}
