// What a person does to one agent of a background run while the others go on: answer it, steer it, stop it or retry it.
import { executionOf } from "../run/plan-sync.ts";
import type { Run, RunAgent } from "../run/run.ts";
import type { RunLog } from "../run/store.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { listSome } from "../workspace/text.ts";
import { resumeRun } from "./execute.ts";
import { requireWords } from "./gate.ts";
import { decide, refusal } from "./launch.ts";
import { summarizeRun, viewRun } from "./plans.ts";
import { openRun, stopRun } from "./runs.ts";
import type { Service } from "./service.ts";

/** The agents that need a person or, given a step's number, the one of that step if it does. */
export function waitingAgents(service: Service, log: RunLog, number?: number): RunAgent[] {
	const waiting = summarizeRun(service, log).agents.filter(({ state }) => state === "waiting");
	return waiting.filter((agent) => number === undefined || agent.number === number);
}

/** A worker that is at work reads the decision in the log. Otherwise one is started, for the steps that can now go on. */
export async function carryOn(service: Service, log: RunLog): Promise<Run> {
	await log.refresh();
	return log.holder ? viewRun(service, log) : resumeRun(service, log.id, { othersWait: true });
}

function requireAgent(service: Service, log: RunLog, number: number, verb: "steer" | "stop"): RunAgent {
	const { agents } = summarizeRun(service, log);
	const agent = agents.find((each) => each.number === number);
	if (agent?.actions.includes(verb) || (agent?.state === "waiting" && verb === "steer")) return agent;
	if (log.status !== "executing") throw refusal(log, `${verb} an agent of`);

	const others = agents.filter(({ actions }) => actions.includes(verb)).map((each) => String(each.number));
	const advice = others.length ? ` Steps at work: ${listSome(others, 16)}.` : "";
	throw new GroundworkError("conflict", `No agent is at work on step ${number}.${advice}`);
}

/** The agent hears it after the reply or the command that is under way, and its step is not done before it has. */
export async function steerAgent(service: Service, id: string, number: number, words: string): Promise<Run> {
	const log = await openRun(service, id);
	const text = requireWords(words);
	const { step } = requireAgent(service, log, number, "steer");
	await decide(service, log, { type: "steered", step, text }, "steer");
	return carryOn(service, log);
}

/** Its work stays in its copy. Where the steps run one by one, this stops the run. */
export async function stopAgent(service: Service, id: string, number: number): Promise<Run> {
	const log = await openRun(service, id);
	const { step } = requireAgent(service, log, number, "stop");
	if (!executionOf(log).lanes) return stopRun(service, id);
	await decide(service, log, { type: "halted", step }, "stop");
	return viewRun(service, log);
}

export async function retryAgents(service: Service, log: RunLog, agents: RunAgent[]): Promise<Run> {
	for (const { step } of agents) await decide(service, log, { type: "retried", step }, "retry");
	return carryOn(service, log);
}
