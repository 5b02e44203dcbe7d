// What becomes of a whole plan that the agent gives, in a `write` or in a reply. Only structure decides, and one that
// leaves out a step of the plan that it revises is refused. Nothing here touches a file.
import { applySplices } from "../plan/edit.ts";
import { haveDifferentTitles, haveSameTitle, isRevision } from "../plan/match.ts";
import type { Plan, Step } from "../plan/parse.ts";
import { addSubSteps, reviseFromReply } from "../plan/revise.ts";
import { leftOutSteps, type Rewrite, rewritePlan } from "../plan/rewrite.ts";

export type Refusal =
	| { kind: "steps-left-out"; steps: Step[] }
	/** The file holds an unrelated plan. */
	| { kind: "other-plan" }
	/** The finished steps cannot stand in the new text's list. */
	| { kind: "does-not-fit" };

export interface Revised {
	kind: "revised";
	rewrite: Rewrite;
}

export interface WriteSituation {
	/** The file is the session's plan. */
	isOwn: boolean;
	/** The user asked for a revision, as with Refine. */
	isRevisionAsked: boolean;
	/** The agent made the file in this turn, and no person has seen it. */
	isUnseenDraft: boolean;
}

export interface ReplySituation {
	isRevisionAsked: boolean;
	/** The id of the pinned step. */
	pinned?: string;
}

export function isSamePlan(current: Plan, next: Plan): boolean {
	return haveSameTitle(current, next) || isRevision(current, next);
}

export function judgeWrite(current: Plan, next: Plan, situation: WriteSituation): Revised | Refusal {
	const { isOwn, isRevisionAsked, isUnseenDraft } = situation;

	if (current.steps.length && !isUnseenDraft) {
		const revisesOwn = isOwn && (isRevisionAsked || !haveDifferentTitles(current, next));
		if (!revisesOwn && !isSamePlan(current, next)) return { kind: "other-plan" };

		const steps = leftOutSteps(current, next);
		if (steps.length) return { kind: "steps-left-out", steps };
	}

	const rewrite = rewritePlan(current, next.text);
	return rewrite ? { kind: "revised", rewrite } : { kind: "does-not-fit" };
}

/** `current` is the session's plan. */
export function judgeReply(
	current: Plan,
	reply: Plan,
	{ isRevisionAsked, pinned }: ReplySituation,
): Revised | Refusal | { kind: "new-plan" } {
	if (isRevisionAsked || isSamePlan(current, reply)) {
		const steps = leftOutSteps(current, reply);
		if (steps.length) return { kind: "steps-left-out", steps };

		const rewrite = reviseFromReply(current, reply);
		if (rewrite) return { kind: "revised", rewrite };
	}

	const plansPinnedStep = pinned !== undefined && !reply.title;
	if (!plansPinnedStep) return { kind: "new-plan" };

	const text = applySplices(current.text, addSubSteps(current, pinned, reply));
	return { kind: "revised", rewrite: { text, restoredSteps: [], restoredAnswers: [] } };
}
