// Merges two commits without touching a checkout.
import { askGit, type git, splitNul } from "../workspace/git.ts";

export interface MergedTree {
	/** A file with a conflict has markers in it. */
	tree: string;
	/** The paths of each conflict. A rename has several. */
	conflicts: string[][];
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
	const [files = "", ...rest] = output.split("\0\0");
	const [tree = "", ...conflicted] = splitNul(files);
	if (!/^[\da-f]{40,}$/.test(tree)) throw new Error(`git could not merge ${ours} and ${theirs}.`);

	// Each message is the number of its paths, those paths, its type and its text.
	const fields = splitNul(rest.join("\0"));
	const conflicts: string[][] = [];
	let detail = "";
	while (fields.length) {
		const paths = fields.splice(0, Number(fields.shift()) || 0);
		const [type = "", text = ""] = fields.splice(0, 2);
		if (!type.startsWith("CONFLICT")) continue;
		conflicts.push(paths);
		detail += text;
	}

	const described = new Set(conflicts.flat());
	const others = conflicted.filter((name) => !described.has(name)).map((name) => [name]);
	return { tree, conflicts: [...conflicts, ...others], detail: detail.trim() || conflicted.join("\n") };
}
