// An entry says what is at a path: its mode in octal, and the git id of its exact bytes.
//
//   100600 3b18e5…    a file that only its owner may read
//   120000 9f4d96…    a symbolic link
//   040755 folder     a folder, whose files have their own entries
//   100644 ?12-8-99   something that is there but was not recorded. The rest changes when it does.
import { type BigIntStats, lstatSync, type Stats } from "node:fs";

const LINK = "120000";

/** Stands for whatever a file was before it was moved here from a place that is not recorded. */
export const FROM_ELSEWHERE = "100644 ?elsewhere";

export const modeIn = (entry: string): string => entry.slice(0, 6);
export const idIn = (entry: string): string => entry.slice(7);
export const permissionsIn = (entry: string): number => Number.parseInt(entry.slice(2, 6), 8);

export const isFolder = (entry?: string): boolean => entry?.startsWith("04") === true;
export const isLink = (entry?: string): boolean => entry?.startsWith(LINK) === true;
export const isUnrecorded = (entry?: string): boolean => entry?.[7] === "?";

/** Undefined for a folder, and for what was not recorded. */
export function blobIn(entry?: string): string | undefined {
	return entry && !isFolder(entry) && !isUnrecorded(entry) ? idIn(entry) : undefined;
}

/** Git knows no permission but the owner's to execute. Undefined where there is no blob. */
export function asGitEntry(entry?: string): string | undefined {
	if (!entry || !blobIn(entry)) return undefined;
	if (isLink(entry)) return entry;
	return `${permissionsIn(entry) & 0o100 ? "100755" : "100644"} ${idIn(entry)}`;
}

export function modeOf(stat: Stats | BigIntStats): string {
	return stat.isSymbolicLink() ? LINK : stat.mode.toString(8).padStart(6, "0");
}

export const folderEntry = (stat: Stats): string => `${modeOf(stat)} folder`;
export const stampOf = ({ ino, size, ctimeMs }: Stats): string => `${ino}-${size}-${ctimeMs}`;
export const unrecordedEntry = (stat: Stats): string => `${modeOf(stat)} ?${stampOf(stat)}`;

/** Undefined unless there is a file, a link or a folder. */
export function look(file: string): Stats | undefined {
	try {
		const stat = lstatSync(file, { throwIfNoEntry: false });
		return stat?.isFile() || stat?.isDirectory() || stat?.isSymbolicLink() ? stat : undefined;
	} catch {
		return undefined;
	}
}

/** "a/b/c" gives "a/b" and "a". */
export function foldersAbove(name: string): string[] {
	const folders: string[] = [];
	for (let end = name.lastIndexOf("/"); end > 0; end = name.lastIndexOf("/", end - 1)) folders.push(name.slice(0, end));
	return folders;
}
