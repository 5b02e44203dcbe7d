import type { AgentToolResult, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { oneLine } from "../../workspace/text.ts";
import { pick } from "../screens/pick.ts";

interface Asked {
	question: string;
	options: string[];
	recommended: string;
}

const MAX_QUESTIONS = 12;
const NO_ANSWER = "Do not assume an answer. If a plan depends on it, put it in the plan's Discussion Queue.";

async function ask(
	ctx: ExtensionContext,
	title: string,
	{ options, recommended }: Asked,
	signal?: AbortSignal,
): Promise<string | undefined> {
	const exact = options.findIndex((option) => option.toLowerCase() === recommended.toLowerCase());
	const favoured =
		exact < 0 && recommended
			? options.findIndex((option) => option.startsWith(recommended) || recommended.startsWith(option))
			: exact;
	const notes = recommended && favoured < 0 ? [`Recommended: ${recommended}`] : [];
	const labels = options.map((option, index) => (index === favoured ? `${option} (recommended)` : option));
	for (;;) {
		const choice = options.length
			? await pick(ctx, { title, notes, options: [...labels, "Type an answer…"], start: favoured, signal })
			: 0;
		if (choice === undefined || choice < options.length) return options[choice ?? -1];
		const typed = (await ctx.ui.input(oneLine([title, ...notes].join(" ")), undefined, { signal }))?.trim();
		if (typed || !options.length || ctx.mode !== "tui") return typed || undefined;
	}
}

export async function askQuestionnaire(
	ctx: ExtensionContext,
	params: unknown,
	signal?: AbortSignal,
): Promise<AgentToolResult<undefined>> {
	const questions = (params as { questions: Asked[] }).questions.filter(({ question }) => question.trim());
	if (!questions.length || questions.length > MAX_QUESTIONS) {
		throw new Error(
			`Give 1 to ${MAX_QUESTIONS} questions, as {"questions": [{"question", "options", "recommended"}]}.`,
		);
	}
	const lines = ctx.hasUI ? [] : [`No user is there to answer. ${NO_ANSWER}`];
	for (const [index, asked] of (ctx.hasUI ? questions : []).entries()) {
		const position = questions.length > 1 ? ` (${index + 1}/${questions.length})` : "";
		const answer = await ask(ctx, asked.question + position, asked, signal);
		lines.push(`${asked.question}\n→ ${answer ?? `The user cancelled here. ${NO_ANSWER}`}`);
		if (answer === undefined) break;
	}
	return { content: [{ type: "text", text: lines.join("\n") }], details: undefined };
}
