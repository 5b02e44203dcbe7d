// Turns what a caller asks for into the first line of a run's log, refusing at once what could only fail later.
import { endpointTransport } from "../models/endpoint.ts";
import { routeModels } from "../models/routing.ts";
import { readConfig } from "../run/config.ts";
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

/** For a run in a Pi session, which brings its own model. */
export function plainRequest({ root, settings }: Workspace, prompt: string, model?: string): RunRequest {
	return { mode: "execute", prompt, model, repoRoot: root, timeoutMs: settings.runTimeoutMinutes * 60_000 };
}

/** For a run in a worker, whose models and limits come from the environment. */
export function workerRequest(workspace: Workspace, options: StartOptions): RunRequest {
	const config = readConfig();
	const { seedPlan, thinking, evaluate } = options;
	const prompt = options.prompt.trim();
	const model = options.model || config.model;
	if (!prompt) throw new GroundworkError("invalid", "Say what to plan: the prompt is empty.");
	if (prompt.length + (seedPlan?.length ?? 0) > MAX_REQUEST_CHARACTERS)
		throw new GroundworkError("invalid", `A request may have at most ${MAX_REQUEST_CHARACTERS} characters.`);

	const { endpoint, panel, ceiling, prices } = config;
	// Pi's models are known only inside Pi, so the worker checks those.
	if (endpoint) routeModels(endpointTransport(endpoint), { ...config, model }, workspace.settings);
	return {
		...plainRequest(workspace, prompt, model),
		mode: evaluate ? "eval" : "plan",
		onEndpoint: !!endpoint,
		envModel: config.model,
		seedPlan,
		thinking,
		panel,
		ceiling,
		prices,
		rubric: evaluate?.rubric,
		baseline: evaluate?.baseline,
	};
}

/** Whether the environment sends runs to an endpoint, and not to Pi's models. */
export function usesEndpoint(): boolean {
	return readConfig().endpoint !== undefined;
}
