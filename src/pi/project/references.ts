// Adds what a planning request refers to, to that request's turn.
import type {
	BeforeAgentStartEvent,
	BeforeAgentStartEventResult,
	ExtensionContext,
	InputEvent,
	InputEventResult,
} from "@earendil-works/pi-coding-agent";
import { REFERENCES_INTRO } from "../../project/prompts.ts";
import { findReferences, formatReferences } from "../../project/references.ts";
import type { Session } from "../session.ts";

export class References {
	readonly #session: Session;
	#forNextRun?: string;

	constructor(session: Session) {
		this.#session = session;
	}

	/** Empty if the text refers to nothing. Without `hints`, only `[[references]]` count. */
	async listFor(ctx: ExtensionContext, text: string, { hints }: { hints: boolean }): Promise<string> {
		let list = "";
		await this.#session.attempt(ctx, async () => {
			// A request taken back from the queue and sent again has its list.
			if (text.includes(REFERENCES_INTRO)) return;
			list = formatReferences(await findReferences(await this.#session.workspace(ctx), text, hints));
		});
		return list && `${REFERENCES_INTRO}\n${list}`;
	}

	/** A queued request starts no run that a message could be added to, so it carries the list in its own text. */
	async read({ text, images, streamingBehavior }: InputEvent, ctx: ExtensionContext): Promise<InputEventResult> {
		this.#forNextRun = undefined;
		const content = await this.listFor(ctx, text, { hints: true });
		if (!content) return { action: "continue" };
		if (streamingBehavior) return { action: "transform", text: `${text}\n\n${content}`, images };
		this.#forNextRun = content;
		return { action: "continue" };
	}

	take({ messageType }: BeforeAgentStartEvent): BeforeAgentStartEventResult | undefined {
		const content = this.#forNextRun;
		this.#forNextRun = undefined;
		if (!content || messageType !== "user") return undefined;
		return { message: { customType: "groundwork-references", content, display: true } };
	}
}
