// Starting, showing and deciding runs from the command line.
import { readFileSync } from "node:fs";
import type { Run } from "../run/run.ts";
import type { HandOff } from "../service/handoff.ts";
import { stepsOfRun, summarizeRun } from "../service/plans.ts";
import { describeAudit, describeFindings, describePage, describeRun, nextCommands } from "../service/report.ts";
import {
	auditRuns,
	discardRun,
	getRun,
	listRuns,
	openRun,
	settled,
	startPanel,
	stopRun,
	underWay,
} from "../service/runs.ts";
import { type Service, serviceIn, serviceOfRun } from "../service/service.ts";
import { formatProblem } from "../workspace/settings.ts";
import { count } from "../workspace/text.ts";
import { LiveRun } from "./live-run.ts";
import { print, printJson, warn } from "./output.ts";

export interface Flags {
	json?: boolean;
	wait?: boolean;
	all?: boolean;
}

export const CLI = { via: "cli" };

const EXIT_WITH_DOUBTS = 3;
const LOOK_MS = 250;

export async function currentService(): Promise<Service> {
	const service = await serviceIn(undefined, CLI);
	for (const problem of service.workspace.problems) warn(formatProblem(problem));
	return service;
}

/** A finished execution is shown with its hand-off. */
async function handOffIfDone(service: Service, { way, status, sessionId }: Run): Promise<HandOff | undefined> {
	return way && status === "done" ? (await import("../service/handoff.ts")).handOffOf(service, sessionId) : undefined;
}

export async function show(
	service: Service,
	run: Run,
	{ json }: Flags,
	options: { withPlan?: boolean; handOff?: HandOff; unfold?: boolean } = {},
): Promise<void> {
	const { withPlan = false, handOff = await handOffIfDone(service, run) } = options;
	const isAtGate = run.status === "awaiting_approval";
	const review = isAtGate ? await (await import("../service/review.ts")).reviewGate(service, run.sessionId) : undefined;
	const files = handOff?.files?.map((file) => (file.folded && !options.unfold ? { ...file, lines: [] } : file));
	if (json)
		return printJson({ id: run.sessionId, ...run, ...handOff, ...(files && { files }), findings: review?.findings });

	const report = handOff && (await import("../service/handoff-report.ts")).describeHandOff(handOff);
	print(describeRun(run, { withPlan, report }));
	for (const finding of review ? describeFindings(review) : []) print(`! ${finding}`);
	for (const next of options.handOff ? [] : nextCommands(run)) warn(`→ ${next}`);
}

/** Shows what the run is doing until it halts, and gives it then. */
async function follow(service: Service, id: string): Promise<Run> {
	warn(`Following run ${id}. Ctrl+C leaves it at work.`);
	const live = new LiveRun();
	const log = await openRun(service, id);
	const look = async (): Promise<void> => {
		await log.refresh();
		live.show({ ...summarizeRun(service, log), steps: stepsOfRun(log) });
	};
	const timer = setInterval(() => look().catch(() => {}), LOOK_MS);

	let shown = "";
	try {
		return await settled(service, id, (update) => {
			if (update.type !== "progress" || update.detail === shown || update.detail === "executing") return;
			shown = update.detail;
			live.print(`  ${shown}`);
		});
	} finally {
		clearInterval(timer);
		live.erase();
	}
}

/** Shows progress until the run halts, and then the run. Ending the command does not end the run. */
export async function waitFor(service: Service, { sessionId }: Run, flags: Flags): Promise<void> {
	const run = await (flags.json ? settled(service, sessionId) : follow(service, sessionId));
	await show(service, run, flags, { withPlan: true });

	const hasDoneItsPart = run.waiting?.kind === "chosen-done";
	if ((run.status === "done" || hasDoneItsPart) && run.doubts.length) {
		warn(
			`groundwork: The ${hasDoneItsPart ? "chosen steps are" : "plan is"} complete, with ${count(run.doubts.length, "doubt")} for you to look at.`,
		);
		process.exitCode = EXIT_WITH_DOUBTS;
	}
	if (["awaiting_approval", "approved", "done"].includes(run.status) || hasDoneItsPart) return;
	const reason = run.waiting ? `The run is paused: ${run.waiting.message}` : run.error;
	warn(`groundwork: ${reason ?? `The run was ${run.status === "killed" ? "stopped" : run.status}.`}`);
	process.exitCode = 1;
}

/** An execution is always followed, and a panel on request. */
export async function started(service: Service, run: Run, flags: Flags): Promise<void> {
	if (flags.wait || run.way) return waitFor(service, run, flags);
	if (flags.json) return show(service, run, flags);
	print(run.sessionId);
	for (const next of nextCommands(run)) warn(`→ ${next}`);
}

export async function plan(prompt: string, flags: Flags & { model?: string; seed?: string }): Promise<void> {
	const service = await currentService();
	const seedPlan = flags.seed && readFileSync(flags.seed, "utf8");
	const run = await startPanel(service, { prompt, seedPlan, model: flags.model });
	await started(service, flags.wait ? run : await underWay(service, run), flags);
}

export async function status(id: string | undefined, flags: Flags & { limit: number }): Promise<void> {
	if (id !== undefined) {
		const service = await serviceOfRun(id, CLI);
		const run = await getRun(service, id);
		return flags.wait ? waitFor(service, run, flags) : show(service, run, flags, { withPlan: true });
	}
	const page = await listRuns(await currentService(), { limit: flags.limit, all: flags.all });
	if (flags.json) printJson({ ...page, runs: page.runs.map((run) => ({ id: run.sessionId, ...run })) });
	else print(describePage(page));
}

const DECISIONS = {
	approve: async (service: Service, id: string) => (await import("../service/gate.ts")).approveRun(service, id),
	reject: async (service: Service, id: string, note?: string) =>
		(await import("../service/gate.ts")).rejectRun(service, id, note),
	stop: stopRun,
	discard: discardRun,
};

export async function decide(decision: keyof typeof DECISIONS, id: string, flags: Flags, note?: string): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	await show(service, await DECISIONS[decision](service, id, note), flags);
}

export async function stopStep(id: string, step: number, flags: Flags): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	await show(service, await (await import("../service/agents.ts")).stopAgent(service, id, step), flags);
}

export async function steer(id: string, step: number, text: string, flags: Flags): Promise<void> {
	const service = await serviceOfRun(id, CLI);
	await show(service, await (await import("../service/agents.ts")).steerAgent(service, id, step, text), flags);
}

export async function audit(limit: number, flags: Flags): Promise<void> {
	const entries = await auditRuns(await currentService(), limit, flags.all);
	if (flags.json) printJson(entries);
	else print(describeAudit(entries));
}

export async function conversation(id: string, step: number | undefined, flags: Flags): Promise<void> {
	const { describeTranscripts, transcriptsOf } = await import("../service/conversations.ts");
	const transcripts = await transcriptsOf(await serviceOfRun(id, CLI), id, step);
	if (flags.json) printJson(transcripts);
	else print(describeTranscripts(transcripts));
}
