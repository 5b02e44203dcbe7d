// The one way to execution: open questions first, then a person's approval of the text that they were shown.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { readJournal } from "../../execute/journal.ts";
import { dropStep } from "../../plan/edit.ts";
import { editPlan, readPlan, readSteps } from "../../plan/file.ts";
import { openQuestions, type Plan, type Step } from "../../plan/parse.ts";
import {
	approvalOf,
	approvePlan,
	diffRevisions,
	markSeen,
	readHistory,
	restoreApproved,
} from "../../plan/revisions.ts";
import { planText } from "../../plan/terms.ts";
import { groundPlan } from "../../project/grounding.ts";
import { answersGiven, refinement } from "../../service/planning-prompts.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { type CurrentPlan, choosePlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import { stepLabel } from "../screens/blocks.ts";
import { editPlanFile } from "../screens/edit-file.ts";
import { type Choice, showPage } from "../screens/page.ts";
import type { Position } from "../screens/page-view.ts";
import { pick } from "../screens/pick.ts";
import type { Session } from "../session.ts";
import { isReadOnly, type Watch, watchOf } from "../state.ts";
import { chooseWatch, runPlan, WATCH_LEVELS } from "../work/run.ts";
import { executeInFreshSession } from "../work/sessions.ts";
import { GO_ON, Work } from "../work/work.ts";
import { Comments } from "./comments.ts";
import { askOpenQuestions } from "./questions.ts";
import { type ReviewAction, reviewPage, type Shown } from "./review-page.ts";

export class Review {
	readonly #session: Session;
	/** By plan file. They outlast Stay, and go with the next refinement. */
	readonly #comments = new Map<string, Comments>();

	constructor(session: Session) {
		this.#session = session;
	}

	/** Whether the plan is now free of open questions, with nothing left for the agent to do about the answers. */
	async settleQuestions(ctx: ExtensionContext, current: CurrentPlan, signal: AbortSignal): Promise<boolean> {
		const answers = await askOpenQuestions(ctx, current, signal);
		if (answers?.some(({ answer }) => answer.status !== "deferred")) {
			await this.#session.use(Drafts).revise(ctx, answersGiven(current.name, answers), { review: true });
			return false;
		}
		const [open] = openQuestions(readPlan(current.workspace, current.file));
		if (open && !signal.aborted)
			await this.#session.tell(
				ctx,
				`${open.id} is still open, so the plan cannot be executed yet. /plan:review asks again.`,
				"warning",
			);
		return !open;
	}

	/** With `watch`, Execute starts a run. */
	async open(ctx: ExtensionCommandContext, chosen: CurrentPlan, watch?: Watch): Promise<void> {
		const { workspace, file } = chosen;
		const signal = this.#session.takeScreen();
		this.#session.use(Drafts).onReview();
		let positions: Record<string, Position> = {};
		let shown: Shown | undefined;
		for (let again = true; again && !signal.aborted; ) {
			// An approved plan that has lost its steps is shown, so that it can be restored.
			const read = readHistory(workspace, file).approval ? readPlan : readSteps;
			const current = { ...chosen, plan: read(workspace, file) };
			if (openQuestions(current.plan).length) {
				again = await this.settleQuestions(ctx, current, signal);
				continue;
			}
			if (!shown || planText(shown.current.plan) !== planText(current.plan)) {
				shown = await this.#prepare(ctx, current, watch !== undefined);
				// A changed text is a new page: a repeated key must not approve it unread.
				positions = { plan: { ...positions.plan, awake: false } };
			}
			const page = reviewPage(Object.assign(shown, { current, comments: this.#commentsOn(current) }));
			const position = positions[shown.view] ?? { awake: positions.plan?.awake };
			positions[shown.view] = position;
			const choice = await showPage(ctx, () => page, { signal, position });
			again = choice !== undefined && (await this.#act(ctx, shown, choice, { watch, signal }));
			if (positions.plan) positions.plan.awake = position.awake;
		}
	}

	#commentsOn({ file, plan }: CurrentPlan): Map<Step, string> {
		const comments = this.#comments.get(file) ?? new Comments();
		this.#comments.set(file, comments);
		return comments.on(plan);
	}

	async #prepare(ctx: ExtensionContext, current: CurrentPlan, forRun: boolean): Promise<Shown> {
		const { workspace, file, plan } = current;
		const seen = await markSeen(workspace, file, plan);
		const approval = approvalOf(workspace, file, plan);
		const before = seen.at(-2);
		const unapproved = approval.kind === "changed";
		const midWork = unapproved && (this.#session.state.mode.kind !== "planning" || !plan.steps.length);
		const sinceSeen = before ? diffRevisions(before.text, plan.text) : "";
		return {
			current,
			view: midWork ? "changes" : "plan",
			findings: await groundPlan(workspace, plan, approval.kind === "none" ? seen.at(-1)?.at : undefined),
			changes: midWork ? approval.diff : sinceSeen,
			unapproved: midWork,
			comments: this.#commentsOn(current),
			forRun,
			paged: ctx.mode === "tui",
		};
	}

	/** Gives whether to show the review again. */
	async #act(
		ctx: ExtensionCommandContext,
		shown: Shown,
		{ action, row }: Choice<ReviewAction>,
		{ watch, signal }: { watch?: Watch; signal: AbortSignal },
	): Promise<boolean> {
		const session = this.#session;
		const { current, comments } = shown;
		const { workspace, file, plan } = current;
		const step = plan.steps[row];
		switch (action) {
			case "plan":
			case "changes":
			case "checks":
				shown.view = action;
				return true;
			case "comment": {
				const text = step && (await ctx.ui.editor(`Comment on step ${stepLabel(step)}`, comments.get(step)));
				if (step && text?.trim()) comments.set(step, text.trim());
				else if (step && text !== undefined) comments.delete(step);
				return true;
			}
			case "drop":
				if (
					step &&
					(await pick(ctx, { title: `Drop step ${stepLabel(step)}?`, options: ["Drop it", "Keep it"] })) === 0
				) {
					comments.delete(step);
					await editPlan(workspace, file, (now) =>
						now.text === plan.text && now.steps.length > 1 ? dropStep(now, step) : [],
					);
				}
				return true;
			case "edit":
				await editPlanFile(session, ctx, current);
				return true;
			case "restore": {
				const records = Object.entries(readJournal(workspace, file).steps);
				await restoreApproved(
					workspace,
					file,
					records.flatMap(([id, { doneBy }]) => (doneBy ? [id] : [])),
				);
				return true;
			}
			case "refine":
				return !(await this.#refine(ctx, shown, signal));
			case "cancel":
				comments.clear();
				return false;
			case "stay":
				if (session.state.mode.kind === "executing") await session.update(ctx, { mode: { kind: "planning" } });
				return false;
			default: {
				const unsent = {
					title: "Your comments have not been sent.",
					options: ["Back to the review", "Execute without them"],
				};
				if (comments.size && (await pick(ctx, unsent)) !== 1) return true;
				const level = action === "run" ? (watch ?? (await chooseWatch(ctx, workspace))) : watch;
				if ((action === "run" && !level) || !(await this.#approve(ctx, current, plan))) return true;
				if (action === "fresh") await executeInFreshSession(session, ctx, current);
				else if (level) await runPlan(session, ctx, current, level);
				else await session.use(Work).execute(ctx, file, isReadOnly(session.state) ? undefined : current.focus?.id);
				return false;
			}
		}
	}

	async #approve(ctx: ExtensionContext, { workspace, file }: CurrentPlan, shown: Plan): Promise<boolean> {
		try {
			await approvePlan(workspace, file, shown);
			this.#comments.delete(file);
			return true;
		} catch (error) {
			if (!(error instanceof GroundworkError) || error.kind !== "conflict") throw error;
			await this.#session.tell(ctx, error.message, "warning");
			return false;
		}
	}

	async #refine(
		ctx: ExtensionContext,
		{ current: { name }, comments: written }: Shown,
		signal: AbortSignal,
	): Promise<boolean> {
		const comments = [...written].map(([step, text]) => ({ step, text })).sort((a, b) => a.step.number - b.step.number);
		const text = (
			await ctx.ui.editor(
				comments.length ? "Refine the plan: anything besides your comments?" : "Refine the plan: what should change?",
			)
		)?.trim();
		// The plan may have been decided elsewhere meanwhile.
		if (signal.aborted || text === undefined || (!text && !comments.length)) return false;
		written.clear();
		await this.#session.use(Drafts).revise(ctx, refinement(name, text, comments), { review: false });
		return true;
	}
}

async function planToReview(
	session: Session,
	ctx: ExtensionCommandContext,
	given: string,
): Promise<CurrentPlan | undefined> {
	if (!ctx.hasUI)
		throw new GroundworkError("invalid", "A plan needs a person's approval. Open Pi, or use `groundwork execute`.");
	if (!ctx.isIdle()) await ctx.waitForIdle();
	return choosePlan(session, ctx, given);
}

export async function reviewCommand(session: Session, ctx: ExtensionCommandContext, given: string): Promise<void> {
	const current = await planToReview(session, ctx, given);
	if (current) await session.use(Review).open(ctx, current, watchOf(session.state));
}

/** `/plan:run [edit | step | checks] [plan]`. A plan that is approved as it stands starts without a review. */
export async function runCommand(session: Session, ctx: ExtensionCommandContext, args: string): Promise<void> {
	const [first = "", ...rest] = args.split(" ");
	const named = Object.hasOwn(WATCH_LEVELS, first) ? (first as Watch) : undefined;
	const current = await planToReview(session, ctx, named || first === GO_ON ? rest.join(" ") : args);
	if (!current || (first === GO_ON && !watchOf(session.state))) return;
	const { workspace, file, plan } = current;
	const watch = named ?? watchOf(session.state) ?? workspace.settings.watch;
	const isReady = approvalOf(workspace, file, plan).kind === "approved" && !openQuestions(plan).length;
	if (isReady) await runPlan(session, ctx, current, watch);
	else await session.use(Review).open(ctx, current, watch);
}
