// `npm start`: Pi in plan mode with this checkout loaded. With no model configured, or with --demo, the demo instead.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { cleanUp } from "../harness/cleanup.ts";
import { PACKAGE } from "../harness/cli.ts";
import { startModel } from "../harness/model.ts";
import { PI, piArgs, useModel } from "../harness/pi.ts";
import { createProject } from "../harness/project.ts";
import { createScript, FILES } from "./sample.ts";

const args = process.argv.slice(2).filter((arg) => arg !== "--demo");

function hasModel(): boolean {
	const { stdout, stderr } = spawnSync(process.execPath, [PI, "--list-models"], { encoding: "utf8" });
	return /^provider\s+model/m.test(stdout + stderr);
}

async function runPi(extensions: string[], cwd: string, env: NodeJS.ProcessEnv): Promise<void> {
	const pi = spawn(process.execPath, piArgs({ extensions, args: ["--plan", ...args] }), { cwd, env, stdio: "inherit" });
	for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => pi.kill(signal));
	[process.exitCode] = await once(pi, "exit");
}

if (!process.argv.includes("--demo") && hasModel()) {
	await runPi([PACKAGE], process.env.INIT_CWD ?? process.cwd(), process.env);
} else {
	console.error("Groundwork demo: real Pi and the real extension, with a scripted model on a throwaway project.");
	const project = createProject(FILES, { name: "sample" });
	useModel(project, await startModel(createScript(500)), { quietStartup: true });
	const terminal = Object.entries(process.env).filter(([name]) => /^(TERM|COLOR|TMUX|EDITOR|VISUAL)/.test(name));
	const env = { ...Object.fromEntries(terminal), ...project.env };
	await runPi([PACKAGE, path.join(import.meta.dirname, "banner.ts")], project.root, env).finally(cleanUp);
}
