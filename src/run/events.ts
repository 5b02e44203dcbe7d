// The lines of a run's log. A line is only a proposal: `state.ts` decides, from the lines before it, whether it counts.
import type { AssistantMessage } from "@earendil-works/pi-ai";
import { arr, bool, int, map, num, obj, oneOf, opt, type Static, str, union, unsafe } from "@earendil-works/pi-schema";
import { outputSchema } from "../checkout/outcomes.ts";
import {
	EXECUTION_DECISIONS,
	EXECUTION_REPORTS,
	event,
	startSchema,
	waitSchema,
	waySchema,
} from "./execution-events.ts";
import { artifactSchema, costSchema, scoresSchema, stageSchema, type Task, verificationSchema } from "./run.ts";

export const LOG_VERSION = 2;

const price = obj({ inPer1k: num(), outPer1k: num(), cachedPer1k: opt(num()) }, { open: true });

/** What was asked for. It holds no key and no address: those come from the environment of whoever starts a worker. */
const requestSchema = obj({
	mode: oneOf(["plan", "execute", "eval"]),
	prompt: str(),
	repoRoot: str(),
	seedPlan: opt(str()),
	/** The model to use, and whether that is a name at the endpoint rather than one of Pi's. */
	model: opt(str()),
	onEndpoint: opt(bool()),
	/** The model that the environment named at the start. If it names another later, that is a correction. */
	envModel: opt(str()),
	thinking: opt(str()),
	panel: opt(obj({ planners: int(), verifiers: int(), rounds: int(), toolSteps: int() })),
	ceiling: opt(num()),
	prices: opt(map(price)),
	timeoutMs: num(),
	rubric: opt(str()),
	baseline: opt(bool()),
});
export type RunRequest = Static<typeof requestSchema>;

const processMark = obj({ pid: int(), started: opt(str()) });
/** Takes the lease. `attempt` must be one more than the last, so of two that race, one wins. */
const lease = { attempt: int(), process: processMark };

/** What people, and tools on their behalf, decide. */
const DECISIONS = [
	/** A plan file is executed at once, with no panel before it. The lease is the starter's, as attempt 1. */
	event("started", { request: requestSchema, process: processMark, start: opt(startSchema), planFile: opt(str()) }),
	event("approved", {}),
	event("rejected", { note: opt(str()) }),
	event("saved", { plan: opt(str()), planFile: opt(str()), exportFile: opt(str()), warning: opt(str()) }),
	event("refused", { reason: str() }),
	event("stopped", {}),
	event("discarded", {}),
	/** The run's branch is in this one of the user's. */
	event("merged", { into: str(), commit: str() }),
	/** The panel goes on. */
	event("resumed", lease),
	/** The execution begins, or goes on under a new lease. With `othersWait`, only the steps that were told to go on do. */
	event("executing", { ...lease, start: startSchema, override: opt(str()), othersWait: opt(bool()) }),
	/** The execution goes on under the lease that it has. */
	event("continued", {}),
	/** A Pi session attends to the execution, and leaves its status as it is. */
	event("held", { ...lease, way: waySchema }),
	...EXECUTION_DECISIONS,
] as const;

/** What the holder of the lease reports. It counts only while that lease lasts. */
const REPORTS = [
	event("spawned", { process: processMark }),
	event("progress", { detail: str() }),
	event("task", { name: str(), stage: stageSchema, lens: opt(str()), round: opt(int()) }),
	event("task-ended", { name: str(), text: opt(str()), error: opt(str()) }),
	event("call", { call: str(), reserved: num() }),
	event("reply", {
		call: str(),
		task: str(),
		model: str(),
		cost: costSchema,
		turn: opt(str()),
		message: opt(unsafe<AssistantMessage>({ type: "object", required: ["content"] })),
	}),
	event("gate", {
		plan: artifactSchema,
		verification: verificationSchema,
		warnings: arr(str()),
		scores: opt(scoresSchema),
	}),
	event("output", { output: outputSchema }),
	event("waiting", { wait: waitSchema }),
	event("done", {}),
	event("failed", { error: str() }),
	/** The lease is given up, or its holder has died. */
	event("released", {}),
	...EXECUTION_REPORTS,
] as const;

export type Decision = Static<(typeof DECISIONS)[number]>;
/** `lane` is the step in whose lane it happened. */
export type Report = Static<(typeof REPORTS)[number]> & { lane?: string };
export type Proposal = (Decision & { by: string }) | (Report & { attempt: number });

/** `key` lets a writer find its own line. */
export type RunEvent = Proposal & { version: number; at: number; key: string };
export type Started = Extract<RunEvent, { type: "started" }>;
export type TaskLabel = Pick<Task, "name" | "stage" | "lens" | "round">;

export const eventSchema = unsafe<RunEvent>({
	allOf: [
		obj(
			{ version: int(), at: num(), key: str(), by: opt(str()), attempt: opt(int()), lane: opt(str()) },
			{ open: true },
		),
		union([...DECISIONS, ...REPORTS]),
	],
});

const typesOf = (schemas: readonly object[]): Set<unknown> =>
	new Set(schemas.map((schema) => (schema as { properties: { type: { const: string } } }).properties.type.const));
const REPORT_TYPES = typesOf(REPORTS);
const EXECUTION_TYPES = typesOf([...EXECUTION_DECISIONS, ...EXECUTION_REPORTS]);

export function isReport(proposal: Proposal): proposal is Report & { attempt: number } {
	return REPORT_TYPES.has(proposal.type);
}

export type ExecutionEvent = Static<(typeof EXECUTION_DECISIONS | typeof EXECUTION_REPORTS)[number]>;

export function isExecutionEvent<T extends Proposal>(proposal: T): proposal is T & ExecutionEvent {
	return EXECUTION_TYPES.has(proposal.type);
}
