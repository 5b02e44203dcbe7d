// A model's new text of a plan. It may change what is left to do, but not lose what was done or decided.
import { arrangeSteps, whole } from "./arrange.ts";
import { answerQuestion, applySplices, type Splice } from "./edit.ts";
import { carryOver, likeness, matchSteps, words } from "./ids.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";

/** A step of only these words could be in any plan. */
const ROUTINE = words(
	"add write update run verify check review fix test tests testing unit integration doc docs document documentation " +
		"readme changelog lint build commit it all everything new change changes suite",
);

const isTelling = ({ title }: Step): boolean => [...words(title)].some((word) => !ROUTINE.has(word));

/** Whether the steps of `next` are recognisably those of `previous` again, and not another plan's. */
export function isRevision(previous: Plan, next: Plan): boolean {
	const telling = previous.steps.filter(isTelling);
	const counted = telling.length ? telling : previous.steps;
	const matched = new Set(matchSteps(previous, next).values());
	return counted.filter((step) => matched.has(step)).length * 2 >= Math.max(counted.length, 1);
}

/** Undefined unless both have a title. */
export function titlesAgree(a: Plan, b: Plan): boolean | undefined {
	return a.title && b.title ? likeness(words(a.title), words(b.title)) >= 0.5 : undefined;
}

function keepFinished(previous: Plan, next: Plan): Plan {
	const matched = new Set(matchSteps(previous, next).values());
	const lost = previous.steps.filter((step) => step.state === "done" && !matched.has(step));
	if (!lost.length) return next;
	const steps = [...lost.map((step) => whole(step)), ...next.steps.map((step) => whole(step, step))];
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

/** `text`, with the ids, the finished steps and the answers that `previous` had. */
export function rewritePlan(previous: Plan | undefined, text: string): string {
	if (!previous) return carryOver(undefined, text, true);
	const next = keepFinished(previous, parsePlan(text));
	return carryOver(previous, applySplices(next.text, keepAnswers(previous, next)), true);
}
