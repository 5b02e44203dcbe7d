// The library: the plan model, and the engine of background runs.
export { type Answer, answerQuestion, applySplices, dropStep, type Splice, setStepState } from "./plan/edit.ts";
export type { StepFile } from "./plan/fields.ts";
export { editPlan, readPlan } from "./plan/file.ts";
export { archivePlan, createPlan, listPlans, type PlanEntry } from "./plan/folder.ts";
export { mintIds } from "./plan/ids.ts";
export { openQuestions, type Plan, parsePlan, progress, type Step, type StepState } from "./plan/parse.ts";
export type { Question, QuestionOption, QuestionStatus } from "./plan/questions.ts";
export { type PlanSummary, summarize } from "./plan/summary.ts";
export * from "./ultra/index.ts";
export { GroundworkError } from "./workspace/errors.ts";
export type { Settings } from "./workspace/settings.ts";
export { openWorkspace, type Workspace } from "./workspace/workspace.ts";
