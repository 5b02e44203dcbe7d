import { GroundworkError } from "../workspace/errors.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type Answer, answerQuestion } from "./edit.ts";
import { editPlan } from "./file.ts";
import type { Plan } from "./parse.ts";
import type { Question, QuestionOption } from "./questions.ts";

export interface Answered {
	question: Question;
	answer: Answer;
}

export function optionAnswer({ key, text }: QuestionOption): Answer {
	return { status: "answered", text: key ? `${key}: ${text}` : text };
}

/** Writes the answer under the question as it was asked. It is a conflict if that is no longer in the file. */
export function saveAnswer(
	workspace: Workspace,
	file: string,
	asked: Pick<Question, "id" | "text">,
	answer: Answer,
): Promise<Plan> {
	return editPlan(workspace, file, (plan) => {
		const same = plan.questions.filter(({ text }) => text === asked.text);
		const question = same.find(({ id }) => id === asked.id) ?? same[0];
		if (question) return answerQuestion(plan, question, answer);
		throw new GroundworkError(
			"conflict",
			`The question "${asked.text}" changed meanwhile, so your answer was not saved.`,
		);
	});
}

/** Whether the plan may need changing. Its steps assume the recommended options, and plan around what is deferred. */
export function needsAgent(answers: Answered[]): boolean {
	return answers.some(({ question, answer }) => {
		const recommended = question.options.filter((option) => option.recommended).map(optionAnswer);
		const isRecommended = answer.status === "answered" && recommended.some(({ text }) => text === answer.text);
		return answer.status !== "deferred" && !isRecommended;
	});
}
