// A model's new text of a plan. It may change what is left to do, but not what was finished or decided.
import { arrangeSteps, type Placed, whole } from "./arrange.ts";
import { answerQuestion, applySplices, lineEnd, type Splice } from "./edit.ts";
import { carryOver, gist, withoutMisplacedIds } from "./ids.ts";
import { matchSteps } from "./match.ts";
import { addNotes, notesOf } from "./notes.ts";
import { withOrderOf } from "./order-edits.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";
import type { Question } from "./questions.ts";

export interface Rewrite {
	text: string;
	/** The finished steps that the model removed or changed, and that were put back. */
	restoredSteps: Step[];
	/** The questions whose answer the model changed, and which have the user's again. */
	restoredAnswers: Question[];
}

/** The steps of `previous` that `next` does not have. A finished step under another title is one of them. */
export function leftOutSteps(previous: Plan, next: Plan): Step[] {
	const kept = new Set(matchSteps(previous, withoutMisplacedIds(previous, next)).values());
	return previous.steps.filter((step) => !kept.has(step));
}

/** Whether `step` gives the finished step `old` other details. Its title alone only mentions it. */
export function changesFinished(step: Step, old: Step): boolean {
	return old.state === "done" && step.lines.length > 1 && gist(step) !== gist(old);
}

/** `next`, with each finished step as `previous` had it. Undefined if `next` has no list that they can stand in. */
function keepFinished(previous: Plan, next: Plan): { plan: Plan; restored: Step[] } | undefined {
	const matches = matchSteps(previous, next);
	const rows = next.steps.map((step): { placed: Placed; old?: Step } => {
		const old = matches.get(step);
		const isAltered = old?.state === "done" && old.body !== step.body;
		return { placed: whole(isAltered ? old : step, step), old };
	});

	const lost = leftOutSteps(previous, next).filter(({ state }) => state === "done");
	for (const step of lost) {
		const predecessor = rows.findLastIndex(({ old }) => old && old.number < step.number);
		rows.splice(predecessor + 1, 0, { placed: whole(step), old: step });
	}

	const steps = rows.map(({ placed }) => placed);
	if (steps.every(({ head, replaces }) => head === replaces)) return { plan: next, restored: [] };

	const arranged = parsePlan(applySplices(next.text, arrangeSteps(next, steps)));
	if (arranged.steps.length !== steps.length) return undefined;

	const plan = withOrderOf(arranged, [previous, next], ({ number }) => {
		const { placed, old } = rows[number - 1] ?? {};
		return [placed?.head, placed?.replaces, old].flatMap((origin) => origin ?? []);
	});

	const changed = [...matches].filter(([step, old]) => changesFinished(step, old)).map(([, old]) => old);
	return { plan, restored: [...lost, ...changed] };
}

/** The question of `next` that `old` is: the one with its words, or a reworded one with its id and its decision. */
function findQuestion(next: Plan, old: Question): Question | undefined {
	const sameWords = next.questions.filter(({ text }) => text === old.text);
	const isReworded = ({ id, decision }: Question): boolean => id === old.id && !!decision && decision === old.decision;
	return sameWords.find(({ id }) => id === old.id) ?? sameWords[0] ?? next.questions.find(isReworded);
}

/** Adds `questions` of `previous` to the queue of `next`, or to a new queue at its end. */
function appendQuestions(previous: Plan, next: Plan, questions: Question[]): Splice[] {
	if (!questions.length) return [];

	const rows = questions.flatMap(({ lines }) => lines.map(({ start, to }) => previous.text.slice(start, to)));
	const last = next.questions.at(-1)?.lines.at(-1);
	const at = last?.to ?? next.text.trimEnd().length;
	const heading = last ? [] : ["", "## Discussion Queue", ""];
	return [{ from: at, to: at, insert: ["", ...heading, ...rows].join(lineEnd(next.text)) }];
}

function keepAnswers(previous: Plan, next: Plan): { text: string; restored: Question[] } {
	const splices: Splice[] = [];
	const missing: Question[] = [];
	const restored: Question[] = [];

	for (const old of previous.questions) {
		const question = findQuestion(next, old);
		if (!question) {
			if (old.decision || old.status === "accepted_risk") missing.push(old);
			continue;
		}

		const keepsDecision = !old.decision || question.decision === old.decision;
		if (!old.resolved || (question.resolved && keepsDecision)) continue;

		const status = old.status === "open" ? "answered" : old.status;
		splices.push(...answerQuestion(next, question, { status, text: old.decision }));
		if (question.decision && !keepsDecision) restored.push(old);
	}

	return { text: applySplices(next.text, [...splices, ...appendQuestions(previous, next, missing)]), restored };
}

/**
 * `text`, with the ids, the finished steps, the answers and the notes that `previous` had, and with no other tick. Undefined if
 * the finished steps cannot be kept in it.
 */
export function rewritePlan(previous: Plan, text: string): Rewrite | undefined {
	const finished = keepFinished(previous, withoutMisplacedIds(previous, parsePlan(text)));
	if (!finished) return undefined;

	const answered = keepAnswers(previous, finished.plan);
	const noted = applySplices(answered.text, addNotes(parsePlan(answered.text), notesOf(previous)));
	return {
		text: carryOver(previous, noted, true),
		restoredSteps: finished.restored,
		restoredAnswers: answered.restored,
	};
}
