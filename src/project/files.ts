// The project's files that a model may see: nothing that git ignores, no secret file, no link that leads elsewhere.
// Everything in this folder finds its files here. Paths are relative to the project, with forward slashes.

import { closeSync, constants, existsSync, lstatSync, openSync, readSync } from "node:fs";
import path from "node:path";
import { git, gitTop, NO_MONITOR, splitNul, withoutFilters } from "../workspace/git.ts";
import { load } from "../workspace/load.ts";
import { displayPath, isInside, realPath, resolvePath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isSecret } from "./secrets.ts";

/** Each file with a stamp that changes when its content does: git's id if it is unmodified, else its size and time. */
export type Stamps = Map<string, string>;

const MAX_TEXT_BYTES = 1 << 20;
const buffer = Buffer.allocUnsafe(MAX_TEXT_BYTES);

/** Where a path really leads, if that is inside the project. */
function resolveInside(root: string, file: string): string | undefined {
	try {
		const real = realPath(resolvePath(root, file));
		return real === root ? "" : isInside(root, real) ? displayPath(root, real) : undefined;
	} catch {
		return undefined;
	}
}

function readStage(lines: string[]): Stamps {
	const files: Stamps = new Map();
	for (const line of lines) {
		if (line[0] === "?") files.set(line.slice(2), "");
		else files.set(line.slice(line.indexOf("\t") + 1), line.startsWith("H 100") ? line.slice(9, 21) : "");
	}
	return files;
}

/** Git's id of each file, or "" where only the disk can tell. Planning asks too, so no program of the repo's may run. */
async function listWithGit(root: string, under: string): Promise<Stamps> {
	const list = (...args: string[]): Promise<string[]> =>
		git(root, [...args, "-z", "--exclude-standard", "--", under || "."], { config: [NO_MONITOR] }).then(splitNul);
	// Apart, so that the first list is read while git still looks at each file for the second.
	const [files, modified] = await Promise.all([
		list("ls-files", "-v", "--stage", "--others").then(readStage),
		withoutFilters(root).then((options) => list(...options, "ls-files", "--modified")),
	]);
	for (const file of modified) files.set(file, "");
	return files;
}

async function listCandidates(root: string, under: string): Promise<Stamps> {
	try {
		return await listWithGit(root, under);
	} catch (error) {
		// Inside a repo, only git knows all that is ignored.
		if (await gitTop(root)) throw error;
		return new Map((await (await load(() => import("./walk.ts"))).walk(root, under)).map((file) => [file, ""]));
	}
}

/** Undefined for anything but a plain file. */
export function stampOnDisk(root: string, file: string): string | undefined {
	try {
		const stat = lstatSync(`${root}/${file}`);
		return stat.isFile() ? `${stat.size}:${stat.mtimeMs}` : undefined;
	} catch {
		return undefined;
	}
}

/** Whether the stamp is the disk's, and not git's: the file has changes that are not staged, or there is no git. */
export const isStampOfDisk = (stamp: string): boolean => stamp.includes(":");

/** The visible files at or below `under`. A link is left out; what it leads to is listed under its own name. */
export async function stampFiles({ root }: Workspace, under = ""): Promise<Stamps> {
	const files = await listCandidates(root, under);
	const realFolders = new Map<string, boolean>();
	const isReal = (folder: string): boolean => {
		if (!realFolders.has(folder)) realFolders.set(folder, resolveInside(root, `./${folder}`) === folder);
		return realFolders.get(folder) === true;
	};
	files.forEach((id, file) => {
		const stamp = id || (isReal(folderOf(file)) && stampOnDisk(root, file));
		if (!stamp || isSecret(file)) files.delete(file);
		else if (!id) files.set(file, stamp);
	});
	return files;
}

/** The visible files at or below `under`, sorted. */
export async function listFiles(workspace: Workspace, under = ""): Promise<string[]> {
	return [...(await stampFiles(workspace, under)).keys()].sort();
}

/** Whether a model may see a file, or anything in a folder. `file` may be absolute, and is judged by where it leads. */
export async function isVisible(workspace: Workspace, file: string): Promise<boolean> {
	const real = resolveInside(workspace.root, file);
	if (real === undefined || isSecret(file)) return false;
	return real === "" || (await stampFiles(workspace, real)).size > 0;
}

/** The project's name for a path that a user or a model gave; undefined if it leads outside. It need not exist. */
export function projectPath({ root }: Workspace, file: string): string | undefined {
	return resolveInside(root, existsSync(path.join(root, file.replace(/\/.*/s, ""))) ? file : file.replace(/^@/, ""));
}

/** The start of a listed file, at most a megabyte of it. Empty if it is binary or cannot be read. */
export function readText({ root }: Workspace, file: string, bytes: number = MAX_TEXT_BYTES): string {
	let descriptor: number | undefined;
	try {
		descriptor = openSync(path.join(root, file), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
		const start = buffer.subarray(0, readSync(descriptor, buffer, 0, Math.min(bytes, MAX_TEXT_BYTES), 0));
		return start.includes(0) ? "" : start.toString().replace(/^\uFEFF/, "");
	} catch {
		return "";
	} finally {
		if (descriptor !== undefined) closeSync(descriptor);
	}
}

/** The folder of a project path; "" at the top. */
export function folderOf(file: string): string {
	return file.slice(0, Math.max(file.lastIndexOf("/"), 0));
}

/** A folder and all above it, ending with the top. */
export function upwardFrom(folder: string): string[] {
	return folder ? [folder, ...upwardFrom(folderOf(folder))] : [""];
}

/** Joins project paths, folding `.` and `..`. The top is "". */
export function joinPath(...parts: string[]): string {
	return path.posix.join(".", ...parts).replace(/^\.\/?$|\/$/, "");
}

/** A test for the files in the plan and archive folders, which name many files but describe none as it is now. */
export function isPlanFile({ root, planFolder, archiveFolder }: Workspace): (file: string) => boolean {
	const folders = [planFolder, archiveFolder].map((folder) => `${displayPath(root, folder)}/`);
	return (file) => folders.some((folder) => file.startsWith(folder));
}
