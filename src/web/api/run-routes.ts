// Background runs. Paths and shapes are those of the pi-ultraplan package, whose clients call a run a session.
import { arr, bool, int, num, opt, str } from "@earendil-works/pi-schema";
import { HTTPException } from "hono/http-exception";
import { realPath, resolvePath } from "../../workspace/paths.ts";
import type { Board } from "../board.ts";
import { type Route, route } from "./route.ts";
import { execResult, ok, open, run, runStatus, runSummary } from "./schemas.ts";

const PAGE_SIZE = 50;

export const healthRoute: Route = route({
	method: "get",
	path: "/health",
	summary: "Whether the server is up. Needs no token.",
	output: open({ ok: bool(), uptime: num() }),
	handle: () => ({ ok: true, uptime: process.uptime() }),
});

function decision(name: string, summary: string, decide: (id: string) => unknown): Route {
	const handle = async ({ id }: { id: string }): Promise<{ ok: true }> => {
		await decide(id);
		return { ok: true };
	};
	return route({ method: "post", path: `/${name}/:id`, summary, output: ok, handle });
}

export function runRoutes({ runs, pi }: Board): Route[] {
	const { root } = runs.workspace;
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
			handle({ input: { limit = PAGE_SIZE, offset = 0 }, c }) {
				const page = runs.list({ limit, offset });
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
			handle: ({ id }) => runs.get(id),
		}),
		route({
			method: "get",
			path: "/diff/:id",
			summary: "Get what a run's execution has changed so far, as a patch",
			output: "text/plain",
			handle: async ({ id, c }) => c.text(await runs.diff(id)),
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
				return { sessionId: (await runs.start({ prompt, ...(model ? { model } : await pi?.model()) })).sessionId };
			},
		}),
		decision("approve", "Approve the plan at the gate", (id) => runs.approve(id)),
		route({
			method: "post",
			path: "/reject/:id",
			summary: "Reject the plan at the gate. The note informs later runs.",
			input: open({ note: opt(str()) }),
			output: ok,
			handle({ id, input }) {
				runs.reject(id, input.note);
				return { ok: true };
			},
		}),
		decision("stop", "Stop a run", (id) => runs.stop(id)),
		decision("resume", "Go on with an interrupted or failed run, or a stopped execution", (id) => runs.resume(id)),
		route({
			method: "post",
			path: "/execute/:id",
			summary: "Execute an approved run in a worktree. `ok` is false if the work did not get done.",
			input: open({
				openPullRequest: opt(bool()),
				wait: opt(bool({ default: true, description: "Answer only when the execution has ended." })),
			}),
			output: open({ ok: bool(), status: runStatus, result: opt(execResult), error: opt(str()) }),
			async handle({ id, input: { openPullRequest, wait = true }, c }) {
				const started = await runs.execute(id, openPullRequest === undefined ? {} : { openPullRequest });
				if (!wait) return { ok: true, status: started.status };
				// A client that hangs up ends the wait, not the work.
				const { status, execResult: result, error } = await runs.settled(id, undefined, c.req.raw.signal);
				if (status === "failed" && !result) throw new Error(error);
				return { ok: status === "done", status, result, error };
			},
		}),
	];
}
