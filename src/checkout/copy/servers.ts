// The servers that the agent of a copy has left running. Only Linux tells.
import { readFileSync, readlinkSync } from "node:fs";
import { listFolder } from "../../workspace/folders.ts";

export interface Server {
	pid: number;
	port: number;
}

const LISTENING = "0A";

/** Undefined if the process has ended, or the file is not there. */
function attempt<T>(read: () => T): T | undefined {
	try {
		return read();
	} catch {
		return undefined;
	}
}

/** The TCP ports that are listened on, by the link that a process has to their socket. */
function listeningPorts(): Map<string | undefined, number> {
	const rows = ["tcp", "tcp6"].flatMap(
		(name) => attempt(() => readFileSync(`/proc/net/${name}`, "utf8"))?.split("\n") ?? [],
	);
	const listening = rows.map((row) => row.trim().split(/\s+/)).filter((fields) => fields[3] === LISTENING);
	return new Map(listening.map((fields) => [`socket:[${fields[9]}]`, Number.parseInt(fields[1]?.slice(-4) ?? "", 16)]));
}

export function serversAmong(pids: number[]): Server[] {
	const ports = listeningPorts();
	return pids.flatMap((pid) => {
		const descriptors = attempt(() => listFolder(`/proc/${pid}/fd`)) ?? [];
		const links = descriptors.map((name) => attempt(() => readlinkSync(`/proc/${pid}/fd/${name}`)));
		return links.flatMap((link) => ports.get(link) ?? []).map((port) => ({ pid, port }));
	});
}
