// What the library exports of background runs.
export { Dispatcher, type DispatcherEvents, type DispatchHandle, type DispatchOpts } from "../library/dispatcher.ts";
export { createPanelProvider } from "../library/panel-provider.ts";
export type { AgentProvider, ExecuteOpts, LaunchOpts, Phase, PollResult } from "../library/provider.ts";
export type { PageRequest, RunPage } from "../run/files/queries.ts";
export type * from "../run/run.ts";
export type { StartOptions } from "../service/request.ts";
export { Runs, type RunsOptions } from "../service/runs.ts";
