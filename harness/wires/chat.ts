// OpenAI's chat completions, which most other providers copy.
import { type Answer, asBlocks, type Content, textIn, type Wire } from "./wire.ts";

export interface ChatBody {
	model: string;
	stream?: boolean;
	messages: { role: string; content: Content }[];
	tools?: { function: { name: string } }[];
}

function partsOf({ text, calls, isCut, usage }: Answer) {
	const toolCalls = calls.map(({ id, name, json }, index) => ({
		index,
		id,
		type: "function",
		function: { name, arguments: json },
	}));
	return {
		message: { role: "assistant", content: text ?? null, tool_calls: calls.length ? toolCalls : undefined },
		finish_reason: isCut ? "length" : calls.length ? "tool_calls" : "stop",
		usage: {
			prompt_tokens: usage.input,
			completion_tokens: usage.output,
			prompt_tokens_details: { cached_tokens: usage.cached },
		},
	};
}

export const chat: Wire<ChatBody> & { whole(answer: Answer): object } = {
	path: "/chat/completions",

	read: ({ tools, messages }) => ({
		tools: tools?.map((tool) => tool.function.name) ?? [],
		messages: messages.map(({ role, content }) => ({ role, text: textIn(content) })),
		blocks: asBlocks([tools, ...messages]),
	}),

	stream(answer) {
		const { message, finish_reason, usage } = partsOf(answer);
		const event = (data: object) => `data: ${JSON.stringify({ id: "scripted", model: answer.model, ...data })}\n\n`;
		return {
			content: event({ choices: [{ index: 0, delta: message }] }),
			ending: `${event({ choices: [{ index: 0, delta: {}, finish_reason }], usage })}data: [DONE]\n\n`,
		};
	},

	whole(answer) {
		const { usage, ...choice } = partsOf(answer);
		return { choices: [choice], usage };
	},
};
