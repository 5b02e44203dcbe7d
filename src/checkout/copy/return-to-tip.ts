// An agent may commit, amend or switch branches in its copy. This puts the copy back on our last commit, with its files.
import { GroundworkError } from "../../workspace/errors.ts";
import { splitNul } from "../../workspace/git.ts";
import { LIST_DIRTY, readDirty } from "../repository.ts";
import type { Worktree } from "./worktree.ts";

/** An amended commit keeps what the earlier steps changed; a move to an older one does not. */
async function requireEarlierWork({ copy, record }: Worktree): Promise<void> {
	const { base, tip } = record.state;
	const changed = async (...what: string[]): Promise<string[]> =>
		splitNul(await copy.git(["diff", "--name-only", "--no-renames", "-z", base, ...what]));
	const now = new Set([...(await changed()), ...readDirty(await copy.git(LIST_DIRTY))]);
	if ((await changed(tip)).every((name) => now.has(name))) return;

	const advice = `Run \`git switch --merge --detach ${tip.slice(0, 12)}\` in the worktree, and resume.`;
	throw new GroundworkError("conflict", `The agent moved to a commit that lacks the earlier steps. ${advice}`);
}

/** The files stay as they are. A branch that the agent has made and is on has no other work, and goes. */
export async function returnToTip(tree: Worktree): Promise<void> {
	const { copy, record, ref } = tree;
	const { tip } = record.state;
	const head = await copy.git(["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).catch(() => "");
	const [commit, name = ""] = head.split("\n");
	if (commit === tip && name === ref) return;

	await copy.git(["merge-base", "--is-ancestor", tip, "HEAD"]).catch(() => requireEarlierWork(tree));
	await copy.git(["symbolic-ref", "HEAD", ref]);
	await copy.git(["update-ref", ref, tip]);
	if (name.startsWith("refs/heads/") && name !== ref) await copy.git(["update-ref", "-d", name]);
}
