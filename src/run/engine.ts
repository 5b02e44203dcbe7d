// Carries out what `next.ts` says, as far as that needs neither an agent nor a person. Pi owns its own loop, so the
// engine is stepped: whoever drives it calls `advance`, and is given the action that is theirs to take.
import { type CheckResult, runChecks } from "../checkout/check.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { archivePlan } from "../plan/folder.ts";
import { validateProject } from "../project/validate.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Execution, planOf, stepOf } from "./execution.ts";
import type { Wait } from "./execution-events.ts";
import type { Lease } from "./lease.ts";
import { type Action, nextAction } from "./next.ts";
import { executionOf, PlanSync } from "./plan-sync.ts";
import { recoverChanges } from "./recovery.ts";

/** The actions that are left to the driver. */
export type Turn = Exclude<Action, { kind: "check" | "land" | "verify" }>;

export interface EngineOptions {
	lease: Lease;
	/** The user's project, which has the plan file. */
	workspace: Workspace;
	checkout: Checkout;
}

/** Lines move, so a problem is known by its file and its words. */
const nameOf = ({ file, message }: Problem): string => `${file} ${message}`;

export class Engine {
	readonly lease: Lease;
	readonly checkout: Checkout;
	readonly planSync: PlanSync;
	/** Resolves once it is known what validation finds before any work. */
	readonly baseline: Promise<void>;
	readonly #workspace: Workspace;

	private constructor({ lease, workspace, checkout }: EngineOptions) {
		this.lease = lease;
		this.checkout = checkout;
		this.planSync = new PlanSync(lease, workspace, checkout);
		this.#workspace = workspace;
		// Without a baseline, the work goes on and nothing is called newly broken.
		this.baseline = this.#takeBaseline().catch(() => {});
	}

	/** Takes up a run where its log ends. What an agent ticked before its process died is still only a claim. */
	static async open(options: EngineOptions): Promise<Engine> {
		const engine = new Engine(options);
		await engine.planSync.sync();
		await recoverChanges(options.lease.log, options.checkout.workspace, engine.planSync.file);
		if (engine.execution.isAgentWorking) await options.lease.report({ type: "agent-stopped", outcome: "lost" });
		return engine;
	}

	get execution(): Execution {
		return executionOf(this.lease.log);
	}

	/** The plan file, as users and models see it. */
	get planName(): string {
		return displayPath(this.#workspace.root, this.planSync.file);
	}

	get next(): Action {
		return nextAction(this.execution, this.lease.log.state.run.status);
	}

	/** Checks, lands and verifies until something else is needed. Rejects if `signal` aborts a check. */
	async advance(signal?: AbortSignal): Promise<Turn> {
		let hasFinishedStep = false;
		for (;;) {
			await this.planSync.sync();
			const action = this.next;
			if (action.kind === "check")
				hasFinishedStep = (await this.#check(action.step, hasFinishedStep, signal)) || hasFinishedStep;
			else if (action.kind === "land") await this.#land(action.steps);
			else if (action.kind === "verify") await this.#verify(signal);
			else return action;
		}
	}

	async wait(wait: Wait): Promise<void> {
		await this.lease.report({ type: "waiting", wait });
	}

	/** Hands the work over and ends the run. A plan that was done in the user's checkout goes to the archive. */
	async finish(): Promise<void> {
		await this.checkout.handOver(planOf(this.execution));
		if (this.execution.checkout === "own") {
			this.planSync.file = archivePlan(this.#workspace, this.planSync.file);
			await this.lease.log.append({ type: "saved", by: "groundwork", planFile: this.planSync.file });
		}
		await this.lease.report({ type: "done" });
	}

	async #takeBaseline(): Promise<void> {
		if (this.execution.baseline) return;
		await this.lease.report({ type: "baseline", problems: await validateProject(this.checkout.workspace) });
	}

	async #runChecks(commands: string[], subject: string, signal?: AbortSignal): Promise<CheckResult[]> {
		const { root, settings } = this.checkout.workspace;
		if (commands.length) await this.lease.report({ type: "progress", detail: subject, isCheck: true });
		return runChecks(commands, { cwd: root, timeoutSeconds: settings.checkTimeoutSeconds, signal });
	}

	/** Gives whether the step is done. */
	async #check(id: string, together: boolean, signal?: AbortSignal): Promise<boolean> {
		const { checks = [], number } = stepOf(this.execution, id) ?? {};
		const results = await this.#runChecks(checks, `checking step ${number}`, signal);
		await this.lease.report({ type: "checked", step: id, results, together });
		return results.every(({ passed }) => passed);
	}

	async #land(steps: string[]): Promise<void> {
		const { execution } = this;
		const titles = steps.flatMap((id) => stepOf(execution, id)?.title ?? []).join("\n\n");
		const rest = execution.verification.failures ? "Make the plan's verification pass" : "Keep the rest of the work";

		const output = await this.checkout.land(titles || rest);
		await this.lease.report(output ? { type: "commit-refused", output } : { type: "landed" });
	}

	async #verify(signal?: AbortSignal): Promise<void> {
		const checks = planOf(this.execution).verification.checks.concat(this.execution.testCmd || []);
		const results = await this.#runChecks(checks, "verifying", signal);

		await this.baseline;
		const { baseline } = this.execution;
		const known = new Set(baseline?.map(nameOf));
		const found =
			baseline && results.every(({ passed }) => passed) ? await validateProject(this.checkout.workspace) : [];
		const broken = found.filter((problem) => !known.has(nameOf(problem)));
		await this.lease.report({ type: "verified", results, broken });
	}
}
