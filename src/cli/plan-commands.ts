import type { Command } from "commander";
import type { Step } from "../plan/parse.ts";
import { displayPath } from "../workspace/paths.ts";
import { oneLine } from "../workspace/text.ts";
import { currentWorkspace, examples, print, printJson } from "./output.ts";

async function list({ json, all }: { json?: boolean; all?: boolean }): Promise<void> {
	const [{ listPlans, planTitle }, { progress, openQuestions }] = await Promise.all([
		import("../plan/folder.ts"),
		import("../plan/parse.ts"),
	]);
	const workspace = await currentWorkspace();
	const rows = listPlans(workspace).map(({ file, name, archived, plan, error }) => ({
		name,
		path: displayPath(workspace.root, file),
		archived,
		...(plan
			? { title: planTitle(plan, file), ...progress(plan), openQuestions: openQuestions(plan).length }
			: { error }),
	}));
	if (json) return printJson(rows);
	if (!rows.length)
		return print(
			`No plans in ${displayPath(workspace.root, workspace.planFolder)}. Start one in Pi with /plan <request>.`,
		);
	const shown = all ? rows : rows.slice(0, rows.filter(({ archived }) => !archived).length + 10);
	for (const row of shown) {
		const notes =
			"title" in row
				? [
						row.archived && "archived",
						row.blocked && `${row.blocked} blocked`,
						row.openQuestions && `${row.openQuestions} to answer`,
					]
				: [];
		const note = notes.filter(Boolean).join(", ");
		const [count, title] = "title" in row ? [`${row.done}/${row.total}`, row.title] : ["?", row.error];
		print(`${count.padStart(7)}  ${oneLine(`${title}${note && ` (${note})`}`)}  ${oneLine(row.path)}`);
	}
	if (shown.length < rows.length) print(`… and ${rows.length - shown.length} older archived plans; --all lists them.`);
}

async function show(given: string, { json }: { json?: boolean }): Promise<void> {
	const [{ planTitle, requirePlan }, { readPlan, readSteps }, { summarize }] = await Promise.all([
		import("../plan/folder.ts"),
		import("../plan/file.ts"),
		import("../plan/summary.ts"),
	]);
	const workspace = await currentWorkspace();
	const file = requirePlan(workspace, given, process.cwd());
	const plan = readPlan(workspace, file);
	const summary = summarize(plan, planTitle(plan, file));
	if (json) printJson(summary);
	// A plan with no steps is a failure with a message, in either form.
	readSteps(workspace, file);
	if (json) return;
	const [{ doneLabel, readJournal }, { MARKS }] = await Promise.all([
		import("../execute/journal.ts"),
		import("../plan/edit.ts"),
	]);
	const journal = readJournal(workspace, file);
	const stepLines = (step: Step): (string | undefined)[] => [
		`${step.number}. [${MARKS[step.state]}] ${step.title}${step.state === "done" ? ` (${doneLabel(journal, step)})` : ""}`,
		...step.subtasks.map(({ title, done }) => `   - [${done ? "x" : " "}] ${title}`),
		...step.checks.map((check) => `   $ ${check}`),
		step.blocked && `   Blocked: ${step.blocked}`,
	];
	const lines = [
		`${summary.title} (${summary.progress.done}/${summary.progress.total} done)\n`,
		...plan.steps.flatMap(stepLines),
		summary.verification.length &&
			`\nVerification:\n${summary.verification.map((check) => `   $ ${check}`).join("\n")}`,
		plan.questions.length && "\nQuestions:",
		...plan.questions.map(
			({ id, text, status, decision }) => `   ${id} (${status}) ${text}${decision ? ` → ${decision}` : ""}`,
		),
	];
	print(lines.filter(Boolean).join("\n"));
}

export function addPlanCommands(program: Command): void {
	program
		.command("list")
		.description("List the project's plans with their progress")
		.option("--all", "include every archived plan")
		.option("--json", "print JSON")
		.addHelpText("after", examples("list"))
		.action(list);
	program
		.command("show")
		.description("Show a plan's steps, checks and questions")
		.argument("<plan>", "any Markdown file, a plan's folder or its name")
		.option("--json", "print JSON")
		.addHelpText("after", examples("show rate-limit-login", "show .forge/plan.md --json"))
		.action(show);
}
