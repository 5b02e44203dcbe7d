// Edits that change a check, or make a plain one of one that is unclear or suggested. Where a line stands decides what
// it belongs to, so each edit is read back: the steps must be the same, and the checks those that were meant.
import { GroundworkError } from "../workspace/errors.ts";
import { checkLines, codeSpan, type UnclearCheck, verificationLines } from "./checks.ts";
import { applySplices, lineEnd, type Splice } from "./edit.ts";
import { readBlocks } from "./fields.ts";
import { checkbox, type Line } from "./lines.ts";
import { type Plan, parsePlan, type Step, titleLines } from "./parse.ts";

export type CheckMeaning = "passes" | "silent" | "fails" | "note";

export const CHECK_MEANINGS: Record<CheckMeaning, string> = {
	passes: "It must pass (exit 0)",
	silent: "It must print nothing",
	fails: "It must fail (exit non-zero)",
	note: "It is a note: run nothing",
};

/** What an edit is meant to change. Without a step, the checks are added to the verification. */
interface Change {
	step: Step | undefined;
	adds: string[];
	removes?: string;
	settles?: UnclearCheck;
}

const CHECK_LABEL = /(checks?|verify)[*_]* ?[:：][*_]*\s*/i;

const insertAt = (at: number, insert: string): Splice => ({ from: at, to: at, insert });

/** All that an edit could disturb, as it should read after `change`. */
function outcome(plan: Plan, change?: Change): string {
	const checksOf = (step: Step | undefined, checks: string[]): string[] => {
		if (!change || change.step?.number !== step?.number) return checks.toSorted();
		const removed = checks.indexOf(change.removes ?? "");
		return [...checks.filter((_check, index) => index !== removed), ...change.adds].sort();
	};
	return JSON.stringify({
		steps: plan.steps.map((step) => [
			step.title.replaceAll("Check:", "Note:"),
			[step.id, step.state, step.files, step.subtasks.length],
			checksOf(step, step.checks),
		]),
		verification: checksOf(undefined, plan.verification.checks),
		unclear: plan.unclearChecks.filter((check) => check !== change?.settles).map(({ text }) => text),
	});
}

/** The first of these edits that makes the change and no other. */
function firstThatWorks(plan: Plan, change: Change, edits: Splice[][]): Splice[] {
	const wanted = outcome(plan, change);
	const edit = edits.find((splices) => outcome(parsePlan(applySplices(plan.text, splices))) === wanted);
	if (edit) return edit;

	const where = change.step ? `step ${change.step.number}` : "the verification";
	throw new GroundworkError(
		"invalid",
		`The checks of ${where} cannot be changed without changing how the rest of the plan reads. Edit them in the file.`,
	);
}

/** New lines after `line` and any spaces at its end. */
function insertAfter({ text }: Plan, line: Line, lines: string[]): Splice {
	const at = line.to + text.slice(line.to, line.next).replace(/[\r\n]+$/, "").length;
	return insertAt(at, lines.map((each) => lineEnd(text) + each).join(""));
}

/** The ways to add checks to a step: at its end, so that they run last, or else straight under its title. */
function additionsTo(plan: Plan, { lines }: Step, commands: string[]): Splice[] {
	const [first] = lines;
	const nested = first.kind === "item" ? plan.text.slice(first.start, first.from).replace(/\S/g, " ") : "";
	const added = commands.flatMap(checkLines).map((line) => nested + line);
	return [lines, titleLines(lines)].map((before) => insertAfter(plan, before.at(-1) ?? first, added));
}

/** The ways to add a check to the verification: at its end, at its start, or in a section of its own. */
function additionsToVerification(plan: Plan, command: string): Splice[] {
	const eol = lineEnd(plan.text);
	const added = verificationLines(command);
	const written = plan.verification.lines.filter(({ kind }) => kind !== "blank" && kind !== "rule");
	const [first, last] = [written[0], written.at(-1)];
	const gap = /[\r\n]$/.test(plan.text) ? [] : [""];
	return [
		...(last ? [insertAfter(plan, last, last.kind === "item" ? added : ["", ...added])] : []),
		...(first ? [insertAt(first.start, [...added, "", ""].join(eol))] : []),
		insertAt(plan.text.length, [...gap, "", "## Verification", "", ...added, ""].join(eol)),
	];
}

/** Adds a plain check to a step, or without one to the verification. The prose that suggested it stays. */
export function acceptSuggested(plan: Plan, step: Step | undefined, command: string): Splice[] {
	if ((step ?? plan.verification).checks.includes(command)) return [];
	const additions = step ? additionsTo(plan, step, [command]) : additionsToVerification(plan, command);
	const edits = additions.map((addition) => [addition]);
	return firstThatWorks(plan, { step, adds: [command] }, edits);
}

/** The ways to take a check out: with its block, with that and the label above it, or from among others on its line. */
function removalsOf(plan: Plan, lines: Line[], command: string): Splice[] {
	return readBlocks(plan.text, lines).flatMap((block) => {
		if (!block.text.includes(command)) return [];
		const [first] = block.lines;
		const last = block.lines.at(-1) ?? first;
		// A script's lines lack its closing fence.
		const to = (block.kind === "script" ? lines[lines.indexOf(last) + 1] : last)?.next ?? last.next;
		const label = block.kind === "script" ? lines[lines.indexOf(first) - 1] : undefined;
		const hasLabel = label && /^check:$/i.test(label.text);

		const span = plan.text.indexOf(codeSpan(command), first.start);
		return [
			{ from: (hasLabel ? label : first).start, to, insert: "" },
			...(span >= 0 && span < to ? [{ from: span, to: span + codeSpan(command).length, insert: "" }] : []),
		];
	});
}

/** Puts `replacement` in the place of a step's check, or without a step of the verification's. An empty one removes it. */
export function replaceCheck(plan: Plan, step: Step | undefined, command: string, replacement: string): Splice[] {
	const removals = removalsOf(plan, (step ?? plan.verification).lines, command);
	if (!replacement) {
		const edits = removals.map((removal) => [removal]);
		return firstThatWorks(plan, { step, adds: [], removes: command }, edits);
	}

	const inPlace = removals.toReversed().map((removal) => [{ ...removal, insert: codeSpan(replacement) }]);
	const additions = step ? additionsTo(plan, step, [replacement]) : additionsToVerification(plan, replacement);
	const moved = removals.flatMap((removal) => additions.map((addition) => [removal, addition]));
	const edits = [...inPlace.filter(([splice]) => plan.text[splice?.from ?? 0] === "`"), ...moved];
	return firstThatWorks(plan, { step, adds: [replacement], removes: command }, edits);
}

/** The command as one unit, so that a `!` before it or a `2>&1` after it applies to all of `a && b`. */
function grouped(command: string): string {
	// A comment would swallow the closing bracket.
	if (command.includes("#")) return `eval '${command.replaceAll("'", "'\\''")}'`;
	return /[;&|<>()!]/.test(command) ? `( ${command} )` : command;
}

function asCheck(command: string, meaning: Exclude<CheckMeaning, "note">): string {
	if (meaning === "passes") return command;
	const unit = grouped(command);
	if (meaning === "fails") return `! ${unit}`;
	// `$((` would start arithmetic.
	return `test -z "$(${unit.startsWith("(") ? " " : ""}${unit} 2>&1)"`;
}

/** In a title, the label becomes `Note:` and the checks get lines of their own. */
function titleFixes(plan: Plan, step: Step, checks: string[]): Splice[][] {
	const relabelled = titleLines(step.lines).flatMap(({ text, from }) =>
		[...text.matchAll(/`[^`]*`|(Check)(?=\**:)/g)]
			.filter((match) => match[1])
			.map(({ index }) => ({ from: from + index, to: from + index + "Check".length, insert: "Note" })),
	);
	return additionsTo(plan, step, checks).map((addition) => [...relabelled, addition]);
}

/**
 * On a line of its own, the checks take the value's place and the value moves to a `Note:` below. Where such a line
 * would read as a new step, as at the margin of a bullet list, it keeps its label too: `Check: Note: …`.
 */
function lineFixes({ text }: Plan, line: Line, unclear: UnclearCheck, checks: string[]): Splice[][] {
	const label = unclear.place === "field" ? CHECK_LABEL.exec(line.text) : null;
	const valueAt = line.from + (label ? label.index + label[0].length : (checkbox(line)?.length ?? 0));
	if (!checks.length) {
		const inValue = [insertAt(valueAt, "Note: ")];
		if (!label) return [inValue];
		const from = line.from + label.index;
		return [[{ from, to: from + (label[1]?.length ?? 0), insert: "Note" }], inValue];
	}

	const spans = checks.map(codeSpan).join(", ");
	const hasOtherWords = unclear.text !== unclear.commands[0];
	const replaced = { from: valueAt, to: valueAt + unclear.text.length, insert: spans };
	const nextLine = lineEnd(text) + text.slice(line.start, line.from);
	return [
		...(hasOtherWords ? [] : [[replaced]]),
		...["Note: ", "Check: Note: "].map((note) => [insertAt(valueAt, spans + nextLine + note)]),
	];
}

/** Rewrites an unclear check as what a person says that it means. The writer's words stay in the plan, as a note. */
export function fixCheck(plan: Plan, unclear: UnclearCheck, meaning: CheckMeaning): Splice[] {
	const step = plan.steps[unclear.step - 1];
	const line = step?.lines.find(({ index }) => index + 1 === unclear.line);
	const settles = plan.unclearChecks.find((each) => each.line === unclear.line && each.text === unclear.text);
	if (!step || !line || !settles) {
		throw new GroundworkError("conflict", `The check "${unclear.text}" changed meanwhile. Look at the plan again.`);
	}

	const adds = meaning === "note" ? [] : unclear.commands.map((command) => asCheck(command, meaning));
	const edits = settles.place === "title" ? titleFixes(plan, step, adds) : lineFixes(plan, line, settles, adds);
	return firstThatWorks(plan, { step, adds, settles }, edits);
}
