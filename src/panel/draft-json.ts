// Steps, questions and whole plans given as JSON: in the shapes that our prompts ask for, and in pi-ultraplan's.
import { bareCommand, checkLines, plainCommands, readVerification, verificationLines } from "../plan/checks.ts";
import { readField } from "../plan/fields.ts";
import { scanLines } from "../plan/lines.ts";
import { oneLine } from "../workspace/text.ts";
import type { Draft, DraftStep } from "./draft.ts";
import { asList, asText, asTexts, type Fields, isFields } from "./json.ts";

const line = (value: unknown): string => oneLine(asText(value));

export function titleOf(step: unknown): string {
	return line(isFields(step) ? (step.title ?? step.intent ?? step.description ?? step.text) : step);
}

function fileEntry(file: unknown): string {
	const given = isFields(file) ? `${line(file.path)}${file.new || file.isNew ? " (new)" : ""}` : line(file);
	const [, path, remark = ""] = /^(.*?)( \(\w+\))?$/.exec(given.replaceAll("`", "")) ?? [];
	return `\`${path}\`${remark}`;
}

/** A "check" is a command by its type. Models also write it as in a plan: "`npm test` passes". */
function commandsOf(check: string): string[] {
	return plainCommands(check) ?? [check];
}

/** The lines of the details that are, or are not, of one field or nested under it. */
function sift(details: string[], name: string, wanted: boolean): string[] {
	let isOfField = false;
	return scanLines(details.join("\n")).flatMap((each) => {
		if (each.indent === 0 && each.kind !== "code") isOfField = readField(each)?.name === name;
		return isOfField === wanted ? [details[each.index] ?? ""] : [];
	});
}

const without = (details: string[], name: string): string[] => sift(details, name, false);

/** `step`, with what `old` said and it does not: all the details, or else the files and the check. */
export function withFieldsOf(old: DraftStep | undefined, step: DraftStep): DraftStep {
	if (!old) return step;
	if (!step.details.length) return step.needs ? { ...old, needs: step.needs } : old;
	const lacking = ["files", "check"].filter((name) => !sift(step.details, name, true).length);
	return {
		...step,
		needs: step.needs ?? old.needs,
		details: [...step.details, ...lacking.flatMap((name) => sift(old.details, name, true))],
	};
}

/** A step with the fields of `change` put in. */
export function amendStep(step: DraftStep, change: unknown): DraftStep {
	const title = titleOf(change) || step.title;
	if (!isFields(change)) return { ...step, title };
	const files = asList(change.files ?? change.targetFiles).map(fileEntry);
	const checks = asTexts(change.check ?? change.checks);
	const kept = without(without(step.details, files.length > 0 ? "files" : ""), checks.length > 0 ? "check" : "");
	const labelled = (label: string, value: unknown): string[] => asTexts(value).map((each) => `- ${label}${line(each)}`);
	const details = [
		...(files.length > 0 ? [`- Files: ${files.join(", ")}`] : []),
		...kept,
		...labelled("", change.note ?? change.details),
		...labelled("Why: ", change.rationale),
		...labelled("Done when: ", change.acceptanceCriteria),
		...labelled("Risk: ", change.risk),
		...checks.flatMap(commandsOf).flatMap(checkLines),
	];
	return { ...step, title, details };
}

export function newStep(given: unknown): DraftStep {
	return amendStep({ title: "", details: [], key: `new ${titleOf(given)}` }, given);
}

function questionRow(given: unknown, number: number): string {
	const { question, text, why, options, recommended } = isFields(given) ? given : ({ question: given } as Fields);
	const option = (each: string, index: number): string =>
		`    - ${String.fromCharCode(65 + index)}: ${line(each).replace(/^[A-Z][:.)] /, "")}`;
	const choices = asTexts(options).slice(0, 26).map(option);
	return [
		`- [ ] Q${number}: ${line(question ?? text)}`,
		...(why ? [`  - Why: ${line(why)}`] : []),
		...(choices.length > 0 ? ["  - Options:", ...choices] : []),
		...(recommended ? [`  - Recommended: ${line(recommended)}`] : []),
	].join("\n");
}

function extend(list: string, items: string[]): string {
	return [list, ...items.filter((item) => !list.includes(item)).map((item) => `- ${item}`)].filter(Boolean).join("\n");
}

/**
 * An entry of "verification" is asked for as a command, but pi-ultraplan's shape has sentences there. So one that has
 * its own backticks, or is plainly no command, stays a line of Markdown for the plan's grammar to read.
 */
function verificationEntry(entry: string): string {
	const isMarkdown = entry.includes("`") || /[a-z]\.$/.test(entry);
	const command = isMarkdown ? undefined : bareCommand(entry);
	return command ? verificationLines(command).join("\n") : `- ${line(entry)}`;
}

/** New entries go last, unless that puts them under a label such as "Manual:", where they would not run. */
function extendVerification(list: string, entries: string[]): string {
	const added = entries.map(verificationEntry).filter((entry) => !`${list}\n`.includes(`${entry}\n`));
	const joined = (...parts: string[]): string => parts.filter(Boolean).join("\n");
	const countChecks = (text: string): number => readVerification(text, [scanLines(text)]).checks.length;

	const [appended, prepended] = [joined(list, ...added), joined(...added, list)];
	return countChecks(prepended) > countChecks(appended) ? prepended : appended;
}

/** A draft with all that `change` says besides its steps. */
export function amendDraft(draft: Draft, change: Fields): Draft {
	const asked = draft.questions.match(/^\S/gm)?.length ?? 0;
	const questions = asList(change.questions).map((each, index) => questionRow(each, asked + index + 1));
	const unsettled = extend("", asTexts(change.openQuestions).map(line));
	return {
		...draft,
		title: line(change.title) || draft.title,
		summary: asText(change.summary ?? change.goal) || draft.summary,
		questions: [draft.questions, ...questions].filter(Boolean).join("\n"),
		verification: extendVerification(draft.verification, asTexts(change.verification)),
		risks: extend(draft.risks, asTexts(change.risks).map(line)),
		rest: [draft.rest, unsettled && `## Open questions\n\n${unsettled}`].filter(Boolean).join("\n\n"),
	};
}
