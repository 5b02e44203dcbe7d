// The small pieces that every page is made of. `html` escapes all that it is given, but other `html`.
import { html } from "hono/html";
import type { Cost, Run, Status } from "../../run/run.ts";
import { count } from "../../workspace/text.ts";

export type Html = ReturnType<typeof html>;
export type Content = Html | string | false | undefined | Content[];
export type Tone = "plain" | "good" | "warn" | "bad" | "busy";

const STATUS_LOOK: Record<Status, [string, Tone]> = {
	running: ["Planning", "busy"],
	awaiting_approval: ["Needs your decision", "warn"],
	approved: ["Approved", "good"],
	rejected: ["Rejected", "plain"],
	executing: ["Executing", "busy"],
	needs_input: ["Needs you", "warn"],
	done: ["Done", "good"],
	failed: ["Failed", "bad"],
	killed: ["Stopped", "plain"],
	interrupted: ["Interrupted", "warn"],
};

export const planPage = (key: string): string => `/board/plans/${encodeURIComponent(key)}`;
export const planApi = (key: string): string => `/plans/${encodeURIComponent(key)}`;
export const conversationPage = (id: string, step?: number): string =>
	`${runPage(id)}/conversation${step ? `?step=${step}` : ""}`;
export const runPage = (id: string): string => `/board/runs/${id}`;

export const badge = (text: string, tone: Tone = "plain"): Html => html`<span class="badge ${tone}">${text}</span>`;
export const statusBadge = (status: Status): Html => badge(...STATUS_LOOK[status]);

export const doubtsBadge = ({ doubts }: Pick<Run, "doubts">): Content =>
	doubts.length > 0 && badge(count(doubts.length, "doubt"), "warn");

/** For a run that goes on while some of its agents wait. */
export const waitingBadge = ({ status, agents }: Pick<Run, "status" | "agents">): Content =>
	status === "executing" && agents.some(({ state }) => state === "waiting") && statusBadge("needs_input");

export const pulse = (text: string): Html => html`<span class="pulse"></span>${text}`;

export function notice(tone: Tone, content: Content): Html {
	return html`<div class="notice ${tone}">${content}</div>`;
}

export function empty(title: string, advice: Content): Html {
	return html`<div class="empty"><strong>${title}</strong><p>${advice}</p></div>`;
}

/** A titled list for the side column; nothing if it has no items. */
export function box(title: string, items: Content[]): Content {
	const rows = items.filter(Boolean).map((item) => html`<li>${item}</li>`);
	// With an id, what is typed in it stays when the boxes around it come and go.
	const id = `box-${title.toLowerCase().replace(/\W+/g, "-")}`;
	return rows.length > 0 && html`<section id="${id}" class="box"><h2>${title}</h2><ul>${rows}</ul></section>`;
}

export function progressBar({ done, total }: { done: number; total: number }): Html {
	return html`<span class="progress"><progress max="${total || 1}" value="${done}" aria-label="Steps done"></progress>
		${done}/${total} done</span>`;
}

/** The browser spells these in its own time zone, and keeps them going. */
export const ago = (at: number): Html => html`<time data-ago="${Math.round(at)}"></time>`;
export const elapsed = (from: number, to?: number): Html => html`<time data-from="${from}" data-to="${to}"></time>`;

export function dollars({ usd, unpriced }: Pick<Cost, "usd"> & Partial<Cost>): string {
	return unpriced && usd === 0 ? "unpriced" : `$${usd.toFixed(usd < 1 ? 4 : 2)}${unpriced ? "+" : ""}`;
}

/** A button that posts `body` to the API. One that a page has several of needs a `name`. */
export function action(label: string, url: string, body: object = {}, style = "", name?: string): Html {
	const verb = url.split("/").findLast((part) => /^[a-z]+$/.test(part));
	return html`<form id="do-${name ?? verb}" action="${url}" data-body="${JSON.stringify(body)}">
		<button class="${style}">${label}</button></form>`;
}

interface Ask {
	id: string;
	label: Content;
	title: string;
	help: string;
	url: string;
	body?: object;
	/** The note's name in the body. Default: `note`. */
	field?: string;
	/** What the box holds at first. */
	text?: string;
	/** More fields, below the box. */
	more?: Content;
	submit: string;
	style: string;
	openerStyle?: string;
}

/** A button that first asks for a note. */
export function actionWithNote(ask: Ask): Html {
	const { id, label, title, help, url, body = {}, field = "note", text, more, submit, style, openerStyle } = ask;
	return html`<button id="open-${id}" class="${openerStyle}" data-opens="${id}-dialog">${label}</button>
	<dialog id="${id}-dialog" aria-label="${title}"><form id="${id}" action="${url}" data-body="${JSON.stringify(body)}">
		<h2><label for="${id}-note">${title}</label></h2><p class="muted">${help}</p>
		<textarea id="${id}-note" name="${field}" rows="4" maxlength="10000">${text}</textarea>${more}
		<p class="fault" role="alert"></p>
		<div class="buttons"><button type="button" data-closes>Cancel</button><button class="${style}">${submit}</button></div>
	</form></dialog>`;
}

/** The bar that stays at the foot of the window: where things stand, and what can be done about it. */
export function actionBar(standing: Content, buttons: Content): Html {
	return html`<footer id="bar" class="bar"><div><p role="status">${standing}</p>
		<div class="buttons">${buttons}</div></div></footer>`;
}
