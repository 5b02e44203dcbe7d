// A step may make what no commit holds: it installs a package, or generates an ignored file. With one copy the later steps
// would find that there, so with several it is carried from copy to copy.
import { cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { isLockFile, isManifest } from "../../project/kinds.ts";
import { listFolder } from "../../workspace/folders.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";
import { type Change, isDeliberate } from "../changes.ts";
import { foldersAbove, look } from "../entries.ts";
import type { LeftBehind } from "../outcomes.ts";
import { LIST_DIRTY, readDirty } from "../repository.ts";
import { findDependencies, repointEnvironment } from "./belongings.ts";
import type { SandboxKind } from "./confinement.ts";
import { ProjectCopy } from "./project-copy.ts";
import type { Worktree } from "./worktree.ts";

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
	// A file that the branch has comes by way of the branch alone.
	const isNewAndLeftOut = ({ path: name, from }: Change): boolean => !from && dirty.includes(name);
	const made = changes.filter((change) => !change.staged && (change.unseen || isNewAndLeftOut(change)));

	const names = new Set([...installed.map(({ name }) => name), ...made.map((change) => change.path)]);
	const isWanted = (name: string): boolean => name !== "." && !isRemade(inCopy(name)) && !!look(inCopy(name));
	return [...names].filter((name) => isWanted(name) && !foldersAbove(name).some((folder) => names.has(folder)));
}

/** Copies what `target` lacks or has an older version of. It removes nothing, so what two steps installed adds up. */
function copyNewer(source: string, target: string, isSpared: (file: string) => boolean): void {
	const [theirs, ours] = [look(source), look(target)];
	if (!theirs || (theirs.isDirectory() && isRemade(source))) return;

	if (theirs.isDirectory() && (!ours || ours.isDirectory())) {
		mkdirSync(target, { recursive: true });
		for (const name of listFolder(source)) copyNewer(path.join(source, name), path.join(target, name), isSpared);
	} else if (!ours || (theirs.mtimeMs > ours.mtimeMs + 1 && !isSpared(target))) {
		rmSync(target, { recursive: true, force: true });
		cpSync(source, target, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
	}
}

/** Brings what other copies have left behind since the last call. It is no work of this copy, and replaces none: `own`. */
export function carryHere(
	{ copy, record, number }: Worktree,
	all: LeftBehind[],
	own: Change[],
	sandbox: SandboxKind,
): void {
	const fresh = all.slice(record.state.carried).filter((each) => each.copy !== number);
	if (!fresh.length) return;

	const spared = new Set(own.filter(isDeliberate).map((change) => path.join(copy.top, change.path)));
	record.beginSpan();
	for (const { copy: other, paths } of fresh) {
		const { top } = new ProjectCopy(copy.project, copy.runFolder, other);
		for (const name of paths) {
			const target = path.join(copy.top, name);
			copyNewer(path.join(top, name), target, (file) => spared.has(file));
			if (sandbox === "none" && look(path.join(target, "pyvenv.cfg"))) repointEnvironment(target, top, copy.top);
		}
	}
	record.endSpan();
	record.note({ carried: all.length });
}

/** Those of `names` that a further copy is to be kept for: all but what has been carried to the first, as it is. */
export function withoutCarried(copy: ProjectCopy, names: string[], all: LeftBehind[]): string[] {
	const carried = new Set(all.flatMap(({ paths }) => paths));
	const first = new ProjectCopy(copy.project, copy.runFolder);
	const differs = (name: string): boolean => {
		const [ours, theirs] = [path.join(copy.top, name), path.join(first.top, name)];
		return !!look(ours)?.isFile() && !!look(theirs)?.isFile() && !readFileSync(ours).equals(readFileSync(theirs));
	};
	return names.filter((name) => ![name, ...foldersAbove(name)].some((each) => carried.has(each)) || differs(name));
}
