// Drives the engine with nobody watching: an agent for each step, until the plan is complete or a person is needed.
import path from "node:path";
import { type HandOver, ownCheckout } from "../checkout/checkout.ts";
import { PrivateCopy } from "../checkout/copy/private-copy.ts";
import type { Shell } from "../checkout/shell.ts";
import { type Agent, agentShell, startAgent } from "../models/agent.ts";
import { agentModel } from "../models/agent-model.ts";
import type { Caller } from "../models/caller.ts";
import { slugify } from "../plan/folder.ts";
import { AgentTurns } from "../run/agent-turns.ts";
import { focusedStep, rules, stepBrief, unattended } from "../run/brief.ts";
import { Engine } from "../run/engine.ts";
import { allChanges, planOf, stepOf, VERIFICATION } from "../run/execution.ts";
import { shortId } from "../run/ids.ts";
import type { Job } from "../run/job.ts";
import { executionOf, planFileOf } from "../run/plan-sync.ts";
import { progressOf } from "../run/progress.ts";
import { runStep } from "../run/prompts.ts";
import type { ReviewerModel } from "../run/reviewer.ts";
import { handOffIn } from "../service/handoff.ts";
import { pullRequestText } from "../service/handoff-report.ts";
import { openService } from "../service/service.ts";

function openPrivateCopy({ log, workspace, signal, report }: Job, shell: Shell): Promise<PrivateCopy> {
	const execution = executionOf(log);
	const plan = planOf(execution);
	return PrivateCopy.open({
		workspace,
		plan,
		planFile: planFileOf(workspace, log.state),
		folder: log.folder,
		branch: execution.output?.branch ?? `groundwork/${slugify(plan.title || log.state.run.prompt)}-${shortId(log.id)}`,
		shell,
		openPullRequest: execution.openPullRequest,
		earlier: execution.output,
		signal,
		changes: () => allChanges(execution),
		onProgress: (detail) => report({ type: "progress", detail }),
		onOutput: (output) => report({ type: "output", output }),
	});
}

/** All that a new agent is told. Without a step, it is there for what follows the last. */
function brief({ execution, planName }: Engine, id: string | undefined): string {
	const step = stepOf(execution, id);
	return [
		step && runStep(execution, step.id),
		stepBrief({ name: planName, plan: planOf(execution), steps: progressOf(execution) }, step?.number),
		step && focusedStep({ ...step, state: "open" }, "act"),
		unattended(execution.checkout),
		rules({ hasTool: true, isStepwise: true }),
	]
		.filter(Boolean)
		.join("\n\n");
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
	const { log, workspace } = job;
	const failure = new AbortController();
	const signal = AbortSignal.any([job.signal, failure.signal]);
	const models = await agentModel(caller, (error) => failure.abort(error));

	const shell = agentShell(workspace.root);
	const copy = executionOf(log).checkout === "private" ? await openPrivateCopy(job, shell) : undefined;
	const checkout = copy ?? (await ownCheckout(workspace, shell, log.folder));
	const engine = await Engine.open({ lease: job, workspace, checkout, reviewer: () => reviewerOf(caller) });
	const turns = new AgentTurns(engine);

	/** A step's agent goes on with the conversation that it has had, in whichever process. */
	async function agentFor(step: string | undefined): Promise<Agent> {
		const of = step ?? VERIFICATION;
		const known = engine.execution.conversations[of];
		const folder = path.join(log.folder, "conversations");
		const conversation = { file: known?.isUnattended ? known.file : undefined, folder, project: workspace.root };

		const agent = await startAgent({ ...models, checkout, step, turns, conversation, signal });
		await log.append({
			type: "conversation",
			by: "groundwork",
			of,
			conversation: { file: agent.file, isUnattended: true },
		});
		return agent;
	}

	let turn = await engine.advance(signal);
	try {
		while (turn.kind === "prompt") {
			const agent = await agentFor(turn.step);
			try {
				await agent.prompt(await turns.takePrompt(turn.step, agent.isNew ? brief(engine, turn.step) : undefined));
			} finally {
				agent.dispose();
			}
			// A reply that ended in neither a stop nor a failure of ours must not leave the agent counted as working.
			await turns.stop("error");
			turn = await engine.advance(signal);
		}
	} finally {
		engine.checker.abortBefore();
		// The patch shows unfinished work too. A run that is no longer ours cannot say so, and need not.
		if (turn.kind !== "finish") await copy?.publish().catch(() => {});
		await copy?.close().catch(() => {});
	}

	if (turn.kind === "wait") await engine.wait(turn.wait);
	if (turn.kind === "finish") await engine.finish(copy && (await handOverOf(job)));
}
