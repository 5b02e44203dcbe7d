// A plan's text from top to bottom, with each step and question as a card in its place.
import { html } from "hono/html";
import type { CheckResult } from "../../checkout/check-result.ts";
import type { Plan, Step } from "../../plan/parse.ts";
import { stepTerms } from "../../plan/terms.ts";
import type { Finding } from "../../project/grounding.ts";
import type { StepProgress } from "../../run/run.ts";
import { doubtItem } from "../../service/handoff-report.ts";
import { describeProof } from "../../service/plans.ts";
import { revisionOf } from "../../service/review.ts";
import { printable } from "../../workspace/text.ts";
import { itemView } from "./handoff.ts";
import { dedent, markdown } from "./markdown.ts";
import { badge, type Content, conversationPage, type Html } from "./parts.ts";
import { type Asking, questionCard } from "./questions.ts";

export interface Notes {
	/** How far each step has got, in the plan's order. */
	steps: StepProgress[];
	findings?: Finding[];
	/** The id of the run that the steps' conversations belong to. */
	run?: string;
	/** Whether steps can be commented on. */
	comments?: boolean;
	asking?: Asking;
}

/** A check as it will run, which rendered Markdown could disguise, with its latest result. */
export function checkRow(command: string, results: CheckResult[] = []): Html {
	const result = results.find((each) => each.command === command);
	const line = html`<code>${printable(command)}</code>`;
	if (!result) return html`<div class="check">${line}</div>`;
	const { passed, outcome, ms, output } = result;
	return html`<details class="check"><summary>${line}
		<span class="${passed ? "good" : "bad"}">${passed ? "✓" : "✗"} ${outcome} · ${(ms / 1000).toFixed(1)} s</span></summary>
		<pre>${output || "No output."}</pre></details>`;
}

/** All that the step says, but for the lines that only give a check or why it is blocked. */
function stepText(step: Step): string {
	const [first = ""] = stepTerms(step).split("\n");
	const rest = step.body.split(/\r\n|\r|\n/).slice(1);
	const shownBelow = [
		...step.checks.map((check) => `- Check: \`${check}\``),
		step.state === "blocked" && `- Blocked: ${step.blocked}`,
	];
	const title = step.lines[0].kind === "heading" ? `${step.title}\n` : first;
	return `${title.replace(/^(\d+)\./, "$1\\.")}\n${dedent(rest.filter((line) => !shownBelow.includes(line.trim())))}`;
}

function stepCard(step: Step, key: string, { steps, findings = [], run, comments }: Notes): Html {
	const { number, checks } = step;
	const progress = steps[number - 1];
	const { proof, blocked, results, drift = [], doubts = [], conversation } = progress ?? {};
	const state = progress?.working ? "working" : (progress?.state ?? step.state);
	const open = doubts.filter(({ isAccepted }) => !isAccepted);
	const isSound = (proof === "proven" || proof === "passed") && !open.length;

	const remarks = [
		...findings.filter((finding) => finding.step === number).map(({ message }) => message),
		...(drift.length > 0 ? [`Drift: the plan does not name ${drift.join(", ")}.`] : []),
	];
	const comment = html`<details class="comment" id="about-${key}"><summary>Comment</summary>
		<textarea id="comment-${key}" form="refine" data-step="${number}" rows="2" maxlength="10000"
			aria-label="Comment on step ${number}" placeholder="Sent with the others when you choose Refine"></textarea>
		</details>`;
	return html`<section id="step-${key}" class="step ${state}" tabindex="-1">
		<span id="s${number}" class="mark" role="img" aria-label="Step ${number}, ${state}">${state === "done" ? "✓" : number}</span>
		<div class="body"><div class="prose">${markdown(stepText(step))}</div>
			${checks.map((check) => checkRow(check, results))}
			${state === "blocked" && html`<p class="remark bad">Blocked${blocked && `: ${blocked}`}</p>`}
			${remarks.map((remark) => html`<p class="remark warn">${remark}</p>`)}
			${open.length > 0 && html`<ul class="report">${open.map((doubt) => itemView(doubtItem(doubt)))}</ul>`}
			${progress && proof && html`<p>${badge(describeProof(progress), isSound ? "good" : "warn")}</p>`}
			${run && conversation && html`<p><a class="back" href="${conversationPage(run, number)}">Conversation</a></p>`}
			${comments && state !== "done" && comment}</div></section>`;
}

export function planText(plan: Plan, notes: Notes): Html {
	const { text, steps, questions } = plan;
	const titles = new Map<string, number>();
	const cards = [
		...steps.map((step) => {
			// Keyed by title, so that a comment being typed stays with its step when others move or ids are minted.
			titles.set(step.title, (titles.get(step.title) ?? 0) + 1);
			const key = revisionOf({ text: `${titles.get(step.title)} ${step.title}` });
			return { lines: step.lines, card: stepCard(step, key, notes) };
		}),
		...questions.map((question) => ({ lines: question.lines, card: questionCard(plan, question, notes.asking) })),
	].sort((a, b) => a.lines[0].start - b.lines[0].start);
	const prose = (from: number, to?: number): Content => {
		// The title is in the page's header already.
		const part = text.slice(from, to).replace(from === 0 ? /^\ufeff?(# .*)?/ : /^$/, "");
		return part.trim() && html`<div class="prose">${markdown(part.replace(/^(#+ Plan):\s*$/m, "$1"))}</div>`;
	};
	let position = 0;
	const parts = cards.map(({ lines, card }) => {
		const before = prose(position, lines[0].start);
		position = Math.max(position, lines.at(-1)?.next ?? 0);
		return [before, card];
	});
	return html`<article id="text">${parts}${prose(position)}</article>`;
}
