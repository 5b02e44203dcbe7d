// Starting, showing and deciding runs from the command line.
import { readFileSync } from "node:fs";
import { listRuns, readAudit } from "../run/files/queries.ts";
import type { Run } from "../run/run.ts";
import { describeAudit, describePage, describeRun, nextCommands } from "../service/report.ts";
import { Runs } from "../service/runs.ts";
import { formatProblem } from "../workspace/settings.ts";
import { print, printJson, warn } from "./output.ts";

export interface Flags {
	json?: boolean;
	wait?: boolean;
	all?: boolean;
}

export const CLI = { via: "cli" };

export async function currentRuns(): Promise<Runs> {
	const runs = await Runs.open(undefined, CLI);
	for (const problem of runs.workspace.problems) warn(formatProblem(problem));
	return runs;
}

function show(run: Run, { json }: Flags, withPlan: boolean): void {
	if (json) printJson({ id: run.sessionId, ...run });
	else print(describeRun(run, { withPlan }));
	if (!json) for (const next of nextCommands(run)) warn(`→ groundwork ${next}`);
}

/** Shows progress until the run halts, and then the run. Ending the command does not end the run. */
export async function waitFor(runs: Runs, { sessionId, status }: Run, flags: Flags): Promise<void> {
	if (!flags.json) warn(`Following run ${sessionId}. Ctrl+C leaves it at work.`);
	let shown = "";
	const run = await runs.settled(sessionId, (update) => {
		if (update.type !== "progress" || update.detail === shown) return;
		shown = update.detail;
		if (!flags.json) warn(`  ${shown}`);
	});
	show(run, flags, status !== "executing");
	if (["awaiting_approval", "approved", "done"].includes(run.status)) return;
	warn(`groundwork: ${run.error ?? `The run was ${run.status === "killed" ? "stopped" : run.status}.`}`);
	process.exitCode = 1;
}

async function started(runs: Runs, run: Run, flags: Flags): Promise<void> {
	if (flags.wait || run.status === "executing") return waitFor(runs, run, flags);
	if (flags.json) return show(run, flags, false);
	print(run.sessionId);
	for (const next of nextCommands(run)) warn(`→ groundwork ${next}`);
}

export async function plan(prompt: string, flags: Flags & { model?: string; seed?: string }): Promise<void> {
	const runs = await currentRuns();
	const seedPlan = flags.seed && readFileSync(flags.seed, "utf8");
	await started(runs, await runs.start({ prompt, seedPlan, model: flags.model }), flags);
}

export async function resume(id: string, flags: Flags): Promise<void> {
	const runs = await Runs.holding(id, CLI);
	await started(runs, await runs.resume(id), flags);
}

const scope = async ({ all }: Flags): Promise<string | undefined> =>
	all ? undefined : (await currentRuns()).workspace.root;

export async function status(id: string | undefined, flags: Flags & { limit: number }): Promise<void> {
	if (id !== undefined && flags.wait) return waitFor(await Runs.holding(id, CLI), Runs.read(id), flags);
	if (id !== undefined) return show(Runs.read(id), flags, true);
	const page = listRuns(await scope(flags), { limit: flags.limit });
	if (flags.json) printJson({ ...page, runs: page.runs.map((run) => ({ id: run.sessionId, ...run })) });
	else print(describePage(page));
}

export async function decide(id: string, flags: Flags, decision: (runs: Runs) => Run | Promise<Run>): Promise<void> {
	show(await decision(await Runs.holding(id, CLI)), flags, false);
}

export async function audit(limit: number, flags: Flags): Promise<void> {
	const entries = readAudit(await scope(flags), limit);
	if (flags.json) printJson(entries);
	else print(describeAudit(entries));
}
