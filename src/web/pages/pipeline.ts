// A run as a picture: a column for each stage, and in it each model's state, time and cost.
import { html } from "hono/html";
import type { Run, Stage, Task, Vote } from "../../run/run.ts";
import { storedVote } from "../../service/verdict.ts";
import { dollars, elapsed, type Html, type Tone } from "./parts.ts";

const STAGES: Record<Stage, string> = {
	plan: "Draft",
	synthesize: "Synthesize",
	verify: "Verify",
	repair: "Repair",
	baseline: "Baseline",
	judge: "Judge",
	execute: "Execute",
};
const ON_THE_WAY: Stage[] = ["plan", "synthesize", "verify"];

const TONES: Record<Task["state"], Tone> = { running: "busy", waiting: "warn", done: "good", failed: "bad" };

const GATES: Partial<Record<Run["status"], [string, Tone]>> = {
	awaiting_approval: ["Your turn", "warn"],
	rejected: ["Rejected", "bad"],
	killed: ["Stopped", "plain"],
};

export const taskAnchor = ({ name }: Task): string => `task-${name.replace(/\W+/g, "-")}`;

export function stageName({ stage, round = 1 }: Pick<Task, "stage" | "round">): string {
	return round > 1 ? `${STAGES[stage]} ${round}` : STAGES[stage];
}

/** A verifier's task is done only if its reply could be read. */
export function voteOf({ stage, state, lens = "", text = "" }: Task): Vote | undefined {
	return stage === "verify" && state === "done" ? storedVote(lens, text) : undefined;
}

export function lookOf(task: Task): [string, Tone] {
	const vote = voteOf(task);
	if (vote) return vote.blocking ? ["blocks", "bad"] : vote.sound ? ["sound", "good"] : ["objects", "warn"];
	return [task.state, TONES[task.state]];
}

function node(task: Task): Html {
	const [state, tone] = lookOf(task);
	return html`<a id="node-${taskAnchor(task)}" class="node ${tone}" href="#${taskAnchor(task)}" title="${task.model}">
		<strong>${task.lens ?? (task.stage === "repair" ? "patch" : "one plan")}</strong><span class="state">${state}</span>
		<small>${(task.endedAt || task.state === "running") && elapsed(task.startedAt, task.endedAt)} ${task.usd > 0 && ` · ${dollars(task)}`}</small></a>`;
}

function column(name: string, nodes: Html | Html[]): Html {
	return html`<li id="stage-${name.replace(" ", "-")}"><h3>${name}</h3><div class="nodes">${nodes}</div></li>`;
}

/** Without `withSteps`, the execution is drawn elsewhere. */
export function pipeline({ tasks, status, mode, verification, planFile }: Run, withSteps: boolean): Html {
	const { planning = [], executing = [] } = Object.groupBy(tasks, ({ stage }) =>
		stage === "execute" ? "executing" : "planning",
	);
	const columns = (some: Task[]): Html[] =>
		[...Map.groupBy(some, stageName)].map(([name, same]) => column(name, same.map(node)));
	const waiting = html`<span class="node ahead"><span class="state">waiting</span></span>`;
	const reached = planning.reduce((last, { stage }) => Math.max(last, ON_THE_WAY.indexOf(stage)), -1);
	const ahead =
		status === "running" ? ON_THE_WAY.slice(reached + 1).map((stage) => column(STAGES[stage], waiting)) : [];
	const [decision, tone] =
		planFile || status === "approved" ? ["Approved", "good"] : (GATES[status] ?? [status, "plain"]);
	const gate = verification
		? html`<span class="node ${tone}"><strong>${decision}</strong><small>verdict: ${verification.verdict}</small></span>`
		: waiting;
	const steps = html`<div class="many">${executing.length > 0 ? executing.map(node) : waiting}</div>`;
	return html`<ol id="pipeline" class="pipeline card" aria-label="The pipeline">${columns(planning)}${ahead}
		${mode === "plan" && (verification || status === "running") && column("Gate", gate)}
		${withSteps && (executing.length > 0 || status === "executing") && column("Execute", steps)}</ol>`;
}
