// The questions of a plan's Discussion Queue. All open ones belong to one form, which is sent as one batch.
import { html } from "hono/html";
import { optionAnswer } from "../../plan/answers.ts";
import type { Answer } from "../../plan/edit.ts";
import { readField } from "../../plan/fields.ts";
import type { Plan } from "../../plan/parse.ts";
import type { Question } from "../../plan/questions.ts";
import { revisionOf } from "../../service/review.ts";
import { dedent, inlineMarkdown, markdown } from "./markdown.ts";
import { badge, type Content, type Html } from "./parts.ts";

export interface Asking {
	/** Whether an agent is there to research or revise. */
	hasAgent: boolean;
}

function notesOf({ text }: Plan, { lines: [, ...lines], options }: Question, isForm: boolean): Html {
	const shown = lines.filter((line) => {
		const { name = "", value = "" } = readField(line) ?? {};
		const isMarked = name === "recommended" && value.length <= 2 && options.some((each) => each.recommended);
		const isOption = !name.match(/^.{2,}$/) && options.some((option) => line.text.includes(option.text));
		return !(isForm && (isMarked || isOption || /^options?$/.test(name)));
	});
	return html`<div class="prose">${markdown(dedent(shown.map((line) => text.slice(line.start, line.to))))}</div>`;
}

export function questionCard(plan: Plan, question: Question, asking?: Asking): Html {
	const { id, text, options, resolved, decision, status } = question;
	const key = `question-${revisionOf({ text: JSON.stringify([id, text, options]) })}`;
	const title = html`<span class="muted">${id}</span> ${inlineMarkdown(text)}`;
	if (resolved || !asking) {
		const outcome = resolved && decision ? decision : status.replaceAll("_", " ");
		return html`<details id="${key}-read" class="card question"><summary><span>${title}</span>
			${badge(outcome, resolved ? "good" : "warn")}</summary>${notesOf(plan, question, false)}</details>`;
	}
	const choice = (label: Content, answer: Answer): Html =>
		html`<label><input type="radio" form="answers" name="${key}" value="${JSON.stringify(answer)}"><span>${label}</span></label>`;
	const ofAgent = [
		choice("Ask for research", { status: "research_requested" }),
		choice("Ask for a revision", { status: "plan_revision_requested" }),
	];
	return html`<fieldset id="${key}" class="card question" form="answers"
		data-question="${plan.questions.indexOf(question) + 1}"><legend>${title}</legend>${notesOf(plan, question, true)}
		${options.map((option) => {
			const answer = optionAnswer(option);
			return choice([inlineMarkdown(answer.text ?? ""), option.recommended && badge("Recommended", "good")], answer);
		})}
		<input type="text" form="answers" maxlength="10000" aria-label="Your own answer to ${id}" placeholder="Your own answer, or a note">
		<div class="other">${choice("Use my answer", { status: "answered" })}
			${!question.blocksReview && choice("Defer", { status: "deferred" })}${asking.hasAgent && ofAgent}</div></fieldset>`;
}
