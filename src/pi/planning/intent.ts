// Whether a message asks to execute a plan. A match only opens the review, and all of the message must match, so
// "run tests" and "run the plan by Ann first" go to the model.

const POLITE =
	/^(?:(?:ok(?:ay)?|yes|yep|great|good|lgtm|looks good|sounds good|now|please|then|let'?s|lets|go ahead and|can you|you can|just)[\s,.!]+)*/i;
const ENGLISH =
	/^(?:run|execute|implement|start|begin|do|apply|carry out|resume|continue|proceed with|go ahead with|start (?:executing|implementing)) +(?:(?:the|this|that|my|our|your) +)?(?:(?:(.{1,80}?) +)??plan(?: +(?:in +|at +)?(\S+))??|(\S+\/\S+|\S+\.md))(?: +(?:now|please))*$/i;
const BARE = /^(?:(?:execute|implement)(?: it| this)?|go ahead|proceed|ship it)(?: +(?:now|please))*$/i;
const KOREAN =
	/^(?:(?:좋아|이제|그럼)[, ]+)*(?:(?:이|그) +)?(?:(?:(\S+) +)?(?:계획|플랜)(?:을|대로)? *)?(?:실행|진행|구현)(?:을 )?(?:하자|해|해 ?줘|해 ?주세요|하세요|합시다|시작)?$/;

const GO_ON =
	/^(?:(?:go|carry) on|go ahead|continue|proceed|resume|keep going|next|y|yes|yep|ok(?:ay)?|계속|계속해 ?줘?)(?:,? please)?$/i;

const bare = (message: string): string =>
	message
		.trim()
		.replace(POLITE, "")
		.replace(/[\s.!?。]+$/, "");

/** Whether a message gives no order but to go on with the plan. */
export function asksToGoOn(message: string): boolean {
	return message.length <= 300 && (GO_ON.test(bare(message) || "ok") || executionRequest(message) !== undefined);
}

/** Whether a message says to go no further than the work at hand. A false match costs only a pause. */
export function asksToHold(message: string): boolean {
	return /(?<!not |n['’]t |never )\b(?:stop|pause|halt|hold (?:on|off))\b(?! \w+ing\b| the\b)|(?:do not|don['’]t) (?:do step|start step|continue|go on|proceed)|\b(?:only|just) (?:do )?(?:this step|step \d)|멈춰|중지|그만/i.test(
		message,
	);
}

/** `plan` is what the message calls the plan, if anything. */
export function executionRequest(message: string): { plan?: string } | undefined {
	if (message.length > 300) return undefined;
	const text = bare(message);
	const match = ENGLISH.exec(text) ?? KOREAN.exec(text) ?? BARE.exec(text);
	if (!match) return undefined;
	return { plan: match.slice(1).find((name) => name && !/^(current|whole|active|saved|approved|new)$/i.test(name)) };
}
