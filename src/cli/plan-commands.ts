import type { Command } from "commander";
import { examples } from "./output.ts";

const actions = () => import("./plan-actions.ts");

export function addPlanCommands(program: Command): void {
	program
		.command("list")
		.description("List the project's plans with their progress")
		.option("--all", "include every archived plan")
		.option("--json", "print JSON")
		.addHelpText("after", examples("list"))
		.action(async (options) => (await actions()).list(options));
	program
		.command("show")
		.description("Show a plan's steps, checks and questions")
		.argument("<plan>", "any Markdown file, a plan's folder or its name")
		.option("--json", "print JSON")
		.addHelpText("after", examples("show rate-limit-login", "show .forge/plan.md --json"))
		.action(async (plan, options) => (await actions()).show(plan, options));
}
