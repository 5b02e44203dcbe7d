// A plan's checks, and the hand-off of a run's work.
import { arr, bool, int, obj, opt, type Schema, str } from "@earendil-works/pi-schema";
import type { Run } from "../../run/run.ts";
import * as checks from "../../service/checks.ts";
import { vouchFor } from "../../service/commits.ts";
import { resumeRun } from "../../service/execute.ts";
import { handOffOf } from "../../service/handoff.ts";
import { acceptDoubts, askForReview, commentOnWork, commitWork } from "../../service/handoff-decisions.ts";
import { describeMerged, mergeRun } from "../../service/merge.ts";
import type { Shown } from "../../service/plan-edits.ts";
import type { Service } from "../../service/service.ts";
import { findPlace } from "../plans.ts";
import { type Route, route } from "./route.ts";
import { decision } from "./run-routes.ts";
import * as schemas from "./schemas.ts";

const { ok, open, revision, words } = schemas;

const check = { revision, step: opt(int({ minimum: 1, description: "Absent for the verification." })), command: str() };
const comment = obj({ path: opt(str()), line: opt(int({ minimum: 1 })), quote: opt(str()), text: words });

export function workRoutes(service: Service): Route[] {
	const goOn = (run: Run | undefined) => run && resumeRun(service, run.sessionId);

	function onChecks<Input>(
		name: string,
		summary: string,
		input: Schema<Input>,
		act: (given: Input & Pick<Shown, "file">) => unknown,
	) {
		return route({
			method: "post",
			path: `/plans/:id/checks/${name}`,
			summary,
			input,
			output: ok,
			async handle(call) {
				await act({ ...call.input, file: findPlace(service, call.id).file });
				return { ok: true };
			},
		});
	}

	return [
		route({
			method: "get",
			path: "/plans/:id/checks",
			summary: "List a plan's checks, each with its latest result or its running output",
			output: open({ revision, checks: arr(schemas.check) }),
			handle: ({ id }) => checks.checksOfPlan(service, findPlace(service, id).file),
		}),
		onChecks(
			"try",
			"Start trying the checks; until the plan is executed, in a copy of the project",
			obj({ revision }),
			(given) => checks.tryChecks(service, given),
		),
		onChecks("halt", "Stop trying the checks", open({}), ({ file }) => checks.stopTrials(file)),
		onChecks("rerun", "Run a check again. A run that had stopped at it goes on.", obj(check), async (given) =>
			goOn(await checks.rerunCheck(service, given, given)),
		),
		onChecks(
			"edit",
			"Replace a check, or remove it with an empty text",
			obj({ ...check, replacement: words }),
			async (given) => goOn(await checks.editCheck(service, given, given, given.replacement)),
		),
		onChecks("waive", "Set a check of a running plan aside", obj(check), async (given) =>
			goOn(await checks.waiveCheck(service, given, given)),
		),
		onChecks("reinstate", "Take a waiver back", obj(check), (given) => checks.reinstateCheck(service, given, given)),
		decision(
			"waive",
			"Waive the failing check that a run has stopped at, or a step's checks, and go on",
			open({ step: opt(int({ minimum: 1 })) }),
			(id, { step }) => checks.waiveAndResume(service, id, step),
		),
		route({
			method: "get",
			path: "/handoff/:id",
			summary: "Get a run's report and its diff",
			output: schemas.handOff,
			handle: ({ id }) => handOffOf(service, id),
		}),
		decision(
			"comment",
			"Give the agent of a finished run more work",
			obj({ note: opt(words), comments: opt(arr(comment)) }),
			async (id, { note = "", comments = [] }) => goOn(await commentOnWork(service, id, [...comments, { text: note }])),
		),
		decision("review", "Have a model compare a finished run's diff with its plan", open({}), async (id) =>
			goOn(await askForReview(service, id)),
		),
		decision("accept", "Accept a run's doubts", open({}), async (id) => {
			const run = await acceptDoubts(service, id);
			if (run.waiting?.kind === "doubt") await goOn(run);
		}),
		route({
			method: "post",
			path: "/merge/:id",
			summary: "Bring a run's work into the user's branch, and tick and archive its plan",
			input: open({}),
			output: open({ ok: bool(), into: str(), commit: str(), summary: str() }),
			async handle({ id }) {
				const merged = await mergeRun(service, id);
				return { ok: true, ...merged, summary: describeMerged(merged) };
			},
		}),
		route({
			method: "post",
			path: "/commit/:id",
			summary: "Commit what a finished run changed in the user's checkout",
			input: obj({
				message: opt(words),
				all: opt(bool({ description: "Also the files that the hand-off calls `unsure`." })),
			}),
			output: open({ ok: bool(), commit: str(), notes: arr(str()) }),
			async handle({ id, input: { message, all } }) {
				const { hash, notes } = await commitWork(service, id, {
					message,
					vouch: vouchFor(all),
				});
				return { ok: true, commit: hash, notes };
			},
		}),
	];
}
