// A throwaway copy of a checkout, in which a check is tried, or a commit's hooks are run, without touching the original.
import { chmodSync, constants, cpSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { listFolder, removeFolder } from "../../workspace/folders.ts";
import { isAlive } from "../../workspace/processes.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";
import { type Change, isWork } from "../changes.ts";
import type { Place } from "../check.ts";
import { blobIn, foldersAbove, isLink, look, permissionsIn } from "../entries.ts";
import { listIgnored, listVisible, type Repository } from "../repository.ts";
import type { Snapshots } from "../snapshots/store.ts";
import { tooLarge } from "../snapshots/survey.ts";
import { findDependencies, findHooks, findListed } from "./belongings.ts";
import { type Layer, launcherFor, layersAfter, sandboxKind } from "./confinement.ts";
import { type Head, headOf, ProjectCopy } from "./project-copy.ts";
import { redirect } from "./redirection.ts";
import { type SetUp, setUp } from "./set-up.ts";

const PREFIX = "groundwork-copy-";
/** Tools write to these among the dependencies, and would do so through a link. */
const CACHES = /^\.(cache|tmp|vite)/;
const MAX_IGNORED_BYTES = 1 << 20;

/** What is copied: the user's checkout of `project`, or a private copy of it. */
export interface Original {
	project: Repository;
	place: Place;
	/** For unattended work: what its commands may write, besides the copy and the caches of tools. */
	writable?: string[];
	/** For a private copy: its top, its last commit and its layers. */
	copy?: { top: string; head: Head; layers: Layer[] };
}

/** Writes the files of a scratch copy. `from` is the top of the original. */
export type Fill = (copy: ProjectCopy, from: string) => Promise<void>;

function copyPath(from: string, to: string): void {
	cpSync(from, to, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
}

async function writeEntry(snapshots: Snapshots, file: string, entry: string): Promise<void> {
	const id = blobIn(entry);
	const content = id && (await snapshots.read(id));
	if (!content) return;
	mkdirSync(path.dirname(file), { recursive: true });
	if (isLink(entry)) return symlinkSync(content, file);
	writeFileSync(file, content);
	chmodSync(file, permissionsIn(entry));
}

/** The files that git sees, as they are now, or as they were `before` some changes. */
export function asItIs(before?: { snapshots: Snapshots; changes: Change[] }): Fill {
	return async (copy, from) => {
		const takenBack = before?.changes.filter(isWork) ?? [];
		const skipped = new Set(takenBack.map((change) => change.path));
		const { files, innerFiles } = await listVisible(from);
		const present = [...new Set([...files, ...innerFiles])].flatMap((name) => {
			const stat = skipped.has(name) ? undefined : look(path.join(from, name));
			return stat && !stat.isDirectory() ? { name, stat } : [];
		});

		const large = tooLarge(present);
		for (const file of present)
			if (!large.has(file)) copyPath(path.join(from, file.name), path.join(copy.top, file.name));
		for (const { path: name, from: entry } of takenBack)
			if (before && entry) await writeEntry(before.snapshots, path.join(copy.top, name), entry);
		await copy.git(["reset", "--quiet"]);
	};
}

/** The files of `tree`, prepared as those of a private copy are. `root` is the project's, in the user's checkout. */
export function asCommit(tree: string, preparation?: SetUp & { root: string }): Fill {
	return async (copy, from) => {
		await copy.checkOut(tree);
		if (preparation) await setUp(path.join(copy.top, path.relative(from, preparation.root)), preparation);
		for (const name of await findListed(from))
			if (!look(path.join(copy.top, name)) && !toolFolderAt(path.join(from, name)))
				copyPath(path.join(from, name), path.join(copy.top, name));
	};
}

/** Of what git ignores: the hooks, and small files such as `.env`. Build output is made afresh. */
async function bringIgnored(copy: ProjectCopy, from: string): Promise<void> {
	const isSmallFile = (name: string): boolean => {
		const stat = look(path.join(from, name));
		return stat !== undefined && !stat.isDirectory() && stat.size <= MAX_IGNORED_BYTES;
	};
	const [ignored, hooks] = await Promise.all([listIgnored(from), findHooks(copy)]);
	// The rule that ignores one may not be committed yet.
	const names = [...ignored.filter(isSmallFile), ...hooks];
	copy.exclude(names);
	for (const name of names)
		if (look(path.join(from, name)) && !look(path.join(copy.top, name)))
			copyPath(path.join(from, name), path.join(copy.top, name));
}

/** As layers or else as links, entry by entry: an installer that empties the folder then removes only links. */
async function bringDependencies(copy: ProjectCopy, { copy: outer }: Original, canLayer: boolean): Promise<Layer[]> {
	const from = outer?.top ?? copy.project.top;
	const layers: Layer[] = [];
	for (const { name, kind } of await findDependencies(from)) {
		const [source, target] = [path.join(from, name), path.join(copy.top, name)];
		if (look(target) || (kind === "build" && !canLayer)) continue;
		if (foldersAbove(name).some((folder) => look(path.join(copy.top, folder))?.isDirectory() === false)) continue;

		copy.exclude([name]);
		if (!look(source)?.isDirectory()) {
			copyPath(source, target);
			continue;
		}
		mkdirSync(target, { recursive: true });
		if (canLayer)
			layers.push({ name, below: [...(outer?.layers.find((layer) => layer.name === name)?.below ?? []), source] });
		for (const entry of canLayer ? [] : readdirSync(source).filter((each) => !CACHES.test(each)))
			symlinkSync(path.join(source, entry), path.join(target, entry), "junction");
	}
	return layers;
}

/** The copies of processes that were killed. */
export function abandonedCopies(): string[] {
	const isAbandoned = (name: string): boolean => {
		const pid = Number(new RegExp(`^${PREFIX}(\\d+)-`).exec(name)?.[1]);
		return pid > 0 && !isAlive({ pid }) && look(path.join(tmpdir(), name))?.uid === process.getuid?.();
	};
	return listFolder(tmpdir()).flatMap((name) => (isAbandoned(name) ? path.join(tmpdir(), name) : []));
}

/** Calls `work` with the place that stands for the original's. */
export async function inScratchCopy<T>(
	original: Original,
	fill: Fill,
	work: (place: Place, copy: ProjectCopy) => Promise<T>,
): Promise<T> {
	const { project, place, copy: outer } = original;
	const from = outer?.top ?? project.top;
	for (const folder of abandonedCopies()) await removeFolder(folder).catch(() => {});

	const parent = await realpath(await mkdtemp(path.join(tmpdir(), `${PREFIX}${process.pid}-`)));
	try {
		const copy = new ProjectCopy(project, path.join(parent, "copy"));
		const canLayer = (await sandboxKind(tmpdir())) === "layers";
		await copy.createRepository(outer?.head ?? (await headOf(from)));
		await fill(copy, from);
		await bringIgnored(copy, from);
		const layers = await bringDependencies(copy, original, canLayer);

		const cwd = path.join(copy.top, path.relative(from, place.cwd));
		mkdirSync(cwd, { recursive: true });
		const confinement = { copy, cwd, layers, writable: original.writable };
		const launcher = (command: string): string[] => {
			confinement.layers = layersAfter(command, confinement);
			return launcherFor(confinement);
		};
		// Links into the checkout would lead nowhere in a sandbox, which hides it.
		const redirection = canLayer ? { launcher } : await redirect([project.top, from], copy.top, place.shell);
		return await work({ cwd, shell: place.shell, redirection }, copy);
	} finally {
		await removeFolder(parent);
	}
}
