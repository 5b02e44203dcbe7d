// Where the private copies of a run are.
import path from "node:path";
import { listFolder } from "../../workspace/folders.ts";

/** Where a run keeps its copy with this number, and what that needs. */
export const folderOfCopy = (runFolder: string, number: number): string =>
	number ? path.join(runFolder, "copies", String(number)) : runFolder;

/** The numbers of the copies that a run may have. */
export function copiesIn(runFolder: string): number[] {
	return [0, ...listFolder(path.join(runFolder, "copies")).map(Number).filter(Boolean)];
}
