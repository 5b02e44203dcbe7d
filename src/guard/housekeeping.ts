// `mkdir`, `mv` and `rm` inside the plan and archive folders. They touch documents only, never source or a link, so
// no command of a line can change where a later one's paths lead.
import { lstatSync, readdirSync, statSync } from "node:fs";
import { cp, mkdir, mkdtemp } from "node:fs/promises";
import path from "node:path";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside, realPath, resolvePath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { outsideFolders, writableFolders } from "./plan-files.ts";
import { changesFolder, type SimpleCommand } from "./shell/commands.ts";
import { parseOptions } from "./shell/options.ts";
import { type Finding, write } from "./shell/verdict.ts";
import { type Arg, isInScratch } from "./shell/words.ts";

const SWITCHES = new Map([
	["mkdir", "-p -v --parents --verbose"],
	["mv", "-f -n -v --force --no-clobber --verbose"],
	["rm", "-r -R -f -d -v --recursive --force --dir --verbose"],
	["rmdir", "-v"],
]);
const DOCUMENT = /\.(md|markdown|png|jpe?g|gif|webp|pdf)$|^\.(gitkeep|DS_Store)$/i;

export function isHousekeeping({ name, args }: SimpleCommand): boolean {
	return SWITCHES.has(name) && !args.some(isInScratch);
}

function refuse(rule: string): never {
	throw new GroundworkError("invalid", rule);
}

/** A path that the shell and this module are sure to read alike. */
function spell(cwd: string, { value, text }: Arg): string {
	if (!value) refuse(`changes ${text}, which cannot be known before it runs; name each path in full`);
	// `mkdir -p a/../b` makes `a` on the way.
	if (/(^|\/)\.\.(\/|$)/.test(value.replace(/^(\.\.?\/)+/, ""))) refuse(`has ".." in the middle of ${text}`);
	if (value.startsWith("~") !== text.startsWith("~")) refuse(`changes ${text}, which may or may not start at home`);
	return value.startsWith("~") ? resolvePath(cwd, value) : path.resolve(cwd, value);
}

/** Where the line's housekeeping runs. It may open with one `cd`, which then is certain to take effect. */
function workingFolder(source: string, commands: SimpleCommand[], cwd: string): string {
	const moves = commands.filter(changesFolder);
	if (moves.length === 0) return realPath(cwd);
	const [target] = moves[0]?.args ?? [];
	const opens = source.trimStart().startsWith(`cd ${target?.text} &&`) && !/(^|[^&>])&([^&>]|$)/.test(source);
	const isPlain = target && moves.length === 1 && opens && !/^-|\.\./.test(target.prefix);
	const folder = isPlain && realPath(spell(cwd, target));
	if (!folder || !statSync(folder, { throwIfNoEntry: false })?.isDirectory())
		refuse("changes files after a cd that cannot be followed; give paths from the project's folder");
	return folder;
}

class Chores {
	readonly atRisk = new Set<string>();
	readonly #made = new Set<string>();
	readonly #workspace: Workspace;
	readonly #folders: string[];

	constructor(workspace: Workspace) {
		this.#workspace = workspace;
		this.#folders = writableFolders(workspace);
	}

	add({ name, args }: SimpleCommand, cwd: string): void {
		const { flags, operands } = parseOptions(args, { switches: SWITCHES.get(name) });
		const paths = operands.map((operand) => spell(cwd, operand));
		const target = name === "mv" ? paths.pop() : undefined;
		for (const file of paths) {
			if (name === "mkdir") this.#made.add(this.#place(file, true));
			else this.#take(file);
		}
		for (const file of target ? paths : []) this.#arrive(file, target as string, operands.at(-1));
		const stray = flags.find(({ listed }) => !listed);
		if (stray || operands.length === 0) refuse(`changes files${stray ? ` with ${stray.name}` : ""}`);
	}

	#refuse(file: string, why: string): never {
		refuse(`changes ${displayPath(this.#workspace.root, file)}, which ${why}`);
	}

	#place(file: string, mayBeFolderItself = false): string {
		const real = realPath(file);
		const isAllowed = (folder: string): boolean => isInside(folder, real) || (mayBeFolderItself && folder === real);
		if (!this.#folders.some(isAllowed)) this.#refuse(real, outsideFolders(this.#workspace));
		return real;
	}

	/** Notes a file or a folder that is about to leave its place. */
	#take(file: string): void {
		const real = this.#place(file);
		if (this.#folders.some((folder) => folder === real || isInside(real, folder)))
			this.#refuse(real, "holds all the plans");
		const entry = lstatSync(file, { throwIfNoEntry: false });
		if (!entry) return;
		if (entry.isDirectory()) for (const name of readdirSync(real)) this.#take(path.join(real, name));
		else if (entry.isFile() && DOCUMENT.test(path.basename(real))) this.atRisk.add(real);
		else this.#refuse(file, "is a link, or neither Markdown nor a picture");
	}

	#arrive(source: string, target: string, written?: Arg): void {
		const entry = lstatSync(target, { throwIfNoEntry: false });
		if (entry?.isSymbolicLink()) this.#refuse(target, "is a link");
		const isFolder = this.#made.has(this.#place(target, true)) || entry?.isDirectory() || written?.value?.endsWith("/");
		const file = isFolder ? path.join(target, path.basename(source)) : target;
		if (path.extname(file) !== path.extname(source) && !DOCUMENT.test(file)) this.#refuse(file, "is not Markdown");
		this.#take(file);
	}
}

/** Checks the `chores` among a line's `commands`, and lists the files that they could cost. */
export function planHousekeeping(
	source: string,
	commands: SimpleCommand[],
	chores: SimpleCommand[],
	{ workspace, cwd }: { workspace: Workspace; cwd: string },
): { atRisk: string[]; finding?: Finding } {
	let [current] = chores;
	if (!current) return { atRisk: [] };
	try {
		const folder = workingFolder(source, commands, cwd);
		const plan = new Chores(workspace);
		for (current of chores) plan.add(current, folder);
		return { atRisk: [...plan.atRisk] };
	} catch (error) {
		const rule =
			error instanceof GroundworkError
				? error.message
				: `changes a path that cannot be followed: ${describeError(error)}`;
		return { atRisk: [], finding: { ...write(rule), part: current.part } };
	}
}

export const removedFolder = ({ store }: Workspace): string => path.join(store, "removed");

/** Copies files to a new folder in the project's store, at their paths in the project, and gives that folder. */
export async function keepCopies(workspace: Workspace, files: string[]): Promise<string> {
	const parent = removedFolder(workspace);
	await mkdir(parent, { recursive: true, mode: 0o700 });
	const folder = await mkdtemp(path.join(parent, `${new Date().toISOString().slice(0, 19).replaceAll(":", "")}-`));
	for (const file of files) await cp(file, path.join(folder, displayPath(workspace.root, file)));
	return folder;
}
