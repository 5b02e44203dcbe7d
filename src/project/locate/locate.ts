// Given a request, which files and lines it is about. The index gives a shortlist, reading those files ranks them and
// their passages, and a budget decides how many passages are given.
import type { Workspace } from "../../workspace/workspace.ts";
import { isPlanFile, readText } from "../files.ts";
import { buildGraph, type Graph } from "../graph.ts";
import { searchableText } from "../indexed-file.ts";
import { isLockFile } from "../kinds.ts";
import { openIndex } from "../project-index.ts";
import { chances, weigh } from "../signals.ts";
import { shortlist } from "./candidates.ts";
import { choosePassages, type Located, type Ranked } from "./choose.ts";
import { type NamedFiles, namedFiles } from "./named.ts";
import { passagesOf } from "./passages.ts";
import { queryOf } from "./query.ts";
import { type Read, readShortlist } from "./reading.ts";
import { FILE_WEIGHTS, PASSAGE_WEIGHTS } from "./weights.ts";

/** Of a longer request, only this much of its start and of its end is searched for. A pasted log ends with its error. */
const REQUEST_END = 5000;
/** With `onlyMatching`, a passage needs this share of the request's words, weighed by their rarity. */
const LEAST_COVERAGE = 0.25;
/** Once the best files have this many characters between them, the others are not read. */
const MAX_READ = 2_000_000;
/** The files that a request names share this much of the score, and a line that it names this much of its file's. */
const NAMED_SHARE = 0.6;

export interface LocateOptions {
	/** The most characters that quoting the ranges may take. */
	budget: number;
	/** Default: any file but a plan or a lock file. */
	among?: (file: string) => boolean;
	/** The project's folder that the request was typed in. */
	from?: string;
	/** Leaves out the passages that do not speak of the request, however likely they are to change. */
	onlyMatching?: boolean;
	/** As for `openIndex`. */
	maxAgeMs?: number;
}

/** The shortlist with all its signals. */
export async function weighRequest(
	graph: Graph,
	request: string,
	{ among, named, read }: { among(file: string): boolean; named: NamedFiles; read(file: string): string },
): Promise<Read[]> {
	const found = await shortlist(graph, queryOf(request), among, new Set(named.keys()));
	let room = MAX_READ;
	return readShortlist(found, request, (file) => {
		const text = room > 0 ? read(file) : "";
		room -= text.length;
		return passagesOf(file, text);
	});
}

/** Moves `NAMED_SHARE` of the whole to the named ones, if there are any. */
function favouring(shares: number[], isNamed: boolean[]): number[] {
	const count = isNamed.filter(Boolean).length;
	return count
		? shares.map((share, at) => share * (1 - NAMED_SHARE) + (isNamed[at] ? NAMED_SHARE / count : 0))
		: shares;
}

function rank(read: Read[], named: NamedFiles): Ranked[] {
	const sums = read.map(({ signals }) => weigh(FILE_WEIGHTS, signals));
	const isNamed = read.map(({ file }) => named.has(file));
	const scores = favouring(chances(sums), isNamed);

	const ranking = read.map(({ file, passages }, at) => {
		const lines = named.get(file) ?? [];
		const isAtLine = passages.map(({ passage }) => lines.some((line) => line >= passage.first && line <= passage.last));
		const within = favouring(chances(passages.map(({ signals }) => weigh(PASSAGE_WEIGHTS, signals))), isAtLine);
		return {
			path: file,
			score: scores[at] ?? 0,
			isNamed: named.has(file),
			passages: passages.map(({ passage }, index) => ({ passage, chance: within[index] ?? 0 })),
		};
	});
	return ranking.sort((a, b) => b.score - a.score);
}

/** Best first. Empty if no file has a word of the request. */
export async function locate(workspace: Workspace, text: string, options: LocateOptions): Promise<Located[]> {
	const request = text.length > 2 * REQUEST_END ? `${text.slice(0, REQUEST_END)}\n${text.slice(-REQUEST_END)}` : text;
	const { files, history } = await openIndex(workspace, options.maxAgeMs);
	const named = await namedFiles(workspace, files, request, options.from);

	const isPlan = isPlanFile(workspace);
	const among = options.among ?? ((file: string) => named.has(file) || !(isPlan(file) || isLockFile(file)));
	const read = (file: string): string => searchableText(file, (bytes) => readText(workspace, file, bytes));
	const weighed = await weighRequest(buildGraph(files, history), request, { among, named, read });
	if (options.onlyMatching)
		for (const each of weighed)
			each.passages = each.passages.filter(({ signals }) => signals.coverage >= LEAST_COVERAGE);
	return choosePassages(rank(weighed, named), options.budget);
}
