// The review in the terminal: open questions first, then a person's approval of the text that they were shown.
import type { ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { needsAgent } from "../../plan/answers.ts";
import { approvePlan } from "../../plan/approval.ts";
import { readPlan, readSteps } from "../../plan/file.ts";
import { openQuestions, type Step } from "../../plan/parse.ts";
import { planText } from "../../plan/terms.ts";
import { chooseSteps } from "../../service/choice.ts";
import { approveToExecute } from "../../service/decisions.ts";
import { answersGiven, refinement } from "../../service/planning-prompts.ts";
import { reviewPlan } from "../../service/review.ts";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { Drafts } from "../planning/drafts.ts";
import { stepLabel } from "../screens/blocks.ts";
import type { Choice, Position } from "../screens/page.ts";
import { pick } from "../screens/pick.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { isReadOnly, type Watch } from "../state.ts";
import { runInBackground } from "../work/background.ts";
import { showChecks } from "../work/checks.ts";
import { chooseWatch, executeInFreshSession, runPlan } from "../work/run.ts";
import { Work } from "../work/work.ts";
import { askForSteps, firstChoice, stillChosen } from "./chosen.ts";
import { Comments } from "./comments.ts";
import { EDITS } from "./edits.ts";
import { askOpenQuestions } from "./questions.ts";
import { type Execute, isChangeToLiveRun, type ReviewAction, reviewPage, type Shown } from "./review-page.ts";

/** What the review was opened for. With `watch`, Execute starts a session for each step. */
export interface Request {
	watch?: Watch;
	isForBackground?: boolean;
	/** The only steps to do, such as "1-2". */
	steps?: string;
	jobs?: number;
}

/** One opening of the review. */
interface Sitting extends Request {
	ctx: ExtensionCommandContext;
	current: CurrentPlan;
	signal: AbortSignal;
}

export class ReviewScreen {
	readonly #session: Session;
	/** By plan file. They outlast Stay, and go with the next refinement or approval. */
	readonly #comments = new Map<string, Comments>();

	#refusal?: string;

	constructor(session: Session) {
		this.#session = session;
	}

	/** Whether the plan is now free of open questions, with nothing left for the agent to do about the answers. */
	async settleQuestions(ctx: ExtensionContext, current: CurrentPlan, signal: AbortSignal): Promise<boolean> {
		const answers = await askOpenQuestions(ctx, current, signal);
		if (answers && needsAgent(answers)) {
			await this.#session.use(Drafts).revise(ctx, answersGiven(current.name, answers), { review: true });
			return false;
		}

		const [open] = openQuestions(readPlan(current.workspace, current.file));
		const advice = `${open?.id} is still open, so the plan cannot be executed yet. /plan:review asks again.`;
		if (open && !signal.aborted) await this.#session.tell(ctx, advice, "warning");
		return !open;
	}

	async open(ctx: ExtensionCommandContext, chosen: CurrentPlan, request: Request = {}): Promise<void> {
		const signal = this.#session.takeScreen();
		this.#session.use(Drafts).onReview();
		let positions: Record<string, Position> = {};
		let shown: Shown | undefined;

		for (let again = true; again && !signal.aborted; ) {
			const current = { ...chosen, plan: readPlan(chosen.workspace, chosen.file) };
			if (openQuestions(current.plan).length) {
				again = await this.settleQuestions(ctx, current, signal);
				continue;
			}

			const sitting = { ...request, ctx, current, signal };
			if (shown?.review.plan.text !== current.plan.text) {
				// A changed text is a new page: a repeated key must not approve it unread.
				const isChanged = !shown || planText(shown.review.plan) !== planText(current.plan);
				if (isChanged) positions = { plan: { ...positions.plan, awake: false } };
				shown = await this.#prepare(sitting, shown);
			}

			const page = reviewPage({ ...shown, refusal: shown.paged ? this.#refusal : undefined });
			const position = positions[shown.view] ?? { awake: positions.plan?.awake };
			positions[shown.view] = position;
			if (this.#refusal) position.scroll = 0;
			this.#refusal = undefined;
			const choice = await showPage(ctx, () => page, { signal, position });
			again = choice !== undefined && (await this.#act(sitting, shown, choice));
			if (positions.plan) positions.plan.awake = position.awake;
		}
	}

	async #prepare({ ctx, current: { service, workspace, file }, ...request }: Sitting, before?: Shown): Promise<Shown> {
		const review = await reviewPlan(service, file);
		// An approved plan that has lost its steps is shown, so that it can be restored.
		if (review.approval.kind === "none") readSteps(workspace, file);

		const isInMidWork = this.#session.state.mode.kind !== "planning" || !review.plan.steps.length;
		const isSinceApproval = review.approval.kind === "changed" && isInMidWork;
		const comments = this.#comments.get(file) ?? new Comments();
		this.#comments.set(file, comments);
		return {
			review,
			view: isSinceApproval ? "changes" : "plan",
			isSinceApproval,
			comments: comments.on(review.plan),
			chosen: before ? stillChosen(before, review) : firstChoice(review, request.steps),
			purpose: request.isForBackground || review.branch ? "background" : request.watch ? "run" : "execute",
			paged: ctx.mode === "tui",
		};
	}

	/** Gives whether to show the review again. */
	async #act(sitting: Sitting, shown: Shown, { action, row }: Choice<ReviewAction>): Promise<boolean> {
		const session = this.#session;
		const { ctx, current } = sitting;
		const { review, comments } = shown;
		const step = review.plan.steps[row];
		switch (action) {
			case "plan":
			case "changes":
			case "checks":
				shown.view = action;
				return true;
			case "comment":
				if (step) await askForComment(ctx, step, comments);
				return true;
			case "try":
				await this.#attempt(ctx, () => showChecks(session, ctx, current, { revision: review.revision }));
				return true;
			case "steps":
				await this.#attempt(ctx, () => askForSteps(ctx, shown));
				return true;
			case "refine":
				return !(await this.#refine(sitting, shown));
			case "cancel":
				comments.clear();
				return false;
			case "stay":
				if (session.state.mode.kind === "executing") await session.update(ctx, { mode: { kind: "planning" } });
				return false;
			case "execute":
			case "fresh":
			case "run":
			case "background":
				return !(await this.#execute(sitting, shown, action));
			default: {
				const edited = await this.#attempt(ctx, () => EDITS[action]({ session, ctx, current, review, step }));
				const isDropped =
					action === "drop" && readPlan(current.workspace, current.file).steps.length < review.plan.steps.length;
				if (edited && isDropped && step) comments.delete(step);
				return true;
			}
		}
	}

	/** A refusal is shown, and the review stays open. Gives whether `work` was done. */
	async #attempt(ctx: ExtensionContext, work: () => Promise<unknown>): Promise<boolean> {
		try {
			await work();
			return true;
		} catch (error) {
			if (!(error instanceof GroundworkError) || error.kind === "not-found") throw error;
			this.#refusal = describeError(error);
			await this.#session.tell(ctx, this.#refusal, "warning");
			return false;
		}
	}

	/** Gives whether the plan was approved. */
	async #execute({ ctx, current, watch, jobs }: Sitting, shown: Shown, action: Execute): Promise<boolean> {
		const session = this.#session;
		const { review, comments, chosen, purpose } = shown;
		const { service, workspace, file } = current;
		const isInBackground = action === "background" || (action === "execute" && purpose === "background");
		const steps = chosen?.join(",");
		// The run may have halted, or the checkout have been mended, since the page was drawn.
		const now = isInBackground ? await reviewPlan(service, file) : review;
		if (isChangeToLiveRun(now)) return this.#attempt(ctx, () => this.#approveForRun(ctx, current, shown));

		// What would be refused is not approved.
		const isPossible = await this.#attempt(ctx, async () => {
			if (steps !== undefined) chooseSteps(review.plan, steps, review.steps);
			if (isInBackground && now.obstacles.worktree) throw new GroundworkError("conflict", now.obstacles.worktree);
		});
		if (!isPossible) return false;

		const notes = now.obstacles.execute ? [] : await askForNotes(ctx, comments);
		if (!notes) return false;
		const level = action === "run" ? (watch ?? (await chooseWatch(ctx, workspace))) : watch;
		if (action === "run" && !level) return false;

		if (!(await this.#attempt(ctx, () => approveToExecute(service, file, review.plan, notes)))) return false;
		this.#comments.delete(file);

		const focus = isReadOnly(session.state) || steps ? undefined : current.focus?.id;
		if (isInBackground) await runInBackground(session, ctx, file, { steps, jobs });
		else if (action === "fresh") await executeInFreshSession(session, ctx, current, steps ?? null);
		else if (level) await runPlan(session, ctx, current, level, steps ?? null);
		else await session.use(Work).execute(ctx, file, focus, steps ?? null);
		return true;
	}

	/** A run that is at work in the background takes up the approved text by itself. */
	async #approveForRun(ctx: ExtensionContext, { workspace, file }: CurrentPlan, { review }: Shown): Promise<void> {
		await approvePlan(workspace, file, review.plan, { withoutIds: true });
		await this.#session.update(ctx, { mode: { kind: "normal" } });
		await this.#session.tell(ctx, "The run is at work, and goes on with the plan as it is now. /plan:agents shows it.");
	}

	/** Gives whether the agent was asked. */
	async #refine({ ctx, current, signal }: Sitting, { comments: written, review }: Shown): Promise<boolean> {
		const comments = [...written].map(([step, text]) => ({ step, text })).sort((a, b) => a.step.number - b.step.number);
		const question = comments.length ? "anything besides your comments?" : "what should change?";
		const text = (await ctx.ui.editor(`Refine the plan: ${question}`))?.trim();
		// The plan may have been decided elsewhere meanwhile.
		if (signal.aborted || text === undefined || (!text && !comments.length)) return false;

		written.clear();
		const request = [refinement(current.name, text, comments), ...review.plan.order.problems].join("\n");
		await this.#session.use(Drafts).revise(ctx, request, { review: false });
		return true;
	}
}

async function askForComment(ctx: ExtensionContext, step: Step, comments: Shown["comments"]): Promise<void> {
	const text = (await ctx.ui.editor(`Comment on step ${stepLabel(step)}`, comments.get(step)))?.trim();
	if (text) comments.set(step, text);
	else if (text !== undefined) comments.delete(step);
}

/** What goes into the plan with the approval. Undefined if the user goes back instead. */
async function askForNotes(ctx: ExtensionContext, comments: Shown["comments"]): Promise<string[] | undefined> {
	if (!comments.size) return [];
	const options = ["Back to the review", "Execute without them", "Execute with them as notes in the plan"];
	const choice = await pick(ctx, { title: "Your comments have not been sent.", options });
	if (!choice) return undefined;
	return choice === 2 ? [...comments].map(([step, text]) => `On "${step.title}": ${text}`) : [];
}
