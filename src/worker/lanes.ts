// Runs the steps of a plan side by side. `run/schedule.ts` says which start; this starts them, and looks again whenever
// one ends or a person decides something.
import type { RunCopies } from "../checkout/copy/run-copies.ts";
import type { AgentModel } from "../models/agent-model.ts";
import { stagesOf } from "../plan/graph.ts";
import { Engine, type EngineOptions } from "../run/engine.ts";
import { type Execution, planOf, recordOf } from "../run/execution.ts";
import type { Job } from "../run/job.ts";
import { leaseForLane } from "../run/lease.ts";
import { executionOf, PlanSync } from "../run/plan-sync.ts";
import { isChosen, readySteps } from "../run/readiness.ts";
import { copyFor, laneIn, stepsToStart } from "../run/schedule.ts";
import { driveAgents } from "./agents.ts";

export interface LaneOptions extends Pick<EngineOptions, "reviewer" | "traffic"> {
	job: Job;
	copies: RunCopies;
	model: AgentModel;
}

/** How many copies the steps that are left can use at once. */
function widthOf(execution: Execution): number {
	const isLeft = ({ id }: { id: string }): boolean =>
		recordOf(execution, id).state !== "done" && isChosen(execution, id);
	const widths = stagesOf(planOf(execution).steps).map((stage) => stage.filter(isLeft).length);
	return Math.min(execution.jobs ?? 1, Math.max(...widths));
}

/** Whether a person has stopped the agent, has ticked or blocked its step, or has dropped it or made it need more. */
function isCalledOff(lane: Execution, ready: string[]): boolean {
	const step = lane.lane ?? "";
	const { state, proof, blocked } = recordOf(lane, step);
	const isSetByHand = proof === "hand" || blocked?.by === "person";
	const isOutOfTurn = state === "open" && !ready.includes(step);
	return lane.pause?.kind === "halted" || ((isSetByHand || isOutOfTurn) && lane.isAgentWorking);
}

async function runLane(options: LaneOptions, step: string, copy: number, calledOff: AbortSignal): Promise<void> {
	const { job, copies, model, reviewer, traffic } = options;
	const checkout = await copies.get(copy);
	try {
		const lease = leaseForLane(job, step);
		const engine = await Engine.open({ lease, workspace: job.workspace, checkout, reviewer, traffic });
		await driveAgents(job, engine, model, AbortSignal.any([job.signal, calledOff]));
	} catch (error) {
		if (!calledOff.aborted) throw error;
	} finally {
		// A server that this step has left running would answer another step's check.
		await checkout.close();
	}
}

/** Resolves once no step is running and none can start. After a failure the others finish, and it is then thrown. */
export async function runLanes(options: LaneOptions): Promise<void> {
	const { job, copies } = options;
	const { log, store } = job;
	const planSync = new PlanSync(job, job.workspace);
	const running = new Map<string, AbortController>();
	const failures: unknown[] = [];
	let news = Promise.withResolvers<void>();

	async function start(step: string): Promise<void> {
		const copy = copyFor(executionOf(log), step, [...running.keys()]);
		await job.report({ type: "assigned", step, copy });

		const controller = new AbortController();
		running.set(step, controller);
		void runLane(options, step, copy, controller.signal)
			.catch((error: unknown) => failures.push(error))
			.finally(() => {
				running.delete(step);
				news.resolve();
			});
	}

	async function look(): Promise<void> {
		await planSync.sync();
		const ready = readySteps(executionOf(log));
		for (const [step, controller] of running) if (isCalledOff(executionOf(log, step), ready)) controller.abort();
		for (const step of failures.length ? [] : stepsToStart(executionOf(log), [...running.keys()])) await start(step);
	}

	let seen = executionOf(log).decisions;
	const hear = async (): Promise<void> => {
		await log.refresh();
		if (executionOf(log).decisions !== seen) news.resolve();
		seen = executionOf(log).decisions;
	};
	const unfollow = store.follow(log.id, () => hear().catch(() => {}), log.updates.length);
	const preparing = copies.prepare(widthOf(executionOf(log)));
	for (;;) {
		news = Promise.withResolvers();
		await look().catch((error: unknown) => failures.push(error));
		if (!running.size) break;
		await news.promise;
	}
	unfollow();
	await preparing;
	if (failures.length) throw failures[0];

	// The user is shown the first copy, so that is to have all that has landed.
	if (!laneIn(executionOf(log), 0)?.lane)
		await (await copies.get(0)).catchUp((outcome) => job.report({ type: "caught-up", ...outcome }));
}
