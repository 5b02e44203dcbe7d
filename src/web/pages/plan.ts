// The page of one plan: its text, its changes or its editor, beside what the repo and the work say about it.
import nodePath from "node:path";
import { html } from "hono/html";
import { diffOfWork } from "../../execute/by-hand.ts";
import { executionJournal } from "../../execute/worktree/result.ts";
import { planTitle } from "../../plan/folder.ts";
import { EXPECTED_SHAPE } from "../../plan/parse.ts";
import { logFile } from "../../run/files/locations.ts";
import type { Run } from "../../run/run.ts";
import { count } from "../../workspace/text.ts";
import type { Board } from "../board.ts";
import { changesSince, type PlanDetail, revisionOf, runOfPlan } from "../plans.ts";
import { diffView } from "./diff.ts";
import type { Page } from "./layout.ts";
import { inlineMarkdown } from "./markdown.ts";
import * as parts from "./parts.ts";
import { checksToRun, planBar, type Standing, standingOf } from "./plan-bar.ts";
import { checkRow, planText, statesInRun } from "./plan-text.ts";

const { action, actionBar, ago, badge, empty, notice, panel, planApi, progressBar, runPage, statusBadge } = parts;
const VIEWS = { plan: "Plan", changes: "Changes", edit: "Edit" };
const APPROVALS = {
	none: badge("Not approved"),
	approved: badge("Approved", "good"),
	changed: badge("Changed since approval", "warn"),
};

function header(detail: PlanDetail, view: string): parts.Html {
	const { plan, file, path, archived, approval, seen } = detail;
	const tab = ([name, label]: [string, string]): parts.Html =>
		html`<a href="?view=${name}" aria-current="${name === view ? "page" : "false"}">${label}${
			name === "changes" && seen.length > 1 && html` <span class="count">${seen.length - 1}</span>`
		}</a>`;
	return html`<header id="head" class="head" data-seen="${revisionOf(seen.at(-1) ?? plan)}">
		<a class="back" href="/">← All plans</a><h1>${inlineMarkdown(planTitle(plan, file))}</h1>
		<p class="meta">${archived ? badge("Archived") : APPROVALS[approval.kind]}${progressBar(plan)}<span>${path}</span></p>
		<nav class="tabs" aria-label="Views">${Object.entries(VIEWS).map(tab)}</nav></header>
		<div id="moved-on" class="notice warn" role="status" data-keep hidden>This plan changed while it was open.
			${view === "edit" && "Your edit cannot be saved over it: copy your text, and reload."}
			<a href="?view=changes&from=${revisionOf(seen.at(-1) ?? plan)}" target="${view === "edit" ? "_blank" : "_self"}">See what changed</a></div>`;
}

function aside(board: Board, detail: PlanDetail, standing: Standing): parts.Html {
	const { key, file, plan, revision, findings, journal, archived } = detail;
	const run = runOfPlan(board, file);
	const missing = plan.steps.filter(({ id }) => !id).length;
	const outline = plan.steps.map(
		({ number, title, state }) =>
			html`<a class="line ${state}" href="#s${number}"><span>${state === "done" ? "✓" : number}</span>${title.replaceAll("`", "")}</a>`,
	);
	const { unchecked = [], other = [] } = Object.groupBy(findings, ({ kind }) =>
		kind === "no-check" ? "unchecked" : "other",
	);
	const found = [
		...other.map(({ step, message }) => (step ? html`<a href="#s${step}">${message}</a>` : message)),
		unchecked.length > 0 && `${count(unchecked.length, "step")} with no check will be done on the agent's word.`,
	];
	const toRun = standing.kind === "review" ? [...new Set(checksToRun(plan))] : [];
	return html`<aside id="aside">${[
		panel("Latest run", [
			run && html`<a href="${runPage(run.sessionId)}">${statusBadge(run.status)} ${ago(run.updatedAt)}</a>`,
			run?.execResult && html`The work is on <code>${run.execResult.branch}</code>, so this file keeps its boxes.`,
		]),
		panel(
			"Checks that will run",
			toRun.map((check) => checkRow(check)),
		),
		panel("Verification", journal.verification?.map(({ command }) => checkRow(command, journal.verification)) ?? []),
		panel("In the repository", found),
		panel(
			"Drift: changed, but not in the plan",
			journal.drift.map((name) => html`<code>${name}</code>`),
		),
		panel("Steps", outline),
		missing > 0 && !archived && action(`Mint missing ids (${missing})`, `${planApi(key)}/ids`, { revision }),
	]}</aside>`;
}

/** The run whose worktree has the work on this plan, unless there is work in the checkout. */
function executionOf(board: Board, { file, journal }: PlanDetail): Run | undefined {
	const run = Object.keys(journal.steps).length ? undefined : runOfPlan(board, file);
	return run?.execResult && run;
}

async function textView(board: Board, detail: PlanDetail, standing: Standing): Promise<parts.Html> {
	const { plan, findings, approval, archived } = detail;
	const { kind } = standing;
	const run = kind === "in-worktree" ? standing.run : executionOf(board, detail);
	const journal = run
		? executionJournal(board.runs.workspace, nodePath.dirname(logFile(run.sessionId)))
		: detail.journal;
	const stepDiff = kind === "step-waits" && (await diffOfWork(board.runs.workspace, standing.work));
	const next = kind === "in-pi" && plan.steps.find(({ state }) => state === "open");
	const text = planText(plan, {
		...{ journal, findings, comments: kind === "review" || kind === "questions" || kind === "agent-busy" },
		states: run ? statesInRun(run) : new Map(next ? [[next.number, "working"]] : []),
		asking: kind === "questions" || kind === "agent-busy" ? { hasAgent: board.pi !== undefined } : undefined,
	});
	return html`<div class="columns"><div>${[
		approval.kind === "changed" && !archived && [html`<h2>Changed since you approved it</h2>`, diffView(approval.diff)],
		stepDiff && [html`<h2>What ${standing.work.name} changed</h2>`, diffView(stepDiff)],
		kind === "no-steps" && notice("warn", html`<pre>${EXPECTED_SHAPE}</pre>`),
	]}${text}</div>${aside(board, { ...detail, journal }, standing)}</div>`;
}

function changesView(detail: PlanDetail, from?: string): parts.Html {
	const { before, diff } = changesSince(detail, from);
	if (!before) return html`${empty("No changes yet", "When this plan is revised, the difference shows here.")}`;
	const earlier = detail.seen.slice(0, -1).map(
		(revision, index) =>
			html`<a class="line" href="?view=changes&from=${revisionOf(revision)}" aria-current="${String(revision === before)}">
				Revision ${index + 1} ${ago(revision.at)}</a>`,
	);
	const body = diff ? diffView(diff) : empty("The same text", "Ticks and ids do not count as changes.");
	return html`<div class="columns"><div>${body}</div><aside>${panel("Compare with", earlier.reverse())}</aside></div>`;
}

/** The form is never refreshed, so it keeps the revision that the edit began from. */
function editView({ key, revision, plan }: PlanDetail): parts.Html {
	return html`<form id="edit" action="${planApi(key)}" data-method="PUT" data-then="?view=plan" data-keep
		data-body="${JSON.stringify({ revision })}"><textarea class="source" name="text" aria-label="The plan's text"
		spellcheck="false">${"\n"}${plan.text}</textarea></form>`;
}

export async function planPage(
	board: Board,
	detail: PlanDetail,
	query: { view?: string; from?: string },
): Promise<Page> {
	const view = Object.hasOwn(VIEWS, query.view ?? "") ? String(query.view) : "plan";
	const standing = standingOf(board, detail);
	const body =
		view === "plan"
			? await textView(board, detail, standing)
			: view === "edit"
				? editView(detail)
				: changesView(detail, query.from);
	const saving = html`<a class="button" href="?view=plan">Cancel</a><button class="primary" form="edit">Save</button>`;
	return {
		title: planTitle(detail.plan, detail.file),
		streams: [
			`/changes?plan=${encodeURIComponent(detail.key)}`,
			...(standing.kind === "in-worktree" ? [`/events/${standing.run.sessionId}?after=${standing.run.seq}`] : []),
		],
		main: [header(detail, view), body],
		bar:
			view === "edit"
				? actionBar("Saving never overwrites a newer file.", saving)
				: view === "plan"
					? planBar(board, detail, standing)
					: actionBar(
							"Decide with the whole plan in sight.",
							html`<a class="button" href="?view=plan">Back to the plan</a>`,
						),
	};
}
