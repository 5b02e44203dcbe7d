// The session's state: one value, stored whole in the session on each change and rebuilt from the current branch.
// The guard, the tools, the briefing and the footer all derive from it.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Settings } from "../workspace/settings.ts";

export const STATE_ENTRY = "groundwork-state";

export type Watch = Settings["watch"];

export type Mode =
	| { kind: "normal" }
	| { kind: "planning" }
	/** Leaving it goes `back` to where it came from. */
	| { kind: "asking"; back: Mode }
	/** The loop keeps the agent going. With `watch`, this is a run, in which each step has a session of its own. */
	| { kind: "executing"; watch?: Watch; since: number };

export interface State {
	version: 1;
	mode: Mode;
	/** The plan file that this session works on, relative to the project where it lies inside. */
	plan?: string;
	/** The id of the pinned step. */
	focus?: string;
	/** Whether Groundwork opened this session for the work, so that its agent has the report tool. */
	reports?: boolean;
	/** The tools that the user had before a read-only mode, and those that it added, declared or not. */
	tools?: { user: string[]; added: string[]; declared: boolean };
	/** Tools that were ever added without being declared. See `hiddenDeclarations`. */
	undeclared?: string[];
	/** The user's model and thinking level, while those of the settings for `phase` stand in their place. */
	model?: { phase?: "planning" | "execution"; id: string; thinking: NonNullable<Settings["planningThinking"]> };
}

export const INITIAL_STATE: State = { version: 1, mode: { kind: "normal" } };

export function isReadOnly({ mode }: State): boolean {
	return mode.kind === "planning" || mode.kind === "asking";
}

/**
 * Pi records each change of tools in the conversation, and leaves out of those records only what is hidden now. So a
 * tool that was hidden stays hidden after it has gone, or it would appear where planning began and miss the cache.
 * Pi asks active tools alone for this, so each of our usual tools answers.
 */
export function hiddenDeclarations({ tools, undeclared = [] }: State, active: readonly { name: string }[]): string[] {
	const gone = undeclared.filter((name) => !active.some((tool) => tool.name === name));
	return tools && !tools.declared ? [...gone, ...tools.added] : gone;
}

/** How closely the user watches the run that this session is a step of, if it is one. */
export function watchOf({ mode }: State): Watch | undefined {
	return mode.kind === "executing" ? mode.watch : undefined;
}

/** The change that enters a read-only mode, or leaves it if the session is in it. */
export function toggled({ mode }: State, kind: "planning" | "asking"): Partial<State> {
	if (kind === "planning") return { mode: { kind: mode.kind === kind ? "normal" : kind } };
	return { mode: mode.kind === kind ? mode.back : { kind, back: mode } };
}

/** The change that makes `plan` the session's. A pin belongs to one plan. */
export function withPlan(state: State, plan: string): Partial<State> {
	return { plan, focus: plan === state.plan ? state.focus : undefined };
}

export function restoreState(branch: SessionEntry[]): State | undefined {
	const entry = branch.findLast((each) => each.type === "custom" && each.customType === STATE_ENTRY);
	return entry?.type === "custom" ? (entry.data as State) : undefined;
}
