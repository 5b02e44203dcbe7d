// Snapshots hold the bytes that were on disk. A commit holds what git's filters and line-end rules make of them.
import { askGit, joinNul, splitNul } from "../workspace/git.ts";
import type { Change } from "./changes.ts";
import { asGitEntry, idIn, isLink, modeIn } from "./entries.ts";
import type { Snapshots } from "./snapshots/store.ts";

/** These can change any content. The rules for line ends can change only what has a carriage return. */
const FILTERS = ["filter", "ident", "working-tree-encoding"];

async function filteredAmong(snapshots: Snapshots, paths: string[]): Promise<Set<string>> {
	const fields = splitNul(await snapshots.git(["check-attr", "-z", "--stdin", ...FILTERS], { input: joinNul(paths) }));
	return new Set(
		fields.filter((_name, at) => at % 3 === 0 && !["unspecified", "unset"].includes(fields[at + 2] ?? "")),
	);
}

/** The changes as `git add` would take them, on top of the entries `committed`. What was not recorded is absent. */
export async function asGitSees(
	snapshots: Snapshots,
	changes: Change[],
	committed: Map<string, string>,
): Promise<Change[]> {
	if (!changes.length) return [];
	const [filtered, fileMode] = await Promise.all([
		filteredAmong(
			snapshots,
			changes.map(({ path }) => path),
		),
		askGit(snapshots.top, ["config", "--type=bool", "core.fileMode"]),
	]);

	const convert = async (
		name: string,
		exact: string | undefined,
		keepsLineEnds: boolean,
	): Promise<string | undefined> => {
		const entry = asGitEntry(exact);
		if (!entry || isLink(entry)) return entry;
		const mode = fileMode === "false" ? modeIn(committed.get(name) ?? "100644") : modeIn(entry);
		const content = await snapshots.read(idIn(entry));
		const mayChange = filtered.has(name) || (!keepsLineEnds && content?.includes("\r"));
		if (!content || !mayChange) return `${mode} ${idIn(entry)}`;

		const options = { input: content, config: ["core.safecrlf=false"] };
		return `${mode} ${(await snapshots.git(["hash-object", "-w", "--stdin", `--path=${name}`], options)).trim()}`;
	};

	const converted: Change[] = [];
	for (const change of changes) {
		const { path, from, to } = change;
		// Git leaves the line ends of a file alone that was committed with carriage returns.
		const known = committed.get(path);
		const hasReturns = async (entry?: string) => !!entry && !!(await snapshots.read(idIn(entry)))?.includes("\r");
		const keeps = (await hasReturns(asGitEntry(to ?? from))) && (await hasReturns(known));
		converted.push({ ...change, from: await convert(path, from, keeps), to: await convert(path, to, keeps) });
	}
	return converted;
}
