import path from "node:path";
import { html } from "hono/html";
import type { Service } from "../../service/service.ts";
import { inlineMarkdown } from "./markdown.ts";
import { type Content, empty, type Html } from "./parts.ts";

export interface Page {
	title: string;
	/** The event streams that tell when the page is out of date. */
	streams: string[];
	main: Content;
	bar?: Content;
}

const STYLES = ["base", "prose", "board", "plan", "pipeline", "graph", "handoff"].map(
	(name) => html`<link rel="stylesheet" href="/assets/${name}.css">`,
);

function document(title: string, body: Html): Html {
	return html`<!doctype html><html lang="en"><head><meta charset="utf-8">
		<meta name="viewport" content="width=device-width, initial-scale=1"><title>${title} · Groundwork</title>
		<link rel="icon" href="/assets/icon.svg">${STYLES}
		<script type="module" src="/assets/board.js"></script>
		</head><body>${body}</body></html>`;
}

const BRAND = html`<a class="brand" href="/"><img src="/assets/icon.svg" alt="" width="22" height="22">Groundwork</a>`;

export function layout({ workspace, session }: Service, { title, streams, main, bar }: Page): Html {
	return document(
		title,
		html`<a class="skip" href="#main">Skip to the content</a>
		<header class="top"><div>${BRAND}<span class="project" title="${workspace.root}">${path.basename(workspace.root)}</span>
			<span id="offline" class="badge bad" role="status" hidden>Disconnected. Trying again…</span>
			<span class="host">${session ? "Connected to Pi" : "Standalone"}</span></div></header>
		<div id="page" data-streams="${streams.join(" ")}"><main id="main">${main}</main>${bar}</div>
		<p id="toast" role="alert"></p>`,
	);
}

/** What a browser gets first at any address. Its script fetches the page itself, with the key that it has or is given. */
export function entryPage({ key, message = "" }: { key?: string; message?: string }): Html {
	return document(
		"This board needs its link",
		html`<div id="page" data-key="${key}" hidden><main id="main"><h1>This board needs its link</h1>
		<p>${inlineMarkdown(message)}</p></main></div><script src="/assets/enter.js"></script>`,
	);
}

export function errorPage(status: number, message: string): Html {
	if (status === 401) return entryPage({ message });
	const title = status === 404 ? "Not found" : "This cannot be shown";
	return document(
		title,
		html`<header class="top"><div>${BRAND}</div></header><div id="page"><main id="main">
		${empty(title, message)}<p class="centred"><a href="/">Back to the plans</a></p></main></div>`,
	);
}
