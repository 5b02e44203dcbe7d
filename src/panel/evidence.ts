// What every model of a run is shown of the project. It is gathered once and kept, so that after a resume the
// requests still start with the same text.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { folderOf, listFiles, readText } from "../project/files.ts";
import { findImpact, type Related } from "../project/impact/impact.ts";
import { nameOf } from "../project/kinds.ts";
import { findReferences, type Match } from "../project/references.ts";
import type { Job } from "../run/job.ts";
import { writePrivate } from "../workspace/records.ts";
import { redactKeys } from "../workspace/redact.ts";
import { matchingFiles, namedFiles } from "./relevance.ts";
import type { Repo } from "./tools.ts";

/** Sizes are in characters. */
const FILES_BUDGET = 28_000;
const ONE_FILE = 10_000;
const ONE_GUIDE = 3000;
const LAYOUT = 2500;
const MAX_FILES = 10;
const SEEDS = 3;
/** The first index of a very large project takes longer than it is worth to a run. */
const INDEX_MS = 4000;
/** Of each group, the first that exists: the project's rules, and how it is built and tested. */
const GUIDES = [
	["AGENTS.md", "CLAUDE.md"],
	["package.json", "pyproject.toml", "Cargo.toml", "go.mod", "Makefile"],
];

/** Every file where that fits, else the folders with their sizes, as deep as fits. */
function layout(files: string[]): string {
	const folders = [...Map.groupBy(files, folderOf)];
	let text = folders.map(([folder, inside]) => `${folder || "."}/: ${inside.map(nameOf).join(" ")}`).join("\n");
	for (let depth = 3; depth > 0 && text.length > LAYOUT; depth--) {
		const groups = Map.groupBy(files, (file) => folderOf(file).split("/").slice(0, depth).join("/"));
		text = [...groups].map(([folder, inside]) => `${folder || "."}/ (${inside.length} files)`).join("\n");
	}
	return text.slice(0, LAYOUT) || "(no files yet)";
}

/** The file, or as much as fits: from its start, or from just above `line` if that would be cut off. */
function quote({ workspace }: Repo, file: string, limit: number, line = 1): string {
	const lines = readText(workspace, file).split("\n");
	const first =
		lines.slice(0, line).join("\n").length > limit / 2 && lines.join("\n").length > limit ? Math.max(line - 10, 1) : 1;
	const text = lines.slice(first - 1).join("\n");
	const shown = text.slice(0, text.length > limit ? text.lastIndexOf("\n", limit) + 1 || limit : limit).trimEnd();
	const rest = text.length > limit ? `\n(cut; the rest starts at line ${first + shown.split("\n").length})` : "";
	return `<file path="${file}"${first > 1 ? ` from_line="${first}"` : ""}>\n${shown}${rest}\n</file>`;
}

function fromIndex<T>(answer: Promise<T>): Promise<T | undefined> {
	return Promise.race([answer.catch(() => undefined), sleep(INDEX_MS, undefined, { ref: false })]);
}

/** The files and symbols that the request names beyond doubt. */
async function referredTo({ workspace }: Repo, request: string): Promise<Match[]> {
	const references = (await fromIndex(findReferences(workspace, request))) ?? [];
	return references
		.filter(({ matches }) => matches.length <= 2)
		.flatMap(({ matches }) => matches.filter(({ kind }) => kind !== "folder"));
}

async function relatedTo({ workspace }: Repo, seeds: string[]): Promise<Related[]> {
	const found = seeds.length > 0 ? await fromIndex(findImpact(workspace, seeds)) : undefined;
	return found?.related.filter(({ tie }) => tie !== "loose") ?? [];
}

async function collect(repo: Repo, request: string): Promise<string> {
	const referred = await referredTo(repo, request);
	const ranked = [
		...new Set([...namedFiles(repo, request), ...referred.map((match) => match.path), ...matchingFiles(repo, request)]),
	];
	const seeds = ranked.slice(0, SEEDS);
	const related = await relatedTo(repo, seeds);
	const guides = GUIDES.flatMap((group) => group.find((file) => repo.files.includes(file)) ?? []);
	const wanted = new Set([...seeds, ...related.slice(0, SEEDS).map((each) => each.path), ...ranked]);
	const quoted = new Map<string, string>();
	let room = FILES_BUDGET;
	for (const file of [...wanted].slice(0, MAX_FILES)) {
		const text = quote(repo, file, ONE_FILE, referred.find((match) => match.path === file)?.line);
		if (text.length > room) continue;
		quoted.set(file, text);
		room -= text.length;
	}
	for (const file of guides) if (!quoted.has(file)) quoted.set(file, quote(repo, file, ONE_GUIDE));
	const unseen = [
		...related.filter((each) => !quoted.has(each.path)).map(({ path: file, reasons }) => `${file}: ${reasons[0]}`),
		...ranked.filter((file) => !quoted.has(file) && !related.some((each) => each.path === file)),
	].slice(0, MAX_FILES);
	const others = unseen.length > 0 ? [`<related_files>\n${unseen.join("\n")}\n</related_files>`] : [];
	return [`<layout>\n${layout(repo.files)}\n</layout>`, ...quoted.values(), ...others].join("\n\n");
}

export async function gatherEvidence({ workspace, log }: Job): Promise<{ repo: Repo; evidence: string }> {
	const repo = { workspace, files: await listFiles(workspace) };
	const kept = path.join(log.folder, "evidence.txt");
	const { prompt, seedPlan = "" } = log.state.request;
	if (!existsSync(kept)) writePrivate(kept, redactKeys(await collect(repo, `${prompt}\n${seedPlan}`)));
	return { repo, evidence: readFileSync(kept, "utf8") };
}
