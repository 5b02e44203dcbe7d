// The state of an execution. `execution-fold.ts` changes it, and `next.ts` says what follows from it.
import { type Change, joinChanges } from "../checkout/changes.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import { TITLE } from "../checkout/commit-message.ts";
import type { LeftBehind, Output } from "../checkout/outcomes.ts";
import { type Plan, parsePlan, type Step } from "../plan/parse.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Doubt } from "./doubts/doubt.ts";
import type {
	Checking,
	CheckName,
	Comment,
	Progress,
	ReviewFinding,
	Start,
	StepRecord,
	Wait,
	Work,
} from "./execution-events.ts";
import { emptyLane, type WithLanes } from "./lanes.ts";
import type { FollowUp } from "./notices.ts";

export const MAX_FAILURES = 3;

/** Stands for a step's id in all that follows the last step: the verification's checks, and the conversation there. */
export const VERIFICATION = "verification";

/** A person's comments on the hand-off, and what came of them. */
export interface Round {
	comments: Comment[];
	answer?: string;
	hasChanged: boolean;
}

/** The user has typed something, so the run goes no further than the current step. */
export interface Hold {
	/** Whether that was the answer to the agent's question, and whether it has changed the plan's files since. */
	isAnswer: boolean;
	hasWorked: boolean;
	hasStepEnded: boolean;
}

/** What an undo did to the files, and all that it took out of the state. */
interface UndoneWork extends Pick<Execution, "unfinished" | "drift"> {
	moves: Change[];
	work: Work[];
	unfinishedStep?: string;
	steps: { id: string; step?: RunStep; record: StepRecord }[];
}

export interface Execution extends Omit<Progress, keyof WithLanes>, WithLanes, Omit<Start, "isApproved"> {
	/** How the plan file stands to `revision`, which is the only text whose checks may run. */
	approval: "none" | "approved" | "changed";
	/** What undo has taken back and redo has not, oldest first, and the key of the latest of either. */
	undone: UndoneWork[];
	lastSwap?: string;
	hold?: Hold;
	/** A finished step that the user has spoken about before accepting it. What changes now is still its work. */
	rework?: string;
	/** A step has been finished with doubts in this turn, and a person is to see them before more is done. */
	isHeldForDoubt: boolean;
	/** How many entries of `finished` were done in another checkout. */
	earlierWork?: number;
	/** When an agent first began. */
	startedAt?: number;
	checking?: Checking & { startedAt: number };
	/** Each command's latest result, for as long as nothing but the tree can have changed it. */
	known: Map<string, CheckResult>;
	waivers: CheckName[];
	/** How often a person has waived, edited or rerun a check. */
	interventions: number;
	/** It lasts until the agent has had its turn. */
	followUp?: FollowUp;
	/** Oldest first. */
	rounds: Round[];
	/** How the commits of a private copy are worded, once a person has said. `{title}` stands for the usual message. */
	commitMessage?: string;
	/** The lane whose commit that was said about. */
	rewordedIn?: string;
	review?: { stage: "due" | "answering" | "done"; findings: ReviewFinding[]; answer?: string; error?: string };
	verification: {
		stage: "due" | "failed" | "passed" | "landed";
		failures: number;
		/** When the final checks last ran. */
		endedAt?: number;
		/** What validation finds that it did not before. The agent is told once. */
		broken: Problem[];
		hasToldOfBroken: boolean;
		/** The final checks that have failed, oldest first. */
		failed: CheckResult[];
		/** Each one's first pass. */
		passed: CheckResult[];
		doubts: Doubt[];
		/** What the agent said about them. */
		answer?: string;
		hasToldOfDoubts?: boolean;
		hasUnseenDoubts?: boolean;
	};
	lastCheck?: CheckResult;
	output?: Output;
	/** Where `merge` has put the work, unless more has landed since. */
	merged?: { into: string; commit: string };
	/** What the steps in lanes have left in their copies that the branch did not get, oldest first. */
	leftBehind: LeftBehind[];
	/** What it waits for, and in which step's lane. */
	wait?: Wait;
	waitingStep?: string;
	/** How many decisions there have been. A worker looks again when this changes. */
	decisions: number;
	/** How often a person has told the holder of the lease to go on. */
	continuations: number;
}

export function noProgress(): Progress {
	return {
		steps: {},
		boxes: {},
		claims: [],
		finished: [],
		unfinished: [],
		drift: [],
		conversations: {},
		verificationResults: [],
		failedChecks: 0,
		isAgentWorking: false,
	};
}

export function beginExecution({ isApproved, ...start }: Start): Execution {
	return {
		...start,
		...noProgress(),
		...emptyLane(),
		approval: isApproved ? "approved" : "none",
		undone: [],
		leftBehind: [],
		isHeldForDoubt: false,
		known: new Map(),
		waivers: [],
		interventions: 0,
		rounds: [],
		review: start.isReviewed ? { stage: "due", findings: [] } : undefined,
		verification: { stage: "due", failures: 0, broken: [], hasToldOfBroken: false, failed: [], passed: [], doubts: [] },
		decisions: 0,
		continuations: 0,
	};
}

/** A step that nothing has happened to is open. */
export function recordOf({ steps }: Execution, id: string): StepRecord {
	return (Object.hasOwn(steps, id) && steps[id]) || { state: "open", results: [], failures: 0 };
}

/** Whether the step left the plan before it was done. */
export function wasDropped(execution: Execution, step: string | undefined): boolean {
	return step !== undefined && !execution.revision.ids.includes(step) && recordOf(execution, step).state !== "done";
}

export function isAllDone(execution: Execution): boolean {
	return execution.revision.ids.every((id) => recordOf(execution, id).state === "done");
}

export function changesOf(work: Work[]): Change[] {
	return joinChanges(
		[],
		work.flatMap(({ changes }) => changes),
	);
}

/** The finished work and the unfinished, as one change for each path. */
export function allChanges({ finished, unfinished }: Execution): Change[] {
	return joinChanges(changesOf(finished), unfinished);
}

/** The finished work of this lane that has yet to land, or to be accepted. */
export function unsettledWork({ finished, lane }: Execution): Work[] {
	const own = finished.filter((work) => work.lane === lane);
	return own.slice(own.findLastIndex(({ settled }) => settled) + 1);
}

/** The steps of that work, unless some are being done again. */
export function stepsToReview(execution: Execution): string[] {
	const steps = unsettledWork(execution).flatMap((work) => work.steps);
	return steps.every((step) => recordOf(execution, step).state === "done") ? steps : [];
}

/** Whether a person looks at each finished step before the next begins. */
export function isWatched({ way }: Execution): boolean {
	return way.kind === "sessions" && way.watch !== "checks";
}

/** Whether the user prompts the agent, so that we do not. */
export function isManual({ way }: Execution): boolean {
	return way.kind === "session" && way.manual === true;
}

/** Whether a person is there to decide on a doubt, so that the run pauses for them. */
export function isAttended(execution: Execution): boolean {
	return execution.way.kind !== "unattended" && !isManual(execution);
}

/** Whether each agent is given one step. */
export function isStepwise({ way }: Execution): boolean {
	return way.kind !== "session" || way.only !== undefined;
}

/** `writtenId` is the id that the text gives it, if any. */
export type RunStep = Step & { id: string; writtenId?: string };
export type RunPlan = Omit<Plan, "steps"> & { steps: RunStep[] };

const parsed = new WeakMap<Execution["revision"], RunPlan>();

/** The text that runs, with an id on each step. Its boxes say nothing: progress is in the records. */
export function planOf({ revision }: Execution): RunPlan {
	let plan = parsed.get(revision);
	if (!plan) {
		const read = parsePlan(revision.text);
		const steps = read.steps.map((step, index) => ({ ...step, id: revision.ids[index] ?? "", writtenId: step.id }));
		plan = { ...read, steps };
		parsed.set(revision, plan);
	}
	return plan;
}

export function stepOf(execution: Execution, id: string | undefined): RunStep | undefined {
	return planOf(execution).steps[execution.revision.ids.indexOf(id ?? "")];
}

export function isWaived({ waivers }: Execution, check: CheckName): boolean {
	return waivers.some((each) => isSameCheck(each, check));
}

/** The checks of a step, or of `VERIFICATION`, that have not been waived. */
export function checksOf(execution: Execution, step: string): string[] {
	const { verification } = planOf(execution);
	const written =
		step === VERIFICATION ? verification.checks.concat(execution.testCmd || []) : stepOf(execution, step)?.checks;
	return (written ?? []).filter((command) => !isWaived(execution, { step, command }));
}

/**
 * What runs on the final tree: every step's checks, then the verification's. A person who has ticked a step that they
 * saw fail has overruled its checks.
 */
export function finalChecks(execution: Execution): CheckName[] {
	const isOverruled = (step: string): boolean => {
		const { proof, failed } = recordOf(execution, step);
		return proof === "hand" && failed !== undefined;
	};
	return [...execution.revision.ids.filter((step) => !isOverruled(step)), VERIFICATION].flatMap((step) =>
		checksOf(execution, step).map((command) => ({ step, command })),
	);
}

/** The checks that stand in the way: those whose latest run failed a claim, or failed on the final tree. */
export function failingChecks(execution: Execution): CheckName[] {
	const hasFailed = (results: CheckResult[], command: string): boolean =>
		results.some((result) => result.command === command && !result.passed);
	if (isAllDone(execution))
		return finalChecks(execution).filter(({ command }) => hasFailed(execution.verificationResults, command));

	return execution.revision.ids.flatMap((step) => {
		const { state, blocked, results, before = [] } = recordOf(execution, step);
		// An agent that sees that a check cannot pass may block its step without ever claiming it.
		const latest = (blocked?.by === "agent" || blocked?.by === "person") && !results.length ? before : results;
		const failing = state === "done" ? [] : checksOf(execution, step).filter((command) => hasFailed(latest, command));
		return failing.map((command) => ({ step, command }));
	});
}

export const isSameCheck = (a: CheckName, b: CheckName): boolean => a.step === b.step && a.command === b.command;

export function standsInTheWay(execution: Execution, checks: CheckName[]): boolean {
	const failing = failingChecks(execution);
	return checks.some((check) => failing.some((each) => isSameCheck(each, check)));
}

/** For the fold alone. */
export function change(execution: Execution, id: string, fields: Partial<StepRecord>): void {
	execution.steps[id] = { ...recordOf(execution, id), ...fields };
}

/** A wording with no `{title}` in it is for one commit alone. */
export function messageFor({ commitMessage, rewordedIn, lane }: Execution): string | undefined {
	return commitMessage?.includes(TITLE) || rewordedIn === lane ? commitMessage : undefined;
}
