// Where a plan stands, and the decisions that are open from there.
import { html } from "hono/html";
import { type LastWork, lastWork } from "../../execute/by-hand.ts";
import { openQuestions, type Plan } from "../../plan/parse.ts";
import { isResumable, isWorking, type Run } from "../../run/run.ts";
import { isAlive } from "../../workspace/processes.ts";
import { count } from "../../workspace/text.ts";
import type { Board } from "../board.ts";
import { type PlanDetail, runOfPlan } from "../plans.ts";
import { action, actionBar, actionWithNote, type Content, type Html, planApi, runPage } from "./parts.ts";

export type Standing =
	| { kind: "archived" | "no-steps" | "elsewhere" | "agent-busy" | "questions" | "review" | "in-pi" | "paused" }
	| { kind: "in-worktree"; run: Run }
	| { kind: "step-waits"; work: LastWork };

export function standingOf(board: Board, { file, plan, journal, archived, approval }: PlanDetail): Standing {
	const session = board.pi?.status();
	const run = runOfPlan(board, file);
	const isHere = session?.file === file;
	if (archived) return { kind: "archived" };
	if (run && isWorking(run.status)) return { kind: "in-worktree", run };
	if (journal.owner && journal.owner.pid !== process.pid && isAlive(journal.owner)) return { kind: "elsewhere" };
	if (isHere && !session.idle) return { kind: session.executing ? "in-pi" : "agent-busy" };
	if (openQuestions(plan).length > 0) return { kind: "questions" };
	if (isHere && session.executing && approval.kind === "approved") {
		const work = session.watched ? lastWork(board.runs.workspace, file) : undefined;
		return work && !work.accepted ? { kind: "step-waits", work } : { kind: "paused" };
	}
	return { kind: plan.steps.length > 0 ? "review" : "no-steps" };
}

export function checksToRun({ steps, verification }: Plan): string[] {
	return [...steps.filter(({ state }) => state !== "done"), verification].flatMap(({ checks }) => checks);
}

function feedback({ pi }: Board, { key, revision }: PlanDetail): Html[] {
	const body = { revision };
	return [
		actionWithNote({
			...{ id: "reject", label: "Reject", title: "Reject this plan", submit: "Reject the plan", style: "danger" },
			...{ url: `${planApi(key)}/reject`, body },
			help: `It moves to the archive, from where it can be reopened.${pi ? " The agent is told why." : ""}`,
		}),
		actionWithNote({
			...{ id: "refine", title: "What should change?", submit: "Send", style: "primary" },
			...{ url: `${planApi(key)}/refine`, body },
			label: html`Refine<span data-comment-count></span>`,
			help: `Your comments on steps go with this, ${pi ? "to the agent in Pi" : "to a run that drafts a new plan from this one"}.`,
		}),
	];
}

export function planBar(board: Board, detail: PlanDetail, standing: Standing): Html {
	const { key, revision, plan, approval } = detail;
	const post = (label: string, name: string, style?: string): Html =>
		action(label, `${planApi(key)}/${name}`, { revision }, style);
	const stop = post("Stop", "stop", "danger");
	switch (standing.kind) {
		case "archived":
			return actionBar("This plan is in the archive.", post("Reopen", "reopen"));
		case "no-steps":
			return actionBar("No steps found in this file.", html`<a class="button" href="?view=edit">Edit</a>`);
		case "elsewhere":
			return actionBar("Another Pi is executing this plan. Stop it there.", []);
		case "agent-busy":
			return actionBar(html`<span class="pulse"></span>The agent is working in Pi…`, [feedback(board, detail)]);
		case "in-pi":
			return actionBar(html`<span class="pulse"></span>Executing in Pi…`, stop);
		case "in-worktree": {
			const { sessionId, progress = "starting" } = standing.run;
			const watch = html`<a class="button" href="${runPage(sessionId)}">Watch</a>`;
			return actionBar(html`<span class="pulse"></span>Executing in a worktree: ${progress}`, [watch, stop]);
		}
		case "step-waits":
			return actionBar(`Finished ${standing.work.name}. Its changes are shown above.`, [
				stop,
				post("Accept and go on", "accept", "primary"),
			]);
		case "paused":
			return actionBar("The loop is waiting. Pi shows for what.", [stop, post("Go on", "approve", "primary")]);
		case "questions":
			return actionBar(`${count(openQuestions(plan).length, "question")} to answer before this plan can be approved.`, [
				feedback(board, detail),
				html`<form id="answers" action="${planApi(key)}/answers" data-body="${JSON.stringify({ revision })}">
					<button class="primary">Save answers</button></form>`,
			]);
		case "review": {
			const checks = checksToRun(plan).length;
			const isApproved = approval.kind === "approved";
			const run = runOfPlan(board, detail.file);
			const resume =
				run?.execResult && isResumable(run) && action("Resume its run", `/resume/${run.sessionId}`, {}, "primary");
			const buttons: Content = board.pi
				? [post("Run step by step", "run"), post(isApproved ? "Execute" : "Approve and execute", "approve", "primary")]
				: [
						!isApproved && post("Approve", "approve"),
						post("Run in a worktree", "run", resume ? undefined : "primary"),
						resume,
					];
			const words =
				checks === 0
					? "This plan has no checks."
					: `${isApproved ? "Your approval lets" : "Approving or running lets"} ${count(checks, "check")} run as you.`;
			return actionBar(words, [feedback(board, detail), buttons]);
		}
	}
}
