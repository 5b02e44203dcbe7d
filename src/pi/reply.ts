import type { TurnEndEvent } from "@earendil-works/pi-coding-agent";

/** What the model said in a turn, and whether it stops there. Undefined if the turn failed or was interrupted. */
export function replyOf({ message }: TurnEndEvent): { text: string; last: boolean; cutOff: boolean } | undefined {
	if (message.role !== "assistant" || message.stopReason === "error" || message.stopReason === "aborted")
		return undefined;
	return {
		text: message.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"),
		last: !message.content.some((part) => part.type === "toolCall"),
		cutOff: message.stopReason === "length",
	};
}
