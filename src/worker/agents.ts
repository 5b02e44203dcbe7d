// Sets unattended agents to work for an engine: briefs them, and prompts them until it needs something else.
import path from "node:path";
import { type Agent, startAgent } from "../models/agent.ts";
import type { AgentModel } from "../models/agent-model.ts";
import { AgentTurns } from "../run/agent-turns.ts";
import { focusedStep, rules, stepBrief, unattended } from "../run/brief.ts";
import type { Engine, Turn } from "../run/engine.ts";
import { planOf, stepOf, VERIFICATION } from "../run/execution.ts";
import type { Job } from "../run/job.ts";
import { progressOf } from "../run/progress.ts";
import { runStep } from "../run/prompts.ts";

/** All that a new agent is told. Without a step, it is there for what follows the last. */
function brief({ execution, planName }: Engine, id: string | undefined): string {
	const step = stepOf(execution, id);
	const isOneOfSeveral = execution.lane !== undefined && execution.jobs !== 1;
	return [
		step && runStep(execution, step.id),
		stepBrief({ name: planName, plan: planOf(execution), steps: progressOf(execution) }, step?.number),
		step && focusedStep({ ...step, state: "open" }, "act"),
		unattended(execution.checkout, isOneOfSeveral),
		rules({ hasTool: true, isStepwise: true }),
	]
		.filter(Boolean)
		.join("\n\n");
}

/** Gives the first turn that is not an agent's. Rejects if `signal` aborts, or the model fails for good. */
export async function driveAgents(job: Job, engine: Engine, model: AgentModel, signal: AbortSignal): Promise<Turn> {
	const { log, workspace } = job;
	const turns = new AgentTurns(engine);

	/** A step's agent goes on with the conversation that it has had, in whichever process. */
	async function agentFor(step: string | undefined): Promise<Agent> {
		const of = step ?? VERIFICATION;
		const known = engine.execution.conversations[of];
		const folder = path.join(log.folder, "conversations");
		const conversation = { file: known?.isUnattended ? known.file : undefined, folder, project: workspace.root };

		const { checkout, lease } = engine;
		const agent = await startAgent({ model, lane: lease.lane, checkout, step, turns, conversation, signal });
		await log.append({
			type: "conversation",
			by: "groundwork",
			of,
			conversation: { file: agent.file, isUnattended: true },
		});
		return agent;
	}

	try {
		let turn = await engine.advance(signal);
		while (turn.kind === "prompt") {
			// The check that comes before the step runs while its agent starts.
			engine.checker.startBefore(turn.step);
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
		return turn;
	} catch (error) {
		// Other agents may go on, and must not wait for this one's commands. A run that is no longer ours cannot say so.
		await turns.stop("lost").catch(() => {});
		throw error;
	} finally {
		engine.checker.abortBefore();
	}
}
