// OpenAI's Responses. Its cache is keyed on the tools, the instructions and the reasoning effort, and then the input.
import { asBlocks, type Content, namedEvents, textIn, type Wire } from "./wire.ts";

interface Body {
	instructions?: string;
	input: { role?: string; type?: string; content?: Content; output?: Content }[];
	tools?: { name: string }[];
	reasoning?: unknown;
	prompt_cache_key?: string;
}

/** An update of the effort is for the reply that follows it, and goes if that never came. */
const isCached = ({ type }: Body["input"][number], at: number, all: unknown[]): boolean =>
	type !== "configuration_update" || at < all.length - 1;

let items = 0;

export const responses: Wire<Body> = {
	path: "/responses",

	read: ({ tools = [], instructions, reasoning, prompt_cache_key, input }) => ({
		tools: tools.map(({ name }) => name),
		messages: input.map(({ role, type, content, output }) => ({
			role: role ?? (type === "function_call" ? "assistant" : "tool"),
			text: textIn(content ?? output),
		})),
		blocks: asBlocks([{ prompt_cache_key }, tools, instructions, reasoning, ...input.filter(isCached)]),
	}),

	stream({ text, calls, isCut, usage }) {
		const content = [{ type: "output_text", text, annotations: [] }];
		const output = [
			...(text ? [{ type: "message", id: `msg_${++items}`, role: "assistant", status: "completed", content }] : []),
			...calls.map(({ id, name, json }) => ({
				type: "function_call",
				id: `fc_${++items}`,
				call_id: id,
				name,
				arguments: json,
			})),
		];
		const status = isCut ? "incomplete" : "completed";
		const response = {
			id: "scripted",
			status,
			incomplete_details: isCut ? { reason: "max_output_tokens" } : undefined,
			output,
			usage: {
				input_tokens: usage.input,
				input_tokens_details: { cached_tokens: usage.cached },
				output_tokens: usage.output,
			},
		};
		return {
			content: namedEvents([
				{ type: "response.created", response: { id: "scripted" } },
				...output.flatMap((item, output_index) => [
					{ type: "response.output_item.added", output_index, item },
					{ type: "response.output_item.done", output_index, item },
				]),
			]),
			ending: namedEvents([{ type: `response.${status}`, response }]),
		};
	},
};
