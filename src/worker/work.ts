// What a worker does with its run: the pipeline, or the execution of its approved plan.

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Caller } from "../models/caller.ts";
import { endpointTransport } from "../models/endpoint.ts";
import { piTransport } from "../models/pi-models.ts";
import { routeModels } from "../models/routing.ts";
import { fileStore } from "../run/files/store.ts";
import { withJob } from "../run/job.ts";
import { load } from "../workspace/load.ts";

export function work(id: string, attempt: number, host?: ExtensionContext): Promise<void> {
	return withJob(fileStore, { id, attempt }, async (job) => {
		const { config, workspace, log } = job;
		const thinking = log.state.request.thinking ?? host?.thinkingLevel;
		const transport = config.endpoint ? endpointTransport(config.endpoint) : host && piTransport(host, id, thinking);
		if (!transport) throw new Error("A worker outside Pi needs an endpoint.");
		// Neither a check nor the agent's shell has any use for it.
		delete process.env.PI_API_KEY;
		const caller = new Caller(job, routeModels(transport, config, workspace.settings));
		if (log.state.execution) await (await load(() => import("./execution.ts"))).execute(job, caller);
		else await (await load(() => import("../panel/pipeline.ts"))).runPipeline(job, caller);
	});
}
