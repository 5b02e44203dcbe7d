// One run's append-only log. Each event is one append, which the system orders among processes, so no lock is needed
// and a killed writer blocks nobody. A torn or damaged line is skipped.
import { randomBytes } from "node:crypto";
import { appendFileSync, closeSync, existsSync, mkdirSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import path from "node:path";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { isAlive } from "../../workspace/processes.ts";
import { redactKeys, redactLikelyKeys } from "../../workspace/redact.ts";
import { LOG_VERSION, type Proposal, type RunEvent } from "../events.ts";
import { isWorking, type Run, type Status } from "../run.ts";
import { allows, apply, begin, type RunState } from "../state.ts";
import { logFile } from "./locations.ts";

const LAST_WORDS = 600;

function serialize(event: Proposal, key: string): string {
	const redacted = (_name: string, value: unknown) => (typeof value === "string" ? redactKeys(value) : value);
	return `${JSON.stringify({ ...event, at: Date.now(), key }, redacted)}\n`;
}

const newKey = (): string => randomBytes(6).toString("base64url");

export class RunLog {
	readonly id: string;
	readonly file: string;
	readonly folder: string;
	/** The worker's standard error. */
	readonly errorsFile: string;
	/** Up to date as of the last `refresh` or `append`. */
	readonly state: RunState;
	#offset = 0;
	#torn = false;

	static create(id: string, started: Extract<Proposal, { type: "started" }>): RunLog {
		mkdirSync(path.dirname(logFile(id)), { recursive: true, mode: 0o700 });
		appendFileSync(logFile(id), serialize(started, newKey()), { mode: 0o600 });
		return new RunLog(id);
	}

	constructor(id: string) {
		this.id = id;
		this.file = logFile(id);
		this.folder = path.dirname(this.file);
		this.errorsFile = path.join(this.folder, "worker.log");
		try {
			const [first, ...rest] = this.#readLines();
			const started: RunEvent = JSON.parse(first ?? "");
			if (started.type !== "started") throw new Error("its first line is missing");
			if (started.version > LOG_VERSION) throw new Error("a newer Groundwork wrote it");
			this.state = begin(id, started);
			this.#fold(rest);
		} catch (error) {
			throw new GroundworkError("invalid", `Run ${id} is unreadable (${this.file}): ${describeError(error)}`);
		}
	}

	/** Reads what has been appended since. */
	refresh(): void {
		this.#fold(this.#readLines());
	}

	/** Says whether the event counted. */
	append(event: Proposal): boolean {
		this.refresh();
		if (!allows(this.state, event)) return false;
		const key = newKey();
		appendFileSync(this.file, (this.#torn ? "\n" : "") + serialize(event, key));
		return this.#fold(this.#readLines()).has(key);
	}

	/** The status, seeing through a worker that died without a word. */
	get status(): Status {
		const { run, owner } = this.state;
		if (!isWorking(run.status) || isAlive(owner)) return run.status;
		// It may have finished, or handed over, between the last read and its end.
		this.refresh();
		return this.state.owner === owner && isWorking(run.status) ? "interrupted" : this.status;
	}

	/** Writes down that the worker died, if it did. */
	reap(): void {
		if (this.status === "interrupted") this.append({ type: "interrupted", attempt: this.state.attempt });
	}

	/** A copy of the run for screens, on which no task is running unless the run is. */
	view(): Run {
		const status = this.status;
		const run = { ...structuredClone(this.state.run), status };
		if (isWorking(status)) return run;
		for (const task of run.tasks.filter(({ state }) => state === "running"))
			Object.assign(task, { state: "failed", error: status, endedAt: run.updatedAt });
		return { ...run, progress: undefined, error: status === "interrupted" ? this.#lastWords() : run.error };
	}

	/** What a worker that crashed, or could not start, wrote as it went. */
	#lastWords(): string | undefined {
		const text = existsSync(this.errorsFile) ? readFileSync(this.errorsFile, "utf8") : "";
		return redactLikelyKeys(text).trim().slice(-LAST_WORDS) || undefined;
	}

	#readLines(): string[] {
		const bytes = Buffer.allocUnsafe(Math.max(statSync(this.file).size - this.#offset, 0));
		if (bytes.length === 0) return [];
		const descriptor = openSync(this.file, "r");
		try {
			const read = readSync(descriptor, bytes, 0, bytes.length, this.#offset);
			const end = bytes.subarray(0, read).lastIndexOf(10) + 1;
			this.#offset += end;
			this.#torn = end < read;
			return bytes.toString("utf8", 0, end).split("\n").filter(Boolean);
		} finally {
			closeSync(descriptor);
		}
	}

	/** Gives the keys of the events that counted. */
	#fold(lines: string[]): Set<string> {
		const counted = new Set<string>();
		for (const line of lines) {
			try {
				const event: RunEvent = JSON.parse(line);
				if (apply(this.state, event)) counted.add(event.key);
			} catch {
				// One damaged line hides no other.
			}
		}
		return counted;
	}
}
