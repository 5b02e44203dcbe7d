// A doubt is a measured reason not to trust a finished step or plan. None rests on what the agent says.
import { arr, bool, int, obj, oneOf, opt, type Static, str } from "@earendil-works/pi-schema";
import { listSome } from "../../workspace/text.ts";

const lineSchema = obj({ path: str(), line: int(), sign: oneOf(["+", "-"]), text: str() });
export type DoubtedLine = Static<typeof lineSchema>;

export const doubtSchema = obj({
	kind: oneOf([
		"nothing-changed",
		"missing-file",
		/** None, or fewer than should have. */
		"no-test-ran",
		/** The check exits 0 although tests failed. */
		"hidden-failure",
		"tests-weakened",
		"check-weakened",
		/** A step that a person ticked, whose check fails. */
		"failing-tick",
		/** The branch of a private copy lacks something that the work needs. */
		"left-out",
		/** A conflict with landed work that left no markers, and that the agent did nothing about. */
		"conflict",
	]),
	message: str(),
	/** The file that is missing, or the check that is meant. */
	subject: opt(str()),
	/** The changed lines that it is about. Their paths are relative to the top of the repo. */
	lines: opt(arr(lineSchema)),
	/** The files that the branch lacks. */
	files: opt(arr(str())),
	/** The end of the check's output. */
	output: opt(str()),
	/** A person has looked, and is content. */
	isAccepted: opt(bool()),
});
export type Doubt = Static<typeof doubtSchema>;

/** A changed file. A side is empty where there is no file, or no text. */
export interface Edit {
	/** Relative to the top of the repo. */
	path: string;
	before: string;
	after: string;
	isNew: boolean;
}

const MAX_LINES = 12;
const MAX_LINE_LENGTH = 200;
const MAX_NAMES = 3;

export function firstLines(lines: DoubtedLine[]): DoubtedLine[] {
	return lines.slice(0, MAX_LINES).map((line) => ({ ...line, text: line.text.slice(0, MAX_LINE_LENGTH) }));
}

/** "a, b, c and 2 more". */
export function someOf(names: string[]): string {
	return listSome([...new Set(names)], MAX_NAMES);
}

/** The lines of `lines` that `others` lacks, wherever they stand and however they are indented. */
export function linesNotIn<Line extends { text: string }>(lines: Line[], others: { text: string }[]): Line[] {
	const left = Map.groupBy(others, ({ text }) => text.trim());
	return lines.filter(({ text }) => text.trim() && !left.get(text.trim())?.pop());
}

export function numbered(text: string): { line: number; text: string }[] {
	return text.split("\n").map((each, index) => ({ line: index + 1, text: each.trimEnd() }));
}

/** Removed lines first. */
export function changedLines({ path, before, after }: Edit): DoubtedLine[] {
	const [old, now] = [numbered(before), numbered(after)];
	return [
		...linesNotIn(old, now).map((line) => ({ ...line, path, sign: "-" as const })),
		...linesNotIn(now, old).map((line) => ({ ...line, path, sign: "+" as const })),
	];
}

/** What a person or an agent is shown below the message. */
export function evidenceOf({ lines = [], output }: Doubt): string[] {
	const changed = lines.map(({ path, line, sign, text }) => `${path}:${line} ${sign} ${text.trim()}`);
	return [...changed, ...(output ? output.split("\n") : [])];
}
