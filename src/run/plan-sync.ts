// Keeps a run and its plan file in step: an edit of the file enters the log as events, and ticks are written out from
// the state. A private copy's run only reads the file, since the user's checkout is to stay as it is.
import { existsSync } from "node:fs";
import type { Checkout } from "../checkout/checkout.ts";
import { approvalObstacle, isApproved } from "../plan/approval.ts";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan } from "../plan/file.ts";
import { fetchBack, fileOfPlan } from "../plan/folder.ts";
import { carryOver } from "../plan/ids.ts";
import { type Plan, parsePlan, type StepState } from "../plan/parse.ts";
import { approvalTerms, planTerms } from "../plan/terms.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { isStashed } from "../workspace/git.ts";
import { displayPath } from "../workspace/paths.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Execution, planOf, recordOf } from "./execution.ts";
import { inLane } from "./lanes.ts";
import type { Lease } from "./lease.ts";
import { mayClaim } from "./readiness.ts";
import { boxEvents, idsInRun, revisedEvent } from "./reconcile.ts";
import type { RunLog } from "./store.ts";

const BY_THE_FILE = "the plan file";

/** As it is seen in the `lane` of a step, if one is given. */
export function executionOf({ id, state }: Pick<RunLog, "id" | "state">, lane?: string): Execution {
	if (state.execution) return inLane(state.execution, lane);
	throw new GroundworkError("conflict", `Run ${id} is not being executed.`);
}

/** Where the run's plan is now, if anywhere. */
export function planFileOf(workspace: Workspace, { plan, run }: RunLog["state"]): string | undefined {
	const file = plan ? fileOfPlan(workspace, plan) : run.planFile;
	return file && existsSync(file) ? file : undefined;
}

/** Whether the run has been approved to do what `plan` asks. */
export function runsAsWritten(execution: Execution, plan: Plan): boolean {
	if (execution.approval === "none" || approvalObstacle(plan)) return false;
	return approvalTerms(plan) === approvalTerms(planOf(execution));
}

/** Makes the boxes of `steps`, or of all, say what the run knows. */
async function writeTicks(workspace: Workspace, file: string, execution: Execution, steps?: string[]): Promise<Plan> {
	const splices = (plan: Plan) => {
		const ids = idsInRun(execution, plan);
		return plan.steps.flatMap((step) => {
			const id = ids.get(step) ?? step.id;
			if (!id || (steps && !steps.includes(id))) return [];
			// A box that has changed since it was last looked at is news, and is read before it is written.
			const isNews = !steps && step.state !== (execution.boxes[id] ?? "open");
			const { state, blocked } = recordOf(execution, id);
			return isNews || state === step.state ? [] : setStepState(plan, step, state, blocked?.reason);
		});
	};
	const plan = readPlan(workspace, file);
	return splices(plan).length ? editPlan(workspace, file, splices) : plan;
}

/** Makes the file show what a person has just done to `steps`. */
export async function showTicks(
	workspace: Workspace,
	log: RunLog,
	{ file, steps, by }: { file: string; steps: string[]; by: string },
): Promise<void> {
	const execution = executionOf(log);
	await writeTicks(workspace, file, execution, steps);
	const boxes = Object.fromEntries(steps.map((step) => [step, recordOf(execution, step).state]));
	await log.append({ type: "boxes", boxes, by });
}

export class PlanSync {
	readonly #lease: Lease;
	readonly #workspace: Workspace;
	readonly #checkout?: Checkout;
	/** The plan file, or where it last was. */
	file: string;
	/** The file as it was last read or written. */
	plan?: Plan;
	/** The text that was last compared with the run's, which then had this revision. */
	#compared?: { plan: Plan; revision: Execution["revision"] };

	constructor(lease: Lease, workspace: Workspace, checkout?: Checkout) {
		this.#lease = lease;
		this.#workspace = workspace;
		this.#checkout = checkout;
		this.file = planFileOf(workspace, lease.log.state) ?? lease.log.state.run.planFile ?? "";
	}

	async sync(): Promise<void> {
		await this.#lease.log.refresh();
		await this.#takeEditOfCopy();
		if (!(await this.#findFile())) return;

		const plan = await this.#read();
		this.plan = plan;
		await this.#compareWithApproved(plan);
		for (const event of boxEvents(this.#execution, plan)) {
			if (event.type !== "set") await this.#lease.report(event);
			else await this.#lease.log.append({ ...event, by: BY_THE_FILE });
		}
		await this.#noteBoxes(plan);
		if (this.#execution.checkout === "private") return;

		this.plan = await writeTicks(this.#workspace, this.file, this.#execution);
		await this.#noteBoxes(this.plan, "written");
	}

	restoreIds(): Promise<Plan> {
		return editPlan(this.#workspace, this.file, ({ text }) => carryOver(this.#withIds, text, false));
	}

	/** The latest text in which each step has its id. */
	get #withIds(): Plan {
		return this.plan?.steps.every(({ id }) => id) ? this.plan : planOf(this.#execution);
	}

	get #execution(): Execution {
		return executionOf(this.#lease.log, this.#lease.lane);
	}

	/** In a private copy the agent may reach a copy of the plan. Its ticks there are claims, and the rest is dropped. */
	async #takeEditOfCopy(): Promise<void> {
		const text = await this.#checkout?.takePlanEdit();
		if (text === undefined) return;

		const edited = parsePlan(text);
		for (const [step, id] of idsInRun(this.#execution, edited))
			if (step.state === "done" && mayClaim(this.#execution, id))
				await this.#lease.report({ type: "claimed", step: id, via: "tick" });
		if (planTerms(edited) !== planTerms(planOf(this.#execution)))
			await this.#lease.report({ type: "noticed", remark: { kind: "plan-edit-dropped" } });
	}

	/** A plan that the agent moved or deleted is put back. One that the user moved is followed. */
	async #findFile(): Promise<boolean> {
		if (existsSync(this.file)) return true;
		const { checkout, isAgentWorking, revision } = this.#execution;
		const moved = planFileOf(this.#workspace, this.#lease.log.state);

		if (checkout === "own" && isAgentWorking) {
			if (moved) fetchBack(this.file, moved);
			else writeAtomic(this.file, this.plan?.text ?? revision.text);
			await this.#lease.report({ type: "noticed", remark: { kind: "put-back" } });
			return true;
		}

		this.file = moved ?? this.file;
		// The user may have switched to a branch without the plan, which is no reason to stop work elsewhere.
		if (moved || checkout === "private") return moved !== undefined;
		throw new GroundworkError("not-found", `${displayPath(this.#workspace.root, this.file)} is gone.`);
	}

	/** Steps that have lost their ids in a rewrite get them back, and new ones get their own. */
	async #read(): Promise<Plan> {
		const { checkout, isAgentWorking } = this.#execution;
		const plan = readPlan(this.#workspace, this.file);
		if (checkout === "private") return plan;

		const known = new Set(this.#withIds.steps.map(({ id }) => id));
		const needsId = plan.steps.some(({ id }) => !id || (isAgentWorking && !known.has(id)));
		// Writing to a file that git has stashed would make `git stash pop` fail.
		return needsId && !(await isStashed(this.#workspace.root, this.file)) ? this.restoreIds() : plan;
	}

	async #compareWithApproved(plan: Plan): Promise<void> {
		const execution = this.#execution;
		const { approval, revision } = execution;
		if (approval === "approved" && this.#compared?.plan === plan && this.#compared.revision === revision) return;
		this.#compared = { plan, revision };

		const isSame = runsAsWritten(execution, plan);
		if (isSame && approval === "approved" && idsInRun(execution, plan).size === plan.steps.length) return;
		if (isSame || isApproved(this.#workspace, this.file, plan))
			await this.#lease.log.append({ ...revisedEvent(execution, plan), by: BY_THE_FILE });
		else if (approval === "approved") await this.#lease.report({ type: "edited" });
	}

	/** Of a text that has just been `written`, only the boxes that say what the run knows have been taken in. */
	async #noteBoxes(plan: Plan, how?: "written"): Promise<void> {
		const execution = this.#execution;
		const ids = idsInRun(execution, plan);
		const boxes: Record<string, StepState> = {};
		for (const step of plan.steps) {
			const id = ids.get(step) ?? step.id;
			if (!id || step.state === (execution.boxes[id] ?? "open")) continue;
			if (!how || step.state === recordOf(execution, id).state) boxes[id] = step.state;
		}
		if (Object.keys(boxes).length) await this.#lease.log.append({ type: "boxes", boxes, by: BY_THE_FILE });
	}
}
