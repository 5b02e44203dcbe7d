// A run's hand-off: its report, and the buttons for what may be done with the work.
import { html } from "hono/html";
import type { HandOff } from "../../service/handoff.ts";
import { describeUnsure, headlineOf, type Item, sectionsOf, TONE_MARKS } from "../../service/handoff-report.ts";
import { printable } from "../../workspace/text.ts";
import { action, actionWithNote, type Content, type Html } from "./parts.ts";

export function itemView({ tone, text, notes = [], quote = [] }: Item): Html {
	return html`<li class="item"><span class="${tone}" aria-hidden="true">${TONE_MARKS[tone]}</span><div>${printable(text)}
		${notes.map((note) => html`<p class="muted">${printable(note)}</p>`)}
		${quote.length > 0 && html`<pre>${printable(quote.join("\n"))}</pre>`}</div></li>`;
}

export function reportView(handOff: HandOff): Html {
	const sections = sectionsOf(handOff, { withFiles: false }).map(
		({ heading, items }) => html`<h3>${heading}</h3><ul>${items.map(itemView)}</ul>`,
	);
	return html`<section id="handoff"><h2>Hand-off <span class="muted">${headlineOf(handOff)}</span></h2>
		<div class="card report">${sections}</div></section>`;
}

/** Opened by a click on a line of the diff. What is written in it waits in the browser until it is sent. */
const LINE_DIALOG = html`<dialog id="line-dialog" aria-label="Comment" data-keep><form id="line-comment" method="dialog">
	<h2><label for="line-note">Comment on <code></code></label></h2><pre></pre>
	<textarea id="line-note" rows="4" maxlength="10000"></textarea>
	<div class="buttons"><button class="primary">Done</button></div>
</form></dialog>`;

export function handOffButtons(id: string, { handOffActions, commitMessage, doubts, unsure }: HandOff): Content {
	const vouch = html`<p><label><input type="checkbox" name="all"> ${describeUnsure(unsure)} Commit that too.</label></p>`;
	const buttons: Record<HandOff["handOffActions"][number], Content> = {
		review: action("Have a model review it", `/review/${id}`),
		accept: action("Accept the doubts", `/accept/${id}`),
		merge: action("Merge", `/merge/${id}`, {}, doubts.length ? "" : "primary"),
		comment: [
			LINE_DIALOG,
			actionWithNote({
				id: "comments",
				label: html`Ask for changes<span data-line-count></span>`,
				title: "What should change?",
				help: "This goes to the agent as more work, with your comments on lines. Click a line of the diff to add one.",
				url: `/comment/${id}`,
				submit: "Send",
				style: "primary",
			}),
		],
		commit: actionWithNote({
			id: "commit",
			label: "Commit",
			title: "Commit message",
			help: "Only what the run changed is committed. Your hooks run.",
			url: `/commit/${id}`,
			field: "message",
			text: commitMessage,
			more: unsure.length > 0 && vouch,
			submit: "Commit",
			style: "primary",
			openerStyle: doubts.length ? "" : "primary",
		}),
	};
	return handOffActions.map((name) => buttons[name]);
}
