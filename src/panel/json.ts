// Reads JSON as models write it: fenced, amid prose, with trailing commas, and with fields of the wrong type.
export type Fields = Record<string, unknown>;

const MAX_CANDIDATES = 50;

export function isFields(value: unknown): value is Fields {
	return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The object whose brace opens at `start`, if it is one, and where it ends. */
function objectAt(text: string, start: number): { value?: Fields; end: number } {
	const tokens = /"(?:[^"\\]|\\.)*"|[{}]|,(?=\s*[}\]])/gs;
	let [json, copied, depth] = ["", start, 0];
	tokens.lastIndex = start;
	for (const { 0: token, index } of text.matchAll(tokens)) {
		json += text.slice(copied, index) + (token === "," ? "" : token.replaceAll("\n", "\\n"));
		copied = index + token.length;
		depth += Number(token === "{") - Number(token === "}");
		if (depth === 0) break;
	}
	try {
		return { value: JSON.parse(json), end: copied };
	} catch {
		return { end: copied };
	}
}

/** The last outermost object that has one of `keys`: a model that thinks aloud gives its answer last. */
export function findObject(text: string, keys: string[]): Fields | undefined {
	const opening = /\{\s*"/g;
	let found: Fields | undefined;
	for (let tries = 0; tries < MAX_CANDIDATES; tries++) {
		const start = opening.exec(text)?.index;
		if (start === undefined) break;
		const { value, end } = objectAt(text, start);
		const inner = value && [value, ...Object.values(value).filter(isFields)];
		found = inner?.find((each) => keys.some((key) => key in each)) ?? found;
		opening.lastIndex = end;
	}
	return found;
}

export function asList(value: unknown): unknown[] {
	return Array.isArray(value) ? value : value === undefined || value === null || value === "" ? [] : [value];
}

/** A string as it is; of an object, its strings together. */
export function asText(value: unknown): string {
	if (typeof value !== "object" || value === null) return String(value ?? "").trim();
	return Object.values(value)
		.filter((part) => typeof part === "string")
		.join("; ");
}

export function asTexts(value: unknown): string[] {
	return asList(value).map(asText).filter(Boolean);
}
