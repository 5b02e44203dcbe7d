// Prepares a proven read to run outside the sandbox, where a repo's configuration could make it do more than read.
import path from "node:path";
import { PACKAGE_ROOT, shellPath } from "../workspace/paths.ts";
import { TOKEN_VARIABLE } from "./environments.ts";
import { quote } from "./shell/words.ts";

const ENVIRONMENT = [
	`PATH=${quote(shellPath(path.join(PACKAGE_ROOT, "src", "guard", "bin")))}:"$PATH"`,
	// A project's .npmrc can move the cache into the project, and name the program to run as git.
	'npm_config_cache="$HOME/.npm" npm_config_logs_dir="$HOME/.npm/_logs" npm_config_logs_max=0 npm_config_git=git',
	"npm_config_update_notifier=false YARN_IGNORE_PATH=1 COREPACK_ENABLE_AUTO_PIN=0 GOTOOLCHAIN=local",
	"PYTHONSAFEPATH=1 PYTHONDONTWRITEBYTECODE=1",
].join(" ");

/** The command stays on the first line, so that line numbers in its errors hold. */
export function directCommand(command: string): string {
	return `unset CDPATH ${TOKEN_VARIABLE}; export ${ENVIRONMENT}; ${command}`;
}
