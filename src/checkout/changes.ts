// What happened to the paths of a checkout.
import { bool, obj, opt, type Static, str } from "@earendil-works/pi-schema";
import { blobIn, foldersAbove, isFolder, isUnrecorded } from "./entries.ts";

export const changeSchema = obj({
	/** Relative to the top of the repo. */
	path: str(),
	/** Entries, as `entries.ts` describes them. One is absent where there was nothing. */
	from: opt(str()),
	to: opt(str()),
	/** Someone else edited the file between two of the agent's edits. */
	mixed: opt(bool()),
	/** It changed while a command ran that does not name it, so the user may have saved it. */
	unsure: opt(bool()),
	/** No commit can hold it: it is a folder, ignored, or in a submodule. Only undo cares. */
	unseen: opt(bool()),
	/** It is a change to what git has staged for the path. Only undo cares. */
	staged: opt(bool()),
});
export type Change = Static<typeof changeSchema> & {
	/** The edits that it is made of, in order, if it is mixed or partly unsure. They are worked out, and never stored. */
	parts?: Change[];
};

/** Whether it belongs in a diff or a commit. */
export const isWork = ({ unseen, staged }: Change): boolean => !unseen && !staged;

/** Whether it is more than a side effect, such as a rebuilt `dist/`. */
export const isDeliberate = (change: Change): boolean => isWork(change) || !(change.unsure || change.staged);

export const isOfFolder = ({ from, to }: Change): boolean => [from, to].every((entry) => !entry || isFolder(entry));

export const isRecorded = ({ from, to }: Change): boolean => !isUnrecorded(from) && !isUnrecorded(to);

/** The ids of the contents that they go from and to. */
export const blobsOf = (changes: Change[]): string[] =>
	changes.flatMap(({ from, to }) => [blobIn(from) ?? [], blobIn(to) ?? []].flat());

export const reversed = ({ path, from, to, staged }: Change): Change => ({ path, from: to, to: from, staged });

/** Reads the raw output of a git diff made with `-z`. */
export function readChanges(raw: string): Change[] {
	const entry = (mode?: string, blob?: string): string | undefined =>
		mode === "000000" ? undefined : `${mode} ${blob}`;
	return [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) ([A-Z])\0([^\0]+)\0/g)].flatMap(
		([, oldMode, mode, oldBlob, blob, status, name = ""]): Change[] =>
			status === "U" ? [] : [{ path: name, from: entry(oldMode, oldBlob), to: entry(mode, blob) }],
	);
}

/** Undefined for a mixed change whose edits are not known. */
export function partsOf(change: Change): Change[] | undefined {
	return change.parts ?? (change.mixed ? undefined : [change]);
}

function goesOn(first: Change, next: Change): boolean {
	return !first.mixed && !next.mixed && first.to === next.from;
}

function isOneEdit(first: Change, next: Change): boolean {
	return goesOn(first, next) && !first.parts && !next.parts && first.unsure === next.unsure;
}

function join(first: Change, next: Change): Change {
	const whole = { ...next, from: first.from };
	if (isOneEdit(first, next)) return whole;

	// Edits that cancel out are none.
	const [earlier, later] = [partsOf(first), partsOf(next)];
	const parts = earlier && later?.reduce(withPart, earlier).filter(({ from, to }) => from !== to);
	return {
		...whole,
		mixed: !goesOn(first, next) || undefined,
		unsure: (parts ?? [first, next]).some(({ unsure }) => unsure) || undefined,
		parts,
	};
}

function withPart(parts: Change[], next: Change): Change[] {
	const last = parts.at(-1);
	return last && isOneEdit(last, next) ? parts.with(-1, join(last, next)) : [...parts, next];
}

/** The changes of `earlier` followed by `later`. */
export function joinChanges(earlier: Change[], later: Change[]): Change[] {
	const joined = new Map<string, Change>();
	for (const change of [...earlier, ...later]) {
		const key = change.staged ? `\0${change.path}` : change.path;
		const first = joined.get(key);
		joined.set(key, first ? join(first, change) : change);
	}
	return [...joined.values()].filter(({ from, to }) => from !== to);
}

/** The files that the user may have saved themselves. */
export function unsureFiles(changes: Change[]): string[] {
	return changes.filter((change) => change.unsure && !change.staged && !isOfFolder(change)).map(({ path }) => path);
}

/** Without the edits that may be the user's, but for those of the files `vouched` for. */
export function withoutUnsure(changes: Change[], vouched: string[]): Change[] {
	const taken = new Set(vouched.flatMap((name) => [name, ...foldersAbove(name)]));
	const sureParts = (change: Change): Change[] => (partsOf(change) ?? [change]).filter(({ unsure }) => !unsure);
	return joinChanges(
		[],
		changes.flatMap((change) => (!change.unsure || taken.has(change.path) ? change : sureParts(change))),
	);
}
