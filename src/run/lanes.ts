// Steps that run side by side each have a lane: the state of one agent in one private copy. The execution itself is the
// lane of all other work, so the rules for one agent hold unchanged for each of several.
import type { Change } from "../checkout/changes.ts";
import type { BeforeTools } from "../checkout/snapshots/tracker.ts";
import type { Claim, Wait } from "./execution-events.ts";
import type { Notice } from "./notices.ts";

export interface Lane {
	/** The step whose lane it is. Undefined for the execution's own. */
	lane: string | undefined;
	/** The number of the private copy that it was last given, from 0. */
	copy: number | undefined;
	/** The step that the agent was last set to. */
	current: string | undefined;
	/** While this holds, even after a crash, a tick in the file is only a claim. */
	isAgentWorking: boolean;
	/** What an unattended agent's tools are doing. */
	activity: string | undefined;
	/** Claims that have yet to be checked. */
	claims: Claim[];
	/** Changes made for a step that is not done yet, and that step. */
	unfinished: Change[];
	unfinishedStep: string | undefined;
	/** The checkout before the tools that are running, or that were when the process died. */
	beforeTools: BeforeTools | undefined;
	notices: Notice[];
	/** What the agent's last turn ended on that needs a person. */
	pause: Wait | undefined;
	/** Turns in a row without a claim. */
	stalls: number;
	/** Whether there has been a claim in this turn, and any change since the last step was finished. */
	hasClaimed: boolean;
	hasChanged: boolean;
	hasRunTools: boolean;
	/** The agent's latest words on a doubt, or on what followed the last step. */
	answer: string | undefined;
}

export interface WithLanes extends Lane {
	/** By step. Undefined unless the steps run side by side. */
	lanes?: Map<string, Lane>;
}

export function emptyLane(step?: string): Lane {
	return {
		lane: step,
		copy: undefined,
		current: step,
		isAgentWorking: false,
		activity: undefined,
		claims: [],
		unfinished: [],
		unfinishedStep: undefined,
		beforeTools: undefined,
		notices: [],
		pause: undefined,
		stalls: 0,
		hasClaimed: false,
		hasChanged: false,
		hasRunTools: false,
		answer: undefined,
	};
}

/** The execution that each view of a lane shows. */
const wholes = new WeakMap<WithLanes, WithLanes>();

const wholeOf = <T extends WithLanes>(execution: T): T => (wholes.get(execution) as T) ?? execution;

/**
 * The execution as the agent of `step` sees it: the fields of `Lane` are read and written in that step's lane, and all
 * others in the execution. Where steps run one by one, or without a step, that is the execution itself.
 */
export function inLane<T extends WithLanes>(execution: T, step: string | undefined): T {
	const whole = wholeOf(execution);
	if (!whole.lanes || step === undefined) return whole;

	const lane = whole.lanes.get(step) ?? emptyLane(step);
	const ownerOf = (key: PropertyKey): object => (key in lane ? lane : whole);
	whole.lanes.set(step, lane);

	const view = new Proxy(whole, {
		get: (_whole, key) => Reflect.get(ownerOf(key), key),
		set: (_whole, key, value) => Reflect.set(ownerOf(key), key, value),
	});
	wholes.set(view, whole);
	return view;
}

/** The execution's own comes first. */
export function allLanes(execution: WithLanes): Lane[] {
	const whole = wholeOf(execution);
	return [whole, ...(whole.lanes?.values() ?? [])];
}
