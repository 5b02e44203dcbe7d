import { lstatSync, readdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { errorCode } from "./errors.ts";
import { runProgram } from "./programs.ts";

/** Empty if there is no such folder, or it cannot be read. */
export function listFolder(folder: string): string[] {
	try {
		return readdirSync(folder);
	} catch {
		return [];
	}
}

/** Also where it holds folders that their owner may not enter or write, as overlays and Go's modules do. */
export async function removeFolder(folder: string): Promise<void> {
	const remove = (): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 3 });
	await remove().catch(async (error: unknown) => {
		if (errorCode(error) !== "EACCES") throw error;
		await runProgram("chmod", ["-R", "u+rwX", folder]);
		await remove();
	});
}

/** The bytes in the files at or below `file`. */
export function sizeOf(file: string): number {
	const stat = lstatSync(file, { throwIfNoEntry: false });
	if (!stat?.isDirectory()) return stat?.size ?? 0;
	return listFolder(file).reduce((sum, name) => sum + sizeOf(path.join(file, name)), 0);
}
