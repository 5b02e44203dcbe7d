// What the last commit lacks: of a run's changes, and of the work that a plan builds on.
import path from "node:path";
import type { Plan } from "../plan/parse.ts";
import { names } from "../plan/step-files.ts";
import { readText } from "../project/files.ts";
import { kindOf } from "../project/kinds.ts";
import { isSecret } from "../project/secrets.ts";
import { askGit, git, gitTop } from "../workspace/git.ts";
import { displayPath, isInside } from "../workspace/paths.ts";
import { escapeRegExp } from "../workspace/text.ts";
import { isPlainlyTools } from "../workspace/tool-folders.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Change, isWork } from "./changes.ts";
import { findListed, INCLUDE_FILE } from "./copy/belongings.ts";
import { asGitEntry, foldersAbove } from "./entries.ts";
import { asGitSees } from "./git-view.ts";
import { entriesIn, LIST_DIRTY, readDirty } from "./repository.ts";
import type { Snapshots } from "./snapshots/store.ts";
import { mergeOnto } from "./snapshots/untangle.ts";

const MAX_FILES_READ = 200;

/** Such a file is never committed. One that the project has committed already is no secret of ours to keep. */
export const isNewSecret = ({ path: name, from }: Change): boolean => !from && isSecret(name);

/** The files that differ from the last commit, and that commit's entries by path. */
async function readState(top: string): Promise<{ dirty: Set<string>; committed: Map<string, string> }> {
	const [status, committed] = await Promise.all([git(top, LIST_DIRTY), entriesIn(top, "HEAD")]);
	return { dirty: new Set(readDirty(status)), committed };
}

/** The files whose change the last commit may lack: they are dirty, or committed as they were before it. */
export async function findUncommitted(root: string, changes: Change[]): Promise<string[]> {
	const work = changes.filter(isWork);
	if (!work.length) return [];
	const { dirty, committed } = await readState((await gitTop(root)) ?? root);
	const isLacking = ({ path: name, from }: Change): boolean =>
		!isNewSecret({ path: name, from: committed.get(name) }) &&
		(dirty.has(name) || committed.get(name) === asGitEntry(from));
	return work.filter(isLacking).map((change) => change.path);
}

/** How many of one file's `changes` the entry `committed` has, counting from the first. */
async function countCommitted(snapshots: Snapshots, changes: Change[], committed?: string): Promise<number> {
	if (changes[0]?.from === committed) return 0;
	for (const [index, change] of [...changes.entries()].reverse()) {
		// A commit leaves out the user's own edits of the file, and so may have the change in another blob.
		const merged = await mergeOnto(snapshots, committed, change);
		if (merged && merged.entry === committed) return index + 1;
	}
	return 0;
}

/** What is left to commit of `history`, which has the changes in the order in which they were made. */
export async function pendingChanges(snapshots: Snapshots, history: Change[]): Promise<Change[]> {
	const { dirty, committed } = await readState(snapshots.top);
	const open = history.filter(
		(change) =>
			isWork(change) && dirty.has(change.path) && !isNewSecret({ ...change, from: committed.get(change.path) }),
	);
	const byPath = Map.groupBy(open, (change) => change.path);
	// Most are still committed as they were before the run, and need no closer look.
	const unclear = open.filter(({ path: name }) => asGitEntry(byPath.get(name)?.[0]?.from) !== committed.get(name));
	const seen = Map.groupBy(await asGitSees(snapshots, unclear, committed), (change) => change.path);

	const pending: Change[] = [];
	for (const [name, changes] of byPath)
		pending.push(...changes.slice(await countCommitted(snapshots, seen.get(name) ?? [], committed.get(name))));
	return pending;
}

/** The user's uncommitted files that a private copy would lack, relative to the project. Plans are not counted. */
export async function uncommittedFiles(workspace: Workspace, planFile?: string): Promise<string[]> {
	const { root, planFolder, archiveFolder } = workspace;
	const top = (await gitTop(root)) ?? root;
	const status = LIST_DIRTY.filter((flag) => !flag.startsWith("--ignore-submodules"));
	const [dirty, listed] = await Promise.all([git(top, status).then(readDirty), findListed(top)]);

	const comesAlong = new Map<string, boolean>([...listed, INCLUDE_FILE].map((name) => [name, true]));
	const isBrought = (name: string): boolean => {
		if (!comesAlong.has(name)) comesAlong.set(name, isPlainlyTools(path.join(top, name)));
		return comesAlong.get(name) === true;
	};
	return dirty
		.filter((name) => ![...foldersAbove(name).reverse(), name].some(isBrought))
		.map((name) => path.join(top, name))
		.filter((file) => file !== planFile && !isInside(planFolder, file) && !isInside(archiveFolder, file))
		.map((file) => displayPath(root, file));
}

/** The words that the plan sets as code, such as `slugify`, and that only these uncommitted `files` have. */
async function filesWithNewWords(workspace: Workspace, { text }: Plan, files: string[]): Promise<string[]> {
	const words = [...new Set([...text.matchAll(/`([A-Za-z_]\w{3,})(?:\([^`]*\))?`/g)].map(([, word = ""]) => word))];
	const code = words.length ? files.filter((file) => kindOf(file) === "source").slice(0, MAX_FILES_READ) : [];
	const pattern = new RegExp(`\\b(?:${words.join("|")})\\b`, "g");
	const found = new Map(code.map((file) => [file, [...new Set(readText(workspace, file).match(pattern))]]));

	const wanted = [...new Set([...found.values()].flat())].flatMap((word) => ["-e", word]);
	const hits = wanted.length
		? await askGit(workspace.root, [
				"grep",
				"-IFwoz",
				"--no-color",
				"--no-line-number",
				"--no-column",
				...wanted,
				"HEAD",
			])
		: "";
	const lines = (hits ?? "").split("\n").map((line) => line.split("\0"));
	const committed = new Set(lines.flatMap(([file = "", word]) => (kindOf(file) === "doc" ? [] : word)));
	return code.filter((file) => found.get(file)?.some((word) => !committed.has(word)));
}

/** The uncommitted files that the plan builds on: it names them, or a word that only they have. */
export async function uncommittedBasis(workspace: Workspace, plan: Plan, planFile?: string): Promise<string[]> {
	const files = (await uncommittedFiles(workspace, planFile)).filter((file) => !isSecret(file));
	const isMentioned = (file: string): boolean =>
		/[./]/.test(file) &&
		plan.text.includes(file) &&
		new RegExp(`(?<![\\w-])${escapeRegExp(file)}(?![\\w/-]|\\.\\w)`).test(plan.text);
	const named = files.filter((file) => isMentioned(file) || plan.steps.some((step) => names(step, file)));
	return named.length ? named : filesWithNewWords(workspace, plan, files);
}
