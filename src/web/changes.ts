// Tells when a page is out of date. It polls, since editors replace files, folders come and go, and a worker can die
// without a word. All listeners to one subject share one poll, which slows down as it gets dearer.
import { statSync } from "node:fs";
import { journalFile } from "../execute/journal.ts";
import { readHistory } from "../plan/revisions.ts";
import { describeError } from "../workspace/errors.ts";
import type { Board } from "./board.ts";
import { findPlace, type PlanPlace, planPlaces } from "./plans.ts";

const MIN_PAUSE_MS = 40;
/** The pause after a look, in multiples of the time that the look took. */
const REST = 20;
export const RUNS_A_PAGE = 20;

function stamp(file: string): unknown {
	const stat = statSync(file, { throwIfNoEntry: false });
	return [file, stat?.ino, stat?.size, stat?.ctimeMs];
}

export class Changes {
	readonly #board: Board;
	readonly #subjects = new Map<string | undefined, Set<() => void>>();

	constructor(board: Board) {
		this.#board = board;
	}

	/** Calls `listener` when the plan `key` changes or, without one, any plan or recent run. Gives the way to stop. */
	listen(key: string | undefined, listener: () => void): () => void {
		const listeners = this.#subjects.get(key) ?? this.#poll(key);
		listeners.add(listener);
		return () => listeners.delete(listener);
	}

	#poll(key: string | undefined): Set<() => void> {
		const listeners = new Set<() => void>();
		let last = this.#look(key);
		const tick = (): void => {
			if (listeners.size === 0) return void this.#subjects.delete(key);
			const started = performance.now();
			const now = this.#look(key);
			setTimeout(tick, Math.max(MIN_PAUSE_MS, (performance.now() - started) * REST)).unref();
			if (now !== last) for (const listener of listeners) listener();
			last = now;
		};
		setTimeout(tick, MIN_PAUSE_MS).unref();
		this.#subjects.set(key, listeners);
		return listeners;
	}

	#look(key: string | undefined): string {
		const board = this.#board;
		const { workspace } = board.runs;
		const stamps = ({ file }: PlanPlace): unknown => [
			[file, journalFile(workspace, file)].map(stamp),
			readHistory(workspace, file).approval?.at,
		];
		try {
			const subject =
				key === undefined
					? [planPlaces(board).map(({ file }) => stamp(file)), board.runs.list({ limit: RUNS_A_PAGE })]
					: stamps(findPlace(board, key));
			return JSON.stringify([subject, board.pi?.status()]);
		} catch (error) {
			return describeError(error);
		}
	}
}
