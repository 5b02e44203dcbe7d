// Finds a new file of the agent's that it has made by moving or copying the user's uncommitted work, and maybe editing it.
import path from "node:path";
import { git } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import { blobIn, look } from "./entries.ts";
import { LIST_DIRTY, readDirty } from "./repository.ts";
import { readContent, type Snapshots } from "./snapshots/store.ts";

const MAX_SOURCES = 200;
const MAX_BYTES = 1 << 20;
/** The share of a file's lines that makes it a copy of another, as for git. */
const ALIKE = 0.5;

function linesOf(content: Buffer | undefined): Set<string> {
	const text = content && content.length <= MAX_BYTES ? content.toString("latin1") : "";
	return new Set(text.split("\n").flatMap((line) => line.trim() || []));
}

/** `committed` has the entries of the last commit. */
export async function findBorrowed(
	snapshots: Snapshots,
	changes: Change[],
	committed: Map<string, string>,
): Promise<{ path: string; source: string } | undefined> {
	const added = changes.filter(({ from, to }) => !from && to);
	if (!added.length) return undefined;

	const read = async (entry?: string): Promise<Buffer | undefined> =>
		blobIn(entry) ? snapshots.read(blobIn(entry) ?? "") : undefined;
	const readFile = async (name: string): Promise<Buffer | undefined> => {
		const stat = look(path.join(snapshots.top, name));
		return stat?.isFile() && stat.size <= MAX_BYTES ? readContent(path.join(snapshots.top, name), stat) : undefined;
	};

	// The user's files as they were before the agent's changes, where the last commit has something else.
	const ofAgent = new Map(changes.map((change) => [change.path, change]));
	const names = new Set([...ofAgent.keys(), ...readDirty(await git(snapshots.top, LIST_DIRTY))]);
	const isUsers = (name: string): boolean =>
		!ofAgent.has(name) || blobIn(ofAgent.get(name)?.from) !== blobIn(committed.get(name));
	const committedIds = new Set([...committed.values()].map(blobIn));
	const sources: { source: string; lines: Set<string>; uncommitted: string[] }[] = [];
	for (const source of [...names].filter(isUsers).slice(0, MAX_SOURCES)) {
		const content = ofAgent.has(source) ? await read(ofAgent.get(source)?.from) : await readFile(source);
		// It may itself be a copy of something committed, such as a licence.
		if (!content || committedIds.has(snapshots.idOf(content))) continue;

		const lines = linesOf(content);
		const known = linesOf(await read(committed.get(source)));
		sources.push({ source, lines, uncommitted: [...lines].filter((line) => !known.has(line)) });
	}

	for (const { path: name, to } of sources.length ? added : []) {
		const own = linesOf(await read(to));
		const found = sources.find(({ lines, uncommitted }) => {
			const shared = [...own].filter((line) => lines.has(line)).length;
			return shared > Math.max(own.size, lines.size) * ALIKE && uncommitted.some((line) => own.has(line));
		});
		if (found) return { path: name, source: found.source };
	}
	return undefined;
}
