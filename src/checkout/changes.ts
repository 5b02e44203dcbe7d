// What happened to files, as git's modes and blobs.
import { bool, obj, opt, type Static, str } from "@earendil-works/pi-schema";

/**
 * `path` is relative to the top of the repo. `from` and `to` read "100644 <hash>", and are absent where there is no
 * file. A change is `mixed` if someone else edited the file between two of the agent's edits.
 */
export const changeSchema = obj({ path: str(), from: opt(str()), to: opt(str()), mixed: opt(bool()) });
export type Change = Static<typeof changeSchema> & {
	/** The agent's own edits of a mixed change, in order, if they are known. They are worked out, and never stored. */
	parts?: Change[];
};

/** Reads the raw output of a git diff made with `-z`. */
export function readChanges(raw: string): Change[] {
	const entry = (mode?: string, blob?: string): string | undefined =>
		mode === "000000" ? undefined : `${mode} ${blob}`;
	return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
		([, oldMode, mode, oldBlob, blob, name = ""]): Change => ({
			path: name,
			from: entry(oldMode, oldBlob),
			to: entry(mode, blob),
		}),
	);
}

function partsOf(change: Change): Change[] | undefined {
	return change.mixed ? change.parts : [change];
}

function join(first: Change, next: Change): Change {
	const { path, from } = first;
	if (!first.mixed && !next.mixed && first.to === next.from) return { path, from, to: next.to };

	const [earlier, later] = [partsOf(first), partsOf(next)];
	return { path, from, to: next.to, mixed: true, parts: earlier && later?.reduce(withPart, earlier) };
}

function withPart(parts: Change[], next: Change): Change[] {
	const last = parts.at(-1);
	return last && last.to === next.from ? parts.with(-1, join(last, next)) : [...parts, next];
}

/** The changes of `earlier` followed by `later`. */
export function joinChanges(earlier: Change[], later: Change[]): Change[] {
	const joined = new Map(earlier.map((change) => [change.path, change]));
	for (const change of later) {
		const first = joined.get(change.path);
		joined.set(change.path, first ? join(first, change) : change);
	}
	return [...joined.values()].filter(({ from, to }) => from !== to);
}
