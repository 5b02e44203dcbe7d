// What the tests of steps that run side by side share.
import { readFileSync } from "node:fs";
import path from "node:path";
import { write } from "../../harness/model.ts";
import { byStep, done, planOfSteps, stepIn } from "../../harness/steps.ts";
import { until } from "../../harness/wait.ts";
import { execute } from "../ways.ts";

export const part = (number) => [write(`part-${number}.txt`, `${number}\n`), done(`Made part ${number}.`)];
export const free = { after: [] };

/** A step that `scripts` leaves out makes its part. */
export async function inParallel(steps, scripts = {}, options = {}) {
	const all = Object.fromEntries(steps.map((_step, index) => [index + 1, part(index + 1)]));
	const run = await execute("in a worktree", byStep({ ...all, ...scripts }), planOfSteps(steps), options);
	const status = () => run.json("status", run.id);
	const file = path.join(run.project.home, ".pi/ultraplan/sessions", run.id, "events.jsonl");
	const events = (type) =>
		readFileSync(file, "utf8")
			.split("\n")
			.slice(0, -1)
			.map((line) => JSON.parse(line))
			.filter((event) => event.type === type);
	const idOf = (step) => events("started")[0].start.revision.ids[step - 1];
	return {
		...run,
		events,
		status,
		requestsOf: (step) => run.model.requests.filter((request) => stepIn(request) === step),
		/** The steps in the order in which their agents first asked the model. */
		started: () => [...new Set(run.model.requests.map(stepIn))],
		asked: (step, times = 1) => until(() => run.model.requests.filter((each) => stepIn(each) === step).length >= times),
		landed: (step) => until(() => events("landed").some(({ lane }) => lane === idOf(step))),
		waits: (step) =>
			until(async () => (await status()).agents.find(({ number, state }) => number === step && state === "waiting")),
		/** The subjects of the branch's commits, oldest first. */
		async commits() {
			const { branch } = (await status()).execResult;
			return run.project.git("log", "--reverse", "--format=%s", `main..${branch}`).trim().split("\n");
		},
	};
}
