// What the index holds about one file.
import { type Bag, bagOf } from "./bags.ts";
import { isLockFile, kindOf, subjectOf } from "./kinds.ts";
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
	/** The terms of its path, of its names and of its text. */
	bags: [path: Bag, names: Bag, text: Bag];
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

/** Of a file that is neither code nor a doc, only the start is read: it is mostly data. */
const DATA_BYTES = 32_000;

export function searchableText(file: string, read: (bytes?: number) => string): string {
	if (isLockFile(file)) return "";
	return ["config", "other"].includes(kindOf(file)) ? read(DATA_BYTES) : read();
}

/** Its links are left for `relink`. */
export function indexFile(file: string, stamp: string, read: (bytes?: number) => string): IndexedFile {
	const text = searchableText(file, read);
	const { mentions = [], names = [] } = languageOf(file)?.scan(text, file) ?? {};
	return {
		stamp,
		subject: subjectOf(file),
		mentions: pack(mentions),
		names: pack(names),
		bags: [bagOf(file), bagOf(names.join(" ")), bagOf(text)],
		links: [],
	};
}
