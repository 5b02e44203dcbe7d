// Text in, plan out. Nothing is ever serialised back: edits are splices at the offsets that the lines carry.
import { GroundworkError } from "../workspace/errors.ts";
import { linesUnder, readStepChecks, readVerification, type UnclearCheck } from "./checks.ts";
import { filesIn, type Paragraph, readField, type StepFile } from "./fields.ts";
import { type Extent, findSteps } from "./find-steps.ts";
import { numbering } from "./headings.ts";
import { checkbox, type Line, MAX_LINE_LENGTH, scanLines, wording } from "./lines.ts";
import { type Order, readOrder } from "./order.ts";
import { idOf, lineage, outline, type Section } from "./outline.ts";
import { type Question, readQuestions } from "./questions.ts";

export type StepState = "open" | "done" | "blocked";

export interface Step {
	/** Its position, from 1: the n of `[DONE:n]`. */
	number: number;
	/** Absent until minted, and on a step that repeats an earlier step's id. */
	id?: string;
	title: string;
	state: StepState;
	/** The whole step as written, its first line included. */
	body: string;
	files: StepFile[];
	/** The numbers of the steps that it needs: those of its `After:` line, or else the step before. */
	after: number[];
	checks: string[];
	/** The commands in its prose. None runs until it is accepted. */
	suggestedChecks: string[];
	/** The checks that are given in words, for a person. */
	manualChecks: string[];
	subtasks: { title: string; done: boolean }[];
	/** Why it is blocked. */
	blocked?: string;
	/** Its lines, for edits. `lines[0].index + 1` is its line number. */
	lines: [Line, ...Line[]];
}

export interface Plan {
	text: string;
	/** Empty when the document has none. */
	title: string;
	steps: Step[];
	order: Order;
	questions: Question[];
	/** The checks under `## Verification`, the commands that its prose suggests, that prose, and the lines there. */
	verification: { checks: string[]; suggested: string[]; manual: string[]; lines: Line[] };
	unclearChecks: UnclearCheck[];
	/** Whether the text calls its steps a plan, as with a `Plan:` heading. */
	announced: boolean;
}

export const MAX_PLAN_BYTES = 4 * 1024 * 1024;

export const EXPECTED_SHAPE = `A plan needs a list of steps, like this:

## Plan:

1. [ ] Add the limiter
   - Files: \`src/limiter.ts\` (new)
   - Check: \`npm test -- limiter\`
2. [ ] Use it in the login route`;

/** A step's first line, and for an item the lines that its title wraps onto. */
export function titleLines([first, ...rest]: Step["lines"]): Step["lines"] {
	const end = first.kind === "item" ? rest.findIndex((line) => line.kind !== "text" || readField(line)) : 0;
	return [first, ...rest.slice(0, end < 0 ? undefined : end)];
}

function readTitle(lines: Step["lines"]): Paragraph {
	const written = lines.map(wording).join(" ");
	const text = lines[0].kind === "heading" ? numbering(written)?.title || written : written.replace(/^\d+\. +/, "");
	return { kind: "paragraph", lines, text };
}

function readStep(
	source: string,
	all: Line[],
	{ first, end }: Extent,
	number: number,
): { step: Step; unclear: UnclearCheck[] } {
	const rest = all.slice(first.index + 1, end);
	while (rest.at(-1)?.kind === "blank" || rest.at(-1)?.kind === "rule") rest.pop();
	const lines: Step["lines"] = [first, ...rest];
	const title = readTitle(titleLines(lines));
	const { checks, suggested, manual, unclear } = readStepChecks(source, title, lines.slice(title.lines.length));

	const step: Step = {
		number,
		id: idOf(first)?.id,
		title: title.text,
		state: "open",
		body: source.slice(first.start, (rest.at(-1) ?? first).to),
		files: [],
		after: [],
		checks,
		suggestedChecks: suggested,
		manualChecks: manual,
		subtasks: [],
		lines,
	};
	for (const line of rest) {
		const field = readField(line);
		const box = line.kind === "item" ? checkbox(line) : undefined;
		if (box) step.subtasks.push({ title: wording(line), done: box.mark === "x" });
		if (field?.name === "blocked") step.blocked = field.value;
		if (field?.name !== "files") continue;
		const values = field.value ? [field.value] : linesUnder(rest, line).map(wording);
		step.files.push(...values.flatMap(filesIn));
	}

	const mark = checkbox(first)?.mark;
	const allTicked = first.kind === "heading" && step.subtasks.length > 0 && step.subtasks.every(({ done }) => done);
	if (mark === "x" || (mark === undefined && allTicked)) step.state = "done";
	if (mark === "~") step.state = "blocked";
	return { step, unclear: unclear.map((check) => ({ step: number, ...check })) };
}

/** Reads any Markdown. One with no steps is a plan with no steps; only one past the size limits is an error. */
export function parsePlan(text: string): Plan {
	if (Buffer.byteLength(text) > MAX_PLAN_BYTES) {
		throw new GroundworkError("limit", `A plan may be at most ${MAX_PLAN_BYTES >> 20} MiB. Split it into several.`);
	}
	const lines = scanLines(text);
	const long = lines.find((line) => line.kind !== "code" && line.text.length > MAX_LINE_LENGTH);
	if (long)
		throw new GroundworkError("limit", `Line ${long.index + 1} is over ${MAX_LINE_LENGTH} characters. Wrap it.`);

	const document = outline(lines);
	const { extents, announced } = findSteps(document);
	const read = extents.map((extent, index) => readStep(text, lines, extent, index + 1));
	const steps = read.map(({ step }) => step);
	const ids = new Set<string | undefined>();
	for (const step of steps) {
		if (ids.has(step.id)) step.id = undefined;
		ids.add(step.id);
	}

	const inSteps = new Set(steps.flatMap((step) => step.lines));
	const sectionsOf = (role: Section["role"]): Line[][] =>
		document.sections
			.filter((section) => section.role === role && !inSteps.has(section.heading))
			.filter((section) => !lineage(section.parent).some((outer) => outer.role === role))
			.map(({ heading, end }) => lines.slice(heading.index + 1, end));
	const verification = sectionsOf("verification");
	const title = document.title ? wording(document.title).replace(/^plan\s*(?:[:：—–-]\s*|$)/i, "") : "";
	return {
		text,
		title,
		steps,
		order: readOrder(steps),
		questions: readQuestions(sectionsOf("questions").flat()),
		verification: { ...readVerification(text, verification), lines: verification.flat() },
		unclearChecks: read.flatMap(({ unclear }) => unclear),
		announced,
	};
}

export function progress({ steps }: Plan): { done: number; blocked: number; total: number } {
	const having = (state: StepState): number => steps.filter((step) => step.state === state).length;
	return { done: having("done"), blocked: having("blocked"), total: steps.length };
}

export function openQuestions(plan: Plan): Question[] {
	return plan.questions.filter(({ resolved }) => !resolved);
}

/** The step that a number, an id or a unique part of a title names. */
export function findStep({ steps }: Plan, name: string): Step | undefined {
	const exact = steps.find(({ id }) => id === name) ?? steps[Number(name) - 1];
	if (exact || /^\d+$/.test(name)) return exact;
	const matches = steps.filter(({ title }) => title.toLowerCase().includes(name.toLowerCase()));
	return matches.length === 1 ? matches[0] : undefined;
}
