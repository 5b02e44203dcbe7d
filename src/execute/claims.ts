// The plan file while an agent works on it, and the steps that the agent says are done: by a marker or by a tick.
import { existsSync } from "node:fs";
import { setStepState } from "../plan/edit.ts";
import { editPlan, readPlan, readSteps } from "../plan/file.ts";
import { fetchBack, planPaths } from "../plan/folder.ts";
import { carryOver, mintIds } from "../plan/ids.ts";
import { findStep, type Plan, parsePlan, type Step, type StepState } from "../plan/parse.ts";
import { approvalOf, readHistory } from "../plan/revisions.ts";
import * as prompts from "../run/prompts.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changeJournal } from "./journal.ts";

export class Claims {
	readonly #workspace: Workspace;
	readonly #file: string;
	/** The file as it was last read or written. */
	plan: Plan;
	/** By step id. */
	readonly pending = new Map<string, "said" | "ticked">();
	/** The plan as the agent knows it, which is what its step numbers mean. */
	#known: Plan;
	#isSeen = false;
	#plansAtStart = new Set<string>();

	constructor(workspace: Workspace, file: string) {
		this.#workspace = workspace;
		this.#file = file;
		this.plan = readSteps(workspace, file);
		this.#known = this.plan;
	}

	/** Ticks made by hand until now count. */
	async begin(): Promise<void> {
		const [workspace, file] = [this.#workspace, this.#file];
		this.plan = await editPlan(workspace, file, mintIds);
		await changeJournal(workspace, file, (journal) => {
			journal.trusted ??= this.plan.steps.flatMap(({ id, state }) => (id && state === "done" ? [id] : []));
		});
		const approved = approvalOf(workspace, file, this.plan).kind === "changed" && readHistory(workspace, file).approval;
		this.#known = approved ? parsePlan(approved.text) : this.plan;
		this.#plansAtStart = new Set(planPaths(workspace).map((each) => each.file));
	}

	/** The agent has just read or written the file. */
	seenByAgent(): void {
		this.#isSeen = true;
	}

	/** The step that the agent means by a number or an id. */
	stepNamed(name: string): Step | undefined {
		const meant = /^\d+$|^p_/.test(name) && (findStep(this.#known, name) ?? findStep(this.plan, name));
		return meant ? this.plan.steps.find(({ id }) => id === meant.id) : undefined;
	}

	/** Takes up the steps that a reply names, and takes back every new tick as a claim. Gives what to tell the agent. */
	async collect(names: string[]): Promise<string[]> {
		const wasGone = await this.#reread();
		// A step that was reopened is not trusted a second time.
		const done = new Set(this.plan.steps.filter(({ state }) => state === "done").map(({ id }) => id));
		const journal = await changeJournal(this.#workspace, this.#file, (each) =>
			Object.assign(each, { trusted: each.trusted?.filter((id) => done.has(id)) }),
		);
		const trusted = journal.trusted ? new Set(journal.trusted) : done;
		const ticked = this.plan.steps.filter(({ id = "", state }) => state === "done" && !trusted.has(id));
		await this.reopen(ticked, "ticked");
		for (const step of names.map((name) => this.stepNamed(name)))
			if (step?.id && step.state !== "done") this.pending.set(step.id, "said");
		const unknown = names.find((name) => !this.stepNamed(name));
		return [...(wasGone ? [prompts.PUT_BACK] : []), ...(unknown ? [prompts.noSuchStep(unknown, this.plan)] : [])];
	}

	/** Turns done steps into claims. */
	async reopen(steps: Step[], how: "said" | "ticked"): Promise<void> {
		for (const { id = "" } of steps) this.pending.set(id, how);
		if (steps.length) await this.setState(steps, "open");
	}

	async setState(steps: Step[], state: StepState, reason?: string): Promise<void> {
		const ids = new Set(steps.map(({ id }) => id));
		this.plan = await editPlan(this.#workspace, this.#file, (plan) =>
			plan.steps.filter(({ id }) => ids.has(id)).flatMap((step) => setStepState(plan, step, state, reason)),
		);
	}

	/** Gives whether the file had to be put back. */
	async #reread(): Promise<boolean> {
		const [workspace, file, previous] = [this.#workspace, this.#file, this.plan];
		const wasGone = !existsSync(file);
		if (wasGone && !fetchBack(workspace, file, previous, this.#plansAtStart)) writeAtomic(file, previous.text);
		this.plan = readPlan(workspace, file);
		const ids = new Set(previous.steps.map(({ id }) => id));
		if (this.plan.steps.some(({ id }) => !id || !ids.has(id)))
			this.plan = await editPlan(workspace, file, ({ text }) => carryOver(previous, text, false));
		if (this.#isSeen) this.#known = this.plan;
		this.#isSeen = false;
		return wasGone;
	}
}
