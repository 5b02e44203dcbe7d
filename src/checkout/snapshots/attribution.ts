// Tells which of the changes that came while an agent's tools ran are surely its own. Nothing says who wrote a file, so
// this goes by what the tools name, and by when the file was written.
import path from "node:path";
import { isLockFile, isManifest, kindOf } from "../../project/kinds.ts";
import { type Change, isOfFolder, isRecorded } from "../changes.ts";
import { foldersAbove } from "../entries.ts";

/** Paths are relative to the top. */
export interface Signs {
	/** The files that are still as a file tool wrote them. */
	written: Set<string>;
	/** The files and folders that a command plainly writes. */
	targets: Set<string>;
	isMentioned(name: string): boolean;
	/** Whether it was written just as a tool began or ended. In the middle of a test run, an editor is as likely. */
	isTimely(name: string): boolean;
}

function foldersAboveAll(names: Iterable<string>): Set<string> {
	return new Set([...names].flatMap(foldersAbove));
}

/** Marks what may be the user's. A new ignored file that no tool named is a by-product, and is left out. */
export function attribute(changes: Change[], { written, targets, isMentioned, isTimely }: Signs): Change[] {
	// Nobody edits a lock file by hand, and the package manager that writes it writes the manifest too.
	const installedIn = new Set(changes.flatMap(({ path: name }) => (isLockFile(name) ? path.dirname(name) : [])));
	const isInstallers = (name: string): boolean =>
		isLockFile(name) || (isManifest(name) && installedIn.has(path.dirname(name)));
	const isTarget = (name: string): boolean => [name, ...foldersAbove(name)].some((each) => targets.has(each));
	// A command names its reports too, as in `--junitxml=report.xml`, and those are no work.
	const isScripted = (name: string): boolean => isMentioned(name) && ["source", "test", "doc"].includes(kindOf(name));
	const isSure = ({ path: name, staged, unseen }: Change): boolean => {
		if (staged || written.has(name) || (!unseen && isInstallers(name))) return true;
		return (isTarget(name) || (!unseen && isScripted(name))) && isTimely(name);
	};

	const files = changes
		.filter((change) => !isOfFolder(change))
		.map((change) => (isSure(change) ? change : { ...change, unsure: true }))
		.filter(({ path: name, from, unseen, unsure }) => from || !unseen || !unsure || isTarget(name));

	// A folder goes with the files in it. To bring back one that was empty does no harm.
	const aboveAny = foldersAboveAll(files.map((change) => change.path));
	const aboveNamed = foldersAboveAll([...written, ...targets]);
	const aboveSure = foldersAboveAll(files.flatMap((change) => (change.unsure ? [] : change.path)));
	const folders = changes.filter(isOfFolder).flatMap((change) => {
		const { path: name, from, to } = change;
		if (!isRecorded(change))
			return from && to && aboveNamed.has(name) ? [] : { ...change, unsure: !isTarget(name) || undefined };
		if (isTarget(name) || aboveNamed.has(name) || aboveSure.has(name) || (!to && !aboveAny.has(name))) return change;
		return aboveAny.has(name) || from ? { ...change, unsure: true } : [];
	});
	return [...folders, ...files];
}
