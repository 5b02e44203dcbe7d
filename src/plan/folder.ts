// The project's plans: finding, naming, creating and archiving them. Nothing here overwrites a plan.
import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, statSync } from "node:fs";
import path from "node:path";
import { describeError, errorCode, GroundworkError } from "../workspace/errors.ts";
import { displayPath, isInside, realPath, resolvePath } from "../workspace/paths.ts";
import { writeAtomic } from "../workspace/records.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { readPlan } from "./file.ts";
import { lastKnownFile, notePlanMoved, planId, planOnceAt, rememberPlan } from "./identity.ts";
import { carryOver } from "./ids.ts";
import { type Plan, parsePlan } from "./parse.ts";
import { isRedirected } from "./places.ts";

export type PlanEntry = { file: string; name: string; archived: boolean; modified: number } & (
	| { plan: Plan; error?: undefined }
	| { plan?: undefined; error: string }
);

/** The names that the plan of a folder may have, ours first. */
const MAIN_FILES = ["README.md", "PLAN.md", "tasks.md", "plan.md"];

export function archivedPlans(workspace: Workspace): string {
	return path.join(workspace.archiveFolder, "plan");
}

/** A plan's short name: its folder's, or its own without `.md`. */
export function planName(file: string): string {
	return MAIN_FILES.includes(path.basename(file)) ? path.basename(path.dirname(file)) : path.parse(file).name;
}

export function planTitle(plan: Plan, file: string): string {
	return plan.title || planName(file);
}

function plansIn(folder: string): string[] {
	const names = existsSync(folder) ? readdirSync(folder) : [];
	// The folder's own README is an index of the plans, not one of them.
	const files = names.filter((name) => !/^(\.|readme\.md$)/i.test(name));
	const candidates = (name: string): string[] =>
		(/\.md$/i.test(name) ? [""] : MAIN_FILES).map((main) => path.join(folder, name, main));
	return files.flatMap((name) => candidates(name).find(existsSync) ?? []);
}

/** The files of the project's plans, without reading them. */
export function planPaths(workspace: Workspace): { file: string; archived: boolean }[] {
	const forge = [path.join(workspace.root, ".forge", "plan.md")].filter(existsSync);
	return [
		...[...plansIn(workspace.planFolder), ...forge].map((file) => ({ file, archived: false })),
		...plansIn(archivedPlans(workspace)).map((file) => ({ file, archived: true })),
	];
}

/** Active plans, then archived ones, newest first. A plan that cannot be read is listed with the reason. */
export function listPlans(
	workspace: Workspace,
	paths: ReturnType<typeof planPaths> = planPaths(workspace),
): PlanEntry[] {
	const entries = paths.flatMap(({ file, archived }): PlanEntry[] => {
		const modified = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
		const entry = { file, name: planName(file), archived, modified };
		try {
			return [{ ...entry, plan: readPlan(workspace, file) }];
		} catch (error) {
			return [{ ...entry, error: describeError(error) }];
		}
	});
	return entries.sort((a, b) => Number(a.archived) - Number(b.archived) || b.modified - a.modified);
}

/** The plan file that a path, a plan's folder or a plan's name stands for. */
export function locatePlan(workspace: Workspace, given: string, cwd: string = workspace.root): string | undefined {
	const name = given.trim().replace(/^@?(["'`])(.*)\1$/, "$2");
	if (!name || name.length > 1000 || /[\n\0]/.test(name)) return undefined;
	const places = [name, name.replace(/^@/, "")].map((each) => resolvePath(cwd, each));
	if (!name.includes("/"))
		places.push(path.join(workspace.planFolder, name), path.join(archivedPlans(workspace), name));
	const candidates = places.flatMap((place) => [place, ...MAIN_FILES.map((each) => path.join(place, each))]);
	const found = candidates.find(
		(file) => /\.(md|markdown|txt)$/i.test(file) && existsSync(file) && statSync(file).isFile(),
	);
	if (found) return path.join(realPath(path.dirname(found)), path.basename(found));
	return planPaths(workspace).find(({ file }) => planName(file) === name)?.file;
}

export function requirePlan(workspace: Workspace, given: string, cwd?: string): string {
	const file = locatePlan(workspace, given, cwd);
	if (file) return file;
	throw new GroundworkError(
		"not-found",
		`There is no plan "${given}". Give a Markdown file, a plan's folder or its name.`,
	);
}

export function slugify(title: string): string {
	const words =
		title
			.normalize("NFKD")
			.replace(/\p{M}/gu, "")
			.toLowerCase()
			.match(/[a-z0-9]+/g) ?? [];
	return words.slice(0, 7).join("-").slice(0, 60).replace(/-$/, "") || "plan";
}

/** Makes the first of `name`, `name-2`, … that is free. Making a folder is atomic, so two processes never share one. */
function claimFolder(workspace: Workspace, parent: string, name: string): string {
	if (isRedirected(workspace.root, parent)) {
		const shown = displayPath(workspace.root, parent);
		throw new GroundworkError(
			"invalid",
			`${shown} is a link, so no plan was put there. Name its target in your own settings to use it.`,
		);
	}
	mkdirSync(parent, { recursive: true });
	for (let copy = 1; ; copy++) {
		const folder = path.join(parent, copy === 1 ? name : `${name}-${copy}`);
		try {
			mkdirSync(folder);
			return folder;
		} catch (error) {
			if (errorCode(error) !== "EEXIST") throw error;
		}
	}
}

/** Saves `text` as a new plan with ids, and gives its file. `title` is used when the text has none. */
export function createPlan(workspace: Workspace, text: string, title = ""): string {
	const own = parsePlan(text).title;
	const titled = own || !title ? text : `# Plan: ${title}\n\n${text}`;
	const minted = carryOver(undefined, `${titled.trimEnd()}\n`, false);
	const file = path.join(claimFolder(workspace, workspace.planFolder, slugify(own || title)), "README.md");
	writeAtomic(file, minted);
	return file;
}

/** Where the plan `id` is now, if anywhere. */
export function fileOfPlan(workspace: Workspace, id: string): string | undefined {
	const known = lastKnownFile(workspace, id);
	if (!known || existsSync(known)) return known;
	return planPaths(workspace).find(({ file }) => planId(workspace, file) === id)?.file;
}

/** Where the plan that was at `file` has gone, if that is known. */
export function findMovedPlan(workspace: Workspace, file: string): string | undefined {
	const id = planOnceAt(workspace, file);
	return id && fileOfPlan(workspace, id);
}

/** Moves a plan from one folder of plans to another. A plan that lies elsewhere stays. */
function movePlan(workspace: Workspace, file: string, from: string, to: string): string {
	const depth = path.relative(from, file).split(path.sep).length;
	const isReadme = path.basename(file) === "README.md";
	const ownsFolder = depth === 2 && (isReadme || !existsSync(path.join(path.dirname(file), "README.md")));
	if (!isInside(from, file) || !(ownsFolder || (depth === 1 && !isReadme))) return file;
	const id = rememberPlan(workspace, file);
	const folder = claimFolder(workspace, to, ownsFolder ? path.basename(path.dirname(file)) : slugify(planName(file)));
	const moved = path.join(folder, ownsFolder ? path.basename(file) : "README.md");
	// Windows cannot rename onto an empty folder.
	if (ownsFolder && process.platform === "win32") rmdirSync(folder);
	renameSync(ownsFolder ? path.dirname(file) : file, ownsFolder ? folder : moved);
	notePlanMoved(workspace, id, moved);
	return moved;
}

/** Brings a plan that was `moved` back to `file`. */
export function fetchBack(file: string, moved: string): void {
	const withFolder = path.basename(moved) === path.basename(file) && !existsSync(path.dirname(file));
	const [from, to] = withFolder ? [path.dirname(moved), path.dirname(file)] : [moved, file];
	mkdirSync(path.dirname(to), { recursive: true });
	renameSync(from, to);
	if (!withFolder && !readdirSync(path.dirname(moved)).length) rmdirSync(path.dirname(moved));
}

/** Gives the plan's file afterwards. */
export function archivePlan(workspace: Workspace, file: string): string {
	return movePlan(workspace, file, workspace.planFolder, archivedPlans(workspace));
}

/** Takes a plan out of the archive again, and gives its file afterwards. */
export function reopenPlan(workspace: Workspace, file: string): string {
	return movePlan(workspace, file, archivedPlans(workspace), workspace.planFolder);
}
