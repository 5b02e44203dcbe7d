// Where runs are stored. An id is `<time>-<project>-<random>`, so listing, ordering and filtering open no log.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { errorCode, GroundworkError } from "../../workspace/errors.ts";
import { resolvePath } from "../../workspace/paths.ts";
import { isRunId, projectOfRun, shortId } from "../ids.ts";

/**
 * Folders of empty files that name the few runs of a kind: unfinished in the background or in Pi, rejected, or of one
 * plan. They are hints, and the logs are the truth.
 */
export type Index = ".open" | ".in-pi" | ".rejected" | `.plans/${string}`;

export const planIndex = (project: string, plan: string): Index => `.plans/${project}/${plan}`;

export function sessionFolder(): string {
	return resolvePath(process.cwd(), process.env.PI_SESSION_DIR || "~/.pi/ultraplan/sessions");
}

export function logFile(id: string): string {
	return path.join(sessionFolder(), id, "events.jsonl");
}

export function newRunId(project: string, now: number = Date.now()): string {
	return `${now.toString(36).padStart(9, "0")}-${project}-${randomBytes(4).toString("hex")}`;
}

function names(index = ""): string[] {
	try {
		return readdirSync(path.join(sessionFolder(), index));
	} catch (error) {
		if (errorCode(error) === "ENOENT") return [];
		if (errorCode(error) !== "ENOTDIR") throw error;
		throw new GroundworkError("invalid", `PI_SESSION_DIR must name a folder, and ${sessionFolder()} is not one.`);
	}
}

/** The runs of a project, or of every project, newest first. */
export function runIds(project?: string, index?: Index): string[] {
	const tag = project === undefined ? "" : `-${project}-`;
	return names(index)
		.filter((name) => name.includes(tag) && isRunId(name))
		.sort()
		.reverse();
}

/** The one run whose id ends with `suffix`. */
export function findRunId(suffix: string, project?: string): string {
	const isWhole = isRunId(suffix) && (project === undefined || projectOfRun(suffix) === project);
	if (isWhole && names(suffix).length > 0) return suffix;

	const [id, ...others] = suffix ? runIds(project).filter((each) => each.endsWith(suffix)) : [];
	if (!id) throw new GroundworkError("not-found", `There is no run "${suffix}". \`groundwork status\` lists the runs.`);
	if (others.length === 0) return id;
	const some = [id, ...others].slice(0, 5).map(shortId).join(", ");
	throw new GroundworkError("invalid", `"${suffix}" is ambiguous: it matches ${others.length + 1} runs (${some}).`);
}

export function addToIndex(index: Index, id: string): void {
	mkdirSync(path.join(sessionFolder(), index), { recursive: true, mode: 0o700 });
	writeFileSync(path.join(sessionFolder(), index, id), "", { mode: 0o600 });
}

export function removeFromIndex(index: Index, id: string): void {
	rmSync(path.join(sessionFolder(), index, id), { force: true });
}
