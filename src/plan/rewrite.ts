// A model's new text of a plan. It may change what is left to do, but not lose what was done or decided.
import { arrangeSteps, whole } from "./arrange.ts";
import { answerQuestion, applySplices, lineEnd, type Splice } from "./edit.ts";
import { carryOver } from "./ids.ts";
import { looksDone, matchSteps } from "./match.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";

/** Whether `step` only mentions the finished step `old`, and asks for no new work. */
export function restates(step: Step, old: Step): boolean {
	return old.state === "done" && !step.checks.length && (step.lines.length === 1 || looksDone(step));
}

function keepFinished(previous: Plan, next: Plan): Plan {
	const matches = matchSteps(previous, next);
	const matched = new Set(matches.values());
	const lost = previous.steps.filter((step) => step.state === "done" && !matched.has(step));
	const own = next.steps.flatMap((step) => {
		const old = matches.get(step);
		// An unknown step that is called finished is a lost one in other words.
		if (!old) return lost.length && looksDone(step) ? [] : [whole(step, step)];
		return [whole(restates(step, old) ? old : step, step)];
	});
	const steps = [...lost.map((step) => whole(step)), ...own];
	if (steps.every(({ head, replaces }) => head === replaces)) return next;
	const kept = parsePlan(applySplices(next.text, arrangeSteps(next, steps)));
	return kept.steps.length === steps.length ? kept : next;
}

function keepAnswers(previous: Plan, next: Plan): Splice[] {
	return next.questions.flatMap((question) => {
		const old = previous.questions.find(({ text, resolved }) => resolved && text === question.text);
		if (!old || (question.resolved && (question.decision || !old.decision))) return [];
		return answerQuestion(next, question, {
			status: old.status === "open" ? "answered" : old.status,
			text: old.decision,
		});
	});
}

/** Puts back the decided questions that `next` leaves out. */
function keepDecided(previous: Plan, next: Plan): Splice[] {
	const eol = lineEnd(next.text);
	const rows = previous.questions
		.filter(
			({ decision, text, id }) =>
				decision && !next.questions.some((each) => each.text === text || (each.id === id && each.decision)),
		)
		.flatMap(({ lines }) => lines.map(({ start, to }) => previous.text.slice(start, to)));
	const last = next.questions.at(-1)?.lines.at(-1);
	const at = last?.to ?? next.text.trimEnd().length;
	const heading = last ? [] : ["", "## Discussion Queue", ""];
	return rows.length ? [{ from: at, to: at, insert: ["", ...heading, ...rows].join(eol) }] : [];
}

/** `text`, with the ids, the finished steps and the answers that `previous` had. */
export function rewritePlan(previous: Plan | undefined, text: string): string {
	if (!previous) return carryOver(undefined, text, true);
	const next = keepFinished(previous, parsePlan(text));
	return carryOver(
		previous,
		applySplices(next.text, [...keepAnswers(previous, next), ...keepDecided(previous, next)]),
		true,
	);
}
