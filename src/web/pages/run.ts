// The page of one run: its pipeline, its plan and what stands against it, each model's reply, and its diff.

import { html } from "hono/html";
import { objections } from "../../panel/tally.ts";
import { openQuestions, parsePlan } from "../../plan/parse.ts";
import { shortId } from "../../run/files/locations.ts";
import { isWorking, type Run, type Task } from "../../run/run.ts";
import { describeResult, nextCommands } from "../../service/report.ts";
import { clip, count } from "../../workspace/text.ts";
import type { Board } from "../board.ts";
import { planPlaces } from "../plans.ts";
import { diffView } from "./diff.ts";
import type { Page } from "./layout.ts";
import { inlineMarkdown, markdown } from "./markdown.ts";
import * as parts from "./parts.ts";
import { lookOf, pipeline, stageName, taskAnchor, voteOf } from "./pipeline.ts";
import { checksToRun } from "./plan-bar.ts";
import { checkRow, planText, statesInRun } from "./plan-text.ts";

const { action, actionBar, actionWithNote, ago, badge, dollars, empty, notice, panel, statusBadge } = parts;
const TITLE_LENGTH = 140;

function reply(task: Task): parts.Content {
	const { text = "", error, state } = task;
	const issues = voteOf(task)?.issues.map((issue) => html`<li>${inlineMarkdown(issue)}</li>`);
	if (error) return notice("bad", error);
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

function verdict({ verification }: Run): parts.Content {
	if (!verification) return undefined;
	const { verdict, sound, votes, rounds } = verification;
	const basis = `${votes.filter((vote) => vote.sound).length} of ${count(votes.length, "vote")} for, ${count(rounds, "repair")}`;
	return panel("Verdict", [
		html`${badge(verdict, sound ? "good" : "bad")} <span class="muted">${basis}</span>`,
		...objections(verification).map((objection) => html`<p class="remark warn">${inlineMarkdown(objection)}</p>`),
	]);
}

function runBar(board: Board, run: Run): parts.Html {
	const { sessionId: id, status, progress, plan, planFile, execResult, mode } = run;
	const place = planPlaces(board).find(({ file }) => file === planFile);
	const toPlan = place && html`<a class="button" href="${parts.planPage(place.key)}">Open the plan</a>`;
	if (isWorking(status)) {
		const stop = action("Stop", `/stop/${id}`, {}, "danger");
		return actionBar(html`<span class="pulse"></span>${progress ?? "starting"}…`, [toPlan, stop]);
	}
	if (status === "awaiting_approval") {
		const questions = openQuestions(parsePlan(plan?.text ?? "")).length;
		return actionBar(
			`Approving saves the plan in the project${questions > 0 ? `, with ${count(questions, "question")} to answer` : ""}. Nothing runs yet.`,
			[
				actionWithNote({
					...{ id: "reject", label: "Reject", title: "Reject this plan", submit: "Reject the plan", style: "danger" },
					...{ url: `/reject/${id}`, help: "Say why, and later runs in this project will be told." },
				}),
				action("Approve", `/approve/${id}`, {}, "primary"),
			],
		);
	}
	if (status === "approved") {
		const execute = html`<form id="execute" class="buttons" action="/execute/${id}" data-body='{"wait": false}'>
			<label><input type="checkbox" name="openPullRequest"> Open a pull request</label>
			<button class="primary">Execute in a worktree</button></form>`;
		return actionBar("Your checkout stays as it is: the work goes to a branch.", [toPlan, execute]);
	}
	if (nextCommands(run).some((command) => command.startsWith("resume")))
		return actionBar("Resuming repeats no finished work.", [toPlan, action("Resume", `/resume/${id}`, {}, "primary")]);
	const ended = status === "done" && execResult && mode !== "eval";
	return actionBar(ended ? html`The work is on <code>${execResult.branch}</code>.` : "This run has ended.", toPlan);
}

export async function runPage(board: Board, run: Run): Promise<Page> {
	const { sessionId, status, prompt, cost, tasks, execResult, error, rejectNote } = run;
	const plan = run.plan && parsePlan(run.plan.text);
	const diff = await board.runs.diff(sessionId).catch(() => "");
	const title = clip(prompt, TITLE_LENGTH);
	const checks = plan && !execResult ? [...new Set(checksToRun(plan))] : [];
	const content = [
		diff &&
			html`<section id="changes"><h2>Changes <a class="back" href="/diff/${sessionId}" download="${shortId(sessionId)}.patch">Download the patch</a></h2>${diffView(diff)}</section>`,
		plan &&
			html`<section id="plan"><h2>${plan.title || "The plan"}</h2>${planText(plan, { states: statesInRun(run) })}</section>`,
		!plan &&
			status === "running" &&
			empty("The panel is at work", "Drafts show below as they arrive, and the plan here."),
		tasks.length > 0 && html`<section id="replies"><h2>Drafts and objections</h2>${tasks.map(taskCard)}</section>`,
	];
	const aside = [
		panel("Result", execResult ? describeResult({ ...execResult, patchPath: undefined }) : []),
		panel("Latest check", [
			execResult?.testGate.cmd && html`${checkRow(execResult.testGate.cmd)}<pre>${execResult.testGate.output}</pre>`,
		]),
		verdict(run),
		panel("Notes", run.planWarnings),
		panel(
			"Checks that will run",
			checks.map((check) => checkRow(check)),
		),
		panel("Request", [title !== prompt && html`<pre>${prompt}</pre>`]),
		panel("Cost", [
			`${dollars(cost)} · ${cost.promptTokens} tokens in (${cost.cachedTokens} cached), ${cost.completionTokens} out`,
		]),
	];
	return {
		title,
		streams: [`/events/${sessionId}?after=${run.seq}`],
		main: html`<header id="head" class="head"><a class="back" href="/">← All runs</a><h1>${title}</h1>
			<p class="meta">${statusBadge(status)}<span>Run ${shortId(sessionId)}</span>
			${run.model && html`<span>${run.model}</span>`}<span>${dollars(cost)}</span>${ago(run.startedAt)}</p></header>
			${error && notice("bad", html`<pre>${error}</pre>`)}${rejectNote && notice("plain", `Rejected: ${rejectNote}`)}
			${(tasks.length > 0 || isWorking(status) || plan) && pipeline(run)}
			<div id="columns" class="columns"><div>${content}</div><aside id="aside">${aside}</aside></div>`,
		bar: runBar(board, run),
	};
}
