// A plan, revised by the one in a reply. A reply is often briefer than the file, so what it does not say stays.
import { isAfterLine } from "./after.ts";
import { arrangeSteps, type Placed, whole, width } from "./arrange.ts";
import { applySplices, lineEnd, type Splice } from "./edit.ts";
import { readField } from "./fields.ts";
import { withoutMisplacedIds } from "./ids.ts";
import { checkbox, type Line, scanLines, wording } from "./lines.ts";
import { haveSameTitle, matchSteps } from "./match.ts";
import { afterFields } from "./order.ts";
import { withOrderOf } from "./order-edits.ts";
import { lineage, outline, type Section } from "./outline.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";
import { changesFinished, type Rewrite, rewritePlan } from "./rewrite.ts";

/** Each of the least indented lines, with what stands under it. */
function entries(lines: Line[]): [Line, ...Line[]][] {
	const found: [Line, ...Line[]][] = [];
	for (const line of lines) {
		const open = found.at(-1);
		if (open && (line.kind === "code" || line.indent > open[0].indent)) open.push(line);
		else if (line.kind !== "blank") found.push([line]);
	}
	return found;
}

/** The lines under `old` that `step` says nothing about: all of them for a bare title, else its fields and sub-tasks. */
function unsaidDetails(step: Step, old: Step): Line[] {
	const details = old.lines.slice(1);
	const isBareTitle = step.lines.length === 1 && !step.checks.length;
	if (isBareTitle) return details;

	const isUnsaid = ([line]: [Line, ...Line[]]): boolean => {
		if (checkbox(line)) return !step.subtasks.length;
		const field = readField(line)?.name;
		if (field === "check") return !step.checks.length;
		if (isAfterLine(line)) return !afterFields(step).length;
		return field === "files" && !step.files.length;
	};
	return entries(details).filter(isUnsaid).flat();
}

function reviseStep(step: Step, old: Step | undefined): Placed {
	if (!old) return whole(step);
	if (old.state === "done") return whole(old, old);

	const head = haveSameTitle(old, step) ? old : step;
	return { head, details: [...whole(step).details, { step: old, lines: unsaidDetails(step, old) }], replaces: old };
}

interface Parts {
	/** The prose straight under the title. */
	intro?: { title: Line; lines: Line[] };
	/** The outermost sections that hold no step. */
	sides: { name: string; isList: boolean; heading: Line; body: Line[] }[];
}

function partsOf({ text, steps }: Plan): Parts {
	const { sections, lines, title } = outline(scanLines(text));
	const inSteps = new Set(steps.flatMap((step) => step.lines.map(({ index }) => index)));
	const starts = steps.map(({ lines: [first] }) => first.index);
	const isSide = ({ heading, end }: Section): boolean =>
		heading !== title && !inSteps.has(heading.index) && !starts.some((index) => index > heading.index && index < end);
	const outermost = sections.filter((section) => isSide(section) && !lineage(section.parent).some(isSide));
	const sides = outermost.map(({ role = "", heading, end }) => {
		const name = /questions|verification/.test(role) ? role : wording(heading).toLowerCase().replace(/\P{L}/gu, "");
		return {
			name,
			isList: /questions|verification|aside/.test(role),
			heading,
			body: lines.slice(heading.index + 1, end),
		};
	});
	if (!title) return { sides };
	const end = lines.find(({ index, kind }) => index > title.index && (kind === "heading" || inSteps.has(index)));
	return { sides, intro: { title, lines: entries(lines.slice(title.index + 1, end?.index)).flat() } };
}

/** The parts of a reply with a title replace the plan's own. Of one without, new list items are added, as are questions. */
function takeParts(plan: Plan, reply: Plan): Splice[] {
	const eol = lineEnd(plan.text);
	const [own, said] = [partsOf(plan), partsOf(reply)];
	const textOf = (lines: Line[]): string => reply.text.slice(lines[0]?.start, lines.at(-1)?.to).replace(/\r?\n/g, eol);
	const wordsOf = (lines: Line[]): string =>
		lines.map((line) => (line === lines[0] || line.kind === "code" ? wording(line) : "")).join("");
	const sides = said.sides.flatMap(({ name, isList, heading, body }): Splice[] => {
		const old = own.sides.find((side) => side.name === name);
		const there = entries(old?.body ?? []);
		const [first, text] = [there[0]?.[0], entries(body).flat()];
		if (said.intro && first && text.length && name !== "questions")
			return [{ from: first.start, to: there.flat().at(-1)?.to ?? first.to, insert: textOf(text) }];
		if (!isList && !said.intro) return [];
		const known = new Set(there.map(wordsOf));
		// Paragraphs there are mostly the reply's closing words.
		const added = isList
			? entries(body).filter((entry) => /item|code/.test(entry[0].kind) && !known.has(wordsOf(entry)))
			: [text].filter(({ length }) => length);
		const at = old ? (there.flat().at(-1) ?? old.heading).to : plan.text.trimEnd().length;
		const title = old ? "" : `${eol}${eol}## ${wording(heading).replace(/[:：]$/, "")}${eol}`;
		return added.length ? [{ from: at, to: at, insert: [title, ...added.map(textOf)].join(eol) }] : [];
	});
	if (!own.intro || !said.intro?.lines.length) return sides;
	const { title, lines } = own.intro;
	return [{ from: title.to, to: (lines.at(-1) ?? title).to, insert: eol + eol + textOf(said.intro.lines) }, ...sides];
}

/** `plan`, with the steps of a reply as a checklist under one of its own. */
export function addSubSteps(plan: Plan, id: string, reply: Plan): Splice[] {
	return plan.steps.flatMap((step) => {
		const { to } = step.lines.at(-1) ?? step.lines[0];
		const margin = " ".repeat(width(step));
		const added = reply.steps.filter(({ title }) => !step.subtasks.some((known) => known.title === title));
		const insert = added.map(({ title }) => `${lineEnd(plan.text)}${margin}- [ ] ${title}`).join("");
		return step.id === id ? [{ from: to, to, insert }] : [];
	});
}

/** `current`, revised by a reply that has all of its steps (see `leftOutSteps`). Undefined if they do not fit. */
export function reviseFromReply(current: Plan, said: Plan): Rewrite | undefined {
	const reply = withoutMisplacedIds(current, said);
	const matches = matchSteps(current, reply);
	const steps = reply.steps.map((step) => reviseStep(step, matches.get(step)));
	const arranged = parsePlan(applySplices(current.text, arrangeSteps(current, steps)));
	if (arranged.steps.length !== steps.length) return undefined;

	const plan = withOrderOf(arranged, [current, reply], ({ number }) => {
		const step = reply.steps[number - 1] as Step;
		const old = matches.get(step);
		return old ? [step, old] : [step];
	});

	const rewrite = rewritePlan(current, applySplices(plan.text, takeParts(plan, reply)));
	if (!rewrite) return undefined;

	// Under a ticked step, details only recount it. Under an open box they ask for work, which was not taken.
	const reopened = [...matches].filter(([step, old]) => step.state !== "done" && changesFinished(step, old));
	return { ...rewrite, restoredSteps: reopened.map(([, old]) => old) };
}
