// A model's reply, as far as the engine looks at it.
import type { AssistantMessage } from "@earendil-works/pi-ai";

export interface Reply {
	text: string;
	/** The tools that it calls. `path` is given for `edit` and `write`, and `command` for the shell. */
	calls: { name: string; path?: string; command?: string }[];
}

export function writtenPath(tool: string, input: object): string | undefined {
	const isWrite = tool === "edit" || tool === "write";
	return isWrite && "path" in input ? String(input.path).replace(/^@/, "") : undefined;
}

function commandOf(tool: string, input: object): string | undefined {
	return tool === "bash" && "command" in input ? String(input.command) : undefined;
}

/** Undefined if the request failed or was interrupted. */
export function readReply({ content, stopReason }: AssistantMessage): Reply | undefined {
	if (stopReason === "error" || stopReason === "aborted") return undefined;
	return {
		text: content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"),
		calls: content
			.filter((part) => part.type === "toolCall")
			.map(({ name, arguments: input }) => ({
				name,
				path: writtenPath(name, Object(input)),
				command: commandOf(name, Object(input)),
			})),
	};
}
