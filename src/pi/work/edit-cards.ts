// When the user watches each edit: a card for every hunk, before anything reaches the disk.
import { existsSync, readFileSync } from "node:fs";
import { access, readFile } from "node:fs/promises";
import {
	createEditTool,
	type EditToolInput,
	type ExtensionContext,
	isToolCallEventType,
	type ToolCallEvent,
	type ToolCallEventResult,
	type ToolResultEvent,
	type ToolResultEventResult,
} from "@earendil-works/pi-coding-agent";
import { applyHunks, editCut, formatHunk, type Hunk, splitHunks } from "../../service/edit-cards.ts";
import { describeError } from "../../workspace/errors.ts";
import { displayPath, resolvePath } from "../../workspace/paths.ts";
import { diffBlock } from "../screens/blocks.ts";
import type { Action } from "../screens/page.ts";
import { showPage } from "../screens/show-page.ts";
import type { Session } from "../session.ts";
import { isReadOnly, watchOf } from "../state.ts";

const ACTIONS: Action<"accept" | "reject" | "accept-rest" | "reject-rest">[] = [
	{ id: "accept", key: "a", label: "Accept", bar: true },
	{ id: "reject", key: "r", label: "Reject", bar: true },
	{ id: "accept-rest", key: "l", label: "Accept the rest", bar: true },
	{ id: "reject-rest", key: "n", label: "Reject the rest", bar: true },
];

/** Runs Pi's own edit tool against a disk that is never written, so that the card shows just what it would do. */
async function previewEdit(cwd: string, input: EditToolInput): Promise<{ file: string; after: string }> {
	const preview = { file: "", after: "" };
	const writeFile = async (file: string, after: string): Promise<void> => void Object.assign(preview, { file, after });
	await createEditTool(cwd, { operations: { access, readFile, writeFile } }).execute("preview", input);
	return preview;
}

export class EditCards {
	readonly #session: Session;
	/** What the agent is to be told along with the result of a call that was cut. */
	readonly #cuts = new Map<string, string>();

	constructor(session: Session) {
		this.#session = session;
	}

	async onToolCall(event: ToolCallEvent, ctx: ExtensionContext): Promise<ToolCallEventResult | undefined> {
		if (watchOf(this.#session.state) !== "edit") return undefined;
		if (!isToolCallEventType("write", event) && !isToolCallEventType("edit", event)) return undefined;
		try {
			const { file, after } =
				"content" in event.input
					? { file: resolvePath(ctx.cwd, event.input.path), after: event.input.content }
					: await previewEdit(ctx.cwd, event.input);
			const before = existsSync(file) ? readFileSync(file, "utf8") : "";
			const name = displayPath(ctx.cwd, file);
			const hunks = splitHunks(before, after);
			const accepted = await this.#ask(ctx, name, hunks);
			if (!accepted) {
				ctx.abort();
				return {
					block: true,
					reason: `The user has not decided on this edit, so ${name} is unchanged.`,
					terminate: true,
				};
			}
			if (isReadOnly(this.#session.state))
				return { block: true, reason: `The user has turned to a read-only mode, so ${name} is unchanged.` };
			const rejected = hunks.filter((hunk) => !accepted.includes(hunk)).map(formatHunk);
			if (!rejected.length) return undefined;
			if (!accepted.length) return { block: true, reason: editCut(name, rejected, true) };
			const kept = applyHunks(before, accepted);
			// The edit tool matches text without its byte order mark, and puts that back itself.
			if ("content" in event.input) event.input.content = kept;
			else event.input.edits = [{ oldText: before.replace(/^\ufeff/, ""), newText: kept.replace(/^\ufeff/, "") }];
			this.#cuts.set(event.toolCallId, editCut(name, rejected, false));
			return undefined;
		} catch (error) {
			// An edit that could not be shown must not be made.
			return { block: true, reason: describeError(error) };
		}
	}

	onToolResult({ toolCallId, content, isError }: ToolResultEvent): ToolResultEventResult | undefined {
		const text = this.#cuts.get(toolCallId);
		this.#cuts.delete(toolCallId);
		return text && !isError ? { content: [...content, { type: "text", text }] } : undefined;
	}

	/** The accepted hunks; undefined if the user leaves a card unanswered. */
	async #ask(ctx: ExtensionContext, name: string, hunks: Hunk[]): Promise<Hunk[] | undefined> {
		const accepted: Hunk[] = [];
		let awake = false;
		for (const [index, hunk] of hunks.entries()) {
			const actions = ACTIONS.slice(0, index === hunks.length - 1 ? 2 : undefined);
			const page = {
				title: `Edit ${name}, hunk ${index + 1}/${hunks.length}`,
				blocks: [diffBlock(formatHunk(hunk))],
				actions,
			};
			const action = (await showPage(ctx, () => page, { inline: true, signal: ctx.signal, position: { awake } }))
				?.action;
			if (!action) return undefined;
			if (action === "reject-rest") break;
			if (action === "accept-rest") return [...accepted, ...hunks.slice(index)];
			if (action === "accept") accepted.push(hunk);
			awake = true;
		}
		return accepted;
	}
}
