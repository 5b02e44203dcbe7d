// The files that a request names beyond doubt: by a path, or by a `[[reference]]`.
import type { Workspace } from "../../workspace/workspace.ts";
import type { IndexedFiles } from "../indexed-file.ts";
import { nameOf } from "../kinds.ts";
import { findHints } from "../reference-hints.ts";
import { resolveHints } from "../references.ts";

/** Each with the lines that are named in it, as by `login.ts:40` or `[[README#Install]]`. */
export type NamedFiles = ReadonlyMap<string, number[]>;

/** A name that more files have is left to the ranking. */
const MAX_MATCHES = 2;

function linesAfter(name: string, request: string): number[] {
	const [, ...afterEach] = request.split(name);
	return afterEach.flatMap((after) => Number(/^(?::|#L|\(|", line )(\d+)/.exec(after)?.[1]) || []);
}

export async function namedFiles(workspace: Workspace, files: IndexedFiles, request: string): Promise<NamedFiles> {
	// A pasted stack trace stands in a fence, which references leave alone, and may have absolute paths.
	const text = request.replaceAll("```", "").replaceAll(`${workspace.root}/`, "");
	const hints = findHints(text, workspace.settings, true).filter(({ kind }) => kind === "path" || kind === "explicit");

	const named = new Map<string, number[]>();
	for (const { matches, omitted } of await resolveHints(workspace, files, hints)) {
		if (matches.length + omitted > MAX_MATCHES) continue;
		for (const { kind, path, line } of matches)
			if (kind !== "folder")
				named.set(path, [...(named.get(path) ?? linesAfter(nameOf(path), request)), ...(line ? [line] : [])]);
	}
	return named;
}
