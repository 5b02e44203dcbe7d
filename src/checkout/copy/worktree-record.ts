// What is known of a run's private copy between processes: `worktree.json`.
import { statSync } from "node:fs";
import { utimes } from "node:fs/promises";
import path from "node:path";
import { arr, bool, lit, map, num, obj, opt, type Static, str, union } from "@earendil-works/pi-schema";
import { readRecord, writeRecord } from "../../workspace/records.ts";
import { changeSchema } from "../changes.ts";

const shared = {
	/** The commit that the work started from, and the branch that the user was on. */
	base: str(),
	baseBranch: str(),
	/** False while the copy is being made or removed, when its files are no work. */
	isWhole: bool(),
};

/** `until` is absent while it lasts. One that `wasCutShort` is the moment of a crash, and may hold a person's edits. */
const spanSchema = obj({ from: num(), until: opt(num()), wasCutShort: opt(bool()) });
export type Span = Static<typeof spanSchema>;

/** The tree `from` has the copy's work on the commit `base`, and `tree` has it on `tip`. */
const mergingSchema = obj({
	base: str(),
	tip: str(),
	from: str(),
	tree: str(),
	conflicts: arr(arr(str())),
	detail: str(),
});
export type Merging = Static<typeof mergingSchema>;

const schema = obj({
	version: lit(2),
	...shared,
	/** The commit of the run's branch that the copy is at. Empty if that has to be looked up. */
	tip: str(),
	/** The folders that are layers over the project's. */
	layers: arr(str()),
	/** When the copy was being set up, or checks or hooks ran in it. */
	spans: arr(spanSchema),
	/** The paths that were found to be left over from those times. */
	leftovers: arr(str()),
	/** The paths that are work whatever a check does to them: a person has edited them, or the agent has added them. */
	claimed: arr(str()),
	/** The commit that is being put on the branch. */
	landing: opt(str()),
	/** The merge that is being written into the copy. */
	merging: opt(mergingSchema),
	/** Since its last landing: whether there has been one, and the files of the last one's conflicts. See `markers.ts`. */
	hasCaughtUp: opt(bool()),
	conflicts: opt(map(num())),
	/** How many of the things that steps have left behind have been carried here. */
	carried: opt(num()),
});
export type WorktreeState = Static<typeof schema>;

const firstSchema = obj({ version: lit(1), ...shared, setUp: arr(changeSchema), written: arr(str()), tip: opt(str()) });

const BEAT_MS = 200;

const NOTHING = { tip: "", layers: [], spans: [], leftovers: [], claimed: [] };

/** File times come from a coarser clock than `Date.now()`, and have fractions of its milliseconds. */
export const spanStart = (): number => Date.now() - 10;
export const spanEnd = (): number => Date.now() + 1;

export class WorktreeRecord {
	readonly exists: boolean;
	readonly state: WorktreeState;
	readonly #file: string;

	constructor(folder: string) {
		this.#file = path.join(folder, "worktree.json");
		const stored = readRecord(this.#file, { version: 2, schema: union([schema, firstSchema]) });
		this.exists = stored !== undefined;
		if (stored?.version === 2) {
			this.state = stored;
			return;
		}

		const { base = "", baseBranch = "", isWhole = false, tip = "", setUp = [] } = stored ?? {};
		const leftovers = setUp.map((change) => change.path);
		this.state = { ...NOTHING, version: 2, base, baseBranch, isWhole, tip, leftovers };
	}

	note(change: Partial<WorktreeState>): void {
		writeRecord(this.#file, Object.assign(this.state, change));
	}

	/** Whatever is written in the copy from now until `endSpan` is a leftover, and not work. */
	beginSpan(): void {
		this.note({ spans: [...this.state.spans, { from: spanStart() }] });
	}

	endSpan(until: number = spanEnd()): void {
		const { spans } = this.state;
		if (spans.some((span) => !span.until)) this.note({ spans: spans.map((span) => ({ until, ...span })) });
	}

	/** For as long as this process lives, the file's time says so. */
	keepAlive(): void {
		setInterval(() => utimes(this.#file, new Date(), new Date()).catch(() => {}), BEAT_MS).unref();
	}

	/** Ends a span that a crash left open, and gives the time after which only a person can have written in the copy. */
	endLastAttempt(): number {
		const aliveAt = statSync(this.#file).mtimeMs;
		if (this.state.spans.every(({ until }) => until)) return aliveAt;

		const until = Math.min(aliveAt + 2 * BEAT_MS, Date.now());
		this.endSpan(aliveAt);
		this.note({ spans: [...this.state.spans, { from: aliveAt, until, wasCutShort: true }] });
		return until;
	}
}
