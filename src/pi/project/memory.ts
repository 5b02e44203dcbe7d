// The `project_load` tool. It leaves out what the conversation holds already.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { loadMemory } from "../../project/memory.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Tool results that a compaction has replaced are no longer in the conversation. */
function toolResults({ sessionManager }: ExtensionContext): string[] {
	return sessionManager
		.buildSessionProjection()
		.messages.flatMap((message) => (message.role === "toolResult" ? message.content : []))
		.flatMap((part) => (part.type === "text" ? [part.text] : []));
}

export async function answerProjectLoad(workspace: Workspace, ctx: ExtensionContext, focus: string): Promise<string> {
	const seen = [ctx.getSystemPrompt(), ...toolResults(ctx)];
	const isKnown = (text: string): boolean => seen.some((each) => each.includes(text));
	const memory = await loadMemory(workspace, { focus, isKnown });
	return memory || "The conversation holds this project's map already. Give a focus to get excerpts.";
}
