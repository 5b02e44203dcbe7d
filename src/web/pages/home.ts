// The first page: the project's plans, and its runs.

import { html } from "hono/html";
import { planTitle } from "../../plan/folder.ts";
import { openQuestions } from "../../plan/parse.ts";
import type { RunSummary } from "../../run/run.ts";
import type { ListedPlan } from "../../service/plans.ts";
import { listRuns } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { formatProblem } from "../../workspace/settings.ts";
import { clip, count } from "../../workspace/text.ts";
import { RUNS_A_PAGE } from "../changes.ts";
import { type PlanPlace, planEntries } from "../plans.ts";
import type { Page } from "./layout.ts";
import {
	ago,
	badge,
	dollars,
	doubtsBadge,
	empty,
	type Html,
	notice,
	planPage,
	progressBar,
	runPage,
	statusBadge,
	waitingBadge,
} from "./parts.ts";

function planRow({ session }: Service, entry: ListedPlan & PlanPlace): Html {
	const { key, path, file, name, plan, progress, run, error, modified, archived } = entry;
	const questions = plan && !archived ? openQuestions(plan).length : 0;
	const blocked = progress && !archived ? progress.blocked : 0;
	const isExecutingInPi = run?.status === "executing" && run.way !== "unattended";
	const marks = [
		isExecutingInPi ? badge("Executing in Pi", "busy") : session?.status().file === file && badge("Open in Pi"),
		run?.checkout && !isExecutingInPi && !archived && statusBadge(run.status),
		run && waitingBadge(run),
		run && doubtsBadge(run),
		questions > 0 && badge(count(questions, "open question"), "warn"),
		blocked > 0 && badge(`${blocked} blocked`, "bad"),
	];
	return html`<li id="plan-${key}"><a href="${planPage(key)}">
		<span class="title">${plan ? planTitle(plan, file) : name}</span>
		<span class="end">${progress ? progressBar(progress) : badge("Unreadable", "bad")}</span>
		<span class="meta">${marks}<span>${error ?? path}</span>${ago(modified)}</span></a></li>`;
}

function runRow({ sessionId, prompt, status, progress, cost, startedAt, agents, doubts }: RunSummary): Html {
	return html`<li id="run-${sessionId}"><a href="${runPage(sessionId)}">
		<span class="title">${clip(prompt, 120)}</span><span class="end">${waitingBadge({ status, agents })} ${doubtsBadge({ doubts })} ${statusBadge(status)}</span>
		<span class="meta">${progress && html`<span>${clip(progress, 60)}</span>`}<span>${dollars(cost)}</span>
		${ago(startedAt)}</span></a></li>`;
}

async function plansSection(service: Service): Promise<Html> {
	const { active = [], archived = [] } = Object.groupBy(await planEntries(service), (entry) =>
		entry.archived ? "archived" : "active",
	);
	const list = (entries: typeof active): Html =>
		html`<ul class="rows card">${entries.map((entry) => planRow(service, entry))}</ul>`;
	const advice = html`Type <code>/plan</code> and a request in Pi, or start a run here. It shows up as it is written.`;
	return html`<section id="plans"><h1>Plans</h1>
		${active.length > 0 ? list(active) : empty(archived.length > 0 ? "No active plans" : "No plans yet", advice)}
		${archived.length > 0 && html`<h2 class="quiet">Archived</h2>${list(archived)}`}</section>`;
}

async function runsSection(service: Service, offset: number): Promise<Html> {
	const { runs, total, unreadable } = await listRuns(service, { offset, limit: RUNS_A_PAGE });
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

export async function homePage(service: Service, offset: number): Promise<Page> {
	const problems = service.workspace.problems.map((problem) => notice("warn", formatProblem(problem)));
	return {
		title: "Plans and runs",
		streams: ["/changes"],
		main: html`${problems}<div class="halves">${await plansSection(service)}${await runsSection(service, offset)}</div>`,
	};
}
