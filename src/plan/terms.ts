// A plan with its bookkeeping taken out. Ticks, ids, `Blocked:` notes and line ends are not changes to it.
import { applySplices, type Splice } from "./edit.ts";
import { readField } from "./fields.ts";
import { checkbox, type Line } from "./lines.ts";
import { notesOf } from "./notes.ts";
import type { Plan, Step } from "./parse.ts";

function bookkeeping(lines: Line[], offset = 0): Splice[] {
	return lines.flatMap((line) => {
		const cut = (from: number, to: number): Splice[] => [{ from: from - offset, to: to - offset, insert: "" }];
		if (line !== lines[0] && readField(line)?.name === "blocked") return cut(line.start, line.next);
		const comment = line.kind === "code" ? null : / ?<!--\s*id:[^<>`]*-->$/.exec(line.text);
		return [
			...cut(line.from, line.from + (checkbox(line)?.length ?? 0)),
			...(comment ? cut(line.from + comment.index, line.to) : []),
		];
	});
}

function tidy(text: string): string {
	const lines = text.replace(/^\ufeff/, "").split(/\r\n|\r|\n/);
	return `${lines
		.map((line) => line.trimEnd())
		.join("\n")
		.trimEnd()}\n`;
}

/** The whole text as a reader judges it. Two revisions are the same plan when this is equal. */
export function planText({ text, steps, verification }: Plan): string {
	return tidy(
		applySplices(text, [...steps.flatMap(({ lines }) => bookkeeping(lines)), ...bookkeeping(verification.lines)]),
	);
}

/** A run compares its steps with the file's after every reply. */
const known = new WeakMap<Step, string>();

/** What a step asks for, wherever it stands in the list. */
export function stepTerms(step: Step): string {
	const { body, lines } = step;
	const [first] = lines;
	const marker = { from: 0, to: first.from - first.start, insert: "" };
	const terms = known.get(step) ?? tidy(applySplices(body, [marker, ...bookkeeping(lines, first.start)]));
	known.set(step, terms);
	return terms;
}

/** The work that a plan asks for: its steps, their checks and the verification. */
export function planTerms(plan: Plan): string {
	const verification = plan.verification.lines.map((line) => line.text.slice(checkbox(line)?.length)).filter(Boolean);
	const steps = plan.steps.map((step) => `${step.number}. ${stepTerms(step)}`);
	return `${steps.join("")}\nVerification:\n${verification.map((line) => `  ${line}\n`).join("")}`;
}

/** What an approval binds: the work, its order, the answers and the notes. The rest of the prose may change under it. */
export function approvalTerms(plan: Plan): string {
	const answers = plan.questions.map(({ text, status, decision }) => `${text} → ${decision ?? status}`);
	// Spelled out as well, so that no trick of layout can change what runs and leave the text alike.
	const commands = [...plan.steps, plan.verification].flatMap(({ checks }) => checks.map((check) => `$ ${check}`));

	// A line may keep its words and come to mean other steps, as when ids are swapped.
	const order = plan.order.isGiven
		? plan.steps.map(({ number, after }) => `${number} after ${after.join(", ") || "none"}`)
		: [];

	const list = (heading: string, lines: string[]): string =>
		lines.length ? `\n${heading}:\n${lines.map((line) => `  ${line}\n`).join("")}` : "";
	return (
		planTerms(plan) +
		list("Order", order) +
		list("Answers", answers) +
		list("Notes", notesOf(plan)) +
		list("Commands that run", commands)
	);
}
