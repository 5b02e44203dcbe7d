// Drives the step loop from Pi's events. Claims are judged whenever the agent may change files and has an approved
// plan or a pinned step; only while executing is it also kept going.
import type {
	AgentSettledEvent,
	BoundaryResult,
	BoundaryState,
	ExtensionContext,
	MessageStartEvent,
	SessionBoundaryDraft,
	ToolCallEvent,
	ToolResultEvent,
	TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { holdPlan, releasePlan } from "../../execute/journal.ts";
import { type Decision, type LoopOptions, StepLoop } from "../../execute/loop.ts";
import { archivePlan } from "../../plan/folder.ts";
import { approvalOf } from "../../plan/revisions.ts";
import { replan } from "../../service/planning-prompts.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { displayPath, realPath, resolvePath } from "../../workspace/paths.ts";
import { adoptPlan, type CurrentPlan, currentPlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import { asksToGoOn, asksToHold } from "../planning/intent.ts";
import { replyOf, textOf } from "../reply.ts";
import type { Session } from "../session.ts";
import { isReadOnly, watchOf } from "../state.ts";
import { Status } from "../status.ts";
import { completionText, noteCheck, noteDrift } from "./notes.ts";

const message = (what: string, content: string): SessionBoundaryDraft => ({
	type: "custom_message",
	customType: `groundwork-${what}`,
	content,
	display: true,
});

const READING_TOOLS = ["read", "grep", "find", "ls"];

/** What the loop passes to `/plan:run` after a step. Unlike the user, it cannot start a run that was stopped. */
export const GO_ON = "--go-on";

export class Work {
	readonly #session: Session;
	/** Kept between the agent's runs, for the claims that wait for approval. */
	#kept?: { key: string; loop: StepLoop };
	/** Set from the loop's `begin` to its `end`. */
	#active?: { current: CurrentPlan; loop: StepLoop };
	#held?: CurrentPlan;
	#decision?: Decision;
	/** Whether the user has given an order since the last decision, and whether they broke into the work to do so. */
	#userSpoke = false;
	#userCutIn = false;
	#agentSpoke = false;
	#stopped = false;
	/** Set once a tool that may change files runs in this turn: the files that `edit` and `write` reached. */
	#written?: string[];
	#idleChecks = new AbortController();
	#toldUndoIsOff = false;

	constructor(session: Session) {
		this.#session = session;
	}

	/** Leaves plan mode and starts on an approved plan in this session. With `focus`, on that step alone. */
	async execute(ctx: ExtensionContext, file: string, focus?: string): Promise<void> {
		const session = this.#session;
		await holdPlan(await session.workspace(ctx), file);
		await adoptPlan(session, ctx, file);
		await session.update(ctx, { mode: { kind: "executing", since: Date.now() }, focus });
		await this.resume(ctx, `Execute the approved plan in ${session.state.plan}.`);
	}

	/** Goes on from the file while the agent is idle. It is woken with `kickoff` only if there is work for it. */
	async resume(ctx: ExtensionContext, kickoff: string): Promise<void> {
		await this.onStart(ctx);
		if (!this.#active) return;
		this.#idleChecks = new AbortController();
		const { signal } = this.#idleChecks;
		this.#userSpoke = false;
		let decision: Decision;
		try {
			decision = await this.#active.loop.resume(signal);
		} catch (error) {
			await this.#end();
			if (signal.aborted) return;
			throw error;
		}
		if (decision.kind === "continue")
			return this.#session.prompt("execute", decision.failed ? decision.message : kickoff);
		this.#decision = decision;
		// The user may have woken the agent while the checks ran.
		if (ctx.isIdle()) await this.onSettled({ type: "agent_settled", aborted: false }, ctx);
	}

	/** Lets the next session of a run take over the plan, with no gap in which another process could. */
	handOver(): void {
		this.#held = undefined;
	}

	async onChange(ctx: ExtensionContext): Promise<void> {
		if (this.#executing) return;
		this.#idleChecks.abort();
		if (isReadOnly(this.#session.state)) await this.#end();
		if (!this.#active) await this.#release();
		await this.#session.use(Status).setActivity(ctx, undefined);
	}

	async onStart(ctx: ExtensionContext): Promise<void> {
		const session = this.#session;
		this.#decision = undefined;
		if (this.#active || isReadOnly(session.state)) return;
		const current = await currentPlan(session, ctx);
		if (!current && this.#executing) {
			await session.tell(ctx, `${session.state.plan} is gone, so its execution has ended.`, "warning");
			await session.update(ctx, { mode: { kind: "normal" }, focus: undefined });
		}
		if (!current) return;
		const { workspace, file, plan, focus } = current;
		const isUnderWay =
			plan.steps.some(({ state }) => state !== "done") && approvalOf(workspace, file, plan).kind === "approved";
		if (!this.#executing && !focus && !isUnderWay) return;

		const shown = watchOf(session.state) !== undefined;
		const key = `${file} ${focus?.id} ${shown}`;
		const onCheck: LoopOptions["onCheck"] = (check) => noteCheck(session, ctx, check);
		if (this.#kept?.key !== key)
			this.#kept = { key, loop: new StepLoop(workspace, file, { step: focus?.id, shown, onCheck }) };
		try {
			await this.#kept.loop.begin();
		} catch (error) {
			// That another process works on a plan which is merely loaded here is no fault of this prompt.
			if (!this.#executing && !focus && error instanceof GroundworkError && error.kind === "conflict") return;
			if (this.#executing) await session.update(ctx, { mode: { kind: "normal" } });
			throw error;
		}
		this.#held = current;
		this.#active = { current, loop: this.#kept.loop };
		await session.use(Status).setActivity(ctx, undefined);
	}

	onMessage({ message: said }: MessageStartEvent): void {
		this.#agentSpoke ||= said.role === "assistant";
		if (said.role !== "user" || asksToGoOn(textOf(said.content))) return;
		this.#userSpoke = true;
		this.#userCutIn ||= this.#agentSpoke;
		this.#active?.loop.hearUser({ hold: asksToHold(textOf(said.content)) });
	}

	async onToolCall({ toolName }: ToolCallEvent): Promise<undefined> {
		if (!this.#active || this.#written || READING_TOOLS.includes(toolName)) return;
		this.#written = [];
		await this.#active.loop.beforeTools();
	}

	onToolResult({ toolName, input, isError }: ToolResultEvent, ctx: ExtensionContext): undefined {
		if (this.#active && JSON.stringify(input).includes(this.#active.current.name)) this.#active.loop.planSeen();
		const wrote = !isError && (toolName === "edit" || toolName === "write");
		if (wrote) this.#written?.push(realPath(resolvePath(ctx.cwd, String(input.path))));
	}

	async onTurnEnd(event: TurnEndEvent, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		if (!this.#active) return undefined;
		const { loop, current } = this.#active;
		this.#recordTools();
		const reply = replyOf(event);
		if (!reply) return undefined;
		let verdict: Decision | undefined;
		try {
			verdict = await loop.judge({ ...reply, signal: ctx.signal });
		} catch (error) {
			if (ctx.signal?.aborted) return undefined;
			this.#decision = { kind: "pause", reason: "the plan could not be updated" };
			throw error;
		}
		noteDrift(this.#session, ctx, loop.tracker.takeDrift());
		await this.#session.use(Status).setActivity(ctx, undefined);
		if (verdict?.kind === "replan") {
			await this.#session.update(ctx, { mode: { kind: "planning" }, focus: undefined });
			this.#session.use(Drafts).expectRevision();
			return { continue: true, entries: [...event.entries, message("replan", replan(current.name, verdict.reason))] };
		}
		const feedback = reply.last ? "" : loop.takeFeedback();
		return feedback ? { entries: [...event.entries, message("check", feedback)] } : undefined;
	}

	onBeforeSettle(event: BoundaryState, ctx: ExtensionContext): BoundaryResult | undefined {
		if (!this.#active || event.outcome !== "completed" || event.continue || this.#decision) return undefined;
		const { loop, current } = this.#active;
		// Without a UI nothing executes: the agent answers the one prompt.
		const drives = this.#executing && ctx.hasUI;
		const decision = loop.decide({ push: drives && !this.#userSpoke });
		this.#userSpoke = false;
		const append = (what: string, content: string) =>
			content ? [...event.entries, message(what, content)] : event.entries;
		// Outside the loop, only a pinned step's failed check sends the agent back to work.
		const isPinned = current.focus && this.#session.state.focus && !this.#stopped;
		if (decision.kind === "continue" && (drives || (decision.failed && isPinned && ctx.hasUI))) {
			return { continue: true, entries: append(decision.failed ? "check" : "continue", decision.message) };
		}
		this.#decision = decision;
		return {
			entries: append(
				"check",
				decision.kind === "continue" && decision.failed ? decision.message : loop.takeFeedback(),
			),
		};
	}

	async onSettled({ aborted }: AgentSettledEvent, ctx: ExtensionContext): Promise<void> {
		const session = this.#session;
		const active = this.#active;
		const decision = this.#decision;
		// The next step's session would not know what the user said, so a run with no card in between waits for them.
		const waits = this.#userCutIn && watchOf(session.state) === "checks";
		this.#userSpoke = this.#userCutIn = this.#agentSpoke = this.#stopped = false;
		if (!active) return;
		await session.attempt(ctx, () => this.#end());
		const { current, loop } = active;
		noteDrift(session, ctx, loop.tracker.takeDrift());
		if (loop.tracker.off && !this.#toldUndoIsOff)
			await session.tell(ctx, `Undo is off: ${loop.tracker.off}.`, "warning");
		this.#toldUndoIsOff ||= loop.tracker.off !== undefined;

		if (decision?.kind === "complete") {
			await this.#release();
			const plan = displayPath(current.workspace.root, archivePlan(current.workspace, current.file));
			await session.update(ctx, { mode: { kind: "normal" }, plan, focus: undefined });
			const done = await currentPlan(session, ctx);
			if (done)
				await session.tell(ctx, completionText(done, decision.broken), decision.broken.length ? "warning" : "info");
		} else if (decision?.kind === "approval") {
			await this.pause(ctx, "the plan needs your approval", "/plan:review");
			if (ctx.hasUI) session.dispatch("/plan:review");
		} else if (decision?.kind === "step-done" && waits) {
			await this.pause(ctx, "you spoke during this step", "/plan:run");
		} else if (decision?.kind === "step-done" && watchOf(session.state) && ctx.hasUI) {
			session.dispatch(`/plan:run ${GO_ON}`);
		} else if (decision?.kind === "step-done") {
			if (this.#executing) await session.update(ctx, { mode: { kind: "normal" } });
			await this.finishIfAllDone(ctx);
		} else if (this.#executing && ctx.hasUI) {
			const reason = decision?.kind === "pause" ? decision.reason : aborted ? "interrupted" : "the model failed";
			const isStepDone = watchOf(session.state) && (await currentPlan(session, ctx))?.focus?.state === "done";
			await this.pause(ctx, reason, isStepDone ? "/plan:run" : /question|blocked/.test(reason) ? "Reply" : undefined);
		}
	}

	/** When the last step of an approved plan was done on its own, verifies the plan and archives it. */
	async finishIfAllDone(ctx: ExtensionContext): Promise<void> {
		const current = await currentPlan(this.#session, ctx);
		if (!current?.plan.steps.every(({ state }) => state === "done")) return;
		if (approvalOf(current.workspace, current.file, current.plan).kind === "approved")
			await this.execute(ctx, current.file);
	}

	/** Ends the loop and nothing else: the agent finishes what it is doing, and its claims are still checked. */
	async stop(ctx: ExtensionContext): Promise<boolean> {
		const wasExecuting = this.#executing;
		this.#stopped = this.#active !== undefined;
		if (wasExecuting) await this.#session.update(ctx, { mode: { kind: "normal" } });
		return wasExecuting;
	}

	async pause(ctx: ExtensionContext, reason: string, way = 'Say "continue"'): Promise<void> {
		await this.#session.use(Status).setActivity(ctx, `Paused: ${reason}`);
		await this.#session.tell(ctx, `Plan paused: ${reason}. ${way} to go on, or /plan:stop.`, "warning");
	}

	async close(): Promise<void> {
		this.#idleChecks.abort();
		await this.#end();
		await this.#release();
	}

	get #executing(): boolean {
		return this.#session.state.mode.kind === "executing";
	}

	#recordTools(): void {
		if (this.#written) this.#active?.loop.tracker.record(this.#written);
		this.#written = undefined;
	}

	async #end(): Promise<void> {
		this.#recordTools();
		const active = this.#active;
		this.#active = undefined;
		try {
			await active?.loop.end();
		} finally {
			if (active && !this.#executing) await this.#release();
		}
	}

	async #release(): Promise<void> {
		const held = this.#held;
		this.#held = undefined;
		if (held) await releasePlan(held.workspace, held.file);
	}
}
