// A step may make what no commit holds: it installs a package, or generates an ignored file. With one copy the later steps
// would find that there, so with several it is carried from copy to copy.
import { cpSync, mkdirSync, rmSync } from "node:fs";
import path from "node:path";
import { isLockFile, isManifest } from "../../project/kinds.ts";
import { listFolder } from "../../workspace/folders.ts";
import type { Change } from "../changes.ts";
import { foldersAbove, look } from "../entries.ts";
import { LIST_DIRTY, readDirty } from "../repository.ts";
import { toolFolderAt } from "../tool-folders.ts";
import { findDependencies } from "./belongings.ts";
import type { ProjectCopy } from "./project-copy.ts";

const isRemade = (file: string): boolean => ["cache", "build"].includes(toolFolderAt(file) ?? "");

/** A package is a new name in the folder or, for Python, in its `site-packages`. */
function hasNewPackages(folder: string, since: number): boolean {
	const versions = listFolder(path.join(folder, "lib")).map((name) => path.join(folder, "lib", name, "site-packages"));
	return [folder, ...versions].some((each) => (look(each)?.mtimeMs ?? 0) > since);
}

/** Call it once the `changes` of a step that began at `since` are committed. */
export async function findLeftBehind(copy: ProjectCopy, changes: Change[], since: number): Promise<string[]> {
	const [dirty, dependencies] = await Promise.all([copy.git(LIST_DIRTY).then(readDirty), findDependencies(copy.top)]);
	const inCopy = (name: string): string => path.join(copy.top, name);

	const hasNewNeeds = changes.some((change) => isManifest(change.path) || isLockFile(change.path));
	const installed = dependencies.filter(({ name }) => hasNewNeeds || hasNewPackages(inCopy(name), since));
	const made = changes.filter((change) => !change.staged && (change.unseen || dirty.includes(change.path)));

	const names = new Set([...installed.map(({ name }) => name), ...made.map((change) => change.path)]);
	const isWanted = (name: string): boolean => name !== "." && !isRemade(inCopy(name)) && !!look(inCopy(name));
	return [...names].filter((name) => isWanted(name) && !foldersAbove(name).some((folder) => names.has(folder)));
}

/** Copies what `target` lacks or has an older version of. It removes nothing, so what two steps installed adds up. */
export function copyNewer(source: string, target: string): void {
	const [theirs, ours] = [look(source), look(target)];
	if (!theirs || (theirs.isDirectory() && isRemade(source))) return;

	if (theirs.isDirectory() && (!ours || ours.isDirectory())) {
		mkdirSync(target, { recursive: true });
		for (const name of listFolder(source)) copyNewer(path.join(source, name), path.join(target, name));
	} else if (!ours || theirs.mtimeMs > ours.mtimeMs + 1) {
		rmSync(target, { recursive: true, force: true });
		cpSync(source, target, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
	}
}
