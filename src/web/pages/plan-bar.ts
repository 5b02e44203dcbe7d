// Where a plan stands, and the decisions that are open from there.
import { html } from "hono/html";
import { openQuestions } from "../../plan/parse.ts";
import type { Run } from "../../run/run.ts";
import type { Service } from "../../service/service.ts";
import { count } from "../../workspace/text.ts";
import type { PlanDetail } from "../plans.ts";
import { action, actionBar, actionWithNote, type Html, planApi, pulse, runPage } from "./parts.ts";
import { runButtons, waitingFor } from "./run-bar.ts";

function post({ key, revision }: PlanDetail, label: string, name: string, style?: string): Html {
	return action(label, `${planApi(key)}/${name}`, { revision }, style);
}

function feedback({ session }: Service, { key, revision }: PlanDetail): Html[] {
	const reviser = session ? "to the agent in Pi" : "to a run that drafts a new plan from this one";
	return [
		actionWithNote({
			id: "reject",
			label: "Reject",
			title: "Reject this plan",
			help: `It moves to the archive, from where it can be reopened.${session ? " The agent is told why." : ""}`,
			url: `${planApi(key)}/reject`,
			body: { revision },
			submit: "Reject the plan",
			style: "danger",
		}),
		actionWithNote({
			id: "refine",
			label: html`Refine<span data-comment-count></span>`,
			title: "What should change?",
			help: `Your comments on steps go with this, ${reviser}.`,
			url: `${planApi(key)}/refine`,
			body: { revision },
			submit: "Send",
			style: "primary",
		}),
	];
}

function executingBar(detail: PlanDetail, run: Run): Html {
	const stop = post(detail, "Stop", "stop", "danger");
	if (run.way !== "unattended") return actionBar(pulse("Executing in Pi…"), stop);

	const where = run.checkout === "own" ? "your checkout" : "a worktree";
	const watch = html`<a class="button" href="${runPage(run.sessionId)}">Watch</a>`;
	return actionBar(pulse(`Executing in ${where}: ${run.progress ?? "starting"}`), [watch, stop]);
}

const toHandOff = ({ sessionId }: Run): Html =>
	html`<a class="button primary" href="${runPage(sessionId)}">See the hand-off</a>`;

function waitingBar(detail: PlanDetail, run: Run): Html {
	if (run.waiting?.kind === "doubt") return actionBar(waitingFor(run), toHandOff(run));
	if (!run.actions.includes("accept")) return actionBar(waitingFor(run), runButtons(run, detail.key));
	return actionBar(`${waitingFor(run)}. Its changes are shown above.`, [
		post(detail, "Stop", "stop", "danger"),
		post(detail, "Accept and go on", "accept", "primary"),
	]);
}

function reviewBar(service: Service, detail: PlanDetail): Html {
	const { approval, checks, obstacles, run } = detail;
	const isApproved = approval.kind === "approved";
	const isInWorktree = run?.checkout === "private";
	const isInPi = service.session && !isInWorktree;
	const canResume = !isInPi && isApproved && run?.checkout && run.actions.includes("resume") && !obstacles.execute;

	const inPi = !obstacles.execute && [
		!obstacles.worktree && post(detail, "Run in the background", "background"),
		post(detail, "Run step by step", "run"),
		post(detail, isApproved ? "Execute" : "Approve and execute", "approve", "primary"),
	];
	const resumeLabel = isInWorktree ? "Resume its run" : "Resume in your checkout, unattended";
	const inBackground = [
		!isApproved && !obstacles.approve && !service.session && post(detail, "Approve", "approve"),
		!obstacles.worktree &&
			!(canResume && isInWorktree) &&
			post(detail, isInWorktree ? "Approve and go on" : "Run in a worktree", "run", canResume ? "" : "primary"),
		canResume && action(resumeLabel, `/resume/${run.sessionId}`, {}, "primary"),
	];

	const lets = `${isApproved ? "Your approval lets" : "Approving or running lets"} ${count(checks.length, "check")} run as you.`;
	const obstacle = isInPi ? obstacles.execute : obstacles.worktree;
	const words = obstacle ?? (checks.length ? lets : "This plan has no checks.");
	return actionBar(words, [feedback(service, detail), isInPi ? inPi : inBackground]);
}

export function planBar(service: Service, detail: PlanDetail): Html {
	const { key, revision, plan, standing, run, branch } = detail;
	if (standing === "archived")
		return actionBar("This plan is in the archive.", [
			post(detail, "Reopen", "reopen"),
			run?.status === "done" && toHandOff(run),
		]);
	if (standing === "no-steps")
		return actionBar("No steps found in this file.", html`<a class="button" href="?view=edit">Edit</a>`);
	if (standing === "agent-busy") return actionBar(pulse("The agent is working in Pi…"), feedback(service, detail));
	if (standing === "questions") {
		const save = html`<form id="answers" action="${planApi(key)}/answers" data-body="${JSON.stringify({ revision })}">
			<button class="primary">Save answers</button></form>`;
		const questions = count(openQuestions(plan).length, "question");
		return actionBar(`${questions} to answer before this plan can be approved.`, [feedback(service, detail), save]);
	}

	if (run && standing === "executing") return executingBar(detail, run);
	if (run && standing === "waiting") return waitingBar(detail, run);
	if (run && standing === "done-on-branch" && detail.isMerged)
		return actionBar("This plan is done, and your branch has the work.", [
			action("Tick and archive", `/merge/${run.sessionId}`),
			toHandOff(run),
		]);
	if (run && standing === "done-on-branch")
		return actionBar(
			html`This plan is done on <code>${branch}</code>. ${run.doubts.length ? "Look at its doubts." : "Its hand-off merges that."}`,
			[runButtons(run), toHandOff(run)],
		);
	return reviewBar(service, detail);
}
