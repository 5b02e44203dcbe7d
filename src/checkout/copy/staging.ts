// Decides which of a private copy's changes its branch gets, and puts those in the copy's index.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, readlinkSync } from "node:fs";
import path from "node:path";
import { askGit, splitNul } from "../../workspace/git.ts";
import { isDistinctive } from "../../workspace/redact.ts";
import { look, modeIn } from "../entries.ts";
import { hasOnlySettings, looksRandom, secretFiles, secretValues } from "../masking.ts";
import { entriesIn, indexInfo, LIST_DIRTY, readDirty, readIndex, SET_ENTRIES } from "../repository.ts";
import { isNewSecret } from "../uncommitted.ts";
import { stagePaths } from "./hooks.ts";
import { type AgentsWork, Leftovers } from "./leftovers.ts";
import type { ProjectCopy } from "./project-copy.ts";
import type { Worktree } from "./worktree.ts";

const MAX_TEXT_BYTES = 1 << 20;

export interface Sorted {
	work: string[];
	leftovers: string[];
	/** Secret files, and repositories whose commit nobody else could get. */
	withheld: string[];
	/** Other files that hold the value of a secret. */
	withSecrets: string[];
	/** The entries of the last commit. */
	committed: Map<string, string>;
}

/** A link's target, or a file's text. Empty for anything else. */
function textOf({ top }: ProjectCopy, name: string): string {
	const file = path.join(top, name);
	const stat = look(file);
	if (stat?.isSymbolicLink()) return readlinkSync(file);
	const bytes = stat?.isFile() && stat.size <= MAX_TEXT_BYTES ? readFileSync(file) : undefined;
	return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : "";
}

/** The file's text with the project's path in place of the copy's, also where that is part of an address. */
export function asCommitted(copy: ProjectCopy, name: string): string {
	const spellings = [String, encodeURI, encodeURIComponent];
	return spellings.reduce(
		(text, spell) => text.replaceAll(spell(copy.top), () => spell(copy.project.top)),
		textOf(copy, name),
	);
}

export const namesTheCopy = (copy: ProjectCopy, name: string): boolean =>
	asCommitted(copy, name) !== textOf(copy, name);

async function isPublishedSubmodule(copy: ProjectCopy, name: string): Promise<boolean> {
	const declared = await askGit(copy.top, ["config", "-z", "--file=.gitmodules", "--get-regexp", "\\.path$"]);
	if (!splitNul(declared ?? "").some((line) => line.endsWith(`\n${name}`))) return false;
	return !!(await askGit(path.join(copy.top, name), ["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"]));
}

/** What the user keeps secret: whole files, and values. A default such as `postgres:postgres` belongs in code too. */
async function usersSecrets({ project }: ProjectCopy): Promise<string[]> {
	const files = await secretFiles(project.top);
	const texts = [...files.values()]
		.map((text) => text.trim())
		.filter((text) => isDistinctive(text) && !hasOnlySettings(text));
	return [...secretValues(files).filter(looksRandom), ...texts];
}

/** Whether the file has one of `secrets`. What the project has committed somewhere is no secret. */
async function holdsSecret({ copy, record }: Worktree, name: string, secrets: string[]): Promise<boolean> {
	const text = secrets.length ? textOf(copy, name) : "";
	for (const line of secrets.filter((each) => text.includes(each)).flatMap((each) => each.split(/\s*\n\s*/))) {
		const search = ["grep", "--quiet", "--fixed-strings", "-f", "-", record.state.tip];
		if ((await askGit(copy.top, search, { input: line })) === undefined) return true;
	}
	return false;
}

/** Sorts the paths `names` or, without any, all that differ from the copy's last commit. */
export async function sortChanges(tree: Worktree, work: AgentsWork, names?: string[]): Promise<Sorted> {
	const { copy, record } = tree;
	const dirty = names ?? readDirty(await copy.git(LIST_DIRTY));
	const committed = dirty.length ? await entriesIn(copy.top, record.state.tip) : new Map<string, string>();
	const secrets = dirty.length ? await usersSecrets(copy) : [];
	const isWithheld = async (name: string): Promise<boolean> => {
		if (existsSync(path.join(copy.top, name, ".git"))) return !(await isPublishedSubmodule(copy, name));
		const isMeant = work.isInPlan(name, "by name") && !/(^|\/)\.env(\.local)?$/.test(name);
		return isNewSecret({ path: name, from: committed.get(name) }) && !(isMeant && hasOnlySettings(textOf(copy, name)));
	};

	const leftovers = new Leftovers(copy, record.state, work);
	const sorted: Sorted = { work: [], leftovers: [], withheld: [], withSecrets: [], committed };
	for (const name of dirty) {
		if (leftovers.isLeftover(name, committed)) sorted.leftovers.push(name);
		else if (await isWithheld(name)) sorted.withheld.push(name);
		else if (await holdsSecret(tree, name, secrets)) sorted.withSecrets.push(name);
		else sorted.work.push(name);
	}
	return sorted;
}

export async function unstage(
	copy: ProjectCopy,
	{ leftovers, withheld, withSecrets, committed }: Sorted,
): Promise<void> {
	const entries = [...leftovers, ...withheld, ...withSecrets].map((name): [string, string?] => [
		name,
		committed.get(name),
	]);
	if (entries.length) await copy.git(SET_ENTRIES, { input: indexInfo(copy.project, entries) });
}

/** The copy's own path will soon mean nothing, so the index has the project's in its place. The files stay. */
export async function restoreProjectPath(copy: ProjectCopy, names: string[]): Promise<void> {
	for (const name of names.filter((each) => namesTheCopy(copy, each))) {
		const entry = readIndex(await copy.git(["ls-files", "-z", "--stage", "--", name])).get(name);
		const input = asCommitted(copy, name);
		const id = (await copy.git(["hash-object", "-w", "--stdin", `--path=${name}`], { input })).trim();
		if (entry) await copy.git(SET_ENTRIES, { input: indexInfo(copy.project, [[name, `${modeIn(entry)} ${id}`]]) });
	}
}

/** Makes the index hold the work, and gives its paths. */
export async function stageWork(tree: Worktree, work: AgentsWork): Promise<string[]> {
	const { copy, record } = tree;
	const sorted = await sortChanges(tree, work);
	record.note({ leftovers: sorted.leftovers });
	await unstage(copy, sorted);
	await stagePaths(copy, sorted.work);
	await restoreProjectPath(copy, sorted.work);
	return sorted.work;
}
