// The page of a run that is past its gate or has yet to reach it, and what the user can do there.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Run, RunAction } from "../../run/run.ts";
import { describeTranscripts, transcriptsOf } from "../../service/conversations.ts";
import { planToApprove, resumeRun } from "../../service/execute.ts";
import { replan } from "../../service/planning-prompts.ts";
import { describeRun } from "../../service/report.ts";
import { discardRun, shortId, stopRun } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { answerRun, retryRun, rewordCommit } from "../../service/steps.ts";
import { displayPath } from "../../workspace/paths.ts";
import { adoptPlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import { GAP, markdownBlock, textBlock } from "../screens/blocks.ts";
import type { Action } from "../screens/page.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";

type PageAction = RunAction | "close" | "conversation" | "handoff" | "agents";

const LABELS: Partial<Record<PageAction, { key: string; label: string }>> = {
	close: { key: "q", label: "Close" },
	agents: { key: "g", label: "Agents" },
	answer: { key: "a", label: "Answer" },
	retry: { key: "r", label: "Retry" },
	resume: { key: "r", label: "Resume" },
	accept: { key: "r", label: "Review the step" },
	waive: { key: "w", label: "Checks" },
	reword: { key: "m", label: "Edit the message" },
	handoff: { key: "h", label: "Hand-off" },
	revise: { key: "v", label: "Revise the plan" },
	stop: { key: "s", label: "Stop" },
	discard: { key: "d", label: "Discard" },
	conversation: { key: "c", label: "Conversation" },
};

function actionsFor({ actions, steps, agents }: Run): Action<PageAction>[] {
	const hasConversation = steps.some(({ conversation }) => conversation);
	const hasWork = steps.some(({ state }) => state === "done");
	const ids: PageAction[] = [
		"close",
		...(hasWork ? (["handoff"] as const) : []),
		...actions,
		...(agents.length ? (["agents"] as const) : []),
		...(hasConversation ? (["conversation"] as const) : []),
	];
	return ids.flatMap((id) => (LABELS[id] ? [{ id, ...LABELS[id], bar: true }] : []));
}

/** The agent that asked for a revision has gone, so this session's agent makes it. Otherwise review has the ways. */
async function revise(session: Session, ctx: ExtensionContext, service: Service, run: Run): Promise<void> {
	const { planFile = "", waiting, steps } = run;
	const name = displayPath(service.workspace.root, planFile);
	if (waiting?.kind !== "replan") return session.dispatch(`/plan:review ${name}`);

	await adoptPlan(session, ctx, planFile);
	const done = steps.filter(({ state }) => state === "done").map(({ number }) => number);
	await session.use(Drafts).revise(ctx, replan(name, waiting.message, done), { review: true });
}

/** Gives the run, if it is at work in the background again. */
export async function showRun(
	session: Session,
	ctx: ExtensionContext,
	service: Service,
	run: Run,
): Promise<Run | undefined> {
	const id = run.sessionId;
	const plan = run.plan ? [GAP, markdownBlock(run.plan.text.trimEnd())] : [];
	const title = `Ultraplan ${shortId(id)}`;
	const page = { title, blocks: [textBlock(describeRun(run, { withPlan: false })), ...plan], actions: actionsFor(run) };
	const action = (await showPage(ctx, () => page, { signal: session.takeScreen() }))?.action;

	const isInPi = run.way !== undefined && run.way !== "unattended";
	if (isInPi && (action === "resume" || action === "retry" || action === "accept")) {
		session.dispatch(`${run.way === "sessions" ? "/plan:run" : "/plan:review"} ${run.planFile}`);
		return undefined;
	}
	if ((action === "resume" || action === "retry") && (await planToApprove(service, id))) {
		session.dispatch(`/plan:review ${run.planFile}`);
		return undefined;
	}
	switch (action) {
		case "resume":
			return resumeRun(service, id);
		case "retry":
			return retryRun(service, id);
		case "answer": {
			const text = (await ctx.ui.editor(`Answer run ${shortId(id)}: ${run.waiting?.message}`))?.trim();
			return text ? answerRun(service, id, text, run.waiting?.step) : undefined;
		}
		case "reword": {
			const message = await ctx.ui.editor(
				"Commit message. What you add goes on later commits too.",
				run.refusedMessage,
			);
			return message ? rewordCommit(service, id, message) : undefined;
		}
		case "waive":
			session.dispatch(`/plan:checks ${run.planFile}`);
			break;
		case "handoff":
			session.dispatch(`/plan:handoff ${id}`);
			break;
		case "agents":
			session.dispatch(`/plan:agents ${id}`);
			break;
		case "stop":
			await stopRun(service, id);
			break;
		case "discard":
			await discardRun(service, id);
			break;
		case "revise":
			await revise(session, ctx, service, run);
			break;
		case "conversation": {
			const blocks = [textBlock(describeTranscripts(await transcriptsOf(service, id)))];
			await showPage(ctx, () => ({ title, blocks, actions: [{ id: "close", key: "q", label: "Close", bar: true }] }));
			break;
		}
	}
	return undefined;
}
