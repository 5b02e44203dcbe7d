// The commands of background runs. Their work is in the `run-*` files, imported on use.
import { type Command, InvalidArgumentError } from "commander";
import { examples } from "./output.ts";

const actions = () => import("./run-actions.ts");

function wholeNumber(text: string): number {
	if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
	return Number(text);
}

export function addRunCommands(program: Command): void {
	const command = (usage: string, description: string, ...lines: string[]): Command =>
		program
			.command(usage)
			.description(description)
			.option("--json", "print JSON")
			.addHelpText("after", examples(...lines));

	command("plan <prompt...>", "plan in the background with a panel of models", 'plan "Rate-limit login" --wait')
		.option("--wait", "show progress, and print the plan at the gate")
		.option("--model <name>", "the model to plan with")
		.option("--seed <file>", "a draft plan to refine")
		.action(async (words, options) => (await actions()).plan(words.join(" "), options));

	command("status [id]", "list this project's runs, or show one", "status", "status 3f9a --wait")
		.option("--wait", "follow the run until it halts")
		.option("--all", "list the runs of every project")
		.option("--limit <n>", "how many runs to list", wholeNumber, 20)
		.action(async (id, options) => (await actions()).status(id, options));

	command("approve <id>", "approve a run's plan, and put it in the plan folder", "approve 3f9a").action(
		async (id, options) => (await actions()).decide(id, options, (runs) => runs.approve(id)),
	);

	command(
		"reject <id> [note...]",
		"reject a run's plan; later runs learn from the note",
		'reject 3f9a "No Redis"',
	).action(async (id, note, options) =>
		(await actions()).decide(id, options, (runs) => runs.reject(id, note.join(" "))),
	);

	command("stop <id>", "stop a run", "stop 3f9a").action(async (id, options) =>
		(await actions()).decide(id, options, (runs) => runs.stop(id)),
	);

	command("resume <id>", "go on with an interrupted or failed run", "resume 3f9a --wait")
		.option("--wait", "follow planning to the gate; an execution is always followed")
		.action(async (id, options) => (await actions()).resume(id, options));

	command(
		"execute <id-or-plan>",
		"execute an approved run or a plan file in a git worktree",
		"execute 3f9a --pr",
		"execute docs/plan/rate-limit-login --yes",
	)
		.option("-y, --yes", "approve a plan file and its checks without being asked")
		.option("--pr", "push and open a pull request with gh, if all checks pass")
		.option("--test-cmd <command>", "one more check, run after the plan's own")
		.action(async (target, options) => (await import("./run-execute.ts")).execute(target, options));

	command("eval <file>", "have a judge score the panel's plans for a list of tasks", "eval tasks.json --baseline")
		.option("--baseline", "also score one plain planner")
		.option("--model <name>", "the model to plan with")
		.action(async (file, options) => (await import("./run-eval.ts")).evaluate(file, options));

	command("audit", "list the latest decisions on this project's runs", "audit 50")
		.argument("[n]", "how many to list", wholeNumber, 20)
		.option("--all", "list those of every project")
		.action(async (limit, options) => (await actions()).audit(limit, options));
}
