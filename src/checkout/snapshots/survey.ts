// Decides which paths of a checkout are recorded: all that git sees, in submodules too, and as much of what it ignores as
// is small. A large ignored folder counts as one unrecorded thing, and the caches of tools not at all.
import type { Stats } from "node:fs";
import path from "node:path";
import { setImmediate as yieldToOthers } from "node:timers/promises";
import { isSecret } from "../../project/secrets.ts";
import { listFolder } from "../../workspace/folders.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";
import { foldersAbove, look } from "../entries.ts";
import { listIgnored, listVisible } from "../repository.ts";

const MIB = 1 << 20;
/** Files above the first size are recorded smallest first, up to the second each and the third in all. */
const [LARGE_BYTES, MAX_FILE_BYTES, MAX_LARGE_BYTES] = [MIB, 100 * MIB, 512 * MIB];
/** What git ignores is held in memory and looked at before each tool, so there is less room for it. */
const [MAX_IGNORED_FILES, MAX_IGNORED_BYTES, MAX_IN_IGNORED_FOLDER] = [1000, 32 * MIB, 200];
const MAX_SEARCHED = 100_000;
const MAX_PATHSPECS = 100;
const LOOKS_BETWEEN_YIELDS = 2000;

/** `inner` is in a submodule or another repository. An `opaque` path is there, and no more is known of it. */
export type Sight = "visible" | "inner" | "ignored" | "opaque";

export interface Found {
	name: string;
	stat: Stats;
	sight: Sight;
}

/** The files among `files` that are too large to record. */
export function tooLarge<T extends { stat: Stats }>(files: T[]): Set<T> {
	const large = files.filter(({ stat }) => stat.size > LARGE_BYTES).sort((a, b) => a.stat.size - b.stat.size);
	let total = 0;
	return new Set(
		large.filter(({ stat }) => {
			total += stat.size;
			return stat.size > MAX_FILE_BYTES || total > MAX_LARGE_BYTES;
		}),
	);
}

/** The paths in `folder`, which is "" for the top. Empty if it cannot be read. */
export function namesIn(top: string, folder: string): string[] {
	return listFolder(path.join(top, folder)).flatMap((name) => (name === ".git" ? [] : path.posix.join(folder, name)));
}

/** The large ignored folders in which a file other than those `known` was written between two times. */
export async function findUnwatchedChanges(
	top: string,
	[from, until]: [number, number],
	known: Set<string>,
): Promise<string[]> {
	const changed: string[] = [];
	for (const folder of await listIgnored(top)) {
		const queue = [folder];
		let hasChanged = false;
		for (const name of queue) {
			const stat = look(path.join(top, name));
			if (stat?.isDirectory() && queue.length < MAX_SEARCHED && !toolFolderAt(path.join(top, name)))
				for (const inside of namesIn(top, name)) queue.push(inside);
			hasChanged ||= !!stat?.isFile() && from <= stat.ctimeMs && stat.ctimeMs <= until && !known.has(name);
		}
		if (hasChanged && queue.length > MAX_IN_IGNORED_FOLDER) changed.push(`${folder}/`);
	}
	return changed;
}

export class Survey {
	/** The folders of the submodules and other repositories inside. */
	readonly innerRepositories = new Set<string>();
	readonly #top: string;
	readonly #room = { files: MAX_IGNORED_FILES, bytes: MAX_IGNORED_BYTES };

	constructor(top: string) {
		this.#top = top;
	}

	/** How git sees the files at or below `names`, and the folders that hold them. What is missing is ignored. */
	async sightsOf(names?: string[]): Promise<Map<string, Sight>> {
		const isInner = (name: string): boolean => foldersAbove(name).some((folder) => this.innerRepositories.has(folder));
		const canNarrow = names && names.length <= MAX_PATHSPECS && !names.some(isInner);
		const { files, innerFiles, innerRepositories } = await listVisible(this.#top, canNarrow ? names : []);
		for (const folder of innerRepositories) this.innerRepositories.add(folder);

		const sights = new Map<string, Sight>();
		for (const name of innerFiles) sights.set(name, "inner");
		for (const name of files) sights.set(name, "visible");
		for (const folder of new Set([...sights.keys()].map(path.posix.dirname)))
			for (const name of [folder, ...foldersAbove(folder)]) if (!sights.has(name)) sights.set(name, "visible");
		return sights;
	}

	/** All that is to be recorded at or below `names`. */
	async explore(names: string[]): Promise<Found[]> {
		const sights = await this.sightsOf(names);
		const found: Found[] = [];
		const ignored: Found[][] = [];

		const queue = [...names];
		for (const [count, name] of queue.entries()) {
			if (count % LOOKS_BETWEEN_YIELDS === 0) await yieldToOthers();
			const [stat, sight] = [look(path.join(this.#top, name)), sights.get(name)];
			if (stat && sight) found.push({ name, stat, sight });
			else if (stat) ignored.push(this.#exploreIgnored(name, stat));
			if (sight && stat?.isDirectory()) for (const inside of namesIn(this.#top, name)) queue.push(inside);
		}

		const rank = (group: Found[]): number => (isSecret(group[0]?.name ?? "") ? 0 : group.length);
		const fitted = ignored.sort((a, b) => rank(a) - rank(b)).flatMap((group) => this.#fit(group));
		for (const each of tooLarge(found)) each.sight = "opaque";
		return found.concat(fitted);
	}

	/** The path itself comes first. */
	#exploreIgnored(name: string, stat: Stats): Found[] {
		const opaque: Found[] = [{ name, stat, sight: "opaque" }];
		const tool = toolFolderAt(path.join(this.#top, name));
		if (tool) return tool === "dependencies" ? opaque : [];

		const group: Found[] = [{ name, stat, sight: stat.size > LARGE_BYTES ? "opaque" : "ignored" }];
		for (const inside of stat.isDirectory() ? namesIn(this.#top, name) : []) {
			const inner = look(path.join(this.#top, inside));
			if (inner) group.push(...this.#exploreIgnored(inside, inner));
			if (group.length > MAX_IN_IGNORED_FOLDER) return opaque;
		}
		return group;
	}

	#fit(group: Found[]): Found[] {
		const files = group.filter(({ stat, sight }) => sight === "ignored" && !stat.isDirectory());
		const bytes = files.reduce((sum, { stat }) => sum + stat.size, 0);
		if (files.length > this.#room.files || bytes > this.#room.bytes)
			return group.slice(0, 1).map((first) => ({ ...first, sight: "opaque" }));

		this.#room.files -= files.length;
		this.#room.bytes -= bytes;
		return group;
	}
}
