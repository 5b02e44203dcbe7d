// The session's state: one value, stored whole in the session on each change and rebuilt from the current branch.
// The guard, the tools, the briefing and the footer all derive from it.
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import type { Settings } from "../workspace/settings.ts";

export const STATE_ENTRY = "groundwork-state";

export type Mode =
	| { kind: "normal" }
	| { kind: "planning" }
	| { kind: "asking" }
	/** The loop keeps the agent going. With `watch`, this is a run, in which each step has a session of its own. */
	| { kind: "executing"; watch?: Settings["watch"] };

export interface State {
	version: 1;
	mode: Mode;
	/** The plan file that this session works on, relative to the project where it lies inside. */
	plan?: string;
	/** The id of the pinned step. */
	focus?: string;
	/** The user's tools that read-only modes have taken away, and those that they have added. */
	tools?: { removed: string[]; added: string[] };
	/** The user's model and thinking level, while settings have put another in their place. */
	model?: { id: string; thinking: NonNullable<Settings["planningThinking"]> };
}

export const INITIAL_STATE: State = { version: 1, mode: { kind: "normal" } };

export function isReadOnly({ mode }: State): boolean {
	return mode.kind === "planning" || mode.kind === "asking";
}

export function restoreState(branch: SessionEntry[]): State | undefined {
	const entry = branch.findLast((each) => each.type === "custom" && each.customType === STATE_ENTRY);
	return entry?.type === "custom" ? (entry.data as State) : undefined;
}
