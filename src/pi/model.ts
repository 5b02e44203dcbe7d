// The model and the thinking level follow the mode, where settings name any. Afterwards the user's own come back.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Session } from "./session.ts";
import type { State } from "./state.ts";

/** The model and level that the user chose, whatever stands in their place now. */
export function usersModel({ pi, state }: Session, { model }: ExtensionContext): State["model"] {
	if (state.model) return { ...state.model, phase: undefined };
	return model && { id: `${model.provider}/${model.id}`, thinking: pi.getThinkingLevel() };
}

export class ModelChoice {
	readonly #session: Session;

	constructor(session: Session) {
		this.#session = session;
	}

	async onChange(ctx: ExtensionContext): Promise<void> {
		const session = this.#session;
		const { settings } = await session.workspace(ctx);
		const { mode, model: away } = session.state;
		const named = mode.kind === "planning" ? "planning" : mode.kind === "executing" ? "execution" : undefined;
		const phase = named && (settings[`${named}Model`] || settings[`${named}Thinking`]) ? named : undefined;
		const own = usersModel(session, ctx);
		if (!own || (phase ? away?.phase === phase : !away)) return;

		session.record({ model: phase && { ...own, phase } });
		const id = (phase && settings[`${phase}Model`]) || own.id;
		const available = ctx.modelRegistry.getAvailable();
		const model =
			available.find((each) => `${each.provider}/${each.id}` === id) ?? available.find((each) => each.id === id);
		const isCurrent = model?.id === ctx.model?.id && model?.provider === ctx.model?.provider;
		if (!model || !(isCurrent || (await session.pi.setModel(model)))) {
			await session.tell(ctx, `The model "${id}" is not available, so the current one stays. See /model.`, "warning");
		}
		session.pi.setThinkingLevel((phase && settings[`${phase}Thinking`]) || own.thinking);
	}
}
