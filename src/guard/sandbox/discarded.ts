// What a command wrote to the project, read from its layer. Caches and whatever git ignores are not worth a word.
import { lstatSync, readFileSync, type Stats } from "node:fs";
import path from "node:path";
import { listFolder } from "../../workspace/folders.ts";
import { git, joinNul, NO_MONITOR, splitNul } from "../../workspace/git.ts";
import { toolFolderAt } from "../../workspace/tool-folders.ts";

/** A command that touches more than this is looked at only in part. */
const MAX_LOOKED_AT = 5000;
const MAX_COMPARED_BYTES = 1 << 20;
/** In `.git`, what a commit, a checkout, a stash or a setting changes. A mere read refreshes the index. */
const GIT_RECORDS = /^(HEAD|config|packed-refs|refs)$/;

function look(file: string): Stats | undefined {
	try {
		return lstatSync(file);
	} catch {
		return undefined;
	}
}

/** To open a file for writing puts it into the layer, changed or not. */
function isSame(upper: string, lower: string): boolean {
	const [a, b] = [look(upper), look(lower)];
	if (!a?.isFile() || !b?.isFile() || a.size !== b.size || a.mode !== b.mode) return false;
	return a.size > MAX_COMPARED_BYTES ? a.mtimeMs === b.mtimeMs : readFileSync(upper).equals(readFileSync(lower));
}

/** From the top of the project. A new folder is named once, with a slash. A removed file is a device in the layer. */
function differences(upper: string, top: string): string[] {
	const found: string[] = [];
	const queue = listFolder(upper);
	for (const [at, name] of queue.entries()) {
		if (at === MAX_LOOKED_AT) break;
		const [written, before] = [path.join(upper, name), path.join(top, name)];
		const isFolder = look(written)?.isDirectory();
		const tool = toolFolderAt(before) ?? toolFolderAt(written);
		if (isFolder && tool) continue;

		if (isFolder && look(before)?.isDirectory()) {
			const inside = listFolder(written).filter((each) => name !== ".git" || GIT_RECORDS.test(each));
			for (const each of inside) queue.push(`${name}/${each}`);
		} else if (!tool && !isSame(written, before)) found.push(isFolder ? `${name}/` : name);
	}
	return found;
}

export async function discardedFiles(upper: string, top: string): Promise<string[]> {
	const files = differences(upper, top);
	if (files.length === 0) return [];

	// The leading `./` keeps a name from being read as a pattern, which this subcommand cannot be told.
	const input = joinNul(files.map((file) => `./${file}`));
	const options = { input, config: [NO_MONITOR], mayExitWith: 1 };
	const ask = git(top, ["--no-literal-pathspecs", "check-ignore", "-z", "--stdin"], options);
	const ignored = new Set(splitNul(await ask.catch(() => "")));
	return files.filter((file) => !ignored.has(`./${file}`)).sort();
}
