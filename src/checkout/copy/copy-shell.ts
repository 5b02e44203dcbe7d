// How commands run in a private copy: in its sandbox or, without one, with the project's path rewritten.
import path from "node:path";
import { removeFolder } from "../../workspace/folders.ts";
import { isInside, realPath } from "../../workspace/paths.ts";
import { endProcess, processesWith } from "../../workspace/processes.ts";
import { runProgram } from "../../workspace/programs.ts";
import type { Place } from "../check.ts";
import { look } from "../entries.ts";
import type { Shell } from "../shell.ts";
import { sourceOf } from "./belongings.ts";
import { type Layer, launcherFor, layerScratch, layersAfter, type SandboxKind } from "./confinement.ts";
import { redirect } from "./redirection.ts";
import type { Worktree } from "./worktree.ts";

/** The variable by which the processes that were started in a copy are known. */
const MARK = "GROUNDWORK_WORKTREE";

/** Prints where the file `$1` really is. To open it for writing puts it into the layer, with its times unchanged. */
const COPY_UP = `file=$(realpath -m -- "$1") && { test -e "$file" || { test -n "$2" && mkdir -p "\${file%/*}"; }; } && {
	true >> "$file"; printf %s "$file"; }`;

export class CopyShell {
	readonly sandbox: SandboxKind;
	readonly place: Place;
	readonly writable: string[];
	readonly #tree: Worktree;
	/** The layers that a command went without, each with the time at which its folder was made. */
	readonly #lifted = new Map<string, number | undefined>();

	/** `root` is the project's, in the user's checkout. */
	constructor(tree: Worktree, sandbox: SandboxKind, options: { root: string; shell: Shell; writable: string[] }) {
		this.#tree = tree;
		this.sandbox = sandbox;
		this.writable = options.writable;
		this.place = { cwd: this.locate(options.root), shell: options.shell };
	}

	get layers(): Layer[] {
		const { copy, record } = this.#tree;
		return record.state.layers.map((name) => ({ name, below: [sourceOf(copy, name)] }));
	}

	/** Those that were started in the copy, and still run. */
	get processes(): number[] {
		return processesWith(`${MARK}=${this.#tree.copy.top}`);
	}

	/** Call it once the copy has its files. */
	async open(): Promise<void> {
		const { project, top } = this.#tree.copy;
		const { env, ...rest } =
			this.sandbox === "none"
				? await redirect([project.top], top, this.place.shell)
				: { env: {}, launcher: (command: string) => this.#launcher(command) };
		this.place.redirection = { ...rest, env: { ...env, [MARK]: top } };
	}

	/** A daemon that was left running would go on serving the copy at the project's path. */
	close(): Promise<void> {
		this.processes.forEach(endProcess);
		return removeFolder(layerScratch(this.#tree.copy));
	}

	/** The place for a command that may also write in `folder`. */
	placeWith(folder: string): Place {
		const launcher = (command: string): string[] => this.#launcher(command, [folder]);
		return this.sandbox === "none"
			? this.place
			: { ...this.place, redirection: { ...this.place.redirection, launcher } };
	}

	/** A path in the user's checkout means its counterpart. */
	locate(file: string): string {
		const { project, runFolder, top } = this.#tree.copy;
		const isInProject = (file === project.top || isInside(project.top, file)) && !isInside(runFolder, file);
		return isInProject ? path.join(top, path.relative(project.top, file)) : file;
	}

	/** A layer is only there in the sandbox, so that is where its links are followed and its file is copied up. */
	async reach(file: string, made?: "made"): Promise<string | undefined> {
		if (!this.layers.some(({ name }) => isInside(this.#inCopy(name), file))) return this.locate(realPath(file));

		const [program = "", ...args] = [...this.#launcher(""), "sh", "-c", COPY_UP, "sh", file, made ?? ""];
		const { stdout } = await runProgram(program, args).catch(() => ({ stdout: "" }));
		return stdout ? this.locate(stdout) : undefined;
	}

	/** Call it after commands. A layer ends if they have really removed its folder. */
	endRemovedLayers(): void {
		const { record } = this.#tree;
		const isRemoved = (name: string): boolean =>
			this.#lifted.has(name) && this.#lifted.get(name) !== look(this.#inCopy(name))?.birthtimeMs;
		if (record.state.layers.some(isRemoved))
			record.note({ layers: record.state.layers.filter((name) => !isRemoved(name)) });
		this.#lifted.clear();
	}

	#launcher(command: string, alsoWritable: string[] = []): string[] {
		const { copy } = this.#tree;
		const all = { copy, cwd: this.place.cwd, layers: this.layers, writable: [...this.writable, ...alsoWritable] };
		const layers = layersAfter(command, all);
		for (const { name } of all.layers.filter((layer) => !layers.includes(layer)))
			this.#lifted.set(name, look(this.#inCopy(name))?.birthtimeMs);
		return launcherFor({ ...all, layers });
	}

	#inCopy(name: string): string {
		return path.join(this.#tree.copy.top, name);
	}
}
