// What the index holds about one file.
import { subjectOf } from "./kinds.ts";
import { languageOf } from "./languages/languages.ts";

/**
 * Lists are packed into one string, a line each: thousands of those load and search far quicker than arrays, and, unlike
 * pieces cut from a file's text, do not keep that text in memory.
 */
export interface IndexedFile {
	stamp: string;
	subject: string;
	mentions: string;
	names: string;
	/** The files that its mentions lead to. */
	links: string[];
	/** For a doc with a traceability block: each file that it lists, and the field. */
	traced?: [file: string, field: string][];
}

export type IndexedFiles = ReadonlyMap<string, IndexedFile>;

const pack = (list: string[]): string => [...new Set(list), ""].join("\n");

export function unpack(packed = ""): string[] {
	return packed.split("\n").filter(Boolean);
}

/** Its links are left for `relink`. `read` is called only for a file in a known language. */
export function indexFile(file: string, stamp: string, read: () => string): IndexedFile {
	const { mentions = [], names = [] } = languageOf(file)?.scan(read(), file) ?? {};
	return { stamp, subject: subjectOf(file), mentions: pack(mentions), names: pack(names), links: [] };
}
