// The `PI_*` variables of background runs, checked in one place. A malformed one is an error that names it.
import { GroundworkError } from "../workspace/errors.ts";
import { knowKey } from "../workspace/redact.ts";

export interface Price {
	inPer1k: number;
	outPer1k: number;
	/** For input that the provider had cached. Default: `inPer1k`. */
	cachedPer1k?: number;
}

export interface Endpoint {
	baseUrl: string;
	apiKey?: string;
}

export type Role = "planner" | "synthesizer" | "verifier" | "repairer" | "judge" | "executor";

export interface Config {
	/** Without one, models and logins are Pi's. */
	endpoint?: Endpoint;
	model?: string;
	roleModels: Partial<Record<Role, string>>;
	fallbackModels: string[];
	panel: { planners: number; verifiers: number; rounds: number; toolSteps: number };
	ceiling?: number;
	prices: Record<string, Price>;
	/** How long a model may be silent. */
	stallMs: number;
	allowUnsound: boolean;
	exportFolder: string;
}

export const ENDPOINT_DEFAULTS = {
	baseUrl: "http://localhost:8000/v1",
	model: "deepseek-v4-pro",
	price: { inPer1k: 0.0005, outPer1k: 0.0015 },
};

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined;

function malformed(name: string, expected: string, shown = true): GroundworkError {
	return new GroundworkError("invalid", `${name} must be ${expected}${shown ? `, not "${variable(name)}"` : ""}.`);
}

function integer(name: string, fallback: number, least: number, most: number): number {
	const value = Number(variable(name) ?? fallback);
	if (Number.isInteger(value) && value >= least && value <= most) return value;
	throw malformed(name, `a whole number from ${least} to ${most}`);
}

function readCeiling(): number | undefined {
	const text = variable("PI_COST_CEILING_USD");
	if (text === undefined) return undefined;
	if (Number.isFinite(Number(text)) && Number(text) >= 0) return Number(text);
	throw malformed("PI_COST_CEILING_USD", "an amount of dollars, such as 0.50");
}

function readPrices(): Config["prices"] {
	const isRate = (rate: unknown): boolean => typeof rate === "number" && rate >= 0;
	const isPrice = ({ inPer1k, outPer1k, cachedPer1k = 0 }: Price): boolean =>
		[inPer1k, outPer1k, cachedPer1k].every(isRate);
	try {
		const prices: Config["prices"] = JSON.parse(variable("PI_COST_JSON") ?? "{}");
		if (typeof prices === "object" && !Array.isArray(prices) && Object.values(prices).every(isPrice)) return prices;
	} catch {
		// Reported below, with the shape that is wanted.
	}
	throw malformed("PI_COST_JSON", 'JSON such as {"default": {"inPer1k": 0.001, "outPer1k": 0.005}}');
}

function readEndpoint(): Endpoint | undefined {
	const [baseUrl, apiKey] = [variable("PI_BASE_URL"), variable("PI_API_KEY")];
	if (!baseUrl && !apiKey) return undefined;
	knowKey(apiKey);
	if (apiKey && /[^ -~]/.test(apiKey)) throw malformed("PI_API_KEY", "one line of ASCII", false);
	const url = URL.parse(baseUrl ?? ENDPOINT_DEFAULTS.baseUrl);
	if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password)
		throw malformed("PI_BASE_URL", "an http or https address with no login in it", false);
	return { baseUrl: url.href, apiKey };
}

export function readConfig(): Config {
	const endpoint = readEndpoint();
	const [provider, model] = [variable("PI_PROVIDER"), variable("PI_MODEL")];
	const unsound = variable("PI_ALLOW_UNSOUND_EXEC") ?? "0";
	if (unsound !== "0" && unsound !== "1") throw malformed("PI_ALLOW_UNSOUND_EXEC", "1 or 0");
	return {
		endpoint,
		// Pi's shell exports both, to name the model that the user is talking to.
		model: endpoint ? (model ?? ENDPOINT_DEFAULTS.model) : provider && model ? `${provider}/${model}` : model,
		roleModels: {
			planner: variable("PI_PLANNER_MODEL"),
			synthesizer: variable("PI_SYNTHESIS_MODEL"),
			verifier: variable("PI_VERIFY_MODEL"),
			repairer: variable("PI_REPAIR_MODEL"),
			executor: variable("PI_EXECUTE_MODEL"),
		},
		fallbackModels: variable("PI_FALLBACK_MODELS")?.match(/[^,\s]+/g) ?? [],
		panel: {
			planners: integer("PI_PLANNERS", 3, 1, 4),
			verifiers: integer("PI_VERIFIERS", 3, 1, 4),
			rounds: integer("PI_VERIFY_ROUNDS", 2, 1, 3),
			toolSteps: integer("PI_MAX_TOOL_STEPS", 12, 0, 200),
		},
		ceiling: readCeiling(),
		prices: readPrices(),
		stallMs: integer("PI_FETCH_TIMEOUT_MS", 300_000, 1, 3_600_000),
		allowUnsound: unsound === "1",
		exportFolder: variable("PI_PLAN_DIR") ?? "~/Documents/ultraplan-plans",
	};
}
