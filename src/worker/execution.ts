// Executes a run's approved plan. The agent's model calls go through the run's caller, and so under its ceiling.
import {
	createAssistantMessageEventStream,
	fauxAssistantMessage,
	getCurrentSystemPrompt,
	getCurrentTools,
} from "@earendil-works/pi-ai";
import { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { executeInWorktree } from "../execute/worktree/execution.ts";
import { startAgent } from "../models/agent.ts";
import type { Caller } from "../models/caller.ts";
import { STAND_IN, standInProvider } from "../models/pi-models.ts";
import { slugify } from "../plan/folder.ts";
import { parsePlan } from "../plan/parse.ts";
import type { ExecutionRequest } from "../run/events.ts";
import { shortId } from "../run/files/locations.ts";
import { type Job, track } from "../run/job.ts";

export async function execute(job: Job, caller: Caller, request: ExecutionRequest): Promise<void> {
	const { log, workspace, signal, report } = job;
	const [{ name, contextWindow }] = caller.route("executor");
	let task = "";
	// The caller has retried already, so its failure ends the execution; Pi's agent would try again.
	const failure = new AbortController();
	const provider = standInProvider(name, contextWindow, (_model, { messages }) => {
		const stream = createAssistantMessageEventStream();
		const [systemPrompt, tools] = [getCurrentSystemPrompt(messages), getCurrentTools(messages)];
		const context = { systemPrompt, tools, messages: messages.filter(({ role }) => role !== "system") };
		caller.call({ role: "executor", task, context }).then(
			(message) => stream.push({ type: "done", reason: "stop", message }),
			(error: unknown) => {
				failure.abort(error);
				stream.push({ type: "error", reason: "aborted", error: fauxAssistantMessage("", { stopReason: "aborted" }) });
			},
		);
		return stream;
	});
	const modelRuntime = await ModelRuntime.create({ refreshOnCreate: false });
	modelRuntime.registerProvider(STAND_IN, provider);
	const model = modelRuntime.getModel(STAND_IN, name);
	const halted = AbortSignal.any([signal, failure.signal]);
	await executeInWorktree({
		...{ ...request, workspace, signal: halted, folder: log.folder },
		branch:
			log.state.run.execResult?.branch ??
			`groundwork/${slugify(parsePlan(request.text).title || log.state.run.prompt)}-${shortId(log.id)}`,
		startAgent: (cwd, top) => startAgent({ cwd, top, modelRuntime, model, signal: halted }),
		task(label, work) {
			task = `execute:${label}`;
			return track(job, { name: task, stage: "execute", lens: label }, work);
		},
		onProgress: (detail) => report({ type: "progress", detail }),
		onResult: (result) => report({ type: "worked", result }),
	});
	report({ type: "done" });
}
