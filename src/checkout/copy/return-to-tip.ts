// An agent may commit, amend, reset or switch branches in its copy. This puts the copy back on a commit of the run's
// branch, and leaves its files as they are.
import { GroundworkError } from "../../workspace/errors.ts";
import { splitNul } from "../../workspace/git.ts";
import { LIST_DIRTY, readDirty } from "../repository.ts";
import type { Worktree } from "./worktree.ts";

/** An amended commit keeps what the earlier steps changed. After a merge, the names of the files cannot tell. */
async function hasEarlierWork({ copy, record }: Worktree): Promise<boolean> {
	const { base, tip, hasCaughtUp } = record.state;
	if (hasCaughtUp) return false;

	const changed = async (...what: string[]): Promise<string[]> =>
		splitNul(await copy.git(["diff", "--name-only", "--no-renames", "-z", base, ...what]));
	const now = new Set([...(await changed()), ...readDirty(await copy.git(LIST_DIRTY))]);
	return (await changed(tip)).every((name) => now.has(name));
}

/** The commit that the files build on. If the agent has gone back to an older one, the copy has to catch up again. */
async function findStart(tree: Worktree): Promise<string> {
	const { copy, record } = tree;
	const { tip } = record.state;
	const shared = await copy.git(["merge-base", tip, "HEAD"]).then(
		(commit) => commit.trim(),
		() => undefined,
	);
	if (shared === tip || (await hasEarlierWork(tree))) return tip;
	if (shared) return shared;

	const advice = `Run \`git switch --merge --detach ${tip.slice(0, 12)}\` in ${copy.top}, and resume.`;
	throw new GroundworkError("conflict", `The agent moved to a commit that lacks the earlier steps. ${advice}`);
}

/** A branch that the agent has made and is on has no other work, and goes. */
export async function returnToTip(tree: Worktree): Promise<void> {
	const { copy, record, ref } = tree;
	const head = await copy.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).catch(() => "");
	const [commit, name = ""] = head.split("\n");
	if (commit === record.state.tip && name === ref) return;

	const tip = await findStart(tree);
	if (tip !== record.state.tip) record.note({ tip });
	await copy.git(["symbolic-ref", "HEAD", ref]);
	await copy.git(["update-ref", ref, tip]);
	if (name.startsWith("refs/heads/") && name !== ref) await copy.git(["update-ref", "-d", name]);
}
