// What history says about which files belong together. A commit counts for less the older and the larger it is.
import { folderOf } from "./files.ts";
import type { History } from "./history.ts";
import { memoize } from "./memoize.ts";

/** A commit this many commits back counts half. */
const HALF_WEIGHT_AGE = 200;
/** Added to every total, so that one commit out of one is not taken for certainty. */
const DOUBT = 0.2;
const RECENT_COMMITS = 50;

/** A commit, with each file under the name that it has today. */
interface Change {
	files: string[];
	weight: number;
}

/** How often a file took part in some commits: in how many, and in what share of their weight. */
export interface Share {
	commits: number;
	weight: number;
}

export interface Tally {
	commits: number;
	weight: number;
	shares: Map<string, Share>;
}

/** How lately a file was changed, from 1 for the last commit down to 0, and how often lately. */
export interface Recency {
	latest: number;
	often: number;
}

export interface CoChange {
	/** In the order of the history. */
	changes: readonly Change[];
	/** The files of the last few commits. */
	recent: ReadonlyMap<string, Recency>;
	/** The weight of all of a file's commits. */
	activity(file: string): number;
	/** The files in this file's commits. */
	withFile(file: string): Tally;
	/** The files in the commits that touched this folder's files. */
	withFolder(folder: string): Tally;
}

function followRenames({ commits }: History): Change[] {
	const today = new Map<string, string>();
	return commits.map(({ files, renames = [] }, age) => {
		const current = files.map((file) => today.get(file) ?? file);
		for (const [before, after] of renames) today.set(before, today.get(after) ?? after);
		return { files: current, weight: 1 / (1 + age / HALF_WEIGHT_AGE) / Math.sqrt(Math.max(files.length - 1, 1)) };
	});
}

function tally(changes: Iterable<Change> = []): Tally {
	const total: Tally = { commits: 0, weight: DOUBT, shares: new Map() };
	for (const { files, weight } of changes) {
		total.commits++;
		total.weight += weight;
		for (const file of files) {
			const share = total.shares.get(file) ?? { commits: 0, weight: 0 };
			total.shares.set(file, { commits: share.commits + 1, weight: share.weight + weight });
		}
	}
	return total;
}

function recencyIn(changes: Change[]): Map<string, Recency> {
	const recent = new Map<string, Recency>();
	for (const [age, { files }] of changes.slice(0, RECENT_COMMITS).entries()) {
		const weight = 1 / (1 + age / 2) / Math.cbrt(files.length);
		for (const file of files) {
			const { latest = 0, often = 0 } = recent.get(file) ?? {};
			recent.set(file, { latest: Math.max(latest, weight), often: often + weight });
		}
	}
	return recent;
}

export function readCoChange(history: History): CoChange {
	const changes = followRenames(history);
	const byFile = new Map<string, Change[]>();
	for (const change of changes)
		for (const file of change.files) byFile.get(file)?.push(change) ?? byFile.set(file, [change]);
	const byFolder = Map.groupBy(byFile.keys(), folderOf);
	return {
		changes,
		recent: recencyIn(changes),
		activity: memoize((file) => (byFile.get(file) ?? []).reduce((sum, { weight }) => sum + weight, DOUBT)),
		withFile: (file) => tally(byFile.get(file)),
		withFolder: memoize((folder) => tally(new Set(byFolder.get(folder)?.flatMap((file) => byFile.get(file) ?? [])))),
	};
}
