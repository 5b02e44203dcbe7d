// What is at each path of a checkout, kept up to date at the cost of one call of git.
//
// A file's content must be at hand once a tool has changed it. So it is stored, unless the last commit has those very
// bytes. Secret and ignored files are only held in memory, and reach the disk if they change.
import { randomUUID } from "node:crypto";
import { accessSync, constants, type Stats } from "node:fs";
import path from "node:path";
import { isSecret } from "../../project/secrets.ts";
import { listFolder } from "../../workspace/folders.ts";
import {
	blobIn,
	folderEntry,
	foldersAbove,
	idIn,
	isFolder,
	look,
	modeOf,
	stampOf,
	unrecordedEntry,
} from "../entries.ts";
import { entriesIn } from "../repository.ts";
import { FileIndex } from "./file-index.ts";
import { readContent, type Snapshots } from "./store.ts";
import { type Found, namesIn, type Sight, Survey, tooLarge } from "./survey.ts";

/** A file that is younger than this could change again within git's second. */
const YOUNG_MS = 2000;
/** The tick of the clock that file times come from. */
export const TICK_MS = 12;
/** Opaque files beyond so many, such as a large build's objects, are not looked at again. */
const MAX_WATCHED_OPAQUE = 2000;

export interface Known {
	entry: string;
	sight: Sight;
	/** While this stays the same, so does the entry. */
	stamp: string;
	ino: number;
	held?: Buffer;
}

/** A path that could still change without a change to its times gets a stamp that never matches. */
function settledStamp(stat: Stats, lookedAt: number): string {
	const tick = stat.ctimeMs % 1000 ? TICK_MS : YOUNG_MS;
	return stat.ctimeMs > lookedAt - tick ? randomUUID() : stampOf(stat);
}

function isReadable(file: string, stat: Stats): boolean {
	try {
		if (!stat.isSymbolicLink()) accessSync(file, constants.R_OK);
		return true;
	} catch {
		return false;
	}
}

export class Mirror {
	readonly known = new Map<string, Known>();
	/** The paths whose entry or sight may have changed. The reader clears it. */
	readonly touched = new Set<string>();
	readonly survey: Survey;
	readonly #snapshots: Snapshots;
	readonly #index: FileIndex;
	/** The paths that the index does not answer for, and those that it does not yet. */
	readonly #watched = new Set<string>();
	readonly #young = new Set<string>();
	readonly #opaque = new Set<string>();
	#topStamp = "";
	#lookedAt = 0;

	private constructor(snapshots: Snapshots) {
		this.#snapshots = snapshots;
		this.#index = new FileIndex(snapshots.repository, snapshots.folder);
		this.survey = new Survey(snapshots.top);
	}

	static async open(snapshots: Snapshots): Promise<Mirror> {
		const mirror = new Mirror(snapshots);
		await mirror.#readAll();
		return mirror;
	}

	/** False once the run's snapshots have been thinned out or removed. */
	get isUsable(): boolean {
		return this.#index.exists;
	}

	/** The paths `wanted` are recorded from now on, even inside a folder that is not. */
	async refresh(wanted: string[]): Promise<void> {
		this.#lookedAt = Date.now();
		const fromGit = this.#index.changed();
		const changed = new Map<string, Found>();
		const added = new Set<string>();
		const examine = (name: string): void => this.#examine(name, changed, added);

		for (const name of [...this.#watched, ...this.#young]) examine(name);
		this.#examineTop(added);
		for (const name of await fromGit) if (!this.#watched.has(name) && !changed.has(name)) examine(name);

		if (added.size) for (const found of await this.survey.explore([...added])) changed.set(found.name, found);
		for (const found of await this.#findWanted(wanted, changed)) changed.set(found.name, found);

		const large = tooLarge([...changed.values()]);
		for (const found of changed.values()) await this.#read(large.has(found) ? { ...found, sight: "opaque" } : found);
		if ([...this.touched].some((name) => path.posix.basename(name) === ".gitignore")) await this.reconsider();
	}

	/** Asks git again what it sees. */
	async reconsider(): Promise<void> {
		const sights = await this.survey.sightsOf();
		for (const [name, known] of this.known) {
			const sight = sights.get(name) ?? "ignored";
			if (known.sight === sight || known.sight === "opaque") continue;
			known.sight = sight;
			this.touched.add(name);
		}

		const isOpaqueFolder = (name: string): boolean =>
			this.known.get(name)?.sight === "opaque" && look(this.#path(name))?.isDirectory() === true;
		const opened = [...sights.keys()].filter(isOpaqueFolder);
		for (const found of opened.length ? await this.survey.explore(opened) : []) await this.#read(found);
	}

	async #readAll(): Promise<void> {
		const { top } = this.#snapshots;
		this.#lookedAt = Date.now();
		const found = await this.survey.explore(namesIn(top, ""));
		const isForGit = ({ name, stat, sight }: Found): boolean =>
			(sight === "visible" || sight === "inner") && !stat.isDirectory() && isReadable(this.#path(name), stat);

		const repositories = ["", ...this.survey.innerRepositories];
		const [hashed, ...commits] = await Promise.all([
			this.#index.build(found.filter(isForGit).map(({ name }) => name)),
			...repositories.map((folder) => entriesIn(this.#path(folder), "HEAD")),
		]);
		const committed = new Set(commits.flatMap((entries) => [...entries.values()].map(idIn)));

		for (const each of found) {
			const { name, stat, sight } = each;
			const id = blobIn(hashed.get(name));
			if (id && committed.has(id)) {
				const stamp = settledStamp(stat, this.#lookedAt);
				this.known.set(name, { entry: `${modeOf(stat)} ${id}`, sight, stamp, ino: stat.ino });
				if (stat.ctimeMs > this.#lookedAt - YOUNG_MS) this.#young.add(name);
			} else {
				await this.#read(each);
			}
		}
		this.touched.clear();
	}

	/** Notes a path that has gone, and files it under `changed` or `added` if it must be read. */
	#examine(name: string, changed: Map<string, Found>, added: Set<string>): void {
		const known = this.known.get(name);
		if (!known) return;
		const stat = look(this.#path(name));
		if (stat && stampOf(stat) === known.stamp && this.#hasFolder(name)) {
			if (stat.ctimeMs < this.#lookedAt - YOUNG_MS) this.#young.delete(name);
			return;
		}

		const isSameKind = stat?.isDirectory() === isFolder(known.entry);
		if (!stat || !isSameKind || !this.#hasFolder(name)) this.#forget(name);
		if (!stat || !this.#hasFolder(name)) return;
		if (!isSameKind || known.sight === "opaque") {
			added.add(name);
			return;
		}
		changed.set(name, { name, stat, sight: known.sight });
		if (stat.isDirectory()) this.#addNewIn(name, added);
	}

	/** A folder is examined before its files. One that has become a link may still lead to files of those names. */
	#hasFolder(name: string): boolean {
		const folder = path.posix.dirname(name);
		return folder === "." || isFolder(this.known.get(folder)?.entry);
	}

	#examineTop(added: Set<string>): void {
		const stat = look(this.#snapshots.top);
		if (!stat || stampOf(stat) === this.#topStamp) return;
		this.#topStamp = settledStamp(stat, this.#lookedAt);
		this.#addNewIn("", added);
	}

	#addNewIn(folder: string, added: Set<string>): void {
		for (const name of namesIn(this.#snapshots.top, folder)) if (!this.known.has(name)) added.add(name);
	}

	async #findWanted(wanted: string[], changed: Map<string, Found>): Promise<Found[]> {
		const found = new Map<string, Found>();
		for (const name of wanted) {
			const stat = look(this.#path(name));
			const sight = (changed.get(name) ?? this.known.get(name))?.sight ?? "opaque";
			if (!stat || stat.isDirectory() || sight !== "opaque") continue;

			for (const folder of foldersAbove(name).reverse()) {
				const above = this.known.has(folder) || changed.has(folder) ? undefined : look(this.#path(folder));
				if (above) found.set(folder, { name: folder, stat: above, sight: "opaque" });
			}
			found.set(name, { name, stat, sight: (await this.survey.sightsOf([name])).get(name) ?? "ignored" });
		}
		return [...found.values()];
	}

	async #read({ name, stat, sight }: Found): Promise<void> {
		const known: Known = {
			entry: unrecordedEntry(stat),
			sight,
			stamp: settledStamp(stat, this.#lookedAt),
			ino: stat.ino,
		};
		const isRead = sight !== "opaque" && !stat.isDirectory();
		const content = isRead ? await readContent(this.#path(name), stat).catch(() => undefined) : undefined;
		if (content) {
			known.held = sight === "ignored" || isSecret(name) ? content : undefined;
			known.entry = `${modeOf(stat)} ${known.held ? this.#snapshots.idOf(content) : await this.#snapshots.put(content)}`;
		} else if (stat.isDirectory()) {
			known.entry = sight === "opaque" ? this.#opaqueFolderEntry(name, stat) : folderEntry(stat);
		}

		this.known.set(name, known);
		this.touched.add(name);
		this.#young.delete(name);
		if (sight === "opaque") this.#opaque.add(name);
		if (sight !== "opaque" || stat.isDirectory() || this.#opaque.size <= MAX_WATCHED_OPAQUE) this.#watched.add(name);
	}

	/** It changes with the names in the folder, but not with the dot files that tools keep making in `node_modules`. */
	#opaqueFolderEntry(name: string, stat: Stats): string {
		const names = listFolder(this.#path(name)).filter((each) => !each.startsWith("."));
		return `${modeOf(stat)} ?${this.#snapshots.idOf(Buffer.from(names.join("/")))}`;
	}

	#forget(name: string): void {
		this.known.delete(name);
		this.touched.add(name);
		this.#watched.delete(name);
		this.#young.delete(name);
	}

	#path(name: string): string {
		return path.join(this.#snapshots.top, name);
	}
}
