// What each recent commit said, and which files it changed. Git is asked only about commits that are not known yet, so a new commit, a
// rebase and a change of branch all cost little and give what a first reading would.
import { git, splitNul } from "../workspace/git.ts";
import { type Bag, bagOf } from "./bags.ts";
import { nameOf } from "./kinds.ts";
import { forEachPaced } from "./pace.ts";

const ID_LENGTH = 12;
const MAX_COMMITS = 3000;
/** A larger commit is a sweep, which says little about what belongs together. */
const MAX_COMMIT_FILES = 40;
const MESSAGE_LENGTH = 400;

export interface Commit {
	id: string;
	/** The terms at the start of its message. */
	message: Bag;
	files: string[];
	/** Pairs of the old and the new path. */
	renames?: [string, string][];
}

export interface History {
	/** What `HEAD` was; empty where there is none, or where the history may yet be deepened. */
	head: string;
	/** Newest first. */
	commits: Commit[];
}

export const NO_HISTORY: History = { head: "", commits: [] };

type Change = [status: string, file: string];

/** Git finds files that moved unchanged. Finding the rest would read their contents, so a kept name stands in for that. */
function toCommit(heading: string, changes: Change[], renames: [string, string][]): Commit {
	const having = (wanted: string): string[] => changes.flatMap(([status, file]) => (status === wanted ? [file] : []));
	const deleted = Map.groupBy(having("D"), nameOf);
	for (const [name, [added = "", ...moreAdded]] of Map.groupBy(deleted.size ? having("A") : [], nameOf)) {
		const [gone, ...moreGone] = deleted.get(name) ?? [];
		if (gone && !moreGone.length && !moreAdded.length) renames.push([gone, added]);
	}
	const kept = changes.length > MAX_COMMIT_FILES ? [] : changes.filter(([status]) => status !== "D");
	const messageStart = heading.indexOf(" ");
	return {
		id: heading.slice(0, ID_LENGTH),
		message: bagOf(heading.slice(messageStart, messageStart + MESSAGE_LENGTH)),
		files: kept.map(([, file]) => file),
		renames: renames.length ? renames : undefined,
	};
}

/** A merge counts as one change to its first parent. Nothing is fetched for a partial clone, which may so have no history. */
async function readCommits(root: string, ids: string[]): Promise<Commit[]> {
	if (!ids.length) return [];
	const which = ["--stdin", "--no-walk=unsorted", "--diff-merges=first-parent", "--relative", "-M100%"];
	const form = ["--no-show-signature", "--encoding=UTF-8", "--format=%x00%x00%H %B", "-z", "--name-status"];
	const options = { input: `${ids.join("\n")}\n`, env: { GIT_NO_LAZY_FETCH: "1" } };
	const output = await git(root, ["log", ...which, ...form], options).catch(() => "");
	const commits: Commit[] = [];
	await forEachPaced(output.split("\0\0").filter(Boolean), (record) => {
		const fields = splitNul(record).values();
		const next = (): string => fields.next().value ?? "";
		const heading = next();
		const changes: Change[] = [];
		const renames: [string, string][] = [];
		for (const status of fields)
			if (status.includes("R")) renames.push([next(), next()]);
			else changes.push([status.trim(), next()]);
		commits.push(toCommit(heading, changes, renames));
	});
	return commits;
}

export interface Head {
	/** Empty with no commits, or no git. */
	head: string;
	isShallow: boolean;
}

export async function readHead(root: string): Promise<Head> {
	const answer = await git(root, ["rev-parse", "--is-shallow-repository", "--verify", "HEAD"]).catch(() => "");
	const [shallow, head = ""] = answer.split("\n");
	return { head, isShallow: shallow === "true" };
}

/** Gives `known` itself when nothing has moved. The first commit, which only adds everything, is left out. */
export async function updateHistory(root: string, known: History, { head, isShallow }: Head): Promise<History> {
	if (!head) return known.commits.length ? NO_HISTORY : known;
	if (head === known.head) return known;
	const listed = await git(root, ["rev-list", "--min-parents=1", `--max-count=${MAX_COMMITS}`, head, "--"]);
	const ids = listed.split("\n").filter(Boolean);
	const byId = new Map(known.commits.map((commit) => [commit.id, commit]));
	const unknown = ids.filter((id) => !byId.has(id.slice(0, ID_LENGTH)));
	if (!unknown.length && ids.length === byId.size && isShallow) return known;
	for (const commit of await readCommits(root, unknown)) byId.set(commit.id, commit);
	return { head: isShallow ? "" : head, commits: ids.flatMap((id) => byId.get(id.slice(0, ID_LENGTH)) ?? []) };
}
