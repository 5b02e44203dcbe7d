// Where a git repository keeps its parts, and which files it sees.
import { existsSync } from "node:fs";
import path from "node:path";
import { askGit, git, splitNul } from "../workspace/git.ts";
import { foldersAbove } from "./entries.ts";

/** All paths are absolute. */
export interface Repository {
	top: string;
	/** This work tree's own folder, and the one that it shares with its linked worktrees. They are usually the same. */
	gitDir: string;
	commonDir: string;
	objects: string;
	hash: "sha1" | "sha256";
}

/** By folder. Starting git from Pi costs as much as its work does. */
const found = new Map<string, Repository>();

/** The one that holds `folder`. Undefined outside git. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
	const known = found.get(folder);
	if (known && existsSync(path.join(known.gitDir, "HEAD"))) return known;

	const asked = ["--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "objects", "--show-object-format"];
	const answer = await askGit(folder, ["rev-parse", "--path-format=absolute", ...asked]);
	if (answer === undefined) return undefined;

	const [top = "", gitDir = "", commonDir = "", objects = "", hash] = answer.split("\n");
	const repository: Repository = { top, gitDir, commonDir, objects, hash: hash === "sha256" ? "sha256" : "sha1" };
	found.set(folder, repository);
	return repository;
}

export interface Listing {
	/** What is tracked, or untracked and not ignored. A tracked file may be missing on disk. */
	files: string[];
	/** The same for the submodules and other repositories inside, and their folders. */
	innerFiles: string[];
	innerRepositories: string[];
}

/** Paths are relative to `top`. With `under`, only those at or below these. */
export async function listVisible(top: string, under: string[] = []): Promise<Listing> {
	const listing: Listing = { files: [], innerFiles: [], innerRepositories: [] };
	const lines = await git(top, ["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard", "--", ...under]);

	for (const line of splitNul(lines)) {
		const name = line.startsWith("?") ? line.slice(2) : line.slice(line.indexOf("\t") + 1);
		const folder = line.startsWith("H 160000") ? name : /^(.*)\/$/s.exec(name)?.[1];
		if (folder === undefined) listing.files.push(name);
		if (folder === undefined || !existsSync(path.join(top, folder, ".git"))) continue;

		// One that git cannot open is like a folder that it ignores.
		const inner = await listVisible(path.join(top, folder)).catch(() => undefined);
		if (!inner) continue;
		const inFolder = (each: string): string => `${folder}/${each}`;
		listing.innerFiles = listing.innerFiles.concat(inner.files.map(inFolder), inner.innerFiles.map(inFolder));
		listing.innerRepositories.push(folder, ...inner.innerRepositories.map(inFolder));
	}
	return listing;
}

/** The untracked paths that `flags` select. A folder that has only such files stands for them all. */
export async function listUntracked(top: string, ...flags: string[]): Promise<string[]> {
	const names = splitNul(await git(top, ["ls-files", "-z", "--others", "--directory", ...flags]));
	// Git may list both a folder and its files.
	const all = new Set(names.map((name) => name.replace(/\/$/, "")));
	return [...all].filter((name) => !foldersAbove(name).some((folder) => all.has(folder)));
}

export const listIgnored = (top: string): Promise<string[]> => listUntracked(top, "--ignored", "--exclude-standard");

/** The entries of a commit or a tree, as "100644 <id>", by path. Empty if there is no such thing, as before a commit. */
export async function entriesIn(top: string, tree: string): Promise<Map<string, string>> {
	const lines = (await askGit(top, ["ls-tree", "-r", "-z", "--full-tree", tree])) ?? "";
	const entries = lines.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
	return new Map([...entries].map(([, mode, id, name = ""]) => [name, `${mode} ${id}`]));
}

/** Reads `ls-files -z --stage` in the same way. A file with a conflict is left out. */
export function readIndex(lines: string): Map<string, string> {
	const entries = lines.matchAll(/(\d+ \w+) (\d)\t([^\0]+)\0/g);
	return new Map([...entries].flatMap(([, entry = "", stage, name = ""]) => (stage === "0" ? [[name, entry]] : [])));
}

/** The input of `update-index -z --index-info` that sets these paths. One without an entry is removed. */
export function indexInfo({ hash }: Repository, entries: [name: string, entry?: string][]): string {
	const removed = `0 ${"0".repeat(hash === "sha1" ? 40 : 64)}`;
	return entries.map(([name, entry = removed]) => `${entry}\t${name}\0`).join("");
}

export const SET_ENTRIES = ["update-index", "-z", "--index-info"];

/** Lists the paths that differ from the last commit, for `readDirty`. An inner repository counts by its commit. */
export const LIST_DIRTY = ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty"];

export function readDirty(lines: string): string[] {
	return [...new Set(splitNul(lines).map((line) => line.slice(3).replace(/\/$/, "")))];
}
