// A git index of our own over the files that a checkout had at first. Git hashes and stats them several times faster
// than Node does, and off Pi's thread. It belongs to a bare repository with no filters, so its ids are of the exact bytes.
import { chmodSync, existsSync, mkdirSync, rmSync, utimesSync } from "node:fs";
import path from "node:path";
import { listFolder } from "../../workspace/folders.ts";
import { git, joinNul, splitNul } from "../../workspace/git.ts";
import { isAlive } from "../../workspace/processes.ts";
import { writePrivate } from "../../workspace/records.ts";
import { type Repository, readIndex } from "../repository.ts";

/** Each overrides what the user's own settings may say. */
const SETTINGS = ["fsmonitor=false", "ignoreStat=false", "splitIndex=false", "trustCtime=true", "checkStat=default"];

/** Git reads each file that is not older than its index. The caller looks at such files itself. */
const FAR_FUTURE = new Date("2100-01-01");

export class FileIndex {
	readonly #repository: Repository;
	readonly #gitDir: string;

	/** `folder` is where each process keeps its own. */
	constructor(repository: Repository, folder: string) {
		this.#repository = repository;
		this.#gitDir = path.join(folder, `index-${process.pid}`);
	}

	get exists(): boolean {
		return existsSync(path.join(this.#gitDir, "HEAD"));
	}

	/** Hashes `files` without storing them, and gives their entries. */
	async build(files: string[]): Promise<Map<string, string>> {
		this.#create();
		await this.#git(["update-index", "--add", "--remove", "--info-only", "-z", "--stdin"], joinNul(files));

		const index = path.join(this.#gitDir, "index");
		if (!existsSync(index)) return new Map();
		chmodSync(index, 0o600);
		utimesSync(index, FAR_FUTURE, FAR_FUTURE);
		return readIndex(await this.#git(["ls-files", "-z", "--stage"]));
	}

	/** Git compares times in whole seconds, so it misses a second change within the second of the first. */
	async changed(): Promise<string[]> {
		return splitNul(await this.#git(["diff-files", "-z", "--name-only", "--ignore-submodules=none"]));
	}

	#create(): void {
		const folder = path.dirname(this.#gitDir);
		for (const name of listFolder(folder)) {
			const pid = Number(/^index-(\d+)$/.exec(name)?.[1]);
			if (pid === process.pid || (pid && !isAlive({ pid }))) rmSync(path.join(folder, name), { recursive: true });
		}

		const files = {
			config: `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${this.#repository.hash}\n`,
			"info/attributes": "* -text -filter -ident -working-tree-encoding\n",
			HEAD: "ref: refs/heads/none\n",
		};
		for (const name of ["objects", "refs"]) mkdirSync(path.join(this.#gitDir, name), { recursive: true, mode: 0o700 });
		for (const [name, text] of Object.entries(files)) writePrivate(path.join(this.#gitDir, name), text);
	}

	#git(args: string[], input?: string): Promise<string> {
		const { top } = this.#repository;
		const env = { GIT_DIR: this.#gitDir, GIT_WORK_TREE: top, GIT_INDEX_FILE: path.join(this.#gitDir, "index") };
		return git(top, args, { env, input, config: SETTINGS.map((setting) => `core.${setting}`) });
	}
}
