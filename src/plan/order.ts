// The order of a plan's steps: what each one needs, as its `After:` line says. One without follows the step before.
import { clip } from "../workspace/text.ts";
import { endsOfRange, readReferences } from "./after.ts";
import { linesUnder } from "./checks.ts";
import { readField } from "./fields.ts";
import { findCircle, type Node } from "./graph.ts";
import { numbering } from "./headings.ts";
import { checkbox, type Line, wording } from "./lines.ts";

/** What the order needs of a step. */
interface Step extends Node {
	id?: string;
	lines: [Line, ...Line[]];
}

export interface Order {
	/** Whether any step has an `After:` line. If none has, the steps run one by one. */
	isGiven: boolean;
	/** Why it cannot be followed. Each is a sentence that says what to do. */
	problems: string[];
	/** The numbers of the steps whose line is unclear, or names a step that is not there. */
	unread: number[];
}

/** An `After:` line, with the list below it if it has one. `references` is absent if it cannot be read. */
export interface AfterField {
	lines: [Line, ...Line[]];
	value: string;
	references?: string[];
}

/** Those that may give an order. One that answers a `Before:` line, or heads a block of code, describes a change. */
export function afterFields({ lines }: Step): AfterField[] {
	const fields: AfterField[] = [];
	let followsBefore = false;
	for (const line of lines.slice(1)) {
		const field = checkbox(line) ? undefined : readField(line);
		if (field?.name === "before") followsBefore = true;
		if (!field || (field.name !== "after" && !(field.name === "depends on" && readReferences(field.value)))) continue;

		const under = field.value ? [] : linesUnder(lines, line);
		const value = field.value || under.map(wording).join(", ");
		if (!followsBefore && !under.some(({ kind }) => kind === "code"))
			fields.push({ lines: [line, ...under], value, references: readReferences(value) });
		followsBefore = false;
	}
	return fields;
}

/** The number that the text gives a step, such as "3" or "2.1". */
function writtenNumber({ lines: [line] }: Step): string | undefined {
	return line.ordinal?.toString() ?? numbering(wording(line))?.number;
}

/** What `After:` calls each step: its written number or, unless those are all there and differ, its position. */
export function labelsOf(steps: Step[]): string[] {
	const written = steps.flatMap((step) => writtenNumber(step) ?? []);
	return new Set(written).size === steps.length ? written : steps.map(({ number }) => String(number));
}

/** Gives the steps that a reference means, or why it means none. */
function resolverFor(steps: Step[]): (reference: string) => Step[] | string {
	const labels = labelsOf(steps);
	const byName = new Map(steps.flatMap((step, index) => [step.id, labels[index]].map((name) => [name, step] as const)));
	const byWrittenNumber = Map.groupBy(steps, writtenNumber);

	const find = (name: string): Step | string => {
		const step = byName.get(name);
		const [namesake, ...others] = byWrittenNumber.get(name) ?? [];
		if (namesake && namesake !== step && !others.length)
			return `the steps' numbers repeat, so it is unclear which is ${name}. Number them 1, 2, 3 from the top`;
		return step ?? `there is no such step. Give a number from ${labels[0]} to ${labels.at(-1)}, an id, or "none"`;
	};
	return (reference) => {
		const ends = byName.has(reference) ? undefined : endsOfRange(reference);
		const [first = "", last = first] = (ends ?? [reference]).map(find);
		if (typeof first === "string") return first;
		if (typeof last === "string") return last;
		return steps.slice(Math.min(first.number, last.number) - 1, Math.max(first.number, last.number));
	};
}

function describeCircle(circle: number[]): string {
	if (circle.length === 1) return `Step ${circle[0]} is after itself. Correct its After: line.`;
	const chain = [...circle, circle[0]].join(" is after ");
	return `The order has a circle: step ${chain}. Correct an After: line; a step without one is after the step before it.`;
}

/** Sets each step's `after`. */
export function readOrder(steps: Step[]): Order {
	const fields = steps.map(afterFields);
	// `Depends on:` counts only beside `After:`, so that a plan which was written for one agent still runs so.
	const givesOrder = ({ lines, references }: AfterField): boolean =>
		!!references && readField(lines[0])?.name === "after";
	const isGiven = fields.some((own) => own.some(givesOrder));
	const resolve = isGiven ? resolverFor(steps) : () => [];
	const problems: string[] = [];
	const unread: number[] = [];

	for (const [index, step] of steps.entries()) {
		const own = isGiven ? (fields[index] ?? []) : [];
		const known = problems.length;
		const needed = new Set(own.length || !index ? [] : [index]);
		for (const { value, references } of own) {
			if (!references)
				problems.push(
					`Step ${step.number} has "After: ${clip(value, 60)}". Give only step numbers or ids there, or "none".`,
				);
			for (const reference of references ?? []) {
				const found = resolve(reference);
				if (typeof found === "string")
					problems.push(`Step ${step.number} is after "${clip(reference, 60)}", but ${found}.`);
				else for (const { number } of found) needed.add(number);
			}
		}
		if (problems.length > known) unread.push(step.number);
		step.after = [...needed].sort((a, b) => a - b);
	}

	const circle = isGiven ? findCircle(steps) : undefined;
	return { isGiven, unread, problems: circle ? [...problems, describeCircle(circle)] : problems };
}
