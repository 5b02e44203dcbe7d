// Checkpoints of the work tree, as git trees. They go through a copy of the index into an object store of our own,
// so the user's index, stash, branch and objects are never touched.
import { randomUUID } from "node:crypto";
import {
	chmodSync,
	cpSync,
	existsSync,
	lstatSync,
	mkdirSync,
	readdirSync,
	readFileSync,
	rmdirSync,
	rmSync,
	type Stats,
	statSync,
} from "node:fs";
import path from "node:path";
import { GroundworkError } from "../workspace/errors.ts";
import { type GitOptions, git, splitNul } from "../workspace/git.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Change, readChanges } from "./changes.ts";
import { type DiffLine, readPatch } from "./patch.ts";

export interface Checkpoint {
	tree: string;
	at: number;
}

/** Untracked files above this size, data sets mostly, are left out. */
const MAX_UNTRACKED_BYTES = 20 * 1024 * 1024;
const MAX_TEXT_LINES = 1_000_000;
/** File times come from a coarser clock than `Date.now()`. */
const CLOCK_SLACK_MS = 20;

/** By project: the top, the index and the objects of its repo. Starting git from Pi costs as much as its work does. */
const places = new Map<string, string[]>();

/** The last checkpoint taken. Most find nothing new, and two of their four git calls can then be saved. */
let latest: { store: string; look: string; tree: string } | undefined;

/** Differs whenever a file does. Where times are whole seconds they cannot promise that, so it always differs. */
function stamp(stat: Stats | undefined): string {
	return stat ? `${stat.ino} ${stat.size} ${stat.ctimeMs % 1000 ? stat.ctimeMs : randomUUID()}` : "";
}

export type IndexedGit = (args: string[], input?: string) => Promise<string>;

export class Checkpoints {
	readonly top: string;
	readonly #objects: string;
	readonly #index: string;
	readonly #store: string;
	readonly #env: GitOptions["env"];

	private constructor(workspace: Workspace, [top = "", index = "", objects = ""]: string[]) {
		this.top = top;
		this.#objects = path.resolve(workspace.root, objects);
		this.#index = path.resolve(workspace.root, index);
		this.#store = path.join(workspace.store, "checkpoints");
		this.#env = { GIT_OBJECT_DIRECTORY: path.join(this.#store, "objects") };

		// Git may be reading this list at any moment, for another checkpoint.
		const [alternates, list] = [path.join(this.#store, "objects", "info", "alternates"), `${this.#objects}\n`];
		mkdirSync(path.dirname(alternates), { recursive: true, mode: 0o700 });
		if (!existsSync(alternates) || readFileSync(alternates, "utf8") !== list) writeAtomic(alternates, list);
	}

	/** Undefined outside git. */
	static async open(workspace: Workspace): Promise<Checkpoints | undefined> {
		const args = ["rev-parse", "--show-toplevel", "--git-path", "index", "--git-path", "objects"];
		const known = places.get(workspace.root);
		const found =
			known && existsSync(path.resolve(workspace.root, known[1] ?? ""))
				? known
				: (await git(workspace.root, args).catch(() => undefined))?.split("\n");
		if (found) places.set(workspace.root, found);
		return found && new Checkpoints(workspace, found);
	}

	/** Runs `work` with git on a scratch index that starts as the user's, or empty. */
	async withIndex<T>(start: "user" | "empty", work: (run: IndexedGit, index: string) => Promise<T>): Promise<T> {
		const index = path.join(this.#store, `index-${randomUUID()}`);
		// Git trusts cached file times only if they are older than the index's own.
		if (start === "user" && existsSync(this.#index)) cpSync(this.#index, index, { preserveTimestamps: true });
		const env = { ...this.#env, GIT_INDEX_FILE: index };
		try {
			return await work((args, input) => git(this.top, args, { env, input }), index);
		} finally {
			rmSync(index, { force: true });
		}
	}

	/** Changes to the file `except` are left out. */
	take(except?: string): Promise<Checkpoint> {
		const at = Date.now();
		const indexStamp = stamp(statSync(this.#index, { throwIfNoEntry: false }));
		return this.withIndex("user", async (run) => {
			const [changed = [], untracked = []] = (
				await Promise.all([
					run(["diff-files", "-z", "--name-only", "--ignore-submodules"]),
					run(["ls-files", "-z", "-o", "--exclude-standard"]),
				])
			).map(splitNul);
			const files = [
				...changed,
				...untracked.filter((name) => !name.endsWith("/") && (this.#stat(name)?.size ?? 0) <= MAX_UNTRACKED_BYTES),
			].filter((name) => path.join(this.top, name) !== except);
			const look = [indexStamp, ...files.map((name) => `${name} ${stamp(this.#stat(name))}`)].join("\0");
			if (latest?.look === look && latest.store === this.#store) return { tree: latest.tree, at };
			if (files.length)
				await run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], `${files.join("\0")}\0`);
			latest = { store: this.#store, look, tree: (await run(["write-tree"])).trim() };
			return { tree: latest.tree, at };
		});
	}

	async between(before: Checkpoint, after: Checkpoint): Promise<Change[]> {
		if (before.tree === after.tree) return [];
		const raw = await git(this.top, ["diff-tree", "-r", "-z", "--ignore-submodules", before.tree, after.tree], {
			env: this.#env,
		});
		// An edit to .gitignore makes files appear and vanish that nobody touched. Undo must not delete those.
		const untouched = ({ path: name }: Change): boolean =>
			(this.#stat(name)?.ctimeMs ?? Infinity) < before.at - CLOCK_SLACK_MS;
		return readChanges(raw).filter((change) => (change.from && change.to) || !untouched(change));
	}

	async patch(changes: Change[], ...flags: string[]): Promise<string> {
		const trees = await Promise.all(
			(["from", "to"] as const).map((side) =>
				this.#withSide(changes, side, async (run) => (await run(["write-tree"])).trim()),
			),
		);
		return git(this.top, ["diff-tree", "-p", ...flags, ...trees], { env: this.#env });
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

	/** Writes the work tree, as git sees it, into the empty `folder`, with the changes `without` taken back. */
	async copyTo(folder: string, without: Change[]): Promise<void> {
		const { tree } = await this.take();
		await this.withIndex("empty", async (run) => {
			await run(["read-tree", tree]);
			const removed = `0 ${"0".repeat(tree.length)}`;
			const entries = without.map(({ path: name, from = removed }) => `${from}\t${name}\0`);
			await run(["update-index", "-z", "--index-info"], entries.join(""));
			await run(["checkout-index", "--all", `--prefix=${folder}/`]);
		});
	}

	/** Puts the files back as they were. Refuses, changing nothing, if that would lose anyone's later edit. */
	async revert(changes: Change[]): Promise<void> {
		const edited = await this.#withSide(changes, "to", async (run) => {
			await run(["update-index", "-q", "--refresh"]);
			return splitNul(await run(["diff-files", "-z", "--name-only"]));
		});
		const remade = ({ path: name, to }: Change): boolean => !to && this.#stat(name)?.isDirectory() === false;
		const lost = [
			...edited,
			...changes.filter((change) => change.mixed || remade(change)).map((change) => change.path),
		];
		if (lost.length) {
			const names = [...new Set(lost)].slice(0, 5).join(", ");
			throw new GroundworkError(
				"conflict",
				`Nothing was undone: ${names} changed since, and undo would lose that edit.`,
			);
		}
		const modes = changes.map(({ path: name, from, to }) =>
			from?.slice(0, 6) === to?.slice(0, 6) ? this.#stat(name) : undefined,
		);
		for (const change of changes) if (!change.from) this.#remove(path.join(this.top, change.path));
		await this.#withSide(changes, "from", (run) => run(["checkout-index", "--all", "--force"]));
		// Git knows only the executable bit; a private file stays private.
		for (const [position, change] of changes.entries()) {
			if (modes[position]?.isFile()) chmodSync(path.join(this.top, change.path), modes[position].mode);
		}
	}

	/** Gives the repo itself the blobs that only our store has. They are loose there, as nothing ever packs it. */
	shareBlobs(blobs: string[]): void {
		for (const name of blobs.map((blob) => path.join(blob.slice(0, 2), blob.slice(2)))) {
			const own = path.join(this.#store, "objects", name);
			if (existsSync(own)) cpSync(own, path.join(this.#objects, name), { force: false });
		}
	}

	/** Removes a file and, as git does, the folders that this leaves empty. */
	#remove(file: string): void {
		rmSync(file, { force: true });
		const isEmpty = (folder: string): boolean => existsSync(folder) && !readdirSync(folder).length;
		for (let folder = path.dirname(file); folder !== process.cwd() && isEmpty(folder); folder = path.dirname(folder))
			rmdirSync(folder);
	}

	#withSide<T>(changes: Change[], side: "from" | "to", work: (run: IndexedGit) => Promise<T>): Promise<T> {
		return this.withIndex("empty", async (run) => {
			const entries = changes.map((change) => (change[side] ? `${change[side]}\t${change.path}\0` : ""));
			await run(["update-index", "-z", "--index-info"], entries.join(""));
			return work(run);
		});
	}

	#stat(name: string): Stats | undefined {
		try {
			return lstatSync(path.join(this.top, name));
		} catch {
			return undefined;
		}
	}
}
