// The page of one run: its pipeline, its plan and what stands against it, each model's reply, and its diff.
import { html } from "hono/html";
import { openQuestions, parsePlan } from "../../plan/parse.ts";
import type { Run, Task } from "../../run/run.ts";
import { checksOfPlan } from "../../service/checks.ts";
import { planToApprove } from "../../service/execute.ts";
import { type HandOff, handOffOf } from "../../service/handoff.ts";
import { describeResult } from "../../service/report.ts";
import { type Review, reviewOfRun } from "../../service/review.ts";
import { isWorking, shortId } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { verdictIn } from "../../service/verdict.ts";
import { clip, count } from "../../workspace/text.ts";
import { planPlaces } from "../plans.ts";
import { agentsView } from "./agents.ts";
import { checksBox, runningView } from "./checks.ts";
import { filesView } from "./diff.ts";
import { graphView } from "./graph.ts";
import { handOffButtons, reportView } from "./handoff.ts";
import type { Page } from "./layout.ts";
import { inlineMarkdown, markdown } from "./markdown.ts";
import * as parts from "./parts.ts";
import { lookOf, pipeline, stageName, taskAnchor, voteOf } from "./pipeline.ts";
import { checkRow, planText } from "./plan-text.ts";
import { findingsBox, plannedChecksBox, suggestedBox, unclearBox, verdictBox } from "./review-parts.ts";
import { runButtons, waitingFor } from "./run-bar.ts";

const { actionBar, ago, badge, box, dollars, doubtsBadge, empty, notice, pulse, statusBadge } = parts;
const TITLE_LENGTH = 140;

function reply(task: Task): parts.Content {
	const { text = "", error, state } = task;
	const issues = voteOf(task)?.issues.map((issue) => html`<li>${inlineMarkdown(issue)}</li>`);
	if (error) return notice("bad", error);
	if (state === "waiting") return html`<p class="muted">Not finished yet.</p>`;
	if (state === "running") return html`<p class="muted">Still at work.</p>`;
	if (issues) return issues.length > 0 ? html`<ul>${issues}</ul>` : html`<p class="muted">No objections.</p>`;
	return text.trimStart().startsWith("{") ? html`<pre>${text}</pre>` : markdown(text);
}

function taskCard(task: Task): parts.Html {
	return html`<details id="${taskAnchor(task)}" class="card"><summary>
		<span>${stageName(task)}${task.lens && html` · <strong>${task.lens}</strong>`}</span>
		<span class="muted">${task.model}</span>${badge(...lookOf(task))}</summary>
		<div class="prose">${reply(task)}</div></details>`;
}

function standingOf(run: Run, review: Review | undefined): parts.Content {
	const { status, progress = "starting", execResult, checkout, actions } = run;
	if (isWorking(status)) return pulse(`${progress}…`);
	if (status === "needs_input") return waitingFor(run);
	if (status === "awaiting_approval") {
		const questions = review ? openQuestions(review.plan).length : 0;
		const toAnswer = questions > 0 ? `, with ${count(questions, "question")} to answer` : "";
		return `Approving saves the plan in the project${toAnswer}. Nothing runs yet.`;
	}
	if (status === "approved")
		return review?.obstacles.worktree ?? "Your checkout stays as it is: the work goes to a branch.";
	if (actions.includes("resume"))
		return `Resuming repeats no finished work.${checkout === "own" ? " It goes on in your own checkout." : ""}`;
	if (execResult?.mergedInto) return html`The work is merged into <code>${execResult.mergedInto}</code>.`;
	return status === "done" && execResult
		? html`The work is on <code>${execResult.branch}</code>.`
		: "This run has ended.";
}

async function runBar(
	service: Service,
	run: Run,
	key: string | undefined,
	review?: Review,
	handOff?: HandOff,
): Promise<parts.Html> {
	const mayGoOn = run.actions.some((name) => ["execute", "resume", "retry"].includes(name));
	// If the run cannot go on at all, trying to says why.
	if (key && mayGoOn && (await planToApprove(service, run.sessionId).catch(() => undefined))) {
		const toReview = html`<a class="button primary" href="${parts.planPage(key)}">Review the plan</a>`;
		return actionBar("The plan needs your approval as it is now.", toReview);
	}

	const toPlan = key && html`<a class="button" href="${parts.planPage(key)}">Open the plan</a>`;
	return actionBar(standingOf(run, review), [
		toPlan,
		runButtons(run, key),
		handOff && handOffButtons(run.sessionId, handOff),
	]);
}

export async function runPage(service: Service, run: Run, unfolded?: string): Promise<Page> {
	const { sessionId, status, prompt, cost, tasks, execResult, error, waiting, rejectNote, verification } = run;
	const review = run.plan && !run.checkout ? await reviewOfRun(service, sessionId) : undefined;
	const plan = review?.plan ?? (run.plan && parsePlan(run.plan.text));
	const notes = { steps: review?.steps ?? run.steps, findings: review?.findings, run: sessionId };
	const place = planPlaces(service).find(({ file }) => file === run.planFile);
	const handOff = run.way && (await handOffOf(service, sessionId));
	const checks =
		place && handOff && status !== "done" && (await checksOfPlan(service, place.file).catch(() => undefined));
	const isHandedOff = status === "done" || handOff?.handOffActions.includes("comment");
	const download = html`<a class="back" href="/diff/${sessionId}" download="${shortId(sessionId)}.patch">Download the patch</a>`;
	const title = clip(prompt, TITLE_LENGTH);
	const graph = plan && graphView(plan, { steps: notes.steps, agents: run.agents });
	const content = [
		agentsView(run),
		run.check && html`<section id="running"><h2>Checking: ${run.check.subject}</h2>${runningView(run.check)}</section>`,
		handOff && isHandedOff && reportView(handOff),
		!!handOff?.files?.length &&
			html`<section id="changes"><h2>Changes ${execResult?.patchPath && download}</h2>
				${filesView(handOff.files, { unfolded, comments: isHandedOff })}</section>`,
		plan && html`<section id="plan"><h2>${plan.title || "The plan"}</h2>${planText(plan, notes)}</section>`,
		!plan &&
			status === "running" &&
			empty("The panel is at work", "Drafts show below as they arrive, and the plan here."),
		tasks.length > 0 &&
			html`<section id="replies"><h2>${run.mode === "execute" ? "Reports" : "Drafts and objections"}</h2>${tasks.map(taskCard)}</section>`,
	];
	const { finalChecks = [] } = handOff ?? {};
	const aside = [
		box("Result", execResult ? describeResult({ ...run, execResult: { ...execResult, patchPath: undefined } }) : []),
		checks
			? checksBox(place.key, checks)
			: box(
					"Final checks",
					finalChecks.map(({ command }) => checkRow(command, finalChecks)),
				),
		verdictBox(review ? review.verdict : verification && verdictIn(verification)),
		box("Notes", run.planWarnings),
		review && [unclearBox(review), plannedChecksBox(review), suggestedBox(review), findingsBox(review)],
		box("Request", [title !== prompt && html`<pre>${prompt}</pre>`]),
		box("Cost", [
			`${dollars(cost)} · ${cost.promptTokens} tokens in (${cost.cachedTokens} cached), ${cost.completionTokens} out`,
		]),
	];
	return {
		title,
		streams: [`/events/${sessionId}?after=${run.seq}`],
		main: html`<header id="head" class="head"><a class="back" href="/">← All runs</a><h1>${title}</h1>
			<p class="meta">${statusBadge(status)}${parts.waitingBadge(run)}${doubtsBadge(run)}<span>Run ${shortId(sessionId)}</span>
			${run.model && html`<span>${run.model}</span>`}<span>${dollars(cost)}</span>${ago(run.startedAt)}</p></header>
			${waiting ? notice("warn", waitingFor(run)) : error && notice("bad", html`<pre>${error}</pre>`)}${rejectNote && notice("plain", `Rejected: ${rejectNote}`)}
			${(tasks.length > 0 || isWorking(status) || plan) && !(graph && run.mode === "execute") && pipeline(run, !graph)}${graph}
			<div id="columns" class="columns"><div>${content}</div><aside id="aside">${aside}</aside></div>`,
		bar: await runBar(service, run, place?.key, review, handOff),
	};
}
