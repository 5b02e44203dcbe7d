// Takes snapshots of a checkout, and tells what changed between two. A snapshot is a stored list of the paths that differ
// from the first one, so that taking it costs what has changed, and a later process can still read it.
import path from "node:path";
import { GroundworkError } from "../../workspace/errors.ts";
import { blobsOf, type Change } from "../changes.ts";
import { blobIn, FROM_ELSEWHERE, isFolder, isUnrecorded, look, modeIn, stampOf } from "../entries.ts";
import { type Known, Mirror, TICK_MS } from "./mirror.ts";
import { readStaged } from "./staged.ts";
import type { Snapshots } from "./store.ts";

export interface Snapshot {
	id: string;
	at: number;
	/** The contents of the secret and ignored files, by id. They are never stored with it. */
	held?: Map<string, Buffer>;
}

/** `entry` is null for a path that has gone. */
type Row = [entry: string | null, isUnseen?: boolean, inode?: number];
interface List {
	/** The id of the list that this one differs from. */
	base?: string;
	rows: [name: string, Row][];
	staged: [name: string, entry: string][];
}

const GONE: Row = [null];

function rowOf(known: Known | undefined): Row {
	if (!known) return GONE;
	return [known.entry, known.sight === "ignored" || known.sight === "inner" || isFolder(known.entry), known.ino];
}

/** By the folder of their snapshots. The first snapshot reads every file, and a run may span many Pi sessions. */
const recorders = new Map<string, Recorder>();
const MAX_RECORDERS = 3;

export class Recorder {
	readonly snapshots: Snapshots;
	#state?: { mirror: Mirror; base: string; first: Map<string, Row>; differences: Map<string, Row> };
	#staged = { stamp: "", entries: new Map<string, string>() };
	#queue: Promise<unknown> = Promise.resolve();

	private constructor(snapshots: Snapshots) {
		this.snapshots = snapshots;
	}

	static of(snapshots: Snapshots): Recorder {
		const known = recorders.get(snapshots.folder);
		const recorder = known?.snapshots.top === snapshots.top ? known : new Recorder(snapshots);
		recorders.set(snapshots.folder, recorder);
		for (const folder of [...recorders.keys()].slice(0, -MAX_RECORDERS)) recorders.delete(folder);
		return recorder;
	}

	/** The files `wanted` are recorded even if they lie deep in what git ignores. */
	take(wanted: string[] = []): Promise<Snapshot> {
		return this.#inTurn(async () => {
			const at = Date.now();
			const { mirror, base, differences } = await this.#refresh(wanted);
			const held = new Map<string, Buffer>();
			for (const known of mirror.known.values()) if (known.held) held.set(blobIn(known.entry) ?? "", known.held);
			return { id: await this.#save({ base, rows: [...differences], staged: [...this.#staged.entries] }), at, held };
		});
	}

	/** The id of a snapshot of only the files that git sees, but for `except`. It stays the same while their bytes do. */
	tree(except?: string): Promise<string> {
		return this.#inTurn(async () => {
			const { base, first, differences } = await this.#refresh([]);
			const seen = ([entry, isUnseen]: Row = GONE): Row => (isUnseen ? GONE : [entry]);
			const rows = [...differences]
				.filter(([name, row]) => seen(row)[0] !== seen(first.get(name))[0])
				.filter(([name]) => path.join(this.snapshots.top, name) !== except)
				.map(([name, row]): [string, Row] => [name, seen(row)])
				.sort(([a], [b]) => (a < b ? -1 : 1));
			return this.#save({ base, rows, staged: [] });
		});
	}

	/** Stores what `files` hold in `snapshot`, so that a crash while they are written loses nothing. */
	async keepFiles({ held }: Snapshot, files: string[]): Promise<void> {
		for (const name of files) {
			const content = held?.get(blobIn(this.#state?.mirror.known.get(name)?.entry) ?? "");
			if (content) await this.snapshots.put(content);
		}
	}

	async between(before: Snapshot, after: Snapshot): Promise<Change[]> {
		if (before.id === after.id) return [];
		const [was, is] = [await this.#load(before.id), await this.#load(after.id)];
		const lists = was.base === is.base ? [was.own, is.own] : [was.own, is.own, was.first, is.first];

		const changes: Change[] = [];
		const inodes = new Set<number | undefined>();
		for (const name of new Set(lists.flatMap((rows) => [...rows.keys()]))) {
			const [[from, wasUnseen, inode], [to, isUnseen]] = [was.row(name), is.row(name)];
			if (from === to) continue;
			if (from && !isUnrecorded(from)) inodes.add(inode);
			const unseen = (from === null || wasUnseen) && (to === null || isUnseen);
			changes.push({ path: name, from: from ?? undefined, to: to ?? undefined, unseen: unseen || undefined });
		}
		for (const change of changes) if (this.#wasMovedIn(change, before.at, inodes)) change.from = FROM_ELSEWHERE;

		// Its files can be brought back, and its history cannot.
		const inner = this.#state?.mirror.survey.innerRepositories;
		for (const { path: name } of changes.filter((change) => !change.to && inner?.has(change.path)))
			changes.push({ path: `${name}/.git`, from: "040755 ?repository", unseen: true });

		for (const name of new Set([...was.staged.keys(), ...is.staged.keys()])) {
			const [from, to] = [was.staged.get(name), is.staged.get(name)];
			if (from !== to) changes.push({ path: name, from, to, staged: true });
		}
		return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
	}

	/** Stores both sides of `changes`. A side whose content is nowhere to be had becomes unrecorded. */
	async keep(changes: Change[], ...snapshots: Snapshot[]): Promise<Change[]> {
		const { top } = this.snapshots;
		let missing = blobsOf(changes);
		for (const id of missing) {
			const content = snapshots.find(({ held }) => held?.has(id))?.held?.get(id);
			if (content) await this.snapshots.put(content);
		}
		for (const folder of ["", ...(this.#state?.mirror.survey.innerRepositories ?? [])])
			missing = await this.snapshots.keep(missing, path.join(top, folder)).catch(() => missing);

		const lost = new Set<string | undefined>(missing);
		const marked = (entry?: string): string | undefined =>
			entry && lost.has(blobIn(entry)) ? `${modeIn(entry)} ?${blobIn(entry)}` : entry;
		return changes.flatMap((change) => {
			const [from, to] = [marked(change.from), marked(change.to)];
			return change.staged && (from !== change.from || to !== change.to) ? [] : { ...change, from, to };
		});
	}

	/** A file that is new here and older than the snapshot came from somewhere. To remove it might lose its only copy. */
	#wasMovedIn({ path: name, from, to }: Change, since: number, recordedInodes: Set<number | undefined>): boolean {
		const stat = from || isFolder(to) ? undefined : look(path.join(this.snapshots.top, name));
		return !!stat?.birthtimeMs && stat.birthtimeMs < since - TICK_MS && !recordedInodes.has(stat.ino);
	}

	#inTurn<T>(work: () => Promise<T>): Promise<T> {
		const result = this.#queue.then(work);
		// After a failure, as on a full disk, the mirror may be half up to date.
		this.#queue = result.catch(() => {
			this.#state = undefined;
		});
		return result;
	}

	async #refresh(wanted: string[]) {
		if (!this.#state?.mirror.isUsable) {
			const mirror = await Mirror.open(this.snapshots);
			const first = new Map([...mirror.known].map(([name, known]) => [name, rowOf(known)]));
			const base = await this.#save({ rows: [...first], staged: [] });
			this.#state = { mirror, base, first, differences: new Map() };
		}

		const { mirror, first, differences } = this.#state;
		await Promise.all([mirror.refresh(wanted), this.#refreshStaged()]);
		const isIgnored = (name: string): boolean => mirror.known.get(name)?.sight === "ignored";
		if ([...this.#staged.entries].some(([name, entry]) => blobIn(entry) && isIgnored(name))) await mirror.reconsider();

		for (const name of mirror.touched) {
			const row = rowOf(mirror.known.get(name));
			if (String(row) === String(first.get(name) ?? GONE)) differences.delete(name);
			else differences.set(name, row);
		}
		mirror.touched.clear();
		return this.#state;
	}

	async #refreshStaged(): Promise<void> {
		const stat = look(path.join(this.snapshots.repository.gitDir, "index"));
		const stamp = stat ? stampOf(stat) : "";
		if (stamp !== this.#staged.stamp) this.#staged = { stamp, entries: await readStaged(this.snapshots.top) };
	}

	#save(list: List): Promise<string> {
		return this.snapshots.put(Buffer.from(JSON.stringify(list)));
	}

	async #load(id: string) {
		const read = async (blob: string): Promise<List> => {
			const content = await this.snapshots.read(blob);
			if (content) return JSON.parse(content.toString());
			throw new GroundworkError("not-found", "a snapshot is no longer stored");
		};
		const { base = "", rows, staged } = await read(id);
		const first = base === this.#state?.base ? this.#state.first : new Map((await read(base)).rows);
		const own = new Map(rows);
		return {
			base,
			first,
			own,
			staged: new Map(staged),
			row: (name: string) => own.get(name) ?? first.get(name) ?? GONE,
		};
	}
}
