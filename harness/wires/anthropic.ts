// Anthropic's Messages. Its cache is keyed on the tools, then the system prompt, then two settings, then the messages.
import { asBlocks, type Content, namedEvents, textIn, type Wire } from "./wire.ts";

interface Body {
	system?: Content;
	messages: { role: string; content: NonNullable<Content> }[];
	tools?: { name: string }[];
	tool_choice?: unknown;
	thinking?: unknown;
}

/** A plain string is short for one block of text. A message with no blocks sets the effort, and is not cached. */
function blocksOf({ content, ...rest }: Body["messages"][number]): object[] {
	const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
	return blocks.map((block) => ({ ...rest, block }));
}

export const anthropic: Wire<Body> = {
	path: "/messages",

	read: ({ tools = [], system, tool_choice, thinking, messages }) => ({
		tools: tools.map(({ name }) => name),
		messages: [{ role: "system", content: system }, ...messages].map(({ role, content }) => ({
			role,
			text: textIn(content),
		})),
		blocks: asBlocks([tools, system, { tool_choice, thinking }, ...messages.flatMap(blocksOf)]),
	}),

	stream({ model, text, calls, isCut, usage }) {
		const blocks = [
			...(text ? [{ start: { type: "text", text: "" }, delta: { type: "text_delta", text } }] : []),
			...calls.map(({ id, name, json }) => ({
				start: { type: "tool_use", id, name, input: {} },
				delta: { type: "input_json_delta", partial_json: json },
			})),
		];
		const counts = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached };
		const stop_reason = isCut ? "max_tokens" : calls.length ? "tool_use" : "end_turn";
		return {
			content: namedEvents([
				{ type: "message_start", message: { id: "scripted", model, role: "assistant", content: [], usage: counts } },
				...blocks.flatMap(({ start, delta }, index) => [
					{ type: "content_block_start", index, content_block: start },
					{ type: "content_block_delta", index, delta },
					{ type: "content_block_stop", index },
				]),
			]),
			ending: namedEvents([
				{ type: "message_delta", delta: { stop_reason }, usage: { output_tokens: usage.output } },
				{ type: "message_stop" },
			]),
		};
	},
};
