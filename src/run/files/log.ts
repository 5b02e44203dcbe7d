// One run's log as a file. Each event is one append, which the system orders among processes, so no lock is needed and
// a killed writer blocks nobody. A lease lapses when its holder's process is gone.
import { randomBytes } from "node:crypto";
import {
	appendFileSync,
	closeSync,
	existsSync,
	mkdirSync,
	openSync,
	readFileSync,
	readSync,
	statSync,
	writeFileSync,
} from "node:fs";
import path from "node:path";
import { compile } from "@earendil-works/pi-schema";
import { describeError, GroundworkError } from "../../workspace/errors.ts";
import { isAlive, type ProcessMark } from "../../workspace/processes.ts";
import { redactKeys, redactLikelyKeys } from "../../workspace/redact.ts";
import { eventSchema, LOG_VERSION, type Proposal, type RunEvent } from "../events.ts";
import { History } from "../history.ts";
import { projectOfRun } from "../ids.ts";
import { isWorking, type RunUpdate, type Status } from "../run.ts";
import { allows, type RunState } from "../state.ts";
import type { RunLog } from "../store.ts";
import { upgradeLog } from "../upgrade/log-v1.ts";
import { addToIndex, logFile, planIndex, removeFromIndex } from "./locations.ts";

const LAST_WORDS = 600;

const validator = compile(eventSchema);

/** A worker's standard error. */
export const errorsFile = (folder: string): string => path.join(folder, "worker.log");

function serialize(event: Proposal, key: string): string {
	const line = { ...event, version: LOG_VERSION, at: Date.now(), key };
	// A line that would be skipped as damaged must not be taken for one that lost a race.
	const [fault] = validator.errors(line);
	if (fault) throw new Error(`A "${event.type}" event is malformed: ${fault.path} ${fault.message}`);

	const redacted = (_name: string, value: unknown) => (typeof value === "string" ? redactKeys(value) : value);
	return `${JSON.stringify(line, redacted)}\n`;
}

/** Undefined for a line that is torn or damaged. */
function parse(line: string): { version?: unknown } | undefined {
	try {
		return Object(JSON.parse(line));
	} catch {
		return undefined;
	}
}

/** Comes before the event, so that a crash in between leaves a hint too many and not one too few. */
function index(id: string, event: Proposal): void {
	const start = "start" in event ? event.start : undefined;
	const plan = event.type === "saved" ? event.plan : start?.plan;
	if (plan) addToIndex(planIndex(projectOfRun(id), plan), id);
	if (event.type === "rejected" && event.note) addToIndex(".rejected", id);
	if (!("process" in event) || event.type === "spawned") return;

	const isInPi = event.type === "held" || (start !== undefined && start.way.kind !== "unattended");
	addToIndex(isInPi ? ".in-pi" : ".open", id);
	removeFromIndex(isInPi ? ".open" : ".in-pi", id);
}

const newKey = (): string => randomBytes(6).toString("base64url");

export class LogFile implements RunLog {
	readonly id: string;
	readonly file: string;
	readonly folder: string;
	readonly history: History;
	#offset = 0;
	#isTorn = false;

	static create(id: string, started: Extract<Proposal, { type: "started" }>): LogFile {
		index(id, started);
		mkdirSync(path.dirname(logFile(id)), { recursive: true, mode: 0o700 });
		appendFileSync(logFile(id), serialize(started, newKey()), { mode: 0o600 });
		return new LogFile(id);
	}

	constructor(id: string) {
		this.id = id;
		this.file = logFile(id);
		this.folder = path.dirname(this.file);
		try {
			const [started, ...rest] = this.#readEvents();
			if (started?.type !== "started") throw new Error("its first line is missing or damaged");
			this.history = new History(id, started);
			for (const event of rest) this.history.add(event);
		} catch (error) {
			throw new GroundworkError("invalid", `Run ${id} is unreadable (${this.file}): ${describeError(error)}`);
		}
	}

	get state(): RunState {
		return this.history.state;
	}

	get updates(): RunUpdate[] {
		return this.history.updates;
	}

	get holder(): ProcessMark | undefined {
		const { holder } = this.state;
		if (!holder || isAlive(holder)) return holder;
		// It may have finished, or handed over, between the last read and its end.
		this.refreshSync();
		return this.state.holder === holder ? undefined : this.holder;
	}

	get status(): Status {
		const isHeld = this.holder !== undefined;
		const { status } = this.state.run;
		return isWorking(status) && !isHeld ? "interrupted" : status;
	}

	lastWords(): string | undefined {
		const text = existsSync(errorsFile(this.folder)) ? readFileSync(errorsFile(this.folder), "utf8") : "";
		return redactLikelyKeys(text).trim().slice(-LAST_WORDS) || undefined;
	}

	checkOutput(): string {
		return existsSync(this.#checkFile) ? readFileSync(this.#checkFile, "utf8") : "";
	}

	showCheckOutput(output: string): void {
		writeFileSync(this.#checkFile, output, { mode: 0o600 });
	}

	get #checkFile(): string {
		return path.join(this.folder, "check.log");
	}

	async refresh(): Promise<void> {
		this.refreshSync();
	}

	async append(event: Proposal): Promise<boolean> {
		return this.appendSync(event);
	}

	async reap(): Promise<void> {
		this.reapSync();
	}

	/** Gives the keys of the new events that counted. */
	refreshSync(): string[] {
		return this.#readEvents().flatMap((event) => (this.history.add(event) ? event.key : []));
	}

	appendSync(event: Proposal): boolean {
		this.refreshSync();
		if (!allows(this.state, event)) return false;

		const key = newKey();
		index(this.id, event);
		appendFileSync(this.file, (this.#isTorn ? "\n" : "") + serialize(event, key));
		return this.refreshSync().includes(key);
	}

	reapSync(): void {
		if (!this.holder && this.state.holder) this.appendSync({ type: "released", attempt: this.state.attempt });
	}

	/** The whole lines that are new. One that is damaged hides no other. */
	#readEvents(): RunEvent[] {
		const lines = this.#readLines().flatMap((line) => parse(line) ?? []);
		if (lines.some(({ version }) => Number(version) > LOG_VERSION)) throw new Error("a newer Groundwork wrote it");
		return upgradeLog(lines, this.folder).filter((line) => validator.check(line));
	}

	#readLines(): string[] {
		const bytes = Buffer.allocUnsafe(Math.max(statSync(this.file).size - this.#offset, 0));
		if (bytes.length === 0) return [];

		const descriptor = openSync(this.file, "r");
		try {
			const read = readSync(descriptor, bytes, 0, bytes.length, this.#offset);
			const end = bytes.subarray(0, read).lastIndexOf(10) + 1;
			this.#offset += end;
			this.#isTorn = end < read;
			return bytes.toString("utf8", 0, end).split("\n").filter(Boolean);
		} finally {
			closeSync(descriptor);
		}
	}
}
