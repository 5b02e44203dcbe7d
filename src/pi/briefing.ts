// Keeps the newest instruction in step with the state, by appending only. What the model has been told is read back
// from the branch, so it is right after a fork, a move in the tree or a compaction.
import { createHash } from "node:crypto";
import type { BoundaryResult, BoundaryState, ContextEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { executionReminder, focusedStep, planBrief, rules, stepBrief } from "../service/briefs.ts";
import {
	ASKING,
	LEFT_READ_ONLY,
	LOOP_ENDED,
	planMd,
	planningGuide,
	planningReminder,
} from "../service/planning-prompts.ts";
import { planProgress } from "../service/plans.ts";
import { currentPlan } from "./current-plan.ts";
import type { Session } from "./session.ts";
import type { Mode } from "./state.ts";

export const BRIEFING = "groundwork-briefing";

export interface BriefingDetails {
	mode: Mode;
	focus?: string;
	/** The names of the parts that it held, for the timeline and to send each long one once. */
	parts: string[];
	planHash?: string;
}

interface Message {
	customType: string;
	content: string;
	display: boolean;
	details: BriefingDetails;
}

/** The briefings that the model still has, and the last one that it had at all. */
function told(ctx: ExtensionContext): { kept: BriefingDetails[]; last?: BriefingDetails } {
	let kept: BriefingDetails[] = [];
	let last: BriefingDetails | undefined;
	for (const entry of ctx.sessionManager.getBranch()) {
		if (entry.type === "compaction") kept = [];
		if (entry.type !== "custom_message" || entry.customType !== BRIEFING) continue;
		last = entry.details as BriefingDetails;
		kept.push(last);
	}
	return { kept, last };
}

export class Briefing {
	readonly #session: Session;

	constructor(session: Session) {
		this.#session = session;
	}

	async onStart(ctx: ExtensionContext): Promise<{ message: Message } | undefined> {
		const message = await this.#compose(ctx, true);
		return message && { message };
	}

	/** The mode may change, or the conversation be compacted, while the agent works. */
	async onBoundary(event: BoundaryState, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		const goesOn =
			event.continue || event.context.pendingMessages.length || event.context.llmMessages.at(-1)?.role !== "assistant";
		const message = goesOn ? await this.#compose(ctx, false) : undefined;
		return message && { entries: [...event.entries, { type: "custom_message", ...message }] };
	}

	/** Pi may compact between the last boundary and a request. That request is briefed here, and the next boundary stores it. */
	async onContext(
		{ messages }: ContextEvent,
		ctx: ExtensionContext,
	): Promise<Pick<ContextEvent, "messages"> | undefined> {
		const message = await this.#compose(ctx, false);
		return message && { messages: [...messages, { role: "custom", ...message, timestamp: Date.now() }] };
	}

	/** What the model lacks. At the start of a user's turn that includes a short reminder. */
	async #compose(ctx: ExtensionContext, remind: boolean): Promise<Message | undefined> {
		const { mode, focus, reports } = this.#session.state;
		const { kept, last } = told(ctx);
		const isCurrent = kept.length > 0 && JSON.stringify([last?.mode, last?.focus]) === JSON.stringify([mode, focus]);
		if (isCurrent && !remind) return undefined;

		const workspace = await this.#session.workspace(ctx);
		// A plan that cannot be read must not cost the model its instructions.
		const current = await currentPlan(this.#session, ctx).catch(() => undefined);
		const progress =
			current && (await planProgress(current.service, current.file, current.plan).catch(() => undefined));
		const briefed = current && { name: current.name, plan: current.plan, steps: progress?.steps ?? [] };
		const howToReport = rules({ hasTool: reports === true, isStepwise: focus !== undefined });
		const has = (part: string): boolean => kept.some(({ parts }) => parts.includes(part));
		const parts: Record<string, string> = {};
		const details: BriefingDetails = { mode, focus, parts: [] };
		if (mode.kind === "planning") {
			const isFinished = current?.plan.steps.length && current.plan.steps.every(({ state }) => state === "done");
			const toRevise = isFinished ? undefined : current?.name;
			if (has("planning guide")) parts["planning reminder"] = planningReminder(workspace, toRevise);
			else parts["planning guide"] = planningGuide(workspace, toRevise);
			details.planHash =
				current &&
				createHash("sha1")
					.update(current.name + current.plan.text)
					.digest("hex");
			const sent = kept.findLast(({ planHash }) => planHash)?.planHash;
			if (current && details.planHash !== sent) parts.plan_md = planMd(current.name, current.plan);
		} else if (mode.kind === "asking") {
			parts["ask mode"] = ASKING;
		} else if (mode.kind === "executing" && briefed && !current.focus) {
			if (isCurrent) parts["execution reminder"] = executionReminder(briefed);
			else parts["remaining steps"] = `${planBrief(briefed)}\n\n${howToReport}`;
		} else {
			if (last?.mode.kind === "planning" || last?.mode.kind === "asking") parts["read-only ended"] = LEFT_READ_ONLY;
			else if (!current?.focus && (last?.focus || last?.mode.kind === "executing")) parts["loop ended"] = LOOP_ENDED;
			if (current?.focus && !has("rules")) parts.rules = howToReport;
		}

		if (briefed && current.focus) {
			const isBriefed = kept.some((each) => each.focus === focus && each.parts.includes("step brief"));
			if (!isBriefed && mode.kind !== "planning") parts["step brief"] = stepBrief(briefed, current.focus.number);
			parts.focused_plan_item = focusedStep(
				current.focus,
				mode.kind === "planning" ? "plan" : mode.kind === "asking" ? "ask" : "act",
			);
		}
		details.parts = Object.keys(parts);
		const content = Object.values(parts).join("\n\n");
		return content ? { customType: BRIEFING, content, display: false, details } : undefined;
	}
}
