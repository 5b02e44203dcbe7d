// A run's state with what its events have meant to onlookers: the numbered updates that followers get, and the audit.
import type { RunEvent, Started } from "./events.ts";
import type { AuditEntry, RunUpdate, Status } from "./run.ts";
import { apply, begin, type RunState } from "./state.ts";
import { describeWait, nameSteps } from "./waits.ts";

/** Events that change what a screen shows of a run whose status stays the same. */
const SHOWN = new Set([
	...["progress", "task", "task-ended", "checking", "tried", "checked", "landed", "verified", "reviewed"],
	...["set", "revised", "undone", "redone", "waived", "reinstated", "doubts-accepted", "merged"],
	...[
		"assigned",
		"doing",
		"caught-up",
		"steered",
		"halted",
		"retried",
		"answered",
		"asked",
		"blocked",
		"agent-stopped",
	],
]);

type Unnumbered<Update = RunUpdate> = Update extends RunUpdate ? Omit<Update, "seq" | "sessionId"> : never;

function updatesOf({ run, execution }: RunState, event: RunEvent, before: Status): Unnumbered[] {
	const { status, plan } = run;
	const updates: Unnumbered[] = [];
	if (SHOWN.has(event.type))
		updates.push({ type: "progress", detail: run.progress ?? status, task: "name" in event ? event.name : undefined });
	if (status === before) return updates;

	const waiting = status === "needs_input" && execution ? describeWait(execution) : undefined;
	const detail = run.error ?? run.rejectNote ?? waiting;
	updates.push({ type: "phase", phase: status, detail });
	if (status === "awaiting_approval" && plan) updates.push({ type: "gate", plan });
	if (status === "approved" && plan) updates.push({ type: "approved", plan });
	if (status === "failed" || status === "rejected") updates.push({ type: "failed", reason: detail ?? status });
	if (status === "killed") updates.push({ type: "killed" });
	return updates;
}

function audited({ run, execution }: RunState, event: RunEvent, before: Status): [string, string?] | undefined {
	const subject = execution ? "exec" : "plan";
	switch (event.type) {
		case "gate":
			return [event.scores ? "eval.done" : "plan.gated", event.verification.verdict];
		case "rejected":
			return ["plan.rejected", event.note];
		case "executing":
			return [before === "approved" ? "exec.started" : "exec.resumed", event.override];
		case "continued":
			return ["exec.resumed"];
		case "waiting":
			return execution && before === "executing" ? ["exec.waiting", describeWait(execution)] : undefined;
		case "revised":
			return event.isNewWork ? ["exec.revised"] : undefined;
		case "waived":
		case "reinstated":
			return [`exec.${event.type}`, event.checks.map(({ command }) => command).join("; ")];
		case "commented":
			return ["exec.commented", event.comments.map(({ text }) => text).join("; ")];
		case "refused":
			return ["exec.blocked", event.reason];
		case "done":
			return ["exec.done", execution?.output?.prUrl ?? execution?.output?.branch];
		case "released":
			return before !== run.status ? [`${subject}.interrupted`] : undefined;
		case "merged":
			return ["exec.merged", `${event.into} ${event.commit}`];
		case "halted":
		case "retried":
			return [`exec.${event.type}`, execution && nameSteps(execution, [event.step])];
		case "answered":
		case "steered":
		case "changes-asked":
			return [`exec.${event.type}`, event.text];
		case "approved":
		case "stopped":
		case "resumed":
		case "failed":
		case "accepted":
		case "doubts-accepted":
		case "undone":
		case "redone":
		case "discarded":
			return [`${subject}.${event.type}`, run.error];
		default:
			return undefined;
	}
}

export class History {
	readonly state: RunState;
	readonly updates: RunUpdate[] = [];
	readonly audit: AuditEntry[] = [];

	constructor(id: string, started: Started) {
		this.state = begin(id, started);
		this.#announce([{ type: "ready" }, { type: "phase", phase: this.state.run.status }]);
		this.#record(started, [started.start ? "exec.started" : "plan.launched", started.planFile]);
	}

	/** Says whether the event counted. */
	add(event: RunEvent): boolean {
		const before = this.state.run.status;
		if (!apply(this.state, event)) return false;

		this.#announce(updatesOf(this.state, event, before));
		const entry = audited(this.state, event, before);
		if (entry) this.#record(event, entry);
		return true;
	}

	#announce(updates: Unnumbered[]): void {
		const { sessionId } = this.state.run;
		for (const update of updates) this.updates.push({ seq: this.updates.length + 1, sessionId, ...update });
	}

	#record(event: RunEvent, [name, detail]: [string, string?]): void {
		const by = "by" in event ? event.by : "groundwork";
		this.audit.push({ ts: event.at, event: name, sessionId: this.state.run.sessionId, by, detail });
	}
}
