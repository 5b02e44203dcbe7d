// Broken links, anchors and traceability targets in Markdown. Docs are read on GitHub and through site generators, each
// with its own ways, so a link is broken only when none of the usual readings finds its target.
import { existsSync } from "node:fs";
import path from "node:path";
import { unescape as decode } from "node:querystring";
import { type Line, scanLines } from "../plan/lines.ts";
import type { Problem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { folderOf, joinPath, readText, upwardFrom } from "./files.ts";
import { isMarkdown } from "./kinds.ts";
import { memoize } from "./memoize.ts";
import { forEachPaced } from "./pace.ts";
import { linkPath, readTraceability } from "./traceability.ts";

const CODE_SPAN = /(?<!`)(`{1,3})(?!`).+?(?<!`)\1(?!`)|<!--.*?-->|\\[[\]]/g;
const LINK =
	/\[(?:[^[\]]|\[[^[\]]*\])*\]\((?:<([^<>]+)>|((?:[^\s()]|\([^\s()]*\))+))(?: +["'][^"']*["'])?\)|^\[[^^\]][^\]]*\]: +<?([^\s<>]+)>?(?: +["'(].*)?$/g;
/** Another site, a template's placeholder, or a Rust path. */
const NOT_LOCAL = /^([a-z][\w+.-]*:|\/\/|www\.|[?@~]|(crate|self|super)(#|$))|[{}$<*`]|::/i;
const WRITTEN_ANCHOR = /\b(?:id|name)=["']?([^"'\s>]+)|\{:? ?#([^\s}]+)[^}]{0,80}\}/g;
/** Pages that a generator fills in have anchors that their source does not show. */
const GENERATED = /^(:::+ ?\w+\.\w|--8<--|\{\{#include|<!-- ?@include|\{% ?include)/m;

/** Slugs differ between renderers only in their punctuation. */
const bare = (anchor: string): string =>
	anchor
		.normalize("NFKD")
		.toLowerCase()
		.replace(/[^\p{L}\p{N}]/gu, "");

function anchorsOf(text: string): Set<string> | undefined {
	if (GENERATED.test(text)) return undefined;
	const anchors = new Set(["", "top", "readme"]);
	const titles = scanLines(text).flatMap(({ level, text: title }) => (level >= 1 && level <= 6 ? [title] : []));
	const written = Array.from(
		text.matchAll(/^[ \t>*-]+#{1,6} (.*)|<h\d[^<>]*>(.*)/gm),
		(match) => match[1] ?? match[2] ?? "",
	);
	const seen = new Map<string, number>();
	for (const title of [...titles, ...written]) {
		const shown = title.replace(/\]\([^()]*\)|(`[^`]*`)|<[^<>]*>|&\w+;|\{#[^{}]*\}/g, "$1");
		const repeats = seen.get(bare(shown)) ?? 0;
		seen.set(bare(shown), repeats + 1);
		anchors.add(bare(shown) + (repeats || "")).add(bare(title));
	}
	for (const match of text.matchAll(WRITTEN_ANCHOR)) anchors.add(bare(match[1] ?? match[2] ?? ""));
	return anchors;
}

/** Lines of prose: no fenced code, and none indented as code outside a list. */
function proseLines(text: string): Line[] {
	let inList = false;
	return scanLines(text).filter(({ kind, indent }) => {
		if (kind !== "blank" && indent < 4) inList = kind === "item" || (inList && indent > 0);
		return kind !== "code" && (indent < 4 || inList);
	});
}

function linksIn(text: string): { target: string; line: number }[] {
	return proseLines(text).flatMap((line) => {
		if (!/\][(:]/.test(line.text)) return [];
		const matches = [...line.text.replace(CODE_SPAN, "`").matchAll(LINK)];
		return matches.map((match) => ({ target: match[1] ?? match[2] ?? match[3] ?? "", line: line.index + 1 }));
	});
}

/** The paths that a link may stand for; none if it cannot be judged. */
function readingsOf(doc: string, target: string): string[] {
	const file = linkPath(target);
	if (!file) return [doc];
	// These are pages of the built site.
	if (file.endsWith(".html") || (file.startsWith("/") && !isMarkdown(file))) return [];
	const folders = file.startsWith("/") ? upwardFrom(folderOf(doc)) : [folderOf(doc)];
	// A generator serves `a/b.md` as the folder `a/b/`.
	if (!/\.\w+$/.test(file)) folders.push(doc.replace(/\.\w+$/, ""));
	const places = folders.map((folder) => joinPath(folder, file));
	if (places[0]?.startsWith("..")) return [];
	const pages = (place: string): string[] => [".md", ".mdx", "/index.md"].map((end) => place + end);
	return [...places.flatMap(pages), ...places];
}

/** `docs` are the files to check, and `files` all that may be read. */
export async function checkDocLinks(workspace: Workspace, docs: string[], files: Set<string>): Promise<Problem[]> {
	const exists = memoize((file) => files.has(file) || existsSync(path.join(workspace.root, file)));
	const anchors = memoize((file) =>
		files.has(file) && isMarkdown(file) ? anchorsOf(readText(workspace, file)) : undefined,
	);

	function objection(target: string, readings: string[]): string | undefined {
		if (!readings.length) return undefined;
		const found = readings.find((file) => files.has(file)) ?? readings.findLast(exists);
		if (found === undefined) return "does not exist";
		const anchor = decode(/#(.*)/.exec(target)?.[1] ?? "").replace(/^user-content-/, "");
		if (!anchor || /^L\d+/.test(anchor) || anchors(found)?.has(bare(anchor)) !== false) return undefined;
		return `matches no heading in ${found}`;
	}

	const problems: Problem[] = [];
	await forEachPaced(docs, (file) => {
		const text = readText(workspace, file);
		const lineAt = (offset: number): number => text.slice(0, offset).split("\n").length;
		for (const { target, line } of linksIn(text)) {
			const reason = NOT_LOCAL.test(target) ? undefined : objection(target, readingsOf(file, target));
			if (reason) problems.push({ file, line, message: `broken link: ${target} ${reason}` });
		}
		const { targets, faults } = readTraceability(text);
		for (const { offset, message } of faults)
			problems.push({ file, line: lineAt(offset), message: `the traceability block cannot be read: ${message}` });
		for (const { field, target, offset } of targets.filter((each) => !NOT_LOCAL.test(each.target))) {
			const reason = objection(
				target,
				["", folderOf(file)].map((folder) => joinPath(folder, linkPath(target))),
			);
			if (reason) problems.push({ file, line: lineAt(offset), message: `${field} target ${target} ${reason}` });
		}
	});
	return problems;
}
