// Tells the agent's lines from those of someone who edited the same file between two of its edits.
import type { Change } from "./changes.ts";
import type { Checkpoints } from "./checkpoints.ts";

/** The entry that merging `change` into the entry `onto` gives. Undefined if they overlap, or a side has no file. */
export async function mergeOnto(
	checkpoints: Checkpoints,
	onto: string | undefined,
	change: Change,
): Promise<string | undefined> {
	if (onto === change.from) return change.to;
	if (!onto || !change.from || !change.to) return undefined;

	const patch = await checkpoints.patch([change], "--binary", "--full-index");
	return checkpoints.withIndex("empty", async (run) => {
		await run(["update-index", "-z", "--index-info"], `${onto}\t${change.path}\0`);
		const isMerged = await run(["apply", "--cached", "--3way", "--whitespace=nowarn"], patch).then(
			() => true,
			() => false,
		);
		return isMerged ? /^\d+ \w+/.exec(await run(["ls-files", "--stage"]))?.[0] : undefined;
	});
}

/** Takes the agent's edits back, the last first. What is left has the other edits, and is what the change starts from. */
async function withoutOthers(checkpoints: Checkpoints, change: Change): Promise<Change> {
	const { path, to, parts } = change;
	if (!parts) return change;

	let from = to;
	for (const part of parts.toReversed()) {
		const isPlain = from === part.to;
		from = await mergeOnto(checkpoints, from, { path, from: part.to, to: part.from });
		if (!from && !isPlain) return change;
	}
	return { path, from, to };
}

/** The same changes with only the agent's lines. One stays mixed where the edits overlap. */
export async function untangle(checkpoints: Checkpoints, changes: Change[]): Promise<Change[]> {
	const untangled: Change[] = [];
	for (const change of changes) untangled.push(await withoutOthers(checkpoints, change));
	return untangled.filter(({ from, to }) => from !== to);
}
