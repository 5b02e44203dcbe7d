// Finds the files, headings and exported symbols that a request points at. Where several fit, all are shown.
import { oneLine } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { folderOf, readText, upwardFrom } from "./files.ts";
import { type IndexedFiles, unpack } from "./indexed-file.ts";
import { extensionOf, kindOf, nameOf, withoutExtension } from "./kinds.ts";
import { scanHeadings } from "./languages/docs.ts";
import { cheapest, typoDistance, typoLimit } from "./likeness.ts";
import { forEachPaced } from "./pace.ts";
import { openIndex } from "./project-index.ts";
import { findHints, fold, type Hint } from "./reference-hints.ts";

const MAX_HINTS = 40;
const MAX_REFERENCES = 12;
const MAX_MATCHES = 5;
const MAX_REQUEST_LENGTH = 50_000;

export interface Match {
	kind: "file" | "folder" | "heading" | "symbol";
	path: string;
	/** The heading or the symbol, and its line. */
	name?: string;
	line?: number;
}

export interface Reference {
	written: string;
	/** `near`: only with a typo forgiven, or in part. `no-heading`: the file was found, but not the heading in it. */
	status: "found" | "near" | "ambiguous" | "no-heading" | "missing";
	matches: Match[];
	/** How many more fit as well. */
	omitted: number;
}

type Entry = Match & { key: string };

/** How well an entry fits; the lowest wins. Each typo adds one to `NEAR`. */
const [EXACT_PATH, EXACT_NAME, SAME_WORDS, NEAR, PART] = [0, 1, 2, 3, 9];

const catalogs = new WeakMap<IndexedFiles, Entry[]>();

async function catalogOf(files: IndexedFiles): Promise<Entry[]> {
	const known = catalogs.get(files);
	if (known) return known;
	const entries: Entry[] = [];
	await forEachPaced(files, ([path, { names }]) => {
		entries.push({ kind: "file", path, key: fold(withoutExtension(nameOf(path))) });
		const kind = kindOf(path) === "doc" ? "heading" : "symbol";
		for (const name of unpack(names)) entries.push({ kind, path, name, key: fold(name) });
	});
	for (const path of new Set([...new Set([...files.keys()].map(folderOf))].flatMap(upwardFrom)))
		if (path) entries.push({ kind: "folder", path, key: fold(nameOf(path)) });
	catalogs.set(files, entries);
	return entries;
}

function nameFit(wanted: string, { kind }: Hint): (entry: Entry) => number {
	const key = fold(wanted);
	return (entry) => {
		if (entry.key === key) return key ? SAME_WORDS : Infinity;
		// A symbol one letter off a guess is more likely another symbol than a typo.
		if (kind !== "explicit" && entry.kind === "symbol") return Infinity;
		const typos = typoDistance(key, entry.key, typoLimit(key));
		return typos === Infinity && kind === "explicit" && key.length > 1 && entry.key.includes(key) ? PART : NEAR + typos;
	};
}

function targetFit(hint: Hint): (entry: Entry) => number {
	const target = hint.target.replace(/^@?\.?\/|\/$/g, "").normalize();
	const hasExtension = kindOf(target) !== "other" || (hint.kind === "path" && extensionOf(target) !== "");
	const isPath = hasExtension || hint.kind === "path";
	const asName = nameFit(target, hint);
	const asFile = nameFit(hasExtension ? withoutExtension(nameOf(target)) : nameOf(target), hint);
	return (entry) => {
		if (entry.name !== undefined) {
			if (isPath || hint.heading !== undefined) return Infinity;
			// Capitals are also for emphasis, and a heading is only prose.
			if (hint.kind === "name" && entry.kind === "heading" && !target.includes("_")) return Infinity;
			return entry.kind === "symbol" && entry.name === target ? EXACT_NAME : asName(entry);
		}
		const fit = asFile(entry);
		if (fit === Infinity && !entry.path.endsWith(target)) return fit;
		const forms = [entry.path, withoutExtension(entry.path)].map((form) => `/${form.normalize()}`);
		if (forms.includes(`/${target}`) && (isPath || target.includes("/"))) return EXACT_PATH;
		if (forms.some((form) => form.endsWith(`/${target}`))) return EXACT_NAME;
		const isSameType = extensionOf(entry.path) === extensionOf(target);
		if (!target.includes("/") && (isSameType || !hasExtension)) return fit;
		const typos = typoDistance(`/${target}`.toLowerCase(), forms[hasExtension ? 0 : 1]?.toLowerCase() ?? "", 2);
		// Without an extension, `and/or` is no path.
		if (typos === Infinity && hint.kind === "path" && !hasExtension) return Infinity;
		return Math.min(NEAR + typos, Math.max(fit, NEAR) + 2 + (isSameType ? 0 : 0.5));
	};
}

function best(entries: Entry[], fit: (entry: Entry) => number): { matches: Entry[]; isNear: boolean } {
	const all = cheapest(entries, fit);
	const files = new Set(all.flatMap(({ kind, path }) => (kind === "file" ? [path] : [])));
	const matches = all.filter(({ kind, path }) => kind !== "heading" || !files.has(path));
	return { matches, isNear: matches.some((entry) => fit(entry) >= NEAR) };
}

function withLine(workspace: Workspace, { kind, path, name }: Entry): Match {
	if (name === undefined) return { kind, path };
	const text = readText(workspace, path);
	const declared = new RegExp(`^\\S.*(?<![\\w$])${name.replace(/[^\p{L}\p{N}_]/gu, ".")}(?![\\w$])`, "gmu");
	const offset =
		kind === "heading"
			? scanHeadings(text).find(({ title }) => title === name)?.offset
			: [...text.matchAll(declared)].find(([line]) => !/^(\/[/*]|#|import|from|use)/.test(line))?.index;
	return { kind, path, name, line: offset === undefined ? undefined : text.slice(0, offset).split("\n").length };
}

function resolve(catalog: Entry[], hint: Hint): { matches: Entry[]; status: Reference["status"] } {
	const found = hint.target ? best(catalog, targetFit(hint)) : { matches: [], isNear: false };
	let { matches, isNear } = found;
	if (hint.heading) {
		const places = new Set(matches.map(({ kind, path }) => (kind === "folder" ? `${path}/README.md` : path)));
		const within = catalog.filter(({ name, path }) => name !== undefined && (!hint.target || places.has(path)));
		({ matches, isNear } = best(within, nameFit(hint.heading, hint)));
		if (!matches.length && found.matches.length) return { matches: found.matches, status: "no-heading" };
		isNear ||= found.isNear;
	}
	const places = new Set(matches.map(({ path }) => path)).size;
	return { matches, status: places > 1 ? "ambiguous" : !places ? "missing" : isNear ? "near" : "found" };
}

/** With `fuzzy`, natural hints count besides `[[references]]`. A request with neither costs no look at the project. */
export async function findReferences(workspace: Workspace, request: string, fuzzy = true): Promise<Reference[]> {
	const hints = findHints(request.slice(0, MAX_REQUEST_LENGTH), workspace.settings, fuzzy);
	return hints.length ? resolveHints(workspace, (await openIndex(workspace)).files, hints) : [];
}

export async function resolveHints(workspace: Workspace, files: IndexedFiles, hints: Hint[]): Promise<Reference[]> {
	const catalog = hints.length ? await catalogOf(files) : [];
	const order = ["file", "folder", "symbol", "heading"];
	const references: Reference[] = [];
	await forEachPaced(hints.slice(0, MAX_HINTS), (hint) => {
		if (references.length >= MAX_REFERENCES) return;
		const { matches, status } = resolve(catalog, hint);
		if (status === "missing" && hint.kind !== "explicit") return;
		matches.sort((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind) || (a.path < b.path ? -1 : 1));
		const shown = matches.slice(0, MAX_MATCHES).map((entry) => withLine(workspace, entry));
		references.push({ written: hint.written, status, matches: shown, omitted: matches.length - shown.length });
	});
	return references;
}

const VERDICTS: Record<Reference["status"], string> = {
	found: "",
	near: " no exact match; the nearest is",
	ambiguous: " ambiguous; it may be any of",
	"no-heading": " no such heading in",
	missing: " no match",
};

function formatMatch({ kind, path, name, line }: Match): string {
	if (name === undefined) return kind === "folder" ? `${path}/` : path;
	return `${path}${line ? `:${line}` : ""} ${kind === "heading" ? `heading "${name}"` : `exports ${name}`}`;
}

export function formatReferences(references: Reference[]): string {
	const blocks = references.map(({ written, status, matches, omitted }) => {
		const lines = [...matches.map(formatMatch), ...(omitted ? [`and ${omitted} more`] : [])];
		return [`- ${oneLine(written)}:${VERDICTS[status]}`, ...lines.map((line) => `  - ${oneLine(line)}`)].join("\n");
	});
	return blocks.join("\n");
}
