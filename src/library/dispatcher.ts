// Drives any AgentProvider: one job a channel, a poll loop with a time limit, and events. A job that has ended is off
// the books at once, so a late poll delivers nothing; and one that fails here is cancelled there, leaving no orphan.
import { EventEmitter } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ExecResult, PlanArtifact } from "../run/run.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { createPanelProvider } from "./panel-provider.ts";
import type { AgentProvider, ExecuteOpts, LaunchOpts, Phase, PollResult } from "./provider.ts";

export interface DispatchOpts extends Partial<Omit<LaunchOpts, "signal">> {
	prompt: string;
	/** A second job on a channel is refused until the first is decided or has ended. Default: `default`. */
	channel?: string;
	/** How long it may take to reach the gate. Default: 30 minutes. */
	timeoutMs?: number;
}

export interface DispatchHandle {
	sessionId: string;
	url?: string;
}

export interface DispatcherEvents {
	ready: DispatchHandle;
	phase: { sessionId: string; phase: Phase; detail?: string };
	progress: { sessionId: string; detail: string };
	gate: { sessionId: string; plan: PlanArtifact };
	approved: { sessionId: string; plan: PlanArtifact };
	/** Also for a rejection, whose note is the reason. */
	failed: { sessionId: string; reason: string };
	killed: { sessionId: string };
}

interface Job {
	sessionId: string;
	channel: string;
	controller: AbortController;
	timer: NodeJS.Timeout;
	last: PollResult;
}

const DEFAULT_TIMEOUT_MS = 30 * 60_000;
const ENDED: Phase[] = ["approved", "done", "failed", "killed"];

const isAtGate = ({ phase, artifact }: PollResult): boolean => phase === "awaiting_approval" && !!artifact;

export class Dispatcher extends EventEmitter<{ [Name in keyof DispatcherEvents]: [DispatcherEvents[Name]] }> {
	readonly #provider: AgentProvider;
	readonly #pollMs: number;
	readonly #jobs = new Map<string, Job>();
	readonly #channels = new Set<string>();
	#decisions: Promise<unknown> = Promise.resolve();

	/** Without a provider, jobs go to Groundwork's own panel of planners. */
	constructor(provider: AgentProvider = createPanelProvider(), { pollMs = 100 }: { pollMs?: number } = {}) {
		super();
		this.#provider = provider;
		this.#pollMs = pollMs;
	}

	/** Resolves once the job is launched. What becomes of it arrives as events. */
	async dispatch(opts: DispatchOpts): Promise<DispatchHandle | { error: string }> {
		const { channel = "default", timeoutMs = DEFAULT_TIMEOUT_MS, mode = "plan", ...rest } = opts;
		if (this.#channels.has(channel)) return { error: `Channel "${channel}" already has an active job.` };
		this.#channels.add(channel);
		const controller = new AbortController();
		let handle: DispatchHandle;
		try {
			const { ok, reasons } = await this.#provider.checkEligibility();
			if (!ok) throw new Error(`${this.#provider.name} is not eligible: ${reasons.join("; ")}`);
			handle = await this.#provider.launch({ ...rest, mode, signal: controller.signal });
		} catch (error) {
			controller.abort();
			this.#channels.delete(channel);
			return { error: describeError(error) };
		}
		const { sessionId } = handle;
		if (this.#jobs.has(sessionId)) {
			this.#channels.delete(channel);
			return handle;
		}
		const timer = setTimeout(
			() => this.#abandon(job, `The job timed out after ${timeoutMs / 1000} s.`),
			Math.min(timeoutMs, 2 ** 31 - 1),
		);
		const job: Job = { sessionId, channel, controller, timer, last: { phase: "launching" } };
		this.#jobs.set(sessionId, job);
		this.#watch(job, handle).catch((error: unknown) => this.#abandon(job, describeError(error)));
		return handle;
	}

	approve(sessionId: string): Promise<void> {
		const announce = (plan: PlanArtifact) => this.emit("approved", { sessionId, plan });
		return this.#decide(sessionId, () => this.#provider.approve(sessionId), announce);
	}

	reject(sessionId: string, note?: string): Promise<void> {
		const announce = () => this.emit("failed", { sessionId, reason: note || "rejected" });
		return this.#decide(sessionId, () => this.#provider.reject(sessionId, note), announce);
	}

	stop(sessionId: string): Promise<void> {
		return this.#inTurn(async () => {
			const job = this.#release(sessionId);
			job?.controller.abort();
			const { phase } = job?.last ?? (await this.#provider.poll(sessionId));
			if (phase === "killed") return;
			if (ENDED.includes(phase)) throw new GroundworkError("conflict", `Job ${sessionId} is already ${phase}.`);
			await this.#provider.cancel(sessionId);
			this.emit("killed", { sessionId });
		});
	}

	async execute(sessionId: string, opts?: ExecuteOpts): Promise<ExecResult> {
		if (this.#provider.execute) return this.#provider.execute(sessionId, opts);
		throw new GroundworkError("invalid", `${this.#provider.name} cannot execute plans.`);
	}

	async #watch(job: Job, handle: DispatchHandle): Promise<void> {
		const { sessionId } = job;
		this.emit("ready", handle);
		this.#deliver(job, { phase: "running" });
		// The caller gets its handle, and can listen, before any outcome.
		await sleep(0);
		while (this.#jobs.get(sessionId) === job) {
			// A plan at the gate has no time limit and is not given up on an error; another process may decide it.
			const wasAtGate = isAtGate(job.last);
			const polled = this.#provider.poll(sessionId);
			const result = await (wasAtGate ? polled.catch(() => job.last) : polled);
			if (this.#jobs.get(sessionId) !== job) return;
			if (!wasAtGate || !isAtGate(result)) this.#deliver(job, result);
			if (isAtGate(result)) clearTimeout(job.timer);
			await (isAtGate(result) ? sleep(10 * this.#pollMs, undefined, { ref: false }) : sleep(this.#pollMs));
		}
	}

	#deliver(job: Job, result: PollResult): void {
		const { sessionId, last } = job;
		const { phase, detail, artifact: plan } = result;
		job.last = result;
		if (ENDED.includes(phase)) this.#release(sessionId);
		if (phase !== last.phase) this.emit("phase", { sessionId, phase, detail });
		if (phase === "running" && detail && detail !== last.detail) this.emit("progress", { sessionId, detail });
		if (phase === "awaiting_approval" && plan) this.emit("gate", { sessionId, plan });
		if (phase === "approved" && plan) this.emit("approved", { sessionId, plan });
		if (phase === "failed") this.emit("failed", { sessionId, reason: detail ?? phase });
		if (phase === "killed") this.emit("killed", { sessionId });
	}

	async #abandon({ sessionId, controller }: Job, reason: string): Promise<void> {
		if (!this.#release(sessionId)) return;
		controller.abort();
		this.#provider.cancel(sessionId).catch(() => {});
		this.emit("failed", { sessionId, reason });
	}

	#release(sessionId: string): Job | undefined {
		const job = this.#jobs.get(sessionId);
		this.#jobs.delete(sessionId);
		clearTimeout(job?.timer);
		if (job) this.#channels.delete(job.channel);
		return job;
	}

	#decide(sessionId: string, record: () => Promise<void>, announce: (plan: PlanArtifact) => void): Promise<void> {
		return this.#inTurn(async () => {
			const { phase, artifact } = await this.#provider.poll(sessionId);
			if (phase !== "awaiting_approval" || !artifact)
				throw new GroundworkError("conflict", `Job ${sessionId} is ${phase}, not awaiting approval.`);
			const wasWatched = this.#jobs.has(sessionId);
			await record();
			// Unless a poll has announced it meanwhile.
			if (this.#release(sessionId) || !wasWatched) announce(artifact);
		});
	}

	/** Decisions run one at a time, so that of two that race, the second is told. */
	#inTurn(decide: () => Promise<void>): Promise<void> {
		const turn = this.#decisions.then(decide);
		this.#decisions = turn.catch(() => {});
		return turn;
	}
}
