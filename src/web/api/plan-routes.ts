// Reading and editing plan files. Every edit names the revision that it was made to, so none overwrites a newer one.
import { arr, obj, opt, str } from "@earendil-works/pi-schema";
import { editPlan } from "../../plan/file.ts";
import { planTitle } from "../../plan/folder.ts";
import { mintIds } from "../../plan/ids.ts";
import { MAX_PLAN_BYTES, type Plan, progress } from "../../plan/parse.ts";
import { summarize } from "../../plan/summary.ts";
import type { Board } from "../board.ts";
import { asShown, changesSince, findPlace, planEntries, revisionOf, showPlan } from "../plans.ts";
import { decisionRoutes } from "./decision-routes.ts";
import { type Route, route } from "./route.ts";
import * as schemas from "./schemas.ts";

const { open, revision } = schemas;

/** A browser's text box gives every line a bare line feed. Each line gets back the end that it had. */
function withLineEnds({ text }: Plan, edited: string): string {
	if (!text.includes("\r") || edited.includes("\r")) return edited;
	const lines = [...text.matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g)];
	const alike = Map.groupBy(lines.toReversed(), ([, line]) => line);
	return edited.replace(/([^\n]*)(\n|$)/g, (_all, line: string, end: string) =>
		end ? line + (alike.get(line)?.pop()?.[2] || lines[0]?.[2]) : line,
	);
}

export function planRoutes(board: Board): Route[] {
	const { workspace } = board.runs;
	const edit = async (id: string, shown: string, change: Parameters<typeof editPlan>[2]) => ({
		revision: revisionOf(await editPlan(workspace, findPlace(board, id).file, (now) => change(asShown(now, shown)))),
	});
	return [
		route({
			method: "get",
			path: "/plans",
			summary: "List the project's plans: active, then archived, newest first",
			output: arr(schemas.planSummary),
			handle: () =>
				planEntries(board).map(({ key, path, archived, file, name, plan, error }) => ({
					...{ id: key, path, archived, error },
					...(plan ? { title: planTitle(plan, file), progress: progress(plan) } : { title: name }),
				})),
		}),
		route({
			method: "get",
			path: "/plans/:id",
			summary: "Get a plan with its check results, drift and findings, and note that it was seen",
			output: schemas.plan,
			async handle({ id }) {
				const shown = await showPlan(board, findPlace(board, id));
				const { key, path, archived, file, plan, journal, findings } = shown;
				const summary = summarize(plan, planTitle(plan, file));
				return {
					...{ id: key, path, archived, revision: shown.revision, text: plan.text, ...summary, findings },
					steps: summary.steps.map((step) => ({ ...step, results: journal.steps[step.id ?? ""]?.results ?? [] })),
					verificationResults: journal.verification ?? [],
					drift: journal.drift,
					approval: shown.approval.kind,
					revisions: shown.seen.map((each) => ({ revision: revisionOf(each), at: each.at })),
				};
			},
		}),
		route({
			method: "get",
			path: "/plans/:id/diff",
			summary: "Get the diff from an earlier revision. Ticks and ids are not changes.",
			input: open({ from: opt(str({ description: "One of its `revisions`. Default: the one before this." })) }),
			output: "text/plain",
			handle: async ({ id, input, c }) =>
				c.text(changesSince(await showPlan(board, findPlace(board, id)), input.from).diff),
		}),
		route({
			method: "put",
			path: "/plans/:id",
			summary: "Replace a plan's text",
			input: obj({ revision, text: str() }),
			// JSON spells a line break or a quote with two characters.
			maxBytes: 2 * MAX_PLAN_BYTES,
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input.revision, (plan) => withLineEnds(plan, input.text)),
		}),
		route({
			method: "post",
			path: "/plans/:id/ids",
			summary: "Mint an id for each step that has none",
			input: obj({ revision }),
			output: open({ revision }),
			handle: ({ id, input }) => edit(id, input.revision, (plan) => mintIds(plan)),
		}),
		...decisionRoutes(board),
	];
}
