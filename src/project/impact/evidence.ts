// The evidence that ties other files to one changed file.
import { folderOf } from "../files.ts";
import type { Graph } from "../graph.ts";
import { isLockFile, kindOf } from "../kinds.ts";

/** A file with no tie of its own is still a candidate after this many commits with the changed file's folder. */
const MIN_FOLDER_COMMITS = 4;
/** Past this many direct users, the users of those would never be shown. */
const MAX_USERS_FOLLOWED = 25;

export interface Evidence {
	changed: string;
	file: string;
	/** The commits that changed both, out of those that changed the changed file. */
	sharedCommits: number;
	commits: number;
	/** By weight: their commits as a share of the changed file's, and of this file's. */
	follows: number;
	leads: number;
	/** By weight: this file's share in the commits of the changed file's folder. */
	followsFolder: number;
	activity: number;
	/** If it imports or names the changed file: how many files do. Otherwise 0. */
	users: number;
	/** If the changed file imports or names it: how many files do. Otherwise 0. */
	usedBy: number;
	/** It uses a file that uses the changed file. */
	through?: string;
	/** A doc whose traceability block lists both. */
	listedWith?: string;
	namesake: boolean;
	/** The field of a traceability block in which one lists the other. */
	traced?: string;
}

/** The files that reach the changed one through one of its users, each with that user. Docs pass nothing on. */
function indirectUsers(graph: Graph, users: Set<string>): Map<string, string> {
	const followed = users.size > MAX_USERS_FOLLOWED ? [] : [...users].filter(isCode);
	return new Map(followed.flatMap((user) => (graph.users.get(user) ?? []).filter(isCode).map((file) => [file, user])));
}

const isCode = (file: string): boolean => kindOf(file) !== "doc";

export function gatherEvidence(graph: Graph, changed: string): Evidence[] {
	const { files, namesakes, coChange } = graph;
	const own = coChange.withFile(changed);
	const folder = coChange.withFolder(folderOf(changed));
	const users = new Set(graph.users.get(changed));
	const used = new Set(files.get(changed)?.links);
	const named = new Set(namesakes(changed));
	const nearby = [...folder.shares].flatMap(([file, { commits }]) => (commits >= MIN_FOLDER_COMMITS ? [file] : []));
	const through = indirectUsers(graph, users);
	const fieldOf = (doc: string, file: string): string | undefined =>
		files.get(doc)?.traced?.find(([listed]) => listed === file)?.[1];
	const specs = [...users].filter((doc) => fieldOf(doc, changed));
	const listedWith = new Map(specs.flatMap((doc) => files.get(doc)?.traced?.map(([file]) => [file, doc]) ?? []));
	const candidates = new Set([
		...listedWith.keys(),
		...own.shares.keys(),
		...users,
		...used,
		...named,
		...nearby,
		...through.keys(),
	]);
	return [...candidates]
		.filter((file) => file !== changed && files.has(file) && !isLockFile(file))
		.map((file) => {
			const shared = own.shares.get(file) ?? { commits: 0, weight: 0 };
			const activity = coChange.activity(file);
			return {
				changed,
				file,
				sharedCommits: shared.commits,
				commits: own.commits,
				follows: shared.weight / own.weight,
				leads: shared.weight / activity,
				followsFolder: (folder.shares.get(file)?.weight ?? 0) / folder.weight,
				activity,
				users: users.has(file) ? users.size : 0,
				usedBy: used.has(file) ? (graph.users.get(file)?.length ?? 1) : 0,
				through: through.get(file),
				listedWith: listedWith.get(file),
				namesake: named.has(file),
				traced: fieldOf(file, changed) ?? fieldOf(changed, file),
			};
		});
}
