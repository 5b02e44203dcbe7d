// The index on disk: a line with the format's version and a checksum, a line of JSON, then all mentions and names as
// plain text, and then all bags as they lie in memory. The last two need no parsing. It is only a cache: whatever is
// wrong with it or the disk costs a rebuild, no more.
import { mkdir, readFile } from "node:fs/promises";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { Workspace } from "../workspace/workspace.ts";
import type { Bag } from "./bags.ts";
import { type Commit, type History, NO_HISTORY } from "./history.ts";
import type { IndexedFile, IndexedFiles } from "./indexed-file.ts";
import { forEachPaced } from "./pace.ts";

export interface ProjectIndex {
	files: IndexedFiles;
	history: History;
}

/** Raise this when the format changes, or what a language's scan or the tokeniser finds. */
const VERSION = 5;

const cacheFile = ({ store }: Workspace): string => path.join(store, "index.cache");

function header(body: Uint8Array[]): string {
	return `groundwork-index ${VERSION} ${body.reduce((sum, part) => crc32(part, sum), 0)}\n`;
}

/** Mentions, names and bags stand here as their lengths, and links as the positions of their rows. */
type Row = [
	file: string,
	stamp: string,
	subject: string,
	mentions: number,
	names: number,
	bags: number[],
	links: number[],
	traced: IndexedFile["traced"],
];

interface Contents {
	head: string;
	commits: (Omit<Commit, "message"> & { message: number })[];
	rows: Row[];
	textBytes: number;
}

/** Gives the pieces of a whole in turn, by their lengths. */
function cutter<Piece>(cut: (start: number, end: number) => Piece): (length: number) => Piece {
	let taken = 0;
	return (length) => {
		taken += length;
		return cut(taken - length, taken);
	};
}

/** An empty index if there is no good one. */
export async function readCache(workspace: Workspace): Promise<ProjectIndex> {
	const files = new Map<string, IndexedFile>();
	const bytes = await readFile(cacheFile(workspace)).catch(() => Buffer.alloc(0));
	const start = bytes.indexOf("\n") + 1;
	if (bytes.toString("utf8", 0, start) !== header([bytes.subarray(start)])) return { files, history: NO_HISTORY };

	const textStart = bytes.indexOf("\n", start) + 1;
	const { head, commits, rows, textBytes }: Contents = JSON.parse(bytes.toString("utf8", start, textStart));
	const text = bytes.toString("utf8", textStart, textStart + textBytes);
	const entries = new Uint32Array(new Uint8Array(bytes.subarray(textStart + textBytes)).buffer);
	const takeText = cutter((from, to) => text.slice(from, to));
	const takeBag = cutter((from, to) => entries.subarray(from, to));
	const fileAt = (position: number): string => rows[position]?.[0] ?? "";

	await forEachPaced(rows, ([file, stamp, subject, mentions, names, bags, links, traced]) =>
		files.set(file, {
			stamp,
			subject,
			mentions: takeText(mentions),
			names: takeText(names),
			bags: bags.map(takeBag) as IndexedFile["bags"],
			links: links.map(fileAt),
			traced: traced ?? undefined,
		}),
	);
	return { files, history: { head, commits: commits.map((each) => ({ ...each, message: takeBag(each.message) })) } };
}

export async function writeCache(workspace: Workspace, { files, history }: ProjectIndex): Promise<void> {
	const positions = new Map([...files.keys()].map((file, position) => [file, position]));
	const positionOf = (file: string): number => positions.get(file) ?? -1;
	const bags: Bag[] = [];
	const putBag = (bag: Bag): number => {
		bags.push(bag);
		return bag.length;
	};

	const rows: string[] = [];
	let text = "";
	await forEachPaced(files, ([file, { stamp, subject, mentions, names, bags: own, links, traced }]) => {
		const row: Row = [
			file,
			stamp,
			subject,
			mentions.length,
			names.length,
			own.map(putBag),
			links.map(positionOf),
			traced,
		];
		rows.push(JSON.stringify(row));
		text += mentions + names;
	});
	const commits = history.commits.map((commit) => ({ ...commit, message: putBag(commit.message) }));
	const rest: Omit<Contents, "rows"> = { head: history.head, commits, textBytes: Buffer.byteLength(text) };
	const entries = new Uint32Array(bags.reduce((sum, bag) => sum + bag.length, 0));
	const takeBag = cutter((from, to) => entries.subarray(from, to));
	await forEachPaced(bags, (bag) => takeBag(bag.length).set(bag));

	const json = `{"rows":[${rows.join(",")}],${JSON.stringify(rest).slice(1)}\n`;
	const body = [Buffer.from(json), Buffer.from(text), new Uint8Array(entries.buffer)];
	const { default: writeFileAtomic } = await import("write-file-atomic");
	const whole = Buffer.concat([Buffer.from(header(body)), ...body]);
	await mkdir(workspace.store, { recursive: true, mode: 0o700 })
		.then(() => writeFileAtomic(cacheFile(workspace), whole, { fsync: false, mode: 0o600 }))
		.catch(() => {});
}
