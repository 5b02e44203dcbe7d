// What an agent's reply claims, in the spellings that models use. Prose claims nothing.
import { scanLines } from "../plan/lines.ts";

export interface Markers {
	/** Step numbers and ids. */
	done: string[];
	/** `step` is absent when the agent did not say which. */
	blocked: { step?: string; reason: string }[];
	replan?: string;
	/** Whether the reply ends by asking the user something. */
	asks: boolean;
}

const MARKER =
	/[[【]\s*\**(done|blocked|replan)\b\**\s*[:：#]?\s*((?:[^[\]【】\n]|\[[^[\]\n]*\]){0,2000}?)\\?[\]】](?!\()/gi;
/** A number that counts something in a remark, as in `[DONE:2 - 14 tests pass]` or `[DONE:2, 3/3 green]`. */
const COUNTS = String.raw`(?!\d| ?/| +(?:of|new|more|pass\w*|fail\w*|(?!steps )\w{2,}s)\b)`;
const STEP = String.raw`(?:steps?[ -]*)?#?(?:p_\w+|\d+(?:(?:[–-]| to | through )\d+${COUNTS}| [–-] \d+(?=$|,))?)(?!\w|\.\d)`;
const STEP_LIST = new RegExp(String.raw`^[*\s]*${STEP}(?:(?:[\s,，;&*]|and)+${STEP}${COUNTS})*`, "i");
const SAYING = String.raw`(?:writ|say|emit|mark|claim|report|send|repl)\w*(?: (?:it|this|that|step \d+|as|with|the|a|marker|done))*`;
/** What stands before a marker that is spoken of and not meant: "I am not writing [DONE:1]". */
const DENIED = new RegExp(String.raw`(?:\b(?:(?:can)?not|never|before)|n['’]t)(?: yet| to)?(?: ${SAYING})?$`, "i");
const PROMISED = new RegExp(String.raw`(?:\bwill|['’]ll)\b[^.]* ${SAYING}$`, "i");
const CONDITION = /\b(?:when|once|after|as soon as|if|next|then)\b/i;
const AFTER_QUESTION = /^[*_(]*(?:(?:option )?[A-Z][:.)]|(?:please |just )?(?:let me know|tell me))/i;
const MAX_RANGE = 5000;

function stepsIn(list: string): string[] {
	const [steps = ""] = STEP_LIST.exec(list) ?? [];
	return [...steps.matchAll(/(p_\w+)|(\d+)(?: *(?:[–-]|to|through) *(\d+))?/g)].flatMap(([, id, from, to = from]) => {
		const length = Math.min(Number(to) - Number(from) + 1, MAX_RANGE);
		return id ?? Array.from({ length }, (_, offset) => String(Number(from) + offset));
	});
}

/** The markers that a line means. Code that holds anything else is a quotation. */
function markersIn(line: string): RegExpExecArray[] {
	const text = line.replace(/`([^`]*)`/g, (span, code: string) =>
		/\w/.test(code.replace(MARKER, "")) ? span.replace(/[[\]]/g, "|") : span,
	);
	return [...text.matchAll(MARKER)].flatMap((match) => {
		const before = text.slice(Math.max(match.index - 80, 0), match.index).replace(/[\s`*"']+$/, "");
		const isPromise =
			PROMISED.test(before) &&
			CONDITION.test(before.replace(/.*\. /, "") + text.slice(match.index).replace(/\. .*/, ""));
		const isNoun = !match[2] && /(?:\b(?:no|not|n['’]t) need to|\b(?:an?|the|no|or))$/i.test(before);
		return DENIED.test(before) || isPromise || isNoun ? [] : [match];
	});
}

export function readMarkers(reply: string): Markers {
	const lines = scanLines(reply).filter(({ kind }) => kind !== "code" && kind !== "blank");
	const markers: Markers = { done: [], blocked: [], asks: false };
	for (const [, name = "", rest = ""] of lines.flatMap(({ text }) => markersIn(text))) {
		const kind = name.toLowerCase();
		if (kind === "done") markers.done.push(...stepsIn(rest.trim().normalize("NFKC")));
		else if (kind === "replan") markers.replan = rest.trim() || "no reason given";
		else {
			const [, step, reason] = /^(?:(?:step )?#?(\d+|p_\w+)\b)?[\s:,—–-]*(.*)$/i.exec(rest.trim()) ?? [];
			markers.blocked.push({ step, reason: reason || "no reason given" });
		}
	}
	// A question may be followed by its options, and by a plea for the answer.
	const said = lines
		.map(({ kind, text }) => ({ kind, text: text.replace(MARKER, "").trim() }))
		.filter(({ text }) => text);
	const endings = [said.at(-1), said.findLast(({ kind, text }) => kind !== "item" && !AFTER_QUESTION.test(text))];
	markers.asks = endings.some((line) => /[?？](?:[\s*_)"”]|$)/.test(line?.text.replace(/`[^`]*`/g, "") ?? ""));
	return markers;
}
