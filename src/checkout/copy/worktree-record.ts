// What is known of a run's private copy between processes: `worktree.json`.
import path from "node:path";
import { arr, bool, lit, num, obj, opt, type Static, str, union } from "@earendil-works/pi-schema";
import { readRecord, writeRecord } from "../../workspace/records.ts";
import { changeSchema } from "../changes.ts";

const shared = {
	/** The commit that the work started from, and the branch that the user was on. */
	base: str(),
	baseBranch: str(),
	/** False while the copy is being made or removed, when its files are no work. */
	isWhole: bool(),
};

/** `until` is absent while it lasts. One that `wasCutShort` ends when the run was resumed, and may hold a person's edits. */
const spanSchema = obj({ from: num(), until: opt(num()), wasCutShort: opt(bool()) });
export type Span = Static<typeof spanSchema>;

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
});
export type WorktreeState = Static<typeof schema>;

const firstSchema = obj({ version: lit(1), ...shared, setUp: arr(changeSchema), written: arr(str()), tip: opt(str()) });

const NOTHING = { tip: "", layers: [], spans: [], leftovers: [] };

/** File times come from a coarser clock than `Date.now()`, and have fractions of its milliseconds. */
export const spanStart = (): number => Date.now() - 10;
export const spanEnd = (): number => Date.now() + 1;

export class WorktreeRecord {
	readonly exists: boolean;
	readonly state: WorktreeState;
	readonly #file: string;

	/** `folder` is the run's. */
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

	endSpan(how?: "cut short"): void {
		const open = this.state.spans.filter(({ until }) => !until);
		const ended = open.map(({ from }) => ({ from, until: spanEnd(), wasCutShort: how === "cut short" || undefined }));
		const earlier = this.state.spans.filter(({ until }) => until);
		if (open.length) this.note({ spans: [...earlier, ...ended] });
	}
}
