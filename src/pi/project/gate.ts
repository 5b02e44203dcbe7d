// The commit gate. Files that the agent changed are pending until it has been shown their impact. The gate only
// informs: its refusal is the showing, and when it fails itself, the command runs.

import { existsSync } from "node:fs";
import path from "node:path";
import type {
	ExtensionContext,
	ToolCallEvent,
	ToolCallEventResult,
	ToolResultEvent,
	ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { listCommands, readCommandLine } from "../../guard/shell/commands.ts";
import { judgeCommand } from "../../guard/shell/programs/table.ts";
import { needsImpact, uncommittedFiles, type Watch, watchChanges } from "../../project/changes.ts";
import { isVisible, projectPath } from "../../project/files.ts";
import { heldCommand, impactChecked, impactReminder } from "../../project/prompts.ts";
import { isRelease } from "../../project/releases.ts";
import { load } from "../../workspace/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Session } from "../session.ts";
import { PENDING_ENTRY } from "./register.ts";

/** With more files than this outside git's care, looking at them around every command would cost too much. */
const MAX_WATCHED = 20_000;
const NOTHING_CHANGED = "No source or config file has changed.";

interface Pending {
	version: 1;
	files: string[];
	reminded: boolean;
}

const NONE: Pending = { version: 1, files: [], reminded: false };

function onlyReads(command: string): boolean {
	const { commands, findings } = readCommandLine(command);
	return !findings.length && commands.every((each) => judgeCommand(each).effect === "read");
}

export class Gate {
	readonly #session: Session;
	#pending = NONE;
	/** By tool call. The calls of one reply all start before any ends, so a commit may stand beside its own edits. */
	readonly #edits = new Map<string, string>();
	readonly #watches = new Map<string, Watch>();
	#watchesShell = true;

	constructor(session: Session) {
		this.#session = session;
	}

	async restore(ctx: ExtensionContext, stored: unknown): Promise<void> {
		const pending = stored as Pending | undefined;
		const { commitGate } = (await this.#session.workspace(ctx)).settings;
		this.#pending = commitGate && pending?.version === NONE.version ? pending : NONE;
		this.#showCount(ctx);
	}

	/** The impact of the given files, or else of all that is pending or uncommitted. */
	async report(ctx: ExtensionContext, given: string[]): Promise<string> {
		const uncommitted = async () => uncommittedFiles(await this.#session.workspace(ctx));
		// Models also give the list as one string, with commas or as JSON.
		const named = given.flatMap((each) =>
			existsSync(path.resolve(ctx.cwd, each))
				? each
				: each
						.replace(/^\[(.*)\]$/s, "$1")
						.split(/\s*[",\n]\s*/)
						.filter(Boolean),
		);
		const files = named.length ? named : [...this.#pending.files, ...(await uncommitted())];
		return files.length ? (await this.#show(ctx, files)).yaml : NOTHING_CHANGED;
	}

	/** `/impact-check`: the report goes into the conversation, and starts no turn. */
	async check(ctx: ExtensionContext): Promise<void> {
		const report = await this.report(ctx, []);
		if (report === NOTHING_CHANGED || !ctx.hasUI) await this.#session.tell(ctx, report);
		if (report === NOTHING_CHANGED) return;
		const message = { customType: "groundwork-impact", content: impactChecked(report), display: true };
		this.#session.pi.sendMessage(message, { triggerTurn: false });
	}

	async before({ toolCallId, input }: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		const { path, command } = input as Record<string, unknown>;
		let reason: string | undefined;
		await this.#session.attempt(ctx, async () => {
			const workspace = await this.#session.workspace(ctx);
			if (!workspace.settings.commitGate) return;
			const file = typeof path === "string" && projectPath(workspace, path);
			if (file && needsImpact(file)) this.#edits.set(toolCallId, file);
			if (typeof command !== "string") return;
			const releases = listCommands(command).some(isRelease);
			if (releases) reason = await this.#refusal(ctx);
			if (!reason && !onlyReads(command)) await this.#watch(workspace, toolCallId, releases);
		});
		return reason ? { block: true, reason } : undefined;
	}

	/** The reminder rides on a tool's result, so it never costs a request. */
	async after(event: ToolResultEvent, ctx: ExtensionContext): Promise<ToolResultEventResult | undefined> {
		await this.#session.attempt(ctx, async () => {
			const changed = await this.#changesOf(event, await this.#session.workspace(ctx));
			this.#set(ctx, [...new Set([...this.#pending.files, ...changed])]);
		});
		const { files, reminded } = this.#pending;
		if (reminded || !files.length || event.parentToolCallId) return undefined;
		this.#set(ctx, files, true);
		const { content, structuredContent } = event;
		return { content: [...content, { type: "text", text: `\n${impactReminder(files)}` }], structuredContent };
	}

	/** A call that another extension blocked has no result. */
	endTurn(): void {
		this.#edits.clear();
		this.#watches.clear();
	}

	async #watch(workspace: Workspace, call: string, mayCommit: boolean): Promise<void> {
		const watch = this.#watchesShell ? await watchChanges(workspace, mayCommit).catch(() => undefined) : undefined;
		if (watch) this.#watches.set(call, watch);
		this.#watchesShell = watch !== undefined && watch.size <= MAX_WATCHED;
	}

	async #changesOf({ toolCallId, isError }: ToolResultEvent, workspace: Workspace): Promise<string[]> {
		const watch = this.#watches.get(toolCallId);
		if (watch) return watch.changes();
		const file = this.#edits.get(toolCallId);
		this.#edits.delete(toolCallId);
		return file && !isError && (await isVisible(workspace, file)) ? [file] : [];
	}

	async #refusal(ctx: ExtensionContext): Promise<string | undefined> {
		const files = [...new Set([...this.#pending.files, ...this.#edits.values()])];
		if (!files.length) return undefined;
		this.#edits.clear();
		const { yaml, isEmpty } = await this.#show(ctx, files);
		return isEmpty ? undefined : heldCommand(files.length, yaml);
	}

	/** Looks the files up, after which they are no longer pending. */
	async #show(ctx: ExtensionContext, files: string[]): Promise<{ yaml: string; isEmpty: boolean }> {
		const workspace = await this.#session.workspace(ctx);
		const { findImpact } = await load(() => import("../../project/impact/impact.ts"));
		const { impactYaml } = await load(() => import("../../project/impact/report.ts"));
		const impact = await findImpact(workspace, files);
		const shown = new Set([...impact.changed, ...files]);
		this.#set(
			ctx,
			this.#pending.files.filter((file) => !shown.has(file)),
		);
		return { yaml: impactYaml(impact), isEmpty: !impact.related.length };
	}

	/** `files` either adds to the pending ones or takes from them. */
	#set(ctx: ExtensionContext, files: string[], reminded = this.#pending.reminded && files.length > 0): void {
		if (files.length === this.#pending.files.length && reminded === this.#pending.reminded) return;
		this.#pending = { ...NONE, files, reminded };
		this.#session.pi.appendEntry(PENDING_ENTRY, this.#pending);
		this.#showCount(ctx);
	}

	#showCount(ctx: ExtensionContext): void {
		const { length } = this.#pending.files;
		this.#session.setStatus(
			ctx,
			"groundwork-impact",
			length ? ctx.ui.theme.fg("warning", `impact: ${length} pending`) : undefined,
		);
	}
}
