// The rules of the step loop. A driver calls `begin` when the agent starts, `judge` after each of its replies,
// `decide` when it stops, and `end` when it is left alone. Nothing else ticks a step on an agent's behalf.

import { type CheckResult, runChecks } from "../checkout/check.ts";
import { Tracker } from "../checkout/tracker.ts";
import { openQuestions, type Plan, type Step } from "../plan/parse.ts";
import { approvalOf } from "../plan/revisions.ts";
import { validateProject } from "../project/validate.ts";
import { readMarkers } from "../run/markers.ts";
import * as prompts from "../run/prompts.ts";
import type { Problem } from "../workspace/settings.ts";
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { Claims } from "./claims.ts";
import { changeJournal, finishStep, holdPlan, type Journal, noteStep, readJournal } from "./journal.ts";

const MAX_FAILURES = 3;
const MAX_STALLS = 2;
const SUMMARY_LENGTH = 400;

export type Decision =
	/** Send the agent `message`: what `failed`, or else a nudge. */
	| { kind: "continue"; message: string; failed: boolean }
	| { kind: "pause"; reason: string }
	| { kind: "replan"; reason: string }
	/** A person must approve the plan as it is now. The claims wait, and the next `judge` takes them up. */
	| { kind: "approval" }
	/** The one step that the loop was given is done. */
	| { kind: "step-done" }
	/** Every step is done and the verification passed. `broken` is what validation still finds and did not before. */
	| { kind: "complete"; broken: Problem[] };

const WAITING: Decision = { kind: "pause", reason: "waiting for you" };

export interface LoopOptions {
	/** The id of the one step to work on. Without it: all steps, and then the verification. */
	step?: string;
	/** Whether a person is shown that step's work, which then takes in all that the agent does until they accept it. */
	shown?: boolean;
	/** A command to run after the plan's own verification. */
	finalCheck?: string;
	/** Called before checks run, and again with their results. */
	onCheck?(check: CheckReport): void;
}

export interface CheckReport {
	/** Absent for the verification. */
	step?: Step;
	results?: CheckResult[];
	/** Whether the claim was a tick in the file. */
	ticked?: boolean;
}

export interface Reply {
	text: string;
	/** Whether the agent stops with this reply, having called no tool. */
	last: boolean;
	signal?: AbortSignal;
}

export class StepLoop {
	readonly tracker: Tracker;
	readonly #workspace: Workspace;
	readonly #file: string;
	readonly #options: LoopOptions;
	readonly #claims: Claims;
	#baseline: Promise<unknown> = Promise.resolve();
	readonly #finished = new Set<string>();
	#questionsAtStart = 0;
	#feedback: string[] = [];
	/** What the replies since the last decision have brought about. */
	#verdict?: Decision;
	#asks = false;
	#awaitsAnswer = false;
	#isHeld = false;
	#progressed = false;
	#stalls = 0;
	#verificationFailures = 0;
	#toldOfProblems = false;

	constructor(workspace: Workspace, file: string, options: LoopOptions = {}) {
		this.#workspace = workspace;
		this.#file = file;
		this.#options = options;
		this.#claims = new Claims(workspace, file);
		this.tracker = new Tracker(workspace, file);
	}

	/** Takes the plan for this process; the driver lets go with `releasePlan`. Ticks made by hand until now count. */
	async begin(): Promise<void> {
		const { problems } = await holdPlan(this.#workspace, this.#file);
		this.tracker.open();
		await this.#claims.begin();
		this.#questionsAtStart = openQuestions(this.#plan).length;
		this.#verdict = undefined;
		this.#stalls = 0;
		this.#verificationFailures = 0;
		this.#isHeld = false;
		if (problems) return;
		this.#baseline = validateProject(this.#workspace)
			.then((found) => this.#note((journal) => Object.assign(journal, { problems: found })))
			.catch(() => {});
	}

	/** Wait for this before the agent's tools run, and call `tracker.record` after them. */
	async beforeTools(): Promise<void> {
		this.tracker.start();
		await this.#recorded();
	}

	async #recorded(): Promise<void> {
		await Promise.all([this.#baseline, this.tracker.settled()]);
	}

	/** Takes up a reply's markers and any box that the agent ticked, and runs the checks. Gives what is decided already. */
	async judge({ text, last, signal }: Reply): Promise<Decision | undefined> {
		const markers = readMarkers(text);
		if (this.#verdict?.kind === "complete" || this.#verdict?.kind === "approval") this.#verdict = undefined;
		this.#feedback.push(...(await this.#claims.collect(markers.done)));
		if (last) await this.#reclaimIfReworked();
		if (markers.replan) this.#verdict = { kind: "replan", reason: oneLine(markers.replan) };

		const approval = approvalOf(this.#workspace, this.#file, this.#plan).kind;
		if (approval === "changed" || (approval === "none" && this.#claims.pending.size)) {
			if (markers.done.length) this.#feedback.push(prompts.NEEDS_APPROVAL);
			this.#verdict ??= { kind: "approval" };
			return this.#verdict;
		}
		// From here on the checks come from this approved text, whatever happens to the file meanwhile.
		const approved = this.#plan;
		await this.#checkClaims(approved, text, signal);
		for (const { step: name, reason } of markers.blocked) {
			const step = name ? this.#claims.stepNamed(name) : this.#nextStep();
			if (step?.state !== "done") await this.#block(step, reason);
		}
		if (openQuestions(this.#plan).length > this.#questionsAtStart) this.#verdict ??= { kind: "approval" };
		const allDone = this.#plan.steps.every(({ state }) => state === "done");
		if (last && allDone && approval === "approved" && !this.#options.step && !this.#verdict)
			await this.#verify(approved, signal);
		// "Done. Anything else?" rests on a claim, and is no question if that claim is false.
		this.#asks = markers.asks && !(markers.done.length && this.#feedback.length);
		return this.#verdict;
	}

	/** Decides without the agent: on claims that waited for approval or outlived a crash, and on the verification. */
	async resume(signal?: AbortSignal): Promise<Decision> {
		await this.judge({ text: "", last: true, signal });
		this.#progressed = true;
		return this.decide();
	}

	/** One of the agent's tools has read or written the plan, so its step numbers are now the file's. */
	planSeen(): void {
		this.#claims.seenByAgent();
	}

	/** What the agent did before the user spoke is no reason to keep it going. With `hold`, nor is what it does next. */
	hearUser({ hold }: { hold: boolean }): void {
		this.#isHeld = hold;
		this.#progressed = false;
		this.tracker.workedOnPlan = false;
	}

	/** What the agent has not been told yet. A driver that can reach it in mid-work passes this on at once. */
	takeFeedback(): string {
		return this.#feedback.splice(0).join("\n\n");
	}

	/** With `push` false, as after the user has spoken, an agent that made no progress is left alone. */
	decide({ push }: { push: boolean } = { push: true }): Decision {
		const [verdict, progressed] = [this.#verdict, this.#progressed];
		const actedOnAnswer = this.#awaitsAnswer && this.tracker.workedOnPlan;
		this.#awaitsAnswer = this.#asks;
		this.#verdict = undefined;
		this.#progressed = false;
		this.#stalls = progressed ? 0 : this.#stalls + 1;
		const isHeld = this.#isHeld && !this.#feedback.length;
		this.#isHeld &&= !isHeld;
		if (verdict || isHeld) return verdict ?? WAITING;
		if (this.#own?.state === "done") return progressed || push ? { kind: "step-done" } : WAITING;
		if (this.#asks) return { kind: "pause", reason: "the agent has a question" };
		if (!progressed && !push && !actedOnAnswer) return WAITING;
		if (this.#stalls >= MAX_STALLS) return { kind: "pause", reason: `no progress in ${MAX_STALLS} turns` };
		const step = this.#nextStep();
		const feedback = this.takeFeedback();
		const message = feedback || (step && prompts.carryOn(step));
		return message
			? { kind: "continue", message, failed: feedback !== "" }
			: { kind: "pause", reason: "the steps that are left are blocked" };
	}

	/** From now on a tick is a person's. One that the agent left unchecked, say on an interrupt, is taken back. */
	async end(): Promise<void> {
		await this.#recorded();
		await this.#claims.collect([]);
		await this.#note((journal) => Object.assign(journal, { trusted: undefined }));
	}

	#nextStep(): Step | undefined {
		const { step } = this.#options;
		return this.#plan.steps.find(({ id, state }) => state === "open" && (!step || id === step));
	}

	get #plan(): Plan {
		return this.#claims.plan;
	}

	get #own(): Step | undefined {
		return this.#plan.steps.find(({ id }) => id && id === this.#options.step);
	}

	/** Whether the latest finished work is this loop's, and has yet to be accepted. */
	#awaitsAcceptance({ finished }: Journal): boolean {
		const { steps = [], accepted } = finished.at(-1) ?? {};
		const { shown, step } = this.#options;
		return shown === true && !accepted && steps.some((id) => id === step || this.#finished.has(id));
	}

	/** A change made after the step's check is part of the step, so the check runs again. */
	async #reclaimIfReworked(): Promise<void> {
		await this.tracker.settled();
		const own = this.#own;
		if (own?.state !== "done") return;
		const journal = readJournal(this.#workspace, this.#file);
		if (journal.unfinished.length && this.#awaitsAcceptance(journal)) await this.#claims.reopen([own], "said");
	}

	async #checkClaims(approved: Plan, reply: string, signal?: AbortSignal): Promise<void> {
		const claims = new Map(this.#claims.pending);
		this.#claims.pending.clear();
		const claimed = approved.steps.filter(({ id = "", state }) => claims.has(id) && state !== "done");
		const summary = oneLine(reply.replace(/\[DONE[^\]]*\]/gi, "")).slice(-SUMMARY_LENGTH);
		for (const [position, step] of claimed.entries()) {
			const { id = "" } = step;
			const results = await this.#run(step.checks, { step, ticked: claims.get(id) === "ticked" }, signal);
			const failed = results.find(({ passed }) => !passed);
			this.#progressed = true;
			if (failed) {
				await this.#fail(step, results, failed);
				continue;
			}
			await this.tracker.settled();
			await this.#note((journal) => {
				noteStep(journal, id, { doneBy: results.length ? "check" : "word", results, failures: 0, summary });
				journal.trusted?.push(id);
				// Steps claimed in one breath share their changes, and so are undone together.
				const latest = journal.finished.at(-1);
				const together = claimed.slice(0, position).some((other) => latest?.steps.includes(other.id ?? ""));
				finishStep(journal, id, together || this.#awaitsAcceptance(journal));
			});
			this.#finished.add(id);
			await this.#claims.setState([step], "done");
		}
	}

	async #fail(step: Step, results: CheckResult[], failed: CheckResult): Promise<void> {
		const { id = "" } = step;
		const failures = (readJournal(this.#workspace, this.#file).steps[id]?.failures ?? 0) + 1;
		await this.#note((journal) =>
			noteStep(journal, id, { results, failures: failures % MAX_FAILURES, doneBy: undefined }),
		);
		this.#feedback.push(prompts.checkFailed(step, failed, MAX_FAILURES - failures));
		if (failures === MAX_FAILURES)
			await this.#block(step, `its check failed ${failures} times: \`${failed.command}\` (${failed.outcome})`);
	}

	async #block(step: Step | undefined, reason: string): Promise<void> {
		if (step) await this.#claims.setState([step], "blocked", reason);
		this.#verdict ??= {
			kind: "pause",
			reason: `${step ? `step ${step.number}` : "the agent"} is blocked: ${oneLine(reason)}`,
		};
	}

	async #verify(approved: Plan, signal?: AbortSignal): Promise<void> {
		const checks = approved.verification.checks.concat(this.#options.finalCheck ?? []);
		const verification = await this.#run(checks, {}, signal);
		await this.#recorded();
		const { problems } = await this.#note((journal) => Object.assign(journal, { verification }));
		const failed = verification.find(({ passed }) => !passed);
		this.#progressed = true;
		if (failed) {
			this.#feedback.push(prompts.verificationFailed(failed));
			if (++this.#verificationFailures < MAX_FAILURES) return;
			this.#verdict = {
				kind: "pause",
				reason: `the verification failed ${MAX_FAILURES} times: ${oneLine(failed.command)}`,
			};
			return;
		}
		// Lines move, so a problem is known by its file and its words.
		const old = new Set(problems?.map(({ file, message }) => `${file} ${message}`));
		const broken = problems
			? (await validateProject(this.#workspace)).filter(({ file, message }) => !old.has(`${file} ${message}`))
			: [];
		if (broken.length && !this.#toldOfProblems) this.#feedback.push(prompts.validationFailed(broken));
		else this.#verdict = { kind: "complete", broken };
		this.#toldOfProblems ||= broken.length > 0;
	}

	async #run(commands: string[], about: CheckReport, signal?: AbortSignal): Promise<CheckResult[]> {
		if (commands.length) this.#options.onCheck?.(about);
		const { root, settings } = this.#workspace;
		const results = await runChecks(commands, { cwd: root, timeoutSeconds: settings.checkTimeoutSeconds, signal });
		if (about.step || results.length) this.#options.onCheck?.({ ...about, results });
		return results;
	}

	#note(change: (journal: Journal) => void): Promise<Journal> {
		return changeJournal(this.#workspace, this.#file, change);
	}
}
