// What a file that the agent writes while planning is: a plan, an archived plan, or notes beside one.
import { existsSync } from "node:fs";
import path from "node:path";
import { archivedPlans } from "../plan/folder.ts";
import { isInside, realPath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface DraftFile {
	file: string;
	/** `own` is the session's plan, wherever it lies, and `plan` any other active one. */
	kind: "own" | "plan" | "archived" | "notes";
}

/** Notes beside a plan and the index of `plans` are not plans, whatever lists they hold. */
function isPlanIn(plans: string, file: string): boolean {
	if (!isInside(plans, file)) return false;

	const folder = path.dirname(file);
	const isReadme = path.basename(file) === "README.md";
	if (folder === plans) return !isReadme;
	return isReadme || !existsSync(path.join(folder, "README.md"));
}

/** `target` and `own` are absolute. Undefined for a file that planning has nothing to do with. */
export function draftFile(workspace: Workspace, target: string, own: string | undefined): DraftFile | undefined {
	const file = realPath(target);
	if (own && file === realPath(own)) return { file: own, kind: "own" };
	if (isPlanIn(workspace.planFolder, file)) return { file, kind: "plan" };
	if (isPlanIn(archivedPlans(workspace), file)) return { file, kind: "archived" };

	const isAmongPlans = isInside(workspace.planFolder, file) || isInside(workspace.archiveFolder, file);
	return isAmongPlans ? { file, kind: "notes" } : undefined;
}
