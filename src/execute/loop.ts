// The rules of the step loop. A driver calls `begin` when the agent starts, `judge` after each of its replies,
// `decide` when it stops, and `end` when it is left alone. Nothing else ticks a step on an agent's behalf.
import { existsSync } from "node:fs";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readSteps } from "../plan/file.ts";
import { carryOver, mintIds } from "../plan/ids.ts";
import { findStep, type Plan, type Step, type StepState } from "../plan/parse.ts";
import { approvalOf } from "../plan/revisions.ts";
import { validateProject } from "../project/validate.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Problem } from "../workspace/settings.ts";
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type CheckResult, runChecks } from "./check.ts";
import { changeJournal, finishStep, holdPlan, type Journal, noteStep, readJournal } from "./journal.ts";
import { type Markers, readMarkers } from "./markers.ts";
import * as prompts from "./prompts.ts";
import { Tracker } from "./tracker.ts";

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

export interface LoopOptions {
	/** The id of the one step to work on. Without it: all steps, and then the verification. */
	step?: string;
	/** Called before checks run, and again with their results. `step` is absent for the verification. */
	onCheck?(check: { step?: Step; results?: CheckResult[] }): void;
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
	#plan: Plan;
	#baseline: Promise<unknown> = Promise.resolve();
	readonly #claims = new Set<string>();
	#feedback: string[] = [];
	/** What the replies since the last decision have brought about. */
	#verdict?: Decision;
	#asks = false;
	#progressed = false;
	#stalls = 0;
	#verificationFailures = 0;
	#toldOfProblems = false;

	constructor(workspace: Workspace, file: string, options: LoopOptions = {}) {
		this.#workspace = workspace;
		this.#file = file;
		this.#options = options;
		this.#plan = readSteps(workspace, file);
		this.tracker = new Tracker(workspace, file);
	}

	/** Takes the plan for this process; the driver lets go with `releasePlan`. Ticks made by hand until now count. */
	async begin(): Promise<void> {
		const { problems } = await holdPlan(this.#workspace, this.#file);
		this.tracker.open();
		this.#plan = await editPlan(this.#workspace, this.#file, mintIds);
		await this.#note((journal) => {
			journal.trusted ??= this.#plan.steps.flatMap(({ id, state }) => (id && state === "done" ? [id] : []));
		});
		this.#verdict = undefined;
		this.#stalls = 0;
		this.#verificationFailures = 0;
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
		this.#asks = markers.asks;
		if (this.#verdict?.kind === "complete" || this.#verdict?.kind === "approval") this.#verdict = undefined;
		await this.#collectClaims(markers);
		if (markers.replan) this.#verdict = { kind: "replan", reason: oneLine(markers.replan) };

		const approval = approvalOf(this.#workspace, this.#file, this.#plan).kind;
		if (approval === "changed" || (approval === "none" && this.#claims.size)) {
			if (markers.done.length) this.#feedback.push(prompts.NEEDS_APPROVAL);
			this.#verdict ??= { kind: "approval" };
			return this.#verdict;
		}
		// From here on the checks come from this approved text, whatever happens to the file meanwhile.
		const approved = this.#plan;
		await this.#checkClaims(approved, text, signal);
		for (const { step: name, reason } of markers.blocked) {
			const step = name ? findStep(this.#plan, name) : this.#nextStep();
			if (step?.state !== "done") await this.#block(step, reason);
		}
		const allDone = this.#plan.steps.every(({ state }) => state === "done");
		if (last && allDone && approval === "approved" && !this.#options.step && !this.#verdict)
			await this.#verify(approved, signal);
		return this.#verdict;
	}

	/** Decides without the agent: on claims that waited for approval or outlived a crash, and on the verification. */
	async resume(signal?: AbortSignal): Promise<Decision> {
		await this.judge({ text: "", last: true, signal });
		this.#progressed = true;
		return this.decide();
	}

	/** What the agent has not been told yet. A driver that can reach it in mid-work passes this on at once. */
	takeFeedback(): string {
		return this.#feedback.splice(0).join("\n\n");
	}

	/** With `push` false, as after the user has spoken, an agent that made no progress is left alone. */
	decide({ push }: { push: boolean } = { push: true }): Decision {
		const [verdict, progressed] = [this.#verdict, this.#progressed];
		this.#verdict = undefined;
		this.#progressed = false;
		this.#stalls = progressed ? 0 : this.#stalls + 1;
		if (verdict) return verdict;
		const own = this.#plan.steps.find(({ id }) => id && id === this.#options.step);
		if (own?.state === "done") return { kind: "step-done" };
		if (this.#asks) return { kind: "pause", reason: "the agent has a question" };
		if (!progressed && !push) return { kind: "pause", reason: "waiting for you" };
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
		await this.#collectClaims(readMarkers(""));
		await this.#note((journal) => Object.assign(journal, { trusted: undefined }));
	}

	#nextStep(): Step | undefined {
		const { step } = this.#options;
		return this.#plan.steps.find(({ id, state }) => state === "open" && (!step || id === step));
	}

	async #collectClaims(markers: Markers): Promise<void> {
		const previous = this.#plan;
		const known = new Set(previous.steps.map(({ id }) => id));
		if (!existsSync(this.#file)) {
			writeAtomic(this.#file, previous.text);
			this.#feedback.push(prompts.PUT_BACK);
		}
		this.#plan = readSteps(this.#workspace, this.#file);
		if (this.#plan.steps.some(({ id }) => !id || !known.has(id))) {
			this.#plan = await editPlan(this.#workspace, this.#file, ({ text }) => carryOver(previous, text, false));
		}
		// A step that was reopened is not trusted a second time.
		const done = new Set(this.#plan.steps.filter(({ state }) => state === "done").map(({ id }) => id));
		const journal = await this.#note((each) =>
			Object.assign(each, { trusted: each.trusted?.filter((id) => done.has(id)) }),
		);
		const trusted = journal.trusted ? new Set(journal.trusted) : done;
		const ticked = this.#plan.steps.filter(({ id = "", state }) => state === "done" && !trusted.has(id));
		for (const { id = "" } of ticked) this.#claims.add(id);
		if (ticked.length) await this.#setState(ticked, "open");
		for (const name of markers.done) {
			const step = /^\d+$|^p_/.test(name) ? findStep(this.#plan, name) : undefined;
			if (step?.id && step.state !== "done") this.#claims.add(step.id);
			else if (!step && !this.#feedback.length) this.#feedback.push(prompts.noSuchStep(name, this.#plan));
		}
	}

	async #checkClaims(approved: Plan, reply: string, signal?: AbortSignal): Promise<void> {
		const claimed = approved.steps.filter(({ id = "", state }) => this.#claims.has(id) && state !== "done");
		this.#claims.clear();
		const summary = oneLine(reply.replace(/\[DONE[^\]]*\]/gi, "")).slice(-SUMMARY_LENGTH);
		for (const [position, step] of claimed.entries()) {
			const { id = "" } = step;
			const results = await this.#run(step.checks, step, signal);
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
				finishStep(journal, id, together);
			});
			await this.#setState([step], "done");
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
		if (step) await this.#setState([step], "blocked", reason);
		this.#verdict ??= {
			kind: "pause",
			reason: `${step ? `step ${step.number}` : "the agent"} is blocked: ${oneLine(reason)}`,
		};
	}

	async #verify(approved: Plan, signal?: AbortSignal): Promise<void> {
		const verification = await this.#run(approved.verification.checks, undefined, signal);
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

	async #run(commands: string[], step: Step | undefined, signal?: AbortSignal): Promise<CheckResult[]> {
		if (commands.length) this.#options.onCheck?.({ step });
		const { root, settings } = this.#workspace;
		const results = await runChecks(commands, { cwd: root, timeoutSeconds: settings.checkTimeoutSeconds, signal });
		if (step || results.length) this.#options.onCheck?.({ step, results });
		return results;
	}

	async #setState(steps: Step[], state: StepState, reason?: string): Promise<void> {
		const ids = new Set(steps.map(({ id }) => id));
		this.#plan = await editPlan(this.#workspace, this.#file, (plan) =>
			plan.steps.filter(({ id }) => ids.has(id)).flatMap((step) => setStepState(plan, step, state, reason)),
		);
	}

	#note(change: (journal: Journal) => void): Promise<Journal> {
		return changeJournal(this.#workspace, this.#file, change);
	}
}
