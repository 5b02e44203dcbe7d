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
const STEP_LIST = /^(?:steps?|and|#|p_\w+|\d+|[\s,，;&*–-])+$/i;
const MAX_RANGE = 5000;

function stepsIn(list: string): string[] {
	// A remark may follow the steps, as in `[DONE:2 - tests pass]`; its numbers are not steps.
	const steps = STEP_LIST.test(list) ? list : (/^(?:step )?#?(?:\d+|p_\w+)(?=[:,]? )/i.exec(list)?.[0] ?? "");
	return [...steps.matchAll(/(p_\w+)|(\d+)(?:\s*[–-]\s*(\d+))?/g)].flatMap(([, id, from, to = from]) => {
		const length = Math.min(Number(to) - Number(from) + 1, MAX_RANGE);
		return id ?? Array.from({ length }, (_, offset) => String(Number(from) + offset));
	});
}

export function readMarkers(reply: string): Markers {
	const lines = scanLines(reply).filter(({ kind }) => kind !== "code" && kind !== "blank");
	const markers: Markers = { done: [], blocked: [], asks: false };
	for (const [, name = "", rest = ""] of lines.flatMap(({ text }) => [...text.matchAll(MARKER)])) {
		const kind = name.toLowerCase();
		if (kind === "done") markers.done.push(...stepsIn(rest.trim()));
		else if (kind === "replan") markers.replan = rest.trim() || "no reason given";
		else {
			const [, step, reason] = /^(?:step )?#?(\d+|p_\w+)?[\s:,—–-]*(.*)$/i.exec(rest.trim()) ?? [];
			markers.blocked.push({ step, reason: reason || "no reason given" });
		}
	}
	// A question may be followed by a list of its options.
	const said = lines
		.map(({ kind, text }) => ({ kind, text: text.replace(MARKER, "").trim() }))
		.filter(({ text }) => text);
	const endings = [said.at(-1), said.findLast(({ kind }) => kind !== "item")];
	markers.asks = endings.some((line) => /[?？](?:[\s*_)"”]|$)/.test(line?.text.replace(/`[^`]*`/g, "") ?? ""));
	return markers;
}
