// Keeps the agent from the environment that a process started with, which may hold the board's token. Removing a
// variable from `process.env` leaves it there, where Linux shows it as /proc/<pid>/environ.
import { closeSync, existsSync, openSync, readFileSync, writeSync } from "node:fs";
import { isInside, realPath, resolvePath } from "../workspace/paths.ts";
import { type Finding, unknown } from "./shell/verdict.ts";
import type { Arg } from "./shell/words.ts";

export const TOKEN_VARIABLE = "GROUNDWORK_TOKEN";

/** Indexes into /proc/<pid>/stat, counted from the field after the name. */
const PARENT = 1;
const ENVIRONMENT_START = 47;

function statField(pid: number, index: number): number {
	const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
	return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[index]);
}

function findToken(pid: number): RegExpExecArray | null {
	return new RegExp(`(?<=(?:^|\0)${TOKEN_VARIABLE}=)[^\0]+`).exec(readFileSync(`/proc/${pid}/environ`, "latin1"));
}

/** Blanks the token in this process's initial environment, where Linux allows it. `process.env` keeps what it has. */
export function eraseInitialToken(): void {
	try {
		const token = findToken(process.pid);
		if (!token) return;
		const current = process.env[TOKEN_VARIABLE];
		const memory = openSync("/proc/self/mem", "r+");
		const address = statField(process.pid, ENVIRONMENT_START) + token.index;
		writeSync(memory, Buffer.alloc(token[0].length), 0, token[0].length, address);
		closeSync(memory);
		if (current !== undefined) process.env[TOKEN_VARIABLE] = current;
	} catch {
		// Either there is no /proc, or `isTokenExposed` now says so.
	}
}

/** Whether this process, or one that started it such as `npm`, shows the token to any program of the user's. */
export function isTokenExposed(pid: number = process.pid): boolean {
	try {
		return pid > 0 && (findToken(pid) !== null || isTokenExposed(statField(pid, PARENT)));
	} catch {
		return false;
	}
}

/** Whether reading the absolute path, or searching below it, reaches the files of a process. */
export function reachesProcesses(file: string): boolean {
	return /^\/($|proc($|\/\d+($|\/)))/.test(realPath(file));
}

const NAMES_PROC = /(^|^-\w+|[=@:.])\/+proc\b(?!\/(cpuinfo|meminfo|version|loadavg|uptime|mounts)$)/;

/** With the token exposed, a word must be seen to name nothing but the project's files. */
function mayLeaveProject({ value, prefix, text }: Arg, root: string, cwd: string): boolean {
	const isPattern = /^[\w./*?-]+$/.test(text);
	if ((value === undefined && !isPattern) || /(^|\/)\.\.($|\/)/.test(value ?? text)) return true;
	if (prefix.startsWith("--fil")) return value !== "--files";
	if (value === "/dev/null") return false;
	const file = resolvePath(cwd, value ?? `${prefix}*`);
	if (!existsSync(file)) return value === undefined && !isInside(root, file);
	return realPath(file) !== root && !isInside(root, realPath(file));
}

/** A command that may read another process's files is no proven read. In the sandbox it sees only its own. */
export function judgeWords(
	words: Arg[],
	{ workspace, cwd, tokenExposed }: { workspace: { root: string }; cwd: string; tokenExposed?: boolean },
): Finding | undefined {
	const word = words.find(
		(each) =>
			NAMES_PROC.test(each.prefix) ||
			/\/environ$/.test(each.value ?? each.text) ||
			(tokenExposed && mayLeaveProject(each, workspace.root, cwd)),
	);
	return word && { ...unknown("may lead to the environment of another process"), part: word.text };
}
