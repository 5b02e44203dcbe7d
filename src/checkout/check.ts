// Runs a check: a shell command with a time limit and bounded output, which leaves no process behind.
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CheckOutput } from "./check-output.ts";
import type { CheckResult } from "./check-result.ts";
import { HIDDEN_FD } from "./hidden-output.ts";
import { maskForCheck } from "./masking.ts";
import { type Shell, shellEnvironment } from "./shell.ts";
import { SCRATCH_VARIABLE, strictScript } from "./strict-script.ts";
import { TestCounter } from "./test-count.ts";

/** Where a check runs. */
export interface Place {
	cwd: string;
	shell: Shell;
	redirection?: Redirection;
}

/** In a copy of the project: what makes the project's own paths mean the copy. */
export interface Redirection {
	env?: Record<string, string>;
	rewrite?(command: string): string;
	/** The words that start the shell for `command` in a sandbox. */
	launcher?(command: string): string[];
}

export interface CheckOptions extends Place {
	timeoutSeconds: number;
	signal?: AbortSignal;
	/** Called as output comes, with a function that gives what is kept of it so far. */
	onOutput?(read: () => string): void;
}

const DRAIN_MS = 200;

// The script travels in a variable, as Pi's do on Windows, where a long argument is cut short.
// The watchdog waits on a pipe from us, and kills the whole process group when it closes: even after our kill -9.
// That pipe arrives as the input, and the one for hidden output as the errors: Git Bash inherits no other descriptors.
const LAUNCHER = [
	"exec 3<&0 4>&2 </dev/null 2>/dev/null",
	"script=$GROUNDWORK_CHECK; unset GROUNDWORK_CHECK",
	`{ read -r line <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$0" -c "$script" 3<&- 2>&1 ${HIDDEN_FD}>&4 4>&-`,
].join("; ");

/** Rejects only when `signal` aborts it. */
export async function runCheck(command: string, options: CheckOptions): Promise<CheckResult> {
	const { cwd, shell, redirection, timeoutSeconds, signal, onOutput } = options;
	const output = new CheckOutput(await maskForCheck(cwd));
	signal?.throwIfAborted();
	const started = Date.now();
	const script = strictScript(redirection?.rewrite?.(command) ?? command);
	const [program = "", ...args] = [...(redirection?.launcher?.(command) ?? []), shell.program];
	const child = spawn(program, [...args, "-c", LAUNCHER, shell.program], {
		cwd,
		env: {
			...shellEnvironment(),
			...redirection?.env,
			GROUNDWORK_CHECK: shell.prefix ? `${shell.prefix}\n${script}` : script,
			[SCRATCH_VARIABLE]: path.join(tmpdir(), `groundwork-${randomUUID()}`),
		},
		detached: true,
		windowsHide: true,
	});

	const counter = new TestCounter(command, cwd);
	const { stdout: shown, stderr: hidden } = child;
	hidden.setEncoding("utf8").on("data", (data: string) => counter.read(data, "hidden"));
	shown.setEncoding("utf8").on("data", (data: string) => {
		output.add(data);
		counter.read(data);
		onOutput?.(output.read);
	});

	const closed = Promise.all([shown, hidden].map((stream) => new Promise((resolve) => stream.on("close", resolve))));
	const limit = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
	const outcome = await once(child, "exit", { signal: signal ? AbortSignal.any([signal, limit]) : limit }).then(
		([code, killedBy]) => (code === 0 ? "passed" : code === null ? `killed by ${killedBy}` : `exit ${code}`),
		(error: Error) => (limit.aborted ? `timed out after ${timeoutSeconds} s` : `could not start: ${error.message}`),
	);
	child.stdin.destroy();
	await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
	shown.destroy();
	hidden.destroy();
	signal?.throwIfAborted();

	const ms = Date.now() - started;
	return { command, passed: outcome === "passed", outcome, output: output.read(), ms, tests: counter.end() };
}
