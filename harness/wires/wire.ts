// What the scripted model needs to know of a provider's wire format.

export interface Message {
	role: string;
	text: string;
}

export interface Answer {
	model: string;
	text?: string;
	calls: { id: string; name: string; json: string }[];
	/** It ran into the limit on output. */
	isCut: boolean;
	/** `input` includes `cached`. */
	usage: { input: number; cached: number; output: number };
}

export interface Wire<Body> {
	/** What the address of a request holds. */
	path: string;
	read(body: Body): { tools: string[]; messages: Message[]; blocks: string[] };
	/** Server-sent events. A reply that stalls or is dropped has no `ending`. */
	stream(answer: Answer): { content: string; ending: string };
}

export type Content = string | { text?: string; content?: Content }[] | null | undefined;

export function textIn(content: Content): string {
	if (typeof content === "string") return content;
	return (content ?? []).map((part) => part.text ?? textIn(part.content)).join("\n");
}

/** Where a request asks for a cache entry to end is no part of what is cached. */
export function asBlocks(parts: unknown[]): string[] {
	const withoutMarks = (key: string, value: unknown) =>
		key === "cache_control" || key === "prompt_cache_breakpoint" ? undefined : value;
	return parts.filter(Boolean).map((part) => JSON.stringify(part, withoutMarks));
}

export function namedEvents(events: ({ type: string } & Record<string, unknown>)[]): string {
	return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}
