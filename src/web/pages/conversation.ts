// The page of what a run's agents were told, said and did.
import { html } from "hono/html";
import type { Run } from "../../run/run.ts";
import type { Transcript } from "../../service/conversations.ts";
import { shortId } from "../../service/runs.ts";
import { clip, printable } from "../../workspace/text.ts";
import type { Page } from "./layout.ts";
import { type Html, runPage } from "./parts.ts";

const SPEAKERS = { user: "To the agent", assistant: "The agent", tool: "Tool result" };

function section({ name, messages }: Transcript): Html {
	const cards = messages.map(
		({ role, text }) => html`<details class="card" ${role === "assistant" && "open"}><summary>
			<span>${SPEAKERS[role]}</span><span class="muted">${role !== "assistant" && clip(text, 100)}</span></summary>
			<div class="prose"><pre>${printable(text)}</pre></div></details>`,
	);
	return html`<section class="conversation"><h2>Conversation of ${name}</h2>${cards}</section>`;
}

export function conversationPage({ sessionId: id, seq }: Run, transcripts: Transcript[]): Page {
	const title = `The agents of run ${shortId(id)}`;
	const header = html`<header id="head" class="head"><a class="back" href="${runPage(id)}">← The run</a>
		<h1>${title}</h1></header>`;
	return { title, streams: [`/events/${id}?after=${seq}`], main: [header, transcripts.map(section)] };
}
