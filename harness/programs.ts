import { spawnSync } from "node:child_process";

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
