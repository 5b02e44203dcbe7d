// Reads a git patch, file by file and line by line, for the screens that show one.
import { isLockFile } from "../project/kinds.ts";

export interface DiffLine {
	kind: "hunk" | "added" | "removed" | "same";
	/** Without its sign. */
	text: string;
	/** Its number in the new file or, if it was removed, in the old one. */
	line: number;
}

export interface FileDiff {
	path: string;
	/** The old path of a file that was renamed. */
	from?: string;
	status: "added" | "deleted" | "renamed" | "changed";
	added: number;
	removed: number;
	/** Why screens show only its name until they are asked for more. */
	folded?: "lock file" | "generated" | "binary";
	/** Whether someone else edited it between two of the agent's edits, so that the lines are not all the agent's. */
	isMixed?: boolean;
	lines: DiffLine[];
}

const GENERATED_PATH = /(^|\/)(dist|vendor|__generated__|generated)\/|\.(min\.(js|css)|map|pb\.go|g\.dart)$|_pb2\.py$/;
/** The marks that Go and Meta's tools have made a convention. */
const GENERATED_MARK = /@generated\b|Code generated .* DO NOT EDIT/;
const KINDS: Record<string, DiffLine["kind"]> = { "+": "added", "-": "removed", " ": "same" };

/** Git puts a name with a quote, a backslash or a control character in quotes, with C's escapes. */
function unquote(name: string): string {
	return name.startsWith('"') ? JSON.parse(name.replace(/\\([0-7]{3}|[av])/g, "?")) : name;
}

function readLines(hunks: string): DiffLine[] {
	let [oldLine, newLine] = [0, 0];
	return hunks.split("\n").flatMap((text): DiffLine[] => {
		const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
		if (hunk) {
			[oldLine, newLine] = [Number(hunk[1]), Number(hunk[2])];
			return [{ kind: "hunk", text, line: newLine }];
		}

		const kind = KINDS[text.charAt(0)];
		if (!kind) return [];
		const line = kind === "removed" ? oldLine : newLine;
		oldLine += Number(kind !== "added");
		newLine += Number(kind !== "removed");
		return [{ kind, text: text.slice(1), line }];
	});
}

function foldOf(file: string, head: string, lines: DiffLine[]): FileDiff["folded"] {
	if (/^(GIT binary patch|Binary files)/m.test(head)) return "binary";
	if (isLockFile(file)) return "lock file";
	const isMarked = lines.some(({ line, text }) => line <= 5 && GENERATED_MARK.test(text));
	return isMarked || GENERATED_PATH.test(file) ? "generated" : undefined;
}

function readFile(section: string): FileDiff {
	const start = section.search(/^@@ /m);
	const head = start < 0 ? section : section.slice(0, start);
	const lines = start < 0 ? [] : readLines(section.slice(start));
	const field = (name: string): string | undefined => new RegExp(`^${name} (.*)$`, "m").exec(head)?.[1];

	// Unless it is a rename, the two names are the same, and so is their length.
	const names = field("diff --git") ?? "";
	const [from, to] = [field("rename from"), field("rename to")];
	const file = to ? unquote(to) : unquote(names.slice((names.length + 1) / 2)).slice("b/".length);
	const changed = to ? "renamed" : "changed";
	return {
		path: file,
		from: from && unquote(from),
		status: field("new file") ? "added" : field("deleted file") ? "deleted" : changed,
		added: lines.filter(({ kind }) => kind === "added").length,
		removed: lines.filter(({ kind }) => kind === "removed").length,
		folded: foldOf(file, head, lines),
		lines,
	};
}

/** Bare hunks read as one file with no name. */
export function readPatch(patch: string): FileDiff[] {
	return patch
		.split(/(?<=\n)(?=diff --git )/)
		.filter(Boolean)
		.map(readFile);
}

export const SIGNS: Record<DiffLine["kind"], string> = { hunk: "", added: "+", removed: "-", same: " " };

export function formatLines(lines: DiffLine[]): string {
	return lines.map(({ kind, text }) => SIGNS[kind] + text).join("\n");
}

/** What to say beside a file's name. */
export function tagsOf({ status, folded, isMixed }: FileDiff): string[] {
	return [status !== "changed" && status, folded, isMixed && "also edited outside the run"].flatMap((tag) => tag || []);
}

export function describeFile(file: FileDiff): string {
	const { path, from, added, removed } = file;
	const tags = tagsOf(file).join(", ");
	return `${from ? `${from} → ` : ""}${path} +${added} −${removed}${tags && ` (${tags})`}`;
}
