// What a copy gets besides its commit: the installed dependencies, the hooks, and what `.worktreeinclude` lists.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import path from "node:path";
import { isLockFile } from "../../project/kinds.ts";
import { listFolder, removeFolder } from "../../workspace/folders.ts";
import { displayPath, isInside, realPath } from "../../workspace/paths.ts";
import { runProgram } from "../../workspace/programs.ts";
import { isPlainlyTools, type ToolFolder, toolFolderAt } from "../../workspace/tool-folders.ts";
import { foldersAbove, look } from "../entries.ts";
import { listUntracked } from "../repository.ts";
import type { SandboxKind } from "./confinement.ts";
import { hooksFolder, type ProjectCopy } from "./project-copy.ts";

export const INCLUDE_FILE = ".worktreeinclude";

const MAX_ARGUMENTS = 5000;
const MAX_SCRIPT_BYTES = 1 << 16;

export interface Belonging {
	/** Relative to the top. */
	name: string;
	kind: Exclude<ToolFolder, "cache"> | "listed";
}

async function isIgnored(top: string, name: string): Promise<boolean> {
	return (await listUntracked(top, "--ignored", "--exclude-standard", "--", name)).length > 0;
}

export async function findDependencies(top: string, submodules: string[] = []): Promise<Belonging[]> {
	const found: Belonging[] = [];
	for (const folder of ["", ...submodules.filter((name) => existsSync(path.join(top, name, ".git")))]) {
		for (const each of await listUntracked(path.join(top, folder))) {
			const name = path.posix.join(folder, each);
			// A library may ignore its lock file, which still says what is installed.
			const kind = isLockFile(name) ? "dependencies" : toolFolderAt(path.join(top, name));
			if (!kind || kind === "cache") continue;
			if (isPlainlyTools(path.join(top, name)) || (await isIgnored(path.join(top, folder), each)))
				found.push({ name, kind });
		}
	}
	return found;
}

export async function findListed(top: string): Promise<string[]> {
	const file = path.join(top, INCLUDE_FILE);
	return existsSync(file) ? listUntracked(top, "--ignored", `--exclude-from=${file}`) : [];
}

/** Husky, for one, keeps the hooks that git runs in an ignored folder. */
export async function findHooks({ project }: ProjectCopy): Promise<string[]> {
	// Its `.husky/_` only calls the scripts beside it, which may not be committed yet.
	const hooks = (await hooksFolder(project.top)).replace(/[/\\]_$/, "");
	const isInTree = isInside(project.top, hooks) && !isInside(project.commonDir, hooks) && existsSync(hooks);
	return isInTree ? listUntracked(project.top, "--", displayPath(project.top, hooks)) : [];
}

async function findBelongings(copy: ProjectCopy): Promise<Belonging[]> {
	const { top } = copy.project;
	const [dependencies, listed, hooks] = await Promise.all([
		copy.submodules().then((submodules) => findDependencies(top, submodules)),
		findListed(top),
		findHooks(copy),
	]);
	const installed = new Set(dependencies.map(({ name }) => name));
	const others = [...new Set([...listed, ...hooks])].filter(
		(name) => ![name, ...foldersAbove(name)].some((each) => installed.has(each)),
	);
	return [...dependencies, ...others.map((name): Belonging => ({ name, kind: "listed" }))];
}

/** A virtual environment names itself and its editable projects by their absolute paths. */
export function repointEnvironment(folder: string, from: string, to: string): void {
	const inFolder = (parent: string): string[] => listFolder(parent).map((name) => path.join(parent, name));
	const installed = inFolder(path.join(folder, "lib")).flatMap((version) =>
		inFolder(path.join(version, "site-packages")),
	);
	const pointers = installed.filter((file) => /\.(pth|egg-link)$|__editable__[^/]*\.py$/.test(file));

	for (const file of [...inFolder(path.join(folder, "bin")), ...pointers]) {
		const stat = look(file);
		const text = stat?.isFile() && stat.size <= MAX_SCRIPT_BYTES ? readFileSync(file, "utf8") : "";
		if (text.includes(from) && !text.includes("\0"))
			writeFileSync(
				file,
				text.replaceAll(from, () => to),
			);
	}
}

/** `cp` shares the blocks where the file system can, and is several times faster than Node. A folder gets one a core. */
async function copyFast(source: string, target: string): Promise<void> {
	const cp = (cwd: string, names: string[]) =>
		runProgram("cp", ["-a", process.platform === "darwin" ? "-c" : "--reflink=auto", "--", ...names, target], {
			cwd,
		});
	const stat = look(source);
	const names = stat?.isDirectory() ? listFolder(source) : [];
	if (!stat || names.length < 2 || names.length > MAX_ARGUMENTS) return void (await cp(path.dirname(source), [source]));

	mkdirSync(target, { mode: stat.mode });
	const shares = Map.groupBy(names, (_name, index) => index % availableParallelism());
	await Promise.all([...shares.values()].map((share) => cp(source, share)));
}

/** Where the project has `name`. A link that leads out of it is followed, or the copy would write through it. */
export function sourceOf({ project }: ProjectCopy, name: string): string {
	const file = path.join(project.top, name);
	return existsSync(file) && !isInside(project.top, realPath(file)) ? realPath(file) : file;
}

/** Whole or not at all. */
async function copyIn(copy: ProjectCopy, name: string): Promise<void> {
	const [waiting, target] = [path.join(copy.folder, "copying"), path.join(copy.top, name)];
	await removeFolder(waiting);
	await copyFast(sourceOf(copy, name), waiting);
	mkdirSync(path.dirname(target), { recursive: true });
	renameSync(waiting, target);
}

/** The folders of the copy that are layers over the project's. Those cost nothing, however large. */
export interface Layers {
	names: string[];
	/** Called before a new one is made. */
	save(names: string[]): void;
}

/** What the user has added or changed at `name` since it was copied. A file that was changed in the copy stays. */
function findNewer(copy: ProjectCopy, name: string, isUntouched: (name: string) => boolean, depth: number): string[] {
	const [theirs, ours] = [look(sourceOf(copy, name)), look(path.join(copy.top, name))];
	if (!theirs || !ours) return theirs ? [name] : [];
	if (theirs.isFile() && ours.isFile()) return theirs.mtimeMs > ours.mtimeMs && isUntouched(name) ? [name] : [];
	if (!theirs.isDirectory() || !ours.isDirectory() || !depth) return [];
	return listFolder(sourceOf(copy, name)).flatMap((each) => findNewer(copy, `${name}/${each}`, isUntouched, depth - 1));
}

/** Brings what the copy still lacks, or has an older version of. */
export async function bringBelongings(
	copy: ProjectCopy,
	sandbox: SandboxKind,
	layers: Layers,
	isUntouched: (name: string) => boolean,
): Promise<void> {
	const belongings = await findBelongings(copy);
	const inCopy = (name: string): string => path.join(copy.top, name);
	const canBeLayer = ({ name, kind }: Belonging): boolean =>
		sandbox === "layers" && kind !== "listed" && look(sourceOf(copy, name))?.isDirectory() === true;
	copy.exclude(belongings.flatMap(({ name, kind }) => (kind === "listed" ? [] : name)));

	// Where the sandbox no longer works, what was a layer holds only scraps.
	const kept = sandbox === "layers" ? layers.names : [];
	for (const name of layers.names.filter((each) => !kept.includes(each))) await removeFolder(inCopy(name));

	for (const { name, kind } of belongings.filter((each) => look(inCopy(each.name)) && !kept.includes(each.name))) {
		// Two levels find a newly installed package, with a scope too.
		const depth = { listed: Infinity, dependencies: 2, build: 0 }[kind];
		for (const newer of findNewer(copy, name, isUntouched, depth)) await copyIn(copy, newer);
	}

	const missing = belongings.filter(({ name }) => !look(inCopy(name)));
	layers.save([...new Set([...kept, ...missing.filter(canBeLayer).map(({ name }) => name)])]);
	for (const belonging of missing) {
		const { name, kind } = belonging;
		if (canBeLayer(belonging)) mkdirSync(inCopy(name), { recursive: true });
		else if (kind !== "build") await copyIn(copy, name);

		const isEnvironment = existsSync(path.join(inCopy(name), "pyvenv.cfg"));
		if (isEnvironment && sandbox === "none") repointEnvironment(inCopy(name), copy.project.top, copy.top);
	}
}
