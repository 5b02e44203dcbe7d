// Puts the work in a private copy on the run's branch, as one commit after our last, whatever the agent has switched to
// or committed. Leftovers, secret files and what no commit can hold stay behind.
import path from "node:path";
import { askGit } from "../../workspace/git.ts";
import { writePrivate } from "../../workspace/records.ts";
import { readChanges } from "../changes.ts";
import type { Place } from "../check.ts";
import { asConventional, inProjectStyle, TITLE } from "../commit-message.ts";
import type { LeftOut, Refusal } from "../outcomes.ts";
import { moveRef, writeCommit } from "../write-commit.ts";
import { writeDifference } from "./catch-up.ts";
import { commitWithHooks, hasHooks, lastCommit } from "./hooks.ts";
import { type AgentsWork, Leftovers } from "./leftovers.ts";
import { findMarkers } from "./markers.ts";
import { returnToTip } from "./return-to-tip.ts";
import { asCommitted, namesTheCopy, restoreProjectPath, sortChanges, stageWork, unstage } from "./staging.ts";
import { requireFreeBranch, type Worktree } from "./worktree.ts";
import { spanEnd, spanStart } from "./worktree-record.ts";

export const patchFile = ({ copy }: Worktree): string => path.join(copy.runFolder, "changes.patch");

async function stage(tree: Worktree, work: AgentsWork): Promise<string[]> {
	await returnToTip(tree);
	return stageWork(tree, work);
}

/** What the copy has and its branch will not get, but for ignored files and the caches of tools. */
export async function findLeftOut(tree: Worktree, work: AgentsWork): Promise<LeftOut> {
	const { copy, record } = tree;
	await returnToTip(tree);
	const { leftovers, withheld, withSecrets, committed } = await sortChanges(tree, work);
	const known = new Leftovers(copy, record.state, work);
	const names = [...leftovers.filter((name) => !known.isAmongTools(name)), ...withheld];
	return {
		changes: names.map((name) => ({ path: name, from: committed.get(name) })),
		withSecrets,
		outOfReach: await known.findOutOfReach(),
	};
}

/** The work that is not on the branch, and would go with the copy. */
export async function findUnsaved({ copy, record }: Worktree, work: AgentsWork): Promise<string[]> {
	const unsaved = await new Leftovers(copy, record.state, work).findUnsaved();
	const landed = async (name: string): Promise<boolean> =>
		namesTheCopy(copy, name) &&
		(await askGit(copy.top, ["cat-file", "blob", `${record.state.tip}:${name}`])) ===
			asCommitted(copy, name).replace(/\n$/, "");
	const isLanded = await Promise.all(unsaved.map(landed));
	return unsaved.filter((_name, index) => !isLanded[index]);
}

/** Writes all that the commit `tip` has or, with `work`, the copy, as one patch for `git apply`. */
export async function savePatch(tree: Worktree, tip: string, work?: AgentsWork): Promise<void> {
	const { copy, record } = tree;
	if (work) await stage(tree, work);
	const { base } = record.state;
	const compared = work ? ["diff-index", "--cached", base] : ["diff-tree", base, tip];
	writePrivate(patchFile(tree), await copy.gitBytes([...compared, "--patch", "--binary", "--find-renames"]));
}

/** The folder of the patches that `setWorkAside` has written. */
export const setAsideFolder = ({ copy }: Worktree): string => path.join(copy.runFolder, "dropped");

/** Takes the work that is not committed out of the copy, and keeps it as a patch. */
export async function setWorkAside(tree: Worktree, work: AgentsWork): Promise<void> {
	const { copy, record } = tree;
	if (!(await stage(tree, work)).length) return;
	const staged = (await copy.git(["write-tree"])).trim();
	const patch = await copy.gitBytes(["diff-tree", "--patch", "--binary", record.state.tip, staged]);
	writePrivate(path.join(setAsideFolder(tree), `${staged.slice(0, 8)}.patch`), patch);
	await writeDifference(copy, staged, record.state.tip);
}

export interface Landing {
	work: AgentsWork;
	title: string;
	/** A person's wording of the message. */
	pattern?: string;
	place: Place;
	signal: AbortSignal;
}

/** Gives the message as the hooks leave it, with the index as they leave it. */
async function passHooks(
	tree: Worktree,
	paths: string[],
	messages: string[],
	landing: Landing,
): Promise<string | Refusal> {
	const { copy, record, ref } = tree;
	const { work, place, signal } = landing;

	// Noted only afterwards: if the hooks refuse, what they have formatted is still the agent's work.
	const from = spanStart();
	const refusal = await commitWithHooks(copy, place, { paths, messages, signal });
	if (refusal) return refusal;
	const until = spanEnd();

	// A hook that runs `git add -A` takes more than it was given.
	const { tip } = record.state;
	const made = await lastCommit(copy);
	const given = new Set(paths);
	const taken = readChanges(await copy.git(["diff-tree", "-r", "-z", tip, made.tree])).map((change) => change.path);
	const extra = await sortChanges(
		tree,
		work,
		taken.filter((name) => !given.has(name)),
	);
	record.note({ spans: [...record.state.spans, { from, until }] });

	await copy.git(["update-ref", ref, tip]);
	await copy.git(["read-tree", "--reset", made.tree]);
	await unstage(copy, extra);
	await restoreProjectPath(copy, paths);
	return made.message;
}

/** Commits the work, if there is any, with the user's hooks. Gives what they said if they refuse. */
export async function land(tree: Worktree, landing: Landing): Promise<Refusal | "behind" | undefined> {
	const { copy, record, ref, branch } = tree;
	const { work, title, pattern = TITLE } = landing;
	const { top } = copy.project;
	const [paths, tip] = await Promise.all([stage(tree, work), tree.findTip()]);
	const parent = record.state.tip;
	const isEmpty = async (): Promise<boolean> => !(await copy.git(["diff-index", "--cached", "--name-only", parent]));
	if (!paths.length || (await isEmpty())) return undefined;
	if (tip !== parent || (await findMarkers(tree)).length) return "behind";

	// A hook for messages may want the form of Conventional Commits.
	const [styled, isHooked] = await Promise.all([inProjectStyle(copy.top, title), hasHooks(copy.top)]);
	const messages = [...new Set([styled, asConventional(styled)])].map((each) => pattern.replaceAll(TITLE, () => each));
	const message = isHooked ? await passHooks(tree, paths, messages, landing) : (messages[0] ?? title);
	if (typeof message !== "string") return message;
	if (isHooked && (await isEmpty())) return undefined;

	const commit = { tree: (await copy.git(["write-tree"])).trim(), parent, message };
	await Promise.all([copy.send(commit.tree, parent), requireFreeBranch(top, branch)]);
	const id = await writeCommit(top, commit);
	record.note({ landing: id });
	await moveRef(top, ref, id, commit);
	await copy.git(["update-ref", ref, id]);
	record.note({ tip: id, landing: undefined, conflicts: {}, hasCaughtUp: false });
	return undefined;
}
