// A run: the open steps one after another, each in its own session. Every call takes it one step further from what
// the plan file and the journal say, so going on after a pause or a crash is the same as going on after a step.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import {
	acceptLastWork,
	commitWork,
	diffOfWork,
	type LastWork,
	lastWork,
	setStateByHand,
	undoLastWork,
	withdrawClaims,
	withId,
} from "../../execute/by-hand.ts";
import { holdPlan, readJournal, releasePlan } from "../../execute/journal.ts";
import { readSteps } from "../../plan/file.ts";
import { reopenPlan } from "../../plan/folder.ts";
import type { Step } from "../../plan/parse.ts";
import { changesAsked, stepKickoff, workUndone } from "../../run/prompts.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { adoptPlan, type CurrentPlan, choosePlan, currentPlan } from "../current-plan.ts";
import { diffBlock, GAP, textBlock } from "../screens/blocks.ts";
import { type Page, showPage } from "../screens/page.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { type Watch, watchOf } from "../state.ts";
import { resultText } from "./notes.ts";
import { moveTo } from "./sessions.ts";
import { Work } from "./work.ts";

export const WATCH_LEVELS: Record<Watch, string> = {
	step: "Each step: see its diff and check, then accept it",
	edit: "Each edit: accept or reject it hunk by hunk",
	checks: "Checks only: go on while they pass",
};

export async function chooseWatch(ctx: ExtensionContext, { settings }: Workspace): Promise<Watch | undefined> {
	const levels = [...new Set([settings.watch, ...(Object.keys(WATCH_LEVELS) as Watch[])])];
	return levels[
		(await pick(ctx, {
			title: "How closely do you want to watch?",
			options: levels.map((level) => WATCH_LEVELS[level]),
		})) ?? -1
	];
}

async function stepCard(
	{ workspace, file }: CurrentPlan,
	work: LastWork,
): Promise<Page<"accept" | "commit" | "change" | "undo">> {
	const journal = readJournal(workspace, file);
	const results = work.steps.flatMap((id) => journal.steps[id]?.results ?? []);
	const diff = await diffOfWork(workspace, work);
	const drift = journal.drift.filter((name) => work.changes.some((change) => change.path.endsWith(name)));
	const inGit = diff !== undefined;
	return {
		title: `Finished ${work.name}: ${work.titles.join("; ")}`,
		blocks: [
			...results.map((result) => textBlock(resultText(result), "success", "✓ ")),
			...(results.length ? [] : [textBlock("No check: done on the agent's word.", "warning")]),
			...(drift.length ? [textBlock(`Drift: the plan does not name ${drift.join(", ")}`, "warning")] : []),
			GAP,
			diff
				? diffBlock(diff)
				: textBlock(inGit ? "No file changed." : "Outside git there is no diff, and undo is off.", "muted"),
		],
		actions: [
			{ id: "accept", key: "a", label: "Accept", bar: true },
			...(diff ? [{ id: "commit" as const, key: "c", label: "Accept and commit", bar: true }] : []),
			{ id: "change", key: "r", label: "Ask for changes", bar: true },
			...(inGit ? [{ id: "undo" as const, key: "u", label: "Undo", bar: true }] : []),
		],
	};
}

/** Shows a finished step until the user has decided. Gives the changes that they ask for, if that is their decision. */
async function reviewStep(
	session: Session,
	ctx: ExtensionContext,
	current: CurrentPlan,
	work: LastWork,
): Promise<"accepted" | "paused" | { changes: string }> {
	const { workspace, file } = current;
	const page = await stepCard(current, work);
	const signal = session.takeScreen();
	for (;;) {
		const action = (await showPage(ctx, () => page, { signal }))?.action;
		if (!action) {
			if (!signal.aborted) await session.use(Work).pause(ctx, `${work.name} waits for your review`, "/plan:run");
			return "paused";
		}
		try {
			if (action === "change") {
				const changes = (await ctx.ui.editor(`Ask for changes to ${work.name}`))?.trim();
				if (changes) return { changes };
				continue;
			}
			if (action === "undo") {
				await session.use(Work).pause(ctx, `undid ${await undoLastWork(workspace, file)}`, "/plan:run");
				return "paused";
			}
			if (action === "commit")
				await session.tell(ctx, `Committed ${work.name} as ${await commitWork(workspace, work)}.`);
			await acceptLastWork(workspace, file);
			return "accepted";
		} catch (error) {
			page.blocks.unshift(textBlock(describeError(error), "error"), GAP);
		}
	}
}

/** Set while a run is between steps. It spans two sessions, so that a stop in either of them is heard. */
let advancing: AbortController | undefined;

/** `current` must be approved as it stands. */
export async function runPlan(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	watch: Watch,
): Promise<void> {
	const own = new AbortController();
	advancing = own;
	try {
		await advance(session, ctx, current, { watch, stop: own.signal });
	} finally {
		if (advancing === own) advancing = undefined;
		if (!session.closed && session.state.mode.kind !== "executing") await releasePlan(current.workspace, current.file);
	}
}

async function advance(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	{ watch, stop }: { watch: Watch; stop: AbortSignal },
): Promise<void> {
	const { workspace, file, name } = current;
	const journal = await holdPlan(workspace, file);
	const start = async (step: Step, kickoff: string): Promise<void> =>
		moveTo(session, ctx, current, {
			mode: { kind: "executing", watch, since: Date.now() },
			step: await withId(workspace, file, step),
			kickoff,
			stop,
		});

	// After a crash, a box that the agent ticked is still only a claim.
	await withdrawClaims(workspace, file);
	const work = lastWork(workspace, file);
	const own = readSteps(workspace, file).steps.find(
		({ id = "", state }) => work?.steps.includes(id) && state === "done" && journal.steps[id]?.session !== undefined,
	);
	if (work && own && !work.accepted && watch !== "checks" && !stop.aborted) {
		if (!watchOf(session.state))
			await session.update(ctx, { mode: { kind: "executing", watch, since: Date.now() }, focus: own.id });
		const outcome = await reviewStep(session, ctx, current, work);
		if (outcome === "paused") return;
		if (outcome !== "accepted") {
			await setStateByHand(workspace, file, own, "open");
			return start(own, changesAsked(own, outcome.changes));
		}
	}
	const plan = readSteps(workspace, file);
	const next = plan.steps.find(({ state }) => state === "open");
	if (next) await start(next, stepKickoff(name, plan, next, journal));
	else if (!stop.aborted) await session.use(Work).execute(ctx, file);
}

export async function stopCommand(session: Session, ctx: ExtensionContext): Promise<void> {
	const wasAdvancing = advancing !== undefined;
	advancing?.abort();
	try {
		session.takeScreen();
		const stopped = (await session.use(Work).stop(ctx)) || wasAdvancing;
		await session.tell(
			ctx,
			stopped ? "The loop has stopped. /plan:run goes on from the plan file." : "No plan is running in this session.",
		);
	} catch (error) {
		// The next step's session is told by the abort.
		if (!session.closed) throw error;
	}
}

export async function undoCommand(session: Session, ctx: ExtensionContext): Promise<void> {
	if (!ctx.isIdle()) throw new GroundworkError("conflict", "The agent is working. Interrupt it first, then undo.");
	const current = await choosePlan(session, ctx);
	if (!current) return;
	const { workspace, file } = current;
	session.takeScreen();
	await holdPlan(workspace, file);
	try {
		const undone = await undoLastWork(workspace, file);
		session.pi.sendMessage({ customType: "groundwork-undo", content: workUndone(undone), display: false });
		await adoptPlan(session, ctx, reopenPlan(workspace, file));
		await session.tell(ctx, `Undid ${undone}.`);
	} finally {
		if (session.state.mode.kind !== "executing")
			await releasePlan(workspace, (await currentPlan(session, ctx))?.file ?? file);
	}
}
