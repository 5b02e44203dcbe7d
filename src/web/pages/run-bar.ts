// The buttons for what may be done with a run now.
import { html } from "hono/html";
import type { Run, RunAction } from "../../run/run.ts";
import { action, actionWithNote, type Content, planPage } from "./parts.ts";

function executeForm(id: string): Content {
	return html`<form id="execute" class="buttons" action="/execute/${id}" data-body='{"wait": false}'>
		<label><input type="checkbox" name="openPullRequest"> Open a pull request</label>
		<button class="primary">Execute in a worktree</button></form>`;
}

function button(run: Run, name: RunAction, planKey: string | undefined): Content {
	const id = run.sessionId;
	const style = name === run.actions[0] ? "primary" : "";
	switch (name) {
		case "approve":
			return action("Approve", `/approve/${id}`, {}, style);
		case "reject":
			return actionWithNote({
				id: "reject",
				label: "Reject",
				title: "Reject this plan",
				help: "Say why, and later runs in this project will be told.",
				url: `/reject/${id}`,
				submit: "Reject the plan",
				style: "danger",
			});
		case "execute":
			return executeForm(id);
		case "stop":
			return action("Stop", `/stop/${id}`, {}, "danger");
		case "resume":
			return action(run.waiting ? "Go on" : "Resume", `/resume/${id}`, {}, style);
		case "retry":
			return action("Retry", `/retry/${id}`, {}, style);
		case "reword":
			return actionWithNote({
				id: "reword",
				label: "Edit the message",
				title: "Commit message",
				help: "What you add to it, such as a ticket's number, goes on later commits too.",
				url: `/reword/${id}`,
				field: "message",
				text: run.refusedMessage,
				submit: "Commit and go on",
				style: "primary",
				openerStyle: style,
			});
		case "waive":
			return run.agents.length <= 1 && action("Waive the check", `/waive/${id}`);
		case "answer":
			return actionWithNote({
				id: "answer",
				label: "Answer",
				title: "What should the agent know?",
				help: "The run goes on with this. It holds for later steps too, and is written into the plan.",
				url: `/answer/${id}`,
				body: { step: run.waiting?.step },
				field: "text",
				submit: "Send and go on",
				style: "primary",
				openerStyle: style,
			});
		case "accept":
			return planKey && html`<a class="button ${style}" href="${planPage(planKey)}">Review the step</a>`;
		case "revise":
			return planKey && html`<a class="button ${style}" href="${planPage(planKey)}?view=edit">Revise the plan</a>`;
		case "merge":
			// The hand-off has it, beside the work.
			return undefined;
		case "discard":
			return action("Discard the run", `/discard/${id}`);
	}
}

/** The likeliest one comes last, at the edge. */
export function runButtons(run: Run, planKey?: string): Content {
	return run.actions.toReversed().map((name) => button(run, name, planKey));
}

export function waitingFor({ waiting }: Run): string {
	const message = waiting?.message ?? "";
	return message.charAt(0).toUpperCase() + message.slice(1);
}
