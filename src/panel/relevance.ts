// Which files a request is about: those it names, then those whose paths and text hold its rarer words.
import { isPlanFile, readText } from "../project/files.ts";
import { isLockFile, kindOf, nameOf } from "../project/kinds.ts";
import type { Repo } from "./tools.ts";

const FILLER = new Set(
	(
		"the and for with that this from into when then than should would could must make add use using new our your " +
		"all any each not are has have can but its also only please want need like them they there what which how get set"
	).split(" "),
);
const MAX_TERMS = 40;
const MAX_SCANNED = 3000;
const SCANNED_BYTES = 16_000;
const PATH_WEIGHT = 3;
/** A file that scores below this share of the best one is left for the planners to find. */
const CUT = 0.3;

/** Crude stems, so that "limiting" finds `limiter`. */
function termsOf(request: string): string[] {
	const words =
		request
			.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
			.toLowerCase()
			.match(/[\p{L}\p{N}]{3,}/gu) ?? [];
	const stems = words
		.filter((word) => !FILLER.has(word))
		.map((word) => word.replace(/(?<=.{4})(ing|ers?|ed|e?s)$/, ""));
	return [...new Set(stems)].slice(0, MAX_TERMS);
}

export function namedFiles({ files }: Repo, request: string): string[] {
	const words = new Set(request.split(/[\s`"'()[\],;:@]+/).map((word) => word.replace(/^\.\/|[.?!]+$/g, "")));
	const byPath = files.filter((file) => words.has(file) && /[./]/.test(file));
	const byName = Map.groupBy(
		files.filter((file) => words.has(nameOf(file)) && nameOf(file).includes(".")),
		nameOf,
	);
	return [...new Set([...byPath, ...[...byName.values()].filter(({ length }) => length === 1).flat()])];
}

/** Best first. */
export function matchingFiles({ workspace, files }: Repo, request: string): string[] {
	const terms = termsOf(request);
	const isPlan = isPlanFile(workspace);
	const within = (text: string): string[] => terms.filter((term) => text.includes(term));
	const candidates = files
		.filter((file) => kindOf(file) !== "other" && !isLockFile(file) && !isPlan(file))
		.map((file) => ({ file, inPath: within(file.toLowerCase()) }))
		.sort((a, b) => b.inPath.length - a.inPath.length)
		.slice(0, MAX_SCANNED)
		.map((each) => ({ ...each, inText: within(readText(workspace, each.file, SCANNED_BYTES).toLowerCase()) }));
	const holders = Map.groupBy(
		candidates.flatMap(({ inPath, inText }) => [...new Set([...inPath, ...inText])]),
		String,
	);
	const weight = (found: string[]): number =>
		found.reduce((sum, term) => sum + Math.log(1 + candidates.length / (holders.get(term)?.length ?? 1)), 0);
	const scored = candidates
		.map(({ file, inPath, inText }) => ({
			file,
			score: (PATH_WEIGHT * weight(inPath) + weight(inText)) * (kindOf(file) === "doc" ? 0.5 : 1),
		}))
		.sort((a, b) => b.score - a.score);
	return scored.filter(({ score }) => score > CUT * (scored[0]?.score ?? 0)).map(({ file }) => file);
}
