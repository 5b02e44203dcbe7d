// A commit of one step's changes and nothing else, even where the user has uncommitted work in the same files.
import { GroundworkError } from "../workspace/errors.ts";
import { git } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import type { Checkpoints, IndexedGit } from "./checkpoints.ts";
import { untangle } from "./untangle.ts";

const TANGLED = "Nothing was committed: the step's changes are tangled with other uncommitted work";

/** Merges `changes` into a scratch index, and gives the entries that this alters. */
async function mergeInto(checkpoints: Checkpoints, run: IndexedGit, changes: Change[]): Promise<Change[]> {
	const tree = async () => ({ tree: (await run(["write-tree"])).trim(), at: 0 });
	const base = await tree();
	const merged: Change[] = [];
	const listed = await run(["ls-files", "-z", "--stage"]);
	const current = new Map([...listed.matchAll(/(\d+ \w+) 0\t([^\0]+)\0/g)].map(([, entry, name]) => [name, entry]));
	const missing = changes.filter((change) => current.get(change.path) !== change.to);
	const shared = missing.filter((change) => current.get(change.path) !== change.from);
	if (shared.length) {
		const patch = await checkpoints.patch(shared, "--binary", "--full-index");
		await run(["apply", "--cached", "--3way", "--whitespace=nowarn"], patch).catch(() => {
			const names = shared.map((change) => change.path).join(", ");
			throw new GroundworkError("conflict", `${TANGLED} in ${names}. Commit by hand.`);
		});
		merged.push(...(await checkpoints.between(base, await tree())));
	}
	return [...missing.filter((change) => !shared.includes(change)), ...merged];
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
	if (mixed) throw new GroundworkError("conflict", `${TANGLED} in ${mixed.path}. Commit by hand.`);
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
