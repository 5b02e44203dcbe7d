import { execFile } from "node:child_process";
import { promisify } from "node:util";

interface ProgramOptions {
	cwd?: string;
	signal?: AbortSignal;
	timeout?: number;
	shell?: boolean;
}

/** Runs a program to its end. On Windows it gets no console window, which a background worker would flash up for each. */
export function runProgram(
	program: string,
	args: string[],
	options: ProgramOptions = {},
): Promise<{ stdout: string; stderr: string }> {
	return promisify(execFile)(program, args, { windowsHide: true, ...options });
}

export function succeeds(program: string, args: string[], options?: ProgramOptions): Promise<boolean> {
	return runProgram(program, args, options).then(
		() => true,
		() => false,
	);
}
