// What is wrong with a project's plans, docs and settings. No message holds a line number, so that the same problem
// reads the same before and after an edit.

import { readPlan } from "../plan/file.ts";
import { archivedPlans, planPaths } from "../plan/folder.ts";
import { KEBAB_CASE, UPPER_SNAKE } from "../plan/places.ts";
import { describeError } from "../workspace/errors.ts";
import { displayPath } from "../workspace/paths.ts";
import { loadSettings, type Problem } from "../workspace/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { checkDocLinks } from "./doc-links.ts";
import { listFiles } from "./files.ts";
import { isInitialized } from "./init.ts";
import { isMarkdown, nameOf } from "./kinds.ts";

/** Markdown that is someone else's, a sample, a record of the past, or shown somewhere other than where it lies. */
const NOT_CHECKED =
	/(^|\/)(node_modules|vendor|third[_-]?party|_*(fixtures?|snapshots|tests)_*|test(data)?|templates?|\.github|\.changeset)\/|(^|\/)change(log|s)[^/]*$/i;

function checkPlans(workspace: Workspace): Problem[] {
	return planPaths(workspace).flatMap(({ file, archived }) => {
		const problem = (message: string): Problem[] => {
			const line = Number(/^Line (\d+)/.exec(message)?.[1] ?? 1);
			return [{ file: displayPath(workspace.root, file), line, message: message.replace(/^Line \d+/, "the line") }];
		};
		try {
			if (archived || readPlan(workspace, file).steps.length) return [];
			return problem('the plan has no steps; list them under a "## Plan:" heading');
		} catch (error) {
			return problem(describeError(error));
		}
	});
}

/** A misnamed folder is reported once, at its first file. Hidden folders belong to tools. */
function checkNames(files: string[], scopes: string[]): Problem[] {
	const problems = new Map<string, Problem>();
	for (const file of files) {
		const scope = scopes.find((folder) => file.startsWith(`${folder}/`));
		const folders = file
			.slice((scope?.length ?? 0) + 1)
			.split("/")
			.slice(0, -1);
		if (!scope || folders.some((name) => name.startsWith("."))) continue;
		for (const [depth, name] of folders.entries()) {
			const folder = [scope, ...folders.slice(0, depth + 1)].join("/");
			if (!KEBAB_CASE.test(name) && !problems.has(folder))
				problems.set(folder, { file, line: 1, message: `the folder ${folder} needs a kebab-case name` });
		}
		if (/\.md$/i.test(file) && !UPPER_SNAKE.test(nameOf(file)))
			problems.set(file, {
				file,
				line: 1,
				message: "Markdown files here need an UPPER_SNAKE name, such as RATE_LIMITS.md",
			});
	}
	return [...problems.values()];
}

/** Sorted by file and line. The settings are read anew, since the work may have changed them. */
export async function validateProject(workspace: Workspace): Promise<Problem[]> {
	const shown = (file: string): string => displayPath(workspace.root, file);
	const [files, settings] = await Promise.all([listFiles(workspace), loadSettings(workspace.root)]);
	const visible = new Set(files);
	const archive = shown(archivedPlans(workspace));
	const named = [shown(workspace.planFolder), archive, ...(isInitialized(workspace, visible) ? ["docs"] : [])];
	// Archiving moves a plan one folder deeper, and what it links moves on without it.
	const docs = files.filter(
		(file) =>
			isMarkdown(file) && !NOT_CHECKED.test(file.replace(/^docs\/test\//, "")) && !file.startsWith(`${archive}/`),
	);
	return [
		...settings.problems,
		...checkPlans(workspace),
		...checkNames(files, named),
		...(await checkDocLinks(workspace, docs, visible)),
	].sort((a, b) => (a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1));
}
