// The events of an execution. They name steps by id, and give reasons as types.
import {
	arr,
	bool,
	int,
	lit,
	map,
	num,
	obj,
	oneOf,
	opt,
	type Properties,
	type Schema,
	type Static,
	type StaticObject,
	str,
	union,
	unsafe,
} from "@earendil-works/pi-schema";
import { changeSchema } from "../checkout/changes.ts";
import { checkResultSchema } from "../checkout/check-result.ts";
import { caughtUp, leftBehindSchema, straySchema } from "../checkout/outcomes.ts";
import { doubtSchema } from "./doubts/doubt.ts";

/** An event's schema. It is open, since each line also says when, by whom and under which lease. */
export function event<const Type extends string, const F extends Properties>(
	type: Type,
	fields: F,
): Schema<{ type: Type } & StaticObject<F>> {
	return unsafe(obj({ type: lit(type), ...fields }, { open: true }));
}

const kind = <const Kind extends string, const F extends Properties>(name: Kind, fields: F) =>
	obj({ kind: lit(name), ...fields });

const step = str();
const stepState = oneOf(["open", "done", "blocked"]);
const results = arr(checkResultSchema);
const doubts = arr(doubtSchema);
const problems = arr(obj({ file: str(), line: int(), message: str() }));

/** The ways to execute differ in who does the steps, and in when a person is asked. */
export const waySchema = union([
	/** One Pi session. With `only`, it does that step alone. If `manual`, the user prompts the agent and we do not. */
	kind("session", { only: opt(step), manual: opt(bool()) }),
	/** A Pi session for each step. */
	kind("sessions", { watch: oneOf(["edit", "step", "checks"]) }),
	/** An agent for each step, in a process of its own. */
	kind("unattended", {}),
]);
export type Way = Static<typeof waySchema>;

/** A plan's text with the ids of its steps, in order. The text itself may lack them. */
const revision = obj({ text: str(), ids: arr(step) });
export type Revision = Static<typeof revision>;

export const startSchema = obj({
	/** The plan's id. */
	plan: opt(str()),
	revision,
	isApproved: bool(),
	way: waySchema,
	checkout: oneOf(["own", "private"]),
	testCmd: opt(str()),
	openPullRequest: opt(bool()),
	/** Whether a reviewer reads the finished work without being asked. */
	isReviewed: opt(bool()),
	/** How many steps may run at once. Without it they share one copy, whatever their order. */
	jobs: opt(int({ minimum: 1 })),
	/** The only steps that are to be done. */
	chosen: opt(arr(step)),
});
export type Start = Static<typeof startSchema>;

/** Why a run waits for a person. */
export const waitSchema = union([
	kind("question", { text: str() }),
	kind("replan", { reason: str() }),
	/** Without a step, all that are left were blocked by hand. */
	kind("blocked", { step: opt(step) }),
	kind("approval", {}),
	kind("review", { steps: arr(step) }),
	/** With a reason, the agent says that it cannot make the final checks pass. */
	kind("verification", { reason: opt(str()) }),
	/** There are doubts about what followed the last step. Those about a step wait in its review. */
	kind("doubt", {}),
	/** A git hook refuses this message, which is not the agent's to mend. */
	kind("commit-message", { message: str(), output: str() }),
	/** With no sandbox, the commands of a private copy may have changed the user's checkout. */
	kind("strayed", { stray: straySchema }),
	/** The steps that were chosen are done, and others are left. */
	kind("chosen-done", {}),
	/** A person has stopped one step's agent. */
	kind("halted", {}),
	kind("stalled", {}),
	kind("user-spoke", {}),
	kind("interrupted", {}),
	kind("model-failed", {}),
	kind("undone", {}),
	kind("paused", {}),
]);
export type Wait = Static<typeof waitSchema>;

/** What the engine notices about a reply, and tells the agent. */
const remark = union([
	kind("put-back", {}),
	kind("plan-edit-dropped", {}),
	kind("no-such-step", { name: str() }),
	kind("not-yours", {}),
	kind("server-ended", { ports: arr(int()) }),
	kind("doubtful", { marker: str() }),
]);
export type Remark = Static<typeof remark>;

/**
 * A `doubtful` claim is a marker in mid-sentence. A `retry` repeats the claim of a step that was blocked, and a `recheck`
 * that of a finished step whose check has changed. A claim is `standing` after the agent's chance to mend a doubt.
 */
const via = oneOf(["marker", "tool", "tick", "doubtful", "retry", "recheck", "standing"]);
const claim = { step, via, report: opt(str()) };
const claimSchema = obj(claim);
export type Claim = Static<typeof claimSchema>;

const proofSchema = oneOf(["proven", "passed", "word", "hand", "waived"]);
export type Proof = Static<typeof proofSchema>;

const stepRecord = obj({
	state: stepState,
	proof: opt(proofSchema),
	/** Who blocked it, and why. */
	blocked: opt(obj({ by: oneOf(["agent", "check", "hook", "person"]), reason: opt(str()) })),
	results,
	/** What its checks gave before anything was done for it. */
	before: opt(results),
	/** Whether a tool that may change files has run for it. */
	hasBegun: opt(bool()),
	/** The latest result that failed a claim. */
	failed: opt(checkResultSchema),
	doubts: opt(doubts),
	/** The agent's one chance to mend them. */
	mending: opt(oneOf(["offered", "used"])),
	/** Its changes as a person saw them when they last asked for more. */
	shown: opt(arr(changeSchema)),
	/** Failed claims, and refused commits, in a row. */
	failures: int(),
	refusals: opt(int()),
	/** What the agent said when it finished, for the agents of later steps. */
	report: opt(str()),
	/** What was changed for it before the agent turned to another step. */
	setAside: opt(arr(changeSchema)),
	/** The paths of each conflict that it has had with landed work, and of those that its agent has not touched since. */
	conflicts: opt(arr(arr(str()))),
	untouchedConflicts: opt(arr(arr(str()))),
	wasUndone: opt(bool()),
	/** Its half-done work has left the copy since its agent last worked. */
	wasTakenOut: opt(bool()),
	/** The plan was revised since the step's agent last worked. */
	hasMissedRevision: opt(bool()),
	startedAt: opt(num()),
	endedAt: opt(num()),
	usd: opt(num()),
});
export type StepRecord = Static<typeof stepRecord>;

/** Steps that were finished together, and what they changed. It is `settled` once landed, or accepted by a person. */
const work = obj({ steps: arr(step), changes: arr(changeSchema), settled: bool(), lane: opt(step) });
export type Work = Static<typeof work>;

const conversation = obj({ file: str(), isUnattended: bool() });
export type Conversation = Static<typeof conversation>;

/** One of a step's checks or, under the step `verification`, one of the verification's. */
const checkName = obj({ step, command: str() });
export type CheckName = Static<typeof checkName>;

/** A check that is running. Without a step it is one of the final checks. */
const checking = { step: opt(step), command: str(), isBefore: opt(bool()), isInCopy: opt(bool()) };
export type Checking = StaticObject<typeof checking>;

const reviewFinding = obj({ kind: oneOf(["missing", "unasked"]), text: str(), step: opt(int()), path: opt(str()) });
export type ReviewFinding = Static<typeof reviewFinding>;

/** On a line of the diff, on a file, or on the whole. `quote` is that line, with its sign. */
const comment = obj({ path: opt(str()), line: opt(int()), quote: opt(str()), text: str() });
export type Comment = Static<typeof comment>;

/** The part of an execution's state that an older format can be turned into. */
const progress = obj({
	steps: map(stepRecord),
	/** What each step's box in the plan file held when it was last looked at. */
	boxes: map(stepState),
	claims: arr(claimSchema),
	/** Oldest first. */
	finished: arr(work),
	unfinished: arr(changeSchema),
	/** Files that the agent changed and the plan does not name. */
	drift: arr(str()),
	/** By step id, or under `verification`. */
	conversations: map(conversation),
	verificationResults: results,
	/** What validation found before the work began. */
	baseline: opt(problems),
	failedChecks: int(),
	isAgentWorking: bool(),
});
export type Progress = Static<typeof progress>;

/** What people do to an execution. These need no lease. */
export const EXECUTION_DECISIONS = [
	event("imported", { progress }),
	/** This text is the approved one now. */
	event("revised", { revision, isNewWork: bool() }),
	event("set", { step, state: stepState, reason: opt(str()) }),
	event("boxes", { boxes: map(stepState) }),
	/** These four are for one step's agent. An answer without a step is for the only one. */
	event("answered", { text: str(), step: opt(step) }),
	event("steered", { text: str(), step }),
	event("halted", { step }),
	event("retried", { step }),
	event("accepted", {}),
	event("changes-asked", { text: str() }),
	event("waived", { checks: arr(checkName) }),
	event("reinstated", { checks: arr(checkName) }),
	/** The check that is running is to start again, and no earlier result of it counts. It may have been edited. */
	event("rerun", { command: str(), replacement: opt(str()) }),
	event("doubts-accepted", {}),
	event("reworded", { message: str() }),
	/** Each of these two takes up a run that was done. */
	event("commented", { comments: arr(comment) }),
	event("review-asked", {}),
	/**
	 * The unfinished changes were taken back, and so many entries of finished work. `moves` is what that did to the files,
	 * and `swap` is the key by which `undo.ts` finds the line.
	 */
	event("undone", { count: int({ minimum: 0 }), moves: opt(arr(changeSchema)), swap: opt(str()) }),
	event("redone", { swap: str() }),
	/** The user has said that what is unsure of these files is theirs, in the unsettled work or in all. */
	event("disowned", { files: arr(str()), within: oneOf(["unsettled", "all"]) }),
	/** What the user's hooks did to the files of the last finished work, as it was committed. */
	event("reformatted", { changes: arr(changeSchema) }),
	/** What tools had changed when their process died. */
	event("recovered", { changes: arr(changeSchema), step: opt(step) }),
	event("conversation", { of: str(), conversation }),
] as const;

/** What the holder of the lease reports. */
export const EXECUTION_REPORTS = [
	/** The plan file is not the approved text. */
	event("edited", {}),
	event("baseline", { problems }),
	event("user-spoke", { isContinue: bool() }),
	/** The step's lane has this private copy from now on. */
	event("assigned", { step, copy: int({ minimum: 0 }) }),
	/** Without an activity, the agent is thinking. */
	event("doing", { activity: opt(str()) }),
	event("agent-started", { step: opt(step) }),
	/** An agent is `lost` with its process. */
	event("agent-stopped", { outcome: oneOf(["completed", "aborted", "error", "lost"]) }),
	/** Outside git there is no snapshot. */
	event("tools-started", { before: opt(obj({ id: str(), at: num(), named: arr(str()) })) }),
	/** They end with `changed` or, having changed nothing, with this. */
	event("tools-ended", {}),
	event("changed", { changes: arr(changeSchema), drift: arr(str()), isOnPlan: bool() }),
	event("strayed", { stray: straySchema }),
	event("claimed", claim),
	/** Without a step, it is the final checks that the agent cannot make pass. */
	event("blocked", { step: opt(step), reason: str() }),
	event("asked", { text: str() }),
	event("replan", { reason: str() }),
	event("noticed", { remark }),
	/** The agent has heard so many of its notices, or else all. A person may have added one meanwhile. */
	event("told", { count: opt(int()) }),
	/** What the agent said about a doubt, or about the work that followed the last step. */
	event("replied", { text: str() }),
	event("checking", checking),
	/** Results that judge no claim: those from before a step or, without one, of checks that a person cut short. */
	event("tried", { step: opt(step), results }),
	/** `together`: it was claimed in one breath with the step before, and so shares its changes. */
	event("checked", { step, results, together: bool(), doubts: opt(doubts) }),
	/** The unfinished changes were for a step that has been dropped or put off, and have left the copy. */
	event("set-aside", {}),
	event("caught-up", caughtUp),
	event("landed", { leftBehind: opt(leftBehindSchema) }),
	/** With a `message`, it is that which the hook refuses, and not the work. */
	event("commit-refused", { output: str(), message: opt(str()) }),
	/** `broken` is what validation finds now and did not before. `standing` has what is left of each step's doubts. */
	event("verified", { results, broken: problems, doubts: opt(doubts), standing: opt(map(doubts)) }),
	event("reviewed", { findings: opt(arr(reviewFinding)), error: opt(str()) }),
] as const;

export type ExecutionDecision = Static<(typeof EXECUTION_DECISIONS)[number]>;
export type ExecutionReport = Static<(typeof EXECUTION_REPORTS)[number]>;
