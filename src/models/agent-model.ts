// The model of an unattended agent. Its calls go through the run's caller, and so under its ceiling and its fallbacks.
import {
	createAssistantMessageEventStream,
	fauxAssistantMessage,
	getCurrentSystemPrompt,
	getCurrentTools,
} from "@earendil-works/pi-ai";
import { type CreateAgentSessionOptions, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { Caller } from "./caller.ts";
import { STAND_IN, standInProvider } from "./pi-models.ts";

/** The caller has retried already, so its failure goes to `onFailure`. Pi's agent would try again. */
export async function agentModel(
	caller: Caller,
	onFailure: (error: unknown) => void,
): Promise<Pick<CreateAgentSessionOptions, "model" | "modelRuntime">> {
	const [{ name, contextWindow }] = caller.route("executor");
	const provider = standInProvider(name, contextWindow, (_model, { messages }) => {
		const stream = createAssistantMessageEventStream();
		const context = {
			systemPrompt: getCurrentSystemPrompt(messages),
			tools: getCurrentTools(messages),
			messages: messages.filter(({ role }) => role !== "system"),
		};
		caller.call({ role: "executor", task: "execute", context }).then(
			(message) => stream.push({ type: "done", reason: "stop", message }),
			(error: unknown) => {
				onFailure(error);
				stream.push({ type: "error", reason: "aborted", error: fauxAssistantMessage("", { stopReason: "aborted" }) });
			},
		);
		return stream;
	});

	const modelRuntime = await ModelRuntime.create({ refreshOnCreate: false });
	modelRuntime.registerProvider(STAND_IN, provider);
	return { modelRuntime, model: modelRuntime.getModel(STAND_IN, name) };
}
