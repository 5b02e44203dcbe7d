// The shell that Pi gives its agent. Checks run in it too, so that both find the same programs.
import { readFileSync } from "node:fs";
import path from "node:path";
import { agentFolder, resolvePath } from "../workspace/paths.ts";

export interface Shell {
	program: string;
	/** Pi's `shellCommandPrefix`, which runs before each command. */
	prefix?: string;
}

interface PiSettings {
	shellPath?: string;
	shellCommandPrefix?: string;
}

/** Inside Pi, `findShell` is its `getShellConfig`. */
export function shellOf({ shellPath, shellCommandPrefix }: PiSettings, findShell = () => ({ shell: "bash" })): Shell {
	// Looked for on use: to have no shell is no reason to refuse planning.
	return {
		get program() {
			return shellPath ? resolvePath(process.cwd(), shellPath) : findShell().shell;
		},
		prefix: shellCommandPrefix,
	};
}

/** From the user's own Pi settings. Importing Pi to ask would cost the command most of a second. */
export function shellOutsidePi(): Shell {
	try {
		return shellOf(JSON.parse(new TextDecoder().decode(readFileSync(path.join(agentFolder(), "settings.json")))));
	} catch {
		// Pi too goes on without settings that it cannot read.
		return shellOf({});
	}
}

/** Pi puts the folder of the programs that it has downloaded, `rg` and `fd`, first on the PATH. */
export function shellEnvironment(): NodeJS.ProcessEnv {
	const folder = path.join(agentFolder(), "bin");
	const name = Object.keys(process.env).find((key) => key.toUpperCase() === "PATH") ?? "PATH";
	const folders = process.env[name]?.split(path.delimiter) ?? [];
	return { ...process.env, [name]: (folders.includes(folder) ? folders : [folder, ...folders]).join(path.delimiter) };
}
