// The grammar of an `After:` line: `After: 1, 3`, `After: steps 2-4`, `After: p_77b0d4aa` or `After: none`.
import { readField } from "./fields.ts";
import type { Line } from "./lines.ts";

const NONE = /^(none|nothing|n\/a|[-–—]|\[\])$/i;
const SEPARATOR = /\s*(?:[,;&+，、]|\band\b)\s*|(?<=\d)\s+(?=#?\d)/i;
const REFERENCE = /^(?:(?:steps?|tasks?|phases?)\s+)?#?([\p{L}\p{N}_][\p{L}\p{N}_.–-]*)$/iu;
/** In brackets, or after a dash. */
const REMARK = /\([^()]*\)|\s[-–—]\s+\D.*$/g;

/** The steps that a value names, as written. Undefined if it is no such list, as in "After: it returns 429". */
export function readReferences(value: string): string[] | undefined {
	const list = value
		.replace(REMARK, "")
		.replace(/[`*]|^_|_$|\.\s*$/g, "")
		.replace(/(?<=\d)\s*[-–]\s*(?=\d)/g, "-")
		.trim();
	if (NONE.test(list) || NONE.test(value.replace(/^\((.*)\)$/, "$1"))) return [];

	const items = list.replace(/^\[(.*)\]$/, "$1").split(SEPARATOR);
	const references = items.filter(Boolean).map((item) => REFERENCE.exec(item)?.[1]);
	return references.length && references.every((each) => each !== undefined) ? references : undefined;
}

/** "2" and "4" for "2-4". */
export const endsOfRange = (reference: string): string[] | undefined => /^(\d+)-(\d+)$/.exec(reference)?.slice(1);

export function isAfterLine(line: Line): boolean {
	const field = readField(line);
	return field?.name === "after" && readReferences(field.value) !== undefined;
}
