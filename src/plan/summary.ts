import type { UnclearCheck } from "./checks.ts";
import { type Plan, progress, type Step } from "./parse.ts";
import type { Question } from "./questions.ts";

export interface PlanSummary {
	title: string;
	progress: ReturnType<typeof progress>;
	steps: (Omit<Step, "id" | "lines"> & { id: string | null; line: number })[];
	/** Why the order of the steps cannot be followed. */
	orderProblems: string[];
	questions: (Omit<Question, "lines"> & { line: number })[];
	verification: string[];
	suggestedVerification: string[];
	unclearChecks: Pick<UnclearCheck, "step" | "line" | "text">[];
}

/** A plan as plain data, for JSON. */
export function summarize(plan: Plan, title: string = plan.title): PlanSummary {
	return {
		title,
		progress: progress(plan),
		steps: plan.steps.map(({ lines, id, ...step }) => ({ id: id ?? null, ...step, line: lines[0].index + 1 })),
		orderProblems: plan.order.problems,
		questions: plan.questions.map(({ lines, ...question }) => ({ ...question, line: lines[0].index + 1 })),
		verification: plan.verification.checks,
		suggestedVerification: plan.verification.suggested,
		unclearChecks: plan.unclearChecks.map(({ step, line, text }) => ({ step, line, text })),
	};
}
