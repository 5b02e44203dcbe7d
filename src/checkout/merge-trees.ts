// Merges two commits without touching a checkout.
import { askGit, type git, splitNul } from "../workspace/git.ts";

export interface MergedTree {
	/** A file with a conflict has markers in it. */
	tree: string;
	conflicts: string[];
	/** What git says about them. */
	detail: string;
}

/** It takes git 2.38. */
export async function canMergeTrees(top: string): Promise<boolean> {
	return (await askGit(top, ["merge-tree", "--write-tree", "HEAD", "HEAD"])) !== undefined;
}

/** `run` runs git in the repository. The markers are labelled with the two names as they are given. */
export async function mergeTrees(
	run: (args: string[], options: Parameters<typeof git>[2]) => Promise<string>,
	ours: string,
	theirs: string,
): Promise<MergedTree> {
	const output = await run(["merge-tree", "--write-tree", "--name-only", "-z", ours, theirs], { mayExitWith: 1 });
	const [files = "", ...messages] = output.split("\0\0");
	const [tree = "", ...conflicts] = splitNul(files);
	if (!/^[\da-f]{40,}$/.test(tree)) throw new Error(`git could not merge ${ours} and ${theirs}.`);

	// Each message comes after its paths and its type, and it alone ends in a line break.
	const said = splitNul(messages.join("\0")).filter((field) => field.endsWith("\n"));
	return { tree, conflicts, detail: said.join("").trim() };
}
