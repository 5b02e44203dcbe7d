// The user's own Pi models and logins.
import type { Api, Model, ProviderResponse, ThinkingLevel } from "@earendil-works/pi-ai";
import type { ExtensionContext, ProviderConfig } from "@earendil-works/pi-coding-agent";
import { GroundworkError } from "../workspace/errors.ts";
import { knowKey } from "../workspace/redact.ts";
import { ModelError, type ModelHandle, type Transport } from "./transport.ts";

export type Host = Pick<ExtensionContext, "model" | "modelRegistry">;

/** The provider of the model that lets a worker's Pi start when the user has no login at all. */
export const STAND_IN = "groundwork-worker";

function findModel({ model: current, modelRegistry }: Host, name?: string): Model<Api> {
	const usable = modelRegistry.getAvailable().filter(({ provider }) => provider !== STAND_IN);
	const wanted = name ?? `${current?.provider}/${current?.id}`;
	const model =
		usable.find(({ provider, id }) => `${provider}/${id}` === wanted) ??
		usable.find(({ provider, id }) => id === wanted && provider === current?.provider) ??
		usable.find(({ id }) => id === wanted) ??
		(name ? undefined : usable[0]);
	if (model) return model;
	const lack = name ? `Pi has no login for a model "${name}"; see \`pi --list-models\`` : "Pi has no model to use";
	throw new GroundworkError("invalid", `${lack}. Use /login in Pi, or set PI_BASE_URL or PI_API_KEY for an endpoint.`);
}

export function piTransport(host: Host, sessionId: string, thinking?: string): Transport {
	return (name): ModelHandle => {
		const model = findModel(host, name);
		const { input, output, cacheRead, cacheWrite } = model.cost;
		const price = { inPer1k: input / 1000, outPer1k: output / 1000, cachedPer1k: (cacheRead || input) / 1000 };
		const keyKnown = host.modelRegistry.getApiKeyForProvider(model.provider).then(knowKey, () => {});
		return {
			name: `${model.provider}/${model.id}`,
			provider: model.provider,
			price: input + output > 0 ? price : undefined,
			inputMarkup: cacheWrite > input && input > 0 ? cacheWrite / input : 1,
			contextWindow: model.contextWindow,
			async send(context, { signal, maxTokens, toolChoice, onData }) {
				await keyKnown;
				let refusal: ProviderResponse | undefined;
				const stream = host.modelRegistry.streamSimple(model, context, {
					...{ signal, toolChoice, sessionId, maxRetries: 0 },
					maxTokens: maxTokens && Math.min(maxTokens, model.maxTokens),
					// Some providers spend a thinking budget on top of the limit, which a ceiling cannot allow.
					reasoning: maxTokens || thinking === "off" ? undefined : (thinking as ThinkingLevel),
					onResponse(response) {
						refusal = response.status >= 400 ? response : undefined;
					},
				});
				for await (const _event of stream) onData();
				const message = await stream.result();
				if (message.stopReason !== "error" && message.stopReason !== "aborted") return message;
				throw new ModelError(message.errorMessage ?? "no reply", refusal?.status, refusal?.headers["retry-after"]);
			},
		};
	};
}

/** A provider of one model that has no address: `streamSimple` answers for it. */
export function standInProvider(
	id: string,
	contextWindow: number,
	streamSimple: ProviderConfig["streamSimple"],
): ProviderConfig {
	const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
	const model = { id, name: id, reasoning: false, input: ["text" as const], cost, contextWindow, maxTokens: 16_384 };
	return { api: STAND_IN, baseUrl: "groundwork:", apiKey: "none", streamSimple, models: [model] };
}
