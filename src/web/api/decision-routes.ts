// A person's decisions about a plan.
import { arr, bool, int, obj, oneOf, opt, type Schema, str } from "@earendil-works/pi-schema";
import type { Run } from "../../run/run.ts";
import * as decisions from "../../service/decisions.ts";
import type { Service } from "../../service/service.ts";
import { findPlace } from "../plans.ts";
import { type Route, route } from "./route.ts";
import { open, revision, words } from "./schemas.ts";

const STATUSES = ["answered", "deferred", "accepted_risk", "research_requested", "plan_revision_requested"] as const;
const answer = obj({
	question: int({ minimum: 1, description: "Its position." }),
	status: oneOf(STATUSES),
	text: opt(words),
});
const comment = obj({ step: int({ minimum: 1, description: "Its number." }), text: words });
const lastingNote = str({ maxLength: 10_000, description: "Holds for every step, and is written into the plan." });
const outcome = open({ ok: bool(), sessionId: opt(str({ description: "The run that this started." })) });

const notesIn = ({ note }: { note?: string }): string[] => (note?.trim() ? [note.trim()] : []);

export function decisionRoutes(service: Service): Route[] {
	/** `decide` gives the run that it started, if any. */
	function decision<Input>(
		name: string,
		summary: string,
		input: Schema<Input>,
		decide: (given: Input & { file: string }) => Promise<Run | undefined> | Promise<void>,
	): Route {
		return route({
			method: "post",
			path: `/plans/:id/${name}`,
			summary,
			input,
			output: outcome,
			async handle(call) {
				const run = await decide({ ...call.input, file: findPlace(service, call.id).file });
				return { ok: true, sessionId: run?.sessionId };
			},
		});
	}

	return [
		decision(
			"answers",
			"Write answers into the Discussion Queue. In Pi, the agent then gets them in one message.",
			obj({ revision, answers: arr(answer, { minItems: 1, maxItems: 200 }) }),
			(given) => decisions.answerQuestions(service, given, given.answers),
		),
		decision(
			"approve",
			"Approve the plan and its checks. In Pi, the session then executes it.",
			obj({ revision, note: opt(lastingNote) }),
			(given) => decisions.approve(service, given, notesIn(given)),
		),
		decision(
			"run",
			"Approve the plan and run it: in Pi with a session for each step, else in a worktree",
			obj({
				revision,
				note: opt(lastingNote),
				watch: opt(oneOf(["edit", "step", "checks"], { description: "As for /plan:run." })),
			}),
			(given) => decisions.approveAndRun(service, given, { notes: notesIn(given), watch: given.watch }),
		),
		decision(
			"background",
			"Approve the plan and run it in a worktree, also from Pi",
			obj({ revision, note: opt(lastingNote) }),
			(given) => decisions.approveAndRun(service, given, { notes: notesIn(given), isInBackground: true }),
		),
		decision("accept", "Accept the finished step. In Pi, the next one then runs.", obj({ revision }), (given) =>
			decisions.acceptStep(service, given),
		),
		decision(
			"refine",
			"Ask for a revision: in Pi of the agent, else of a run that makes a new plan from this one",
			obj({ revision, note: opt(words), comments: opt(arr(comment)) }),
			(given) => decisions.refine(service, given, given),
		),
		decision(
			"reject",
			"Move the plan to the archive undone. In Pi, the agent is told, with the note.",
			obj({ revision, note: opt(words) }),
			(given) => decisions.reject(service, given, given.note),
		),
		decision("reopen", "Take the plan out of the archive", open({}), ({ file }) => decisions.reopen(service, file)),
		decision("stop", "End the plan's execution", open({}), ({ file }) => decisions.stopPlan(service, file)),
	];
}
