// Notices the plans that the agent writes while planning, in a file or in a reply, and leads to their review.
import { existsSync, writeSync } from "node:fs";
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
import { editPlan, readPlan } from "../../plan/file.ts";
import { createPlan, locatePlan, slugify } from "../../plan/folder.ts";
import { carryOver, quoteWithIds } from "../../plan/ids.ts";
import { isRevision, titlesAgree } from "../../plan/match.ts";
import { EXPECTED_SHAPE, type Plan, parsePlan } from "../../plan/parse.ts";
import { planInReply } from "../../plan/reply.ts";
import { addSubSteps, reviseFromReply } from "../../plan/revise.ts";
import { markSeen, readHistory } from "../../plan/revisions.ts";
import { rewritePlan } from "../../plan/rewrite.ts";
import { planText } from "../../plan/terms.ts";
import { findMistakenPaths } from "../../project/grounding.ts";
import { describeError } from "../../workspace/errors.ts";
import { displayPath, isInside, realPath, resolvePath } from "../../workspace/paths.ts";
import { oneLine } from "../../workspace/text.ts";
import { activePlans, adoptPlan, currentPlan } from "../current-plan.ts";
import { Compaction } from "../project/compaction.ts";
import { References } from "../project/references.ts";
import { replyOf } from "../reply.ts";
import type { Session } from "../session.ts";
import { executionRequest } from "./intent.ts";
import { mendPaths, wouldOverwrite } from "./prompts.ts";

export class Drafts {
	readonly #session: Session;
	/** The plan files that calls in flight write to, as they were before. */
	readonly #calls = new Map<string, { file: string; before?: Plan }>();
	/** What has happened since the agent last settled. */
	#round: { written?: boolean; changed?: boolean; revising?: boolean; mended?: boolean; sketch?: Plan } = {};
	#request = "";

	constructor(session: Session) {
		this.#session = session;
	}

	/** Has the agent revise the session's plan. With `review`, that opens afterwards even if nothing changed. */
	async revise(ctx: ExtensionContext, message: string, { review }: { review: boolean }): Promise<void> {
		if (!this.#planning) await this.#session.update(ctx, { mode: { kind: "planning" } });
		await this.#session.use(Compaction).makeRoom(ctx);
		this.#round = { revising: true, changed: review };
		const references = await this.#session.use(References).listFor(ctx, message, { hints: false });
		this.#session.prompt("refine", [message, references].filter(Boolean).join("\n\n"));
	}

	/** What the agent writes until it settles revises the session's plan, however unlike that it is. */
	expectRevision(): void {
		this.#round.revising = true;
	}

	/** The user has seen the plan as it is. */
	onReview(): void {
		this.#round.changed = false;
	}

	async onInput({ text }: InputEvent, ctx: ExtensionContext): Promise<InputEventResult | undefined> {
		this.#request = text;
		const request = this.#planning && ctx.hasUI ? executionRequest(text) : undefined;
		if (!request) return undefined;
		const workspace = await this.#session.workspace(ctx);
		const plans = activePlans(workspace);
		const slug = slugify(request.plan ?? "");
		const alike = plans.filter(({ name, plan }) => name.includes(slug) || slugify(plan.title).includes(slug));
		const named =
			request.plan && (locatePlan(workspace, request.plan) ?? (alike.length === 1 ? alike[0]?.file : undefined));
		const isKnown = request.plan ? named || alike.length : plans.length || (await currentPlan(this.#session, ctx));
		if (!isKnown) return undefined;
		if (request.plan && !named) await this.#session.update(ctx, { plan: undefined, focus: undefined });
		this.#session.dispatch(`/plan:review ${named ?? ""}`);
		return { action: "handled" };
	}

	/** A follow-up is a new request, and its reply may hold a plan of its own. */
	onMessage({ message }: MessageStartEvent): void {
		if (message.role === "user") Object.assign(this.#round, { written: false, sketch: undefined });
	}

	/** What cannot be read as a plan is not written over, and what could not be read is not written. */
	onToolCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		return this.#prepare(event, ctx).catch((error: unknown) => ({ block: true, reason: describeError(error) }));
	}

	async #prepare(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		if (!this.#planning || !(isToolCallEventType("write", event) || isToolCallEventType("edit", event)))
			return undefined;
		const workspace = await this.#session.workspace(ctx);
		const own = this.#session.state.plan && path.resolve(workspace.root, this.#session.state.plan);
		const target = realPath(resolvePath(ctx.cwd, event.input.path));
		const file = own && target === realPath(own) ? own : target;
		if (file !== own && ![workspace.planFolder, workspace.archiveFolder].some((folder) => isInside(folder, file)))
			return undefined;
		const before = existsSync(file) ? readPlan(workspace, file) : undefined;
		if (isToolCallEventType("edit", event)) {
			for (const edit of before ? event.input.edits : []) edit.oldText = quoteWithIds(before?.text ?? "", edit.oldText);
		} else if (before?.steps.length && !this.#mayReplace(before, parsePlan(event.input.content), file === own)) {
			return { block: true, reason: wouldOverwrite(displayPath(workspace.root, file)) };
		}
		// Notes beside a plan and the folder's index are not plans, whatever lists they hold.
		const folder = path.dirname(file);
		const isMain =
			folder === workspace.planFolder
				? path.basename(file) !== "README.md"
				: path.basename(file) === "README.md" || !existsSync(path.join(folder, "README.md"));
		if (file !== own && !(isMain && isInside(workspace.planFolder, file))) return undefined;
		if (isToolCallEventType("write", event)) event.input.content = rewritePlan(before, event.input.content);
		this.#calls.set(event.toolCallId, { file, before });
		return undefined;
	}

	#mayReplace(before: Plan, next: Plan, isOwn: boolean): boolean {
		const { revising, written } = this.#round;
		return isRevision(before, next) || (isOwn && (revising || written || titlesAgree(before, next) !== false));
	}

	async onToolResult(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
		const call = this.#calls.get(event.toolCallId);
		this.#calls.delete(event.toolCallId);
		if (!call || event.isError) return undefined;
		const { file, before } = call;
		const workspace = await this.#session.workspace(ctx);
		const plan = await editPlan(workspace, file, ({ text }) =>
			event.toolName === "edit" ? carryOver(before, text, true) : text,
		);
		if (!plan.steps.length && !/^(readme|plan)\.md$/i.test(path.basename(file)) && !before?.steps.length)
			return undefined;
		if (!plan.steps.length)
			return { content: [...event.content, { type: "text", text: `No steps found in it yet. ${EXPECTED_SHAPE}` }] };
		this.#round.written = true;
		await this.#saved(ctx, file, before, plan);
		return undefined;
	}

	async onTurnEnd(event: TurnEndEvent, ctx: ExtensionContext): Promise<void> {
		const reply = replyOf(event);
		// After writing the file, a list in the reply is only a summary of it.
		if (!this.#planning || !reply || reply.cutOff || this.#round.written) return;
		const said = planInReply(reply.text);
		// A list beside a tool call is often only how the agent means to explore. It counts if it is stood by.
		const { sketch } = this.#round;
		this.#round.sketch = reply.last ? undefined : (said ?? sketch);
		const stands =
			/\b(plan above|above plan|plan (still )?(stands|holds))\b/i.test(reply.text) ||
			sketch?.steps.some(({ checks }) => checks.length);
		const plan = reply.last && (said ?? (stands && sketch));
		if (!plan) return;
		const workspace = await this.#session.workspace(ctx);
		const current = await currentPlan(this.#session, ctx);
		const isActive = current && !isInside(workspace.archiveFolder, current.file);
		const revises = (old: Plan): boolean => this.#round.revising || titlesAgree(old, plan) || isRevision(old, plan);
		if (current && isActive && revises(current.plan) && reviseFromReply(current.plan, plan)) {
			const revised = await editPlan(workspace, current.file, (now) => reviseFromReply(now, plan) ?? []);
			return this.#saved(ctx, current.file, current.plan, revised);
		}
		const pinned = isActive && !plan.title && current.focus?.id;
		if (current && pinned) {
			const revised = await editPlan(workspace, current.file, (now) => addSubSteps(now, pinned, plan));
			return this.#saved(ctx, current.file, current.plan, revised);
		}
		const title = oneLine(this.#request || (plan.steps[0]?.title ?? "")).replace(
			/^(.{40,70}?)(?:[ ,.].*)$|^(.{70}).+$/u,
			"$1$2",
		);
		await this.#saved(ctx, createPlan(workspace, rewritePlan(undefined, plan.text), title), undefined, plan);
	}

	async onBeforeSettle(event: BoundaryState, ctx: ExtensionContext): Promise<BoundaryResult | undefined> {
		if (!this.#planning || !this.#round.changed || this.#round.mended || event.outcome !== "completed")
			return undefined;
		const current = await currentPlan(this.#session, ctx);
		const findings = current ? await findMistakenPaths(current.workspace, current.plan) : [];
		if (!current || !findings.length) return undefined;
		Object.assign(this.#round, { mended: true, revising: true });
		const content = mendPaths(current.name, findings);
		return {
			continue: true,
			entries: [...event.entries, { type: "custom_message", customType: "groundwork-mend", content, display: true }],
		};
	}

	async onSettled({ aborted }: AgentSettledEvent, ctx: ExtensionContext): Promise<void> {
		const changed = this.#round.changed && this.#planning;
		// After an interrupt, the review waits for the end of the next turn.
		this.#round = { changed: changed && aborted };
		if (!changed) return;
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

	async #saved(ctx: ExtensionContext, file: string, before: Plan | undefined, plan: Plan): Promise<void> {
		const workspace = await this.#session.workspace(ctx);
		const differs = !before || planText(before) !== planText(plan);
		// A plan that was never in review is the user's own text, so the changes are shown against that.
		if (differs && before?.steps.length && !this.#round.changed && !readHistory(workspace, file).seen.length)
			await markSeen(workspace, file, before);
		this.#round.changed ||= differs;
		await adoptPlan(this.#session, ctx, file);
	}
}
