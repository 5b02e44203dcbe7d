// Compacts a crowded context before a planning request, which then goes on by itself, whether or not that worked.
import type { AgentSettledEvent, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { compactionInstructions } from "../../project/prompts.ts";
import type { Session } from "../session.ts";

/** When compacting failed or did not help, it is tried again only once the context has grown by this many points. */
const RETRY_AFTER_PERCENT = 10;

export class Compaction {
	readonly #session: Session;
	#triedAt = -Infinity;
	#held: InputEvent[] = [];

	constructor(session: Session) {
		this.#session = session;
	}

	async #isCrowded(ctx: ExtensionContext): Promise<boolean> {
		const percent = ctx.getContextUsage()?.percent;
		if (this.#session.state.mode.kind !== "planning" || typeof percent !== "number") return false;
		const { compactAtPercent } = (await this.#session.workspace(ctx)).settings;
		if (percent < compactAtPercent) this.#triedAt = -Infinity;
		return percent >= Math.max(compactAtPercent, this.#triedAt + RETRY_AFTER_PERCENT);
	}

	/** Call this before starting a planning turn. It does nothing while the agent is busy, which compacting would abort. */
	async makeRoom(ctx: ExtensionContext): Promise<void> {
		if (!(await this.#isCrowded(ctx)) || !ctx.isIdle()) return;
		this.#triedAt = ctx.getContextUsage()?.percent ?? 0;
		const customInstructions = compactionInstructions(this.#session.state.plan);
		await new Promise((done) => ctx.compact({ customInstructions, onComplete: done, onError: done }));
	}

	/** Makes room for a request. A follow-up is held instead, until the agent is done and there can be room. */
	async holds(request: InputEvent, ctx: ExtensionContext): Promise<boolean> {
		await this.makeRoom(ctx);
		if (request.streamingBehavior !== "followUp" || !(await this.#isCrowded(ctx)) || ctx.isIdle()) return false;
		this.#held.push(request);
		await this.#session.tell(ctx, "Queued. The context is crowded, so it will be compacted before this request.");
		return true;
	}

	/** After an interruption in the terminal, held requests go back to the editor, as Pi's own queue does. */
	release({ aborted }: AgentSettledEvent, ctx: ExtensionContext): void {
		for (const { text, images = [] } of this.#held.splice(0)) {
			if (aborted && ctx.mode === "tui") ctx.ui.setEditorText(`${ctx.ui.getEditorText()}\n\n${text}`.trim());
			else
				this.#session.pi.sendUserMessage([{ type: "text", text }, ...images], {
					deliverAs: "followUp",
					expandPromptTemplates: true,
				});
		}
	}
}
