import path from "node:path";
import type { Step } from "./parse.ts";

/** `file` is relative to the project. A step may name it by its path, its folder or a glob. */
export function names({ files }: Step, file: string): boolean {
	return files.some(({ path: written }) => {
		const named = written.replace(/\/$/, "");
		return (
			file === named || file.startsWith(`${named}/`) || (/[*{]/.test(named) && path.posix.matchesGlob(file, named))
		);
	});
}

/** Whether one names a file, a folder or a glob that the other names too. */
export function shareAFile(a: Step | undefined, b: Step | undefined): boolean {
	if (!a || !b) return false;
	const covers = (one: Step, other: Step): boolean =>
		other.files.some((file) => names(one, file.path.replace(/\/$/, "")));
	return covers(a, b) || covers(b, a);
}
