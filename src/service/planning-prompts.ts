// Everything that planning and review say to a model.
import { type Answer, MARKS } from "../plan/edit.ts";
import type { Plan, Step } from "../plan/parse.ts";
import type { Question } from "../plan/questions.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MAX_PLAN_MD_BYTES = 8000;

function whereToWrite({ root, planFolder }: Workspace, current: string | undefined): string {
	const fresh = `${displayPath(root, planFolder)}/<kebab-case-name>/README.md`;
	return current
		? `Revise the current plan, ${current}, in place; a different task gets a new ${fresh}.`
		: `Write a plan to ${fresh}.`;
}

export function planningGuide(workspace: Workspace, current: string | undefined): string {
	return `[PLAN MODE] You are planning, read-only. You can read, search and run shell commands, and you can write only plan files. Try the project's tests and checks as they are: whatever a command writes, outside $TMPDIR, is stopped or thrown away when it ends. A command that is meant to change something is refused, so do not look for a way around. Only the user can end plan mode, by approving a plan.

First decide what the user wants.
- An answer or advice: look up what you need and answer briefly. Write no plan; an example of one goes in a code fence.
- A change, even when worded as an order to make it: plan it.

To plan:
1. Explore first. Read the code or documents concerned, what depends on them (graph_impact), their tests, and how this project builds and checks its work. Name no file or command that you have not seen to exist.
2. Ask only what the project cannot tell you and what would change the plan: intent, scope, a real trade-off. Ask it all in one questionnaire call, with options and your recommendation, before you write the plan. Decide the rest yourself and record it.
3. ${whereToWrite(workspace, current)} Whoever executes it may see nothing but that file, so leave no decision open: say what changes, where and how.
4. End with a two-line summary. Do not repeat the plan or ask for approval: the review opens by itself.

The plan file:
\`\`\`markdown
# Plan: <title>

<The goal, what you found, and what you decided and why. Brief.>

## Plan:

1. [ ] <One small change that leaves the project working>
   - After: <the numbers of the steps that it needs, or none>
   - Files: \`<path>\`, \`<path>\` (new)
   - <Details, where the title is not enough>
   - Check: \`<command>\`

## Verification

- \`<command that checks the whole result>\`

## Risks
\`\`\`
A Check, like a Verification item, holds only commands in backticks, with no other words, and is judged by exit status alone: any failing line or part of a pipe fails it, so for "finds nothing" write \`! grep -q old file\`. It runs from the project root, needs no input and ends by itself. It is run before its step, when it should fail, after it, and again on the finished work, so it must be safe to repeat and stay true. A test filter that matches nothing proves nothing. Leave it out when no command can tell. Steps that do not need each other may run side by side, each seeing only the work that its After names. So settle shared types and interfaces in an early step, give the later ones files of their own, and name every step that one builds on. Add no steps for exploring, committing or archiving. Groundwork adds an id comment to each step: never invent one. A revision keeps every step's id comment or exact title; only edit removes a step.

Only a question that the questionnaire left unanswered goes into the plan, above the steps, which assume the option that you recommend:
\`\`\`markdown
## Discussion Queue

- [ ] Q1 scope: <question>
  - Why: <what depends on it>
  - Options:
    - A: <option>
    - B: <option>
  - Recommended: A
\`\`\``;
}

export function planningReminder(workspace: Workspace, current: string | undefined): string {
	return `[PLAN MODE] Read-only, under the planning rules above, whatever was allowed in between. Answer a question lightly; turn a request for change into a plan. ${whereToWrite(workspace, current)}`;
}

export const ASKING =
	"[ASK MODE] Read-only discussion. Read and search as you need, then answer. Change nothing and write no plan.";
export const LEFT_READ_ONLY =
	"[NORMAL MODE] The user has lifted the earlier restrictions: you have your usual tools, and may change files when asked to.";
export const LOOP_ENDED = "[NORMAL MODE] The work on the plan has ended and no step is pinned. Follow the user's lead.";

/** The file, or if it is too long its steps and then as much of the rest as fits. */
export function planMd(name: string, plan: Plan): string {
	let body = plan.text;
	if (Buffer.byteLength(body) > MAX_PLAN_MD_BYTES) {
		const from = plan.steps[0]?.lines[0].start ?? 0;
		const reordered = Buffer.from(`${body.slice(from)}\n[The start of the file:]\n${body.slice(0, from)}`);
		const kept = new TextDecoder().decode(reordered.subarray(0, MAX_PLAN_MD_BYTES), { stream: true });
		body = `${kept}\n[Cut short, steps first. Read the file for all of it.]`;
	}
	return `<plan_md path=${JSON.stringify(name)}>\n${body.trimEnd().replaceAll("</plan_md", "<\\/plan_md")}\n</plan_md>`;
}

export function wouldOverwrite(name: string): string {
	return `${name} holds another plan, and a new plan never overwrites one. Write yours to a folder of another name, or use edit to revise that plan.`;
}

const MAX_LISTED_STEPS = 30;

/** A step as the agent would write it back: `2. [ ] Count attempts <!-- id: p_77b0d4aa -->`. */
function stepLine({ number, state, title, id }: Step): string {
	return `${number}. [${MARKS[state]}] ${title}${id ? ` <!-- id: ${id} -->` : ""}`;
}

const SEND_AGAIN = {
	write: "Write it again with these steps too, details included.",
	reply: "Give the whole Plan: list again with these steps too; a line as above keeps its step unchanged.",
};

export function stepsLeftOut(name: string, steps: Step[], source: keyof typeof SEND_AGAIN): string {
	const lines = steps.slice(0, MAX_LISTED_STEPS).map(stepLine);
	if (steps.length > lines.length) lines.push(`… and ${steps.length - lines.length} more`);

	const hasFinished = steps.some(({ state }) => state === "done");
	return [
		`Not applied: ${name} is unchanged, because your plan leaves out:`,
		...lines,
		`${SEND_AGAIN[source]} A step is known by its id comment or exact title, so keep the comment if you reword it.`,
		...(hasFinished ? ["A finished step stays as it is, title included; further work is a new step."] : []),
		"To remove an open step on purpose, make all your changes with edit instead. To start over, or for another task, write to a new folder.",
	].join("\n");
}

export function finishedStepsDoNotFit(name: string): string {
	return `Not applied: ${name} is unchanged, because its finished steps would be lost. Keep them in its list of steps. To start over, write to a new folder.`;
}

export function finishedStepStays({ number, title }: Step): string {
	return `Step ${number} (${title}) is finished, so it was kept as it was. Further work is a new step.`;
}

export function answerStays({ id, decision }: Question): string {
	return `The user's answer to ${id} was kept: ${decision}. To have it changed, add a new question.`;
}

export function mendFaults(name: string, faults: string[]): string {
	return `${name} is saved. Before the user reviews it, mend what needs it with edit:\n${faults.map((fault) => `- ${fault}`).join("\n")}`;
}

/** `done` are the numbers of finished steps that have no tick, because their work is on a run's branch. */
export function replan(name: string, reason: string, done: number[] = []): string {
	const elsewhere = done.length
		? ` Finished on the run's branch, and so not in this checkout: step ${done.join(", ")}.`
		: "";
	return `Back to planning: ${reason}\nRevise ${name}. Keep the finished steps as they are, ticks included, and change only what is left.${elsewhere}`;
}

export function refinement(name: string, text: string, comments: { step: Step; text: string }[]): string {
	const onSteps = comments.map(({ step, text: comment }) => `- Step ${step.number} (${step.title}): ${comment}`);
	return [`Revise the plan in ${name} as the user asks:`, text, ...onSteps].filter(Boolean).join("\n");
}

const OUTCOMES: Record<Answer["status"], string> = {
	answered: "Decided",
	accepted_risk: "Risk accepted",
	deferred: "Deferred; plan around it",
	research_requested: "Research this, write what you find under the question and set its Status back to open",
	plan_revision_requested: "Revise the plan, then remove the question or set its Status back to open",
};

export function answersGiven(name: string, answers: { question: Question; answer: Answer }[]): string {
	const lines = answers.map(
		({ question, answer }) =>
			`- ${question.id} ${question.text}\n  ${OUTCOMES[answer.status]}${answer.text ? `: ${answer.text}` : "."}`,
	);
	return `The user went through the open questions, and the answers are already written into ${name}. Bring the steps into line with them; if nothing needs to change, just say so.\n${lines.join("\n")}`;
}

export const FIRST_PLAN = "Read what this project says about itself and propose a plan of 4 to 6 steps for: ";

export function nextPlan(name: string): string {
	return `The plan in ${name} is done. Look at what it shipped and propose the next plan.`;
}
