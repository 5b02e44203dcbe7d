// The page of one plan: its text, its changes or its editor, beside what the repo and the work say about it.
import { html } from "hono/html";
import { EXPECTED_SHAPE } from "../../plan/parse.ts";
import { checksOfPlan, type PlanChecks } from "../../service/checks.ts";
import { doubtItem, stepItem } from "../../service/handoff-report.ts";
import { changesSince, revisionOf } from "../../service/review.ts";
import type { Service } from "../../service/service.ts";
import { type StepCard, stepCard } from "../../service/steps.ts";
import type { PlanDetail } from "../plans.ts";
import { checksBox } from "./checks.ts";
import { filesView, hunksView } from "./diff.ts";
import { graphView } from "./graph.ts";
import { itemView } from "./handoff.ts";
import type { Page } from "./layout.ts";
import { inlineMarkdown } from "./markdown.ts";
import * as parts from "./parts.ts";
import { planBar } from "./plan-bar.ts";
import { planText } from "./plan-text.ts";
import { findingsBox, suggestedBox, unclearBox, verdictBox } from "./review-parts.ts";
import { waitingFor } from "./run-bar.ts";

const { action, actionBar, ago, badge, empty, notice, box, planApi, progressBar, runPage, statusBadge } = parts;
const VIEWS = { plan: "Plan", changes: "Changes", edit: "Edit" };
const APPROVALS = {
	none: badge("Not approved"),
	approved: badge("Approved", "good"),
	changed: badge("Changed since approval", "warn"),
};

function header(detail: PlanDetail, view: string): parts.Html {
	const { plan, title, path, archived, approval, progress, seen } = detail;
	const tab = ([name, label]: [string, string]): parts.Html =>
		html`<a href="?view=${name}" aria-current="${name === view ? "page" : "false"}">${label}${
			name === "changes" && seen.length > 1 && html` <span class="count">${seen.length - 1}</span>`
		}</a>`;
	return html`<header id="head" class="head" data-seen="${revisionOf(seen.at(-1) ?? plan)}">
		<a class="back" href="/">← All plans</a><h1>${inlineMarkdown(title)}</h1>
		<p class="meta">${archived ? badge("Archived") : APPROVALS[approval.kind]}${progressBar(progress)}<span>${path}</span></p>
		<nav class="tabs" aria-label="Views">${Object.entries(VIEWS).map(tab)}</nav></header>
		<div id="moved-on" class="notice warn" role="status" data-keep hidden>This plan changed while it was open.
			${view === "edit" && "Your edit cannot be saved over it: copy your text, and reload."}
			<a href="?view=changes&from=${revisionOf(seen.at(-1) ?? plan)}" target="${view === "edit" ? "_blank" : "_self"}">See what changed</a></div>`;
}

/** Sent with the approval. */
const APPROVAL_NOTE = html`<textarea id="approval-note" rows="2" maxlength="10000" aria-label="A note for every step"
	placeholder="Goes with your approval, and is written into the plan"></textarea>`;

function aside(detail: PlanDetail, checks: PlanChecks): parts.Html {
	const { key, plan, revision, steps, standing, run, branch, drift, archived } = detail;
	const missing = plan.steps.filter(({ id }) => !id).length;
	const outline = steps.map(
		({ number, title, state }) =>
			html`<a class="line ${state}" href="#s${number}"><span>${state === "done" ? "✓" : number}</span>${title.replaceAll("`", "")}</a>`,
	);
	const isInReview = standing === "review";
	const isEditable = isInReview || standing === "questions";

	return html`<aside id="aside">${[
		box("Its run", [
			run && html`<a href="${runPage(run.sessionId)}">${statusBadge(run.status)} ${ago(run.updatedAt)}</a>`,
			run?.status === "done" && html`<a href="${runPage(run.sessionId)}">Its hand-off: the report and the diff</a>`,
			branch && !detail.isMerged && html`The work is on <code>${branch}</code>, so this file keeps its boxes.`,
		]),
		isEditable && unclearBox(detail),
		verdictBox(detail.verdict),
		!archived && checksBox(key, checks),
		isEditable && suggestedBox(detail),
		findingsBox(detail),
		box(
			"Drift: changed, but not in the plan",
			drift.map((name) => html`<code>${name}</code>`),
		),
		isInReview && box("A note for every step", [APPROVAL_NOTE]),
		box("Steps", outline),
		missing > 0 && !archived && action(`Mint missing ids (${missing})`, `${planApi(key)}/ids`, { revision }),
	]}</aside>`;
}

function reasonToRevise({ run }: PlanDetail): parts.Content {
	return run?.waiting?.kind === "replan" && notice("warn", waitingFor(run));
}

function cardView(
	{ name, steps, files = [], sinceAsked, later }: StepCard,
	unfolded: string | undefined,
): parts.Content {
	const items = [...steps.flatMap(({ doubts }) => doubts).map((doubt) => doubtItem(doubt)), ...steps.map(stepItem)];
	const diff = (heading: string, some: StepCard["later"]): parts.Content =>
		some.length > 0 && html`<section><h2>${heading}</h2>${filesView(some, { unfolded })}</section>`;
	return [
		html`<ul class="card report">${items.map(itemView)}</ul>`,
		diff("Changed since you asked", sinceAsked),
		diff(`What ${name} changed`, files),
		diff("Changed after that, for the next step", later),
	];
}

async function textView(service: Service, detail: PlanDetail, unfolded?: string): Promise<parts.Html> {
	const { plan, steps, findings, approval, standing, run, archived } = detail;
	const awaitsReview = standing === "waiting" && run?.actions.includes("accept");
	const card = run && awaitsReview ? await stepCard(service, run.sessionId) : undefined;
	const isAsking = standing === "questions" || standing === "agent-busy";
	const text = planText(plan, {
		steps,
		findings,
		run: run?.sessionId,
		comments: isAsking || standing === "review",
		asking: isAsking ? { hasAgent: service.session !== undefined } : undefined,
	});

	return html`${graphView(plan, { steps, agents: run?.agents ?? [] })}<div class="columns"><div>${[
		standing === "review" && reasonToRevise(detail),
		approval.kind === "changed" &&
			!archived && [html`<h2>Changed since you approved it</h2>`, hunksView(approval.diff)],
		card && cardView(card, unfolded),
		standing === "no-steps" && notice("warn", html`<pre>${EXPECTED_SHAPE}</pre>`),
	]}${text}</div>${aside(detail, await checksOfPlan(service, detail.file))}</div>`;
}

function changesView(detail: PlanDetail, from?: string): parts.Html {
	const { before, diff } = changesSince(detail, from);
	if (!before) return html`${empty("No changes yet", "When this plan is revised, the difference shows here.")}`;
	const earlier = detail.seen.slice(0, -1).map(
		(revision, index) =>
			html`<a class="line" href="?view=changes&from=${revisionOf(revision)}" aria-current="${String(revision === before)}">
				Revision ${index + 1} ${ago(revision.at)}</a>`,
	);
	const body = diff ? hunksView(diff) : empty("The same text", "Ticks and ids do not count as changes.");
	return html`<div class="columns"><div>${body}</div><aside>${box("Compare with", earlier.reverse())}</aside></div>`;
}

/** The form is never refreshed, so it keeps the revision that the edit began from. */
function editView({ key, revision, plan }: PlanDetail): parts.Html {
	return html`<form id="edit" action="${planApi(key)}" data-method="PUT" data-then="?view=plan" data-keep
		data-body="${JSON.stringify({ revision })}"><textarea class="source" name="text" aria-label="The plan's text"
		spellcheck="false">${"\n"}${plan.text}</textarea></form>`;
}

export async function planPage(
	service: Service,
	detail: PlanDetail,
	query: { view?: string; from?: string; file?: string },
): Promise<Page> {
	const page = { title: detail.title, streams: [`/changes?plan=${encodeURIComponent(detail.key)}`] };
	if (query.view === "edit") {
		const buttons = html`<a class="button" href="?view=plan">Cancel</a><button class="primary" form="edit">Save</button>`;
		const bar = actionBar("Saving never overwrites a newer file.", buttons);
		return { ...page, main: [header(detail, "edit"), reasonToRevise(detail), editView(detail)], bar };
	}
	if (query.view === "changes") {
		const back = html`<a class="button" href="?view=plan">Back to the plan</a>`;
		const bar = actionBar("Decide with the whole plan in sight.", back);
		return { ...page, main: [header(detail, "changes"), changesView(detail, query.from)], bar };
	}
	return {
		...page,
		main: [header(detail, "plan"), await textView(service, detail, query.file)],
		bar: planBar(service, detail),
	};
}
