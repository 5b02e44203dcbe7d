// What an agent is told about the work before it begins. A step has one brief, however it is run.
import { MARKS } from "../plan/edit.ts";
import { allNeededBy, inRunningOrder } from "../plan/graph.ts";
import { notesOf, startOfClosingNotes } from "../plan/notes.ts";
import type { Plan, Step } from "../plan/parse.ts";
import { stepTerms } from "../plan/terms.ts";
import { REPORT_TOOL } from "./report-tool.ts";
import type { StepProgress } from "./run.ts";

/** A plan, and how far each of its steps has got. */
export interface Briefed {
	/** The plan file, as the agent is to call it. */
	name: string;
	plan: Plan;
	steps: StepProgress[];
}

const MAX_HAND_OVERS = 8;
const MAX_REPORT = 800;
const MAX_TITLES = 50;
const MAX_BACKGROUND = 4000;
const MAX_STEP_CHARACTERS = 100_000;
const MAX_CHANGED = 10;

const BY_TOOL = `Report by calling ${REPORT_TOOL.name}: status "done" as soon as a step is finished, "blocked" if something only the user can mend is in the way, "question" if you need their judgement, or "replan" if the plan itself is wrong. The line [DONE:n] in a reply also claims step n.`;

const BY_MARKER = `Report in your reply, each marker on a line of its own:
- [DONE:n] as soon as step n is finished, before you change anything for the next.
- [BLOCKED:n reason] if something only the user can mend is in the way.
- [REPLAN reason] if the plan itself is wrong. Finished steps stay finished.
If you need the user's judgement, end your turn with the question.`;

export function rules({ hasTool, isStepwise }: { hasTool: boolean; isStepwise: boolean }): string {
	const then = isStepwise
		? "Once it is done, stop: the next step has its own agent."
		: "After a claim, go straight on.";
	return `${hasTool ? BY_TOOL : BY_MARKER}
Groundwork runs a step's check when you claim it, and a failure comes back with its output, so you need not run the check first. ${then}
Leave the plan file alone: Groundwork ticks it, runs its verification at the end and archives it. Never weaken a test or a check to make it pass: such changes are measured, and shown to the user. What the user says comes before the plan.`;
}

export function fullStep(step: Step, state = step.state): string {
	return `${step.number}. [${MARKS[state]}] ${stepTerms(step)}`;
}

const section = (heading: string, lines: string[]): string => (lines.length ? `${heading}\n${lines.join("\n")}` : "");
const paragraphs = (...parts: string[]): string => parts.filter(Boolean).join("\n\n");

/** What the user has settled and asked for, which an agent in a fresh session has not heard. */
function usersWord(plan: Plan): string {
	const decided = plan.questions.flatMap(({ text, decision }) => (decision ? [`- ${text} ${decision}`] : []));
	const notes = notesOf(plan).map((note) => `- ${note}`);
	return paragraphs(
		section("The user decided:", decided),
		section("The user's notes, which hold for all steps:", notes),
	);
}

/** What the plan says before and after its steps. An agent that is not given it spends a request on reading it. */
function background(plan: Plan): string {
	const { text, steps } = plan;
	const before = text.slice(0, steps[0]?.lines[0].start).trim();
	const after = text.slice(steps.at(-1)?.lines.at(-1)?.next, startOfClosingNotes(plan)).trim();
	const prose = `${before}\n(The steps are given apart.)\n${after}`;
	const cut = prose.length > MAX_BACKGROUND ? "\n[The rest is in the plan file.]" : "";
	return `<plan_background>\n${prose.slice(0, MAX_BACKGROUND).trim()}${cut}\n</plan_background>`;
}

function title({ number, title: text, blocked }: StepProgress): string {
	return `${number}. ${text.slice(0, 120)}${blocked ? ` (blocked: ${blocked})` : ""}`;
}

function handOver(step: StepProgress): string {
	const { report, changed } = step;
	const files = [...changed.slice(0, MAX_CHANGED), ...(changed.length > MAX_CHANGED ? ["…"] : [])].join(", ");
	const details = [report?.slice(-MAX_REPORT), files && `Changed: ${files}`].filter(Boolean).join(" ");
	return details ? `${title(step)}\n   ${details}` : title(step);
}

/** The latest come with their reports, and before those the ones that the reader's step `needs`. */
export function doneSteps(steps: StepProgress[], needs: number[] = []): string {
	const done = steps.filter(({ state }) => state === "done");
	const isNeeded = ({ number }: StepProgress): number => Number(needs.includes(number));
	const ranked = done.toSorted((a, b) => isNeeded(a) - isNeeded(b));
	const [listed, reported] = [ranked.slice(-MAX_TITLES), ranked.slice(-MAX_HAND_OVERS)];

	const lines = done.flatMap((step) =>
		listed.includes(step) ? (reported.includes(step) ? handOver : title)(step) : [],
	);
	const earlier = done.length > listed.length ? [`(${done.length - listed.length} earlier ones)`] : [];
	return section("Already done, do not redo:", [...earlier, ...lines]);
}

/** For an agent that does step `number` alone or, without one, mends the verification. Send `focusedStep` with it. */
export function stepBrief({ name, plan, steps }: Briefed, number?: number): string {
	const others = steps.filter((step) => step.state !== "done" && step.number !== number).slice(0, MAX_TITLES);
	return paragraphs(
		`This is part of the plan in ${name}.`,
		background(plan),
		usersWord(plan),
		doneSteps(steps, plan.steps[(number ?? 0) - 1]?.after),
		section("Other steps, which are not yours:", others.map(title)),
	);
}

/** The steps that are left in full, and which are done. */
export function remainingSteps({ plan, steps }: Omit<Briefed, "name">): string {
	const isBlocked = (number: number): boolean => steps[number - 1]?.state === "blocked";
	const isHeldUp = (number: number): boolean => plan.order.isGiven && [...allNeededBy(steps, [number])].some(isBlocked);
	const isDue = ({ number }: Pick<Step, "number">): boolean =>
		!isHeldUp(number) && steps[number - 1]?.state === "open" && !steps[number - 1]?.isLeftOut;
	const open = inRunningOrder(plan.steps).filter(isDue);
	const leftOut = steps.filter((step) => step.state === "open" && !isDue(step)).slice(0, MAX_TITLES);
	const text = open.map((step) => fullStep(step, "open")).join("");
	const cut = text.length > MAX_STEP_CHARACTERS ? "\n[The rest is in the plan file.]" : "";
	const blocked = steps.filter(({ state }) => state === "blocked").slice(0, MAX_TITLES);
	const { checks } = plan.verification;
	return paragraphs(
		doneSteps(steps),
		section("Blocked, skip unless the user unblocks them:", blocked.map(title)),
		section("Not asked for now, or after a blocked step, so leave them:", leftOut.map(title)),
		`Remaining steps:\n${text.slice(0, MAX_STEP_CHARACTERS).trimEnd() || "none"}${cut}`,
		checks.length ? `After the last step Groundwork runs: ${checks.map((check) => `\`${check}\``).join(", ")}` : "",
	);
}

/** For an agent that does all the steps. */
export function planBrief(briefed: Briefed): string {
	const isDone = briefed.steps.length > 0 && briefed.steps.every(({ state }) => state === "done");
	const task = isDone
		? "Its steps are done. Do what you have just been asked, and no more."
		: "Do the remaining steps in order.";
	return paragraphs(
		`[EXECUTING PLAN] The user approved the plan in ${briefed.name}. The read-only restrictions are lifted: you may change files and run commands. ${task}`,
		background(briefed.plan),
		usersWord(briefed.plan),
		isDone ? doneSteps(briefed.steps) : remainingSteps(briefed),
	);
}

export function executionReminder({ name, steps }: Briefed): string {
	const next = inRunningOrder(steps).find(({ state, isLeftOut }) => state === "open" && !isLeftOut);
	return `[EXECUTING PLAN] ${name}${next ? `, at step ${next.number}` : ""}. Do what the user says first. Report finished steps with [DONE:n].`;
}

const GUIDANCE = {
	act: "Do this step and no other. When it is finished, report it with a two-line summary.",
	plan: "Sub-plan this step only: add its sub-steps to the plan file as an indented checklist under it.",
	ask: "Discuss this step. Change nothing and write no plan.",
};

export function focusedStep(step: Step, mode: keyof typeof GUIDANCE): string {
	const name = step.title.slice(0, 120).replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;");
	const body = fullStep(step).replaceAll("</focused_plan_item", "<\\/focused_plan_item");
	const isDone = mode === "act" && step.state === "done";
	const guidance = isDone ? "This step is done. Follow the user's lead." : GUIDANCE[mode];
	return `<focused_plan_item id="${step.id}" title="${name}">\n${body}</focused_plan_item>\n${guidance}`;
}

export function unattended(checkout: "own" | "private", isOneOfSeveral: boolean): string {
	const place =
		checkout === "own"
			? "You are in the user's own checkout. Do not commit, push or switch branches."
			: "You are in a git worktree of your own, and the project's usual path means this copy too. Change nothing outside it. Do not commit, stash, push or switch branches: Groundwork commits each step. The project's installed dependencies are here; if one is missing, install it as the project does.";
	const others = isOneOfSeveral
		? " Other agents do other steps meanwhile, in their own copies, and share this machine's ports."
		: "";
	return `${place}${others} Nobody is watching, and a question stops the run until it is answered, so decide small things yourself.`;
}
