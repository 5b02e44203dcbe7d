// Passes Pi's tool events to the commit gate, and keeps its pending files in the session and the footer. When the gate
// itself fails, the user is told and the command runs.
import type {
	ExtensionContext,
	ToolCallEvent,
	ToolCallEventResult,
	ToolResultEvent,
	ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { impactChecked } from "../../project/prompts.ts";
import { CommitGate } from "../../service/commit-gate.ts";
import type { Session } from "../session.ts";

const NOTHING_CHANGED = "No source or config file has changed.";

const stringOrNothing = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

export class Gate {
	readonly #session: Session;
	readonly #entryType: string;
	readonly #gate = new CommitGate();
	#stored = this.#gate.pending;

	/** The pending files are stored in session entries of `entryType`. */
	constructor(session: Session, entryType: string) {
		this.#session = session;
		this.#entryType = entryType;
	}

	async restore(ctx: ExtensionContext, stored: unknown): Promise<void> {
		this.#gate.restore(await this.#session.workspace(ctx), stored);
		this.#stored = this.#gate.pending;
		this.#showCount(ctx);
	}

	/** The answer of `graph_impact`. */
	async report(ctx: ExtensionContext, given: string[]): Promise<string> {
		return (await this.#lookUp(ctx, given)) ?? NOTHING_CHANGED;
	}

	/** `/impact-check`: the report goes into the conversation, and starts no turn. */
	async check(ctx: ExtensionContext): Promise<void> {
		const report = await this.#lookUp(ctx, []);
		if (!report) return this.#session.tell(ctx, NOTHING_CHANGED);

		if (!ctx.hasUI) await this.#session.tell(ctx, report);
		const message = { customType: "groundwork-impact", content: impactChecked(report), display: true };
		this.#session.pi.sendMessage(message, { triggerTurn: false });
	}

	async before({ toolCallId, input }: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		const { path, command } = input as Record<string, unknown>;
		const call = { id: toolCallId, path: stringOrNothing(path), command: stringOrNothing(command) };

		let reason: string | undefined;
		await this.#session.attempt(ctx, async () => {
			reason = await this.#gate.beforeCall(await this.#session.workspace(ctx), call);
			this.#store(ctx);
		});
		return reason ? { block: true, reason } : undefined;
	}

	/** The reminder rides on a tool's result, so it never costs a request. */
	async after(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
		const { mode, focus } = this.#session.state;
		const isPlannedWork = mode.kind === "executing" || focus !== undefined;
		const call = { id: event.toolCallId, failed: event.isError, isPlannedWork };
		let reminder: string | undefined;
		await this.#session.attempt(ctx, async () => {
			const workspace = await this.#session.workspace(ctx);
			await this.#gate.afterCall(workspace, call);
			// The model does not see the result of a nested call.
			if (!event.parentToolCallId) reminder = await this.#gate.takeReminder(workspace);
		});
		this.#store(ctx);
		if (!reminder) return undefined;

		const { content, structuredContent } = event;
		return { content: [...content, { type: "text", text: `\n${reminder}` }], structuredContent };
	}

	endTurn(): void {
		this.#gate.endTurn();
	}

	async #lookUp(ctx: ExtensionContext, given: string[]): Promise<string | undefined> {
		const report = await this.#gate.report(await this.#session.workspace(ctx), ctx.cwd, given);
		this.#store(ctx);
		return report;
	}

	#store(ctx: ExtensionContext): void {
		if (this.#stored === this.#gate.pending) return;

		this.#stored = this.#gate.pending;
		this.#session.pi.appendEntry(this.#entryType, this.#stored);
		this.#showCount(ctx);
	}

	#showCount(ctx: ExtensionContext): void {
		const { length } = this.#stored.files;
		const status = length ? ctx.ui.theme.fg("warning", `impact: ${length} pending`) : undefined;
		this.#session.setStatus(ctx, "groundwork-impact", status);
	}
}
