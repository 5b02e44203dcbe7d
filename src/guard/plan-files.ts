// Where the agent may write while planning. Every path is judged by where a write to it would land.
import { lstatSync } from "node:fs";
import path from "node:path";
import { isRedirected, KEBAB_CASE, UPPER_SNAKE } from "../plan/places.ts";
import { displayPath, isInside, realPath, resolvePath } from "../workspace/paths.ts";
import type { Workspace } from "../workspace/workspace.ts";

const MARKDOWN = /\.(md|markdown)$/i;

/** The real paths of the plan and archive folders, without any that a link leads astray. */
export function writableFolders({ root, planFolder, archiveFolder }: Workspace): string[] {
	return [planFolder, archiveFolder].filter((folder) => !isRedirected(root, folder)).map(realPath);
}

/** What is wrong with the plan and archive folders themselves. */
export function folderObjections({ root, planFolder, archiveFolder }: Workspace): string[] {
	return [planFolder, archiveFolder]
		.filter((folder) => isRedirected(root, folder))
		.map(
			(folder) =>
				`${displayPath(root, folder)} leads elsewhere through a link, so nothing is written there; the user's own settings can name its target instead`,
		);
}

/** Says why a path is in neither folder. */
export function outsideFolders(workspace: Workspace): string {
	const [plans, archive] = [workspace.planFolder, workspace.archiveFolder].map((folder) =>
		displayPath(workspace.root, folder),
	);
	return [`is not inside ${plans}/ or ${archive}/`, ...folderObjections(workspace)].join(". ");
}

function placeObjection(workspace: Workspace, file: string): string | undefined {
	const names = writableFolders(workspace)
		.filter((folder) => isInside(folder, file))
		.map((folder) => path.relative(folder, file).split(path.sep))
		.sort((a, b) => a.length - b.length)[0];
	if (!names) return outsideFolders(workspace);
	if (!UPPER_SNAKE.test(names.pop() ?? "")) return "is not Markdown with an UPPER_SNAKE name, such as README.md";
	const misnamed = names.find((name) => !KEBAB_CASE.test(name));
	return misnamed && `lies in "${misnamed}", which is not a kebab-case folder name, such as rate-limit-login`;
}

/** Why `edit` and `write` may not reach the absolute path `target`. The loaded plan may lie anywhere. */
export function writeObjection(workspace: Workspace, target: string, loadedPlan?: string): string | undefined {
	const file = realPath(target);
	const isLoaded = loadedPlan && MARKDOWN.test(file) && file === realPath(resolvePath(workspace.root, loadedPlan));
	const objection = isLoaded ? undefined : placeObjection(workspace, file);
	if (objection) return objection;
	const entry = lstatSync(file, { throwIfNoEntry: false });
	if (entry && !entry.isFile()) return "is not a regular file";
	return entry && entry.nlink > 1 ? "is a hard link, so writing it would change another file too" : undefined;
}
