// The first page: the project's plans, and its runs.

import { html } from "hono/html";
import { planTitle } from "../../plan/folder.ts";
import { openQuestions, progress } from "../../plan/parse.ts";
import type { RunSummary } from "../../run/run.ts";
import { formatProblem } from "../../workspace/settings.ts";
import { clip, count } from "../../workspace/text.ts";
import type { Board } from "../board.ts";
import { RUNS_A_PAGE } from "../changes.ts";
import { planEntries } from "../plans.ts";
import type { Page } from "./layout.ts";
import { ago, badge, dollars, empty, type Html, notice, planPage, progressBar, runPage, statusBadge } from "./parts.ts";

function planRow({ pi }: Board, entry: ReturnType<typeof planEntries>[number]): Html {
	const { key, path, file, name, plan, error, modified, archived } = entry;
	const session = pi?.status();
	const [questions, blocked] = plan && !archived ? [openQuestions(plan).length, progress(plan).blocked] : [0, 0];
	return html`<li id="plan-${key}"><a href="${planPage(key)}">
		<span class="title">${plan ? planTitle(plan, file) : name}</span>
		<span class="end">${plan ? progressBar(plan) : badge("Unreadable", "bad")}</span>
		<span class="meta">
			${session?.file === file && (session.executing ? badge("Executing in Pi", "busy") : badge("Open in Pi"))}
			${questions > 0 && badge(count(questions, "open question"), "warn")}
			${blocked > 0 && badge(`${blocked} blocked`, "bad")}
			<span>${error ?? path}</span>${ago(modified)}</span></a></li>`;
}

function runRow({ sessionId, prompt, status, progress, cost, startedAt }: RunSummary): Html {
	return html`<li id="run-${sessionId}"><a href="${runPage(sessionId)}">
		<span class="title">${clip(prompt, 120)}</span><span class="end">${statusBadge(status)}</span>
		<span class="meta">${progress && html`<span>${clip(progress, 60)}</span>`}<span>${dollars(cost)}</span>
		${ago(startedAt)}</span></a></li>`;
}

function plansSection(board: Board): Html {
	const { active = [], archived = [] } = Object.groupBy(planEntries(board), (entry) =>
		entry.archived ? "archived" : "active",
	);
	const list = (entries: typeof active): Html =>
		html`<ul class="rows card">${entries.map((entry) => planRow(board, entry))}</ul>`;
	const advice = html`Type <code>/plan</code> and a request in Pi, or start a run here. It shows up as it is written.`;
	return html`<section id="plans"><h1>Plans</h1>
		${active.length > 0 ? list(active) : empty(archived.length > 0 ? "No active plans" : "No plans yet", advice)}
		${archived.length > 0 && html`<h2 class="quiet">Archived</h2>${list(archived)}`}</section>`;
}

function runsSection(board: Board, offset: number): Html {
	const { runs, total, unreadable } = board.runs.list({ offset, limit: RUNS_A_PAGE });
	const older = offset + RUNS_A_PAGE;
	return html`<section id="runs"><h1>Runs</h1>
		<form id="start" class="card compose" action="/plan">
			<textarea id="prompt" name="prompt" rows="3" required aria-label="What to plan"
				placeholder="What should be planned? A panel of models drafts it, and checks the draft."></textarea>
			<div class="buttons"><input name="model" aria-label="Model" placeholder="Model (optional)" autocomplete="off">
			<button class="primary">Start a run</button></div>
		</form>
		${runs.length > 0 ? html`<ul id="run-list" class="rows card">${runs.map(runRow)}</ul>` : empty("No runs yet", "A run plans in the background, and waits for your decision.")}
		${unreadable.length > 0 && notice("warn", `The log of ${unreadable.join(", ")} cannot be read.`)}
		<nav class="pages" aria-label="Pages of runs">
			${offset > 0 && html`<a href="/?offset=${Math.max(offset - RUNS_A_PAGE, 0)}">← Newer</a>`}
			${older < total && html`<a href="/?offset=${older}">Older (${total - older}) →</a>`}</nav></section>`;
}

export function homePage(board: Board, offset: number): Page {
	const problems = board.runs.workspace.problems.map((problem) => notice("warn", formatProblem(problem)));
	return {
		title: "Plans and runs",
		streams: ["/changes"],
		main: html`${problems}<div class="halves">${plansSection(board)}${runsSection(board, offset)}</div>`,
	};
}
