// Guards Pi's `bash` tool by rewriting the command that it runs. The model is still sent what it wrote.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { directCommand } from "../../guard/direct.ts";
import { isTokenExposed } from "../../guard/environments.ts";
import { keepCopies } from "../../guard/housekeeping.ts";
import { copiesNote, sandboxNote, shellRefusal } from "../../guard/messages.ts";
import { type NoSandbox, openSandbox, type Sandbox } from "../../guard/sandbox/sandbox.ts";
import { decide } from "../../guard/shell/decide.ts";
import { isPisOwn } from "../../guard/tools.ts";
import type { Session } from "../session.ts";

type Note = (output: string, failed: boolean) => string | Promise<string>;

export class ShellGuard {
	readonly #session: Session;
	readonly #notes = new Map<string, Note>();
	#opening?: Promise<Sandbox | NoSandbox>;

	constructor(session: Session) {
		this.#session = session;
	}

	async sandbox(ctx: ExtensionContext): Promise<Sandbox | undefined> {
		// Another extension's `bash` may run anywhere, on a host that has no sandbox or other files.
		if (!isPisOwn(this.#session.pi.getAllTools().find(({ name }) => name === "bash"))) return undefined;
		this.#opening ??= this.#session.workspace(ctx).then(({ root }) => openSandbox(root));
		const sandbox = await this.#opening;
		return sandbox.works ? sandbox : undefined;
	}

	async refusal(id: string, input: Record<string, unknown>, ctx: ExtensionContext): Promise<string | undefined> {
		const { command } = input;
		if (typeof command !== "string") throw new Error("it has no command");
		const [workspace, sandbox] = await Promise.all([this.#session.workspace(ctx), this.sandbox(ctx)]);
		const situation = {
			workspace,
			cwd: ctx.cwd,
			sandboxed: sandbox !== undefined,
			housekeeping: this.#session.state.mode.kind === "planning",
			tokenExposed: isTokenExposed(),
		};
		const decision = decide(command, situation);
		if (decision.run === "never") return shellRefusal(decision, situation);
		if (decision.run === "sandboxed") {
			const { line, isLayered, discard } = await (sandbox as Sandbox).prepare(command);
			const { isProvenRead } = decision;
			input.command = line;
			this.#notes.set(id, async (output, failed) =>
				sandboxNote({ output, failed, isProvenRead, isLayered, discarded: await discard() }),
			);
			return undefined;
		}
		if (decision.atRisk.length > 0) {
			const folder = await keepCopies(workspace, decision.atRisk);
			this.#notes.set(id, () => copiesNote(folder));
		}
		input.command = directCommand(command);
		return undefined;
	}

	/** How to comment on the result of a call that this guard let through. */
	takeNote(id: string): Note | undefined {
		const note = this.#notes.get(id);
		this.#notes.delete(id);
		return note;
	}

	async close(): Promise<void> {
		const sandbox = await this.#opening;
		if (sandbox?.works) await sandbox.close();
	}
}
