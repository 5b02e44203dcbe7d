// Which models a role or a lens uses.

import type { Config, Role } from "../run/config.ts";
import type { Settings } from "../workspace/settings.ts";
import { priceOf } from "./budget.ts";
import type { ModelHandle, Transport } from "./transport.ts";

export type Route = (role: Role, lens?: string) => [first: ModelHandle, ...fallbacks: ModelHandle[]];

/** Throws at once, before anything is paid for, if a model that may be needed is unknown, or unpriced under a ceiling. */
export function routeModels(transport: Transport, config: Config, settings: Settings): Route {
	const chosen: Record<string, string | undefined> = settings.ultraplanModels;
	const handles = new Map<string | undefined, ModelHandle>();
	const find = (name?: string): ModelHandle => {
		const handle = handles.get(name) ?? transport(name);
		priceOf(handle, config);
		handles.set(name, handle);
		return handle;
	};
	find(config.model);
	for (const name of [...Object.values(chosen), ...Object.values(config.roleModels), ...config.fallbackModels])
		if (name) find(name);
	return (role, lens = "") => {
		const first = find(chosen[lens] ?? config.roleModels[role] ?? chosen[role] ?? config.model);
		return [first, ...config.fallbackModels.map(find).filter(({ name }) => name !== first.name)];
	};
}
