// The index on disk: a line with the format's version and a checksum, then JSON. It is only a cache, so whatever is
// wrong with it, or with the disk, costs a rebuild and nothing else.
import { mkdir, readFile } from "node:fs/promises";
import path from "node:path";
import { crc32 } from "node:zlib";
import type { Workspace } from "../workspace/workspace.ts";
import type { ProjectIndex } from "./project-index.ts";

/** Raise this when the format changes, or what a language's scan finds. */
const VERSION = 1;

const cacheFile = ({ store }: Workspace): string => path.join(store, "index.cache");
const header = (body: string | Buffer): string => `groundwork-index ${VERSION} ${crc32(body)}\n`;

export async function readCache(workspace: Workspace): Promise<ProjectIndex | undefined> {
	try {
		const bytes = await readFile(cacheFile(workspace));
		const start = bytes.indexOf("\n") + 1;
		if (bytes.toString("utf8", 0, start) !== header(bytes.subarray(start))) return undefined;
		const { files, history } = JSON.parse(bytes.toString("utf8", start));
		return { files: new Map(files), history };
	} catch {
		return undefined;
	}
}

export async function writeCache(workspace: Workspace, { files, history }: ProjectIndex): Promise<void> {
	const { default: writeFileAtomic } = await import("write-file-atomic");
	const body = JSON.stringify({ files: [...files], history });
	await mkdir(workspace.store, { recursive: true, mode: 0o700 })
		.then(() => writeFileAtomic(cacheFile(workspace), header(body) + body, { fsync: false, mode: 0o600 }))
		.catch(() => {});
}
