// Requests with known answers, from a repo's real history: a commit's message, and the lines that it changed.
import path from "node:path";
import { kindOf } from "../src/project/kinds.ts";
import { gitLines } from "./history-cases.ts";

const CHORE = /^(chore|docs?|style|ci|build|release|bump|revert|test)\b/i;
/** What would give the answer away, or says nothing: trailers, links, issue numbers and paths. */
const GIVEAWAYS =
	/^\s*[\w-]+-by:.*$|https?:\/\/\S+|\(?#\d+\)?|[\w./@*-]+\.[a-z]{1,4}\b(?!\()|\b(src|pkg|lib|tests?|docs)\/\S+/gim;

export interface Edit {
	file: string;
	isSource: boolean;
	/** The old line at which each hunk starts. */
	lines: number[];
}

export interface RequestCase {
	commit: string;
	request: string;
	edits: Edit[];
}

function describe(clone: string, commit: string): RequestCase {
	const message = gitLines(clone, "log", "-1", "--format=%B", commit).join("\n");
	const diff = gitLines(clone, "diff", "-U0", "--no-renames", "--diff-filter=M", `${commit}^`, commit).join("\n");
	const edits = diff
		.split(/^diff --git a\//m)
		.slice(1)
		.map((part) => {
			const file = part.slice(0, part.indexOf(" b/"));
			const lines = Array.from(part.matchAll(/^@@ -(\d+)/gm), ([, line]) => Math.max(Number(line), 1));
			return { file, isSource: kindOf(file) === "source" && lines.length > 0, lines };
		});
	return { commit, request: message.replace(GIVEAWAYS, "").trim().slice(0, 2000), edits };
}

export function changesCode({ request, edits }: RequestCase): boolean {
	const code = edits.filter(({ file }) => ["source", "test"].includes(kindOf(file)));
	const isSized = code.length >= 2 && code.length <= 8 && request.length >= 30;
	return isSized && edits.some(({ isSource }) => isSource) && !CHORE.test(request);
}

export function changesNoSource({ request, edits }: RequestCase): boolean {
	const isSized = edits.length >= 1 && edits.length <= 4 && request.length >= 15;
	return isSized && !edits.some(({ isSource }) => isSource) && !/\d\.\d/.test(request);
}

/** The last `count` wanted commits, oldest first. While each is given, `folder` holds its parent. */
export function* requestCases(
	clone: string,
	folder: string,
	count: number,
	isWanted = changesCode,
): Generator<RequestCase> {
	const cases: RequestCase[] = [];
	for (const commit of gitLines(clone, "rev-list", "--no-merges", "--min-parents=1", "-n", "1500", "HEAD")) {
		if (!commit || cases.length === count) break;
		const described = describe(clone, commit);
		if (isWanted(described)) cases.unshift(described);
	}

	gitLines(clone, "clone", "-q", "--shared", "--no-checkout", path.resolve(clone), folder);
	for (const each of cases) {
		gitLines(folder, "checkout", "-qf", "--detach", `${each.commit}^`);
		yield each;
	}
}
