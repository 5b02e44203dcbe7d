// A Pi session's hold on the run of its plan: the lease, the engine and the agent's turns, in the user's own checkout.
import type { AssistantMessage, Context } from "@earendil-works/pi-ai";
import { ownCheckout } from "../checkout/checkout.ts";
import { type Host, piTransport } from "../models/pi-models.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import { planTitle } from "../plan/folder.ts";
import { mintIds } from "../plan/ids.ts";
import { AgentTurns } from "../run/agent-turns.ts";
import { Engine } from "../run/engine.ts";
import type { Report } from "../run/events.ts";
import { recordOf } from "../run/execution.ts";
import type { Way } from "../run/execution-events.ts";
import { shortId } from "../run/ids.ts";
import { isHeldBy, leaseOn } from "../run/lease.ts";
import { runStep } from "../run/prompts.ts";
import { nextOpenStep } from "../run/readiness.ts";
import { readReply } from "../run/replies.ts";
import type { ReviewerModel } from "../run/reviewer.ts";
import { isInPi } from "../run/state.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { isApprovedFor, requireExecutable, takeRun, targetOfFile } from "./execute.ts";
import { decide, nextLease } from "./launch.ts";
import { progressIn, requireFree, runOfPlan } from "./plans.ts";
import { plainRequest } from "./request.ts";
import type { Service } from "./service.ts";

export interface AttendOptions {
	way: Way;
	/** Whether the user has just said to execute. Otherwise the run keeps its status, be that stopped. */
	isStart: boolean;
	/** What they asked for, if they said: only these steps or, with null, all. Otherwise an earlier choice holds. */
	steps?: string | null;
	/** The session, for its model. */
	host: Host;
	/** Told of each event that this session reports, once it is in the log. */
	onReport?(report: Report): void;
}

const REVIEW_MS = 300_000;

/** The closed list of what a user may type without making the run wait at the end of the step. */
const CONTINUE = /^(continue|go on|계속)[.!]?$/i;

/** Whether the agent's claims count although the plan is not being executed: it is approved, and steps are left. */
export async function isUnderWay(service: Service, file: string, isPinned: boolean): Promise<boolean> {
	const target = await targetOfFile(service, file);
	const { done, total } = progressIn(service, target.plan, target.log).progress;
	return done < total && (isPinned || isApprovedFor(service, target));
}

/** Whether it can be run with no review: it is approved as it stands, and its work is not in a worktree. */
export async function isReadyToRun(service: Service, file: string): Promise<boolean> {
	const plan = readPlan(service.workspace, file);
	const log = await runOfPlan(service, file, plan);
	return isApprovedFor(service, { file, plan, log }) && log?.state.execution?.checkout !== "private";
}

/** Whether all its steps are done in the user's checkout, and only the verification is left. */
export async function needsFinishing(service: Service, file: string): Promise<boolean> {
	const target = await targetOfFile(service, file);
	const { done, total } = progressIn(service, target.plan, target.log).progress;
	return done === total && target.log?.status !== "done" && isReadyToRun(service, file);
}

/** Whether its run waits for a person, and has lost the Pi session that it was executed in. */
export async function waitsForItsSession(service: Service, file: string): Promise<boolean> {
	const log = await runOfPlan(service, file);
	return log?.status === "needs_input" && isInPi(log.state) && !log.holder;
}

/** Stops the plan's run if this process holds it, and says whether it did. */
export async function stopRunInPi(service: Service, file: string): Promise<boolean> {
	const log = await runOfPlan(service, file);
	return log?.holder?.pid === process.pid && log.append({ type: "stopped", by: service.by });
}

async function takeLease(
	service: Service,
	file: string,
	{ way, isStart, steps, host }: AttendOptions,
): Promise<RunLog> {
	const target = await targetOfFile(service, file);
	const { log } = target;
	requireFree(service, log);
	if (log?.state.execution?.checkout === "private") {
		const advice = `\`groundwork discard ${shortId(log.id)}\` sets that run aside.`;
		throw new GroundworkError("conflict", `This plan is executed in a worktree, so no step counts here. ${advice}`);
	}
	if (log?.state.execution && log.status !== "done" && !isStart) {
		await log.reap();
		await decide(service, log, { type: "held", ...nextLease(log), way }, "attend to");
		return log;
	}

	// A pinned step may be worked on before approval. Its claim then waits for that.
	if (isStart || isApprovedFor(service, target)) await requireExecutable(service, target, "own");
	const plan = await editPlan(service.workspace, file, mintIds);
	const model = host.model && `${host.model.provider}/${host.model.id}`;
	const request = () => plainRequest(service.workspace, planTitle(plan, file), model);
	return takeRun(
		service,
		{ ...target, plan },
		{ way, checkout: "own", steps: steps ?? undefined, isNew: steps === null },
		request,
	);
}

function billFor({ usage, provider, model }: AssistantMessage): Report {
	const { input, output, cacheRead, cacheWrite, cost } = usage;
	const promptTokens = input + cacheRead + cacheWrite;
	const unpriced = cost.total === 0 && promptTokens > 0;
	return {
		type: "reply",
		call: "",
		task: "",
		model: `${provider}/${model}`,
		cost: { usd: cost.total, promptTokens, completionTokens: output, cachedTokens: cacheRead, unpriced },
	};
}

export class Attendance {
	readonly engine: Engine;
	readonly turns: AgentTurns;
	/** Whether the run was stopped already when this session took it up. */
	readonly wasStopped: boolean;
	readonly #service: Service;
	#continuations: number;
	readonly #lease: { attempt: number };

	private constructor(service: Service, engine: Engine, lease: { attempt: number }) {
		this.#service = service;
		this.#lease = lease;
		this.engine = engine;
		this.turns = new AgentTurns(engine);
		this.wasStopped = this.log.status === "killed";
		this.#continuations = engine.execution.continuations;
	}

	static async begin(service: Service, file: string, options: AttendOptions): Promise<Attendance> {
		const { store, workspace } = service;
		// Finding a plan's run may have to take the lock itself, but only the first time.
		await targetOfFile(service, file);
		const log = await store.exclusively(workspace.id, () => takeLease(service, file, options));

		const held = { attempt: log.state.attempt };
		const report = async (event: Report): Promise<void> => {
			await leaseOn(log, held.attempt).report(event);
			options.onReport?.(event);
		};
		const reviewer = (signal?: AbortSignal): ReviewerModel => {
			const model = piTransport(options.host, log.id)(workspace.settings.ultraplanModels.reviewer);
			const ask = async (context: Context): Promise<AssistantMessage> => {
				const limit = AbortSignal.timeout(REVIEW_MS);
				const message = await model.send(context, {
					signal: AbortSignal.any([limit, ...(signal ? [signal] : [])]),
					onData() {},
				});
				await report(billFor(message));
				return message;
			};
			return { contextWindow: model.contextWindow, ask };
		};
		try {
			const engine = await Engine.open({
				lease: { log, report },
				workspace,
				checkout: await ownCheckout(workspace, service.shell, log.folder),
				reviewer,
			});
			return new Attendance(service, engine, held);
		} catch (error) {
			await log.append({ type: "released", attempt: held.attempt });
			throw error;
		}
	}

	get log(): RunLog {
		return this.engine.lease.log;
	}

	get isHeld(): boolean {
		return isHeldBy(this.log, this.#lease.attempt);
	}

	get isAgentWorking(): boolean {
		return this.engine.execution.isAgentWorking;
	}

	isDone(step: string): boolean {
		return recordOf(this.engine.execution, step).state === "done";
	}

	/** Tells when another screen has stopped the run or said to go on. Gives the function that ends this. */
	follow(listener: (news: "stopped" | "continued") => void): () => void {
		const look = async (): Promise<void> => {
			await this.log.refresh();
			const { continuations } = this.engine.execution;
			const isContinued = continuations > this.#continuations;
			this.#continuations = continuations;
			if (this.log.status === "killed" || !this.isHeld) listener("stopped");
			else if (isContinued) listener("continued");
		};
		return this.#service.store.follow(this.log.id, () => look().catch(() => {}), this.log.updates.length);
	}

	/** The user has said here to go on with the run that waits. */
	async goOn(): Promise<void> {
		this.#continuations++;
		if (!(await this.log.append({ type: "continued", by: this.#service.by }))) this.#continuations--;
	}

	/** The session's mode has changed, and with it how far the agent is kept going. */
	async setWay(way: Way): Promise<void> {
		if (JSON.stringify(way) === JSON.stringify(this.engine.execution.way)) return;
		await decide(this.#service, this.log, { type: "held", ...nextLease(this.log), way }, "attend to");
		this.#lease.attempt = this.log.state.attempt;
	}

	/** `pinned` is the step that the session is for, if it is for one. */
	startTurn(pinned: string | undefined): Promise<void> {
		return this.turns.start(pinned ?? nextOpenStep(this.engine.execution));
	}

	async hearUser(text: string): Promise<void> {
		await this.engine.lease.report({ type: "user-spoke", isContinue: CONTINUE.test(text.trim()) });
	}

	/** A reply that broke off is paid for, and counts for nothing else. */
	async hearAgent(message: AssistantMessage): Promise<void> {
		await this.engine.lease.report(billFor(message));
		const reply = readReply(message);
		if (reply) await this.turns.hear(reply);
	}

	/** The message that sets the agent to work after a person has said to. `isNew`: it has not spoken in this session. */
	openingFor(step: string | undefined, isNew: boolean): Promise<string> {
		const { execution, planName } = this.engine;
		if ((this.turns.hasInstructions && !isNew) || (!step && execution.followUp)) return this.turns.takePrompt(step);
		const isWholePlan = execution.way.kind === "session" && !execution.way.only;
		return this.turns.takePrompt(
			step,
			step && !isWholePlan ? runStep(execution, step) : `Execute the approved plan in ${planName}.`,
		);
	}

	/** Lets go of the run. One that is at work is `paused` by the user's choice, or else interrupted. */
	async release(how: "paused" | "interrupted"): Promise<void> {
		this.engine.checker.abortBefore();
		await this.log.refresh();
		if (!this.isHeld) return;
		try {
			await this.turns.stop(how === "paused" ? "completed" : "lost");
			const { next } = this.engine;
			if (how === "paused" && this.log.status === "executing")
				await this.engine.wait(next.kind === "wait" ? next.wait : { kind: "paused" });
		} finally {
			await this.log.append({ type: "released", attempt: this.#lease.attempt });
		}
	}
}

/** Gives a plan that has no run one that waits, so that a step can have its session before any work is done. */
export async function ensureRun(service: Service, file: string, host: Host): Promise<void> {
	if ((await runOfPlan(service, file))?.state.execution || !(await isUnderWay(service, file, true))) return;
	const attendance = await Attendance.begin(service, file, {
		way: { kind: "session", manual: true },
		isStart: false,
		host,
	});
	await attendance.release("paused");
}
