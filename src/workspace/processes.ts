import { readFileSync } from "node:fs";
import { errorCode } from "./errors.ts";
import { listFolder } from "./folders.ts";

/** Names a process in a stored record. Where the system tells its start time, a reused pid is not mistaken for it. */
export interface ProcessMark {
	pid: number;
	started?: string;
}

function linuxStatus(pid: number): { state?: string; started?: string } {
	try {
		const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
		const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
		return { state: fields[0], started: fields[19] };
	} catch {
		return {};
	}
}

export function markProcess(pid: number = process.pid): ProcessMark {
	return { pid, started: linuxStatus(pid).started };
}

export function isAlive({ pid, started }: ProcessMark): boolean {
	try {
		process.kill(pid, 0);
	} catch (error) {
		if (errorCode(error) !== "EPERM") return false;
	}
	const now = linuxStatus(pid);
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
