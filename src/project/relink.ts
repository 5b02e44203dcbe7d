// Resolves mentions to files. A change can move the links of files that did not change themselves: a new file gives an old
// import its target. Those are found by searching the mentions for the names that came or went.
import type { Workspace } from "../workspace/workspace.ts";
import { folderOf, readText } from "./files.ts";
import { type IndexedFile, type IndexedFiles, unpack } from "./indexed-file.ts";
import { nameOf } from "./kinds.ts";
import { docs, tracedField } from "./languages/docs.ts";
import { go } from "./languages/go.ts";
import type { Language, Layout, Resolver } from "./languages/language.ts";
import { languageOf } from "./languages/languages.ts";
import { forEachPaced } from "./pace.ts";

const MANIFEST = /(^|\/)((package|[jt]sconfig[^/]*)\.json|go\.mod|Cargo\.toml)$/;
/** Files that are reached without being named. */
const UNNAMED = /^(index|__init__|mod|lib|main|README)$/;
const MAX_CLUES = 50;

/** Words of which a mention must hold one for the change to move its link. "" is in every mention. */
function cluesOf(file: string, before: IndexedFile | undefined, after: IndexedFile | undefined): string[] {
	if (MANIFEST.test(file)) return [""];
	const stem = nameOf(file).replace(/\..*/s, "");
	const ofPath = before && after ? [] : [UNNAMED.test(stem) ? "" : stem];
	if (languageOf(file) !== go || (before?.names === after?.names && !ofPath.length)) return ofPath;
	const [was, is] = [new Set(unpack(before?.names)), new Set(unpack(after?.names))];
	return [...ofPath, nameOf(folderOf(file)), ...[...was, ...is].filter((name) => was.has(name) !== is.has(name))];
}

function createLinker(layout: Layout): (file: string, entry: IndexedFile) => IndexedFile {
	const resolvers = new Map<Language, Resolver>();
	return (file, entry) => {
		const language = entry.mentions && languageOf(file);
		if (!language) return entry;
		const resolve = resolvers.get(language) ?? language.resolver(layout);
		resolvers.set(language, resolve);
		const links = new Set<string>();
		const traced: [string, string][] = [];
		for (const mention of unpack(entry.mentions))
			for (const target of resolve(file, mention)) {
				if (target !== file) links.add(target);
				if (language === docs && tracedField(mention)) traced.push([target, tracedField(mention)]);
			}
		return { ...entry, links: [...links], traced: traced.length ? traced : undefined };
	};
}

/** The files after `changes`, in which a file without an entry is gone, with all links up to date. */
export async function relink(
	workspace: Workspace,
	known: IndexedFiles,
	changes: ReadonlyMap<string, IndexedFile | undefined>,
): Promise<IndexedFiles> {
	if (!changes.size) return known;
	const files = new Map(known);
	for (const [file, entry] of changes) entry ? files.set(file, entry) : files.delete(file);
	const read = (file: string): string => readText(workspace, file);
	const clues =
		changes.size > MAX_CLUES ? [""] : [...changes].flatMap(([file, entry]) => cluesOf(file, known.get(file), entry));
	const holdsClue = (text: string): boolean => clues.some((clue) => text.includes(clue));
	// A manifest can give a file another name.
	const isAll =
		clues.length > MAX_CLUES ||
		(clues.length > 0 && [...files.keys()].some((file) => MANIFEST.test(file) && holdsClue(read(file))));
	const link = createLinker({ files, read, names: (file) => unpack(files.get(file)?.names) });
	const stale = [...files.keys()].filter(
		(file) => isAll || changes.has(file) || holdsClue(files.get(file)?.mentions ?? ""),
	);
	await forEachPaced(stale, (file) => files.set(file, link(file, files.get(file) as IndexedFile)));
	return files;
}
