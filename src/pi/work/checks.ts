// `/plan:checks`: each check with its latest result or its running output, and the keys to rerun, edit or waive it.
import type { ExtensionCommandContext, ThemeColor } from "@earendil-works/pi-coding-agent";
import type { Run } from "../../run/run.ts";
import * as checks from "../../service/checks.ts";
import { describeCheck, lastLines } from "../../service/report.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { oneLine } from "../../workspace/text.ts";
import { type CurrentPlan, choosePlan } from "../current-plan.ts";
import { checkLabel } from "../review/review-page.ts";
import { GAP, joinBlocks, textBlock } from "../screens/blocks.ts";
import type { Action, Block, Page, Position } from "../screens/page.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { goOnWith } from "./go-on.ts";

type PageAction = checks.CheckAction | "output" | "try" | "stop" | "close";

const OUTPUT_LINES = 6;
const REDRAW_MS = 400;
const MARGIN = " ".repeat(10);

const outputOf = ({ running, latest }: checks.CheckView): string => (running ?? latest)?.output ?? "";

function lookOf({ running, latest, isWaived, missing, passesAlready }: checks.CheckView): [string, ThemeColor] {
	if (running) return ["…", "accent"];
	if (isWaived) return ["-", "warning"];
	if (passesAlready) return ["!", "warning"];
	if (latest?.passed) return ["✓", "success"];
	// To fail before its step is what a check is for.
	const isExpected = latest?.when === "before" || latest?.when === "tried";
	return missing || (latest && !isExpected) ? ["✗", "error"] : [" ", "muted"];
}

function checkBlock(check: checks.CheckView): Block {
	const [mark, color] = lookOf(check);
	const showsOutput = check.running || check.isInTheWay || check.latest?.when === "tried";
	return joinBlocks(
		[
			textBlock(check.command, "mdCode", `${checkLabel(check).padEnd(8)}$ `),
			textBlock(describeCheck(check), color, `${MARGIN.slice(2)}${mark} `),
			...lastLines(showsOutput ? outputOf(check) : "", OUTPUT_LINES).map((line) => textBlock(line, "dim", MARGIN)),
		],
		oneLine(`${checkLabel(check)}: ${check.command}`),
	);
}

function checksPage({ name }: CurrentPlan, all: checks.CheckView[], failure: string): Page<PageAction> {
	const offers = (action: checks.CheckAction): boolean => all.some(({ actions }) => actions.includes(action));
	const isTrying = all.some(({ running }) => running?.isTrial);
	const canTry = all.length > 0 && all.every(({ actions, running }) => actions.includes("rerun") && !running);
	const actions: (Action<PageAction> | false)[] = [
		{ id: "close", key: "q", label: "Close", bar: true },
		offers("rerun") && { id: "rerun", key: "r", label: "Run", long: "Run a check again", bar: true, onRow: true },
		offers("edit") && { id: "edit", key: "e", label: "Edit", long: "Edit a check", bar: true, onRow: true },
		offers("waive") && { id: "waive", key: "w", label: "Waive", long: "Waive a check", bar: true, onRow: true },
		offers("reinstate") && { id: "reinstate", key: "u", label: "undo waiver", long: "Take a waiver back", onRow: true },
		canTry && { id: "try", key: "t", label: "try all", long: "Try all the checks" },
		isTrying && { id: "stop", key: "s", label: "stop trying", long: "Stop trying" },
		all.some(outputOf) && { id: "output", key: "o", label: "output", long: "Show a check's output", onRow: true },
	];
	return {
		title: "Checks",
		facts: [name],
		blocks: [
			...(failure ? [textBlock(failure, "error"), GAP] : []),
			...(all.length ? all.map(checkBlock) : [textBlock("This plan has no checks.", "muted")]),
		],
		actions: actions.flatMap((action) => action || []),
	};
}

/** Gives the run, if it is to go on now. */
async function act(
	ctx: ExtensionCommandContext,
	{ service, file }: CurrentPlan,
	shown: checks.PlanChecks,
	action: Exclude<PageAction, "close">,
	check: checks.CheckView | undefined,
): Promise<Run | undefined> {
	if (action === "stop") checks.stopTrials(file);
	if (action === "try") await checks.tryChecks(service, shown);
	if (action === "stop" || action === "try" || !check) return undefined;

	if (action === "output") {
		const blocks = [textBlock(outputOf(check) || "No output.")];
		const page = {
			title: `$ ${check.command}`,
			blocks,
			actions: [{ id: "back", key: "o", label: "back", long: "Back" }],
		};
		await showPage(ctx, () => page, { position: { awake: true, scroll: Infinity } });
		return undefined;
	}
	if (!check.actions.includes(action)) throw new GroundworkError("conflict", "That cannot be done to this check now.");
	if (action === "rerun") return checks.rerunCheck(service, shown, check);
	if (action === "reinstate") return checks.reinstateCheck(service, shown, check);
	if (action === "waive") return checks.waiveCheck(service, shown, check);

	const edited = await ctx.ui.editor("The check, as it is to run. Leave it empty to remove it.", check.command);
	// Steps are ticked meanwhile, and the check is found by its text.
	return edited === undefined
		? undefined
		: checks.editCheck(service, await checks.checksOfPlan(service, file), check, edited);
}

/** With `tryAtOnce`, the checks are tried as the page opens. */
export async function showChecks(
	session: Session,
	ctx: ExtensionCommandContext,
	current: CurrentPlan,
	tryAtOnce?: { revision: string },
): Promise<void> {
	const { service, file } = current;
	if (tryAtOnce) await checks.tryChecks(service, { file, ...tryAtOnce });
	let shown = await checks.checksOfPlan(service, file);
	const position: Position = { awake: true, row: shown.checks.findIndex((check) => check.running || check.isInTheWay) };
	let failure = "";

	const look = async (): Promise<void> => {
		shown = await checks.checksOfPlan(service, file);
	};
	const subscribe = (redraw: () => void): (() => void) => {
		const timer = setInterval(() => look().then(redraw, () => {}), REDRAW_MS);
		return () => clearInterval(timer);
	};

	try {
		for (;;) {
			// A dialog cannot be redrawn.
			if (ctx.mode !== "tui") await checks.trialsEnded(file).then(look);
			const choice = await showPage(ctx, () => checksPage(current, shown.checks, failure), { position, subscribe });
			if (!choice || choice.action === "close") return;

			failure = "";
			const run = await act(ctx, current, shown, choice.action, shown.checks[choice.row]).catch((error: unknown) => {
				failure = describeError(error);
			});
			if (run) return await goOnWith(session, ctx, service, run);
			await look();
		}
	} finally {
		checks.stopTrials(file);
	}
}

export async function checksCommand(session: Session, ctx: ExtensionCommandContext, given: string): Promise<void> {
	const current = await choosePlan(session, ctx, given);
	if (current) await showChecks(session, ctx, current);
}
