// The contents that a run has recorded, as git blobs in a folder of its own. Git can read them together with the
// repository's objects, for diffs and merges, but nothing here writes to the repository unless `share` is called.
import { createHash, randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, type Stats } from "node:fs";
import { readFile, readlink, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { deflate, deflateSync, inflate, inflateSync } from "node:zlib";
import { listFolder } from "../../workspace/folders.ts";
import { type GitOptions, git, gitBytes } from "../../workspace/git.ts";
import { writePrivate } from "../../workspace/records.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Change, isWork } from "../changes.ts";
import { asGitEntry, isUnrecorded } from "../entries.ts";
import { type DiffLine, readPatch } from "../patch.ts";
import { findRepository, indexInfo, type Repository, SET_ENTRIES } from "../repository.ts";

const MAX_TEXT_LINES = 1_000_000;
/** To hand so little to another thread takes longer than the work. */
const SMALL_BYTES = 1 << 16;

/** The name of their folder, in that of a run. */
export const SNAPSHOTS = "snapshots";
export const snapshotsFolder = (runFolder: string): string => path.join(runFolder, SNAPSHOTS);

/** Version 1 kept the snapshots of a project's own checkout in the project's store, and a worktree's with its run. */
export const checkpointsFolder = (store: string): string => path.join(store, "checkpoints");

/** A link's content is its target. */
export function readContent(file: string, stat: Stats): Promise<Buffer> {
	return stat.isSymbolicLink() ? readlink(file, "buffer") : readFile(file);
}

/** Reads the output of `cat-file --batch`. What is missing is left out. */
function readBatch(output: Buffer): Map<string, Buffer> {
	const blobs = new Map<string, Buffer>();
	for (let at = 0; at < output.length; ) {
		const start = output.indexOf("\n", at) + 1;
		const [id = "", , size] = output.toString("latin1", at, start - 1).split(" ");
		if (size !== undefined) blobs.set(id, output.subarray(start, start + Number(size)));
		at = size === undefined ? start : start + Number(size) + 1;
	}
	return blobs;
}

export class Snapshots {
	readonly repository: Repository;
	readonly top: string;
	readonly folder: string;
	readonly #objects: string;
	readonly #borrowed: string[];

	constructor(repository: Repository, folder: string, older: string[] = []) {
		this.repository = repository;
		this.top = repository.top;
		this.folder = folder;
		this.#objects = path.join(folder, "objects");
		this.#borrowed = [repository.objects, ...older.filter(existsSync)];
	}

	/** Those of the run whose folder is given, in its checkout `workspace`. They can read the `other` ones too. Undefined outside git. */
	static async open(workspace: Workspace, runFolder: string, other?: Snapshots): Promise<Snapshots | undefined> {
		const repository = await findRepository(workspace.root);
		const older = [path.join(checkpointsFolder(workspace.store), "objects"), ...(other ? [other.#objects] : [])];
		if (other) mkdirSync(other.#objects, { recursive: true, mode: 0o700 });
		return repository && new Snapshots(repository, snapshotsFolder(runFolder), older);
	}

	idOf(content: Buffer): string {
		return createHash(this.repository.hash).update(`blob ${content.length}\0`).update(content).digest("hex");
	}

	/** Whether the blob is here, and not merely in the repository. */
	has(id: string): boolean {
		return existsSync(this.#fileOf(id));
	}

	/** Gives its id. */
	async put(content: Buffer): Promise<string> {
		const id = this.idOf(content);
		if (this.has(id)) return id;

		const object = Buffer.concat([Buffer.from(`blob ${content.length}\0`), content]);
		const options = { level: 1 };
		const packed =
			object.length < SMALL_BYTES ? deflateSync(object, options) : await promisify(deflate)(object, options);
		mkdirSync(path.dirname(this.#fileOf(id)), { recursive: true, mode: 0o700 });
		await this.withScratch(async (file) => {
			await writeFile(file, packed, { mode: 0o600 });
			renameSync(file, this.#fileOf(id));
		});
		return id;
	}

	/** Undefined if it is neither here nor in the repository. */
	async read(id: string): Promise<Buffer | undefined> {
		if (!this.has(id)) return (await this.#fetch([id], this.top)).get(id);
		const packed = readFileSync(this.#fileOf(id));
		const object = packed.length < SMALL_BYTES ? inflateSync(packed) : await promisify(inflate)(packed);
		return object.subarray(object.indexOf(0) + 1);
	}

	/** Copies blobs here from the repository at `top`, whose garbage collection may drop them. Gives those it lacks. */
	async keep(ids: string[], top: string = this.top): Promise<string[]> {
		const wanted = [...new Set(ids)].filter((id) => !this.has(id));
		for (const content of wanted.length ? (await this.#fetch(wanted, top)).values() : []) await this.put(content);
		return wanted.filter((id) => !this.has(id));
	}

	/** Removes all else that is here. */
	keepOnly(ids: Set<string>): void {
		const others = listFolder(this.folder).filter((name) => name !== "objects");
		const objects = listFolder(this.#objects)
			.flatMap((start) => listFolder(path.join(this.#objects, start)).map((rest) => start + rest))
			.filter((id) => /^[\da-f]+$/.test(id) && !ids.has(id));
		for (const name of others) rmSync(path.join(this.folder, name), { recursive: true, force: true });
		for (const id of objects) rmSync(this.#fileOf(id), { force: true });
	}

	/** Gives blobs to the repository at `top`. */
	async share(ids: string[], top: string = this.top): Promise<void> {
		if (!ids.length) return;
		const input = ids.map((id) => `${id}\n`).join("");
		const pack = await gitBytes(this.top, ["pack-objects", "--quiet", "--stdout"], this.#options({ input }));
		await git(top, ["unpack-objects", "-q"], { input: pack });
	}

	/** Runs git in the repository. What it writes goes here. */
	git(args: string[], options?: GitOptions): Promise<string> {
		return git(this.top, args, this.#options(options));
	}

	/** Calls `work` with a path that is removed afterwards. */
	async withScratch<T>(work: (file: string) => Promise<T>): Promise<T> {
		const file = path.join(this.folder, `scratch-${randomUUID()}`);
		mkdirSync(this.folder, { recursive: true, mode: 0o700 });
		try {
			return await work(file);
		} finally {
			rmSync(file, { recursive: true, force: true });
		}
	}

	/** Of the changes that a commit could hold. A file that was not recorded before shows as new. */
	async patch(changes: Change[], ...flags: string[]): Promise<string> {
		const shown = changes.filter((change) => isWork(change) && !isUnrecorded(change.to));
		const trees = await Promise.all([this.#treeOf(shown, "from"), this.#treeOf(shown, "to")]);
		return this.git(["diff-tree", "-p", ...flags, ...trees]);
	}

	/** What each file held before and after, by its path. A side is empty where there is no file, or no text. */
	async texts(changes: Change[]): Promise<Map<string, { before: string; after: string }>> {
		const sides = (lines: DiffLine[], without: DiffLine["kind"]): string =>
			lines.flatMap(({ kind, text }) => (kind === "hunk" || kind === without ? [] : `${text}\n`)).join("");
		const files = changes.length ? readPatch(await this.patch(changes, `--unified=${MAX_TEXT_LINES}`)) : [];
		return new Map(
			files.map(({ path: name, lines }) => [name, { before: sides(lines, "added"), after: sides(lines, "removed") }]),
		);
	}

	#treeOf(changes: Change[], side: "from" | "to"): Promise<string> {
		const entries = changes.map((change): [string, string?] => [change.path, asGitEntry(change[side])]);
		return this.withScratch(async (index) => {
			const env = { GIT_INDEX_FILE: index };
			await this.git(SET_ENTRIES, { env, input: indexInfo(this.repository, entries) });
			return (await this.git(["write-tree"], { env })).trim();
		});
	}

	async #fetch(ids: string[], top: string): Promise<Map<string, Buffer>> {
		const input = ids.map((id) => `${id}\n`).join("");
		return readBatch(
			await gitBytes(top, ["cat-file", "--batch"], top === this.top ? this.#options({ input }) : { input }),
		);
	}

	#options({ env, config = [], ...options }: GitOptions = {}): GitOptions {
		// Git may be reading this list at any moment, so it is written only if it is wrong.
		const [file, list] = [path.join(this.#objects, "info", "alternates"), `${this.#borrowed.join("\n")}\n`];
		if (!existsSync(file) || readFileSync(file, "utf8") !== list) writePrivate(file, list);
		return {
			...options,
			env: { GIT_OBJECT_DIRECTORY: this.#objects, ...env },
			config: ["core.sharedRepository=0600", "core.splitIndex=false", ...config],
		};
	}

	#fileOf(id: string): string {
		return path.join(this.#objects, id.slice(0, 2), id.slice(2));
	}
}
