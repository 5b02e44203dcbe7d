import type { ExtensionContext, TurnEndEvent } from "@earendil-works/pi-coding-agent";

export function textOf(content: string | { type: string; text?: string }[]): string {
	return typeof content === "string"
		? content
		: content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("\n");
}

/** What the model said in a turn, and whether it stops there. Undefined if the turn failed or was interrupted. */
export function replyOf({ message }: TurnEndEvent): { text: string; last: boolean; cutOff: boolean } | undefined {
	if (message.role !== "assistant" || message.stopReason === "error" || message.stopReason === "aborted")
		return undefined;
	return {
		text: textOf(message.content),
		last: !message.content.some((part) => part.type === "toolCall"),
		cutOff: message.stopReason === "length",
	};
}

/** Whether the model has replied in this conversation. */
export function hasSpoken({ sessionManager }: ExtensionContext): boolean {
	return sessionManager.getBranch().some((entry) => entry.type === "message" && entry.message.role === "assistant");
}

/** Every tool that the conversation records as added, at its start or later. */
export function toolsEverAdded({ sessionManager }: ExtensionContext): string[] {
	return sessionManager
		.getBranch()
		.flatMap((entry) => (entry.type === "message" && entry.message.role === "system" && entry.message.toolsAdded) || [])
		.map(({ name }) => name);
}
