// Reading and editing plan files.
import { arr, int, obj, oneOf, opt, str } from "@earendil-works/pi-schema";
import { planTitle } from "../../plan/folder.ts";
import { MAX_PLAN_BYTES, type Plan } from "../../plan/parse.ts";
import { summarize } from "../../plan/summary.ts";
import { acceptCheck, clarifyCheck, mintMissingIds, replaceText, type Shown } from "../../service/plan-edits.ts";
import { changesSince, revisionOf } from "../../service/review.ts";
import type { Service } from "../../service/service.ts";
import { findPlace, planEntries, showPlan } from "../plans.ts";
import { decisionRoutes } from "./decision-routes.ts";
import { type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";

const { open, revision } = schemas;

export function planRoutes(service: Service): Route[] {
	async function edit(id: string, input: { revision: string }, change: (shown: Shown) => Promise<Plan>) {
		const edited = await change({ file: findPlace(service, id).file, revision: input.revision });
		return { revision: revisionOf(edited) };
	}

	return [
		route({
			method: "get",
			path: "/plans",
			summary: "List the project's plans: active, then archived, newest first",
			output: arr(schemas.planSummary),
			async handle() {
				return (await planEntries(service)).map(({ key, path, archived, file, name, plan, progress, error }) => {
					return { id: key, path, archived, error, title: plan ? planTitle(plan, file) : name, progress };
				});
			},
		}),
		route({
			method: "get",
			path: "/plans/:id",
			summary: "Get a plan's review: its text, progress, findings and run. Notes that it was seen.",
			output: schemas.plan,
			async handle({ id }) {
				const review = await showPlan(service, id);
				const summary = summarize(review.plan, review.title);
				return {
					...summary,
					id: review.key,
					path: review.path,
					archived: review.archived,
					revision: review.revision,
					text: review.plan.text,
					progress: review.progress,
					steps: summary.steps.map((step, index) => ({ ...step, results: [], proof: null, ...review.steps[index] })),
					verificationResults: review.verificationResults,
					drift: review.drift,
					findings: review.findings,
					suggestedChecks: review.suggestedChecks,
					unclearChecks: review.unclearChecks,
					verdict: review.verdict,
					approval: review.approval.kind,
					standing: review.standing,
					obstacles: review.obstacles,
					run: review.run?.sessionId,
					revisions: review.seen.map((each) => ({ revision: revisionOf(each), at: each.at })),
				};
			},
		}),
		route({
			method: "get",
			path: "/plans/:id/diff",
			summary: "Get the diff from an earlier revision. Ticks and ids are not changes.",
			input: open({ from: opt(str({ description: "One of its `revisions`. Default: the one before this." })) }),
			output: "text/plain",
			handle: async ({ id, input, c }) => c.text(changesSince(await showPlan(service, id), input.from).diff),
		}),
		route({
			method: "put",
			path: "/plans/:id",
			summary: "Replace a plan's text",
			input: obj({ revision, text: str() }),
			// JSON spells a line break or a quote with two characters.
			maxBytes: 2 * MAX_PLAN_BYTES,
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input, (shown) => replaceText(service, shown, input.text)),
		}),
		route({
			method: "post",
			path: "/plans/:id/ids",
			summary: "Mint an id for each step that has none",
			input: obj({ revision }),
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input, (shown) => mintMissingIds(service, shown)),
		}),
		route({
			method: "post",
			path: "/plans/:id/clarify",
			summary: "Say what one of the plan's `unclearChecks` means",
			input: obj({ revision, line: int({ minimum: 1 }), meaning: oneOf(["passes", "silent", "fails", "note"]) }),
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input, (shown) => clarifyCheck(service, shown, input.line, input.meaning)),
		}),
		route({
			method: "post",
			path: "/plans/:id/checks",
			summary: "Accept one of the plan's `suggestedChecks`",
			input: obj({ revision, step: opt(int({ minimum: 1 })), command: str() }),
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input, (shown) => acceptCheck(service, shown, input)),
		}),
		...decisionRoutes(service),
	];
}
