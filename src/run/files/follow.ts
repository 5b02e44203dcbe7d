// Tails a run's log. All followers of a run in one process share one reader, one watcher and one timer.
import { watch } from "node:fs";
import type { RunUpdate } from "../run.ts";
import { logFile } from "./locations.ts";
import type { LogFile } from "./log.ts";
import { openLog } from "./queries.ts";

type Listener = (update: RunUpdate) => void;

/** The timer notices a dead worker, and stands in where the file system cannot be watched. */
const POLL_MS = 250;
const tails = new Map<string, Tail>();

class Tail {
	readonly log: LogFile;
	/** Each listener, with the number of the last update that it has had. */
	readonly followers = new Map<Listener, number>();
	readonly #timer = setInterval(() => this.deliver(), POLL_MS);
	readonly #watcher?: { close(): void };

	constructor(log: LogFile) {
		this.log = log;
		try {
			this.#watcher = watch(log.file, () => this.deliver()).on("error", () => {});
		} catch {
			// Out of watches: the timer still delivers.
		}
	}

	deliver(): void {
		try {
			this.log.refreshSync();
			this.log.reapSync();
		} catch {
			// A full disk or a deleted run ends no follower.
		}
		const { updates } = this.log;
		for (const [listener, seen] of this.followers) {
			this.followers.set(listener, Math.max(seen, updates.length));
			for (const update of updates.slice(seen)) if (this.followers.has(listener)) listener(update);
		}
	}

	remove(listener: Listener): void {
		if (!this.followers.delete(listener) || this.followers.size > 0) return;
		clearInterval(this.#timer);
		this.#watcher?.close();
		tails.delete(this.log.file);
	}
}

/** Calls `listener` with each update after number `after`, past ones first, until the returned function is called. */
export function follow(id: string, listener: Listener, after = 0): () => void {
	const tail = tails.get(logFile(id)) ?? new Tail(openLog(id));
	const own: Listener = (update) => listener(update);
	tails.set(tail.log.file, tail);
	tail.followers.set(own, Math.max(after, 0));
	queueMicrotask(() => tail.deliver());
	return () => tail.remove(own);
}
