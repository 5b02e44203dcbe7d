// The index on disk: a line with the format's version and a checksum, a line of JSON, and then all mentions and names as
// plain text, which needs no parsing. It is only a cache: whatever is wrong with it or the disk costs a rebuild, no more.
import { mkdir, readFile } from "node:fs/promises";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { Workspace } from "../workspace/workspace.ts";
import { type History, NO_HISTORY } from "./history.ts";
import type { IndexedFile, IndexedFiles } from "./indexed-file.ts";
import { forEachPaced } from "./pace.ts";

export interface ProjectIndex {
	files: IndexedFiles;
	history: History;
}

/** Raise this when the format changes, or what a language's scan finds. */
const VERSION = 4;

const cacheFile = ({ store }: Workspace): string => path.join(store, "index.cache");
const header = (body: string | Buffer): string => `groundwork-index ${VERSION} ${crc32(body)}\n`;

/** Mentions and names stand here as their lengths in the text, and links as the positions of their rows. */
type Row = [
	file: string,
	stamp: string,
	subject: string,
	mentions: number,
	names: number,
	links: number[],
	traced: IndexedFile["traced"],
];

/** An empty index if there is no good one. */
export async function readCache(workspace: Workspace): Promise<ProjectIndex> {
	const files = new Map<string, IndexedFile>();
	const bytes = await readFile(cacheFile(workspace)).catch(() => Buffer.alloc(0));
	const start = bytes.indexOf("\n") + 1;
	if (bytes.toString("utf8", 0, start) !== header(bytes.subarray(start))) return { files, history: NO_HISTORY };
	const end = bytes.indexOf("\n", start);
	const { rows, history }: { rows: Row[]; history: History } = JSON.parse(bytes.toString("utf8", start, end));
	const text = bytes.toString("utf8", end + 1);
	let taken = 0;
	const take = (length: number): string => {
		taken += length;
		return text.slice(taken - length, taken);
	};
	const fileAt = (position: number): string => rows[position]?.[0] ?? "";
	for (const [file, stamp, subject, mentions, names, links, traced] of rows)
		files.set(file, {
			stamp,
			subject,
			mentions: take(mentions),
			names: take(names),
			links: links.map(fileAt),
			traced: traced ?? undefined,
		});
	return { files, history };
}

export async function writeCache(workspace: Workspace, { files, history }: ProjectIndex): Promise<void> {
	const positions = new Map([...files.keys()].map((file, position) => [file, position]));
	const positionOf = (file: string): number => positions.get(file) ?? -1;
	const rows: string[] = [];
	let text = "";
	await forEachPaced(files, ([file, { stamp, subject, mentions, names, links, traced }]) => {
		const row: Row = [file, stamp, subject, mentions.length, names.length, links.map(positionOf), traced];
		rows.push(JSON.stringify(row));
		text += mentions + names;
	});
	const body = `{"history":${JSON.stringify(history)},"rows":[${rows.join(",")}]}\n${text}`;
	const { default: writeFileAtomic } = await import("write-file-atomic");
	await mkdir(workspace.store, { recursive: true, mode: 0o700 })
		.then(() => writeFileAtomic(cacheFile(workspace), header(body) + body, { fsync: false, mode: 0o600 }))
		.catch(() => {});
}
