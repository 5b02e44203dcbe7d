import { type Plan, progress, type Step } from "./parse.ts";
import type { Question } from "./questions.ts";

export interface PlanSummary {
	title: string;
	progress: ReturnType<typeof progress>;
	steps: (Omit<Step, "id" | "lines"> & { id: string | null; line: number })[];
	questions: (Omit<Question, "lines"> & { line: number })[];
	verification: string[];
}

/** A plan as plain data, for JSON. */
export function summarize(plan: Plan, title: string = plan.title): PlanSummary {
	return {
		title,
		progress: progress(plan),
		steps: plan.steps.map(({ lines, id, ...step }) => ({ id: id ?? null, ...step, line: lines[0].index + 1 })),
		questions: plan.questions.map(({ lines, ...question }) => ({ ...question, line: lines[0].index + 1 })),
		verification: plan.verification.checks,
	};
}
