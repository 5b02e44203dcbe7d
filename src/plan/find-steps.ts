// Which lines of a document are its steps. The first of these that finds any wins:
//   1. the last `Plan:` section;
//   2. headings such as "Step 2" or "Phase 2";
//   3. sections named like "Steps" or "Implementation plan";
//   4. other numbered headings ("Etapa 2", "2."), then checkboxes, then a numbered list, anywhere.
// Minting ids and ticking boxes never changes the answer.
import { numbersAStep, type Role, TEMPLATE_LABEL } from "./headings.ts";
import { LABEL, type Line, wording } from "./lines.ts";
import { findLists, idOf, isStepField, type List, lineage, type Outline, type Section } from "./outline.ts";

/** A step's first line, and the index of the line after its last. */
export interface Extent {
	first: Line;
	end: number;
}

const STEP_WORD = /^(step|task|phase|stage|milestone)$/;
const NEVER: (Role | undefined)[] = ["aside", "questions", "verification"];

/** The roles of the sections around a place, up to the nearest one that is named for steps. */
function rolesAround(section: Section | undefined): (Role | undefined)[] {
	const roles = lineage(section).map(({ role }) => role);
	const nearest = roles.findIndex((role) => role === "plan" || role === "steps");
	return nearest < 0 ? roles : [...roles.slice(0, nearest), ...roles.slice(nearest).filter((role) => role !== "prose")];
}

const isAside = (section?: Section): boolean => rolesAround(section).some((role) => NEVER.includes(role));
const isProse = (section?: Section): boolean => rolesAround(section).includes("prose");

/** The best family of numbered headings: those of one level that share their word. */
function headingSteps(sections: Section[], minimum: number): Section[] {
	const families = new Map<string, Section[]>();
	for (const section of sections) {
		const { numbered, heading, parent } = section;
		if (!numbered || !numbersAStep(numbered)) continue;
		// Tasks often follow the last section of the preamble with no heading of their own.
		if (numbered.word !== "task" && (isAside(parent) || (!STEP_WORD.test(numbered.word) && isProse(parent)))) continue;
		const key = `${heading.level} ${numbered.word}`;
		if (!families.has(key)) families.set(key, []);
		families.get(key)?.push(section);
	}
	const rank = ([first, second]: Section[]): number => {
		const { level } = first?.heading ?? { level: LABEL };
		const word = first?.numbered?.word ?? "";
		return (
			(second ? 0 : 100) +
			level +
			(level === LABEL ? 40 : /^(step|task)$/.test(word) ? 0 : STEP_WORD.test(word) ? 10 : 20)
		);
	};
	// One heading with a number in it is a step only if it says so: "Python 3 support" does not.
	const counts = (family: Section[]): boolean =>
		family.length >= 2 || (minimum < 2 && /^(step|task|phase|)$/.test(family[0]?.numbered?.word ?? ""));
	return [...families.values()].filter(counts).sort((a, b) => rank(a) - rank(b))[0] ?? [];
}

/** The first numbered list, with those that go on counting, stand in a group like its own, or are marked. */
function numberedLists(lists: List[], scopes: Set<Section | undefined>): List[] {
	const chosen: List[] = [];
	for (const list of lists.filter(({ ordered }) => ordered)) {
		const last = chosen.at(-1);
		const continues = list.items[0]?.ordinal === (last?.items.at(-1)?.ordinal ?? 0) + 1;
		const isGroup = (each?: List): boolean => scopes.size > 0 && !scopes.has(each?.section);
		const sibling =
			isGroup(last) && list.section !== last?.section && list.section?.heading.level === last?.section?.heading.level;
		if (!last || continues || sibling || list.marked) chosen.push(list);
	}
	return chosen;
}

/** Headings only group the steps when the items under them are written as steps, with ids or checks of their own. */
function itemsAreSteps({ lines, ends }: Outline, headings: Section[], lists: List[]): boolean {
	if (headings.every(({ heading }) => idOf(heading))) return false;
	const hasFields = (item: Line): boolean =>
		lines.slice(item.index + 1, ends.get(item)).some((line) => line.indent > item.indent && isStepField(line));
	return lists.some(
		({ items, ordered, marked }) => (ordered || marked) && items.some((item) => idOf(item) || hasFields(item)),
	);
}

function ofHeadings(sections: Section[]): Extent[] {
	return sections.map(({ heading, end }, index) => {
		const next = sections[index + 1];
		// A bold line has no level to close it, so it takes in the labels that follow, up to the next step.
		const reach = heading.level === LABEL && next && next.parent === sections[index]?.parent ? next.heading.index : end;
		return { first: heading, end: Math.min(reach, next?.heading.index ?? reach) };
	});
}

function ofLists({ lines, ends }: Outline, lists: List[]): Extent[] {
	return lists.flatMap((list, index) =>
		list.items.flatMap((first): Extent[] => {
			const following = first === list.items.at(-1) ? lists[index + 1] : undefined;
			const interrupted = following?.ordered && following.section === list.section ? following.items[0] : undefined;
			const end = interrupted?.index ?? ends.get(first) ?? first.index + 1;
			const label = wording(first);
			if (!label || isStepField(first)) return [];
			if (!TEMPLATE_LABEL.test(label) || lines.slice(first.index + 1, end).some(isCheck)) return [{ first, end }];
			const nested = findLists(/^implementation/i.test(label) ? lines.slice(first.index + 1, end) : []);
			return [...nested.ends].map(([item, itemEnd]) => ({ first: item, end: itemEnd }));
		}),
	);
}

const isCheck = (line: Line): boolean =>
	line.indent > 0 && isStepField(line) && line.text.includes("`") && line.indent < 5;

function stepsWithin(document: Outline, scopes: Section[], allowPlain: boolean): Extent[] {
	const within = new Set<Section | undefined>(scopes);
	const inScope = (section?: Section): boolean => lineage(section).some((each) => within.has(each));
	const lists = document.lists.filter(
		({ section, marked }) => inScope(section) && !isAside(section) && (marked || !isProse(section)),
	);
	const children = document.sections.filter(({ parent }) => inScope(parent));
	const headings = headingSteps(children, 1);
	const leading = lists.find(({ ordered, marked }) => ordered || marked);
	const listLeads = leading && within.has(leading.section) && headings.length < 2;
	if (headings.length && !listLeads && !itemsAreSteps(document, headings, lists)) return ofHeadings(headings);

	const groups = children.filter(
		({ parent, heading, role, numbered }) => within.has(parent) && heading.level < LABEL && !role && !numbered,
	);
	if (groups.some(({ heading }) => idOf(heading))) return ofHeadings(groups);
	if (leading?.ordered) return ofLists(document, numberedLists(lists, within));
	if (leading)
		return ofLists(
			document,
			lists.filter(({ marked }) => marked),
		);
	if (!allowPlain) return [];
	const bullets = lists.find(({ section }) => within.has(section));
	return bullets ? ofLists(document, [bullets]) : ofHeadings(groups.length > 1 ? groups : []);
}

const saysPlan = (line?: Line): boolean => line !== undefined && /\bplan\b|계획|計画|计划/i.test(wording(line));

/** The rules for a document without a `Plan:` section, in order. */
function* guesses(document: Outline, named: Section[]): Generator<Extent[]> {
	const { sections, lists, title } = document;
	const work = lists.filter(({ section }) => !isAside(section));
	const marked = work.filter((list) => list.marked);
	const asSteps = (headings: Section[]): Extent[] =>
		itemsAreSteps(document, headings, work) ? [] : ofHeadings(headings);
	const worded = sections.filter(
		({ numbered, heading }) => STEP_WORD.test(numbered?.word ?? "") && heading.level < LABEL,
	);
	yield asSteps(headingSteps(worded, 2));

	// Boxes in a section named for steps are no reason to overlook the boxes in the next.
	const outer = named.filter(
		(section) => section.numbered || !lineage(section.parent).some(({ numbered }) => numbered),
	);
	const inNamed = stepsWithin(document, outer, false);
	const boxes = new Set(marked.flatMap(({ items, ordered }) => (ordered ? [] : items)));
	if (!inNamed.some(({ first }) => boxes.has(first))) yield inNamed;

	yield asSteps(headingSteps(sections, 2));
	yield ofLists(document, marked);
	yield asSteps(headingSteps(worded, 1));
	const listing = outer.filter(({ heading }) => /(steps|tasks)\W*$/i.test(wording(heading)));
	yield stepsWithin(document, listing, true);

	// Beside a plan section that holds no steps, a numbered list is something else: a diagnosis, say.
	const hasEmptyPlan = sections.some(
		({ role, heading }) => heading !== title && (role === "plan" || (role === "steps" && saysPlan(heading))),
	);
	const plain = work.filter(({ section }) => !isProse(section));
	if (!hasEmptyPlan) yield ofLists(document, numberedLists(plain, new Set()));
	const titled = sections.filter(({ heading }) => heading === title && /^(plan|to-?do)\b/i.test(wording(heading)));
	yield stepsWithin(document, titled, true).filter(({ first }) => first.kind === "item");
}

/** The steps, and whether the document calls them a plan, as a reply must for us to save it. */
export function findSteps(document: Outline): { extents: Extent[]; announced: boolean } {
	const { sections, title } = document;
	const usable = sections.filter(({ parent }) => !isAside(parent));
	const plans = usable.filter(({ role, heading }) => role === "plan" && heading !== title);
	const named = usable.filter(({ role }) => role === "steps");
	const announced = saysPlan(title) || named.some(({ heading }) => saysPlan(heading));
	// Bounded, since each try reads the whole outline.
	for (const plan of plans.slice(-5).reverse()) {
		const extents = stepsWithin(document, [plan], true);
		if (extents.length) return { extents, announced: true };
	}
	for (const extents of guesses(document, named)) if (extents.length) return { extents, announced };
	return { extents: [], announced: false };
}
