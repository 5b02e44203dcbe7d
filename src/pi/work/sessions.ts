// Moves the work to another Pi session. The old session's `pi` and `ctx` are dead afterwards, so the new one gets its
// state as a stored entry and is started through the context that Pi hands over.
import { existsSync } from "node:fs";
import { type ExtensionCommandContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { changeJournal, holdPlan, noteStep, readJournal, releasePlan } from "../../execute/journal.ts";
import { planTitle } from "../../plan/folder.ts";
import type { Step } from "../../plan/parse.ts";
import { planMd } from "../../service/planning-prompts.ts";
import { oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { usersModel } from "../model.ts";
import type { Session } from "../session.ts";
import { INITIAL_STATE, type Mode, restoreState, STATE_ENTRY, type State } from "../state.ts";
import { Work } from "./work.ts";

interface Move {
	mode: Mode;
	step?: Step & { id: string };
	/** What to have the agent do there at once. */
	kickoff?: string;
	/** Aborted if the user stops the loop meanwhile. */
	stop?: AbortSignal;
}

/** Opens the step's own session, or returns to the one it has; without a step, a new session for the whole plan. */
export async function moveTo(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	{ mode, step, kickoff, stop }: Move,
): Promise<void> {
	const { workspace, file, name, plan } = current;
	const change: Partial<State> = { mode, plan: name, focus: step?.id };
	const known = step && readJournal(workspace, file).steps[step.id]?.session;
	if (mode.kind === "executing") await holdPlan(workspace, file);
	if (stop?.aborted) return;
	if (known && known === ctx.sessionManager.getSessionFile()) {
		await session.update(ctx, change);
		if (kickoff) await session.use(Work).resume(ctx, kickoff);
		return;
	}

	const model = usersModel(session, ctx);
	const parentSession = ctx.sessionManager.getSessionFile();
	if (mode.kind === "executing") session.use(Work).handOver();
	// Whoever comes back to this session to read it must not find it running, nor planning what is being done.
	if (mode.kind === "executing" || session.state.mode.kind === "executing")
		await session.update(ctx, { mode: { kind: "normal" } });
	const withSession: NonNullable<Parameters<typeof ctx.newSession>[0]>["withSession"] = async (next) => {
		if (step)
			await changeJournal(workspace, file, (journal) =>
				noteStep(journal, step.id, { session: next.sessionManager.getSessionFile() ?? "" }),
			);
		if (stop?.aborted) return next.sendUserMessage("/plan:stop", { expandPromptTemplates: true });
		if (!kickoff) return;
		// Not awaited: it resolves only when the agent settles, and a run would nest one call deeper with each step.
		next
			.sendMessage({ customType: "groundwork-execute", content: kickoff, display: true }, { triggerTurn: true })
			.catch((error: Error) => next.ui.notify(error.message, "error"));
	};
	const setup = async (manager: SessionManager): Promise<void> => {
		manager.appendSessionInfo(oneLine(`Plan: ${step?.title ?? planTitle(plan, file)}`));
		manager.appendCustomEntry(STATE_ENTRY, { ...INITIAL_STATE, ...change, model });
	};
	const returnTo = (earlier: string): Promise<{ cancelled: boolean }> => {
		const manager = SessionManager.open(earlier);
		manager.appendCustomEntry(STATE_ENTRY, { ...INITIAL_STATE, ...restoreState(manager.getBranch()), ...change });
		return ctx.switchSession(earlier, { withSession });
	};
	const { cancelled } = await (known && existsSync(known)
		? returnTo(known)
		: ctx.newSession({ parentSession, setup, withSession }));
	if (cancelled) await releasePlan(workspace, file);
}

export function executeInFreshSession(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
): Promise<void> {
	const kickoff = `Execute the approved plan in ${current.name}.\n\n${planMd(current.name, current.plan)}`;
	return moveTo(session, ctx, current, { mode: { kind: "executing", since: Date.now() }, kickoff });
}
