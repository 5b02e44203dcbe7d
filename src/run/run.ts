// A run as screens and programs see it. Where the pi-ultraplan package has a name for a status or a field, that name
// is kept: `sessionId` is the run's id.
import { arr, bool, int, map, num, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import type { CheckResult } from "../checkout/check-result.ts";
import type { Output } from "../checkout/outcomes.ts";
import type { StepState } from "../plan/parse.ts";
import type { Doubt } from "./doubts/doubt.ts";
import type { Proof, Start, Wait, Way } from "./execution-events.ts";

export const STATUSES = [
	"running",
	"awaiting_approval",
	"approved",
	"rejected",
	"executing",
	/** An execution waits for a person. */
	"needs_input",
	"done",
	"failed",
	/** Stopped. */
	"killed",
	/** Its process died. `resume` goes on from the log. */
	"interrupted",
] as const;
export type Status = (typeof STATUSES)[number];

export const stageSchema = oneOf(["plan", "synthesize", "verify", "repair", "baseline", "judge", "execute"]);
export type Stage = Static<typeof stageSchema>;

export const costSchema = obj({
	usd: num(),
	promptTokens: num(),
	completionTokens: num(),
	cachedTokens: num({ description: "The part of promptTokens that the provider had cached." }),
	unpriced: bool({ description: "Whether a model without a price was used, so that usd is too low." }),
});
export type Cost = Static<typeof costSchema>;

export const NO_COST: Cost = { usd: 0, promptTokens: 0, completionTokens: 0, cachedTokens: 0, unpriced: false };

/** One model's piece of work: a planner, the synthesis, a verifier in one round, a repair, an executed step. */
export interface Task {
	/** Unique in its run, such as `verify:security:2`. */
	name: string;
	stage: Stage;
	lens?: string;
	round?: number;
	/** Only an executed step can be `waiting`: for a person, or for its turn. */
	state: "running" | "waiting" | "done" | "failed";
	model?: string;
	startedAt: number;
	endedAt?: number;
	usd: number;
	/** The model's final reply: for a planner, its draft. */
	text?: string;
	error?: string;
}

const voteSchema = obj({
	lens: str(),
	sound: bool(),
	issues: arr(str()),
	blocking: bool({ description: "Whether the verifier called one of its issues blocking." }),
});
export type Vote = Static<typeof voteSchema>;

/** What the last round of verifiers made of the plan at the gate. */
export const verificationSchema = obj({
	verdict: oneOf(["sound", "unsound", "unverified"]),
	sound: bool(),
	rounds: int({ description: "The number of repairs." }),
	repaired: bool(),
	votes: arr(voteSchema),
	mistakenPaths: arr(str()),
});
export type Verification = Static<typeof verificationSchema>;

/** `text` is an ordinary plan, in Markdown. */
export const artifactSchema = obj({ text: str(), model: str(), provider: str(), createdAt: num() });
export type PlanArtifact = Static<typeof artifactSchema>;

const scoreSchema = obj({ score: num(), dimensions: map(num()), rationale: str(), mistakenPaths: int() });
export type Score = Static<typeof scoreSchema>;
export const scoresSchema = obj({ panel: scoreSchema, baseline: opt(scoreSchema) });

/** What an execution in a worktree has left so far. */
export interface ExecResult extends Output {
	/** The plan's checks, taken together. With a doubt they have not `passed`. `cmd` and `output` are the latest one's. */
	testGate: { ran: boolean; passed: boolean; cmd?: string; output: string };
	/** The user's branch, once `merge` has put the work there. */
	mergedInto?: string;
	/** How many checks failed on the way. */
	repairs: number;
}

/** How far a step has got. */
export interface StepProgress {
	id: string | null;
	number: number;
	title: string;
	state: StepState;
	/** The numbers of the steps that it needs. */
	after: number[];
	/** Whether its run is to do only other steps. */
	isLeftOut?: boolean;
	/** Why it counts as done. */
	proof: Proof | null;
	/** Why it is blocked. */
	blocked?: string;
	/** Whether an agent is at it now. */
	working: boolean;
	results: CheckResult[];
	/** What its checks gave before it began. */
	before: CheckResult[];
	/** Those that a person has accepted too. */
	doubts: Doubt[];
	/** What the agent said when it finished. */
	report?: string;
	/** The files that it changed, and those of them that the plan does not name. */
	changed: string[];
	drift: string[];
	/** The files in which it had a conflict with work that had landed. */
	conflicts?: string[];
	/** The Pi session file of its agent. */
	conversation?: string;
}

/** `step` is the id of the step that it is about. Both that and `number` are null if it is about the plan as a whole. */
export type RunDoubt = Doubt & { step: string | null; number: number | null };

export interface RunningCheck {
	/** Such as "step 2", "before step 2" or "final checks". */
	subject: string;
	command: string;
	startedAt: number;
	/** As far as it has come. */
	output: string;
}

/** An unattended agent that has begun its step and not yet landed it. */
export interface RunAgent {
	/** The id, the number and the title of its step. */
	step: string;
	number: number;
	title: string;
	/** `queued`: it waits for its turn, at its check or for a free job. `waiting`: it needs a person. */
	state: "working" | "checking" | "queued" | "waiting";
	/** What it is doing, such as `$ npm test`, or why it waits. */
	activity: string;
	usd: number;
	startedAt?: number;
	/** The private copy that has its work. */
	worktree?: string;
	/** What a person may do with it now. */
	actions: ("steer" | "stop" | "answer" | "retry")[];
}

export interface RunSummary {
	sessionId: string;
	status: Status;
	/** `execute` is a run made for a plan file, and `eval` one that ends with a score instead of the gate. */
	mode: "plan" | "execute" | "eval";
	prompt: string;
	repoRoot: string;
	model?: string;
	/** Once approved: the plan in the plan folder. */
	planFile?: string;
	/** Who does the steps, once it is being executed. */
	way?: Way["kind"];
	/** Where: in the user's own checkout, or in a private worktree. */
	checkout?: Start["checkout"];
	/** What it is doing now, such as `planning 1/3`. */
	progress?: string;
	check?: RunningCheck;
	agents: RunAgent[];
	/** The doubts that nobody has accepted. */
	doubts: RunDoubt[];
	/** What it waits for, while its status is `needs_input`. Among several agents, `step` is the number of that one's. */
	waiting?: { kind: Wait["kind"]; message: string; step?: number };
	/** Why it failed, or waits. */
	error?: string;
	rejectNote?: string;
	cost: Cost;
	startedAt: number;
	updatedAt: number;
}

export interface Run extends RunSummary {
	/** The number of its latest update. Follow it from here to miss nothing. */
	seq: number;
	tasks: Task[];
	drafts: { lens: string; text: string }[];
	/** The panel's plan or, once it is being executed, the text that runs. */
	plan?: PlanArtifact;
	verification?: Verification;
	/** What else to know at the gate: lost lenses, a fallback, the ceiling. */
	planWarnings: string[];
	/** The copy of the plan that approval exported. */
	exportFile?: string;
	/** Empty until it is executed. */
	steps: StepProgress[];
	/** The latest result of the check that stands in its way. */
	failedCheck?: CheckResult;
	/** The commit message that a git hook has refused, while the run waits for another. */
	refusedMessage?: string;
	/** How many checks a person has waived. */
	waivers: number;
	execResult?: ExecResult;
	scores?: Static<typeof scoresSchema>;
	/** What a person may do with it now. */
	actions: RunAction[];
}

export type RunAction =
	| "approve"
	| "reject"
	| "execute"
	| "stop"
	| "resume"
	| "answer"
	| "retry"
	| "waive"
	| "reword"
	| "accept"
	| "revise"
	| "merge"
	| "discard";

/** What followers of a run are told. `seq` counts from 1 and is the same in every process. */
export type RunUpdate = { seq: number; sessionId: string } & (
	| { type: "ready" | "killed" }
	| { type: "phase"; phase: Status; detail?: string }
	| { type: "progress"; detail: string; task?: string }
	| { type: "gate" | "approved"; plan: PlanArtifact }
	| { type: "failed"; reason: string }
);

export interface AuditEntry {
	ts: number;
	event: string;
	sessionId: string;
	/** Who decided, and through what: `ana (cli)`. */
	by: string;
	detail?: string;
}

/** Whether a process should be at work on it. */
export function isWorking(status: Status): boolean {
	return status === "running" || status === "executing";
}

/** Whether it is at work, or waits for the user to decide or to resume. */
export function isUnfinished({ status }: { status: Status }): boolean {
	return isWorking(status) || status === "awaiting_approval" || status === "needs_input" || status === "interrupted";
}
