import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { errorCode } from "./errors.ts";
import { listFolder } from "./folders.ts";

/** Names a process in a stored record. Where the system tells its start time, a reused pid is not mistaken for it. */
export interface ProcessMark {
	pid: number;
	started?: string;
}

interface Status {
	state?: string;
	started?: string;
}

function linuxStatus(pid: number): Status {
	try {
		const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
		const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
		return { state: fields[0], started: fields[19] };
	} catch {
		return {};
	}
}

/** The time is written the same way whatever the language and the time zone of the process that asks. */
function macosStatus(pid: number): Status {
	const options = { env: { LC_ALL: "C", TZ: "UTC" }, encoding: "utf8" } as const;
	const line = spawnSync("/bin/ps", ["-o", "state=", "-o", "lstart=", "-p", String(pid)], options).stdout ?? "";
	const [, state, started] = /(\S)\S*\s+(.*\S)/.exec(line) ?? [];
	return { state, started };
}

const statusOf = (pid: number): Status => (process.platform === "darwin" ? macosStatus(pid) : linuxStatus(pid));

export function markProcess(pid: number = process.pid): ProcessMark {
	return { pid, started: statusOf(pid).started };
}

export function isAlive({ pid, started }: ProcessMark): boolean {
	try {
		process.kill(pid, 0);
	} catch (error) {
		if (errorCode(error) !== "EPERM") return false;
	}
	const now = statusOf(pid);
	return now.state !== "Z" && (!started || !now.started || now.started === started);
}

/** The processes whose environment has `variable`, given as NAME=value. Only Linux tells. */
export function processesWith(variable: string): number[] {
	const hasIt = (pid: number): boolean => {
		try {
			return readFileSync(`/proc/${pid}/environ`, "utf8").split("\0").includes(variable);
		} catch {
			// It has ended, or is someone else's.
			return false;
		}
	};
	return listFolder("/proc").map(Number).filter(Boolean).filter(hasIt);
}

export function endProcess(pid: number): void {
	try {
		process.kill(pid, "SIGKILL");
	} catch {
		// It has ended.
	}
}
