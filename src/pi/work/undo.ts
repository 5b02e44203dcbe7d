// Undo, from `/plan:undo`, from `/todos` or from a step's card.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { undoWork } from "../../service/steps.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { adoptPlan, type CurrentPlan, choosePlan } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { Status } from "../status.ts";

export async function undo(
	session: Session,
	ctx: ExtensionContext,
	{ service, file }: CurrentPlan,
	scope: "last" | "card",
): Promise<void> {
	if (!ctx.isIdle()) throw new GroundworkError("conflict", "The agent is working. Interrupt it first, then undo.");
	const undone = await undoWork(service, file, scope);

	session.pi.sendMessage({ customType: "groundwork-undo", content: undone.message, display: false });
	await adoptPlan(session, ctx, undone.file);
	await session.use(Status).onChange(ctx);
	await session.tell(ctx, `Undid ${undone.name}.`);
}

export async function undoCommand(session: Session, ctx: ExtensionContext): Promise<void> {
	const current = await choosePlan(session, ctx);
	if (!current) return;
	session.takeScreen();
	await undo(session, ctx, current, "last");
}
