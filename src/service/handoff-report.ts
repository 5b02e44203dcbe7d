// The hand-off in words. It is one list of sections, which the terminal, the command, the board and a pull request draw.
import type { CheckResult } from "../checkout/check-result.ts";
import { describeFile, type FileDiff, formatLines } from "../checkout/patch.ts";
import { type Doubt, evidenceOf } from "../run/doubts/doubt.ts";
import type { Proof } from "../run/execution-events.ts";
import { describeFinding } from "../run/prompts.ts";
import type { StepProgress } from "../run/run.ts";
import { formatProblem } from "../workspace/settings.ts";
import { count, listSome, oneLine, printable } from "../workspace/text.ts";
import type { HandOff } from "./handoff.ts";
import { describeCost, describeResultOfCheck } from "./report.ts";

export interface Item {
	tone: "good" | "warn" | "bad" | "plain";
	text: string;
	/** Sentences below it. */
	notes?: string[];
	/** Lines of code or output below it, to be shown as they are. */
	quote?: string[];
}

export interface Section {
	heading: string;
	items: Item[];
}

export const TONE_MARKS: Record<Item["tone"], string> = { good: "✓", warn: "!", bad: "✗", plain: "-" };

const PROOFS: Record<Proof, string> = {
	proven: "proven: its check failed before the step, and passed after",
	passed: "passed: its check passed, and was not run before the step",
	word: "unchecked: the agent's word",
	hand: "ticked by hand",
	waived: "waived: a person set its check aside",
};
const MAX_LISTED_FILES = 200;

const plain = (text: string): Item => ({ tone: "plain", text });
const warning = (text: string): Item => ({ tone: "warn", text });
const about = (step: number | null | undefined, text: string): string => (step ? `Step ${step}: ${text}` : text);
const said = (words: string | undefined): string[] => (words ? [`The agent: ${words}`] : []);

export function doubtItem(doubt: Doubt, step?: number | null): Item {
	return { tone: "warn", text: about(step, doubt.message), quote: evidenceOf(doubt) };
}

export function checkItem(result: CheckResult): Item {
	return { tone: result.passed ? "good" : "bad", text: describeResultOfCheck(result) };
}

export function stepItem({
	number,
	title,
	state,
	proof,
	doubts,
	report,
	blocked,
	before,
	conflicts,
}: StepProgress): Item {
	const isDoubted = doubts.some(({ isAccepted }) => !isAccepted);
	const isChecked = proof === "proven" || proof === "passed";
	const passedBefore = proof === "passed" && before.length > 0;
	const why = passedBefore ? "passed: its check passed, as it did before the step" : proof && PROOFS[proof];
	const standing = why ?? `${state}${blocked ? `: ${blocked}` : ""}`;
	return {
		tone: !proof ? "bad" : isChecked && !isDoubted ? "good" : "warn",
		text: `${number}. ${title} (${standing}${isDoubted ? "; in doubt" : ""})`,
		notes: [...said(report), ...(conflicts ? [`It had a conflict with earlier work in ${listSome(conflicts)}.`] : [])],
	};
}

function reviewItems({ review: { isReviewed, findings, answer, error } }: HandOff): Item[] {
	if (!isReviewed) return [plain(`This work was not reviewed${error ? `: ${error.replace(/\.$/, "")}` : ""}.`)];
	const clean = answer
		? "found nothing more after the agent's answer."
		: "found nothing missing, and nothing not asked for.";
	return [
		...(findings.length ? findings.map(describeFinding).map(warning) : [plain(`A model read the diff, and ${clean}`)]),
		...said(answer).map(plain),
		...(error ? [plain(`What the agent changed in answer was not reviewed: ${error}`)] : []),
	];
}

/** "3 steps: 2 proven, 1 unchecked. 1 doubt." */
export function headlineOf(work: Pick<HandOff, "steps" | "doubts"> & Partial<HandOff>): string {
	const { steps, doubts, waivedChecks = [], review } = work;
	const words: Record<string, string> = { word: "unchecked", hand: "ticked by hand" };
	const groups = Map.groupBy(steps, ({ proof, state }) => words[proof ?? ""] ?? proof ?? state);
	const tally = [...groups].map(([name, alike]) => `${alike.length} ${name}`).join(", ");
	const waived = waivedChecks.filter(({ step }) => !step).length;
	const sentences = [
		`${count(steps.length, "step")}: ${tally}`,
		doubts.length && count(doubts.length, "doubt"),
		waived && `${count(waived, "final check")} waived`,
		review?.findings.length && `${count(review.findings.length, "finding")} of the reviewer`,
	];
	return `${sentences.filter(Boolean).join(". ")}.`;
}

export function describeUnsure(files: string[]): string {
	return `${listSome(files, 12)} changed while a command of the agent ran, and may be yours.`;
}

/** What a person must decide comes first. `withFiles` lists them, for a screen that does not show the diff. */
export function sectionsOf(handOff: HandOff, { withFiles }: { withFiles: boolean }): Section[] {
	const { steps, doubts, files, rounds, doubtAnswer, commitMessage } = handOff;
	const accepted = [
		...steps.flatMap((step) =>
			step.doubts.filter((doubt) => doubt.isAccepted).map(({ message }) => about(step.number, message)),
		),
		...handOff.acceptedDoubts.map(({ message }) => message),
	];
	const listed = withFiles ? (files ?? []).slice(0, MAX_LISTED_FILES).map(describeFile) : [];
	const unlisted = withFiles ? (files?.length ?? 0) - listed.length : 0;
	const noFiles = files
		? "No file changed."
		: "There is no diff, as outside git or once the snapshots have expired. Changes to tests cannot be seen.";

	const unsure = handOff.unsure.length ? [warning(describeUnsure(handOff.unsure))] : [];

	const sections: Record<string, Item[]> = {
		Doubts: [
			...doubts.map((doubt) => doubtItem(doubt, doubt.number)),
			...said(doubts.length ? doubtAnswer : "").map(plain),
		],
		Steps: steps.map(stepItem),
		"Final checks": [
			...handOff.finalChecks.map(checkItem),
			...handOff.waivedChecks.map(({ step, command }) => warning(about(step, `${command}: waived`))),
		],
		"Left for you to check": handOff.manualChecks.map(({ step, text }) => plain(about(step, text))),
		"Doubts that you accepted": accepted.map(plain),
		"Drift: changed, but not in the plan": handOff.drift.map(warning),
		"Validation finds new problems": handOff.problems.map(formatProblem).map(warning),
		Review: reviewItems(handOff),
		"Your comments": rounds.flatMap(({ comments, answer }) => [
			...comments.map(({ path, line, text }) => plain(path ? `${path}${line ? `:${line}` : ""}: ${text}` : text)),
			...said(answer).map(plain),
		]),
		Files: files?.length ? [...listed, ...(unlisted ? [`and ${unlisted} more`] : [])].map(plain) : [plain(noFiles)],
		Commits: handOff.commits.map(plain),
		"Not committed yet": commitMessage
			? [{ ...plain("The message would be:"), quote: commitMessage.split("\n") }, ...unsure]
			: [],
	};
	return Object.entries(sections).flatMap(([heading, items]) => (items.length ? { heading, items } : []));
}

function describeItem({ tone, text, notes = [], quote = [] }: Item): string[] {
	return [
		`  ${TONE_MARKS[tone]} ${oneLine(text)}`,
		...[...notes.map(oneLine), ...quote].map((line) => `      ${line}`.trimEnd()),
	];
}

/** Without the cost, which the screens that show a run have beside it. */
export function describeHandOff(handOff: HandOff, { withFiles = true } = {}): string {
	const sections = sectionsOf(handOff, { withFiles });
	return sections.flatMap(({ heading, items }) => [heading, ...items.flatMap(describeItem)]).join("\n");
}

export function describeDiff(files: FileDiff[], { unfold = false } = {}): string {
	const body = (file: FileDiff): string => (file.folded && !unfold ? "" : `\n${formatLines(file.lines)}`);
	return files.map((file) => `=== ${describeFile(file)}${body(file)}`).join("\n\n");
}

/** Text stays text: it makes no link, image, mention or markup, and closes no issue. */
function inMarkdown(text: string): string {
	const escaped = (prose: string): string =>
		prose.replace(/[\\`*_[\]<>|~&]/g, "\\$&").replace(/[@#](?=\w)|:(?=\/\/)/g, "$&\u2060");
	// A code span is inert as it is. The odd parts are the spans.
	const parts = oneLine(text).split(/(?<!`)(`[^`]+`)(?!`)/);
	return parts
		.map((part, index) => (index % 2 ? part : escaped(part)))
		.join("")
		.replace(/^(\d+)\./, "$1\\.");
}

export function pullRequestText(handOff: HandOff): string {
	const item = ({ tone, text, notes = [], quote = [] }: Item): string[] => [
		`- ${tone === "plain" ? "" : `${TONE_MARKS[tone]} `}${inMarkdown(text)}`,
		...notes.map((note) => `  - ${inMarkdown(note)}`),
		// Indented, since no line can end such a block.
		...(quote.length ? ["", ...quote.map((line) => `      ${printable(line)}`), ""] : []),
	];
	const sections = sectionsOf(handOff, { withFiles: true }).map(
		({ heading, items }) => `## ${heading}\n\n${items.flatMap(item).join("\n")}`,
	);
	return [`**${headlineOf(handOff)}** ${describeCost(handOff.cost)}`, ...sections].join("\n\n");
}
