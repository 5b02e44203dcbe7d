// Which source and config files have changed: since the last commit, or while a command ran.
import { git, splitNul } from "../workspace/git.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listFiles, stampOnDisk } from "./files.ts";
import { kindOf } from "./kinds.ts";
import { isSecret } from "./secrets.ts";

/** Whether a change to this file calls for a look at its impact. */
export function needsImpact(file: string): boolean {
	return ["source", "test", "config"].includes(kindOf(file)) && !isSecret(file);
}

/** What differs from a commit, by default the last. Fails without git. */
async function differing({ root }: Workspace, commit?: string): Promise<string[]> {
	const lists = await Promise.all([
		git(root, [
			"diff",
			"--cached",
			"--name-only",
			"--no-renames",
			"--relative",
			"-z",
			...(commit ? [commit] : []),
			"--",
		]),
		git(root, ["ls-files", "--modified", "--others", "--exclude-standard", "-z"]),
	]);
	return [...new Set(lists.flatMap(splitNul))].filter(needsImpact);
}

/** The source and config files that are staged, unstaged or untracked; none without git. */
export function uncommittedFiles(workspace: Workspace): Promise<string[]> {
	return differing(workspace).catch(() => []);
}

export interface Watch {
	/** How many files had to be looked at. */
	size: number;
	/** The source and config files that were written or deleted since the watch began. */
	changes(): Promise<string[]>;
}

/**
 * What git itself brings in, by a checkout or a pull, ends up committed and so is no change. `mayCommit` counts
 * committed changes too, for a command that both edits and commits.
 */
export async function watchChanges(workspace: Workspace, mayCommit: boolean): Promise<Watch> {
	const { root } = workspace;
	const head = mayCommit ? (await git(root, ["rev-parse", "--verify", "HEAD"]).catch(() => "")).trim() : undefined;
	let hasGit = true;
	const look = async (): Promise<Map<string, string>> => {
		hasGit = true;
		const files = await differing(workspace, head).catch(async () => {
			hasGit = false;
			return (await listFiles(workspace)).filter(needsImpact);
		});
		return new Map(files.map((file) => [file, stampOnDisk(root, file) ?? "gone"]));
	};
	const before = await look();
	return {
		size: before.size,
		async changes() {
			const after = await look();
			const deleted = hasGit ? [] : [...before.keys()].filter((file) => !after.has(file));
			return [...[...after.keys()].filter((file) => after.get(file) !== before.get(file)), ...deleted];
		},
	};
}
