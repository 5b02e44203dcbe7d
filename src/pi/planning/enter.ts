// What the commands of the read-only modes do once the mode is on.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { editPlan, readSteps } from "../../plan/file.ts";
import { locatePlan, planTitle, requirePlan } from "../../plan/folder.ts";
import { mendRepeatedIds } from "../../plan/ids.ts";
import { FIRST_PLAN, nextPlan } from "../../service/planning-prompts.ts";
import { displayPath } from "../../workspace/paths.ts";
import { currentPlan, progressText } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { withPlan } from "../state.ts";

export async function sendRequest(session: Session, ctx: ExtensionCommandContext, request: string): Promise<void> {
	// Without a UI, Pi exits as soon as the command returns.
	const settled =
		ctx.hasUI || !ctx.model ? undefined : new Promise((resolve) => session.pi.on("agent_settled", resolve));
	session.pi.sendUserMessage(request, { deliverAs: "followUp" });
	await settled;
}

export async function planCommand(session: Session, ctx: ExtensionCommandContext, args: string): Promise<void> {
	const workspace = await session.workspace(ctx);
	// A mistyped path is an error, not a request to plan.
	const isPath = /^[\w.~@/-]*(\/[\w.-]*|\.md)$/i.test(args);
	const file = isPath ? requirePlan(workspace, args) : locatePlan(workspace, args);
	if (!file) return sendRequest(session, ctx, args);
	const plan = readSteps(workspace, file);
	if (mendRepeatedIds(plan).length) await editPlan(workspace, file, mendRepeatedIds);
	const name = displayPath(workspace.root, file);
	await session.update(ctx, withPlan(session.state, name));
	await session.tell(
		ctx,
		`Loaded "${planTitle(plan, file)}" from ${name}: ${progressText(plan)}. /plan:review to execute it.`,
	);
}

/** Enters plan mode with no plan, and types the kickoff for the user to finish and send. */
export async function newPlan(session: Session, ctx: ExtensionCommandContext, request = ""): Promise<void> {
	const last = await currentPlan(session, ctx);
	const finished = last?.plan.steps.every(({ state }) => state === "done");
	await session.update(ctx, { mode: { kind: "planning" }, plan: undefined, focus: undefined });
	if (request) await sendRequest(session, ctx, request);
	else ctx.ui.setEditorText(last && finished ? nextPlan(last.name) : FIRST_PLAN);
}
