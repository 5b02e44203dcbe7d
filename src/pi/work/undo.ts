// Undo, from `/plan:undo`, from `/todos` or from a step's card, and `/plan:redo`.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { redoWork, type Undone, type UndoOptions, undoWork } from "../../service/undo.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { adoptPlan, type CurrentPlan, choosePlan } from "../current-plan.ts";
import type { Session } from "../session.ts";
import { Status } from "../status.ts";
import { askWhose } from "./vouch.ts";

function requireIdle(ctx: ExtensionContext, verb: string): void {
	if (!ctx.isIdle()) throw new GroundworkError("conflict", `The agent is working. Interrupt it first, then ${verb}.`);
}

async function announce(session: Session, ctx: ExtensionContext, undone: Undone): Promise<void> {
	session.pi.sendMessage({ customType: "groundwork-undo", content: undone.message, display: false });
	await adoptPlan(session, ctx, undone.file);
	await session.use(Status).onChange(ctx);
	await session.tell(ctx, undone.report, undone.isPartial ? "warning" : undefined);
}

/** Gives whether it was done: the user may call it off. */
export async function undo(
	session: Session,
	ctx: ExtensionContext,
	{ service, file }: CurrentPlan,
	options: Omit<UndoOptions, "vouch">,
): Promise<boolean> {
	requireIdle(ctx, "undo");
	const undone = await undoWork(service, file, { ...options, vouch: askWhose(ctx, "Undo") });
	if (undone) await announce(session, ctx, undone);
	return undone !== undefined;
}

/** `/plan:undo [force]`. */
export async function undoCommand(session: Session, ctx: ExtensionContext, given = ""): Promise<void> {
	const overwrites = given.trim() === "force";
	if (given.trim() && !overwrites)
		throw new GroundworkError("invalid", 'Nothing was undone: /plan:undo takes only "force".');

	const current = await choosePlan(session, ctx);
	if (!current) return;
	session.takeScreen();
	if (!(await undo(session, ctx, current, { scope: "last", overwrites })))
		await session.tell(ctx, "Nothing was undone.");
}

export async function redoCommand(session: Session, ctx: ExtensionContext): Promise<void> {
	const current = await choosePlan(session, ctx);
	if (!current) return;
	requireIdle(ctx, "redo");
	session.takeScreen();
	await announce(session, ctx, await redoWork(current.service, current.file));
}
