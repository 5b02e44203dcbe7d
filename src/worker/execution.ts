// Drives the engine with nobody watching: an agent for each step, until the plan is complete or a person is needed.
import { ownCheckout } from "../checkout/checkout.ts";
import { type HandOver, RunCopies } from "../checkout/copy/run-copies.ts";
import type { Shell } from "../checkout/shell.ts";
import { agentShell } from "../models/agent.ts";
import { agentModel } from "../models/agent-model.ts";
import type { Caller } from "../models/caller.ts";
import { slugify } from "../plan/folder.ts";
import { Engine } from "../run/engine.ts";
import { planOf } from "../run/execution.ts";
import { shortId } from "../run/ids.ts";
import type { Job } from "../run/job.ts";
import { executionOf, planFileOf } from "../run/plan-sync.ts";
import type { ReviewerModel } from "../run/reviewer.ts";
import { changesIn, laneIn, stepsToStart, waitOfSteps } from "../run/schedule.ts";
import { Traffic } from "../run/traffic.ts";
import { handOffIn } from "../service/handoff.ts";
import { pullRequestText } from "../service/handoff-report.ts";
import { openService } from "../service/service.ts";
import { driveAgents } from "./agents.ts";
import { runLanes } from "./lanes.ts";

function openCopies({ log, workspace, signal, report }: Job, shell: Shell): Promise<RunCopies> {
	const execution = executionOf(log);
	const plan = planOf(execution);
	return RunCopies.open({
		workspace,
		plan,
		planFile: planFileOf(workspace, log.state),
		folder: log.folder,
		branch: execution.output?.branch ?? `groundwork/${slugify(plan.title || log.state.run.prompt)}-${shortId(log.id)}`,
		shell,
		openPullRequest: execution.openPullRequest,
		earlier: execution.output,
		signal,
		changes: (copy) => changesIn(execution, copy),
		unfinished: (copy) => laneIn(execution, copy)?.unfinished ?? [],
		leftBehind: () => execution.leftBehind,
		onProgress: (detail) => report({ type: "progress", detail }),
		onOutput: (output) => report({ type: "output", output }),
	});
}

function reviewerOf(caller: Caller): ReviewerModel {
	const [role, lens] = ["executor", "reviewer"] as const;
	const [{ contextWindow }] = caller.route(role, lens);
	return { contextWindow, ask: (context) => caller.call({ role, lens, task: lens, context }) };
}

/** A pull request is ready for review only if checks have passed, and nothing is in doubt. */
async function handOverOf({ log, workspace }: Job): Promise<HandOver> {
	const handOff = await handOffIn(await openService(workspace, { via: "worker" }), log);
	const needed = handOff.doubts.flatMap(({ files }) => files ?? []);
	const isDraft = handOff.doubts.length > 0 || handOff.finalChecks.length === 0;
	return { plan: planOf(executionOf(log)), body: pullRequestText(handOff), isDraft, needed };
}

export async function execute(job: Job, caller: Caller): Promise<void> {
	const { log, workspace, signal } = job;
	const execution = executionOf(log);
	const shell = agentShell(workspace.root);
	const model = await agentModel(caller);
	const copies = execution.checkout === "private" ? await openCopies(job, shell) : undefined;
	const shared = { reviewer: () => reviewerOf(caller), traffic: new Traffic() };

	/** The steps, unless they have lanes, and all that follows them. Gives whether the run has halted. */
	async function runInFirstCheckout(): Promise<boolean> {
		const copy = await copies?.get(0);
		const checkout = copy ?? (await ownCheckout(workspace, shell, log.folder));
		const engine = await Engine.open({ ...shared, lease: job, workspace, checkout });

		// The patch shows unfinished work too. A run that is no longer ours cannot say so, and need not.
		const publish = () => copy?.publish().catch(() => {});
		const turn = await driveAgents(job, engine, model, signal).catch(async (error: unknown) => {
			await publish();
			throw error;
		});
		if (turn.kind === "idle" && execution.lanes) return false;
		if (turn.kind !== "finish") await publish();
		await copies?.close();

		if (turn.kind === "wait") await engine.wait(turn.wait);
		if (turn.kind === "finish" && copies) await copies.handOver(await handOverOf(job));
		if (turn.kind === "finish") await engine.finish();
		return true;
	}

	try {
		for (let hasHalted = false; !hasHalted; ) {
			signal.throwIfAborted();
			if (copies && execution.lanes) await runLanes({ ...shared, job, copies, model });

			// A person may have told a step to go on at the last moment.
			await log.refresh();
			if (execution.lanes && stepsToStart(execution, []).length) continue;
			const waiting = execution.lanes && waitOfSteps(execution);
			if (waiting) return await job.report({ type: "waiting", wait: waiting.wait, lane: waiting.step });
			hasHalted = await runInFirstCheckout();
		}
	} catch (error) {
		await copies?.close();
		throw error;
	}
}
