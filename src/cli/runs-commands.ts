// The commands of background runs. Their work is in the `run-*` files, imported on use.
import { type Command, InvalidArgumentError } from "commander";
import { MAX_JOBS } from "../workspace/limits.ts";
import { examples } from "./output.ts";

const actions = () => import("./run-actions.ts");
const executions = () => import("./run-execute.ts");
const handOffs = () => import("./run-handoff.ts");

const APPROVE_CHANGES = "approve a plan that has changed, without being asked";

function wholeNumber(text: string): number {
	if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number above 0.");
	return Number(text);
}

function jobCount(text: string): number {
	if (wholeNumber(text) > MAX_JOBS) throw new InvalidArgumentError(`At most ${MAX_JOBS} steps can run at once.`);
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
		async (id, options) => (await actions()).decide("approve", id, options),
	);

	command(
		"reject <id> [note...]",
		"reject a run's plan; later runs learn from the note",
		'reject 3f9a "No Redis"',
	).action(async (id, note, options) => (await actions()).decide("reject", id, options, note.join(" ")));

	command("stop <id>", "stop a run, or one of its agents", "stop 3f9a", "stop 3f9a 2")
		.argument("[step]", "only this step's agent; the others go on", wholeNumber)
		.action(async (id, step, options) =>
			step ? (await actions()).stopStep(id, step, options) : (await actions()).decide("stop", id, options),
		);

	command("steer <id>", "tell an agent something while it works", 'steer 3f9a 2 "Use the existing cache"')
		.argument("<step>", "the step that it works on", wholeNumber)
		.argument("<text...>")
		.action(async (id, step, words, options) => (await actions()).steer(id, step, words.join(" "), options));

	command("resume <id>", "go on with a run that waits, was interrupted or failed", "resume 3f9a --wait")
		.option("--wait", "follow planning to the gate; an execution is always followed")
		.option("-j, --jobs <n>", "how many steps may run at once from now on", jobCount)
		.option("-y, --yes", APPROVE_CHANGES)
		.action(async (id, options) => (await executions()).resume(id, options));

	command("answer <id> <text...>", "tell the agent of a waiting run something, and go on", 'answer 3f9a "Per account"')
		.option("--step <n>", "which step's agent, if several wait", wholeNumber)
		.option("-y, --yes", APPROVE_CHANGES)
		.action(async (id, words, options) => (await executions()).answer(id, words.join(" "), options));

	command("retry <id>", "try a run's blocked step again", "retry 3f9a", "retry 3f9a 2")
		.argument("[step]", "only this step, also one that you blocked yourself", wholeNumber)
		.option("-y, --yes", APPROVE_CHANGES)
		.action(async (id, step, options) => (await executions()).retry(id, step, options));

	command(
		"waive <id>",
		"set aside the failing check that a run has stopped at, and go on",
		"waive 3f9a",
		"waive 3f9a 2",
	)
		.argument("[step]", "waive this step's checks instead", wholeNumber)
		.option("-y, --yes", APPROVE_CHANGES)
		.action(async (id, step, options) => (await executions()).waive(id, step, options));

	command(
		"checks <plan>",
		"list a plan's checks, with their latest results and output",
		"checks rate-limit-login --try",
	)
		.option("--try", "run them now; until the plan is executed, in a copy of the project")
		.action(async (plan, options) => (await handOffs()).checks(plan, options));

	command("handoff <id>", "print a run's report and its whole diff", "handoff 3f9a", "handoff 3f9a --review")
		.option("--unfold", "print lock files and generated files too")
		.option("--review", "have a model compare the diff with the plan, and the agent answer")
		.action(async (id, options) => (await handOffs()).handOff(id, options));

	command(
		"comment <id> <text...>",
		"ask for more work on a finished run",
		'comment 3f9a --on src/limiter.ts:12 "Name it"',
	)
		.option("--on <file:line>", "the file, or the line of it, that the comment is about")
		.action(async (id, words, options) => (await handOffs()).comment(id, words.join(" "), options));

	command("accept <id>", "accept a run's doubts, once you have looked at them", "accept 3f9a").action(
		async (id, options) => (await handOffs()).accept(id, options),
	);

	command("commit <id>", "commit what a finished run changed in your checkout", 'commit 3f9a -m "Rate-limit login"')
		.option("-m, --message <text>", "in place of the message that handoff shows")
		.option("--all", "also the files that changed while a command of the agent ran, which may be yours")
		.action(async (id, options) => (await handOffs()).commit(id, options));

	command("merge <id>", "bring a run's work into your branch, and tick and archive its plan", "merge 3f9a").action(
		async (id, options) => (await handOffs()).merge(id, options),
	);

	command(
		"reword <id> <message>",
		"replace a commit message that a hook refused, and go on",
		'reword 3f9a "APP-12 {title}"',
	)
		.option("-y, --yes", APPROVE_CHANGES)
		.action(async (id, message, options) => (await executions()).reword(id, message, options));

	command("discard <id>", "set an execution aside, so that its plan can be executed afresh", "discard 3f9a").action(
		async (id, options) => (await actions()).decide("discard", id, options),
	);

	command("conversation <id>", "print what a run's agents were told, said and did", "conversation 3f9a 2")
		.argument("[step]", "only this step's", wholeNumber)
		.action(async (id, step, options) => (await actions()).conversation(id, step, options));

	command(
		"execute <id-or-plan>",
		"execute an approved run or a plan file in a git worktree",
		"execute 3f9a --pr",
		"execute docs/plan/rate-limit-login --yes",
		"execute rate-limit-login --steps 1-2 --jobs 2",
	)
		.option("-j, --jobs <n>", "how many steps may run at once, where After: lines allow it (default: 4)", jobCount)
		.option("--steps <list>", "only these steps, such as 1-2,5")
		.option("-y, --yes", "approve a plan file and its checks without being asked")
		.option("--note <text>", "something that every step's agent is told; it is written into the plan")
		.option("--pr", "push and open a pull request with gh: a draft if there is a doubt, or no check")
		.option("--test-cmd <command>", "one more check, run after the plan's own")
		.action(async (target, options) => (await executions()).execute(target, options));

	command("eval <file>", "have a judge score the panel's plans for a list of tasks", "eval tasks.json --baseline")
		.option("--baseline", "also score one plain planner")
		.option("--model <name>", "the model to plan with")
		.action(async (file, options) => (await import("./run-eval.ts")).evaluate(file, options));

	command("prune", "free the snapshots and worktrees that no work depends on", "prune --dry-run", "prune")
		.option("-n, --dry-run", "only show what is stored, and what would go")
		.action(async (options) => (await import("./prune.ts")).pruneProject(options));

	command("audit", "list the latest decisions on this project's runs", "audit 50")
		.argument("[n]", "how many to list", wholeNumber, 20)
		.option("--all", "list those of every project")
		.action(async (limit, options) => (await actions()).audit(limit, options));
}
