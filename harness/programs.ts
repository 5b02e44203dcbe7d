import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "./project.ts";

export function findProgram(name: string): string | undefined {
	return spawnSync("sh", ["-c", 'command -v "$1"', "sh", name], { encoding: "utf8" }).stdout.trim() || undefined;
}

/** For `describe.skipIf`: whether a system program is missing. Under CI that is a failure instead. */
export function lacks(...names: string[]): boolean {
	const missing = names.filter((name) => !findProgram(name)).join(", ");
	if (missing && process.env.CI) throw new Error(`CI needs these programs: ${missing}`);
	if (missing) console.warn(`Skipping a suite that needs ${missing}`);
	return missing !== "";
}

/** A folder to put first on the PATH, with a shell script in the place of each of these programs. */
export function standIns(scripts: Record<string, string>): string {
	const folder = scratchFolder();
	for (const [name, script] of Object.entries(scripts))
		writeFileSync(path.join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
	return folder;
}

/** Stand-ins for a bubblewrap from before it could mount overlays, and for a system where nothing can. */
export const oldBubblewrap = () => ({
	bwrap: `case "$*" in *--overlay-src*) exit 1;; esac; exec ${findProgram("bwrap")} "$@"`,
});
export const noOverlays = () => ({ ...oldBubblewrap(), unshare: "exit 1" });
