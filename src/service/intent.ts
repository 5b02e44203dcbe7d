// Whether a message asks to execute a plan. A match only ever opens the review. The whole message must fit this
// grammar, in any case and with any final "." or "!", so "run tests" and "do not run the plan" go to the model:
//
//   [please] run|execute  the|this [<name>] plan   [now|please]
//   [please] run|execute  [the] plan <name>        [now|please]
//   [please] run|execute  <path>                   [now|please]
//   [[이|<name>] 계획[을]]  실행하자|실행해줘
import { listPlans, locatePlan } from "../plan/folder.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MAX_MESSAGE_LENGTH = 300;

/** What may follow the verb. The group is what the plan is called. */
const OBJECTS = [/(?:the|this) (?:(.+) )?plan/, /(?:the )?plan (\S+)/, /(\S+\/\S+|\S+\.md)/];

const FORMS = [
	...OBJECTS.map(({ source }) => new RegExp(`^(?:please )?(?:run|execute) ${source}(?: now| please)?$`, "i")),
	/^(?:(?:이 |(\S+) )?계획을? )?실행(?:하자|해 ?줘)$/,
];

export type ReviewTarget =
	/** The message names no plan: it means the session's, or one of the project's. */
	| { kind: "current" }
	| { kind: "named"; file: string }
	/** The name fits several plans, and the user is to pick. */
	| { kind: "ambiguous" };

/** `plan` is what the message calls the plan, if anything. */
export function executionRequest(message: string): { plan?: string } | undefined {
	if (message.length > MAX_MESSAGE_LENGTH) return undefined;

	const text = message.replace(/[\s.!。]+$/, "").trim();
	for (const form of FORMS) {
		const match = form.exec(text);
		if (match) return { plan: match[1] };
	}
	return undefined;
}

/** The plan whose review a message asks for. Undefined if it asks for none, or there is no such plan. */
export function reviewTarget(workspace: Workspace, message: string, hasCurrentPlan: boolean): ReviewTarget | undefined {
	const request = executionRequest(message);
	if (!request) return undefined;

	const active = listPlans(workspace).filter(({ plan, archived }) => !archived && plan?.steps.length);
	if (!request.plan) return hasCurrentPlan || active.length ? { kind: "current" } : undefined;

	const file = locatePlan(workspace, request.plan);
	if (file) return { kind: "named", file };

	// "rate limit" names the folder `rate-limit-login`, and the title "Rate-limit login".
	const spaced = (text: string): string => text.toLowerCase().replaceAll("-", " ");
	const wanted = spaced(request.plan);
	const [first, second] = active.filter(({ name, plan }) => spaced(`${name}\n${plan?.title}`).includes(wanted));
	if (!first) return undefined;
	return second ? { kind: "ambiguous" } : { kind: "named", file: first.file };
}
