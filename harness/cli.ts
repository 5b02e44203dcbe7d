import { execFile, execFileSync } from "node:child_process";
import path from "node:path";
import { onCleanUp } from "./cleanup.ts";
import type { Project } from "./project.ts";

export const PACKAGE = path.resolve(import.meta.dirname, "..");
export const GROUNDWORK = path.join(PACKAGE, "bin", "groundwork.js");

export function buildPackage(): void {
	execFileSync(process.execPath, [path.join(PACKAGE, "scripts", "build.js")], { stdio: "inherit" });
}

export interface RunOptions {
	env?: Record<string, string>;
	cwd?: string;
	input?: string;
}

/** Runs a Node script in the project to its end. */
export function runNode(project: Project, args: string[], { env, cwd = project.root, input }: RunOptions = {}) {
	return new Promise<{ code: number; stdout: string; stderr: string }>((resolve) => {
		const options = { cwd, env: { ...project.env, ...env }, maxBuffer: 1 << 28, timeout: 120_000 };
		const child = execFile(process.execPath, args, options, (_error, stdout, stderr) =>
			resolve({ code: child.exitCode ?? -1, stdout, stderr }),
		);
		child.stdin?.end(input);
		onCleanUp(() => child.kill());
	});
}

/** Runs the built `groundwork` command. */
export function groundwork(project: Project, args: string[], options?: RunOptions) {
	return runNode(project, [GROUNDWORK, ...args], options);
}

/** The command in one project. `json` gives what it prints with `--json`, and throws if that is nothing. */
export function commandsIn(project: Project) {
	const cli = (...args: string[]) => groundwork(project, args);
	const json = async (...args: string[]) => {
		const { stdout, stderr } = await cli(...args, "--json");
		if (!stdout) throw new Error(stderr);
		return JSON.parse(stdout);
	};
	return { cli, json };
}
