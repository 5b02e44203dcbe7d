// A plan taken apart, so that its steps can be picked and patched, and put together again as an ordinary plan.

import { readField } from "../plan/fields.ts";
import { LABEL, type Line, scanLines, wording } from "../plan/lines.ts";
import { afterFields } from "../plan/order.ts";
import { outline, type Section } from "../plan/outline.ts";
import { type Plan, parsePlan, type Step } from "../plan/parse.ts";
import { clip } from "../workspace/text.ts";
import { type OrderedStep, withAfterLines, withKeys } from "./draft-order.ts";

export interface DraftStep extends OrderedStep {
	title: string;
}

/** All text is Markdown. */
export interface Draft {
	title: string;
	summary: string;
	steps: DraftStep[];
	questions: string;
	verification: string;
	risks: string;
	/** Whatever else followed the steps. */
	rest: string;
	/** It had no steps, so its one step is to do what its summary says. */
	isProse: boolean;
}

export const EMPTY_DRAFT: Draft = {
	...{ title: "", summary: "", steps: [], questions: "", verification: "", risks: "", rest: "" },
	isProse: false,
};

function toDraftStep({ text, order }: Plan, step: Step): DraftStep {
	const { title, lines } = step;
	const ofOrder = new Set(order.isGiven ? afterFields(step).flatMap((field) => field.lines) : []);
	const [first, rest] = [lines[0], lines.slice(1).filter((line) => !ofOrder.has(line))];
	const margin = Math.min(...rest.filter(({ text }) => text).map((line) => line.markerAt - line.start));
	const details = rest.map((line) =>
		// A heading would end the step, now that the step is a list item.
		line.kind === "heading" && line.level < LABEL ? `**${wording(line)}**` : text.slice(line.start + margin, line.to),
	);
	const wraps = first.kind === "item" && rest[0]?.kind === "text" && !readField(rest[0]);
	return { title: wraps ? wording(first) : title, details };
}

export function fromMarkdown(reply: string): Draft {
	const fenced = /^(`{3,})(?:markdown|md)\n(.*)\n\1$/ms.exec(reply) ?? /^(`{3,})\n(.*)\n\1$/s.exec(reply.trim());
	const plan = parsePlan(fenced?.[2] && parsePlan(fenced[2]).steps.length > 0 ? fenced[2] : reply);
	const { text, steps } = plan;
	const { lines, sections, title } = outline(scanLines(text));
	const taken = new Set([title?.index, ...steps.flatMap((step) => step.lines.map(({ index }) => index))]);
	const take = (from: Line[]): string => {
		const free = from.filter(({ index }) => !taken.has(index));
		for (const { index } of free) taken.add(index);
		return free
			.map((line) => text.slice(line.start, line.to))
			.join("\n")
			.trim();
	};
	const part = (belongs: (section: Section) => boolean): string =>
		sections
			.filter((section) => belongs(section) && !taken.has(section.heading.index))
			.map(({ heading, end }) => {
				taken.add(heading.index);
				return take(lines.slice(heading.index, end));
			})
			.join("\n");
	const questions = part(({ role }) => role === "questions");
	const verification = part(({ role }) => role === "verification");
	const risks = part(({ heading }) => /^risks:?$/i.test(wording(heading)));
	for (const { role, heading, end } of sections) {
		const holdsOnlySteps = lines.slice(heading.index + 1, end).every((line) => !line.text || taken.has(line.index));
		if (role === "plan" || role === "steps" || holdsOnlySteps) taken.add(heading.index);
	}
	const summary = take(lines.slice(0, steps[0]?.lines[0].index));
	const drafted = withKeys(
		plan,
		steps.map((step) => toDraftStep(plan, step)),
	);
	return {
		...EMPTY_DRAFT,
		title: plan.title,
		summary,
		steps: drafted,
		questions,
		verification,
		risks,
		rest: take(lines),
	};
}

/** Gives a draft what it lacks to be a plan: a title, and at least one step. */
export function complete(draft: Draft, prompt: string): Draft {
	const title = draft.title || clip(prompt, 70);
	if (draft.steps.length > 0) return { ...draft, title };
	return {
		...draft,
		title,
		isProse: true,
		steps: [{ title: `${clip(prompt, 200)}, as described above`, details: [] }],
	};
}

export function renderStep(marker: string, { title, details }: DraftStep, margin = marker.length): string {
	return [marker + title, ...details.map((line) => line && " ".repeat(margin) + line)].join("\n");
}

/** `steps` stands in for the list of steps, where a model is to see them with ids. */
export function renderDraft(draft: Draft, steps?: string): string {
	const numbered = withAfterLines(draft.steps).map((step, index) =>
		renderStep(`${index + 1}. [ ] `, step, `${index + 1}. `.length),
	);
	const section = (name: string, text: string): string => text && `## ${name}\n\n${text}`;
	const parts = [
		`# Plan: ${draft.title}`,
		draft.summary,
		section("Discussion Queue", draft.questions),
		section("Plan:", steps ?? numbered.join("\n")),
		section("Verification", draft.verification),
		section("Risks", draft.risks),
		draft.rest && !draft.rest.startsWith("#") ? section("Notes", draft.rest) : draft.rest,
	];
	return `${parts.filter(Boolean).join("\n\n")}\n`;
}
