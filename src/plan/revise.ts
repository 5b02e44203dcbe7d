// A plan, revised by the one in a reply. A reply is often briefer than the file, so what it does not say stays.
import { arrangeSteps, type Placed, whole } from "./arrange.ts";
import { applySplices, lineEnd, type Splice } from "./edit.ts";
import { readField } from "./fields.ts";
import { checkbox, type Line, scanLines, wording } from "./lines.ts";
import { isSameWork, matchSteps } from "./match.ts";
import { outline } from "./outline.ts";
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
	const head = old.title === step.title ? old : step;
	const lacks = { check: !step.checks.length, files: !step.files.length };
	const isUnsaid = ([line]: Line[]): boolean =>
		!!line && (checkbox(line) ? !step.subtasks.length : lacks[readField(line)?.name as keyof typeof lacks]);
	const rest = old.lines.slice(1);
	const kept = step.lines.length === 1 && !step.checks.length ? rest : entries(rest).filter(isUnsaid).flat();
	return { head, details: [...whole(step).details, { step: old, lines: kept }], replaces: old };
}

interface Parts {
	/** The prose straight under the title. */
	intro?: { title: Line; lines: Line[] };
	/** The questions, the verification and the asides. */
	sides: { name: string; heading: Line; body: Line[] }[];
}

function partsOf({ text, steps }: Plan): Parts {
	const { sections, lines, title } = outline(scanLines(text));
	const inSteps = new Set(steps.flatMap((step) => step.lines.map(({ index }) => index)));
	const sides = sections.flatMap(({ role = "", heading, end }) => {
		const body = lines.slice(heading.index + 1, end);
		if (!/questions|verification|aside/.test(role) || [heading, ...body].some(({ index }) => inSteps.has(index)))
			return [];
		const name = role === "aside" ? wording(heading).toLowerCase().replace(/\P{L}/gu, "") : role;
		return [{ name, heading, body }];
	});
	if (!title) return { sides };
	const end = lines.find(({ index, kind }) => index > title.index && (kind === "heading" || inSteps.has(index)));
	return { sides, intro: { title, lines: entries(lines.slice(title.index + 1, end?.index)).flat() } };
}

/** A reply's prose under its title replaces the plan's. Its questions, verification and risks are added. */
function takeParts(plan: Plan, reply: Plan): Splice[] {
	const eol = lineEnd(plan.text);
	const [own, said] = [partsOf(plan), partsOf(reply)];
	const textOf = (lines: Line[]): string => reply.text.slice(lines[0]?.start, lines.at(-1)?.to).replace(/\r?\n/g, eol);
	const wordsOf = (lines: Line[]): string =>
		lines.map((line) => (line === lines[0] || line.kind === "code" ? wording(line) : "")).join("");
	const sides = said.sides.flatMap(({ name, heading, body }): Splice[] => {
		const old = own.sides.find((side) => side.name === name);
		const there = entries(old?.body ?? []);
		const known = new Set(there.map(wordsOf));
		// Paragraphs there are mostly the reply's closing words.
		const added = entries(body).filter((entry) => /item|code/.test(entry[0].kind) && !known.has(wordsOf(entry)));
		const at = old ? (there.flat().at(-1) ?? old.heading).to : plan.text.trimEnd().length;
		const title = old ? "" : `${eol}${eol}## ${wording(heading).replace(/[:：]$/, "")}${eol}`;
		return added.length ? [{ from: at, to: at, insert: [title, ...added.map(textOf)].join(eol) }] : [];
	});
	if (!own.intro || !said.intro?.lines.length) return sides;
	const { title, lines } = own.intro;
	return [{ from: title.to, to: (lines.at(-1) ?? title).to, insert: eol + eol + textOf(said.intro.lines) }, ...sides];
}

/** `current`, revised by a reply, which loses nothing by leaving it out but open steps. Undefined if they do not fit. */
export function reviseFromReply(current: Plan, reply: Plan): string | undefined {
	const matches = matchSteps(current, reply);
	const steps = reply.steps.map((step) => reviseStep(step, matches.get(step)));
	const plan = parsePlan(applySplices(current.text, arrangeSteps(current, steps)));
	if (plan.steps.length !== steps.length) return undefined;
	return rewritePlan(current, applySplices(plan.text, takeParts(plan, reply)));
}
