// What an agent does, turned into events. Every kind of agent is a Pi agent, and its driver calls these in Pi's order:
//
//   start → hear → (beforeTool → afterTool | report)* → endReply → hear → … → endReply, which stops the turn
//
// A claim ends its step's changes: it is checked before the tools that the same reply goes on to call.
import { findStep, type Plan } from "../plan/parse.ts";
import { names } from "../plan/step-files.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Engine } from "./engine.ts";
import { type Execution, isAllDone, isManual, isStepwise, planOf, recordOf, stepOf } from "./execution.ts";
import type { Claim, Remark } from "./execution-events.ts";
import { type Block, type Markers, readMarkers } from "./markers.ts";
import { isFailure, type Notice } from "./notices.ts";
import * as prompts from "./prompts.ts";
import { mayClaim, nextOpenStep, stepAtHand } from "./readiness.ts";
import { type Reply, writtenPath } from "./replies.ts";
import { REPORT_TOOL, type StepReport } from "./report-tool.ts";
import { ToolBatch } from "./tool-batch.ts";
import { describeWork } from "./waits.ts";

/** What a tool call is answered with. With `terminate`, the agent's turn ends there. */
export interface ToolOutcome {
	text: string;
	terminate: boolean;
}

const CHANGE_NOTHING = ["read", "grep", "find", "ls", REPORT_TOOL.name];

export class AgentTurns {
	readonly #engine: Engine;
	readonly tools: ToolBatch;
	/** The reply whose tools are running. `toldToStop` counts its calls that were answered with `terminate`. */
	#reply: { calls: Reply["calls"]; toldToStop: number; beforeCalls?: "check" | "ask" } = { calls: [], toldToStop: 0 };
	/** The plan file as the agent last read or wrote it, if that is not the approved text. */
	#seen?: Plan;
	#hasTouchedPlan = false;

	constructor(engine: Engine) {
		this.#engine = engine;
		this.tools = new ToolBatch(engine);
	}

	/** The agent is about to be sent a request. Ticks that were made until now are a person's. */
	async start(step: string | undefined): Promise<void> {
		if (!this.#execution.isAgentWorking) {
			await this.#engine.planSync.sync();
			await this.#engine.lease.report({ type: "agent-started", step });
			await this.#reportProgress();
		}
		await this.#reportActivity(undefined);
		this.#engine.checker.startBefore(this.#execution.current);
	}

	/** Logs what a reply says, before any of its tools run. */
	async hear({ text, calls, activity }: Reply): Promise<void> {
		const { lease } = this.#engine;
		const markers = readMarkers(text);
		const claims = await this.#findClaims(markers);
		const beforeCalls = this.#beforeCalls([...claims.keys()], calls);
		this.#reply = { calls, toldToStop: 0, beforeCalls };

		await this.#reportActivity(activity);
		if (!calls.length) await this.#noteAnswer(markers.report);
		if (beforeCalls !== "ask")
			for (const [step, via] of claims) await lease.report({ type: "claimed", step, via, report: markers.report });
		for (const block of markers.blocked) await this.#block(block, claims);
		if (markers.replan) await lease.report({ type: "replan", reason: markers.replan });
		if (markers.question && !calls.length) await lease.report({ type: "asked", text: markers.question });
	}

	/** Gives the answer to a call that may not run. */
	async beforeTool(tool: string, signal?: AbortSignal): Promise<ToolOutcome | undefined> {
		if (CHANGE_NOTHING.includes(tool) || this.tools.isOpen) return undefined;
		if (this.#reply.beforeCalls === "ask") return { text: prompts.CLAIM_OR_CALL, terminate: false };
		if (this.#reply.beforeCalls === "check") await this.#engine.advance(signal);
		this.#reply.beforeCalls = undefined;

		const execution = this.#execution;
		if (execution.lane && recordOf(execution, execution.lane).state === "done") return this.#stopWith(prompts.LANDED);
		if (execution.isHeldForDoubt) return this.#stopWith(prompts.HELD_FOR_DOUBT);
		if (execution.hold?.hasStepEnded && !isManual(execution)) return this.#stopWith(prompts.HELD);
		if (execution.notices.some(({ kind }) => kind === "doubted"))
			return { text: prompts.DOUBT_FIRST, terminate: false };

		const { checker, baseline } = this.#engine;
		await Promise.all([baseline, checker.ensureBefore(stepAtHand(execution), signal)]);
		if (execution.pause?.kind === "strayed") return this.#stopWith(prompts.STRAYED);
		await this.tools.open(this.#reply.calls);
		return undefined;
	}

	afterTool(tool: string, input: object, isError: boolean): void {
		this.#hasTouchedPlan ||= JSON.stringify(input).includes(this.#engine.planName);
		this.tools.noteEnded(isError ? undefined : writtenPath(tool, input));
	}

	/** The report tool. */
	async report({ step: number, status, text }: StepReport, signal?: AbortSignal): Promise<ToolOutcome> {
		const { lease } = this.#engine;
		await this.tools.close();
		if (status === "question" || status === "replan") {
			await lease.report(status === "question" ? { type: "asked", text } : { type: "replan", reason: text });
			return this.#stopWith(prompts.PASSED_ON);
		}

		if (isAllDone(this.#execution)) {
			await this.#noteAnswer(text);
			if (status === "blocked") await lease.report({ type: "blocked", reason: text });
			return this.#stopWith(status === "blocked" ? prompts.PASSED_ON : prompts.NO_OPEN_STEP);
		}

		const step = await this.#findStep(number?.toString());
		if (!step) return { text: (await this.takeNotices()) || prompts.NO_OPEN_STEP, terminate: false };
		const own = this.#execution.current;
		const isDone = (id: string): boolean => recordOf(this.#execution, id).state === "done";
		const isAnothers = (own && isDone(step) && !isDone(own)) || !mayClaim(this.#execution, step);
		if (isAnothers) return { text: prompts.notYours(this.#execution), terminate: false };

		if (status === "blocked") {
			await lease.report({ type: "blocked", step, reason: text });
			return this.#stopWith(prompts.PASSED_ON);
		}

		await lease.report({ type: "claimed", step, via: "tool", report: text });
		await this.#engine.advance(signal);
		return this.#outcomeOf(step);
	}

	/**
	 * Called when a reply's tools have run: checks its claims and, if the agent stops here, goes on as far as the engine
	 * can. Otherwise gives what the agent must hear before it goes on.
	 */
	async endReply(signal?: AbortSignal): Promise<string> {
		await this.tools.close();
		await this.#engine.advance(signal);
		if (this.#hasTouchedPlan) this.#seen = this.#engine.planSync.plan;
		this.#hasTouchedPlan = false;

		const goesOn = this.#reply.toldToStop < this.#reply.calls.length;
		if (goesOn) {
			await this.#reportProgress();
			return this.takeNotices();
		}
		await this.#engine.lease.report({ type: "agent-stopped", outcome: "completed" });
		await this.#engine.advance(signal);
		return "";
	}

	/** Ends a turn that was cut short. From now on a tick is a person's again. */
	async stop(outcome: "completed" | "aborted" | "error" | "lost"): Promise<void> {
		if (outcome === "aborted" || outcome === "lost") this.#engine.checker.abortBefore();
		// Esc may also fall on the verification, after the turn has ended.
		if (!this.#execution.isAgentWorking && outcome !== "aborted") return;
		await this.tools.close();
		await this.#engine.planSync.sync();
		await this.#engine.lease.report({ type: "agent-stopped", outcome });
	}

	/** What the agent has not been told yet. */
	async takeNotices(): Promise<string> {
		const execution = this.#execution;
		if (!execution.notices.length) return "";
		const text = prompts.describeNotices(execution);
		await this.#engine.lease.report({ type: "told", count: execution.notices.length });
		return text;
	}

	/** Whether the notices alone tell an agent that knows its step what to do. */
	get hasInstructions(): boolean {
		const asksForWork = ({ kind }: Notice): boolean =>
			["changes-asked", "steered", "reviewed", "commented"].includes(kind);
		return this.#execution.notices.some((notice) => isFailure(notice) || asksForWork(notice));
	}

	/** The message that sets the agent to work on `step`. `opening` is for a conversation that has yet to hear of it. */
	async takePrompt(step: string | undefined, opening?: string): Promise<string> {
		const nudge = this.hasInstructions ? "" : prompts.carryOn(this.#execution, step);
		const revision = prompts.missedRevision(this.#execution, step);
		const notices = await this.takeNotices();
		return (
			opening === undefined
				? [revision, prompts.takenOut(this.#execution, step), notices, nudge]
				: [revision, opening, notices]
		)
			.filter(Boolean)
			.join("\n\n");
	}

	get #execution(): Execution {
		return this.#engine.execution;
	}

	#stopWith(text: string): ToolOutcome {
		this.#reply.toldToStop++;
		return { text, terminate: true };
	}

	async #notice(remark: Remark): Promise<void> {
		await this.#engine.lease.report({ type: "noticed", remark });
	}

	/** Keeps what the agent says about a doubt or a review, for the person who will decide. */
	async #noteAnswer(text: string | undefined): Promise<void> {
		const execution = this.#execution;
		const isMending = recordOf(execution, execution.current ?? "").mending === "offered";
		if (text && (isMending || execution.followUp)) await this.#engine.lease.report({ type: "replied", text });
	}

	/** Pi shows what its own agent does. */
	async #reportActivity(activity: string | undefined): Promise<void> {
		const { way, activity: shown } = this.#execution;
		if (way.kind === "unattended" && activity !== shown) await this.#engine.lease.report({ type: "doing", activity });
	}

	async #reportProgress(): Promise<void> {
		const { log, report } = this.#engine.lease;
		const execution = this.#execution;
		const detail = describeWork(execution);
		if (detail !== log.state.run.progress) await report({ type: "progress", detail });
	}

	/**
	 * The id of the step that the agent means by a number or an id, or else of the one that it is on. A number means the
	 * step that had it in the text that the agent knows.
	 */
	async #findStep(name: string | undefined): Promise<string | undefined> {
		const execution = this.#execution;
		if (name === undefined) return execution.current ?? nextOpenStep(execution);

		const step = this.#stepNamed(name);
		if (!step) await this.#notice({ kind: "no-such-step", name });
		return step;
	}

	#stepNamed(name: string): string | undefined {
		const execution = this.#execution;
		const isUnapproved = execution.approval !== "approved" && execution.checkout === "own";
		const texts = isUnapproved ? [this.#seen, planOf(execution), this.#engine.planSync.plan] : [planOf(execution)];
		return texts.map((plan) => plan && findStep(plan, name)?.id).find(Boolean);
	}

	/** The unfinished steps that the reply claims. A doubtful marker is settled by its step's check, or else by asking. */
	async #findClaims({ done, doubtful }: Markers): Promise<Map<string, Claim["via"]>> {
		const claims = new Map<string, Claim["via"]>();
		for (const name of done) {
			const step = await this.#findStep(name);
			// One wrong number is enough to tell of, however long the range.
			if (!step) break;
			claims.set(step, "marker");
		}

		for (const { marker, steps } of doubtful) {
			const meant = steps.map((name) => this.#stepNamed(name) ?? "");
			const unclaimed = meant.filter((step) => !claims.has(step) && recordOf(this.#execution, step).state !== "done");
			const checkable = unclaimed.filter((step) => stepOf(this.#execution, step)?.checks.length);
			for (const step of checkable) claims.set(step, "doubtful");
			if (!steps.length || checkable.length < unclaimed.length) await this.#notice({ kind: "doubtful", marker });
		}

		const open = [...claims].filter(([step]) => recordOf(this.#execution, step).state !== "done");
		const own = open.filter(([step]) => mayClaim(this.#execution, step));
		if (claims.size && !own.length && this.#execution.lane && !claims.has(this.#execution.lane))
			await this.#notice({ kind: "not-yours" });
		return new Map(own);
	}

	/** Unless it plainly names another step, a block is of the first that the agent has neither finished nor claimed. */
	async #block({ text, step: name, reason, isPlain }: Block, claims: Map<string, unknown>): Promise<void> {
		const execution = this.#execution;
		const isLeft = (id: string): boolean =>
			recordOf(execution, id).state === "open" && !claims.has(id) && mayClaim(execution, id);
		const own = [execution.current ?? [], execution.revision.ids].flat().find(isLeft);

		const named = name && this.#stepNamed(name);
		const isNamed = named && mayClaim(execution, named) && (isPlain || named === own);
		const step = isNamed ? named : own;
		if (isAllDone(execution)) await this.#engine.lease.report({ type: "blocked", reason: isNamed ? reason : text });
		else if (step && recordOf(execution, step).state !== "done")
			await this.#engine.lease.report({ type: "blocked", step, reason: isNamed ? reason : text });
	}

	/**
	 * What must happen before the calls beside a claim may run. Once the user has spoken, a call for a later step is not
	 * run. If it could as well be what they asked for, the agent is asked which it is, once.
	 */
	#beforeCalls(claimed: string[], calls: Reply["calls"]): "check" | "ask" | undefined {
		const hasAsked = this.#reply.beforeCalls === "ask";
		const mayChange = calls.some(({ name }) => !CHANGE_NOTHING.includes(name));
		// In a lane there is no later step.
		const mayBeLater = claimed.length > 0 && mayChange && !this.#execution.lane;
		const owner = mayBeLater ? this.#ownerOfCalls(claimed, calls) : "claimed";
		if (owner === "claimed" || (owner === "unknown" && hasAsked)) return undefined;

		const isHeld = this.#execution.hold !== undefined && !isManual(this.#execution);
		return owner === "unknown" && isHeld ? "ask" : "check";
	}

	/**
	 * Whose work the calls beside a claim are. A model may write a file and say `[DONE:1]` in one reply: they are the
	 * claimed step's if they write only its files, or if nothing has been done for it yet.
	 */
	#ownerOfCalls(claimed: string[], calls: Reply["calls"]): "claimed" | "later" | "unknown" {
		const execution = this.#execution;
		const { root } = this.#engine.checkout.workspace;
		const files = calls.flatMap((call) => (call.path ? [displayPath(root, this.tools.resolve(call.path))] : []));
		const open = planOf(execution).steps.filter(({ id }) => recordOf(execution, id).state !== "done");
		const isOf = (file: string, isClaimed: boolean): boolean =>
			open.some((step) => claimed.includes(step.id) === isClaimed && names(step, file));

		if (files.some((file) => isOf(file, false) && !isOf(file, true))) return "later";
		const areOnlyItsFiles = files.length > 0 && files.every((file) => isOf(file, true) && !isOf(file, false));
		return areOnlyItsFiles || !execution.hasChanged ? "claimed" : "unknown";
	}

	async #outcomeOf(step: string): Promise<ToolOutcome> {
		const execution = this.#execution;
		const { state } = recordOf(execution, step);
		const stopsHere = isStepwise(execution) || execution.hold || execution.isHeldForDoubt;
		const next = stopsHere ? undefined : nextOpenStep(execution);
		const verdict = state === "done" ? prompts.stepDone(execution, step, next) : "";
		const mayGoOn = state === "done" ? next !== undefined : state === "open" && execution.approval === "approved";

		const text = [verdict, await this.takeNotices()].filter(Boolean).join("\n\n");
		return mayGoOn ? { text, terminate: false } : this.#stopWith(text);
	}
}
