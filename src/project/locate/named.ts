// The files that a request names beyond doubt: by a path, or by a `[[reference]]`.
import type { Workspace } from "../../workspace/workspace.ts";
import { joinPath } from "../files.ts";
import type { IndexedFiles } from "../indexed-file.ts";
import { nameOf } from "../kinds.ts";
import { findHints, type Hint } from "../reference-hints.ts";
import { resolveHints } from "../references.ts";

/** Each with the lines that are named in it, as by `login.ts:40` or `[[README#Install]]`. */
export type NamedFiles = ReadonlyMap<string, number[]>;

/** A name that more files have is left to the ranking. */
const MAX_MATCHES = 2;

function linesAfter(name: string, request: string): number[] {
	const [, ...afterEach] = request.split(name);
	return afterEach.flatMap((after) => Number(/^(?::|#L|\(|", line )(\d+)/.exec(after)?.[1]) || []);
}

/** Libraries have files of the same names as the project's. */
const INSTALLED = /(^|\/)(node_modules|site-packages)\//;

/** The file whose whole path ends `written`, which may come from another machine or a link: `/home/ci/app/src/a.ts`. */
function fileEnding(files: IndexedFiles, written: string, from: string): string | undefined {
	const parts = written.split("/");
	const endings = parts.map((_, at) => parts.slice(at).join("/"));
	return [joinPath(from, written), ...endings].find((path) => files.has(path));
}

/** A relative path is tried first from the folder `from`. */
export async function namedFiles(
	workspace: Workspace,
	files: IndexedFiles,
	request: string,
	from = "",
): Promise<NamedFiles> {
	// References leave fences and links alone, but a stack trace stands in one and is made of the other.
	const text = request.replace(/```|\b\w+:\/\//g, " ").replaceAll("\\", "/");
	const hints = findHints(text, workspace.settings, true).filter(
		({ kind, target }) => kind === "explicit" || (kind === "path" && !INSTALLED.test(target)),
	);

	const named = new Map<string, number[]>();
	const add = (path: string, line?: number): void => {
		named.set(path, [...(named.get(path) ?? linesAfter(nameOf(path), request)), ...(line ? [line] : [])]);
	};

	const inexact: Hint[] = [];
	for (const hint of hints) {
		const file = hint.kind === "path" ? fileEnding(files, hint.target, from) : undefined;
		if (file) add(file);
		else inexact.push(hint);
	}
	for (const { matches, omitted } of await resolveHints(workspace, files, inexact))
		for (const { kind, path, line } of matches.length + omitted > MAX_MATCHES ? [] : matches)
			if (kind !== "folder") add(path, line);
	return named;
}
