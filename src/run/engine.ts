// Carries out what `next.ts` says, as far as that needs neither an agent nor a person. Pi owns its own loop, so the
// engine is stepped: whoever drives it calls `advance`, and is given the action that is theirs to take.
import type { Change } from "../checkout/changes.ts";
import type { CheckResult } from "../checkout/check-result.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { archivePlan } from "../plan/folder.ts";
import { validateProject } from "../project/validate.ts";
import { describeError } from "../workspace/errors.ts";
import { displayPath } from "../workspace/paths.ts";
import { redactLikelyKeys } from "../workspace/redact.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Checker } from "./checker.ts";
import type { Doubt } from "./doubts/doubt.ts";
import type { Evidence } from "./doubts/evidence.ts";
import { doubtsOnPlan, doubtsOnStep } from "./doubts/find.ts";
import {
	changesOf,
	checksOf,
	type Execution,
	finalChecks,
	messageFor,
	recordOf,
	stepOf,
	unsettledWork,
} from "./execution.ts";
import type { CheckName, Wait } from "./execution-events.ts";
import { thinOutSnapshots } from "./expiry.ts";
import type { Lease } from "./lease.ts";
import { type Action, nextAction } from "./next.ts";
import { executionOf, PlanSync } from "./plan-sync.ts";
import { reviewNotes } from "./prompts.ts";
import { recoverChanges } from "./recovery.ts";
import { type ReviewerModel, reviewWork } from "./reviewer.ts";
import { filesOf } from "./run-patch.ts";
import type { RunLog } from "./store.ts";
import { Traffic } from "./traffic.ts";
import { describeWork } from "./waits.ts";
import { workOf } from "./work-fold.ts";

/** The actions that are left to the driver. */
export type Turn = Exclude<Action, { kind: "check" | "land" | "set-aside" | "verify" | "review-work" }>;

export interface EngineOptions {
	lease: Lease;
	/** The user's project, which has the plan file. */
	workspace: Workspace;
	checkout: Checkout;
	/** The model that reviews the finished work, if that is asked for. */
	reviewer(signal?: AbortSignal): ReviewerModel;
	/** The engines of a run's lanes share this. */
	traffic?: Traffic;
}

/** By log. Lanes that start together take one between them. */
const baselines = new WeakMap<RunLog, Promise<void>>();

/** Lines move, so a problem is known by its file and its words. */
const nameOf = ({ file, message }: Problem): string => `${file} ${message}`;

/** The commit message for what was changed after the last step. */
function titleOfRest({ rounds, review, verification }: Execution): string {
	if (review?.findings.length) return "Address the reviewer's findings";
	if (rounds.length) return "Address review comments";
	return verification.failed.length ? "Mend what the final checks found" : "Keep the rest of the work";
}

export class Engine {
	readonly lease: Lease;
	readonly checkout: Checkout;
	readonly planSync: PlanSync;
	readonly checker: Checker;
	readonly traffic: Traffic;
	/** Resolves once it is known what validation finds before any work. */
	readonly baseline: Promise<void>;
	readonly #workspace: Workspace;
	readonly #reviewer: EngineOptions["reviewer"];

	private constructor({ lease, workspace, checkout, reviewer, traffic = new Traffic() }: EngineOptions) {
		this.traffic = traffic;
		traffic.join(checkout, lease);
		this.lease = lease;
		this.checkout = checkout;
		this.planSync = new PlanSync(lease, workspace, checkout);
		this.checker = new Checker(lease, checkout, traffic, () => this.planSync.file);
		this.#workspace = workspace;
		this.#reviewer = reviewer;
		// Without a baseline, the work goes on and nothing is called newly broken.
		this.baseline = baselines.get(lease.log) ?? this.#takeBaseline().catch(() => {});
		baselines.set(lease.log, this.baseline);
	}

	/** Takes up a run where its log ends. What an agent ticked before its process died is still only a claim. */
	static async open(options: EngineOptions): Promise<Engine> {
		const engine = new Engine(options);
		await engine.planSync.sync();
		await recoverChanges(options.lease.log, options.checkout, engine.planSync.file, options.lease.lane);
		if (engine.execution.isAgentWorking) await options.lease.report({ type: "agent-stopped", outcome: "lost" });
		// Finished work may have been committed just before a crash. Landing finds that out.
		if (engine.next.kind !== "land" && engine.next.kind !== "set-aside") await engine.#catchUp();
		return engine;
	}

	get execution(): Execution {
		return executionOf(this.lease.log, this.lease.lane);
	}

	/** The plan file, as users and models see it. */
	get planName(): string {
		return displayPath(this.#workspace.root, this.planSync.file);
	}

	get next(): Action {
		return nextAction(this.execution, this.lease.log.state.run.status);
	}

	/** Checks, lands, verifies and reviews until something else is needed. Rejects if `signal` aborts a check. */
	async advance(signal?: AbortSignal): Promise<Turn> {
		for (;;) {
			await this.planSync.sync();
			const action = this.next;
			if (action.kind === "check" || action.kind === "land" || action.kind === "verify") {
				await this.checker.awaitBefore(signal);
				await this.traffic.inTurn(() => this.#checkAndLand(signal), signal);
			} else if (action.kind === "set-aside") {
				await this.checkout.setWorkAside();
				await this.lease.report({ type: "set-aside" });
				await this.#catchUp();
			} else if (action.kind === "review-work") {
				await this.#review(signal);
			} else {
				return action;
			}
		}
	}

	async wait(wait: Wait): Promise<void> {
		await this.lease.report({ type: "waiting", wait });
	}

	/** Ends the run. A plan that was done in the user's checkout goes to the archive. */
	async finish(): Promise<void> {
		if (this.execution.checkout === "own") {
			this.planSync.file = archivePlan(this.#workspace, this.planSync.file);
			await this.lease.log.append({ type: "saved", by: "groundwork", planFile: this.planSync.file });
		}
		if (this.checkout.recorder) thinOutSnapshots(this.checkout.recorder.snapshots, this.execution);
		await this.lease.report({ type: "done" });
	}

	async #takeBaseline(): Promise<void> {
		if (this.execution.baseline) return;
		await this.lease.report({ type: "baseline", problems: await validateProject(this.checkout.workspace) });
	}

	/** This is one turn, so nothing lands between a step's check and its own landing. */
	async #checkAndLand(signal?: AbortSignal): Promise<void> {
		let hasFinishedStep = false;
		for (;;) {
			if (this.next.kind === "check" || this.next.kind === "verify") await this.#catchUp();
			const action = this.next;
			if (action.kind === "check")
				hasFinishedStep = (await this.#check(action.step, hasFinishedStep, signal)) || hasFinishedStep;
			else if (action.kind === "land") await this.#land(action.steps);
			else if (action.kind === "verify") await this.#verify(signal);
			else return;
			await this.planSync.sync();
		}
	}

	#catchUp(): Promise<void> {
		return this.checkout.catchUp((outcome) => this.lease.report({ type: "caught-up", ...outcome }));
	}

	/** Gives whether the step is done. */
	async #check(id: string, together: boolean, signal?: AbortSignal): Promise<boolean> {
		const results = await this.checker.run(checksOf(this.execution, id), { step: id }, signal);
		if (!results) return false;

		const doubts = results.every(({ passed }) => passed)
			? await this.#doubts(id, results, together, signal)
			: undefined;
		await this.lease.report({ type: "checked", step: id, results, together, doubts });
		return recordOf(this.execution, id).state === "done";
	}

	async #doubts(id: string, results: CheckResult[], together: boolean, signal?: AbortSignal): Promise<Doubt[]> {
		const { execution } = this;
		const step = stepOf(execution, id);
		if (!step) return [];

		const via = execution.claims.find((claim) => claim.step === id)?.via;
		const work = workOf(execution, id, together);
		const wasMended = via === "retry" && results.length > 0;
		const mayBeUnchanged = wasMended || via === "recheck";
		const evidence = this.checker.evidence(id, signal);
		await this.#correctBefore(id, evidence, work.changes);
		return doubtsOnStep(evidence, this.execution, step, { work, results, mayBeUnchanged });
	}

	async #correctBefore(step: string, evidence: Evidence, changes: Change[]): Promise<void> {
		const { before = [], startedAt = Infinity } = recordOf(this.execution, step);
		const results: CheckResult[] = [];
		for (const result of before) results.push(await evidence.resultWithout(changes, result, startedAt));
		if (results.some((result) => !before.includes(result))) await this.lease.report({ type: "tried", step, results });
	}

	async #land(steps: string[]): Promise<void> {
		const { execution } = this;
		const titles = steps.flatMap((id) => stepOf(execution, id)?.title ?? []).join("\n\n");
		const refusal = await this.checkout.land(titles || titleOfRest(execution), messageFor(execution));
		if (refusal === "behind") return this.#catchUp();
		if (refusal) return this.lease.report({ type: "commit-refused", ...refusal });
		if (!execution.lane) return this.lease.report({ type: "landed" });

		const { results, startedAt = 0 } = recordOf(execution, execution.lane);
		this.traffic.remember(this.checkout.commit, results);
		const leftBehind = await this.checkout.passOn(changesOf(unsettledWork(execution)), startedAt);
		await this.lease.report({ type: "landed", leftBehind });
		await this.lease.report({ type: "progress", detail: describeWork(execution) });
	}

	async #verify(signal?: AbortSignal): Promise<void> {
		await this.lease.report({ type: "progress", detail: "verifying" });
		const owners = Map.groupBy(finalChecks(this.execution), ({ command }) => command);
		// No agent has claimed these, so a failure is a doubt for a person and not work for the agent.
		const isTicked = ({ step }: CheckName): boolean => recordOf(this.execution, step).proof === "hand";
		const mayFail = [...owners].flatMap(([command, checks]) => (checks.every(isTicked) ? command : []));

		const results = await this.checker.run([...owners.keys()], {}, signal, mayFail);
		if (!results) return;
		if (results.some(({ command, passed }) => !passed && !mayFail.includes(command)))
			return this.lease.report({ type: "verified", results, broken: [] });

		const broken = await this.#newlyBroken();
		const leftOut = await this.checkout.findLeftOut();
		const doubts = await doubtsOnPlan(this.checker.evidence(undefined, signal), this.execution, results, leftOut);
		await this.lease.report({ type: "verified", results, broken, ...doubts });
	}

	async #newlyBroken(): Promise<Problem[]> {
		await this.baseline;
		const { baseline } = this.execution;
		const known = new Set(baseline?.map(nameOf));
		const found = baseline ? await validateProject(this.checkout.workspace) : [];
		return found.filter((problem) => !known.has(nameOf(problem)));
	}

	/** A review that fails blocks nothing. */
	async #review(signal?: AbortSignal): Promise<void> {
		const { execution } = this;
		await this.lease.report({ type: "progress", detail: "reviewing the work" });
		try {
			const files = await filesOf(this.#workspace, this.lease.log);
			if (!files) throw new Error("outside git there is no diff to read");

			const subject = { plan: execution.revision.text, notes: reviewNotes(execution), files };
			await this.lease.report({ type: "reviewed", findings: await reviewWork(this.#reviewer(signal), subject) });
		} catch (error) {
			signal?.throwIfAborted();
			await this.lease.report({ type: "reviewed", error: redactLikelyKeys(describeError(error)) });
		}
	}
}
