// What the controllers share: the state, the workspace, and a way to reach each other without importing each other.

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { load } from "../workspace/load.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { INITIAL_STATE, isReadOnly, restoreState, STATE_ENTRY, type State } from "./state.ts";

type Listener = (ctx: ExtensionContext) => void | Promise<void>;

export class Session {
	readonly pi: ExtensionAPI;
	state: State = INITIAL_STATE;
	readonly #listeners: Listener[] = [];
	readonly #controllers = new Map<unknown, unknown>();
	readonly #statuses = new Set<string>();
	#screen = new AbortController();
	#workspace?: Promise<Workspace>;
	/** Once the session is replaced, its `pi` and every `ctx` of it throw when used. */
	closed = false;

	constructor(pi: ExtensionAPI) {
		this.pi = pi;
		const restore = async (_event: unknown, ctx: ExtensionContext): Promise<void> => {
			this.state = restoreState(ctx.sessionManager.getBranch()) ?? INITIAL_STATE;
			await this.#changed(ctx);
		};
		pi.on("session_start", restore);
		pi.on("session_tree", restore);
		pi.on("session_shutdown", (_event, ctx) => {
			// An RPC client would go on showing them for the next session.
			for (const key of this.#statuses) {
				ctx.ui.setStatus(key, undefined);
				ctx.ui.setWidget(key, undefined);
			}
			this.closed = true;
			this.takeScreen();
		});
	}

	/** This session's one instance of a controller. Pi shares modules between sessions, so they can hold no state. */
	use<T>(Controller: new (session: Session) => T): T {
		if (!this.#controllers.has(Controller)) this.#controllers.set(Controller, new Controller(this));
		return this.#controllers.get(Controller) as T;
	}

	/** Sets a part of the footer. It, and a widget of the same key, last as long as the session. */
	setStatus(ctx: ExtensionContext, key: string, text: string | undefined): void {
		if (this.closed) return;
		this.#statuses.add(key);
		ctx.ui.setStatus(key, text);
	}

	/** Closes the review or card that is open, and gives the signal that will close the next one in turn. */
	takeScreen(): AbortSignal {
		this.#screen.abort();
		this.#screen = new AbortController();
		return this.#screen.signal;
	}

	/** Runs one of our commands. Only a command may replace the session, and from an event it starts once Pi is idle. */
	dispatch(command: string): void {
		this.pi.sendUserMessage(command, { expandPromptTemplates: true, deliverAs: "followUp" });
	}

	/** Has the agent act on a message of ours, after whatever it is doing. */
	prompt(what: string, content: string): void {
		this.pi.sendMessage(
			{ customType: `groundwork-${what}`, content, display: true },
			{ triggerTurn: true, deliverAs: "followUp" },
		);
	}

	/** The project and its settings, read on first use and again after `/reload`. */
	workspace(ctx: ExtensionContext): Promise<Workspace> {
		this.#workspace ??= load(() => import("../workspace/workspace.ts")).then(({ openWorkspace }) =>
			openWorkspace(ctx.cwd),
		);
		return this.#workspace;
	}

	/** Called after each change of state, and when a session starts or moves to another branch. */
	onChange(listener: Listener): void {
		this.#listeners.push(listener);
	}

	/** Stores a change without telling the listeners: for their own bookkeeping. */
	record(change: Partial<State>): void {
		this.state = { ...this.state, ...change };
		this.pi.appendEntry(STATE_ENTRY, this.state);
	}

	async update(ctx: ExtensionContext, change: Partial<State>): Promise<void> {
		const wasReadOnly = isReadOnly(this.state);
		this.record(change);
		// A card that is still open must not start work again.
		if (!wasReadOnly && isReadOnly(this.state)) this.takeScreen();
		await this.#changed(ctx);
	}

	/** Runs `work`, showing a failure to the user as one line. */
	async attempt(ctx: ExtensionContext, work: () => Promise<unknown>): Promise<void> {
		try {
			await work();
		} catch (error) {
			// A dialog may be answered after its session was replaced. There is then nothing left to do.
			if (this.closed && /\bstale\b/.test(String(error))) return;
			if (this.closed) throw error;
			const { describeError } = await load(() => import("../workspace/errors.ts"));
			await this.tell(ctx, describeError(error), "error");
		}
	}

	/** Shows a notice, made inert for the terminal. Without a UI it goes to standard error. */
	async tell(ctx: ExtensionContext, message: string, level: "info" | "warning" | "error" = "info"): Promise<void> {
		const { printable } = await load(() => import("../workspace/text.ts"));
		if (ctx.hasUI) ctx.ui.notify(printable(message), level);
		else process.stderr.write(`${printable(message)}\n`);
	}

	async #changed(ctx: ExtensionContext): Promise<void> {
		for (const listener of this.#listeners) await listener(ctx);
	}
}
