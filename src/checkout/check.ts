// Runs a check: a shell command with a time limit and bounded output, which leaves no process behind.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { bool, num, obj, type Static, str } from "@earendil-works/pi-schema";
import { printable } from "../workspace/text.ts";

export const checkResultSchema = obj({
	command: str(),
	passed: bool(),
	outcome: str({ description: 'Such as "passed", "exit 1" or "timed out after 300 s".' }),
	output: str(),
	ms: num(),
});
export type CheckResult = Static<typeof checkResultSchema>;

export interface CheckOptions {
	cwd: string;
	timeoutSeconds: number;
	signal?: AbortSignal;
}

const HEAD = 1500;
const TAIL = 4500;
const DRAIN_MS = 200;

// The watchdog waits on a pipe from us, and kills the whole process group when it closes: even after our kill -9.
// In a script of several lines every line must pass, not just the last.
const LAUNCHER = '{ read -r <&3; kill -KILL 0; } >/dev/null 2>&1 & exec bash "$1" "$2" 3<&- 2>&1';

/** Rejects only when `signal` aborts it. */
export async function runCheck(command: string, { cwd, timeoutSeconds, signal }: CheckOptions): Promise<CheckResult> {
	signal?.throwIfAborted();
	const started = Date.now();
	const flags = command.includes("\n") ? "-ec" : "-c";
	const child = spawn("bash", ["-c", LAUNCHER, "check", flags, command], {
		cwd,
		detached: true,
		stdio: ["ignore", "pipe", "ignore", "pipe"],
	});
	let [head, tail, cut] = ["", "", 0];
	child.stdout?.setEncoding("utf8").on("data", (data: string) => {
		const room = HEAD - head.length;
		head += data.slice(0, room);
		tail += data.slice(room);
		cut += Math.max(0, tail.length - TAIL);
		tail = tail.slice(-TAIL);
	});
	const closed = new Promise((resolve) => child.stdout?.on("close", resolve));
	const limit = AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000));
	const outcome = await once(child, "exit", { signal: signal ? AbortSignal.any([signal, limit]) : limit }).then(
		([code, killedBy]) => (code === 0 ? "passed" : code === null ? `killed by ${killedBy}` : `exit ${code}`),
		(error: Error) => (limit.aborted ? `timed out after ${timeoutSeconds} s` : `could not start: ${error.message}`),
	);
	child.stdio[3]?.destroy();
	await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
	child.stdout?.destroy();
	signal?.throwIfAborted();
	const output = printable(cut ? `${head}\n[… ${cut} characters left out …]\n${tail}` : head + tail).trim();
	return { command, passed: outcome === "passed", outcome, output, ms: Date.now() - started };
}

/** Runs commands in order, up to the first that fails. */
export async function runChecks(commands: string[], options: CheckOptions): Promise<CheckResult[]> {
	const results: CheckResult[] = [];
	for (const command of commands) {
		results.push(await runCheck(command, options));
		if (!results.at(-1)?.passed) break;
	}
	return results;
}
