// Turns replies into drafts. A synthesis picks steps by id and a repair patches them, but a model that writes the
// whole plan out instead, as Markdown or as JSON, is understood too.

import { isRevision } from "../plan/match.ts";
import { type Plan, parsePlan } from "../plan/parse.ts";
import { Unusable } from "./conversation.ts";
import { complete, type Draft, type DraftStep, EMPTY_DRAFT, fromMarkdown, renderDraft, renderStep } from "./draft.ts";
import { amendDraft, amendStep, newStep, titleOf, withFieldsOf } from "./draft-json.ts";
import { withAfterLines } from "./draft-order.ts";
import { asList, asText, type Fields, findObject, isFields } from "./json.ts";

const letter = (index: number): string => String.fromCharCode(65 + index);
const idOf = (entry: unknown): string => asText(isFields(entry) ? entry.id : entry).toUpperCase();
const withIds = (prefix: string, { steps }: Draft): [string, DraftStep][] =>
	steps.map((step, index) => [`${prefix}${index + 1}`, step]);

/** `step`, with what `entry` says that it needs. An id that names no step stands for one that was left out. */
function withNeeds(step: DraftStep, entry: unknown, known: Map<string, DraftStep>): DraftStep {
	if (!isFields(entry) || entry.needs === undefined) return step;
	const ids = asList(entry.needs).map(idOf);
	return { ...step, needs: ids.filter((id) => id && id !== "NONE").map((id) => known.get(id)?.key ?? "") };
}

/** The JSON in a reply, unless the reply is a Markdown plan that merely quotes some. */
function readReply(reply: string, keys: string[]): { json?: Fields; written: Draft } {
	const written = fromMarkdown(reply);
	const json = findObject(reply, keys);
	const isQuoted = written.steps.length > 0 && !/^(```\w*\s*)?\{/m.test(reply);
	return { json: isQuoted ? undefined : json, written };
}

function fromJson(json: Fields): Draft {
	return { ...amendDraft(EMPTY_DRAFT, json), steps: asList(json.steps).filter(titleOf).map(newStep) };
}

/** A planner's reply. Any text at all makes a draft. */
export function readDraft(reply: string, prompt: string): Draft {
	const { json, written } = readReply(reply, ["steps"]);
	return complete(json && (json.goal || written.steps.length === 0) ? fromJson(json) : written, prompt);
}

/** The drafts with an id on each step. What an earlier draft said word for word is not said again. */
export function listDrafts(drafts: Draft[]): string {
	const seen = new Map<string, string>();
	const once = (text: string, name: string): string => {
		const first = seen.get(text);
		if (!first) seen.set(text, name);
		return first && text ? `(as ${first})` : text;
	};
	const listed = drafts.map((draft, index) => {
		const name = letter(index);
		const ordered = withAfterLines(draft.steps, name);
		const steps = withIds(name, draft).map(([id, step], position) => {
			const after = ordered[position] === step ? "" : `\n    ${ordered[position]?.details[0]}`;
			return `${id}. ${once(renderStep("", step, 4), id)}${after}`;
		});
		const [summary = "", verification = "", risks = ""] = [draft.summary, draft.verification, draft.risks].map((text) =>
			once(text, `draft ${name}`),
		);
		return `<draft id="${name}">\n${renderDraft({ ...draft, summary, verification, risks }, steps.join("\n"))}</draft>`;
	});
	return listed.join("\n\n");
}

export function listPlan(draft: Draft): string {
	const steps = withAfterLines(draft.steps, "P").map((step, index) => renderStep(`P${index + 1}. `, step));
	return `<plan>\n${renderDraft(draft, steps.join("\n"))}</plan>`;
}

function rewritten(base: Draft, draft: Draft): Draft {
	if (draft.steps.length === 0) throw new Unusable("it holds no JSON object with steps");
	return { ...draft, title: draft.title || base.title, questions: draft.questions || base.questions };
}

/** A whole plan written out in place of a patch. A part of one, or a list of what was mended, is of no use. */
function writtenOut(base: Draft, written: Draft, drafts?: Draft[]): Draft {
	const known = new Map((drafts ?? [base]).flatMap(({ steps }) => steps.map((step) => [step.title, step])));
	const steps = written.steps.map((step) => withFieldsOf(known.get(step.title), step));
	const [before, after] = [base, { ...written, steps }].map((draft) => parsePlan(renderDraft(draft))) as [Plan, Plan];
	const concrete = (plan: Plan): number =>
		plan.steps.filter(({ files, checks }) => files.length + checks.length).length;
	const isPlan = concrete(before)
		? concrete(after) * 2 >= steps.length
		: base.isProse || written.title || concrete(after) || isRevision(before, after);
	const isWhole = drafts || written.title || steps.length >= base.steps.length;
	const [verification, risks] = [written.verification || base.verification, written.risks || base.risks];
	return rewritten(base, { ...written, verification, risks, steps: isPlan && isWhole ? steps : [] });
}

export function applySynthesis(drafts: Draft[], reply: string): Draft {
	const { json, written } = readReply(reply, ["steps"]);
	const entries = asList(json?.steps);
	const named = /\b[A-D]\b/.exec(asText(json?.base).toUpperCase())?.[0] ?? idOf(entries[0])[0];
	const base = drafts.find((_draft, index) => letter(index) === named) ?? drafts[0] ?? EMPTY_DRAFT;
	const known = new Map(drafts.flatMap((draft, index) => withIds(letter(index), draft)));
	if (!json) {
		// "1. A1\n2. B2" is a choice of steps, not a plan.
		const picks = written.steps.map(({ title }) => /^[A-D]\d+\b/.exec(title)?.[0]);
		return picks.length > 0 && picks.every(Boolean)
			? applySynthesis(drafts, JSON.stringify({ steps: picks }))
			: writtenOut(base, written, drafts);
	}
	const picked = new Set<string>();
	const steps = entries.flatMap((entry) => {
		const id = idOf(entry);
		const step = known.get(id);
		if (step && picked.has(id)) return [];
		picked.add(id);
		if (step) return [isFields(entry) ? withNeeds(amendStep(step, entry), entry, known) : step];
		if (titleOf(entry) && !/^[A-Z]?\d+$/i.test(titleOf(entry))) return [withNeeds(newStep(entry), entry, known)];
		throw new Unusable(`there is no step "${id}"`);
	});
	if (steps.length === 0) throw new Unusable('its "steps" are empty');
	const isWhole = json.goal && ![...picked].some((id) => known.has(id));
	return isWhole ? rewritten(base, fromJson(json)) : { ...amendDraft(base, json), steps, isProse: false };
}

export function applyRepair(draft: Draft, reply: string): Draft {
	const keys = ["amend", "add", "remove", "steps", "summary", "risks", "verification", "questions"];
	const { json, written } = readReply(reply, keys);
	if (!json) return writtenOut(draft, written);
	const listed = asList(json.steps);
	if (listed.length > 0 && !listed.some((entry) => /^P\d+$/.test(idOf(entry)))) return rewritten(draft, fromJson(json));
	const position = (entry: unknown): number => {
		const number = Number(idOf(entry).replace(/^[PS]/, ""));
		if (draft.steps[number - 1]) return number;
		throw new Unusable(`there is no step "${idOf(entry)}"`);
	};
	const known = new Map(withIds("P", draft));
	// Slot n holds step n, and `added[n]` what follows it.
	const slots: (DraftStep | undefined)[] = [undefined, ...draft.steps];
	const added = slots.map((): DraftStep[] => []);
	for (const entry of [...asList(json.amend), ...listed.filter(idOf)].filter(isFields)) {
		const step = slots[position(entry)];
		slots[position(entry)] = step && withNeeds(amendStep(step, entry), entry, known);
	}
	for (const entry of asList(json.remove)) slots[position(entry)] = undefined;
	for (const entry of [...asList(json.add), ...listed.filter((each) => !idOf(each))].filter(titleOf)) {
		const after = isFields(entry) ? entry.after : undefined;
		added[after === undefined ? draft.steps.length : after ? position(after) : 0]?.push(
			withNeeds(newStep(entry), entry, known),
		);
	}
	const steps = slots.flatMap((step, index) => [...(step ? [step] : []), ...(added[index] ?? [])]);
	if (steps.length === 0) throw new Unusable("it leaves no step");
	return { ...amendDraft(draft, json), steps };
}
