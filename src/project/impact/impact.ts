// Given changed files, which others must be looked at, and why.
import { existsSync } from "node:fs";
import path from "node:path";
import type { Workspace } from "../../workspace/workspace.ts";
import { isPlanFile, projectPath } from "../files.ts";
import { buildGraph } from "../graph.ts";
import { type IndexedFiles, indexFile } from "../indexed-file.ts";
import { kindOf } from "../kinds.ts";
import { nearestPath } from "../nearest-path.ts";
import { pauseIfDue } from "../pace.ts";
import { openIndex } from "../project-index.ts";
import { relink } from "../relink.ts";
import { isSecret } from "../secrets.ts";
import { gatherEvidence } from "./evidence.ts";
import { type Ranked, Ranking } from "./rank.ts";
import { mayBeAffected, reasonsOf, type Tie, tieOf } from "./reasons.ts";

const MAX_RELATED = 25;
const MAX_CHANGED = 500;
const MAX_REASONS = 4;

export interface Related {
	path: string;
	/** From 0 to 1. */
	score: number;
	reasons: string[];
	group: "docs" | "tests" | "files";
	tie: Tie;
}

export interface Impact {
	/** The files that were looked up, deleted ones too. */
	changed: string[];
	/** Best first. */
	related: Related[];
	/** How many more have some evidence. */
	omitted: number;
	/** What was given but could not be looked up. */
	skipped: { path: string; reason: string }[];
}

function toRelated({ file, score, evidence }: Ranked, alone: boolean): Related {
	const firm = evidence.filter((each) => tieOf(each) !== "loose");
	const shown = (firm.length ? firm : [evidence[0]]).slice(0, MAX_REASONS);
	const kind = kindOf(file);
	return {
		path: file,
		score: Number(score.toFixed(3)),
		reasons: shown.flatMap((each) => reasonsOf(each, alone ? "it" : each.changed)).slice(0, MAX_REASONS),
		group: kind === "doc" ? "docs" : kind === "test" ? "tests" : "files",
		tie: firm.some((each) => tieOf(each) === "strong") ? "strong" : firm.some(mayBeAffected) ? "direct" : "loose",
	};
}

/** The files that a given path stands for: itself, even if it is gone, or those in its folder. Else why there are none. */
function filesAt(workspace: Workspace, files: IndexedFiles, given: string): string[] | string {
	const file = projectPath(workspace, given);
	if (file === undefined) return "outside the project";
	if (files.has(file) || !(isSecret(file) || existsSync(path.join(workspace.root, file)))) return [file];
	const inside = [...files.keys()].filter((each) => !file || each.startsWith(`${file}/`));
	return inside.length ? inside : "ignored by git, secret or an empty folder";
}

/** `given` are files or folders, absolute or relative to the project. Plans are never among the related files. */
export async function findImpact(workspace: Workspace, given: string[]): Promise<Impact> {
	const index = await openIndex(workspace);
	const skipped: Impact["skipped"] = [];
	const all = new Set<string>();
	for (const each of given) {
		const found = filesAt(workspace, index.files, each);
		if (typeof found === "string") skipped.push({ path: each, reason: found });
		else for (const file of found) all.add(file);
	}
	const wanted = [...all].slice(0, MAX_CHANGED);
	if (all.size > MAX_CHANGED)
		skipped.push({
			path: `${all.size - MAX_CHANGED} more`,
			reason: `at most ${MAX_CHANGED} files are looked up at once`,
		});

	// A file that is gone stands in as an empty one, so that the imports of it still lead somewhere.
	const absent = wanted.filter((file) => !index.files.has(file));
	const standIns = new Map(absent.map((file) => [file, indexFile(file, "", () => "")]));
	const graph = buildGraph(await relink(workspace, index.files, standIns), index.history);
	const isPlan = isPlanFile(workspace);
	const ranking = new Ranking(graph);
	const changed: string[] = [];
	for (const file of wanted) {
		await pauseIfDue();
		if (!index.files.has(file) && !graph.users.has(file) && !graph.coChange.withFile(file).commits) {
			const nearest = nearestPath([...index.files.keys()], file);
			skipped.push({ path: file, reason: `no such file${nearest ? `; the nearest is ${nearest}` : ""}` });
			continue;
		}

		changed.push(file);
		const others = gatherEvidence(graph, file).filter((each) => !isPlan(each.file) && !all.has(each.file));
		// Loose ties only round out a list; by themselves they are no reason to look at anything.
		if (others.some((each) => tieOf(each) !== "loose")) await ranking.add(file, others);
	}

	const ranked = await ranking.finish();
	const related = ranked.slice(0, MAX_RELATED).map((each) => toRelated(each, changed.length === 1));
	return { changed, related, omitted: ranking.size - related.length, skipped };
}
