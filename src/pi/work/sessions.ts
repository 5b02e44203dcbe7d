// Moves the work to another Pi session. The old session's `pi` and `ctx` are dead afterwards, so the new one gets its
// state as a stored entry, and takes up the run from its log.
import { type ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { planTitle } from "../../plan/folder.ts";
import type { Step } from "../../plan/parse.ts";
import { noteSessionOfStep, sessionOfStep } from "../../service/conversations.ts";
import { oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { usersModel } from "../model.ts";
import type { Session } from "../session.ts";
import { INITIAL_STATE, type Mode, restoreState, STATE_ENTRY, type State } from "../state.ts";
import { GO_ON, Hold } from "./hold.ts";

type WithSession = NonNullable<NonNullable<Parameters<ExtensionCommandContext["newSession"]>[0]>["withSession"]>;

/** Opens the step's own session, or returns to the one it has; without a step, a new session for the whole plan. */
export async function moveTo(
	session: Session,
	ctx: ExtensionCommandContext,
	{ service, file, name, plan }: CurrentPlan,
	{ mode, step }: { mode: Mode; step?: Step },
): Promise<void> {
	const change: Partial<State> = { mode, plan: name, focus: step?.id };
	const goesOn = mode.kind === "executing";
	const parentSession = ctx.sessionManager.getSessionFile();
	const known = step?.id && (await sessionOfStep(service, file, step.id));
	if (known && known === parentSession) {
		await session.update(ctx, change);
		if (goesOn) session.dispatch(`/plan:run ${GO_ON}`);
		return;
	}

	const model = usersModel(session, ctx);
	const handedOver = goesOn ? session.use(Hold).handOver() : undefined;
	// Whoever comes back to this session to read it must not find it running, nor planning what is being done.
	if (goesOn || session.state.mode.kind === "executing") await session.update(ctx, { mode: { kind: "normal" } });

	const withSession: WithSession = async (next) => {
		const sessionFile = next.sessionManager.getSessionFile();
		if (step?.id && sessionFile) await noteSessionOfStep(service, file, step.id, sessionFile);
		if (!goesOn) return;
		// Not awaited: a run would nest one call deeper with each step.
		next
			.sendUserMessage(`/plan:run ${GO_ON}`, { expandPromptTemplates: true })
			.catch((error: Error) => next.ui.notify(error.message, "error"));
	};
	const setup = async (manager: SessionManager): Promise<void> => {
		manager.appendSessionInfo(oneLine(`Plan: ${step?.title ?? planTitle(plan, file)}`));
		manager.appendCustomEntry(STATE_ENTRY, { ...INITIAL_STATE, ...change, model, reports: true });
	};
	const returnTo = (earlier: string): Promise<{ cancelled: boolean }> => {
		const manager = SessionManager.open(earlier);
		manager.appendCustomEntry(STATE_ENTRY, { ...INITIAL_STATE, ...restoreState(manager.getBranch()), ...change });
		return ctx.switchSession(earlier, { withSession });
	};

	const { cancelled } = await (known ? returnTo(known) : ctx.newSession({ parentSession, setup, withSession }));
	if (cancelled) await handedOver?.release("paused");
}
