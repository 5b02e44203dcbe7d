// What `locate` found, in words: quoted in full for a planner, or as a short list.
import { oneLine } from "../../workspace/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { readText } from "../files.ts";
import type { Located, Range } from "./choose.ts";
import { linesOf } from "./passages.ts";

/** A file that is less likely than this is not worth a line. */
const LEAST_SCORE = 0.003;
const MAX_RANGES = 3;
const MAX_NAMES = 2;

export const isWorthNaming = ({ score, ranges }: Located): boolean => score >= LEAST_SCORE || ranges.length > 0;

/** A path for a line of its own. One that would not survive that is given as JSON. */
export const pathLine = (path: string): string => (oneLine(path) === path ? path : JSON.stringify(path));

export function quoteRanges(workspace: Workspace, { path, ranges }: Located): string {
	const lines = linesOf(readText(workspace, path));
	const isWhole = ranges[0]?.first === 1 && ranges[0].last >= lines.length;
	const quoted = ranges.flatMap(({ first, last, within }) => [
		...(isWhole ? [] : [`[lines ${first}-${last}${within ? `, starting in ${within}` : ""}]`]),
		...lines.slice(first - 1, last),
	]);
	return `<file path=${JSON.stringify(path)}${isWhole ? "" : " in_part"}>\n${quoted.join("\n")}\n</file>`;
}

function describeRange({ first, last, names }: Range): string {
	return `${first}-${last} ${names.slice(0, MAX_NAMES).join(", ")}`.trim();
}

/** The likeliest ranges of a file: `12-40 parse, Parser.next; 80-95 format`. */
export function describeRanges({ ranges }: Located): string {
	const likeliest = ranges.toSorted((a, b) => b.score - a.score).slice(0, MAX_RANGES);
	return oneLine(likeliest.map(describeRange).join("; "));
}
