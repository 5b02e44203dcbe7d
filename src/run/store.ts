// Where the logs of runs are kept. `files/` implements this on the local disk.
import type { ProcessMark } from "../workspace/processes.ts";
import type { Proposal } from "./events.ts";
import type { AuditEntry, RunUpdate, Status } from "./run.ts";
import type { RunState } from "./state.ts";

/** A run as of the last look at its log. */
export interface RunSnapshot {
	readonly id: string;
	readonly state: RunState;
	readonly updates: readonly RunUpdate[];
	/** Who holds the lease, unless it has ended or lapsed. */
	readonly holder: ProcessMark | undefined;
	/** `interrupted` if the lease of a run at work has lapsed, whether or not the log says so yet. */
	readonly status: Status;
	/** What a worker that crashed, or could not start, wrote as it went. */
	lastWords(): string | undefined;
	/** What the running check has printed so far. It is no part of the log. */
	checkOutput(): string;
}

export interface RunLog extends RunSnapshot {
	/** A folder on this machine for the run's worktree, conversations and evidence. */
	readonly folder: string;
	/** Reads what has been appended since. */
	refresh(): Promise<void>;
	/** Says whether the event counted. */
	append(event: Proposal): Promise<boolean>;
	showCheckOutput(output: string): void;
	/** Writes down that the lease has lapsed, if it has. */
	reap(): Promise<void>;
}

export interface PageRequest {
	offset?: number;
	/** Default: 20. */
	limit?: number;
	/** Only runs whose id ends with this. */
	suffix?: string;
}

export interface Page<Item> {
	/** Newest first. */
	runs: Item[];
	total: number;
	/** The ids on this page whose logs cannot be read. */
	unreadable: string[];
}

/** `project` and `plan` are ids. Without a project, a question is about all of them. */
export interface RunStore {
	create(project: string, started: Extract<Proposal, { type: "started" }>): Promise<RunLog>;
	/** The one run whose id ends with `suffix`. */
	open(suffix: string, project?: string): Promise<RunLog>;
	list(project?: string, page?: PageRequest): Promise<Page<RunLog>>;
	/** The runs that are at work or wait for a person, however old. */
	unfinished(project: string): Promise<RunLog[]>;
	/** Newest first. */
	ofPlan(project: string, plan: string): Promise<RunLog[]>;
	/** The runs of all projects whose folder holds `name`, unchanged since the time `before`. */
	idleWith(name: string, before: number): Promise<RunLog[]>;
	/** The latest decisions, oldest first. */
	audit(project?: string, limit?: number): Promise<AuditEntry[]>;
	/** The latest runs that were rejected with a note, newest first. */
	rejected(project: string, limit: number): Promise<RunLog[]>;
	/** Calls `listener` with each update after number `after`, past ones first, until the returned function is called. */
	follow(id: string, listener: (update: RunUpdate) => void, after?: number): () => void;
	/** Runs `work` while no other process starts one of the project's runs. */
	exclusively<T>(project: string, work: () => Promise<T>): Promise<T>;
}
