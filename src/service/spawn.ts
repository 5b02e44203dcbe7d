// Starts the detached process that does a run's work. Planning against an endpoint needs only Node. Pi's models and
// Pi's agent need Pi, whose packages may exist nowhere but inside it, so then the worker is Pi with one more extension.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import type { Config } from "../run/config.ts";
import { sessionFolder } from "../run/files/locations.ts";
import { errorsFile } from "../run/files/log.ts";
import type { RunLog } from "../run/store.ts";
import { describeError, GroundworkError } from "../workspace/errors.ts";
import { agentFolder, PACKAGE_ROOT, pathFolders } from "../workspace/paths.ts";
import { markProcess } from "../workspace/processes.ts";

export type Command = [program: string, ...args: string[]];

export const WORKER_COMMAND = "groundwork-worker";

const here = fileURLToPath(import.meta.url);
const [tree, extension] = here.endsWith(".ts") ? ["src", ".ts"] : ["dist", ".js"];
const entry = (name: string): string => path.join(PACKAGE_ROOT, tree, "worker", name + extension);

/** The Pi that was installed with this package, else the one on the PATH. On Windows that is `pi.cmd`, beside its package. */
function installedPi(): Command {
	const besidePrograms =
		process.platform === "win32" ? pathFolders().map((each) => path.join(each, "node_modules")) : [];
	const manifest = [...(createRequire(here).resolve.paths("pi") ?? []), ...besidePrograms]
		.map((folder) => path.join(folder, "@earendil-works", "pi-coding-agent", "package.json"))
		.find(existsSync);
	if (!manifest) return ["pi"];
	return [process.execPath, path.resolve(manifest, "..", JSON.parse(readFileSync(manifest, "utf8")).bin.pi)];
}

function workerCommand({ id, state }: RunLog, config: Config, pi?: Command): Command {
	const attempt = String(state.attempt);
	if (config.endpoint && !state.execution && !pi) return [process.execPath, entry("node-entry"), id, attempt];
	const quiet = ["--no-session", "--no-mcp", "--no-skills", "--no-prompt-templates", "--no-themes"];
	return [...(pi ?? installedPi()), ...quiet, "-e", entry("pi-entry"), "-p", `/${WORKER_COMMAND} ${id} ${attempt}`];
}

/** `pi` is the command that starts Pi again, for a caller that runs inside it. */
export async function spawnWorker(
	log: RunLog,
	{ cwd, config, pi }: { cwd: string; config: Config; pi?: Command },
): Promise<void> {
	const { attempt } = log.state;
	const [program, ...args] = workerCommand(log, config, pi);
	const errors = openSync(errorsFile(log.folder), "w", 0o600);
	try {
		// The worker starts in another folder, where a relative path would mean something else.
		const env = {
			...process.env,
			PI_SESSION_DIR: sessionFolder(),
			PI_CODING_AGENT_DIR: agentFolder(),
			GROUNDWORK_TOKEN: undefined,
		};
		const options = { cwd, env, detached: true, windowsHide: true };
		const child = spawn(program, args, { ...options, stdio: ["ignore", "ignore", errors] });
		await once(child, "spawn");
		child.unref();
		await log.append({ type: "spawned", attempt, process: markProcess(child.pid) });
	} catch (cause) {
		const error = `Could not start ${program} in ${cwd}: ${describeError(cause)}`;
		await log.append({ type: "failed", attempt, error });
		throw new GroundworkError("invalid", error);
	} finally {
		closeSync(errors);
	}
}
