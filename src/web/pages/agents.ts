// The agents of a background run: what each is doing and has cost, and the buttons for one of them.
import { html } from "hono/html";
import type { Run, RunAgent } from "../../run/run.ts";
import { printable } from "../../workspace/text.ts";
import { inlineMarkdown } from "./markdown.ts";
import { action, actionWithNote, type Content, conversationPage, dollars, elapsed, type Html } from "./parts.ts";

function button(id: string, { number, activity }: RunAgent, name: RunAgent["actions"][number]): Html {
	const body = { step: number };
	if (name === "stop") return action("Stop agent", `/stop/${id}`, body, "danger", `stop-${number}`);
	if (name === "retry") return action("Retry", `/retry/${id}`, body, "", `retry-${number}`);

	const isAnswer = name === "answer";
	return actionWithNote({
		// The same for both, so that what is being typed stays when the agent comes to wait.
		id: `tell-${number}`,
		label: isAnswer ? "Answer" : "Steer",
		title: `What should the agent of step ${number} know?`,
		help: isAnswer
			? printable(activity)
			: "It hears this before its next reply, and its step is not done until it has.",
		url: `/${name}/${id}`,
		body,
		field: "text",
		submit: "Send",
		style: "primary",
		openerStyle: isAnswer ? "primary" : "",
	});
}

function row({ sessionId: id, steps }: Run, agent: RunAgent): Html {
	const { number, title, state, activity, startedAt, actions } = agent;
	const look =
		steps[number - 1]?.conversation && html`<a class="button" href="${conversationPage(id, number)}">Look</a>`;
	return html`<li id="agent-${number}" class="${state === "waiting" ? "warn" : "busy"}">
		<div><strong>${number}. ${inlineMarkdown(title)}</strong>
		<small>${state !== "waiting" && startedAt && elapsed(startedAt)} ${agent.usd > 0 && dollars(agent)}</small>
		<p class="${state}">${printable(activity)}</p></div>
		<div class="buttons">${look}${actions.map((name) => button(id, agent, name))}</div></li>`;
}

export function agentsView(run: Run): Content {
	const rows = run.agents.map((agent) => row(run, agent));
	return rows.length > 0 && html`<section id="agents"><h2>Agents</h2><ul class="agents card">${rows}</ul></section>`;
}
