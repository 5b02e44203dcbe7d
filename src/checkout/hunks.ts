// An edit as hunks that a person accepts or rejects one by one.
import { applyPatch, type StructuredPatchHunk, structuredPatch } from "diff";

export type Hunk = StructuredPatchHunk;

export function splitHunks(before: string, after: string): Hunk[] {
	return structuredPatch("", "", before, after, undefined, undefined, { context: 3 }).hunks;
}

export function formatHunk({ oldStart, oldLines, newStart, newLines, lines }: Hunk): string {
	return [`@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`, ...lines].join("\n");
}

export function applyHunks(before: string, hunks: Hunk[]): string {
	const patch = { oldFileName: "", newFileName: "", oldHeader: "", newHeader: "", hunks };
	const result = applyPatch(before, patch, { autoConvertLineEndings: false });
	if (result === false) throw new Error("The accepted hunks do not apply.");
	return result;
}
