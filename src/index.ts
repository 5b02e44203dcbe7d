// The library: the plan model, and the engine of background runs.

export { Dispatcher, type DispatcherEvents, type DispatchHandle, type DispatchOpts } from "./library/dispatcher.ts";
export { createPanelProvider } from "./library/panel-provider.ts";
export type { AgentProvider, ExecuteOpts, LaunchOpts, Phase, PollResult } from "./library/provider.ts";
export { type RunPage, Runs, type RunsOptions } from "./library/runs.ts";
export { type Answer, answerQuestion, applySplices, type Splice, setStepState } from "./plan/edit.ts";
export type { StepFile } from "./plan/fields.ts";
export { editPlan, readPlan } from "./plan/file.ts";
export { archivePlan, createPlan, listPlans, type PlanEntry } from "./plan/folder.ts";
export { mintIds } from "./plan/ids.ts";
export { dropStep } from "./plan/order-edits.ts";
export { openQuestions, type Plan, parsePlan, progress, type Step, type StepState } from "./plan/parse.ts";
export type { Question, QuestionOption, QuestionStatus } from "./plan/questions.ts";
export { type PlanSummary, summarize } from "./plan/summary.ts";
export type { Doubt } from "./run/doubts/doubt.ts";
export type { Comment, Proof } from "./run/execution-events.ts";
export type * from "./run/run.ts";
export type { PageRequest } from "./run/store.ts";
export type { HandOff } from "./service/handoff.ts";
export type { Merged } from "./service/merge.ts";
export type { StartOptions } from "./service/request.ts";
export { GroundworkError } from "./workspace/errors.ts";
export type { Settings } from "./workspace/settings.ts";
export { openWorkspace, type Workspace } from "./workspace/workspace.ts";
