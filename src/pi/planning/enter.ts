// The commands that enter and leave the read-only modes.
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { readSteps } from "../../plan/file.ts";
import { locatePlan, planTitle, requirePlan } from "../../plan/folder.ts";
import { displayPath } from "../../workspace/paths.ts";
import { currentPlan, progressText } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { toggled, withPlan } from "../state.ts";
import { FIRST_PLAN, nextPlan } from "./prompts.ts";

async function enter(
	session: Session,
	ctx: ExtensionCommandContext,
	kind: "planning" | "asking",
	request: string,
): Promise<void> {
	if (!request || session.state.mode.kind !== kind) await session.update(ctx, toggled(session.state, kind));
	if (!request) return;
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
	if (!file) return enter(session, ctx, "planning", args);
	const plan = readSteps(workspace, file);
	const name = displayPath(workspace.root, file);
	await session.update(ctx, { ...withPlan(session.state, name), mode: { kind: "planning" } });
	await session.tell(
		ctx,
		`Loaded "${planTitle(plan, file)}" from ${name}: ${progressText(plan)}. /plan:review to execute it.`,
	);
}

export function askCommand(session: Session, ctx: ExtensionCommandContext, question: string): Promise<void> {
	return enter(session, ctx, "asking", question);
}

/** Enters plan mode with no plan, and types the kickoff for the user to finish and send. */
export async function newPlan(session: Session, ctx: ExtensionCommandContext, request = ""): Promise<void> {
	const last = await currentPlan(session, ctx);
	const finished = last?.plan.steps.every(({ state }) => state === "done");
	await session.update(ctx, { mode: { kind: "planning" }, plan: undefined, focus: undefined });
	if (request) await enter(session, ctx, "planning", request);
	else ctx.ui.setEditorText(last && finished ? nextPlan(last.name) : FIRST_PLAN);
}
