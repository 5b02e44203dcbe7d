// A model's reply, as far as the engine looks at it.
import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import { redactLikelyKeys } from "../workspace/redact.ts";
import { clip } from "../workspace/text.ts";

const MAX_ACTIVITY = 120;

export interface Reply {
	text: string;
	/** The tools that it calls. `path` is given for `edit` and `write`, and `command` for the shell. */
	calls: { name: string; path?: string; command?: string }[];
	/** Its first call, in a few words for onlookers. */
	activity?: string;
}

export function writtenPath(tool: string, input: object): string | undefined {
	const isWrite = tool === "edit" || tool === "write";
	return isWrite && "path" in input ? String(input.path).replace(/^@/, "") : undefined;
}

function commandOf(tool: string, input: object): string | undefined {
	return tool === "bash" && "command" in input ? String(input.command) : undefined;
}

function describeCall({ name, arguments: input }: ToolCall): string {
	const { command, pattern, path } = Object(input);
	const words =
		name === "bash" ? `$ ${command}` : `${name} ${pattern ?? String(path ?? "").replace(/^.*\/worktree\//, "")}`;
	return clip(redactLikelyKeys(words), MAX_ACTIVITY);
}

/** Undefined if the request failed or was interrupted. */
export function readReply({ content, stopReason }: AssistantMessage): Reply | undefined {
	if (stopReason === "error" || stopReason === "aborted") return undefined;
	const [first] = content.filter((part) => part.type === "toolCall");
	return {
		activity: first && describeCall(first),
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
