// Where plans may lie, and what they may be called.
import path from "node:path";
import { displayPath, isInside, realPath } from "../workspace/paths.ts";

export const KEBAB_CASE = /^[a-z0-9]+(-[a-z0-9]+)*$/;
export const UPPER_SNAKE = /^[A-Z0-9]+(_[A-Z0-9]+)*\.md$/;

/** Links come with a cloned repo, so one may not turn source, a hidden folder or the outside into a plan folder. */
export function isRedirected(root: string, folder: string): boolean {
	const real = realPath(folder);
	if (real === folder || !isInside(root, folder)) return false;
	const isLink = real !== path.join(realPath(path.dirname(folder)), path.basename(folder));
	return isLink || !isInside(root, real) || /(^|\/)\./.test(displayPath(root, real));
}
