// What a heading means for a plan. The vocabulary is here; the rules that use it are in outline.ts.
import { readField } from "./fields.ts";
import { LABEL, type Line, wording } from "./lines.ts";

export type Role =
	/** `Plan:` and nothing else. */
	| "plan"
	/** Likely holds the steps: "Implementation steps", "Revised plan". */
	| "steps"
	| "questions"
	| "verification"
	/** Never holds steps: risks, alternatives, acceptance criteria. */
	| "aside"
	/** Its numbered lists explain; only checkboxes in it are work. */
	| "prose";

const ROLES: [Role, RegExp][] = [
	["plan", /^(the )?(plan|plano|piano|план|계획|计划|計画|計劃)$/],
	["questions", /^discussion queue\b/],
	["verification", /^(final |overall )?verification( (steps|plan|method|commands|checklist))?$/],
	["aside", /^(test|testing|rollback|backup|fallback|contingency|qa|validation) plan$|\bto reproduce$|^repro/],
	[
		"steps",
		/^(\S+ ){0,2}(steps|tasks|work items|workstreams|task list|phases|milestones|task breakdown|procedure)$|^plan\b/,
	],
	[
		"aside",
		/\b(risks?|questions?|criteria|out of scope|non-goals|alternatives?|options|notes?|examples?|references|caveats|assumptions|mitigations?|trade-?offs|considerations|concerns|definition of done|done when|completion checklist)( \w+)?$|^(risks?|future|out of scope|not in scope|open questions|alternatives|prerequisites|preconditions)\b|^(criterios|critérios|critères|preguntas|perguntas|offene fragen|критерии|проверка|вопросы|验收|検証$|검증$)|kriterien$|リスク|위험|风险|riesgos|riscos|risques|risiken|риски/,
	],
	[
		"steps",
		/\bplan$|^(implementation|execution|changes|proposed changes|approach|to-?do)( order| details)?$|^order of /,
	],
	[
		"steps",
		/^(pasos|passos|étapes|schritte|aufgaben|tareas|tarefas|шаги|задачи)$|(手順|ステップ|步骤|단계|計画|计划|계획)$/,
	],
	[
		"prose",
		/^why\b|\b(context|background|problems?|issues|analysis|goals?|objectives?|overview|summary|decisions?|requirements|current \w+|findings|benefits|flow|causes?|architecture|constraints|scope|testing|dependencies|usage)\b/,
	],
];

/** Words that number things other than steps. */
const NOT_A_STEP =
	/^(option|alternative|approach|solution|risk|question|q|issue|problem|finding|requirement|scenario|case|test case|example|decision|appendix|figure|table|version|v|python|node|http|top|property|user story|round|attempt|revision|pattern|gap|方案|案)$/;

const NUMBERED =
	/^[^\p{L}\p{N}`]*(?:(\p{L}[\p{L}\p{M}]{0,15}(?: \p{L}{1,12})?)[ \u00a0-]?#?)?(\p{Nd}{1,3}(?:[.-]\p{Nd}{1,3})*[a-z]?)(?:(단계|[步章]|阶段|段階)|(?![\p{L}\p{N}]))\s*([.:：)．、—–-]*)\s*/u;
const LETTERED =
	/^[^\p{L}\p{N}`]*(?:(step|phase|task|stage|part) ([A-Z]|[IVX]{2,4}|one|two|three|four|five|six|seven|eight|nine|ten)\b|(第|步骤|阶段)([一二三四五六七八九十]+)(?:步|阶段)?)\s*[.:：、—–-]*\s*/iu;

export interface Numbering {
	/** The word before the number, in lower case: "step", "etapa", or "" for `### 1.` */
	word: string;
	number: string;
	/** What follows the number. */
	title: string;
}

/** How a heading or an item numbers itself, in any language. */
export function numbering(text: string): Numbering | undefined {
	const lettered = LETTERED.exec(text);
	const match = lettered ?? NUMBERED.exec(text);
	if (!match) return undefined;
	const [word = "", number = ""] = lettered?.[3] ? [match[3], match[4]] : [match[1] ?? match[3], match[2]];
	const title = text.slice(match[0].length);
	// "Add 3 endpoints" counts things; "Step 3: …" and "3. …" number themselves.
	const isCount = !lettered && !match[4] && !match[3] && /^\p{Ll}/u.test(title) && !/^(step|phase|task)$/i.test(word);
	return isCount ? undefined : { word: word.toLowerCase(), number, title };
}

export function numbersAStep({ word }: Numbering): boolean {
	return !NOT_A_STEP.test(word);
}

export function roleOf(line: Line): Role | undefined {
	const text = wording(line).slice(0, 200);
	const numbered = numbering(text);
	if (numbered?.word) return numbersAStep(numbered) ? undefined : "aside";
	if (line.level === LABEL && readField(line)?.name.match(/^(check|files)$/)) return undefined;
	const name = (numbered?.title ?? text)
		.toLowerCase()
		.replace(/\(.*\)$/, "")
		.replace(/^[^\p{L}]+|[\s:：#_*]{1,20}$/gu, "");
	return ROLES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** Items that a template leaves in a plan, which name a part of it and no work. */
export const TEMPLATE_LABEL =
	/^(target files( and rationale)?|implementation steps|verification( method| steps)?|risks( and \w+( cases)?)?|open questions)[:.]?$/i;
