// Which files a step names, and which changed files the plan does not.
import path from "node:path";
import type { Plan, Step } from "../plan/parse.ts";

/** `file` is relative to the project. A step may name it by its path, its folder or a glob. */
export function names({ files }: Step, file: string): boolean {
	return files.some(({ path: written }) => {
		const named = written.replace(/\/$/, "");
		return (
			file === named || file.startsWith(`${named}/`) || (/[*{]/.test(named) && path.posix.matchesGlob(file, named))
		);
	});
}

/** A plan that names no files leaves nothing to drift from. */
export function findDrift({ steps, text }: Plan, changed: string[]): string[] {
	if (!steps.some(({ files }) => files.length)) return [];
	return changed.filter((file) => !text.includes(`\`${file}\``) && !steps.some((step) => names(step, file)));
}
