// The shell that Pi gives its agent. Checks run in it too, so that both find the same programs.
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { agentFolder, pathFolders, resolvePath } from "../workspace/paths.ts";

export interface Shell {
	program: string;
	/** Pi's `shellCommandPrefix`, which runs before each command. */
	prefix?: string;
}

interface PiSettings {
	shellPath?: string;
	shellCommandPrefix?: string;
}

/** The bash that Pi would choose. On Windows that is Git's: the one on the PATH, if any, is WSL's. */
function findBash(): { shell: string } {
	if (process.platform !== "win32") return { shell: existsSync("/bin/bash") ? "/bin/bash" : "bash" };

	const usual = ["ProgramFiles", "ProgramFiles(x86)"].map((name) => path.join(process.env[name] ?? "/", "Git"));
	const ofGit = pathFolders().filter((folder) => existsSync(path.join(folder, "git.exe")));
	// Git is in `cmd`, in `bin` or in `mingw64/bin`.
	const homes = [...usual, ...ofGit.flatMap((folder) => [path.join(folder, ".."), path.join(folder, "..", "..")])];
	return { shell: homes.map((home) => path.join(home, "bin", "bash.exe")).find(existsSync) ?? "bash" };
}

/** Inside Pi, `findShell` is its `getShellConfig`. */
export function shellOf({ shellPath, shellCommandPrefix }: PiSettings, findShell = findBash): Shell {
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
	const folders = pathFolders();
	return { ...process.env, [name]: (folders.includes(folder) ? folders : [folder, ...folders]).join(path.delimiter) };
}
