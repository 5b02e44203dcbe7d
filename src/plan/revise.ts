// A plan, revised by the one in a reply. A reply is often briefer than the file, so what it does not say stays.
import { arrangeSteps, type Placed, whole, width } from "./arrange.ts";
import { applySplices, lineEnd, type Splice } from "./edit.ts";
import { readField } from "./fields.ts";
import { checkbox, type Line, scanLines, wording } from "./lines.ts";
import { isSameWork, matchSteps, saysNoMore } from "./match.ts";
import { lineage, outline, type Section } from "./outline.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";
import { restates, rewritePlan } from "./rewrite.ts";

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

function reviseStep(step: Step, old: Step | undefined): Placed {
	if (!old || !isSameWork(old, step)) return whole(step, old);
	if (restates(step, old)) return whole(old, old);
	const head = saysNoMore(old, step) ? old : step;
	const lacks = { check: !step.checks.length, files: !step.files.length };
	const isUnsaid = ([line]: Line[]): boolean =>
		!!line && (checkbox(line) ? !step.subtasks.length : lacks[readField(line)?.name as keyof typeof lacks]);
	const rest = old.lines.slice(1);
	const kept = step.lines.length === 1 && !step.checks.length ? rest : entries(rest).filter(isUnsaid).flat();
	return { head, details: [...whole(step).details, { step: old, lines: kept }], replaces: old };
}

const REST_STAYS =
	/\b(?:steps?|others?|rest|else)\b[^.\n]{0,40}\b(?:(?:are|is|remains?|stays?) (?:unchanged|the same)|as (?:they are|it is))/i;

/** A reply gives all the steps that are left, unless it skips an open one by number or says that the rest stays. */
function placeSteps(current: Plan, reply: Plan): Placed[] {
	const matches = matchSteps(current, reply);
	const numberOf = ({ lines: [line], number }: Step): number => line.ordinal ?? number;
	const taken = new Set(matches.values());
	const skipped = current.steps.slice(0, (reply.steps.map(numberOf)[0] ?? 1) - 1);
	const isPart =
		reply.steps.length < current.steps.length &&
		(REST_STAYS.test(reply.text) || skipped.some((old) => old.state !== "done" && !taken.has(old)));
	if (!isPart) return reply.steps.map((step) => reviseStep(step, matches.get(step)));
	const successors = new Map([...matches].map(([step, old]) => [old, step]));
	const steps = current.steps.map((old) => {
		const step = successors.get(old);
		return step ? reviseStep(step, old) : whole(old, old);
	});
	for (const step of reply.steps.filter((each) => !matches.has(each))) steps.splice(numberOf(step) - 1, 0, whole(step));
	return steps;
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

/** `current`, revised by a reply, which loses nothing by leaving it out but open steps. Undefined if they do not fit. */
export function reviseFromReply(current: Plan, reply: Plan): string | undefined {
	const steps = placeSteps(current, reply);
	const plan = parsePlan(applySplices(current.text, arrangeSteps(current, steps)));
	if (plan.steps.length !== steps.length) return undefined;
	return rewritePlan(current, applySplices(plan.text, takeParts(plan, reply)));
}
