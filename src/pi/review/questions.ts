// The console that puts a plan's open questions to the user.
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Answered, optionAnswer, saveAnswer } from "../../plan/answers.ts";
import type { Answer } from "../../plan/edit.ts";
import { openQuestions } from "../../plan/parse.ts";
import type { Question } from "../../plan/questions.ts";
import { oneLine } from "../../workspace/text.ts";
import type { CurrentPlan } from "../current-plan.ts";
import { pick } from "../screens/pick.ts";

const OTHER_WAYS: { label: string; status?: Answer["status"]; prompt?: string }[] = [
	{ label: "Type an answer…", status: "answered", prompt: "Your answer" },
	{ label: "Defer", status: "deferred" },
	{ label: "Ask for research…", status: "research_requested", prompt: "What to research (optional)" },
	{ label: "Ask for a revision…", status: "plan_revision_requested", prompt: "What to revise (optional)" },
	{ label: "Cancel" },
];

async function ask(
	ctx: ExtensionContext,
	question: Question,
	position: string,
	signal: AbortSignal,
): Promise<Answer | undefined> {
	const { options, why, affects, verificationImpact, recommendation, blocksReview } = question;
	const start = options.findIndex(({ recommended }) => recommended);
	const notes = [
		why && `Why: ${why}`,
		affects && `Affects: ${affects}`,
		verificationImpact && `Verification impact: ${verificationImpact}`,
		recommendation && (start < 0 || recommendation.length > 2) && `Recommended: ${recommendation}`,
		blocksReview && "This must be answered before the plan can be executed.",
	].flatMap((note) => note || []);
	const labels = options.map((option) => `${optionAnswer(option).text}${option.recommended ? " (recommended)" : ""}`);
	const title = `Question ${position}: ${question.text}`;
	for (;;) {
		const choice = await pick(ctx, {
			title,
			notes,
			options: [...labels, ...OTHER_WAYS.map(({ label }) => label)],
			start,
			signal,
		});
		const option = options[choice ?? -1];
		if (option) return optionAnswer(option);
		const { status, prompt } = OTHER_WAYS[(choice ?? -1) - options.length] ?? {};
		if (!status || !prompt) return status && { status };
		const text = (await ctx.ui.input(oneLine(`${prompt}: ${question.text}`), undefined, { signal }))?.trim();
		if (text || (text === "" && status !== "answered")) return { status, text };
	}
}

/** Each answer is in the file as soon as it is given. Undefined if the user cancels before the end. */
export async function askOpenQuestions(
	ctx: ExtensionContext,
	{ workspace, file, plan }: CurrentPlan,
	signal: AbortSignal,
): Promise<Answered[] | undefined> {
	const open = openQuestions(plan);
	const answers: Answered[] = [];
	for (const [index, question] of open.entries()) {
		const answer = await ask(ctx, question, `${index + 1}/${open.length}`, signal);
		if (!answer) return undefined;
		await saveAnswer(workspace, file, question, answer);
		answers.push({ question, answer });
	}
	return answers;
}
