// The active tools follow the mode. A change to the declared tools misses the prompt cache, so while the user has only
// tools that planning allows, the declarations stay as they are: Pi's search tools are then declared only if the
// conversation is still empty, and in that case stay declared when the plan is executed.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { mayPlanWith } from "../guard/tools.ts";
import { hasSpoken, toolsEverAdded } from "./reply.ts";
import type { Session } from "./session.ts";
import { isReadOnly, type State } from "./state.ts";

const SEARCH_TOOLS = ["grep", "find", "ls"];

export class Tools {
	readonly #session: Session;
	/** Kept beside the state, for a move to a branch from before the mode began. */
	#taken: State["tools"];

	constructor(session: Session) {
		this.#session = session;
	}

	async onChange(ctx: ExtensionContext): Promise<void> {
		if (isReadOnly(this.#session.state)) return this.restrict(ctx);
		const { pi, state } = this.#session;
		const taken = state.tools ?? this.#taken;
		this.#taken = undefined;
		if (!taken) return;
		const active = pi.getActiveTools();
		const allowed = await this.#allowed(ctx);
		const keepsCache = state.mode.kind === "executing" && taken.declared && taken.user.every(allowed) && hasSpoken(ctx);
		if (keepsCache) return;
		const restored = taken.user.filter((name) => active.includes(name) || !allowed(name));
		pi.setActiveTools([...new Set([...restored, ...active.filter((name) => !taken.added.includes(name))])]);
	}

	/** Also run before each request, for the tools that arrived meanwhile. */
	async restrict(ctx: ExtensionContext): Promise<void> {
		const allowed = await this.#allowed(ctx);
		const { pi, state } = this.#session;
		if (!isReadOnly(state)) return;
		const active = pi.getActiveTools();
		const before = state.tools ?? this.#begin(ctx, active.every(allowed));
		const { added, declared } = before;
		const user = [...new Set([...before.user, ...active.filter((name) => !added.includes(name))])];
		this.#taken = { user, added, declared };
		const undeclared = declared ? state.undeclared : [...new Set([...(state.undeclared ?? []), ...added])];
		if (user.length !== state.tools?.user.length) this.#session.record({ tools: this.#taken, undeclared });
		pi.setActiveTools([...new Set([...active.filter(allowed), ...added])]);
	}

	/** Pi restores tools from its last request, so the user's list is kept until a request has carried it. */
	async onTurnEnd(ctx: ExtensionContext): Promise<void> {
		if (isReadOnly(this.#session.state)) await this.restrict(ctx);
		else if (this.#session.state.tools) this.#session.record({ tools: undefined });
	}

	/** To hide a tool hides it in the whole conversation. So one that was hidden stays so, and one that was not never is. */
	#begin(ctx: ExtensionContext, areAllAllowed: boolean): NonNullable<State["tools"]> {
		const { undeclared = [] } = this.#session.state;
		const missing = SEARCH_TOOLS.filter((name) => !this.#session.pi.getActiveTools().includes(name));
		const declared = undeclared.length === 0 && (!hasSpoken(ctx) || !areAllAllowed);
		const wereDeclared = toolsEverAdded(ctx).filter((name) => !undeclared.includes(name));
		return { user: [], added: missing.filter((name) => declared || !wereDeclared.includes(name)), declared };
	}

	async #allowed(ctx: ExtensionContext): Promise<(name: string) => boolean> {
		const { settings } = await this.#session.workspace(ctx);
		const all = this.#session.pi.getAllTools();
		return (name) => mayPlanWith(all.find((tool) => tool.name === name) ?? { name }, settings);
	}
}
