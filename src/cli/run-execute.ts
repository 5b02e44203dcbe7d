// Executing a run or a plan file, and going on with a run that has halted.
import { createInterface } from "node:readline/promises";
import { approvePlan } from "../plan/approval.ts";
import { locatePlan } from "../plan/folder.ts";
import type { StepProgress } from "../run/run.ts";
import { waiveAndResume } from "../service/checks.ts";
import { chooseSteps } from "../service/choice.ts";
import { executePlan, executeRun, isApprovedFor, resumeRun, targetOfRun } from "../service/execute.ts";
import { describeNeeds, describeOrder, dueSteps } from "../service/order-report.ts";
import { describeFindings, describeVerdict } from "../service/report.ts";
import { type Review, reviewPlan } from "../service/review.ts";
import { openRun } from "../service/runs.ts";
import { type Service, serviceOfRun } from "../service/service.ts";
import { answerRun, retryRun, rewordCommit } from "../service/steps.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { warn } from "./output.ts";
import { CLI, currentService, type Flags, started, waitFor } from "./run-actions.ts";

interface ApprovalFlags extends Flags {
	yes?: boolean;
	note?: string;
}

interface ExecuteFlags extends ApprovalFlags {
	pr?: boolean;
	testCmd?: string;
	jobs?: number;
	steps?: string;
}

/** With `chosen`, only those steps are to run now. */
function describeReview(review: Review, chosen?: number[]): string {
	const { name, approval, steps, checks, verdict, plan } = review;
	const order = describeOrder(plan, dueSteps(steps, chosen));
	const heading = (step: StepProgress): string => {
		const remarks = [describeNeeds(plan, step), chosen && !chosen.includes(step.number) && "not now"].filter(Boolean);
		return `  ${step.number}. ${step.title}${remarks.length ? ` (${remarks.join("; ")})` : ""}`;
	};
	const commands = (step?: number): string[] =>
		checks
			.filter((check) => check.step === step)
			.map(({ command }) => `     $ ${command.replaceAll("\n", "\n       ")}`);
	const changed = [`${name} has changed since it was approved:`, approval.kind === "changed" ? approval.diff : ""];
	const left = steps.filter(({ state }) => state !== "done");
	return [
		...(approval.kind === "changed" ? changed : []),
		`${name} has these steps, and its checks run as you:`,
		...left.flatMap((step) => [heading(step), ...commands(step.number)]),
		...(commands().length ? ["  Verification", ...commands()] : []),
		...(order ? [`Order: ${order}`] : []),
		...(verdict ? describeVerdict(verdict) : []),
		...describeFindings(review).map((finding) => `! ${finding}`),
	].join("\n");
}

async function confirm(question: string): Promise<void> {
	if (!process.stdin.isTTY)
		throw new GroundworkError("invalid", "There is no terminal to ask for approval. Read the checks, then add --yes.");
	const terminal = createInterface({ input: process.stdin, output: process.stderr });
	const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
	terminal.close();
	if (!/^y(es)?$/i.test(answer.trim())) throw new GroundworkError("invalid", "Not approved, so nothing was executed.");
}

/** Shows the plan and has the user approve it, unless `obstacle` would refuse what they approve it for. */
async function askApproval(
	service: Service,
	file: string,
	obstacle: keyof Review["obstacles"],
	{ yes, note, steps }: ExecuteFlags,
): Promise<void> {
	const review = await reviewPlan(service, file);
	const refusal = review.obstacles[obstacle];
	if (refusal) throw new GroundworkError("conflict", `${review.name}: ${refusal}`);

	warn(describeReview(review, steps === undefined ? undefined : chooseSteps(review.plan, steps, review.steps)));
	if (!yes) await confirm(obstacle === "worktree" ? "Execute it in a worktree?" : "Go on with it?");
	await approvePlan(service.workspace, file, review.plan, { notes: note ? [note] : [], withoutIds: true });
}

/** A run whose plan has changed needs approval again, as does one that is given a note. */
async function approveIfChanged(
	service: Service,
	id: string,
	obstacle: keyof Review["obstacles"],
	flags: ApprovalFlags,
): Promise<void> {
	const target = await targetOfRun(service, await openRun(service, id));
	const isApproved = isApprovedFor(service, target);
	if (target.file && (!isApproved || flags.note))
		await askApproval(service, target.file, obstacle, { ...flags, yes: flags.yes || isApproved });
}

export async function execute(target: string, flags: ExecuteFlags): Promise<void> {
	const options = { openPullRequest: flags.pr, testCmd: flags.testCmd, jobs: flags.jobs, steps: flags.steps };
	const here = await currentService();
	const file = locatePlan(here.workspace, target, process.cwd());
	if (file) {
		await askApproval(here, file, "worktree", flags);
		return waitFor(here, await executePlan(here, file, options), flags);
	}

	if (/[^\da-z-]/.test(target)) throw new GroundworkError("not-found", `There is no plan file or run "${target}".`);
	const service = await serviceOfRun(target, CLI);
	await approveIfChanged(service, target, "worktree", flags);
	await waitFor(service, await executeRun(service, target, options), flags);
}

/** The service of the run's project, once the run's plan is approved as it stands. */
async function readyToGoOn(id: string, flags: ApprovalFlags): Promise<Service> {
	const service = await serviceOfRun(id, CLI);
	const { state, status } = await openRun(service, id);
	if (state.execution && status !== "done" && status !== "executing")
		await approveIfChanged(service, id, "approve", flags);
	return service;
}

export async function resume(id: string, flags: ApprovalFlags & { jobs?: number }): Promise<void> {
	const service = await readyToGoOn(id, flags);
	await started(service, await resumeRun(service, id, { jobs: flags.jobs }), flags);
}

export async function retry(id: string, step: number | undefined, flags: ApprovalFlags): Promise<void> {
	const service = await readyToGoOn(id, flags);
	await started(service, await retryRun(service, id, step), flags);
}

export async function answer(id: string, text: string, flags: ApprovalFlags & { step?: number }): Promise<void> {
	const service = await readyToGoOn(id, flags);
	await started(service, await answerRun(service, id, text, flags.step), flags);
}

export async function waive(id: string, step: number | undefined, flags: ApprovalFlags): Promise<void> {
	const service = await readyToGoOn(id, flags);
	await started(service, await waiveAndResume(service, id, step), flags);
}

export async function reword(id: string, message: string, flags: ApprovalFlags): Promise<void> {
	const service = await readyToGoOn(id, flags);
	await started(service, await rewordCommit(service, id, message), flags);
}
