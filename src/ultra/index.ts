// What the library exports of background runs.
export { Dispatcher, type DispatcherEvents, type DispatchHandle, type DispatchOpts } from "./dispatcher.ts";
export { createPanelProvider } from "./panel-provider.ts";
export type { AgentProvider, ExecuteOpts, LaunchOpts, Phase, PollResult } from "./provider.ts";
export type { StartOptions } from "./request.ts";
export type * from "./run.ts";
export { Runs, type RunsOptions } from "./runs.ts";
export type { PageRequest, RunPage } from "./store/queries.ts";
