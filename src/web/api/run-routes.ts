// Background runs. Paths and shapes are those of the pi-ultraplan package, whose clients call a run a session.
import { arr, bool, int, num, opt, type Schema, str } from "@earendil-works/pi-schema";
import { HTTPException } from "hono/http-exception";
import { steerAgent, stopAgent } from "../../service/agents.ts";
import { transcriptsOf } from "../../service/conversations.ts";
import { executeRun, resumeRun } from "../../service/execute.ts";
import { approveRun, rejectRun } from "../../service/gate.ts";
import { discardRun, getRun, listRuns, patchOfRun, settled, startPanel, stopRun } from "../../service/runs.ts";
import type { Service } from "../../service/service.ts";
import { answerRun, retryRun, rewordCommit } from "../../service/steps.ts";
import { MAX_JOBS } from "../../workspace/limits.ts";
import { realPath, resolvePath } from "../../workspace/paths.ts";
import { type Route, route } from "./route.ts";
import { execResult, ok, open, run, runStatus, runSummary, transcript, words } from "./schemas.ts";

const PAGE_SIZE = 50;
const stepNumber = int({ minimum: 1, description: "The number of a step." });

export const healthRoute: Route = route({
	method: "get",
	path: "/health",
	summary: "Whether the server is up. Needs no token.",
	output: open({ ok: bool(), uptime: num() }),
	handle: () => ({ ok: true, uptime: process.uptime() }),
});

export function decision<Input>(
	name: string,
	summary: string,
	input: Schema<Input>,
	decide: (id: string, input: Input) => Promise<unknown>,
): Route {
	return route({
		method: "post",
		path: `/${name}/:id`,
		summary,
		input,
		output: ok,
		async handle(call) {
			await decide(call.id, call.input);
			return { ok: true };
		},
	});
}

export function runRoutes(service: Service): Route[] {
	const { root } = service.workspace;
	return [
		route({
			method: "get",
			path: "/sessions",
			summary: "List the project's runs, newest first. X-Total-Count has their number, and Link the next page.",
			input: open({
				limit: opt(int({ minimum: 1, maximum: 1000, default: PAGE_SIZE })),
				offset: opt(int({ minimum: 0, default: 0 })),
			}),
			output: arr(runSummary),
			async handle({ input: { limit = PAGE_SIZE, offset = 0 }, c }) {
				const page = await listRuns(service, { limit, offset });
				const next = offset + limit;
				c.header("X-Total-Count", String(page.total));
				if (next < page.total) c.header("Link", `</sessions?limit=${limit}&offset=${next}>; rel="next"`);
				return page.runs;
			},
		}),
		route({
			method: "get",
			path: "/session/:id",
			summary: "Get a run, by its id or the end of it",
			output: run,
			handle: ({ id }) => getRun(service, id),
		}),
		route({
			method: "get",
			path: "/diff/:id",
			summary: "Get what a run's execution has changed so far, as a patch",
			output: "text/plain",
			handle: async ({ id, c }) => c.text(await patchOfRun(service, id)),
		}),
		route({
			method: "post",
			path: "/plan",
			summary: "Start a run",
			input: open({
				prompt: str(),
				model: opt(str({ maxLength: 200 })),
				repoRoot: opt(str({ pattern: "^[^\\0]*$", description: "If given, it must be the served project." })),
			}),
			output: open({ sessionId: str() }),
			async handle({ input: { prompt, model, repoRoot = root } }) {
				const asked = resolvePath(root, repoRoot);
				if (asked !== root && realPath(asked) !== root)
					throw new HTTPException(403, { message: `This server plans only for ${root}.` });
				const chosen = model ? { model } : await service.session?.model();
				return { sessionId: (await startPanel(service, { prompt, ...chosen })).sessionId };
			},
		}),
		route({
			method: "get",
			path: "/conversation/:id",
			summary: "Get the stored conversations of a run's agents",
			input: open({ step: opt(int({ minimum: 1, description: "Only that of the step with this number." })) }),
			output: arr(transcript),
			handle: ({ id, input }) => transcriptsOf(service, id, input.step),
		}),
		decision("approve", "Approve the plan at the gate", open({}), (id) => approveRun(service, id)),
		decision(
			"reject",
			"Reject the plan at the gate. The note informs later runs.",
			open({ note: opt(str()) }),
			(id, { note }) => rejectRun(service, id, note),
		),
		decision("stop", "Stop a run, or only the agent of one step", open({ step: opt(stepNumber) }), (id, { step }) =>
			step ? stopAgent(service, id, step) : stopRun(service, id),
		),
		decision(
			"steer",
			"Tell the agent of a step something while it works",
			open({ step: stepNumber, text: words }),
			(id, { step, text }) => steerAgent(service, id, step, text),
		),
		decision(
			"resume",
			"Go on with a run that is interrupted, failed or waiting, or a stopped execution",
			open({}),
			(id) => resumeRun(service, id),
		),
		decision(
			"answer",
			"Tell the agent of a waiting run something, and go on",
			open({ text: words, step: opt(stepNumber) }),
			(id, { text, step }) => answerRun(service, id, text, step),
		),
		decision("retry", "Try a blocked step again", open({ step: opt(stepNumber) }), (id, { step }) =>
			retryRun(service, id, step),
		),
		decision(
			"reword",
			"Replace a commit message that a hook refused, and go on",
			open({ message: words }),
			(id, { message }) => rewordCommit(service, id, message),
		),
		decision("discard", "Set an execution aside, so that its plan can be executed afresh", open({}), (id) =>
			discardRun(service, id),
		),
		route({
			method: "post",
			path: "/execute/:id",
			summary: "Execute an approved run in a worktree. `ok` is false if the work did not get done, or is in doubt.",
			input: open({
				openPullRequest: opt(bool()),
				jobs: opt(int({ minimum: 1, maximum: MAX_JOBS, description: "How many steps may run at once." })),
				steps: opt(str({ maxLength: 2000, description: 'The only steps to do, such as "1-2,5".' })),
				wait: opt(bool({ default: true, description: "Answer only when the execution has ended." })),
			}),
			output: open({ ok: bool(), status: runStatus, result: opt(execResult), error: opt(str()) }),
			async handle({ id, input: { openPullRequest, jobs, steps, wait = true }, c }) {
				const started = await executeRun(service, id, { openPullRequest, jobs, steps });
				if (!wait) return { ok: true, status: started.status };
				// A client that hangs up ends the wait, not the work.
				const { status, execResult: result, error, doubts } = await settled(service, id, undefined, c.req.raw.signal);
				if (status === "failed" && !result) throw new Error(error);
				return { ok: status === "done" && !doubts.length, status, result, error };
			},
		}),
	];
}
