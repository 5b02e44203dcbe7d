// Changes many files at once, or none. All that needs room on the disk comes first: each new file is written beside its
// place. Then the old files are renamed aside and the new ones into place, which renames can take back.
//
//   prepare → place → (the caller records that it is done) → finish
//
// `rollBack` and `finish` need only the moves, so another process can call them after a crash, any number of times.
import { chmodSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { GroundworkError } from "../../workspace/errors.ts";
import { type Change, reversed } from "../changes.ts";
import { foldersAbove, idIn, isFolder, isLink, look, modeOf, permissionsIn } from "../entries.ts";
import { restage } from "./staged.ts";
import { readContent, type Snapshots } from "./store.ts";

const PREFIX = ".groundwork-swap-";

interface Move extends Change {
	file: string;
	/** Where the new file waits, and where the old one goes. */
	fresh: string;
	aside: string;
}

const isFile = (entry?: string): entry is string => entry !== undefined && !isFolder(entry);

export class Swap {
	readonly #snapshots: Snapshots;
	/** A folder comes before what is in it. */
	readonly #moves: Move[];
	readonly #staged: Change[];

	/** `key` tells this swap's files from any other's. */
	constructor(snapshots: Snapshots, changes: Change[], key: string) {
		const moves = changes.filter(({ staged }) => !staged).sort((a, b) => (a.path < b.path ? -1 : 1));
		const comesOrGoes = new Set(moves.flatMap(({ path, from, to }) => (isFolder(from) && isFolder(to) ? [] : path)));

		this.#snapshots = snapshots;
		this.#staged = changes.filter(({ staged }) => staged);
		this.#moves = moves.map((move, index) => {
			const steady = foldersAbove(move.path).find(
				(name) => ![name, ...foldersAbove(name)].some((each) => comesOrGoes.has(each)),
			);
			const stem = path.join(snapshots.top, steady ?? "", `${PREFIX}${key}-${index}`);
			return { ...move, file: path.join(snapshots.top, move.path), fresh: `${stem}.new`, aside: `${stem}.old` };
		});
	}

	async prepare(): Promise<void> {
		for (const { path: name, to, fresh } of this.#moves) {
			if (!isFile(to)) continue;
			const content = await this.#snapshots.read(idIn(to));
			if (!content) throw new GroundworkError("not-found", `the snapshot of ${name} is no longer stored`);

			if (isLink(to)) {
				symlinkSync(content, fresh);
			} else {
				writeFileSync(fresh, content, { mode: 0o600, flag: "wx", flush: true });
				chmodSync(fresh, permissionsIn(to));
			}
		}
	}

	async place(): Promise<void> {
		const moves = this.#moves;
		for (const { file, aside } of moves.filter(({ from }) => isFile(from))) renameSync(file, aside);
		this.#moveFolders(moves);
		for (const { path: name, file, fresh } of moves.filter(({ to }) => isFile(to))) {
			if (look(file)) throw new GroundworkError("conflict", `something else is at ${name} now`);
			renameSync(fresh, file);
		}

		// Once a file is aside no editor can reach it, so a save up to that very moment is noticed.
		for (const { path: name, from, aside } of moves)
			if (isFile(from) && !(await this.#holds(aside, from)))
				throw new GroundworkError("conflict", `${name} was saved just now`);
		await restage(this.#snapshots, this.#staged);
	}

	/** Puts all back. If a file has been edited since a crash, the old one is left beside it as `<name>.before-undo`. */
	async rollBack(): Promise<void> {
		const moves = this.#moves;
		for (const { file, from, to, fresh, aside } of moves) {
			const wasPlaced = isFile(to) && !look(fresh) && (!isFile(from) || look(aside));
			if (wasPlaced && (await this.#holds(file, to))) rmSync(file);
			rmSync(fresh, { force: true });
		}
		this.#moveFolders(moves.map((move) => ({ ...move, ...reversed(move) })));
		for (const { file, aside } of moves) if (look(aside)) renameSync(aside, look(file) ? `${file}.before-undo` : file);
		await restage(this.#snapshots, this.#staged.map(reversed));
	}

	finish(): void {
		for (const { aside } of this.#moves) rmSync(aside, { force: true });
	}

	/** A folder that still has files, such as a cache that nobody recorded, stays. */
	#moveFolders(moves: Move[]): void {
		for (const { file, from, to } of moves.toReversed())
			if (isFolder(from) && !isFolder(to) && look(file)?.isDirectory() && !readdirSync(file).length) rmdirSync(file);
		for (const { file, to = "" } of moves.filter((move) => isFolder(move.to))) {
			if (!look(file)) mkdirSync(file);
			if (look(file)?.isDirectory()) chmodSync(file, permissionsIn(to));
		}
	}

	async #holds(file: string, entry: string): Promise<boolean> {
		const stat = look(file);
		if (!stat || stat.isDirectory()) return false;
		return `${modeOf(stat)} ${this.#snapshots.idOf(await readContent(file, stat))}` === entry;
	}
}
