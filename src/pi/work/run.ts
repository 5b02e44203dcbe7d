// What only a command can do for a run: move to the next step's session, and show a card. The engine says which.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Attendance } from "../../service/attendance.ts";
import { stopRunInPi } from "../../service/attendance.ts";
import { runOfPlan } from "../../service/plans.ts";
import { shortId } from "../../service/runs.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type CurrentPlan, currentPlan } from "../current-plan.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { type Mode, type Watch, watchOf } from "../state.ts";
import { type Chosen, Hold, STOPPED } from "./hold.ts";
import { moveTo } from "./sessions.ts";
import { showStepCard } from "./step-card.ts";
import { Work } from "./work.ts";

export const WATCH_LEVELS: Record<Watch, string> = {
	step: "Each step: see its diff and check, then accept it",
	edit: "Each edit: accept or reject it hunk by hunk",
	checks: "Checks only: go on while they pass",
};

/** Given to `/plan:run` in place of a level. */
export const BACKGROUND = "background";

export async function chooseWatch(ctx: ExtensionContext, { settings }: Workspace): Promise<Watch | undefined> {
	const levels = [...new Set([settings.watch, ...(Object.keys(WATCH_LEVELS) as Watch[])])];
	const options = levels.map((level) => WATCH_LEVELS[level]);
	return levels[(await pick(ctx, { title: "How closely do you want to watch?", options })) ?? -1];
}

const executing = (watch?: Watch): Mode => ({ kind: "executing", watch, since: Date.now() });

async function drive(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	attendance: Attendance,
	watch: Watch | undefined,
): Promise<void> {
	const work = session.use(Work);
	for (;;) {
		const turn = await work.advance(attendance);
		if (turn.kind === "prompt" && !work.isSessionOf(ctx, attendance, turn.step)) {
			const step = (await attendance.engine.planSync.restoreIds()).steps.find(({ id }) => id === turn.step);
			return moveTo(session, ctx, current, { mode: executing(watch), step });
		}

		const card = turn.kind === "wait" && turn.wait.kind === "review" ? turn.wait : undefined;
		const isInMode = session.state.mode.kind === "executing" && watchOf(session.state) === watch;
		if (!isInMode && turn.kind !== "idle")
			await session.update(ctx, { mode: executing(watch), focus: card?.steps[0] ?? session.state.focus });
		if (!card) return work.take(ctx, attendance, turn);

		await attendance.engine.wait(card);
		const outcome = await showStepCard(session, ctx, current, attendance.log.id);
		if (outcome === "left") return;
		if (outcome !== "go-on") return work.pause(ctx, attendance);
		await attendance.goOn();
	}
}

/** Executes an approved plan with a session for each step. */
export async function runPlan(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	watch: Watch,
	steps?: Chosen,
): Promise<void> {
	const attendance = await session.use(Hold).start(ctx, current.file, { kind: "sessions", watch }, steps);
	await drive(session, ctx, current, attendance, watch);
}

/** Executes an approved plan in one new session. */
export async function executeInFreshSession(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	steps?: Chosen,
): Promise<void> {
	await session.use(Hold).start(ctx, current.file, { kind: "session" }, steps);
	await moveTo(session, ctx, current, { mode: executing() });
}

/** Goes on with the run that this session is executing, if it still is. */
export async function goOn(session: Session, ctx: ExtensionCommandContext): Promise<void> {
	if (!ctx.isIdle()) await ctx.waitForIdle();
	const current = await currentPlan(session, ctx);
	if (!current) return session.use(Hold).release("paused");
	if (session.state.mode.kind !== "executing") return;

	const attendance = await session.use(Hold).attend(ctx, current.file);
	try {
		await drive(session, ctx, current, attendance, watchOf(session.state));
	} catch (error) {
		// A stop may land at any moment.
		if (attendance.isHeld) throw error;
	}
}

/** Ends the loop and nothing else: the agent finishes what it is doing, and its claims are still checked. */
export async function stopCommand(session: Session, ctx: ExtensionContext): Promise<void> {
	const current = await currentPlan(session, ctx);
	const wasExecuting = session.state.mode.kind === "executing";
	// A step's new session has the lease before it has taken up the run, and must do that to let go of it.
	if (current && wasExecuting)
		await session
			.use(Hold)
			.attend(ctx, current.file)
			.catch(() => {});
	const wasRunning = current !== undefined && (await stopRunInPi(current.service, current.file));
	// The next step's session reads the stop in the log.
	if (session.closed) return;

	session.takeScreen();
	if (session.state.mode.kind === "executing") await session.update(ctx, { mode: { kind: "normal" } });
	const finishes = ctx.isIdle() ? "" : " The agent finishes its turn; Esc interrupts it.";
	if (wasExecuting || wasRunning) return session.tell(ctx, STOPPED + finishes);

	const log = current && (await runOfPlan(current.service, current.file));
	const elsewhere =
		log?.status === "executing" ? ` This one runs elsewhere: /uview ${shortId(log.id)} can stop it.` : "";
	await session.tell(ctx, `No plan is running in this session.${elsewhere}`);
}
