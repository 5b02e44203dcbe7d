// An agent in a session that does not hold the plan's run. Nothing checks its claims, so its ticks must not pass for a
// person's.
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import type { Plan } from "../plan/parse.ts";
import { planProgress } from "./plans.ts";
import type { Service } from "./service.ts";

const TAKEN_BACK =
	"Your tick in the plan was taken back: the plan is being executed elsewhere, and no step counts here.";

export class Bystander {
	readonly #service: Service;
	readonly #file: string;
	#before?: Plan;

	constructor(service: Service, file: string) {
		this.#service = service;
		this.#file = file;
	}

	beforeTool(): void {
		this.#before ??= readPlan(this.#service.workspace, this.#file);
	}

	/** Gives what to tell the agent, if it has ticked a step. */
	async afterTools(): Promise<string | undefined> {
		const { workspace } = this.#service;
		const before = this.#before;
		this.#before = undefined;
		if (!before) return undefined;

		const wasDone = new Set(before.steps.flatMap(({ state, title }) => (state === "done" ? title : [])));
		const { steps } = await planProgress(this.#service, this.#file, readPlan(workspace, this.#file));
		const ticked = steps
			.filter(({ proof, title }) => proof === "hand" && !wasDone.has(title))
			.map(({ title }) => title);
		if (!ticked.length) return undefined;

		await editPlan(workspace, this.#file, (plan) =>
			plan.steps.filter(({ title }) => ticked.includes(title)).flatMap((step) => setStepState(plan, step, "open")),
		);
		return TAKEN_BACK;
	}
}
