// What the sandbox of each system gives to `sandbox.ts`.
import { quote } from "../shell/words.ts";
import type { Variables } from "./variables.ts";

/** The command reaches the shell inside in this variable, so that it is quoted only once. */
export const CARRIER = "GROUNDWORK_COMMAND";

export interface Launch {
	/** A command line that runs the command in `CARRIER`. */
	line: string;
	/** A folder that is this command's alone, and the one in it that takes what it writes to the project. */
	layer?: { folder: string; upper: string };
}

export type Launcher = () => Promise<Launch>;

export interface Folders {
	/** The sandbox's own, which no command can change. */
	own: string;
	/** The commands' `$TMPDIR`. */
	scratch: string;
	/** The top of the repository, else the project's folder. */
	top: string;
}

/**
 * What the shell inside runs. It sets the variables itself, because on macOS the library puts its own `TMPDIR` after
 * any that it is given. The command stays on the first line, so that line numbers in its errors hold.
 */
export function innerScript(variables: Variables): string {
	const assignments = Object.entries(variables).map(([name, value]) => `${name}=${quote(value)}`);
	return `export ${assignments.join(" ")}; eval "unset ${CARRIER}; $${CARRIER}"`;
}
