// Brings a run's branch into the user's. The result is worked out first, apart from their checkout, and that is changed
// only by a fast-forward, which git makes whole or not at all.
import { existsSync } from "node:fs";
import path from "node:path";
import { GroundworkError } from "../workspace/errors.ts";
import { askGit, git, splitNul } from "../workspace/git.ts";
import { listSome } from "../workspace/text.ts";
import { readChanges } from "./changes.ts";
import { headOf } from "./copy/project-copy.ts";
import { foldersAbove, look } from "./entries.ts";
import { canMergeTrees, mergeTrees } from "./merge-trees.ts";
import { LIST_DIRTY, type Repository, readDirty } from "./repository.ts";
import { writeCommit } from "./write-commit.ts";

export interface Merge {
	/** The run's branch, and its commit. */
	branch: string;
	tip: string;
	/** The user's branch, and its commit. */
	into: string;
	head: string;
	/** What that will hold. */
	tree: string;
	/** `none` if it has all the work already. */
	kind: "none" | "fast-forward" | "commit";
}

const UNDER_WAY = {
	MERGE_HEAD: "merge",
	"rebase-merge": "rebase",
	"rebase-apply": "rebase",
	CHERRY_PICK_HEAD: "cherry-pick",
	REVERT_HEAD: "revert",
};

const refused = (message: string): GroundworkError => new GroundworkError("conflict", `Nothing was merged. ${message}`);

export async function isAncestor(top: string, commit: string, of: string): Promise<boolean> {
	return (await askGit(top, ["merge-base", "--is-ancestor", commit, of])) !== undefined;
}

async function treeOf(top: string, commit: string): Promise<string> {
	return (await git(top, ["rev-parse", `${commit}^{tree}`])).trim();
}

/** Whether the last commit has all of `commit`'s work. After a squash, merging it would change nothing. */
export async function isMerged(top: string, commit: string): Promise<boolean> {
	if (await isAncestor(top, commit, "HEAD")) return true;
	const merged = await askGit(top, ["merge-tree", "--write-tree", "HEAD", commit]);
	return merged !== undefined && merged === (await askGit(top, ["rev-parse", "HEAD^{tree}"]));
}

export async function hasSameFiles(top: string, { tree }: Merge, commit: string): Promise<boolean> {
	return tree === (await treeOf(top, commit).catch(() => ""));
}

export async function filesChangedBy(top: string, { head, tree }: Merge): Promise<string[]> {
	return splitNul(await git(top, ["diff-tree", "-r", "-z", "--name-only", head, tree]));
}

/** An ignored file counts too, since git would overwrite it. */
async function requireNoOverlap(top: string, { head, tree }: Merge): Promise<void> {
	const [changes, dirty] = await Promise.all([
		git(top, ["diff-tree", "-r", "-z", head, tree]).then(readChanges),
		git(top, LIST_DIRTY).then((lines) => new Set(readDirty(lines))),
	]);
	const isInTheWay = (name: string, isNew: boolean): boolean =>
		[name, ...foldersAbove(name)].some((each) => dirty.has(each)) ||
		(isNew && look(path.join(top, name))?.isDirectory() === false);
	const overlap = changes.flatMap(({ path: name, from }) => (isInTheWay(name, !from) ? name : []));
	if (!overlap.length) return;
	const advice =
		"Commit it, move it away or stash it (`git stash push --include-untracked -- <those files>`), and merge again.";
	throw refused(`You have uncommitted work in ${listSome(overlap, 10)}, which the run changes too. ${advice}`);
}

/** Throws if it cannot be made. `lastTip` is where the branch was last known to be. */
export async function planMerge({ top, gitDir }: Repository, branch: string, lastTip?: string): Promise<Merge> {
	const busy = Object.entries(UNDER_WAY).find(([name]) => existsSync(path.join(gitDir, name)))?.[1];
	if (busy) throw refused(`A ${busy} is under way in your checkout. Finish it or abort it, and merge again.`);
	const { branch: into, commit: head } = await headOf(top);
	if (!into || !head) throw refused("Your checkout is on no branch. Switch to the one that is to get the work.");
	if (into === branch) throw refused(`You are on ${branch} itself. Switch to the branch that is to get the work.`);

	const found = await askGit(top, ["rev-parse", "-q", "--verify", `refs/heads/${branch}`]);
	const tip = found ?? lastTip ?? "";
	const merge = { branch, tip, into, head };
	if (tip && (await isMerged(top, tip))) return { ...merge, kind: "none", tree: await treeOf(top, head) };
	if (!found)
		throw refused(
			`The branch ${branch} is gone.${tip && ` \`git branch ${branch} ${tip.slice(0, 12)}\` brings it back.`}`,
		);

	const byHand = `Run \`git merge ${branch}\``;
	const isFastForward = await isAncestor(top, head, tip);
	if (!isFastForward && !(await canMergeTrees(top)))
		throw refused(`${into} has moved, and to try a merge takes git 2.38. ${byHand}.`);
	const { tree, conflicts } = isFastForward
		? { tree: await treeOf(top, tip), conflicts: [] }
		: await mergeTrees((args, options) => git(top, args, options), head, tip);
	if (conflicts.length)
		throw refused(
			`The run's work conflicts with ${into} in ${listSome([...new Set(conflicts.flat())], 10)}. ${byHand}, settle the conflicts and commit. Then merge again here, to tick and archive the plan.`,
		);

	const planned: Merge = { ...merge, tree, kind: isFastForward ? "fast-forward" : "commit" };
	await requireNoOverlap(top, planned);
	return planned;
}

/** Gives the commit that the user's branch is then at. */
export async function makeMerge(top: string, merge: Merge): Promise<string> {
	const { kind, branch, tip, into, head, tree } = merge;
	if (kind === "none") return head;

	// The checks may have taken minutes.
	const now = await headOf(top);
	if (now.branch !== into || now.commit !== head) throw refused(`${into} has moved meanwhile. Merge again.`);
	await requireNoOverlap(top, merge);

	const message = `Merge branch '${branch}'`;
	const commit = kind === "commit" ? await writeCommit(top, { tree, parent: head, merged: tip, message }) : tip;
	const flags = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet"];
	await git(top, ["merge", ...flags, commit], { env: { GIT_REFLOG_ACTION: `merge ${branch}` } }).catch(
		(error: Error) => {
			throw refused(error.message);
		},
	);
	return commit;
}
