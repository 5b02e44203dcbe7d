// A plan, revised by the one in a reply. A reply is often briefer than the file, so what it does not say stays.
import { arrangeSteps, type Placed, whole } from "./arrange.ts";
import { applySplices, lineEnd, type Splice } from "./edit.ts";
import { readField } from "./fields.ts";
import { matchSteps } from "./ids.ts";
import { type Line, scanLines, wording } from "./lines.ts";
import { outline, type Section } from "./outline.ts";
import { type Plan, parsePlan, type Step } from "./parse.ts";
import { rewritePlan } from "./rewrite.ts";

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
	if (!old) return whole(step);
	if (step.lines.length === 1)
		return { ...whole(old, old), head: old.state === "done" || old.title === step.title ? old : step };
	const unsaid = [step.checks.length ? "" : "check", step.files.length ? "" : "files"];
	const kept = entries(old.lines.slice(1)).filter(([line]) => unsaid.includes(readField(line)?.name ?? "none"));
	return { head: step, details: [...whole(step).details, { step: old, lines: kept.flat() }], replaces: old };
}

/** The questions, verification and asides of a plan. */
function sideSections({ text, steps }: Plan): (Section & { name: string; body: Line[] })[] {
	const { sections, lines } = outline(scanLines(text));
	const inSteps = new Set(steps.flatMap((step) => step.lines.map(({ index }) => index)));
	return sections.flatMap((section) => {
		const { role = "", heading, end } = section;
		const body = lines.slice(heading.index + 1, end);
		if (!/questions|verification|aside/.test(role) || [heading, ...body].some(({ index }) => inSteps.has(index)))
			return [];
		const name = role === "aside" ? wording(heading).toLowerCase().replace(/\P{L}/gu, "") : role;
		return [{ ...section, name, body: entries(body).flat() }];
	});
}

/** Takes the side sections of `other` into `plan`: a verification replaces its own, questions and risks are added. */
function takeSections(plan: Plan, other: Plan, { onlyMissing }: { onlyMissing: boolean }): Splice[] {
	const eol = lineEnd(plan.text);
	const own = sideSections(plan);
	const textOf = (lines: Line[]): string => lines.map(({ start, to }) => other.text.slice(start, to)).join(eol);
	return sideSections(other).flatMap(({ name, heading, body }): Splice[] => {
		const old = own.find((section) => section.name === name);
		const known = new Set(old?.body.map(wording));
		const added = entries(body).filter(([line]) => line.kind === "item" && !known.has(wording(line)));
		if (!old) {
			const at = plan.text.trimEnd().length;
			const title = wording(heading).replace(/[:：]$/, "");
			return body.length ? [{ from: at, to: at, insert: `${eol}${eol}## ${title}${eol}${eol}${textOf(body)}` }] : [];
		}
		if (onlyMissing) return [];
		const { to } = old.body.at(-1) ?? old.heading;
		if (name === "verification" && old.body[0] && other.verification.checks.length)
			return [{ from: old.body[0].start, to, insert: textOf(body) }];
		return added.length ? [{ from: to, to, insert: eol + textOf(added.flat()) }] : [];
	});
}

/** `current`, revised by a reply, which loses nothing by leaving it out but open steps. Undefined if they do not fit. */
export function reviseFromReply(current: Plan, reply: Plan): string | undefined {
	const matches = matchSteps(current, reply);
	const steps = reply.steps.map((step) => reviseStep(step, matches.get(step)));
	// A whole document brings its own prose.
	const isWhole = reply.title !== "" && reply.steps.some(({ lines }) => lines.length > 1);
	const revised = isWhole
		? applySplices(
				reply.text,
				arrangeSteps(
					reply,
					steps.map((step, index) => ({ ...step, replaces: reply.steps[index] })),
				),
			)
		: applySplices(current.text, arrangeSteps(current, steps));
	const plan = parsePlan(revised);
	if (plan.steps.length !== steps.length) return undefined;
	const sections = takeSections(plan, isWhole ? current : reply, { onlyMissing: isWhole });
	return rewritePlan(current, applySplices(revised, sections));
}
