// Turns what a caller asks for into the first line of a run's log, refusing at once what could only fail later.

import { endpointTransport } from "../models/endpoint.ts";
import { routeModels } from "../models/routing.ts";
import type { Config } from "../run/config.ts";
import type { RunRequest } from "../run/events.ts";
import { GroundworkError } from "../workspace/errors.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface StartOptions {
	prompt: string;
	/** A draft to refine. */
	seedPlan?: string;
	/** A name at the endpoint if there is one, else a Pi model as `provider/id`. */
	model?: string;
	/** Pi's thinking level. */
	thinking?: string;
	/** Have a judge score the plan instead of waiting at the gate. */
	evaluate?: { rubric?: string; baseline?: boolean };
}

const MAX_REQUEST_CHARACTERS = 200_000;

export function newRequest({ root, settings }: Workspace, config: Config, options: StartOptions): RunRequest {
	const { seedPlan, thinking, evaluate } = options;
	const [prompt, model] = [options.prompt.trim(), options.model || config.model];
	if (!prompt) throw new GroundworkError("invalid", "Say what to plan: the prompt is empty.");
	if (prompt.length + (seedPlan?.length ?? 0) > MAX_REQUEST_CHARACTERS)
		throw new GroundworkError("invalid", `A request may have at most ${MAX_REQUEST_CHARACTERS} characters.`);
	const { endpoint, panel, ceiling, prices } = config;
	// Pi's models are known only inside Pi, so the worker checks those.
	if (endpoint) routeModels(endpointTransport(endpoint), { ...config, model }, settings);
	return {
		mode: evaluate ? "eval" : "plan",
		repoRoot: root,
		onEndpoint: !!endpoint,
		envModel: config.model,
		timeoutMs: settings.runTimeoutMinutes * 60_000,
		...{ prompt, seedPlan, model, thinking, panel, ceiling, prices, ...evaluate },
	};
}
