import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { load } from "../../workspace/load.ts";
import type { Session } from "../session.ts";
import { hiddenDeclarations } from "../state.ts";

// Every character here goes into every request.
const QUESTIONNAIRE = {
	type: "object",
	properties: {
		questions: {
			type: "array",
			items: {
				type: "object",
				properties: {
					question: { type: "string" },
					options: { type: "array", items: { type: "string" } },
					recommended: { type: "string" },
				},
			},
		},
	},
} as ToolDefinition["parameters"];

/** Models call this tool in the shapes of other tools of its name too. */
function normalizeQuestions(args: unknown): { questions: object[] } {
	type Loose = Record<string, unknown>;
	const field = (value: unknown, ...names: string[]): unknown =>
		names.map((name) => (value as Loose)?.[name]).find(Boolean);
	const label = (option: unknown): string =>
		typeof option === "object"
			? [field(option, "label", "text", "value"), field(option, "description")].filter(Boolean).join(": ")
			: String(option);
	const given = field(args, "questions") ?? args;
	const list: unknown[] = [typeof given === "string" && /^\s*[[{]/.test(given) ? JSON.parse(given) : given].flat();
	return {
		questions: list.map((each) => {
			const options = [field(each, "options", "choices") ?? []].flat();
			const named = field(each, "recommended", "recommendation");
			const recommended =
				options.find((option) => field(option, "recommended") || (named && field(option, "value") === named)) ?? named;
			return {
				question: typeof each === "string" ? each : String(field(each, "question", "prompt", "text", "label") ?? ""),
				options: options.map(label),
				recommended: recommended ? label(recommended) : "",
			};
		}),
	};
}

export function registerQuestionnaire(session: Session): void {
	const { pi } = session;
	pi.on("session_start", () => {
		// Only now is it known whether another extension has the name, and two of one name stop Pi from starting.
		if (!pi.getAllTools().some(({ name }) => name === "questionnaire")) {
			pi.registerTool({
				name: "questionnaire",
				label: "Questions",
				description: "Ask the user what only they can decide.",
				parameters: QUESTIONNAIRE,
				executionMode: "sequential",
				prepareArguments: normalizeQuestions,
				prepareLoadout: ({ declared }) => ({ hiddenDeclarations: hiddenDeclarations(session.state, declared) }),
				renderCall: (_args, theme) => new Text(theme.fg("toolTitle", theme.bold("Questions")), 0, 0),
				execute: async (_id, params, signal, _update, toolCtx) =>
					(await load(() => import("./questionnaire.ts"))).askQuestionnaire(toolCtx, params, signal),
			});
		}
	});
}
