// Passes Pi's events to the drafting service while planning, and leads to the review of what was saved.
import { writeSync } from "node:fs";
import path from "node:path";
import {
	type AgentSettledEvent,
	type BoundaryResult,
	type BoundaryState,
	type ExtensionContext,
	type InputEvent,
	type InputEventResult,
	isToolCallEventType,
	type MessageStartEvent,
	type ToolCallEvent,
	type ToolCallEventResult,
	type ToolResultEvent,
	type ToolResultEventResult,
	type TurnEndEvent,
} from "@earendil-works/pi-coding-agent";
import { draftFile } from "../../service/draft-files.ts";
import { Drafting } from "../../service/drafts.ts";
import { executionRequest, reviewTarget } from "../../service/intent.ts";
import { describeError } from "../../workspace/errors.ts";
import { resolvePath } from "../../workspace/paths.ts";
import { adoptPlan, currentPlan } from "../current-plan.ts";
import { Compaction } from "../project/compaction.ts";
import { References } from "../project/references.ts";
import { replyOf } from "../reply.ts";
import type { Session } from "../session.ts";

export class Drafts {
	readonly #session: Session;
	readonly #drafting = new Drafting();
	/** The user's last message, which names a plan that has no title. */
	#request = "";

	constructor(session: Session) {
		this.#session = session;
	}

	/** Has the agent revise the session's plan. With `review`, that opens afterwards even if nothing changed. */
	async revise(ctx: ExtensionContext, message: string, { review }: { review: boolean }): Promise<void> {
		if (!this.#planning) await this.#session.update(ctx, { mode: { kind: "planning" } });
		await this.#session.use(Compaction).makeRoom(ctx);

		this.#drafting.startRevision({ review });
		const references = await this.#session.use(References).listFor(ctx, message, { hints: false });
		this.#session.prompt("refine", [message, references].filter(Boolean).join("\n\n"));
	}

	/** What the agent writes until it settles revises the session's plan, however unlike that it is. */
	expectRevision(): void {
		this.#drafting.expectRevision();
	}

	/** The user has seen the plan as it is. */
	onReview(): void {
		this.#drafting.markReviewed();
	}

	async onInput({ text }: InputEvent, ctx: ExtensionContext): Promise<InputEventResult | undefined> {
		this.#request = text;
		if (!this.#planning || !ctx.hasUI || !executionRequest(text)) return undefined;

		// A plan that cannot be read is no reason not to open another.
		const current = await currentPlan(this.#session, ctx).catch(() => undefined);
		const target = reviewTarget(await this.#session.workspace(ctx), text, current !== undefined);
		if (!target) return undefined;

		// Without a plan of its own, the session's review asks which one.
		if (target.kind === "ambiguous") await this.#session.update(ctx, { plan: undefined, focus: undefined });
		this.#session.dispatch(`/plan:review ${target.kind === "named" ? target.file : ""}`);
		return { action: "handled" };
	}

	onMessage({ message }: MessageStartEvent): void {
		if (message.role === "user") this.#drafting.startRequest();
	}

	/** What cannot be read as a plan is not written over, and what could not be read is not written. */
	onToolCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		return this.#prepareCall(event, ctx).catch((error: unknown) => ({ block: true, reason: describeError(error) }));
	}

	async onToolResult(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
		if (!this.#drafting.isWatching(event.toolCallId)) return undefined;

		const workspace = await this.#session.workspace(ctx);
		const outcome = await this.#drafting.afterCall(workspace, event.toolCallId, { failed: event.isError });
		if (outcome.saved) await adoptPlan(this.#session, ctx, outcome.saved);
		if (!outcome.message) return undefined;

		const message = { type: "text" as const, text: outcome.message };
		return outcome.isUndone ? { content: [message], isError: true } : { content: [...event.content, message] };
	}

	async onTurnEnd(event: TurnEndEvent, ctx: ExtensionContext): Promise<void> {
		const reply = this.#planning ? replyOf(event) : undefined;
		const plan = reply && this.#drafting.planToSave(reply);
		if (!plan) return;

		const current = await currentPlan(this.#session, ctx);
		const context = { file: current?.file, pinned: current?.focus?.id, request: this.#request };
		const saved = await this.#drafting.saveReply(await this.#session.workspace(ctx), plan, context);
		if (saved) await adoptPlan(this.#session, ctx, saved);
	}

	async onBeforeSettle(event: BoundaryState, _ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		if (!this.#planning || event.outcome !== "completed") return undefined;

		const content = this.#drafting.takeFollowUp();
		if (!content) return undefined;
		return {
			continue: true,
			entries: [...event.entries, { type: "custom_message", customType: "groundwork-mend", content, display: true }],
		};
	}

	async onSettled({ aborted }: AgentSettledEvent, ctx: ExtensionContext): Promise<void> {
		const { needsReview, warnings } = this.#drafting.endTurn({ keepReview: aborted && this.#planning });
		for (const warning of warnings) await this.#session.tell(ctx, warning, "warning");
		if (!needsReview || !this.#planning) return;

		const saved = `Plan saved: ${this.#session.state.plan}`;
		if (aborted) await this.#session.tell(ctx, `${saved}. /plan:review opens it.`);
		else if (ctx.hasUI) this.#session.dispatch("/plan:review");
		// Pi sends an extension's standard output to standard error, to keep its own clean.
		else if (ctx.mode === "print") writeSync(1, `${saved}\n`);
		else this.#session.pi.sendMessage({ customType: "groundwork-saved", content: saved, display: true });
	}

	get #planning(): boolean {
		return this.#session.state.mode.kind === "planning";
	}

	async #prepareCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		const changesFile = isToolCallEventType("write", event) || isToolCallEventType("edit", event);
		if (!this.#planning || !changesFile) return undefined;

		const workspace = await this.#session.workspace(ctx);
		const { plan } = this.#session.state;
		const own = plan && path.resolve(workspace.root, plan);
		const target = draftFile(workspace, resolvePath(ctx.cwd, event.input.path), own);
		if (!target) return undefined;

		if (isToolCallEventType("edit", event)) {
			event.input.edits = this.#drafting.beforeEdit(workspace, event.toolCallId, target, event.input.edits);
			return undefined;
		}

		const outcome = this.#drafting.beforeWrite(workspace, event.toolCallId, target, event.input.content);
		if (outcome.kind === "refused") return { block: true, reason: outcome.reason, terminate: outcome.stop };
		event.input.content = outcome.content;
		return undefined;
	}
}
