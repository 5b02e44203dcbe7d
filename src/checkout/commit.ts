// A commit of one step's changes and nothing else, even where the user has uncommitted work in the same files.
import { GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import type { Checkpoints, IndexedGit } from "./checkpoints.ts";
import { mergeOnto, untangle } from "./untangle.ts";

function tangledIn({ path }: Change): GroundworkError {
	const why = `the step's changes are tangled with other uncommitted work in ${path}`;
	return new GroundworkError("conflict", `Nothing was committed: ${why}. Commit by hand.`);
}

/** The entries of a scratch index that merging `changes` into it would alter. */
async function mergeInto(checkpoints: Checkpoints, run: IndexedGit, changes: Change[]): Promise<Change[]> {
	const listed = await run(["ls-files", "-z", "--stage"]);
	const current = new Map([...listed.matchAll(/(\d+ \w+) 0\t([^\0]+)\0/g)].map(([, entry, name]) => [name, entry]));

	const merged: Change[] = [];
	for (const change of changes) {
		const from = current.get(change.path);
		if (from === change.to) continue;
		const to = await mergeOnto(checkpoints, from, change);
		if (!to && from !== change.from) throw tangledIn(change);
		merged.push({ path: change.path, from, to });
	}
	return merged;
}

/** Copies the blobs from our object store into the repo's, and sets the entries in `index`, or in the user's own. */
async function stage(checkpoints: Checkpoints, changes: Change[], index?: string): Promise<void> {
	const blobs = changes.flatMap(({ to }) => to?.slice(7) ?? []);
	checkpoints.shareBlobs(blobs);
	const entries = changes.map(({ path, from = "", to }) => `${to ?? `0 ${"0".repeat(from.length - 7)}`}\t${path}\0`);
	const env = index ? { GIT_INDEX_FILE: index } : {};
	await git(checkpoints.top, ["update-index", "-z", "--index-info"], { input: entries.join(""), env });
}

/** Commits on the current branch, with the user's hooks and identity, and gives the short hash. */
export async function commitChanges(checkpoints: Checkpoints, work: Change[], message: string): Promise<string> {
	const { top } = checkpoints;
	const changes = await untangle(checkpoints, work);
	if (!changes.length) throw new GroundworkError("invalid", "Nothing was committed: no change is left to commit.");
	const mixed = changes.find((change) => change.mixed);
	if (mixed) throw tangledIn(mixed);
	const resolves = (ref: string) => git(top, ["rev-parse", "-q", "--verify", ref]).then(Boolean, () => false);
	if (await resolves("MERGE_HEAD"))
		throw new GroundworkError("conflict", "Nothing was committed: a merge is in progress.");
	const head = (await resolves("HEAD")) ? "HEAD" : "--empty";

	// The user's index gets the changes too, or it would show the new commit as staged in reverse.
	const staged = await checkpoints.withIndex("user", (run) => mergeInto(checkpoints, run, changes));
	await checkpoints.withIndex("empty", async (run, index) => {
		await run(["read-tree", head]);
		const committed = await mergeInto(checkpoints, run, changes);
		const env = { GIT_INDEX_FILE: index };
		await git(top, ["read-tree", head], { env });
		await stage(checkpoints, committed, index);
		await git(top, ["commit", "-q", "-F", "-"], { env, input: message });
	});
	await stage(checkpoints, staged);
	return (await git(top, ["rev-parse", "--short", "HEAD"])).trim();
}
