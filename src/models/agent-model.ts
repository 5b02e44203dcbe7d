// The model of unattended agents. Its calls go through the run's caller, and so under its ceiling and its fallbacks.
import { AsyncLocalStorage } from "node:async_hooks";
import {
	createAssistantMessageEventStream,
	fauxAssistantMessage,
	getCurrentSystemPrompt,
	getCurrentTools,
} from "@earendil-works/pi-ai";
import { type CreateAgentSessionOptions, ModelRuntime } from "@earendil-works/pi-coding-agent";
import type { Caller } from "./caller.ts";
import { STAND_IN, standInProvider } from "./pi-models.ts";

/** The agent that a call is made for. */
export interface Client {
	/** The step whose lane it is in, which is billed. */
	lane?: string;
	signal: AbortSignal;
	/** The caller has retried already, so its failure goes here. Pi's agent would try again. */
	onFailure(error: unknown): void;
}

export interface AgentModel extends Pick<CreateAgentSessionOptions, "model" | "modelRuntime"> {
	/** All calls that `work` leads to are the client's, those that compact its conversation too. */
	serve<T>(client: Client, work: () => Promise<T>): Promise<T>;
}

export async function agentModel(caller: Caller): Promise<AgentModel> {
	const clients = new AsyncLocalStorage<Client>();
	const [{ name, contextWindow }] = caller.route("executor");
	const provider = standInProvider(name, contextWindow, (_model, { messages }) => {
		const { lane, signal, onFailure } = clients.getStore() ?? {};
		const stream = createAssistantMessageEventStream();
		const context = {
			systemPrompt: getCurrentSystemPrompt(messages),
			tools: getCurrentTools(messages),
			messages: messages.filter(({ role }) => role !== "system"),
		};
		caller.call({ role: "executor", task: "execute", context, lane, signal }).then(
			(message) => stream.push({ type: "done", reason: "stop", message }),
			(error: unknown) => {
				onFailure?.(error);
				stream.push({ type: "error", reason: "aborted", error: fauxAssistantMessage("", { stopReason: "aborted" }) });
			},
		);
		return stream;
	});

	const modelRuntime = await ModelRuntime.create({ refreshOnCreate: false });
	modelRuntime.registerProvider(STAND_IN, provider);
	return {
		modelRuntime,
		model: modelRuntime.getModel(STAND_IN, name),
		serve: (client, work) => clients.run(client, work),
	};
}
