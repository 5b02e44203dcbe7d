// Where the steps of a run work: the user's own folder, or a private copy of it.
import type { Plan } from "../plan/parse.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Place } from "./check.ts";
import type { Shell } from "./shell.ts";

/** How finished work is put before its reviewers. */
export interface HandOver {
	plan: Plan;
	/** The text of a pull request, and whether that is to be a draft. */
	body: string;
	isDraft: boolean;
}

/** What a git hook said. `message` is given if it is the commit's message that it refuses. */
export interface Refusal {
	output: string;
	message?: string;
}

export interface Checkout {
	/** The project as the agent and the checks see it. */
	workspace: Workspace;
	place: Place;
	/** Called before the agent's tools run. */
	beforeTools(): void;
	/**
	 * Called after them, with the files that its file tools wrote. A private copy gives the files of the plan that have
	 * changed meanwhile in the user's checkout.
	 */
	afterTools(written: string[]): string[];
	/** If the checkout has its own copy of the plan and the agent changed it: gives that text, and restores the copy. */
	takePlanEdit(): Promise<string | undefined>;
	/** Puts all that has changed on the run's branch. `pattern` is a person's wording of the message. */
	land(title: string, pattern?: string): Promise<Refusal | undefined>;
	/** Called once the plan is complete. */
	handOver(handOver: HandOver): Promise<void>;
}

/** The user's own folder. The work is where it belongs already, and committing it is up to them. */
export function ownCheckout(workspace: Workspace, shell: Shell): Checkout {
	return {
		workspace,
		place: { cwd: workspace.root, shell },
		beforeTools() {},
		afterTools: () => [],
		takePlanEdit: async () => undefined,
		land: async () => undefined,
		handOver: async () => {},
	};
}
