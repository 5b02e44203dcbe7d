// What an agent's reply says about the plan, by a small grammar. No word outside a marker is read.
//
//   marker  = "[DONE:" steps "]" | "[BLOCKED" [":" step] reason "]" | "[REPLAN" reason "]"
//   steps   = numbers, ranges such as 1-3, or ids, with commas between them
//
// A marker counts on a line of its own, or at the start or the end of one. Anywhere else it is doubtful, as is one that
// is quoted, or a DONE that holds anything but steps.
import { type Line, scanLines } from "../plan/lines.ts";
import { oneLine } from "../workspace/text.ts";

/** `text` is all that the marker holds. If that starts with a number, it may be a `step` and a `reason`. */
export interface Block {
	text: string;
	step?: string;
	reason: string;
	/** Whether the number is surely a step, as in `[BLOCKED:2 …]`, and not as in `[BLOCKED: 2 packages are missing]`. */
	isPlain: boolean;
}

export interface Markers {
	/** Step numbers and ids. */
	done: string[];
	blocked: Block[];
	replan?: string;
	/** Each as it was written, with the steps that it would claim. */
	doubtful: { marker: string; steps: string[] }[];
	/** What the reply ends by asking, if it does. */
	question?: string;
	/** The end of the reply, without its markers. */
	report: string;
}

const MARKER =
	/\\?[[【]\s*\**(done|blocked|replan)\b\**\s*[:：]?\s*((?:[^[\]【】\n]|\[[^[\]\n]*\]){0,2000}?)\\?[\]】](?!\()/gi;
const DECORATED_MARKER = new RegExp(`([*_\`]{0,3})${MARKER.source}\\1`, "gi");
const STEP = /^(?:steps? ?)?#?(?:(p_\w+)|(\d+)(?: ?[–-] ?(\d+))?)$/i;
const BLOCKED = /^(?:(?:step )?#?(\d+|p_\w+)\b)?[\s:,—–-]*(.*)$/i;
/** Straight after the colon, or marked as a step, or set off from the reason. */
const PLAIN_STEP = /^\W*blocked(?:[:：]\w|\W*(?:step |#|p_|\d+\s*[:,—–\]-]))/i;
const NO_REASON = "no reason given";
/** Emphasis, which may stand between a marker and the edge of its line. */
const DECORATION = /[\s*_]/g;
const QUESTION_MARK = /[?？](?:[\s*_)"”]|$)/;
const LETTERED_OPTION = /^[*_(]*[A-Z][:.)]/;

const MAX_RANGE = 5000;
const MAX_MARKERS_A_LINE = 200;
const REPORT_LENGTH = 2000;
const QUESTION_LENGTH = 1000;

/** Undefined unless all of the list is steps. */
function stepsIn(list: string): string[] | undefined {
	const items = list
		.normalize("NFKC")
		.trim()
		.split(/\s*,\s*(?:and )?| and /)
		.map((item) => STEP.exec(item));
	if (!items.every((item) => item !== null)) return undefined;

	return items.flatMap(([, id, from, to = from]) => {
		const length = Math.min(Number(to) - Number(from) + 1, MAX_RANGE);
		return id ?? Array.from({ length }, (_, offset) => String(Number(from) + offset));
	});
}

/** Whether nothing but other markers stands between the marker and one end of its line. */
function isAtEdge({ kind, text }: Line, { index, 0: marker }: RegExpExecArray): boolean {
	const rest = (part: string): string => part.replace(MARKER, "").replace(DECORATION, "");
	const [before, after] = [rest(text.slice(0, index)), rest(text.slice(index + marker.length))];
	if (kind === "code" || text.startsWith(">")) return false;

	const isAloneInBackticks = /^`+$/.test(before) && /^`+$/.test(after);
	return before === "" || after === "" || isAloneInBackticks;
}

function readMarker(markers: Markers, line: Line, match: RegExpExecArray): void {
	const [marker, name = "", content = ""] = match;
	const kind = name.toLowerCase();
	const steps = kind === "done" ? stepsIn(content) : [];

	if (!steps || !isAtEdge(line, match)) {
		// Of "[DONE:1, 3 skipped]", only the first number is beyond doubt a step.
		const first = /^\d+(?=[\s,:]|$)/.exec(content.trim())?.[0];
		markers.doubtful.push({ marker, steps: steps ?? (first ? [first] : []) });
	} else if (kind === "done") {
		markers.done.push(...steps);
	} else if (kind === "replan") {
		markers.replan = content.trim() || NO_REASON;
	} else {
		const [, step, reason] = BLOCKED.exec(content.trim()) ?? [];
		const isPlain = PLAIN_STEP.test(marker);
		markers.blocked.push({ text: content.trim() || NO_REASON, step, reason: reason || NO_REASON, isPlain });
	}
}

/** A reply asks if its last line has a question mark, or if the line before its closing list of options has. */
function questionIn(lines: Line[]): string | undefined {
	const said = lines
		.filter(({ kind }) => kind !== "code")
		.map((line) => ({ ...line, text: line.text.replace(MARKER, "").trim() }))
		.filter(({ text }) => text);
	const isOption = (line?: Line): boolean => line?.kind === "item" || LETTERED_OPTION.test(line?.text ?? "");

	// One more line may follow the options, such as "Let me know."
	let intro = said.length - (isOption(said.at(-1)) ? 1 : 2);
	const hasOptions = isOption(said[intro]);
	while (isOption(said[intro])) intro--;

	const asks = (index: number): boolean => QUESTION_MARK.test(said[index]?.text.replace(/`[^`]*`/g, "") ?? "");
	const start = [...(hasOptions ? [intro] : []), said.length - 1].find(asks);
	if (start === undefined) return undefined;
	return oneLine(
		said
			.slice(start)
			.map(({ text }) => text)
			.join(" "),
	).slice(-QUESTION_LENGTH);
}

export function readMarkers(reply: string): Markers {
	const lines = scanLines(reply);
	const report = oneLine(reply.replace(DECORATED_MARKER, "")).slice(-REPORT_LENGTH);
	const markers: Markers = { done: [], blocked: [], doubtful: [], question: questionIn(lines), report };

	for (const line of lines) {
		// In a block of code, only a marker on a line of its own could be meant.
		if (line.kind === "code" && line.text.replace(MARKER, "").trim()) continue;
		for (const match of [...line.text.matchAll(MARKER)].slice(0, MAX_MARKERS_A_LINE)) readMarker(markers, line, match);
	}
	return markers;
}
