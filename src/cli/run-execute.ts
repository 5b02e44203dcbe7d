// `groundwork execute`, for a run or a plan file.
import { createInterface } from "node:readline/promises";
import { readSteps } from "../plan/file.ts";
import { locatePlan } from "../plan/folder.ts";
import type { Plan } from "../plan/parse.ts";
import { approvePlan } from "../plan/revisions.ts";
import { Runs } from "../service/runs.ts";
import { checkExecutable } from "../ultra/approval.ts";
import { GroundworkError } from "../workspace/errors.ts";
import { displayPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { warn } from "./output.ts";
import { CLI, currentRuns, type Flags, waitFor } from "./run-actions.ts";

interface ExecuteFlags extends Flags {
	yes?: boolean;
	pr?: boolean;
	testCmd?: string;
}

function describeChecks({ steps, verification }: Plan): string {
	const commands = (checks: string[]): string[] =>
		checks.map((check) => `     $ ${check.replaceAll("\n", "\n       ")}`);
	return [
		...steps
			.filter(({ state }) => state !== "done")
			.flatMap(({ number, title, checks }) => [
				`  ${number}. ${title}${checks.length ? "" : " (no check)"}`,
				...commands(checks),
			]),
		...(verification.checks.length > 0 ? ["  Verification", ...commands(verification.checks)] : []),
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

async function askApproval(
	{ root }: Workspace,
	file: string,
	plan: Plan,
	{ yes }: ExecuteFlags,
	news = "has",
): Promise<void> {
	warn(`${displayPath(root, file)} ${news} these steps, and its checks run as you:\n${describeChecks(plan)}`);
	if (!yes) await confirm("Execute it in a worktree?");
}

export async function execute(target: string, flags: ExecuteFlags): Promise<void> {
	const options = { ...(flags.pr && { openPullRequest: true }), ...(flags.testCmd && { testCmd: flags.testCmd }) };
	const here = await currentRuns();
	const file = locatePlan(here.workspace, target, process.cwd());
	if (!file) {
		if (/[^\da-z-]/.test(target)) throw new GroundworkError("not-found", `There is no plan file or run "${target}".`);
		const runs = await Runs.holding(target, CLI);
		const [revised, { planFile }] = [await runs.revisedPlan(target), runs.get(target)];
		if (revised && planFile) {
			await askApproval(runs.workspace, planFile, revised, flags, "has changed since it was approved. It now has");
			await approvePlan(runs.workspace, planFile, revised);
		}
		return waitFor(runs, await runs.execute(target, options), flags);
	}
	const plan = await checkExecutable(here.workspace, file, readSteps(here.workspace, file).text);
	await askApproval(here.workspace, file, plan, flags);
	await waitFor(here, await here.executeFile(file, plan.text, options), flags);
}
