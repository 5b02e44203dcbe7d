// `groundwork list` and `groundwork show`.
import { readPlan, readSteps } from "../plan/file.ts";
import { planTitle, requirePlan } from "../plan/folder.ts";
import { listNumbers } from "../plan/graph.ts";
import { openQuestions, type Plan } from "../plan/parse.ts";
import { summarize } from "../plan/summary.ts";
import { describeOrder } from "../service/order-report.ts";
import { type ListedPlan, type PlanProgress, planProgress, plansWithProgress } from "../service/plans.ts";
import { describeStep } from "../service/report.ts";
import { shortId } from "../service/runs.ts";
import { openService } from "../service/service.ts";
import { displayPath } from "../workspace/paths.ts";
import { oneLine } from "../workspace/text.ts";
import { currentWorkspace, print, printJson } from "./output.ts";

const ARCHIVED_SHOWN = 10;

const currentService = async () => openService(await currentWorkspace(), { via: "cli" });

function describeEntry(root: string, { file, archived, plan, error, progress, branch, isMerged }: ListedPlan): string {
	const questions = plan ? openQuestions(plan).length : 0;
	const notes = [
		archived && "archived",
		progress?.blocked && `${progress.blocked} blocked`,
		questions && `${questions} to answer`,
		branch && (isMerged ? "merged" : `on ${branch}`),
	].filter(Boolean);

	const count = progress ? `${progress.done}/${progress.total}` : "?";
	const title = plan ? planTitle(plan, file) : error;
	const note = plan && notes.length ? ` (${notes.join(", ")})` : "";
	return `${count.padStart(7)}  ${oneLine(`${title}${note}`)}  ${oneLine(displayPath(root, file))}`;
}

export async function list({ json, all }: { json?: boolean; all?: boolean }): Promise<void> {
	const service = await currentService();
	const { root, planFolder } = service.workspace;
	const plans = await plansWithProgress(service);
	if (json) {
		const rows = plans.map(({ file, name, archived, plan, error, progress, branch, isMerged }) => ({
			name,
			path: displayPath(root, file),
			archived,
			...(plan
				? { title: planTitle(plan, file), ...progress, openQuestions: openQuestions(plan).length, branch, isMerged }
				: { error }),
		}));
		return printJson(rows);
	}
	if (!plans.length)
		return print(`No plans in ${displayPath(root, planFolder)}. Start one in Pi with /plan <request>.`);

	const shown = all ? plans : plans.slice(0, plans.filter(({ archived }) => !archived).length + ARCHIVED_SHOWN);
	for (const entry of shown) print(describeEntry(root, entry));
	if (shown.length < plans.length)
		print(`… and ${plans.length - shown.length} older archived plans; --all lists them.`);
}

function describePlan(plan: Plan, title: string, { steps, progress, run, branch, isMerged }: PlanProgress): string {
	const checks = (commands: string[], suggested: string[]): string[] => [
		...commands.map((command) => `   $ ${command}`),
		...suggested.map((command) => `   Suggested, does not run: ${command}`),
	];
	const stepLines = steps.flatMap((step) => {
		const written = plan.steps[step.number - 1];
		const unclear = plan.unclearChecks.filter((check) => check.step === step.number);
		return [
			describeStep(step),
			plan.order.isGiven && `   After: ${listNumbers(step.after) || "none"}`,
			...(written?.subtasks ?? []).map((subtask) => `   - [${subtask.done ? "x" : " "}] ${subtask.title}`),
			...checks(written?.checks ?? [], written?.suggestedChecks ?? []),
			...unclear.map(({ line, text }) => `   Ambiguous check, on line ${line}: ${text}`),
			...step.doubts.map(({ message, isAccepted }) => !isAccepted && `   Doubt: ${message}`),
			step.blocked && `   Blocked: ${step.blocked}`,
		];
	});
	const order = describeOrder(plan);
	const verification = checks(plan.verification.checks, plan.verification.suggested);
	const questions = plan.questions.map(
		({ id, text, status, decision }) => `   ${id} (${status}) ${text}${decision ? ` → ${decision}` : ""}`,
	);
	return [
		`${title} (${progress.done}/${progress.total} done)\n`,
		...stepLines,
		order && `\nOrder: ${order}`,
		...plan.order.problems.map((problem) => `\n! ${problem}`),
		...(verification.length ? ["\nVerification:", ...verification] : []),
		...(questions.length ? ["\nQuestions:", ...questions] : []),
		run && `\nRun ${run.sessionId}: ${run.status}${run.waiting ? `, ${run.waiting.message}` : ""}`,
		branch && !isMerged && `The work is on ${branch}, so the file keeps its boxes.`,
		run &&
			isMerged &&
			`Your branch has the work. \`groundwork merge ${shortId(run.sessionId)}\` ticks and archives the plan.`,
	]
		.filter(Boolean)
		.join("\n");
}

export async function show(given: string, { json }: { json?: boolean }): Promise<void> {
	const service = await currentService();
	const { workspace } = service;
	const file = requirePlan(workspace, given, process.cwd());
	const plan = readPlan(workspace, file);
	const title = planTitle(plan, file);
	const known = await planProgress(service, file, plan);

	if (json) {
		const summary = summarize(plan, title);
		const steps = summary.steps.map((step, index) => {
			const { state, proof, blocked, doubts } = known.steps[index] ?? {};
			return { ...step, state, proof, blocked, doubts };
		});
		const run = known.run && { id: known.run.sessionId, status: known.run.status, branch: known.branch };
		printJson({ ...summary, progress: known.progress, steps, run });
	}
	// A plan with no steps is a failure with a message, in either form.
	readSteps(workspace, file);
	if (!json) print(describePlan(plan, title, known));
}
