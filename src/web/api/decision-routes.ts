// A person's decisions about a plan. Opened from Pi they go to that session; standing alone, to a background run.
import { arr, bool, int, obj, oneOf, opt, type Schema, str } from "@earendil-works/pi-schema";
import { acceptLastWork } from "../../execute/by-hand.ts";
import { readJournal } from "../../execute/journal.ts";
import { type Answered, saveAnswer } from "../../plan/answers.ts";
import { readPlan, readSteps } from "../../plan/file.ts";
import { archivePlan, reopenPlan } from "../../plan/folder.ts";
import type { Plan } from "../../plan/parse.ts";
import { approvePlan } from "../../plan/revisions.ts";
import { isWorking } from "../../run/run.ts";
import { GroundworkError } from "../../workspace/errors.ts";
import { isAlive } from "../../workspace/processes.ts";
import type { Board, Feedback } from "../board.ts";
import { asShown, findPlace, runOfPlan } from "../plans.ts";
import { type Route, route } from "./route.ts";
import { open, revision } from "./schemas.ts";

const text = str({ maxLength: 10_000 });
const STATUSES = ["answered", "deferred", "accepted_risk", "research_requested", "plan_revision_requested"] as const;
const answer = obj({
	question: int({ minimum: 1, description: "Its position." }),
	status: oneOf(STATUSES),
	text: opt(text),
});
const comment = obj({ step: int({ minimum: 1, description: "Its number." }), text });
const outcome = open({ ok: bool(), sessionId: opt(str({ description: "The run that this started." })) });

function nth<T>(items: T[], position: number, noun: string): T {
	const item = items[position - 1];
	if (item) return item;
	throw new GroundworkError("invalid", `The plan has no ${noun} ${position}.`);
}

function revisionRequest({ note, comments }: Feedback): string {
	const onSteps = comments.map(({ step, text }) => `- On step ${step.number}, "${step.title}": ${text}`);
	return [`Revise this plan. ${note}`.trim(), ...onSteps].join("\n");
}

export function decisionRoutes(board: Board): Route[] {
	const { runs, pi } = board;
	const { workspace } = runs;
	const shown = (file: string, input: { revision: string }): Plan =>
		asShown(readSteps(workspace, file), input.revision);

	/** `decide` gives the run that it started, if any. */
	function decision<Input>(
		name: string,
		summary: string,
		input: Schema<Input>,
		decide: (file: string, input: Input) => Promise<unknown>,
	): Route {
		return route({
			...{ method: "post", path: `/plans/:id/${name}`, summary, input, output: outcome },
			async handle(call) {
				const run = (await decide(findPlace(board, call.id).file, call.input)) as { sessionId: string } | undefined;
				return { ok: true, sessionId: run?.sessionId };
			},
		});
	}

	function requireAtRest(file: string): void {
		const [{ owner }, run] = [readJournal(workspace, file), runOfPlan(board, file)];
		if ((owner && isAlive(owner)) || (run && isWorking(run.status)))
			throw new GroundworkError("conflict", "This plan is being executed. Stop that first.");
	}

	return [
		decision(
			"answers",
			"Write answers into the Discussion Queue. In Pi, the agent then gets them in one message.",
			obj({ revision, answers: arr(answer, { minItems: 1, maxItems: 200 }) }),
			async (file, input) => {
				const { questions } = asShown(readPlan(workspace, file), input.revision);
				const answers = input.answers.map(({ question, ...answer }): Answered => {
					if (answer.status === "answered" && !answer.text?.trim())
						throw new GroundworkError("invalid", `The answer to question ${question} is empty.`);
					return { question: nth(questions, question, "question"), answer };
				});
				const save = async (): Promise<Answered[]> => {
					for (const { question, answer } of answers) await saveAnswer(workspace, file, question, answer);
					return answers;
				};
				await (pi ? pi.answer(file, save) : save());
			},
		),
		decision(
			"approve",
			"Approve the plan and its checks. In Pi, the session then executes it.",
			obj({ revision }),
			async (file, input) => {
				const plan = shown(file, input);
				const approve = () => approvePlan(workspace, file, plan);
				await (pi ? pi.execute(file, approve) : approve());
			},
		),
		decision(
			"run",
			"Approve the plan and run it: in Pi with a session for each step, else in a worktree",
			obj({ revision, watch: opt(oneOf(["edit", "step", "checks"], { description: "As for /plan:run." })) }),
			async (file, input) => {
				const plan = shown(file, input);
				const approve = () => approvePlan(workspace, file, plan);
				if (pi) return pi.run(file, approve, input.watch);
				requireAtRest(file);
				return runs.executeFile(file, (await approve()).text);
			},
		),
		decision("accept", "In Pi: accept the finished step, and run the next", obj({ revision }), async (file, input) => {
			shown(file, input);
			if (!pi) throw new GroundworkError("conflict", "Steps wait to be accepted only in Pi. Open /plan:board there.");
			await pi.run(file, () => acceptLastWork(workspace, file));
		}),
		decision(
			"refine",
			"Ask for a revision: in Pi of the agent, else of a run that makes a new plan from this one",
			obj({ revision, note: opt(text), comments: opt(arr(comment)) }),
			async (file, input) => {
				const plan = shown(file, input);
				const comments = (input.comments ?? []).map((each) => ({ ...each, step: nth(plan.steps, each.step, "step") }));
				const feedback = { note: input.note?.trim() ?? "", comments: comments.filter((each) => each.text.trim()) };
				if (!feedback.note && feedback.comments.length === 0)
					throw new GroundworkError("invalid", "Say what should change, or comment on a step.");
				return pi ? pi.refine(file, feedback) : runs.start({ prompt: revisionRequest(feedback), seedPlan: plan.text });
			},
		),
		decision(
			"reject",
			"Move the plan to the archive undone. In Pi, the agent is told, with the note.",
			obj({ revision, note: opt(text) }),
			async (file, input) => {
				asShown(readPlan(workspace, file), input.revision);
				requireAtRest(file);
				const archive = () => archivePlan(workspace, file);
				if (pi) return pi.reject(file, archive, input.note?.trim() ?? "");
				if (archive() === file)
					throw new GroundworkError("invalid", "Only a plan in the plan folder can be archived, so this one stays.");
			},
		),
		decision("reopen", "Take the plan out of the archive", open({}), async (file) => void reopenPlan(workspace, file)),
		decision("stop", "End the plan's execution", open({}), async (file) => {
			const run = runOfPlan(board, file);
			if (run && isWorking(run.status)) runs.stop(run.sessionId);
			else if (pi) await pi.stop(file);
			else throw new GroundworkError("conflict", "This plan is not being executed from here.");
		}),
	];
}
