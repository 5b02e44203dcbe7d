// What follows from approval: the run's plan becomes an ordinary plan file, and only approved text is executed.
import { existsSync } from "node:fs";
import path from "node:path";
import { startingCommit } from "../checkout/worktree.ts";
import { requireUnheld } from "../execute/journal.ts";
import { planStore, readPlan, readSteps } from "../plan/file.ts";
import { createPlan, listPlans, planName, planPaths } from "../plan/folder.ts";
import { isRevision } from "../plan/match.ts";
import { openQuestions, type Plan, parsePlan } from "../plan/parse.ts";
import { approvalOf, approvePlan } from "../plan/revisions.ts";
import { planTerms } from "../plan/terms.ts";
import { type Config, readConfig } from "../run/config.ts";
import { shortId } from "../run/files/locations.ts";
import type { RunLog } from "../run/files/log.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { displayPath, resolvePath } from "../workspace/paths.ts";
import { readRecord, writeAtomic, writeRecord } from "../workspace/records.ts";
import { count } from "../workspace/text.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Why the verdict on a run's plan bars its execution, if it does. */
export function unsoundness(verdict: string | undefined, { allowUnsound }: Config): string | undefined {
	if (verdict === "sound" || allowUnsound) return undefined;
	return `its plan is ${verdict}. Set PI_ALLOW_UNSOUND_EXEC=1 to execute it anyway.`;
}

/** The panel's verdict stays with the plan file, for as long as that asks for the same work. */
const verdictFile = (workspace: Workspace, file: string): string =>
	path.join(planStore(workspace, file), "verdict.json");

/** Gives an approved run's plan file, making it and its exported copy if a crash or a full disk came between. */
export async function keepPlan(workspace: Workspace, log: RunLog, config: Config, by: string): Promise<string> {
	const { run } = log.state;
	const text = run.plan?.text ?? "";
	let file = run.planFile;
	if (!file) {
		try {
			if (!existsSync(workspace.root)) throw new Error(`the project's folder, ${workspace.root}, is gone.`);
			file = createPlan(workspace, text);
		} catch (error) {
			const id = shortId(log.id);
			const advice = `\`groundwork status ${id}\` shows it, and executing it tries again.`;
			throw new GroundworkError(
				"invalid",
				`Run ${id} is approved, but its plan is not saved: ${describeError(error)} ${advice}`,
			);
		}
		log.append({ type: "saved", by, planFile: file });
		const plan = readPlan(workspace, file);
		const verdict = run.verification?.verdict;
		writeRecord(verdictFile(workspace, file), { version: 1, terms: terms(plan), verdict });
		if (openQuestions(plan).length === 0 && !unsoundness(verdict, config)) await approvePlan(workspace, file, plan);
	}
	if (run.exportFile) return file;
	const exportFile = path.join(
		resolvePath(process.cwd(), config.exportFolder),
		`${planName(file)}-${shortId(log.id)}.md`,
	);
	try {
		writeAtomic(exportFile, text);
		log.append({ type: "saved", by, exportFile });
	} catch (error) {
		log.append({ type: "saved", by, warning: `The plan was not exported (PI_PLAN_DIR): ${describeError(error)}` });
	}
	return file;
}

/** Throws unless `text`, the content of `file`, can go to a worktree. */
export async function checkExecutable(
	workspace: Workspace,
	file: string,
	text: string,
	{ isUnderWay = false } = {},
): Promise<Plan> {
	const plan = parsePlan(text);
	const name = displayPath(workspace.root, file);
	const open = openQuestions(plan).length;
	if (open > 0) {
		const advice = `Answer with \`/plan ${name}\` in Pi, or tick and answer them in the file.`;
		throw new GroundworkError("conflict", `${name} has ${count(open, "open question")}. ${advice}`);
	}
	if (plan.steps.every(({ state }) => state === "done"))
		throw new GroundworkError("invalid", `${name} has no step left to do.`);
	const judged = readRecord(verdictFile(workspace, file), { version: 1, terms: "", verdict: "" });
	const objection = !isUnderWay && judged.terms === terms(plan) && unsoundness(judged.verdict, readConfig());
	if (objection) throw new GroundworkError("conflict", `${name} comes from a background run, and ${objection}`);
	requireUnheld(workspace, file);
	await startingCommit(workspace.root);
	return plan;
}

function terms(plan: Plan): string {
	return JSON.stringify([planTerms(plan), [...plan.steps, plan.verification].map(({ checks }) => checks)]);
}

/** A run's plan file, if that now asks for other work than a person has approved. */
export function revisedPlan(workspace: Workspace, { state: { run, execution } }: RunLog): Plan | undefined {
	const file = run.planFile;
	if (!file || !existsSync(file)) return undefined;
	const plan = readSteps(workspace, file);
	const isSame = terms(plan) === terms(parsePlan(execution?.text ?? run.plan?.text ?? ""));
	return isSame || approvalOf(workspace, file, plan).kind === "approved" ? undefined : plan;
}

/** The text to execute for a run: its plan file, as long as that asks for what a person approved. */
export async function approvedText(workspace: Workspace, log: RunLog, config: Config, by: string): Promise<string> {
	const { run, execution } = log.state;
	const id = shortId(log.id);
	const refusal = (reason: string) => new GroundworkError("conflict", `Cannot execute run ${id}: ${reason}`);
	if (!execution && run.status !== "approved")
		throw refusal(`it is not approved, but ${log.status.replace("_", " ")}.`);
	const objection = !execution && unsoundness(run.verification?.verdict, config);
	if (objection) throw refusal(objection);
	const file = execution && run.planFile ? run.planFile : await keepPlan(workspace, log, config, by);
	const name = displayPath(workspace.root, file);
	if (revisedPlan(workspace, log))
		throw refusal(`${name} has changed since it was approved. \`groundwork execute ${id}\` shows it and asks again.`);
	const approved = parsePlan(execution?.text ?? run.plan?.text ?? "");
	const plan = existsSync(file) ? readSteps(workspace, file) : approved;
	const namesakes = planPaths(workspace).filter(
		(each) => each.archived && planName(each.file).startsWith(planName(file)),
	);
	const archived =
		plan === approved && listPlans(workspace, namesakes).find((each) => each.plan && isRevision(plan, each.plan));
	if (archived)
		throw refusal(`its plan was finished or rejected, and is in ${displayPath(workspace.root, archived.file)}.`);
	return (await checkExecutable(workspace, file, plan.text, { isUnderWay: !!execution })).text;
}
