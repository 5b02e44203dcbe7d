// What the agent and the user are told when a revision is refused or corrected.
import type { Rewrite } from "../plan/rewrite.ts";
import * as prompts from "./planning-prompts.ts";
import type { Refusal } from "./revision-policy.ts";

/** For the agent: what was put back in a text that was saved. */
export function notesOn({ restoredSteps, restoredAnswers }: Rewrite): string[] {
	return [...restoredSteps.map(prompts.finishedStepStays), ...restoredAnswers.map(prompts.answerStays)];
}

/** For the agent: why its plan was refused, and how to go on. */
export function reasonFor(name: string, refusal: Refusal, source: "write" | "reply"): string {
	if (refusal.kind === "steps-left-out") return prompts.stepsLeftOut(name, refusal.steps, source);
	return refusal.kind === "other-plan" ? prompts.wouldOverwrite(name) : prompts.finishedStepsDoNotFit(name);
}

/** For the user, when the agent stopped without mending a refused plan. */
export function warningFor(name: string, refusal: Refusal): string {
	const start = `The agent's plan was not applied to ${name}`;
	const advice =
		"Its text is in the conversation. Ask again, drop a step in /plan:review, or start over with /plan:new.";
	if (refusal.kind === "other-plan") return `${start}, which holds another plan. Ask for it under another name.`;
	if (refusal.kind === "does-not-fit") return `${start}: the finished steps would be lost. ${advice}`;

	const numbers = refusal.steps.map(({ number }) => number);
	return `${start}: it leaves out ${numbers.length > 1 ? "steps" : "step"} ${numbers.join(", ")}. ${advice}`;
}
