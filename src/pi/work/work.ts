// Passes Pi's events to the engine, and does in this session what the engine leaves to it. Claims count whenever the
// agent may change files and has an approved plan or a pinned step; only while executing is it also kept going.
import type {
	AgentSettledEvent,
	BeforeAgentStartEventResult,
	BoundaryResult,
	BoundaryState,
	ExtensionContext,
	MessageEndEvent,
	MessageStartEvent,
	SessionBoundaryDraft,
	ToolCallEvent,
	ToolCallEventResult,
	ToolResultEvent,
	TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import type { ToolOutcome } from "../../run/agent-turns.ts";
import type { Turn } from "../../run/engine.ts";
import type { Wait } from "../../run/execution-events.ts";
import type { StepReport } from "../../run/report-tool.ts";
import { type Attendance, isUnderWay, needsFinishing, waitsForItsSession } from "../../service/attendance.ts";
import { Bystander } from "../../service/bystander.ts";
import { handOffIn } from "../../service/handoff.ts";
import { replan } from "../../service/planning-prompts.ts";
import { planProgress, viewRun } from "../../service/plans.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { displayPath } from "../../workspace/paths.ts";
import { adoptPlan, currentPlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import { hasSpoken, replyOf, textOf } from "../reply.ts";
import { serviceOf } from "../service.ts";
import type { Session } from "../session.ts";
import { isReadOnly, watchOf } from "../state.ts";
import { type Chosen, GO_ON, Hold, wayOf } from "./hold.ts";
import { completionText, pauseText } from "./notes.ts";

function message(what: string, content: string): SessionBoundaryDraft & { type: "custom_message" } {
	return { type: "custom_message", customType: `groundwork-${what}`, content, display: true };
}

export class Work {
	readonly #session: Session;
	readonly #hold: Hold;
	#hasToldUndoIsOff = false;
	/** Set for a prompt during which the plan's run is not this session's. */
	#bystander?: Bystander;

	constructor(session: Session) {
		this.#session = session;
		this.#hold = session.use(Hold);
	}

	/** Leaves plan mode and executes an approved plan in this session. With `focus`, that step alone. */
	async execute(ctx: ExtensionContext, file: string, focus?: string, steps?: Chosen): Promise<void> {
		await adoptPlan(this.#session, ctx, file);
		const attendance = await this.#hold.start(ctx, file, { kind: "session", only: focus }, steps);
		await this.#session.update(ctx, { mode: { kind: "executing", since: Date.now() }, focus });
		await this.take(ctx, attendance, await this.advance(attendance));
	}

	/** When a person has ticked the last step of an approved plan, verifies the plan and archives it. */
	async finishIfAllDone(ctx: ExtensionContext): Promise<void> {
		const current = await currentPlan(this.#session, ctx);
		if (current && (await needsFinishing(current.service, current.file))) await this.execute(ctx, current.file);
	}

	/** Goes on as far as can be done without the agent. A stop meanwhile leaves nothing to do. */
	async advance(attendance: Attendance): Promise<Turn> {
		const { signal } = this.#hold;
		try {
			return await attendance.engine.advance(signal);
		} catch (error) {
			if (signal.aborted || !attendance.isHeld) return { kind: "idle" };
			await this.#hold.release("interrupted");
			throw error;
		}
	}

	/** Does what the engine has left to this session. */
	async take(ctx: ExtensionContext, attendance: Attendance, turn: Turn): Promise<void> {
		const session = this.#session;
		if (this.#hold.attendance !== attendance) return;

		if (turn.kind === "finish") return this.#finish(ctx, attendance);
		if (turn.kind === "wait") await this.#wait(ctx, attendance, turn.wait);
		if (turn.kind === "prompt" && this.#isDriving(ctx)) {
			if (!this.isSessionOf(ctx, attendance, turn.step)) return session.dispatch(`/plan:run ${GO_ON}`);
			return session.prompt("execute", await attendance.openingFor(turn.step, !hasSpoken(ctx)));
		}

		const isStopped = attendance.log.status === "killed";
		if (isStopped && this.#isExecuting) await session.update(ctx, { mode: { kind: "normal" } });
		if (!this.#isDriving(ctx) && !attendance.isAgentWorking) await this.#hold.release("paused");
	}

	/** Whether the agent of this session is the one to do `step`. */
	isSessionOf(ctx: ExtensionContext, attendance: Attendance, step: string | undefined): boolean {
		const { way, conversations } = attendance.engine.execution;
		if (way.kind !== "sessions" || step === undefined) return true;
		const own = conversations[step];
		const isElsewhere = own && !own.isUnattended && own.file !== ctx.sessionManager.getSessionFile();
		return this.#session.state.focus === step && !isElsewhere;
	}

	/** Says why the run waits, and how to go on. */
	async pause(ctx: ExtensionContext, attendance: Attendance): Promise<void> {
		const run = viewRun(await serviceOf(this.#session, ctx), attendance.log);
		const { focus } = this.#session.state;
		const isStepDone = !!watchOf(this.#session.state) && !!focus && attendance.isDone(focus);
		if (run.waiting) await this.#session.tell(ctx, pauseText(run, isStepDone), "warning");
	}

	async onChange(ctx: ExtensionContext): Promise<void> {
		const { attendance } = this.#hold;
		if (!attendance) return this.#rejoin(ctx);
		const { state } = this.#session;

		// Outside plan mode, an agent that is at work finishes its turn, and its claims are still checked.
		const staysOn = this.#isExecuting || (attendance.isAgentWorking && !isReadOnly(state));
		if (staysOn && attendance.isHeld) await attendance.setWay(wayOf(state, ctx));
		else await this.#hold.release("paused");
	}

	async onStart(ctx: ExtensionContext): Promise<BeforeAgentStartEventResult | undefined> {
		this.#bystander = undefined;
		const content = await (await this.#attend(ctx))?.turns.takeNotices();
		return content ? { message: message("check", content) } : undefined;
	}

	async onTurnStart(): Promise<void> {
		await this.#hold.attendance?.startTurn(this.#session.state.focus);
	}

	async onMessageStart({ message: said }: MessageStartEvent): Promise<void> {
		if (said.role === "user") await this.#working?.hearUser(textOf(said.content));
	}

	async onMessageEnd({ message: said }: MessageEndEvent): Promise<undefined> {
		if (said.role === "assistant") await this.#working?.hearAgent(said);
	}

	async onToolCall({ toolName }: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		if (!this.#working) this.#bystander?.beforeTool();
		// A change that could not be recorded could not be undone either.
		const refusal = await this.#working?.turns
			.beforeTool(toolName, ctx.signal)
			.catch((error: unknown) => ({ text: describeError(error), terminate: true }));
		return refusal && { block: true, reason: refusal.text, terminate: refusal.terminate };
	}

	onToolResult({ toolName, input, isError }: ToolResultEvent): undefined {
		this.#working?.turns.afterTool(toolName, input, isError);
	}

	async report(report: StepReport, signal: AbortSignal | undefined): Promise<ToolOutcome> {
		if (!this.#working) throw new Error("No plan is being executed here, so there is nothing to report on.");
		return this.#working.turns.report(report, signal);
	}

	async onTurnEnd(event: TurnEndEvent, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		const takenBack = await this.#bystander?.afterTools();
		if (takenBack) return { entries: [...event.entries, message("check", takenBack)] };

		const attendance = this.#working;
		if (!attendance || !replyOf(event)) return undefined;
		const notices = await attendance.turns.endReply(ctx.signal).catch((error: unknown) => {
			if (!ctx.signal?.aborted) throw error;
		});

		const { pause } = attendance.engine.execution;
		if (pause?.kind !== "replan" || attendance.log.status === "killed")
			return notices ? { entries: [...event.entries, message("check", notices)] } : undefined;

		// The same agent goes straight on to revise the plan.
		await this.#session.update(ctx, { mode: { kind: "planning" }, focus: undefined });
		this.#session.use(Drafts).expectRevision();
		const request = message("replan", replan(attendance.engine.planName, pause.reason));
		return { continue: true, entries: [...event.entries, request] };
	}

	async onBeforeSettle(event: BoundaryState, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		const { attendance } = this.#hold;
		if (!attendance || event.outcome !== "completed" || event.continue || !ctx.hasUI) return undefined;

		const { next } = attendance.engine;
		if (next.kind !== "prompt" || !this.isSessionOf(ctx, attendance, next.step)) return undefined;
		const what = attendance.turns.hasInstructions ? "check" : "continue";
		return { continue: true, entries: [...event.entries, message(what, await attendance.turns.takePrompt(next.step))] };
	}

	async onSettled({ aborted }: AgentSettledEvent, ctx: ExtensionContext): Promise<void> {
		const { attendance } = this.#hold;
		if (!attendance) return;
		try {
			await attendance.turns.stop(aborted ? "aborted" : "error");
		} catch (error) {
			await this.#hold.release("interrupted").catch(() => {});
			throw error;
		}

		const { off } = attendance.turns.tools.tracker;
		if (off && !this.#hasToldUndoIsOff) await this.#session.tell(ctx, `Undo is off: ${off}.`, "warning");
		this.#hasToldUndoIsOff ||= off !== undefined;

		const wasDriving = this.#isDriving(ctx);
		const wasStoppedBefore = attendance.wasStopped;
		await this.take(ctx, attendance, await this.advance(attendance));
		if (!wasDriving && wasStoppedBefore && ctx.hasUI) await this.finishIfAllDone(ctx);
	}

	close(): Promise<void> {
		return this.#hold.release("interrupted");
	}

	get #isExecuting(): boolean {
		return this.#session.state.mode.kind === "executing";
	}

	#isDriving(ctx: ExtensionContext): boolean {
		return this.#isExecuting && ctx.hasUI;
	}

	/** The hold, while it counts the agent as at work. A reply that was asked for before that is none of the run's. */
	get #working(): Attendance | undefined {
		const { attendance } = this.#hold;
		return attendance?.isAgentWorking ? attendance : undefined;
	}

	/** After `/reload` or a restart, a run that waits in this session goes on here, whichever screen answers it. */
	async #rejoin(ctx: ExtensionContext): Promise<void> {
		const current = this.#isDriving(ctx) ? await currentPlan(this.#session, ctx) : undefined;
		if (current && (await waitsForItsSession(current.service, current.file)))
			await this.#hold.attend(ctx, current.file);
	}

	/** Takes up the run of the session's plan, if what the agent is about to do can count for it. */
	async #attend(ctx: ExtensionContext): Promise<Attendance | undefined> {
		const session = this.#session;
		if (this.#hold.attendance || isReadOnly(session.state)) return this.#hold.attendance;

		const current = await currentPlan(session, ctx);
		if (!current && this.#isExecuting) {
			await session.tell(ctx, `${session.state.plan} is gone, so its execution has ended.`, "warning");
			await session.update(ctx, { mode: { kind: "normal" }, focus: undefined });
		}
		if (!current) return undefined;

		const { service, file, plan, focus } = current;
		const status = this.#isExecuting && (await planProgress(service, file, plan)).run?.status;
		if (status === "killed" || status === "done") await session.update(ctx, { mode: { kind: "normal" } });
		if (!this.#isExecuting && !(await isUnderWay(service, file, !!focus))) return undefined;

		try {
			return await this.#hold.attend(ctx, file);
		} catch (error) {
			this.#bystander = new Bystander(service, file);
			// That a plan which is merely loaded here is being executed elsewhere is no fault of this prompt.
			if (!this.#isExecuting && !focus && error instanceof GroundworkError && error.kind === "conflict")
				return undefined;
			if (this.#isExecuting) await session.update(ctx, { mode: { kind: "normal" } });
			throw error;
		}
	}

	async #wait(ctx: ExtensionContext, attendance: Attendance, wait: Wait): Promise<void> {
		const session = this.#session;
		await attendance.engine.wait(wait);
		if (!ctx.hasUI) return;

		if (wait.kind === "review") return session.dispatch(`/plan:run ${GO_ON}`);
		// Only a pinned step that is done leaves an execution with nothing in particular to wait for.
		if (wait.kind === "paused" && this.#isExecuting) return session.update(ctx, { mode: { kind: "normal" } });
		if (this.#isExecuting || wait.kind === "approval") await this.pause(ctx, attendance);
		if (wait.kind === "chosen-done" && this.#isExecuting) await session.update(ctx, { mode: { kind: "normal" } });
		if (wait.kind === "approval") session.dispatch("/plan:review");
	}

	async #finish(ctx: ExtensionContext, attendance: Attendance): Promise<void> {
		const session = this.#session;
		const { engine, log } = attendance;
		this.#hold.handOver();
		await engine.finish().finally(() => attendance.release("interrupted"));

		const service = await serviceOf(session, ctx);
		const { file } = engine.planSync;
		await session.update(ctx, {
			mode: { kind: "normal" },
			plan: displayPath(service.workspace.root, file),
			focus: undefined,
		});
		const handOff = await handOffIn(service, log);
		const isClean = !handOff.problems.length && !handOff.doubts.length;
		await session.tell(
			ctx,
			completionText(service.workspace, viewRun(service, log), handOff),
			isClean ? "info" : "warning",
		);
	}
}
