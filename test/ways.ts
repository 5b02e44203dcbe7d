// The three ways to execute a plan, behind one interface. All is seen and decided through the `groundwork` command.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { commandsIn } from "../harness/cli.ts";
import { type Script, type ScriptedModel, startModel } from "../harness/model.ts";
import { startPi, useModel } from "../harness/pi.ts";
import { createProject, type Project } from "../harness/project.ts";
import { until } from "../harness/wait.ts";
import { FILE, PLAN } from "./pi/scene.ts";

export const WAYS = ["in one session", "with a session for each step", "in a worktree"] as const;

interface Options {
	files?: Record<string, string>;
	/** Called once the project is committed, before anything runs. */
	prepare?(project: Project, model: ScriptedModel): void;
	/** For `groundwork execute`. */
	flags?: string[];
}

export async function execute(
	way: (typeof WAYS)[number],
	script: Script,
	plan = PLAN,
	{ files, prepare, flags = [] }: Options = {},
) {
	const project = createProject({ "app.js": "export const app = 1;\n", ...files, [FILE]: plan });
	const model = await startModel(script);
	useModel(project, model);
	prepare?.(project, model);
	const { cli, json } = commandsIn(project);

	const pi = way === "in a worktree" ? undefined : await startPi(project);
	const command = pi ? undefined : cli("execute", "greet", "--yes", ...flags);
	if (pi) {
		pi.type(way === "in one session" ? "/plan:review greet" : "/plan:run checks greet");
		await pi.choose(/Review/, /^Execute/);
	}
	const { id } = await until(async () => (await json("status")).runs[0]);

	/** Waits until nothing is at work on the run, and gives it. */
	const halted = () => json("status", id, "--wait");
	return {
		...{ project, model, pi, command, cli, json, id, halted },
		/** The status and each step's proof or else its state, such as "needs_input: passed, open". */
		async outcome() {
			const { status, steps } = await halted();
			return `${status}: ${steps.map(({ state, proof }) => proof ?? state).join(", ")}`;
		},
		/** A file as the agent left it. */
		async read(name: string) {
			const { execResult } = await json("status", id);
			if (execResult && !execResult.worktree) return project.git("show", `${execResult.branch}:${name}`);
			const file = path.join(execResult?.worktree ?? project.root, name);
			return existsSync(file) ? readFileSync(file, "utf8") : undefined;
		},
		edit: (from: string, to: string) => project.write({ [FILE]: project.read(FILE).replace(from, () => to) }),
	};
}

/** In a command of an agent: the process of its Pi or its worker. In a sandbox, that is one further up. */
export const HOLDER = '$(if [ "$(ps -o comm= -p $PPID)" = bwrap ]; then ps -o ppid= -p $PPID; else echo $PPID; fi)';
