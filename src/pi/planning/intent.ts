// What a message says to the step loop: go on, or hold.
import { executionRequest } from "../../service/intent.ts";

const POLITE =
	/^(?:(?:ok(?:ay)?|yes|yep|great|good|lgtm|looks good|sounds good|now|please|then|let'?s|lets|go ahead and|can you|you can|just)[\s,.!]+)*/i;

const GO_ON =
	/^(?:(?:go|carry) on|go ahead|continue|proceed|resume|keep going|next|y|yes|yep|ok(?:ay)?|계속|계속해 ?줘?)(?:,? please)?$/i;

const bare = (message: string): string =>
	message
		.trim()
		.replace(POLITE, "")
		.replace(/[\s.!?。]+$/, "");

/** Whether a message gives no order but to go on with the plan. */
export function asksToGoOn(message: string): boolean {
	return message.length <= 300 && (GO_ON.test(bare(message) || "ok") || executionRequest(bare(message)) !== undefined);
}

/** Whether a message says to go no further than the work at hand. A false match costs only a pause. */
export function asksToHold(message: string): boolean {
	return /(?<!not |n['’]t |never )\b(?:stop|pause|halt|hold (?:on|off))\b(?! \w+ing\b| the\b)|(?:do not|don['’]t) (?:do step|start step|continue|go on|proceed)|\b(?:only|just) (?:do )?(?:this step|step \d)|멈춰|중지|그만/i.test(
		message,
	);
}
