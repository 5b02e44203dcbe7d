// A plan that a model wrote in its reply instead of a file. Only the reply's structure tells whether it holds one.
import { applySplices, type Splice } from "./edit.ts";
import { checkbox, scanLines } from "./lines.ts";
import { type Plan, parsePlan } from "./parse.ts";

const FENCED_PLAN = /^(`{3,})(?:markdown|md)\r?\n(# Plan: [\s\S]*)\n\1\s*$/m;
const MAX_CHARACTERS_AROUND_FENCE = 200;

/** A fence only quotes a plan, unless it holds a whole titled document and the reply holds little else. */
function fencedDocument(reply: string): string {
	const [fence, , document] = FENCED_PLAN.exec(reply) ?? [];
	if (!fence || !document) return "";
	return reply.length - fence.length < MAX_CHARACTERS_AROUND_FENCE ? document : "";
}

/** Cuts a last line such as "Shall I go ahead?": a question that is a paragraph by itself, and not a section's only one. */
function withoutClosingQuestion(text: string): string {
	const lines = scanLines(text);
	const [gap, last] = lines.slice(-2);
	if (gap?.kind !== "blank" || last?.kind !== "text") return text;

	const above = lines.findLast((line) => line !== last && line.kind !== "blank");
	const isClosing = last.indent === 0 && /[?？]$/.test(last.text) && above?.kind !== "heading";
	return isClosing ? text.slice(0, last.start).trimEnd() : text;
}

/** The reply as a plan, with a box for each step; undefined unless it presents steps as a plan. */
export function planInReply(reply: string): Plan | undefined {
	const candidates = [reply, fencedDocument(reply)].map(parsePlan);
	const plan = candidates.find(({ steps, announced }) => announced && steps.length);
	if (!plan) return undefined;

	const boxes = plan.steps.flatMap(({ lines: [line] }): Splice[] =>
		line.kind === "item" && !checkbox(line) ? [{ from: line.from, to: line.from, insert: "[ ] " }] : [],
	);
	return parsePlan(`${withoutClosingQuestion(applySplices(plan.text, boxes).trimEnd())}\n`);
}
