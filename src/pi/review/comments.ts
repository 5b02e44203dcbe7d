// The user's comments on the steps of one plan. They follow their steps through edits, until they are sent.
import { matchSteps } from "../../plan/match.ts";
import type { Plan, Step } from "../../plan/parse.ts";

export class Comments {
	#plan?: Plan;
	#texts = new Map<Step, string>();

	/** The comments by the steps of `plan`. One whose step is gone stays, under the step as it was. */
	on(plan: Plan): Map<Step, string> {
		if (this.#plan && this.#plan !== plan && this.#texts.size) {
			const successors = new Map([...matchSteps(this.#plan, plan)].map(([step, old]) => [old, step]));
			this.#texts = new Map([...this.#texts].map(([step, text]) => [successors.get(step) ?? step, text]));
		}
		this.#plan = plan;
		return this.#texts;
	}
}
