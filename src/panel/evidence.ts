// What every model of a run is shown of the project. It is gathered once and kept, so that after a resume the
// requests still start with the same text.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { folderOf, listFiles, readText } from "../project/files.ts";
import { nameOf } from "../project/kinds.ts";
import { locate } from "../project/locate/locate.ts";
import { isWorthNaming, pathLine, quoteRanges } from "../project/locate/report.ts";
import type { Job } from "../run/job.ts";
import { writePrivate } from "../workspace/records.ts";
import { redactKeys } from "../workspace/redact.ts";
import { fitLines, oneLine } from "../workspace/text.ts";
import type { Repo } from "./tools.ts";

/** Sizes are in characters. With the words that introduce it, all of it is at most 8,000 tokens. */
const EVIDENCE = 31_500;
const LAYOUT = 1000;
const RELATED = 500;
/** Of each group, the first that exists: the project's rules, and how it is built and tested. */
const GUIDES = [
	{ files: ["AGENTS.md", "CLAUDE.md"], size: 2000 },
	{ files: ["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Makefile"], size: 1200 },
];

/** Every file where that fits, else the folders with their sizes, as deep as fits. */
function layout(files: string[]): string {
	const folders = [...Map.groupBy(files, folderOf)];
	let lines = folders.map(([folder, inside]) => `${folder || "."}/: ${inside.map(nameOf).join(" ")}`);
	for (let depth = 3; depth > 0 && lines.join("\n").length > LAYOUT; depth--) {
		const groups = Map.groupBy(files, (file) => folderOf(file).split("/").slice(0, depth).join("/"));
		lines = [...groups].map(([folder, inside]) => `${folder || "."}/ (${inside.length} files)`);
	}
	return `<layout>\n${fitLines(lines, LAYOUT, oneLine) || "(no files yet)"}\n</layout>`;
}

/** The start of each guide, by its path. */
function guides({ workspace, files }: Repo): Map<string, string> {
	const found = GUIDES.flatMap(({ files: group, size }) => {
		const file = group.find((each) => files.includes(each));
		if (!file) return [];
		const start = fitLines(readText(workspace, file).trimEnd().split(/\r?\n/), size, String);
		return [[file, `<file path="${file}">\n${start}\n</file>`] as const];
	});
	return new Map(found);
}

export async function collectEvidence(repo: Repo, request: string): Promise<string> {
	const starts = guides(repo);
	const overview = layout(repo.files);
	const budget = EVIDENCE - RELATED - [overview, ...starts.values()].join("\n\n").length;
	const located = (await locate(repo.workspace, request, { budget })).filter(isWorthNaming);

	const quoted = located.filter(({ ranges }) => ranges.length > 0);
	for (const { path: file, ranges } of quoted) if (ranges[0]?.first === 1) starts.delete(file);
	const unquoted = located.filter(({ ranges }) => ranges.length === 0).map((each) => each.path);
	const related =
		unquoted.length > 0 ? [`<related_files>\n${fitLines(unquoted, RELATED - 60, pathLine)}\n</related_files>`] : [];
	return [overview, ...starts.values(), ...quoted.map((each) => quoteRanges(repo.workspace, each)), ...related].join(
		"\n\n",
	);
}

export async function gatherEvidence({ workspace, log }: Job): Promise<{ repo: Repo; evidence: string }> {
	const repo = { workspace, files: await listFiles(workspace) };
	const kept = path.join(log.folder, "evidence.txt");
	const { prompt, seedPlan = "" } = log.state.request;
	if (!existsSync(kept)) writePrivate(kept, redactKeys(await collectEvidence(repo, `${prompt}\n${seedPlan}`)));
	return { repo, evidence: readFileSync(kept, "utf8") };
}
