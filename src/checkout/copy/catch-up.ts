// Takes the new commits of the run's branch into a copy, underneath the work that it has. The merge is worked out and
// noted before any file is written, so after a crash it is finished, and never made twice.
import { rmdirSync, rmSync } from "node:fs";
import path from "node:path";
import { askGit, joinNul } from "../../workspace/git.ts";
import { type Change, readChanges } from "../changes.ts";
import { foldersAbove, idIn, look } from "../entries.ts";
import { mergeTrees } from "../merge-trees.ts";
import type { CaughtUp } from "../outcomes.ts";
import { indexInfo, LIST_DIRTY, readDirty, SET_ENTRIES } from "../repository.ts";
import { identityIn } from "../write-commit.ts";
import { stagePaths } from "./hooks.ts";
import type { AgentsWork } from "./leftovers.ts";
import { countOwnRules, findMarkers, LANDED, YOURS } from "./markers.ts";
import type { ProjectCopy } from "./project-copy.ts";
import { returnToTip } from "./return-to-tip.ts";
import { sortChanges } from "./staging.ts";
import type { Worktree } from "./worktree.ts";
import type { Merging } from "./worktree-record.ts";

/** Git would merge the pointers of large files as text. A driver that fails leaves the copy's own version. */
const LFS_IS_BINARY = "merge.lfs.driver=false";
const MAX_FILES = 100;
const MAX_DETAIL = 4000;

/** A merge asks three times what has landed. */
let latest: { range: string; changes: Change[] } | undefined;

async function changesBetween(copy: ProjectCopy, from: string, to: string): Promise<Change[]> {
	const range = `${from}..${to}`;
	if (latest?.range === range) return latest.changes;
	const changes = readChanges(await copy.git(["diff-tree", "-r", "-z", from, to]));
	latest = { range, changes };
	return changes;
}

/** Whether a path is on both sides, or is a file on one and a folder on the other. */
function touchEachOther(ours: string[], theirs: string[]): boolean {
	const isUnder = (names: string[], others: Set<string>): boolean =>
		names.some((name) => [name, ...foldersAbove(name)].some((each) => others.has(each)));
	return isUnder(ours, new Set(theirs)) || isUnder(theirs, new Set(ours));
}

/** All in the copy that is no leftover is merged, be it something that no commit will get. */
async function planMerge(tree: Worktree, work: AgentsWork, tip: string): Promise<Merging> {
	const { copy, record } = tree;
	const base = record.state.tip;
	const [dirty, landed] = await Promise.all([copy.git(LIST_DIRTY).then(readDirty), changesBetween(copy, base, tip)]);
	const theirs = landed.map((change) => change.path);
	const unmerged = { base, tip, from: base, tree: tip, conflicts: [], detail: "" };
	if (!touchEachOther(dirty, theirs)) return unmerged;

	const sorted = await sortChanges(tree, work, dirty);
	const isFile = (name: string): boolean => !look(path.join(copy.top, name))?.isDirectory();
	const own = [...sorted.work, ...sorted.withSecrets, ...sorted.withheld.filter(isFile)];
	if (!own.length) return unmerged;

	const leftovers = sorted.leftovers.map((name): [string, string?] => [name, sorted.committed.get(name)]);
	if (leftovers.length) await copy.git(SET_ENTRIES, { input: indexInfo(copy.project, leftovers) });
	await stagePaths(copy, own);
	const [from, env] = await Promise.all([copy.git(["write-tree"]).then((id) => id.trim()), identityIn(copy.top)]);

	// Both sides get the copy's commit as their parent, since a person may have rewritten the branch.
	const sideOf = async (name: string, content: string): Promise<string> =>
		`update refs/${name} ${await copy.git(["commit-tree", "-p", base, "-m", name, content], { env })}`;
	const sides = await Promise.all([sideOf(YOURS, from), sideOf(LANDED, `${tip}^{tree}`)]);
	await copy.git(["update-ref", "--stdin"], { input: sides.join("") });
	const merged = await mergeTrees(
		(args, options) => copy.git(args, { ...options, config: [LFS_IS_BINARY] }),
		YOURS,
		LANDED,
	);
	for (const name of [YOURS, LANDED]) rmSync(path.join(copy.top, ".git", "refs", name), { force: true });
	return { base, tip, from, ...merged };
}

function removeFile({ top }: ProjectCopy, name: string): void {
	if (!look(path.join(top, name))?.isDirectory()) rmSync(path.join(top, name), { force: true });
	try {
		for (const folder of foldersAbove(name)) rmdirSync(path.join(top, folder));
	} catch {
		// It has other files.
	}
}

/** Writes only the files that differ between two trees, so leftovers and builds elsewhere stay. Gives their entries. */
export async function writeDifference(copy: ProjectCopy, from: string, tree: string): Promise<[string, string?][]> {
	const changes = await changesBetween(copy, from, tree);
	const entries = changes.map(({ path: name, to }): [string, string?] => [name, to]);
	for (const [name, entry] of entries) if (!entry) removeFile(copy, name);
	await copy.git(SET_ENTRIES, { input: indexInfo(copy.project, entries) });
	await copy.checkOutPaths(joinNul(entries.flatMap(([name, entry]) => (entry ? name : []))));
	return entries;
}

export async function finishMerge({ copy, record, ref }: Worktree): Promise<void> {
	const { merging } = record.state;
	if (!merging || record.state.tip === merging.tip) return;
	const entries = await writeDifference(copy, merging.from, merging.tree);

	// A submodule that stayed behind must not look like a change that takes it back.
	const stale: string[] = [];
	for (const [name, entry] of entries) {
		if (!entry?.startsWith("160000") || !look(path.join(copy.top, name, ".git"))) continue;
		if ((await askGit(path.join(copy.top, name), ["checkout", "--quiet", "--detach", idIn(entry)])) === undefined)
			stale.push(name);
	}

	await copy.git(["update-ref", ref, merging.tip]);
	record.note({
		tip: merging.tip,
		hasCaughtUp: true,
		conflicts: countOwnRules(copy, merging.conflicts.flat()),
		leftovers: [...record.state.leftovers, ...stale],
	});
}

async function outcomeOf(copy: ProjectCopy, { base, tip, from, tree, conflicts, detail }: Merging): Promise<CaughtUp> {
	const hasWork = from !== base;
	const [landed, before, after] = await Promise.all([
		changesBetween(copy, base, tip),
		hasWork ? changesBetween(copy, base, from) : [],
		hasWork ? changesBetween(copy, tip, tree) : [],
	]);
	const files = new Set(landed.map((change) => change.path));
	const isOnBoth = (change: Change): boolean => files.has(change.path);
	const changes = after.filter(isOnBoth);
	return {
		files: [...files].slice(0, MAX_FILES),
		merged: [...new Set([...before.filter(isOnBoth), ...changes].map((change) => change.path))],
		changes,
		conflicts,
		detail: conflicts.length ? detail.slice(0, MAX_DETAIL) : undefined,
	};
}

/** `report` is called unless there was nothing to do. It is called again after a crash, until it has once returned. */
export async function catchUp(
	tree: Worktree,
	work: AgentsWork,
	report: (outcome: CaughtUp) => Promise<void>,
): Promise<void> {
	const { copy, record } = tree;
	if (!record.state.merging) {
		const [tip] = await Promise.all([tree.findTip(), returnToTip(tree)]);
		const marked = await findMarkers(tree);
		if (marked.length) return report({ files: [], merged: [], changes: [], conflicts: marked.map((name) => [name]) });
		if (tip === record.state.tip) return;
		record.note({ merging: await planMerge(tree, work, tip) });
	}

	await finishMerge(tree);
	if (record.state.merging) await report(await outcomeOf(copy, record.state.merging));
	record.note({ merging: undefined });
}
